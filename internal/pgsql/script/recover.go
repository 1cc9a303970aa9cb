package script

import (
	"regexp"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
)

var (
	nextStatement = regexp.MustCompile(`(?i)(?:;[ \t]*(?:--.*)?\r?\n\s*(?:--.*\n\s*)*)((?:select|with|insert|update|delete|merge|create|alter|drop|comment|grant|set)\s)|\n((?:create|alter\s+table|drop\s+(?:table|view)|insert\s+into)\s)`)
	nextRoutine   = regexp.MustCompile(`(?i)\n((?:create\s+(?:or\s+replace\s+)?(?:function|procedure)\s[^$]*|do\s+)\$\w*\$\z)`)
)

// runawayQuote finds a quote or comment that was left open and swallowed the
// statements after it. It returns the true problem and where those resume, or 0.
func runawayQuote(sql string, reported *Problem) (problem *Problem, resume int32) {
	for token := lex.Next(sql, 0); token.Kind != lex.End && token.Start <= reported.Span.Start; token = lex.Next(sql, int(token.End)) {
		pattern := nextStatement
		switch token.Kind {
		case lex.DollarString:
			pattern = nextRoutine // a closed body holds statements of its own
		case lex.String, lex.QuotedName, lex.Unclosed:
		default:
			continue
		}
		raw := sql[token.Start:token.End]
		if token.Kind != lex.Unclosed && reported.Span.Start > lex.Next(sql, int(token.End)).End && strings.Contains(reported.Message, "syntax error") &&
			token.End < int32(len(sql)) && strings.IndexByte(" \t\r\n,)", sql[token.End]) >= 0 && !strings.HasSuffix(raw, " '") {
			continue // it ends as strings do, and the parser read on past it
		}
		match := pattern.FindStringSubmatchIndex(raw)
		if match == nil {
			continue
		}
		what := map[byte]string{'"': "quoted identifier", '/': "/* comment", '$': "dollar-quoted string"}[raw[0]]
		if what == "" {
			what = "quoted string"
		}
		span := facts.Span{Start: token.Start, End: token.Start + 1}
		return &Problem{Span: span, Message: "unterminated " + what}, token.Start + int32(max(match[2], match[len(match)-2]))
	}
	return nil, 0
}

// separate looks for whole statements inside a broken one, where a semicolon
// has not been typed yet.
func separate(sql string, whole *Parsed) []Statement {
	tokens := lex.Borrow(sql)
	defer tokens.Return()
	cuts := append(statementStarts(tokens, whole.Problem.Span.Start), tokens.Len())
	if len(cuts) == 2 {
		return []Statement{{Span: facts.Span{End: int32(len(sql))}, Parsed: whole}}
	}
	var statements []Statement
	parse := func(first, end int) Statement {
		span := tokens.Range(first, end)
		return Statement{Span: span, Parsed: parseStatement(span.Of(sql), lex.Piece{Tokens: end - first})}
	}
	// A part that fails is the tail of the one before, unless it begins a CREATE.
	start, merged := 0, false
	head := parse(0, cuts[1])
	for i := 1; i < len(cuts); i++ {
		var next Statement
		if i+1 < len(cuts) {
			if next = parse(cuts[i], cuts[i+1]); next.Tree == nil && !tokens.Is(cuts[i], "create") {
				merged = true
				continue
			}
		}
		if merged {
			head = parse(start, cuts[i])
		}
		if head.Problem == nil && next.Parsed != nil {
			last := tokens.Span(cuts[i] - 1).Shift(-head.Span.Start)
			head.Problem = &Problem{Span: last, Message: "a semicolon is missing after this statement"}
		}
		statements = append(statements, head)
		head, start, merged = next, cuts[i], false
	}
	return statements
}

// statementStarts returns 0 and the tokens at which another statement seems to begin.
func statementStarts(tokens *lex.Tokens, errorAt int32) []int {
	starts := []int{0}
	query := 0 // a query begins many clauses too, so only the one at the error counts
	inSchema := tokens.Accept(0, "create", "schema") > 0
	for i := 1; i < tokens.Len() && !inSchema; i++ {
		gap := tokens.Text[tokens.At(i-1).End:tokens.At(i).Start]
		if !strings.HasSuffix(gap, "\n") || tokens.Is(i, "atomic") {
			if tokens.Is(i, "atomic") {
				break
			}
			continue
		}
		before := tokens.At(i).Start <= errorAt
		switch {
		case tokens.Is(i, "create", "grant", "revoke", "truncate"),
			tokens.Is(i, "alter", "drop") && tokens.Is(i+1, "table", "view", "materialized", "index", "function", "schema", "type", "trigger"),
			tokens.Accept(i, "comment", "on") > i:
			if query > 0 && !before {
				starts = append(starts, query)
			}
			starts, query = append(starts, i), 0
		case before && tokens.Is(i, "select", "with", "insert", "update", "delete", "merge"):
			if query = 0; (tokens.At(i).Start == errorAt || strings.Count(gap, "\n") > 1) && !tokens.Is(i-1, "as", "union", "all", "except", "intersect") {
				query = i
			}
		}
	}
	if query > 0 {
		starts = append(starts, query)
	}
	return starts
}
