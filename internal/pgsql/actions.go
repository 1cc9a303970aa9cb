package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
)

// stepsOf returns the steps of the statement that begins with one.
func (u *Unit) stepsOf(first int) []plugin.Step {
	end := first
	for end < len(u.Steps) && u.Steps[end].Span == u.Steps[first].Span {
		end++
	}
	return u.Steps[first:end]
}

func (u *Unit) stepAt(offset int32) (first int, found bool) {
	first, _ = slices.BinarySearchFunc(u.Steps, offset, func(step plugin.Step, offset int32) int { return int(step.Span.End - offset) })
	return first, first < len(u.Steps) && u.Steps[first].Span.Start <= offset
}

// Actions implements plugin.Assistant. It offers to spell out a star.
func (u *Unit) Actions(at plugin.Cursor) []plugin.Action {
	first, found := u.stepAt(at.Offset)
	if !found || !strings.Contains(at.Text[max(at.Offset-1, 0):min(int(at.Offset)+lex.MaxName+2, len(at.Text))], "*") {
		return nil
	}
	for i, step := range u.stepsOf(first) {
		text := step.Span.Of(at.Text)
		b := surveyed(step.Binder.(*task), text, at.See(first+i, step.Phase), (*binder).bind)
		var expanded []*selected
		for _, item := range b.survey.outputs {
			if item.starred != nil && item.name.Of(text) == "*" && item.expression.Touches(at.Offset-step.Span.Start) {
				expanded = append(expanded, item)
			}
		}
		if names := b.spellOut(expanded, text); names != nil {
			span := expanded[0].expression.Shift(step.Span.Start)
			list := strings.Join(names, separator(names, at.Text, span.Start))
			if isWord(at.Text[span.Start-1 : span.Start]) {
				list = " " + list
			}
			if next := lex.Next(at.Text, int(span.End)); next.Start == span.End && next.Kind == lex.Word {
				list += " "
			}
			return []plugin.Action{{Title: "Expand the star", Span: span, Text: list}}
		}
	}
	return nil
}

// spellOut returns nil if some of a star's columns are not known, or cannot be named.
func (b *binder) spellOut(expanded []*selected, text string) (names []string) {
	// In a routine, a bare name may be a variable's too.
	qualified := b.routine != nil || slices.ContainsFunc(expanded, func(item *selected) bool { return !item.alone })
	counts := map[string]int{}
	for _, item := range expanded {
		counts[item.output.name]++
	}
	for _, item := range expanded {
		qualifier, from := text[item.expression.Start:item.name.Start], item.starred.name
		if e := b.survey.entries[item.namesake]; from == "" && e != nil {
			from = e.name
		}
		if qualifier == "" && qualified && from != "" {
			qualifier = Quote(from) + "."
		}
		name := qualifier + Quote(item.output.name)
		if item.open != nil || slices.Contains(names, name) || qualifier == "" && counts[item.output.name] > 1 {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// separator keeps a short list on its line, and puts each name of a long one below the first.
func separator(names []string, text string, at int32) string {
	const lineLength = 100
	lead := text[strings.LastIndexAny(text[:at], "\r\n")+1 : at]
	if len(lead)+len(strings.Join(names, ", ")) <= lineLength || len(lead) > lineLength {
		return ", "
	}
	return "," + Newline(text) + strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, lead)
}

// Newline returns the line end that a text uses.
func Newline(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Silence implements plugin.Assistant.
func (u *Unit) Silence(at plugin.Cursor, code facts.Code) []plugin.Action {
	first, found := u.stepAt(at.Offset)
	if !found {
		return nil
	}
	statement, comment := u.Steps[first].Span, "-- forge-lsp: ignore "+string(code)+Newline(at.Text)
	line := strings.LastIndexAny(at.Text[:statement.Start], "\r\n") + 1
	edit := plugin.Edit{Span: facts.Span{Start: statement.Start, End: statement.Start}, Text: comment + at.Text[line:statement.Start]}
	// On the first line it would silence the whole file, and after another statement that one.
	if line == 0 || strings.TrimSpace(at.Text[line:statement.Start]) != "" {
		edit.Text = Newline(at.Text) + comment
	}
	return []plugin.Action{{Title: "Ignore " + string(code) + " in this statement", Edit: edit}}
}
