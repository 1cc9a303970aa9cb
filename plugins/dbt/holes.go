package dbt

import (
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
)

// extent is how much a hole may hide.
type extent uint8

const (
	harmless   extent = iota // data, a type or a comment
	oneValue                 // an expression
	anyColumns               // names, items of a select list, or a clause
	anyQuery                 // a query or a relation
)

// hole is a value that is not known, with the SQL to try in its place.
type hole struct {
	jinja.Hole
	extent   extent
	standIns []string
	chosen   int
}

const (
	// someName is in every name that stands in for another.
	someName = "_unknown_to_forge"
	// someColumns is a star over a value whose type is not known, and someRows a query with such columns.
	someColumns = "($1).*"
	someRows    = " SELECT " + someColumns + " "
	someCTE     = someName + " AS (SELECT)"
	// holeLetter stands for a hole while the tokens around it are read.
	holeLetter = "\u00aa"
)

// holesIn chooses the stand-ins of each by the tokens around it.
func holesIn(c *context, sql string) []hole {
	found := c.Holes(sql)
	if found == nil {
		return nil
	}
	var marked strings.Builder
	holes, offsets, done := make([]hole, len(found)), make([]int32, len(found)), int32(0)
	for i, h := range found {
		if h.Span.Start > done && sql[h.Span.Start-1] == '"' && strings.HasPrefix(sql[h.Span.End:], `"`) {
			h.Span = facts.Span{Start: h.Span.Start - 1, End: h.Span.End + 1}
		}
		marked.WriteString(sql[done:h.Span.Start])
		holes[i].Hole, offsets[i], done = h, int32(marked.Len()), h.Span.End
		marked.WriteString(holeLetter)
	}
	var tokens lex.Tokens
	tokens.Reset(marked.String() + sql[done:])
	clauses := clausesOf(&tokens)
	for i, offset := range offsets {
		h, token := &holes[i], tokens.Index(offset)
		switch at := tokens.At(token); {
		case token >= tokens.Len() || at.Start > offset, at.Kind == lex.String:
			h.standIns = []string{"0"}
		case strings.Trim(tokens.Raw(token), holeLetter) != "":
			if h.extent, h.standIns = anyColumns, []string{someName, ""}; clauses[token] == "from" {
				h.extent = anyQuery
			}
		case at.Start < offset: // it follows another at once
			h.extent, h.standIns = anyColumns, []string{""}
		default:
			h.extent, h.standIns = standInsAt(&tokens, token, clauses[token])
		}
	}
	return holes
}

// clausesOf returns the keyword of the clause that each token is directly in. Within other brackets that is the word before them.
func clausesOf(tokens *lex.Tokens) []string {
	clauses, open := make([]string, tokens.Len()), []string{""}
	for i := range clauses {
		top := &open[len(open)-1]
		switch clauses[i] = *top; {
		case tokens.Is(i, "(", "["):
			open = append(open, "("+strings.ToLower(tokens.Raw(i-1)))
		case tokens.Is(i, ")", "]") && len(open) > 1:
			open = open[:len(open)-1]
		case tokens.Is(i, "select", "with", "where", "by", "having", "limit"), tokens.Is(i, "on") && !tokens.Is(i-1, "distinct"):
			*top = strings.ToLower(tokens.Raw(i))
		case tokens.Is(i, "join"), tokens.Is(i, "from") && *top == "select" && !tokens.Is(i-1, "distinct"):
			*top = "from"
		}
	}
	return clauses
}

// standInsAt is for a hole that is a token of its own.
func standInsAt(tokens *lex.Tokens, i int, clause string) (extent, []string) {
	after := func(words ...string) bool { return tokens.Is(i-1, words...) }
	endsItem := i+1 == tokens.Len() || tokens.Is(i+1, ",", "from", ")", "union", holeLetter)
	switch {
	case after("::"), after("as") && clause == "(cast":
		return harmless, []string{"text"}
	case after("limit", "offset"):
		return harmless, []string{"0"}
	case clause == "from" && (after("from", "join", ",", ".", "lateral")):
		return anyQuery, []string{"(" + someRows + ")", someName, ""}
	case after("."):
		if clause == "select" && endsItem {
			return anyColumns, []string{"*"}
		}
		fallthrough
	case after("as"), tokens.Is(i+1, "."):
		return anyColumns, []string{someName, "(" + someRows + ")"}
	case i == 0 && tokens.Is(i+1, "with"):
		return anyColumns, []string{""}
	case i == 0 && tokens.Is(i+1, "select", ","):
		return anyQuery, []string{"WITH " + someCTE}
	case i == 0, after("union", "intersect", "except"), after("all") && tokens.Is(i-2, "union"),
		after("(") && tokens.Is(i-2, "as", "from", "join", "materialized", "exists", "all", "union"):
		return anyQuery, []string{someRows, "", "$1"}
	case clause == "with" && after(")"):
		return anyQuery, []string{someRows, ""}
	case clause == "with":
		return anyQuery, []string{someCTE, someCTE + ",", someName, ""}
	case clause == "select" && mapped.EndsOperand(tokens, i-1):
		return anyColumns, []string{", " + someColumns, ", " + someColumns + ",", ""}
	case clause == "select" && after("select", "distinct", ",") && endsItem:
		return anyColumns, []string{someColumns, ""}
	case clause == "select" && after("select", "distinct", ",") && tokens.IsName(i+1) && !tokens.Is(i+1, "as", "is", "and", "or", "over", "in", "at"):
		return anyColumns, []string{someColumns + ",", "$1"}
	case mapped.EndsOperand(tokens, i-1):
		return anyColumns, []string{"", "+ $1"}
	default:
		return oneValue, []string{" $1 ", "($1)", "''", someName, ""}
	}
}
