package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
)

type diagnosticJSON struct {
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Column   int           `json:"column"`
	Severity string        `json:"severity"`
	Code     facts.Code    `json:"code"`
	Message  string        `json:"message"`
	Related  []relatedJSON `json:"related"`
}

type relatedJSON struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (w workspace) diagnostics() (all []analysis.Diagnostic) {
	for _, file := range w.Files() {
		all = append(all, w.Diagnostics(file.Path)...)
	}
	return all
}

func checkCommand() *cobra.Command {
	var since string
	command := report("check [DIR]", "Report the problems in a workspace", cobra.MaximumNArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		w, err := load(ctx, arguments, false)
		if err != nil {
			return err
		}
		diagnostics := w.diagnostics()
		if since != "" {
			breakage, err := w.breakageSince(ctx, since)
			if err != nil {
				return err
			}
			diagnostics = append(diagnostics, breakage...)
			slices.SortStableFunc(diagnostics, func(a, b analysis.Diagnostic) int { return strings.Compare(a.File.Path, b.File.Path) })
		}
		switch out.format {
		case "github":
			w.printAnnotations(out, diagnostics)
		case "sarif":
			err = out.json(w.sarif(diagnostics))
		default:
			err = w.printDiagnostics(out, diagnostics)
		}
		if err == nil && countOf(diagnostics, facts.Error) > 0 {
			return errFindings
		}
		return err
	}, "text", "json", "sarif", "github")
	command.Flags().StringVar(&since, "since", "", "also report what the changes since this git revision break")
	return command
}

func countOf(diagnostics []analysis.Diagnostic, severity facts.Severity) (count int) {
	for _, d := range diagnostics {
		if d.Severity == severity {
			count++
		}
	}
	return count
}

func (w workspace) printDiagnostics(out *output, diagnostics []analysis.Diagnostic) error {
	var found []diagnosticJSON
	for _, d := range diagnostics {
		at := d.File.Text.Position(d.Span.Start, text.Characters)
		entry := diagnosticJSON{d.File.Path, at.Line + 1, at.Column + 1, d.Severity.String(), d.Code, d.Message, nil}
		for _, related := range d.Related {
			entry.Related = append(entry.Related, relatedJSON{related.File.Path, related.Line(), related.Message()})
		}
		found = append(found, entry)
	}
	return out.either(map[string]any{"diagnostics": found}, func() {
		for _, d := range found {
			out.line("%s:%d:%d: %s: %s [%s]", d.File, d.Line, d.Column, d.Severity, d.Message, d.Code)
			for _, related := range d.Related {
				out.line("    %s:%d: %s", related.File, related.Line, related.Message)
			}
		}
		out.line("%s, %s in %s", counted(countOf(diagnostics, facts.Error), "error"),
			counted(countOf(diagnostics, facts.Warning), "warning"), counted(len(w.Files()), "file"))
	})
}
