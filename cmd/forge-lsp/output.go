package main

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// output is a report's standard output. Its writer keeps the first error for Flush.
type output struct {
	*bufio.Writer
	format string
}

// report makes a command that prints in one of some formats, the first by default. With none given they are text and JSON.
func report(use, short string, arguments cobra.PositionalArgs, run func(context.Context, *output, []string) error, formats ...string) *cobra.Command {
	if formats == nil {
		formats = []string{"text", "json"}
	}
	out := &output{}
	command := &cobra.Command{
		Use: use, Short: short, Args: arguments,
		RunE: func(command *cobra.Command, arguments []string) error {
			if !slices.Contains(formats, out.format) {
				return fmt.Errorf("unknown format %q; use one of: %s", out.format, strings.Join(formats, ", "))
			}
			out.Writer = bufio.NewWriterSize(os.Stdout, 64<<10)
			err := run(command.Context(), out, arguments)
			if flushed := out.Flush(); flushed != nil && (err == nil || errors.Is(err, errFindings)) {
				return flushed
			}
			return err
		},
	}
	command.Flags().StringVar(&out.format, "format", formats[0], "one of: "+strings.Join(formats, ", "))
	return command
}

// either prints value as JSON, or else calls text.
func (o *output) either(value any, text func()) error {
	if o.format == "text" {
		text()
		return nil
	}
	return o.json(value)
}

func (o *output) json(value any) error {
	if err := json.MarshalWrite(o, value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true)); err != nil {
		return err
	}
	return o.WriteByte('\n')
}

// line prints one line, in which no name from a file can move the cursor or start another.
func (o *output) line(format string, arguments ...any) {
	_, _ = o.WriteString(printable(fmt.Sprintf(format, arguments...)) + "\n")
}

func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// table prints rows with their columns aligned.
func (o *output) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			if row[i] = printable(row[i]); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], len([]rune(row[i]))), 100)
		}
	}
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			fmt.Fprintf(&text, "%-*s  ", widths[i], cell)
		}
		o.line("%s", strings.TrimRight(text.String(), " "))
	}
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// list prints a title and some items below it, or nothing if there are none.
func (o *output) list(title string, count int, item func(i int) string) {
	for i := range count {
		if i == 0 {
			o.line("%s", title)
		}
		o.line("  %s", item(i))
	}
}
