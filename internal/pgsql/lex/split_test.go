package lex_test

import (
	"testing"

	"forge-lsp/internal/pgsql/lex"
)

// FuzzSplitter checks that pieces are in order and never empty, and that each is one piece again by itself.
func FuzzSplitter(f *testing.F) {
	for _, seed := range []string{
		"SELECT ';', \"a;b\", $x$;$x$, E'\\';'; -- ;\n/* /* ; */ */ SELECT 1",
		"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END; SELECT 2;",
		"COPY t FROM stdin;\n1\t';\n\\.\nSELECT 1 \\gexec\n\\i a.sql\n\\copy t from stdin\n1\n\\.\n",
		"CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2); SELECT (1;\r\nSELECT U&'é",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		splitter, end := lex.Splitter{Text: text}, int32(0)
		for piece, more := splitter.Next(); more; piece, more = splitter.Next() {
			if piece.Span.Start < end || piece.Span.End <= piece.Span.Start || int(piece.Span.End) > len(text) {
				t.Fatalf("the piece %v follows one that ends at %d, in %d bytes", piece.Span, end, len(text))
			}
			end = piece.Span.End
			alone := lex.Splitter{Text: piece.Span.Of(text)}
			if _, found := alone.Next(); !found {
				t.Fatalf("%q is no piece by itself", alone.Text)
			}
		}
	})
}
