//go:build unix

package pgsql_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/plugin"
	"forge-lsp/plugins/sql"
)

// Relations go by the order in which they were made, and columns by their position, as a rename changes neither.
const numbered = `WITH r AS (
    SELECT oid, relkind, relname, row_number() OVER (ORDER BY oid) AS n FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm')) `

// behaviour returns what each view reads, and what it and each function yield over some rows.
func (s server) behaviour() []string {
	found := s.list(numbered + `
		SELECT DISTINCT concat_ws(' ', v.n, 'reads', t.n, refobjsubid) FROM pg_rewrite w
		JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid AND refobjsubid > 0 JOIN r v ON v.oid = ev_class JOIN r t ON t.oid = refobjid`)
	s.run("SET LOCAL session_replication_role = replica")
	for row := range 3 { // a subquery that must yield one row still does after the first
		for _, insert := range s.list(numbered + fmt.Sprintf(`
			SELECT format('/* %%3s */ INSERT INTO %%s VALUES (%%s)', n, oid::regclass,
			       string_agg(CASE WHEN attgenerated <> '' THEN 'DEFAULT' ELSE ((n * 3 + attnum * (1 + %[1]d) + %[1]d) %% (7 - 2 * %[1]d))::text END, ', ' ORDER BY attnum))
			FROM r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped WHERE relkind = 'r' GROUP BY n, r.oid`, row)) {
			s.try(insert)
		}
		for _, query := range s.list(numbered + `
			SELECT format('/* %3s */ SELECT (whole.*)::text FROM (%s) whole', n, rtrim(pg_get_viewdef(oid), ';')) FROM r WHERE relkind IN ('v', 'm')
			UNION ALL SELECT format('/* %s */ SELECT coalesce(%s(), '''')', proname, proname) FROM pg_proc WHERE proname LIKE 'report%'`) {
			result, _ := s.try(query)
			if result == "" {
				result = strings.Join(s.list(query), " ")
			}
			found = append(found, query[:strings.Index(query, "*/")]+result)
		}
	}
	return found
}

func (s server) names() []string {
	return s.list(numbered + `SELECT format('%3s %3s %s', n, attnum, attname) FROM r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
		UNION ALL SELECT format('%3s %3s %s', n, 0, relname) FROM r`)
}

func inOrder(files map[string]string) (script string) {
	for _, path := range slices.SortedFunc(maps.Keys(files), plugin.CompareNaturally) {
		script += "-- " + path + "\n" + files[path]
	}
	return script
}

// load runs the files in an empty database, and returns what they make or why they fail.
func (s server) load(files map[string]string) (names, behaviour []string, failure string) {
	s.run("BEGIN")
	defer s.run("ROLLBACK")
	if _, failure = s.try(inOrder(files)); failure != "" {
		return nil, nil, failure
	}
	return s.names(), s.behaviour(), ""
}

// workspace writes one script, or else migrations, and then a file for each further view.
func (s server) workspace(g *generator, migrations bool) map[string]string {
	s.run("BEGIN")
	defer s.run("ROLLBACK")
	s.run(preamble)
	files := map[string]string{"create.sql": preamble + "\n"}
	if migrations {
		files = map[string]string{"migrations/0.sql": preamble + "\n"}
	}
	for accepted, schema := 0, 5+g.IntN(10); accepted < schema+4; {
		query, _ := g.query(nil, 2)
		file, statement := "create.sql", g.statement()
		switch {
		case !slices.ContainsFunc(g.relations, func(r relation) bool { return len(r.columns) > 0 }):
			statement = "CREATE TABLE " + g.newName() + " (a int, b int)"
		case accepted >= schema:
			file, statement = fmt.Sprintf("views/%d.sql", accepted), "CREATE VIEW "+g.fresh("view")+" AS "+query
		case accepted >= schema-2:
			statement = "CREATE FUNCTION " + g.fresh("report") + "() RETURNS text LANGUAGE sql AS $$ SELECT string_agg(x::text, ' ' ORDER BY x::text) FROM (" + query + ") x $$"
		}
		if migrations && file == "create.sql" {
			file = fmt.Sprintf("migrations/%d.sql", 1+accepted/2)
		}
		if state, _ := s.try(statement); state == "" {
			s.observe(g)
			accepted++
			files[file] += statement + ";\n"
		}
	}
	return files
}

var renamable = regexp.MustCompile(`\b([a-e]|[t-z]|cte|q\d+|view\d+)\b`)

// TestRenamesLoadIntoPostgreSQL renames what is at random places of random workspaces. The result must
// load, and each view must read the same columns and yield the same rows.
func TestRenamesLoadIntoPostgreSQL(t *testing.T) {
	postgres := connect(t)
	done, refusals := 0, map[string]int{}
	for seed := *firstCase; seed < *firstCase+*cases/2; seed++ {
		postgres.run("VACUUM")
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 11))}
		files := postgres.workspace(g, seed%2 == 1)
		names, behaviour, _ := postgres.load(files)
		session, inputs := analysis.NewSession(analysis.Plugins{sql.Plugin{}}), map[string]*analysis.Input{}
		for path, text := range files {
			inputs[path] = &analysis.Input{Text: text}
		}
		before := session.Apply(analysis.Changes{Disk: inputs})
		for attempt := range 8 {
			path := pick(g, slices.Sorted(maps.Keys(files))...)
			place := pick(g, renamable.FindAllStringIndex(files[path], -1)...)
			if place == nil {
				continue
			}
			typed, free := pick(g, "fresh", `"Mixed"`, "select", "two words", "it's"), attempt%4 > 0
			if !free {
				typed = pick(g, "a", "b", "e", "k", "t", "u", "cte")
			}
			_, old, err := before.PrepareRename(path, int32(place[0]))
			if err != nil {
				continue
			}
			edits, err := session.Rename(path, int32(place[0]), typed, time.Time{})
			if err != nil && free && !strings.Contains(err.Error(), "never rewritten") {
				reason, _, _ := strings.Cut(renamable.ReplaceAllString(err.Error(), "_"), " (")
				refusals[reason]++
				t.Logf("case %d: %s to %s at %s:%d: %v", seed, old, typed, path, place[0], err)
			}
			if edits == nil {
				continue
			}
			renamed := maps.Clone(files)
			for _, edit := range edits {
				if renamed[edit.Path] = edit.Text(); edit.File != nil && edit.File.History && edit.Path != path {
					t.Fatalf("case %d: %s was rewritten", seed, edit.Path)
				}
			}
			fail := func(what ...any) {
				t.Errorf("case %d, renaming %s to %s at %s:%d: %s\n%s\nbecame\n%s", seed, old, typed, path, place[0], fmt.Sprintln(what...), inOrder(files), inOrder(renamed))
			}
			newNames, newBehaviour, failure := postgres.load(renamed)
			if done++; failure != "" {
				fail("it does not load:", failure)
			} else if !slices.Equal(behaviour, newBehaviour) {
				fail("views changed from", behaviour, "to", newBehaviour)
			}
			for i, name := range newNames {
				if name != names[i] && (names[i][8:] != old || name[8:] != strings.Trim(typed, `"`)) {
					fail(names[i], "became", name)
				}
			}
		}
	}
	refused := 0
	for _, count := range refusals {
		refused += count
	}
	t.Logf("%d renames loaded; %d to a name that was free were refused: %v", done, refused, refusals)
	if refused > done/5 {
		t.Error("too many were refused")
	}
}
