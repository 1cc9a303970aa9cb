package dynamic

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func shown(statement string) string {
	var lines []string
	name := func(n Name) string {
		return strings.TrimPrefix(strings.ReplaceAll(n.Schema, AnySchema, "?")+"."+n.Local, ".")
	}
	for _, flow := range Flows(statement) {
		lines = append(lines, fmt.Sprintf("%s %s>%s", flow.Operation, name(flow.Source), name(flow.Target)))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), ", ")
}

func routine(body string) string {
	return "CREATE FUNCTION f(p text) RETURNS void LANGUAGE plpgsql AS $f$ DECLARE q text; s text; t text; r record; BEGIN " + body + " END $f$"
}

func TestFlows(t *testing.T) {
	for _, c := range [][2]string{
		{`EXECUTE 'INSERT INTO m.b SELECT * FROM r.a WHERE d = ' || quote_literal(p);`, "INSERT r.a>m.b"},
		{`EXECUTE 'INSERT INTO b SELECT * FROM a WHERE d = ''' || p || '''';`, "INSERT a>b"},
		{`EXECUTE 'INSERT INTO b (' || p || ') SELECT ' || p || ' FROM a WHERE x = 1 ' || p;`, "INSERT a>b"},
		{`EXECUTE format('INSERT INTO %I SELECT * FROM %s WHERE n LIKE ''%%'' AND d > %L', 'B', 'r.a', p);`, "INSERT r.a>B"},
		{`EXECUTE format('INSERT INTO %2$I SELECT * FROM %1$I JOIN %I ON true', 'a', 'b');`, "INSERT a>b, INSERT b>b"},
		{`EXECUTE format('INSERT INTO %I.b SELECT * FROM t_%s.a', p, p);`, "INSERT ?.a>?.b"},
		{`q := 'INSERT INTO b '; q := q || 'SELECT * FROM a'; IF p = '' THEN q := q || ' JOIN c USING (i)'; END IF; EXECUTE q;`, "INSERT a>b, INSERT c>b"},
		{`EXECUTE 'UPDATE b SET x = 1 FROM a, c WHERE ' || p;`, "UPDATE a>b, UPDATE c>b"},
		{`EXECUTE 'UPDATE b SET ' || p || ' FROM a';`, "UPDATE a>b"},
		{`EXECUTE 'DELETE FROM b USING a WHERE ' || p;`, "DELETE a>b"},
		{`EXECUTE 'MERGE INTO b USING a ON ' || p || ' WHEN MATCHED THEN DELETE';`, "MERGE a>b"},
		{`EXECUTE 'CREATE TABLE b AS TABLE a; CREATE VIEW d AS SELECT ' || p || ' FROM c';`, "CREATE a>b, CREATE c>d"},
		{`EXECUTE 'WITH m AS (DELETE FROM a WHERE ' || p || ' RETURNING *) INSERT INTO b SELECT * FROM m';`, "INSERT a>b"},
		{`EXECUTE 'WITH a AS (SELECT * FROM a), u AS (TABLE c) INSERT INTO b SELECT ' || p || ' FROM a x FOR UPDATE OF x';`, "INSERT a>b"},
		{`EXECUTE replace('INSERT INTO b SELECT * FROM {t}', '{t}', CASE p WHEN '' THEN 'a' ELSE 'c' END);`, "INSERT a>b, INSERT c>b"},
		{"EXECUTE 'INSERT INTO b '\n'SELECT * FROM a WHERE ' || p;", "INSERT a>b"},
		{`SELECT 'a', 'b' INTO s, t; EXECUTE concat_ws(' ', 'INSERT INTO', t, 'TABLE', s);`, "INSERT a>b"},
		{`FOR r IN EXECUTE 'INSERT INTO b SELECT ' || p || ' FROM a RETURNING *' LOOP NULL; END LOOP;`, "INSERT a>b"},

		// Values that belong together stay together.
		{`FOREACH t IN ARRAY ARRAY['a', 'c'] LOOP EXECUTE format('INSERT INTO o.%I SELECT * FROM r.%I', t, t); END LOOP;`, "INSERT r.a>o.a, INSERT r.c>o.c"},
		{`FOREACH t IN ARRAY '{a, c}'::text[] LOOP EXECUTE 'INSERT INTO b TABLE ' || t; END LOOP;`, "INSERT a>b, INSERT c>b"},
		{`FOR t IN SELECT x FROM unnest(string_to_array('a,c', ',')) x LOOP EXECUTE 'INSERT INTO b TABLE ' || t; END LOOP;`, "INSERT a>b, INSERT c>b"},
		{`FOR r IN SELECT * FROM (VALUES ('a', 'b'), ('c', 'd')) v(s, t) LOOP EXECUTE format('INSERT INTO %I TABLE %I', r.t, r.s); END LOOP;`, "INSERT a>b, INSERT c>d"},
		{`IF p = '' THEN s := 'a'; t := 'b'; ELSE s := 'c'; t := 'd'; END IF; EXECUTE format('INSERT INTO %I TABLE %I', t, s);`, "INSERT a>b, INSERT c>d"},
		{`FOR y IN 23..24 LOOP EXECUTE format('INSERT INTO b TABLE %I', 'a_' || y); END LOOP;`, "INSERT a_23>b, INSERT a_24>b"},
		{`s := 'a'; DECLARE s text := 'c'; BEGIN NULL; END; EXECUTE 'INSERT INTO b TABLE ' || s;`, "INSERT a>b"},

		// None of these is a flow.
		{`q := 'INSERT INTO b TABLE a'; RAISE NOTICE '%', q; EXECUTE p;`, ""},
		{`q := 'INSERT INTO b TABLE a'; q := p; EXECUTE q;`, ""},
		{`q := 'INSERT INTO b TABLE a'; SELECT x INTO q FROM jobs; EXECUTE q;`, ""},
		{`IF p = '' THEN q := 'INSERT INTO b TABLE a'; RETURN; END IF; EXECUTE q;`, ""},
		{`/* INSERT INTO b TABLE a */ EXECUTE 'SELECT 1 -- INSERT INTO b TABLE a ' || p;`, ""},
		{`EXECUTE 'INSERT INTO log VALUES (''INSERT INTO b TABLE a'', ' || p || ')';`, ""},
		{`EXECUTE format('INSERT INTO b SELECT %L', '1 FROM a');`, ""},
		{`EXECUTE 'SELECT $1, ' || p USING 'INSERT INTO b TABLE a';`, ""},
		{`EXECUTE 'INSERT INTO b VALUES (1); SELECT ' || p || ' FROM a';`, ""},
		{`EXECUTE 'INSERT INTO b SELECT extract(day FROM a), x IS DISTINCT FROM a, ' || p;`, ""},
		{`EXECUTE 'INSERT INTO b SELECT * FROM a' || p;`, ""},
		{`EXECUTE 'INSERT INTO b SELECT * FROM ' || p || 'a';`, ""},
		{`EXECUTE 'EXPLAIN INSERT INTO b SELECT ' || p || ' FROM a';`, ""},
	} {
		if got := shown(routine(c[0])); got != c[1] {
			t.Errorf("%s\ngot %q, want %q", c[0], got, c[1])
		}
	}
}

func TestQueryThatPsqlRuns(t *testing.T) {
	if got := shown(`SELECT format('INSERT INTO b TABLE %I', t) FROM unnest(ARRAY['a', 'c']) AS t`); got != "INSERT a>b, INSERT c>b" {
		t.Error(got)
	}
}

func TestPiecesLeadToTheirLiterals(t *testing.T) {
	statement := `DO 'DECLARE s text := ''ev''; BEGIN EXECUTE ''INSERT INTO b TABLE '' || s || ''ents''; END'`
	var got []string
	for _, piece := range Flows(statement)[0].Source.Pieces {
		got = append(got, piece.Text+" "+piece.Literal.Of(statement))
	}
	if want := []string{"ev ''ev''", "ents ''ents''"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestManyBranchesKeepEachTable(t *testing.T) {
	body := `FOREACH t IN ARRAY ARRAY['a', 'c', 'd', 'e'] LOOP q := 'INSERT INTO b SELECT * FROM ' || t || ' WHERE true';` +
		strings.Repeat(`IF p = '' THEN q := q || ' AND x'; END IF;`, 30) + `EXECUTE q; END LOOP;`
	if got := shown(routine(body)); got != "INSERT a>b, INSERT c>b, INSERT d>b, INSERT e>b" {
		t.Error(got)
	}
}

func TestGrowthEnds(t *testing.T) {
	for _, body := range []string{
		`q := 'x';` + strings.Repeat(`q := q || q;`, 200),
		`q := '';` + strings.Repeat(`q := q || q;`, 200),
		`DECLARE a text[] := ARRAY['x']; BEGIN ` + strings.Repeat(`a := a || a;`, 200) + ` END;`,
		strings.Repeat(`FOR i IN 1..100 LOOP q := q || i; `, 30) + `EXECUTE q;` + strings.Repeat(` END LOOP;`, 30),
	} {
		if got := shown(routine(`EXECUTE 'INSERT INTO b TABLE a ' || p;` + body + `EXECUTE q;`)); got != "INSERT a>b" {
			t.Errorf("%.40s: %s", body, got)
		}
	}
}
