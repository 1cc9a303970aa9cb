package script

import (
	"iter"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
)

// dumpBytes is the size from which a script is taken for a dump. There, INSERTs that differ from the one before
// only in their constants are data, like the rows of a COPY: a statement each would take 80 times their size in memory.
const dumpBytes = 1 << 20

// constantRows is an INSERT of nothing but constants.
type constantRows struct {
	// head is the text up to and with VALUES, which holds all its names.
	head string
	// pattern is the rest, without the constants.
	pattern string
}

// readRows returns nothing for any other statement.
func readRows(sql string) constantRows {
	token := lex.Next(sql, 0)
	is := func(word string) bool { return strings.EqualFold(sql[token.Start:token.End], word) }
	next := func() { token = lex.Next(sql, int(token.End)) }
	if !is("insert") {
		return constantRows{}
	}
	for ; !is("values"); next() {
		if token.Kind == lex.End {
			return constantRows{}
		}
	}
	head, pattern := sql[:token.End], make([]byte, 0, 32)
	for next(); token.Kind != lex.End && !strings.EqualFold(sql[token.Start:], "on conflict do nothing"); next() {
		if is("-") {
			if next(); token.Kind != lex.Number {
				return constantRows{}
			}
		}
		switch {
		case token.Kind == lex.String, token.Kind == lex.Number, is("null"), is("true"), is("false"):
			pattern = append(pattern, '?')
		case is("("), is(")"), is(","), is("default"):
			pattern = append(pattern, sql[token.Start])
		default:
			return constantRows{}
		}
	}
	return constantRows{head, string(pattern)}
}

// passRows moves the splitter past the INSERTs that repeat one, and returns where the last of them ends.
func passRows(splitter *lex.Splitter, first facts.Span) (end int32) {
	rows, end := readRows(first.Of(splitter.Text)), first.End
	for rows.head != "" {
		ahead := *splitter
		piece, more := ahead.Next()
		if !more || strings.Trim(splitter.Text[end:piece.Span.Start], "; \t\r\n") != "" || readRows(piece.Span.Of(splitter.Text)) != rows {
			break
		}
		*splitter, end = ahead, piece.Span.End
	}
	return end
}

// Repeats yields how far from a statement's start each INSERT in its Data begins.
func (s *Script) Repeats(statement Statement) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		splitter := lex.Splitter{Text: s.Text[:statement.end()], Offset: int(statement.Span.End)}
		for piece, more := splitter.Next(); more && yield(piece.Span.Start-statement.Span.Start); {
			piece, more = splitter.Next()
		}
	}
}
