package assist

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
	"forge-lsp/assist/redact"
)

// Lines is a range of lines, counted from 1, with both its ends.
type Lines struct{ Start, End int }

func (l Lines) String() string {
	if l.Start == l.End {
		return fmt.Sprint(l.Start)
	}
	return fmt.Sprintf("%d-%d", l.Start, l.End)
}

// spanIn leaves out the last line's end.
func (l Lines) spanIn(in *text.Text) facts.Span {
	return facts.Span{Start: in.Offset(text.Position{Line: l.Start - 1}, text.Bytes), End: in.Offset(text.Position{Line: l.End - 1, Column: len(in.Content)}, text.Bytes)}
}

func overlap(a, b facts.Span) bool { return a.Start < b.End && b.Start < a.End }

// statementAt returns the lines of the statements that touch a line. A routine comes whole, as its SQL may be begun anywhere in it.
func statementAt(file *analysis.File, line int) Lines {
	found, span := Lines{line, line}, Lines{line, line}.spanIn(file.Text)
	for _, step := range file.Steps {
		if overlap(step.Span, span) {
			found = Lines{min(found.Start, file.Text.Line(step.Span.Start)), max(found.End, file.Text.Line(step.Span.End-1))}
		}
	}
	return found
}

// excerpt is some lines of a file as a model gets them: redacted, in UTF-8, and with plain line ends.
type excerpt struct {
	*analysis.Snapshot
	file  *analysis.File
	known analysis.Known
	lines Lines
	span  facts.Span
	// sites are the steps that the lines touch.
	sites []analysis.Site
	sent  *text.Text
	// origins holds the offset in the file of each byte of sent, and of its end.
	origins []int32
	flows   []flow
}

// readable accepts only SQL, since that is all that secrets are found in and claims are checked against.
func readable(file *analysis.File) bool {
	return file != nil && !file.Outside() && file.Plugin.Name() == "sql"
}

func newExcerpt(saved *analysis.Snapshot, path string, lines Lines, limit int, key string) (*excerpt, error) {
	file := saved.File(path)
	switch {
	case !readable(file):
		return nil, fmt.Errorf("%s is not an SQL file of the workspace", path)
	case file.Problem != "":
		return nil, fmt.Errorf("%s is not analysed: %s", path, file.Problem)
	case !utf8.ValidString(path):
		return nil, fmt.Errorf("the name of %q is not UTF-8", path)
	}
	if last := file.Text.Line(int32(len(file.Text.Content) - 1)); lines.Start < 1 || max(lines.Start, lines.End) > last {
		return nil, fmt.Errorf("%s has only lines 1 to %d", path, last)
	}
	if lines.End == 0 {
		lines = statementAt(file, lines.Start)
	}
	e := &excerpt{Snapshot: saved, file: file, lines: lines, span: lines.spanIn(file.Text)}
	if size := int(e.span.End - e.span.Start); size > limit {
		return nil, fmt.Errorf("lines %s of %s have %d bytes, and the profile allows %d; ask about fewer, or raise its --max-source-bytes", lines, path, size, limit)
	}
	for i, step := range file.Steps {
		if overlap(step.Span, e.span) {
			e.sites = append(e.sites, analysis.Site{File: file, Index: i})
		}
	}
	if e.sites == nil {
		return nil, fmt.Errorf("%s:%s has no statement about a relation or a routine", path, lines)
	}
	e.known = saved.KnownIn(file)
	e.transcribe(e.secrets(key))
	return e, nil
}

func (e *excerpt) wholeFile() bool {
	steps := e.file.Steps
	return e.span.Start <= steps[0].Span.Start && steps[len(steps)-1].Span.End <= e.span.End
}

// lookahead is how far after the lines a psql variable's use as a secret is sought.
const lookahead = 256 << 10

// secrets marks each byte of the lines that is part of one. The search takes in whole statements, and the one before, which may be a COPY.
func (e *excerpt) secrets(key string) []bool {
	var around facts.Span
	if first := e.sites[0].Index; first > 0 {
		around.Start = min(e.span.Start, e.file.Steps[first-1].Span.Start)
	}
	around.End = int32(min(int(max(e.span.End, e.sites[len(e.sites)-1].Step().Span.End))+lookahead, len(e.file.Text.Content)))
	names := map[string]bool{}
	for _, relation := range e.known.Relations {
		full := relation.String()
		names[relation.Schema], names[relation.Name], names[full] = true, true, true
		// Dynamic SQL joins a name from such pieces as 'trips_' and '_old'.
		for at, r := range full {
			if r == '_' || r == '.' {
				names[full[:at+1]], names[full[at:]], names[strings.TrimPrefix(full[:at+1], relation.Schema+".")] = true, true, true
			}
		}
	}
	hidden, part := make([]bool, e.span.End-e.span.Start), e.span.Shift(-around.Start)
	for _, secret := range redact.Secrets(around.Of(e.file.Text.Content), part, key, func(name string) bool { return names[name] }) {
		for at := max(secret.Start, part.Start); at < min(secret.End, part.End); at++ {
			hidden[at-part.Start] = true
		}
	}
	return hidden
}

func (e *excerpt) transcribe(hidden []bool) {
	var sent strings.Builder
	source, marked := e.span.Of(e.file.Text.Content), false
	for at, r := range source {
		written := string(r)
		switch {
		case r == '\r' && strings.HasPrefix(source[at:], "\r\n"):
			continue
		case r == '\r' || r == '\n':
			written, marked = "\n", false
		case !hidden[at]:
			marked = false
		case marked:
			continue
		default:
			written, marked = redact.Mark, true
		}
		sent.WriteString(written)
		e.origins = append(e.origins, slices.Repeat([]int32{e.span.Start + int32(at)}, len(written))...)
	}
	e.sent, e.origins = text.New(sent.String()), append(e.origins, e.span.End)
}

// citation is where an item of a reply says that its evidence is.
type citation struct {
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Quote     string `json:"quote"`
}

// mostPlaces bounds the occurrences of one quote that are looked at.
const mostPlaces = 100

// places returns where in the file a citation's quote stands.
func (e *excerpt) places(c citation) (found []facts.Span, err error) {
	cited := Lines{c.StartLine, c.EndLine}
	if c.StartLine < e.lines.Start || c.EndLine > e.lines.End || c.StartLine > c.EndLine {
		return nil, fmt.Errorf("it cites lines %s, but lines %s were sent", cited, e.lines)
	}
	if strings.TrimSpace(c.Quote) == "" {
		return nil, errors.New("its quote is empty")
	}
	within := Lines{c.StartLine - e.lines.Start + 1, c.EndLine - e.lines.Start + 1}.spanIn(e.sent)
	quote := strings.Trim(c.Quote, "\n")
	for len(found) < mostPlaces {
		at := strings.Index(within.Of(e.sent.Content), quote)
		if at < 0 {
			break
		}
		start := within.Start + int32(at)
		within.Start = start + int32(len(quote))
		found = append(found, facts.Span{Start: e.origins[start], End: e.origins[within.Start]})
	}
	if found == nil {
		return nil, fmt.Errorf("its quote is not in lines %s", cited)
	}
	return found, nil
}
