package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/lex"
)

// proceduralWords are reserved in PL/pgSQL alone.
var proceduralWords = []string{"begin", "by", "declare", "execute", "foreach", "if", "loop", "strict", "while"}

// Quote spells a name as SQL, with quotes only where they are needed.
func Quote(name string) string {
	if isWord(name) && !strings.ContainsAny(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && !builtin.IsReserved(name) && !slices.Contains(proceduralWords, name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func isWord(text string) bool {
	token := lex.Next(text, 0)
	return token.Kind == lex.Word && token.Start == 0 && int(token.End) == len(text)
}

// keyword spells one in the case of the first word of some SQL.
func keyword(word, like string) string {
	if first := lex.Next(like, 0); first.Kind == lex.Word && like[first.Start] >= 'a' && like[first.Start] <= 'z' {
		return strings.ToLower(word)
	}
	return word
}
