package pgsql

import (
	"sort"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
)

// longestAssisted bounds the text that is parsed again for help at a cursor.
const longestAssisted = 1 << 20

// surroundings is the statement that a cursor is in, or would go on or begin.
type surroundings struct {
	facts.Span
	// step is its first, or else the one after it.
	step       int
	searchPath SearchPath
	// before holds the tokens up to the cursor, from the start of the statement or of the body that it is in.
	// A letter stands for the cursor, so the last one is whatever typing there would extend.
	before *lex.Tokens
	inBody bool
}

// around reports false in a statement that is too long to help with. Otherwise its tokens are borrowed.
func (u *Unit) around(at plugin.Cursor) (found surroundings, ok bool) {
	statements := u.Script.Statements
	next := sort.Search(len(statements), func(i int) bool { return statements[i].Span.Start >= at.Offset })
	found.Span = facts.Span{End: at.Offset}
	if next > 0 {
		last := statements[next-1].Span
		found.Start, found.End = last.Start, max(last.End, at.Offset)
		if end := lex.Next(at.Text, int(last.End)); at.Text[end.Start:end.End] == ";" && end.End <= at.Offset {
			found.Start = end.End
		}
	}
	if next < len(statements) && !strings.Contains(at.Text[found.End:statements[next].Span.Start], ";") {
		found.End = statements[next].Span.End
	}
	if found.End-found.Start > longestAssisted {
		return found, false
	}
	found.step = sort.Search(len(u.Steps), func(i int) bool { return u.Steps[i].Span.Start >= found.Start })
	if len(u.Steps) > 0 {
		found.searchPath = u.Steps[min(found.step, len(u.Steps)-1)].Binder.(*task).searchPath
	}
	found.before = lex.Borrow("")
	for text := at.Text[found.Start:at.Offset] + "x"; ; {
		found.before.Reset(text)
		last := found.before.Len() - 1
		open := found.before.Raw(last)
		if found.before.At(last).Kind != lex.Unclosed || open[0] != '$' {
			return found, true
		}
		text, found.inBody = open[strings.IndexByte(open[1:], '$')+2:], true
	}
}

// startsInstruction reports whether the cursor may be in the target of an assignment of PL/pgSQL.
func (s *surroundings) startsInstruction() bool {
	first := s.before.Len() - 1
	for s.before.Is(first-1, ".") {
		first -= 2
	}
	return s.inBody && s.before.Is(first-1, ";", "begin", "then", "else", "loop")
}

// word returns the name that the cursor is in or would begin, and what is typed of it. It reports false in a string, number or comment.
func (s *surroundings) word(at plugin.Cursor) (span facts.Span, typed string, ok bool) {
	last := s.before.At(s.before.Len() - 1)
	raw := s.before.Text[last.Start:last.End]
	if int(last.End) != len(s.before.Text) || last.Kind != lex.Word && (last.Kind != lex.Unclosed || raw[0] != '"' || strings.Contains(raw, "\n")) {
		return span, "", false
	}
	typed = raw[:len(raw)-1]
	span = facts.Span{Start: at.Offset - int32(len(typed)), End: at.Offset}
	whole := lex.Next(at.Text, int(span.Start))
	if typed != "" && whole.Kind != lex.Unclosed && !strings.Contains(at.Text[whole.Start:whole.End], "\n") {
		span.End = whole.End
	}
	if last.Kind == lex.Word && strings.HasSuffix(s.before.Text[:last.Start], `"`) { // just after a closing quote
		quoted := s.before.Raw(s.before.Len() - 2)
		return facts.Span{Start: span.Start - int32(len(quoted)), End: span.Start}, lex.Fold(quoted), typed == ""
	}
	return span, strings.TrimPrefix(typed, `"`), true
}
