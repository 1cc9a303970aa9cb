package mapped

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/lex"
)

// EndsOperand reports whether a token may be the last of a value or a name, so that a hole after it begins something else.
func EndsOperand(tokens *lex.Tokens, i int) bool {
	switch kind := tokens.At(i).Kind; {
	case i < 0:
		return false
	case kind == lex.Word:
		return tokens.Is(i, "null", "true", "false", "end", "asc", "desc") ||
			!builtin.IsReserved(tokens.Name(i)) && !tokens.Is(i, "by", "set", "update", "join", "like", "ilike", "values", "exists", "between", "view", "index", "schema", "truncate", "copy")
	default:
		return kind == lex.QuotedName || kind == lex.String || kind == lex.Number || kind == lex.Parameter || tokens.Is(i, ")", "]", ";")
	}
}

// WithColumns adds all the columns of the relations among some names.
func WithColumns(names []string) []string {
	all := slices.Clone(names)
	for _, name := range names {
		all = append(all, facts.ColumnsOf(name))
	}
	return all
}
