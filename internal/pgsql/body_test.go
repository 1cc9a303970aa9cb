package pgsql_test

import (
	"strings"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/plugins/sql"
)

// FuzzBody walks and binds any text as PL/pgSQL, in both ways of quoting it.
// No step may fail, and every range must lie within its statement.
func FuzzBody(f *testing.F) {
	for _, seed := range []string{
		"#variable_conflict use_column\n<<top>> DECLARE x t.a%TYPE := 1; r t%ROWTYPE; y ALIAS FOR $1; BEGIN SELECT * INTO STRICT r FROM t; top.x := r.a; RETURN x; END top",
		"DECLARE c CURSOR (k int) FOR SELECT a FROM t WHERE b = k; r record; BEGIN OPEN c(1); FETCH NEXT FROM c INTO r; FOR r IN c(k := 2) LOOP EXIT WHEN r.a > n; END LOOP; CLOSE c; END",
		"BEGIN IF n > 0 THEN n = 1; ELSIF n < 0 THEN RAISE 'x %', n USING HINT = 'h'; ELSE CASE n WHEN 1, 2 THEN NULL; END CASE; END IF; EXCEPTION WHEN others THEN GET STACKED DIAGNOSTICS n = RETURNED_SQLSTATE; END",
		"BEGIN EXECUTE 'SELECT ''a'' FROM t' INTO n USING n; RETURN QUERY EXECUTE format('%I', n); FOREACH n SLICE 1 IN ARRAY '{}' LOOP CONTINUE; END LOOP; END",
		"BEGIN FOR i IN REVERSE 9..1 BY 2 LOOP WHILE true LOOP PERFORM NEW.a; ASSERT n > 0, 'm'; END LOOP; END LOOP; CALL p(1, o => n); ALTER TABLE t ADD c int; UPDATE t SET a = n RETURNING b INTO n; END",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text := "CREATE TABLE t (a int, b int);\nCREATE PROCEDURE p(k int, INOUT o int) LANGUAGE sql AS 'UPDATE t SET a = k RETURNING b';\n" +
			"CREATE FUNCTION f(n int) RETURNS int LANGUAGE plpgsql AS $body$" + body + "$body$;\n" +
			"DO '" + strings.ReplaceAll(body, "'", "''") + "';\n"
		s := analysis.NewSession(analysis.Plugins{sql.Plugin{}}).Apply(analysis.Changes{Disk: map[string]*analysis.Input{"f.sql": {Text: text}}})
		for _, d := range s.Diagnostics("f.sql") {
			if d.Code == facts.NotAnalysed && d.Severity == facts.Warning || d.Span.Start < 0 || d.Span.End < d.Span.Start || int(d.Span.End) > len(text) {
				t.Fatalf("%s at %v", d.Message, d.Span)
			}
		}
		for _, step := range s.File("f.sql").Steps {
			for _, reference := range step.References {
				if span := reference.Span; span.Start < 0 || span.End < span.Start || span.End > step.Span.End-step.Span.Start {
					t.Fatalf("a reference at %v, in a statement at %v", span, step.Span)
				}
			}
		}
	})
}
