package analysis_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/plugins/artifact"
	"forge-lsp/plugins/sql"
)

var seeds = flag.Int("seeds", 100, "how many random sessions to play")

var plugins = analysis.Plugins{sql.Plugin{}, artifact.Plugin{}}

// generator writes from so few names that files keep running into each other.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) path() string {
	return g.pick("a.sql", "b.sql", "c.sql", "x/a.sql", "x/b.sql", "y/a.sql", "drop_all.sql",
		"x/migrations/1_a.up.sql", "x/migrations/1_a.down.sql", "x/migrations/2_b.up.sql", "x/migrations/10_c.up.sql", "y/migrations/1.sql",
		"a.json", "b.json", "x/c.json", "d.json", "e.json", "f.json")
}

func (g generator) fill(template string) string {
	for {
		before, after, found := strings.Cut(template, "§")
		if !found {
			return template
		}
		word := map[byte]string{
			't': g.pick("t", "u", "v", "s.t", "s.v"), 'n': g.pick("t", "u", "v"), 'c': g.pick("a", "b", "c"), 'f': g.pick("f", "g"),
			'u': "urn:core:t:o:mapping:d:" + g.pick("A", "B") + g.pick("", ":1.0.0", ":2.0.0"), 'x': g.pick("", " CASCADE"),
			'e': "urn:core:t:o:element:d:" + g.pick("E", "E", "F"), 'i': "urn:core:t:o:datasource:d:I", 'o': "urn:core:t:o:datasink:d:" + g.pick("O", "O", "P"),
		}[after[0]]
		template = before + word + after[1:]
	}
}

func (g generator) statement() string {
	return g.fill(g.pick(
		"CREATE TABLE §t (a int PRIMARY KEY, b int, c text)", "CREATE TABLE §t (§c int REFERENCES §t)", "CREATE TABLE IF NOT EXISTS §t (LIKE §t)",
		"CREATE TABLE §t (z int) INHERITS (§t)", "CREATE TEMP TABLE §n AS SELECT §c FROM §t",
		"CREATE VIEW §t AS SELECT * FROM §t", "CREATE OR REPLACE VIEW §t AS SELECT §c, 1 AS §c FROM §t JOIN §t USING (§c)",
		"CREATE VIEW §t AS WITH q AS (SELECT * FROM §t) SELECT §c FROM q UNION SELECT §f(§c) FROM §t",
		"SELECT §c FROM §t WHERE §c IN (SELECT §c FROM §t)", "INSERT INTO §t SELECT * FROM §t", "UPDATE §t SET §c = §c",
		"ALTER TABLE §t ADD COLUMN §c int", "ALTER TABLE §t DROP COLUMN §c§x", "ALTER TABLE §t RENAME §c TO §c", "ALTER TABLE §t RENAME TO §n",
		"ALTER TABLE §t SET SCHEMA s", "ALTER TABLE §t ALTER §c TYPE text", "DROP TABLE §t§x", "DROP VIEW IF EXISTS §t§x", "DROP SCHEMA s§x",
		"CREATE INDEX ON §t (§c)", "COMMENT ON COLUMN §t.§c IS 'note'", "SET search_path = s, public", "BEGIN", "ROLLBACK",
		"CREATE OR REPLACE FUNCTION §f(n int) RETURNS int LANGUAGE sql AS $$ SELECT §c FROM §t $$", "DROP FUNCTION §f§x",
		"CREATE OR REPLACE FUNCTION §f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE §t SET §c = NEW.§c; RETURN NEW; END $$",
		"CREATE TRIGGER §f AFTER INSERT ON §t FOR EACH ROW EXECUTE FUNCTION §f()",
		"DO $$ BEGIN IF random() > 0.5 THEN ALTER TABLE §t ADD COLUMN §c int; END IF; END $$", `\i §c.sql`+"\n",
	)) + ";\n"
}

func (g generator) edit(path, text string) string {
	lines := strings.SplitAfter(text, "\n")
	at := g.IntN(len(lines))
	switch choice := g.IntN(10); {
	case choice == 0 && text != "": // a slip of the hand
		cut := g.IntN(len(text))
		return text[:cut] + g.pick("", "'", "(", " ") + text[min(len(text), cut+g.IntN(4)):]
	case strings.HasSuffix(path, ".json"):
		return g.fill(g.pick(
			`{"id": "§u", "source": "§e", "target": "§e", "fields": {"§c": "$.§c", "§c.§c": {"op": "concat", "inputs": ["$.§c.§c", "$"]}}}`,
			`{"$id": "§e", "properties": {"§c": {}, "§c": {"$ref": "§e"}}}`, `{"$id": "§e", "$defs": {"r": {"allOf": [{"$ref": "§e"}], "properties": {"§c": {}}}}}`,
			`{"id": "§o", "connectionType": "postgis", "tableName": "§n", "element": "§e"}`,
			`{"id": "§i", "connectionType": "sql", "table": "§t", "where": "§c > 0", "element": "§e"}`,
			`{"name": "p", "model": {"nodes": [{"id": "i", "kind": "enrich", "lookupSourceRef": "§i", "lookupKey": "$.§c"}, {"id": "m", "kind": "mapping", "mappingRef": "§u"},
			  {"id": "o", "kind": "sink", "sinkRef": "§o"}], "edges": [{"source": "i", "target": "m"}, {"source": "m", "target": "o"}, {"source": "i", "target": "o"}]}}`,
		))
	case choice < 3:
		return strings.Join(slices.Delete(lines, at, at+1), "")
	default:
		return strings.Join(slices.Insert(lines, at, g.statement()), "")
	}
}

// dump writes out everything that a snapshot can be asked.
func dump(t *testing.T, s *analysis.Snapshot) string {
	var out strings.Builder
	encode := func(value any) {
		data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&out, "%s\n", data)
	}
	for _, file := range s.Files() {
		fmt.Fprintln(&out, file.Path, file.Database, file.History, file.Script, file.Rank())
		for _, step := range file.Steps {
			copied := *step.Facts
			copied.Effects, copied.Diagnostics = nil, nil
			fmt.Fprintf(&out, "%v %d %+v\n", step.Span, step.Until, copied)
			for _, effect := range step.Effects {
				asset := *effect.Asset
				if asset.Name.Space == facts.URN || asset.Name.Space == facts.Macro {
					asset.Detail = nil // a pointer
				}
				fmt.Fprintf(&out, "%+v %v\n", asset, effect.Gone)
			}
		}
		for _, d := range s.Diagnostics(file.Path) {
			if strings.Contains(d.Message, "internal error") {
				t.Fatalf("%s in:\n%s", d.Message, file.Text.Content)
			}
			if !strings.HasPrefix(d.Message, "this file is gone") { // a fresh session cannot know what was there
				fmt.Fprintln(&out, d.Span, d.Code, d.Message)
				for _, related := range d.Related {
					fmt.Fprintln(&out, related.File.Path, related.Span, related.Message())
				}
			}
		}
	}
	encode(s.Export())
	for _, entity := range s.Entities() {
		ids := []columns.ID{{Asset: entity.ID}}
		for _, column := range entity.Columns {
			ids = append(ids, columns.ID{Asset: entity.ID, Key: column.Key})
		}
		for _, id := range ids {
			description := s.DescribeID(id)
			fmt.Fprintln(&out, description.Name, description.Reach, len(description.Writers), len(description.Gaps), s.DefinitionOf(id).Span)
			fmt.Fprintln(&out, s.Verdict([]columns.ID{id}, true).Outcome())
			for _, link := range slices.Concat(description.Dependents, s.Neighbours(id, analysis.Upstream)) {
				fmt.Fprintln(&out, link.Name, link.Via, link.At.Span)
			}
		}
	}
	return out.String()
}

func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return fmt.Sprintf("got:  %q\nwant: %q", gotLines[i], wantLines[i])
		}
	}
	return "one is longer"
}

func TestEditsEqualAFreshBuild(t *testing.T) {
	playEdits(t, plugins, *seeds, nil, func(random *rand.Rand) editor { return generator{random} })
}

// layouts writes what decides whether files are a history, or are for another database.
type layouts struct{ generator }

func (g layouts) path() string {
	return g.pick("db/tables/1_a.sql", "db/tables/2_b.sql", "db/views/v.sql", "mysql/a.sql", "mysql/b.sql", "migrations/1.sql", "migrations/2.sql", "a.sql", "b.sql")
}

func (g layouts) edit(string, string) string {
	return g.fill(g.pick("CREATE TABLE §n (a int)", "CREATE TABLE §n (a serial)", "CREATE TABLE §n (a int auto_increment)", "SELECT a FROM §n", "SELECT a::text FROM §n",
		"ALTER TABLE §n ADD b int", `\i b.sql`))
}

func TestEditsThatChangeTheLayoutEqualAFreshBuild(t *testing.T) {
	playEdits(t, plugins, *seeds/2, nil, func(random *rand.Rand) editor { return layouts{generator{random}} })
}

func TestAGapCountsWhetherItIsSavedOrNot(t *testing.T) {
	type files = map[string]*analysis.Input
	session, broken := analysis.NewSession(plugins), &analysis.Input{Text: "SELECT a FROM t WHERE"}
	for i, step := range []struct {
		analysis.Changes
		gaps int
	}{
		{analysis.Changes{Disk: files{"t.sql": {Text: "CREATE TABLE t (a int)"}, "q.sql": {Text: "SELECT 1"}}}, 0},
		{analysis.Changes{Buffers: files{"q.sql": broken}}, 1},
		{analysis.Changes{Disk: files{"q.sql": broken}}, 1},
		{analysis.Changes{Buffers: files{"q.sql": {Text: broken.Text + " ("}}}, 1},
		{analysis.Changes{Buffers: files{"q.sql": {Text: "SELECT 1 WHERE"}}}, 0},
		{analysis.Changes{Buffers: files{"q.sql": nil}}, 1},
	} {
		s := session.Apply(step.Changes)
		table := columns.ID{Asset: s.File("t.sql").Steps[0].Effects[0].Asset.ID}
		if gaps := s.Verdict([]columns.ID{table}, false).Gaps; len(gaps) != step.gaps {
			t.Errorf("step %d: %d gaps, want %d", i, len(gaps), step.gaps)
		}
	}
}

func TestAnUndoneEditGetsItsSavedFactsBack(t *testing.T) {
	session, disk := analysis.NewSession(plugins), map[string]*analysis.Input{"t.sql": {Text: "CREATE TABLE t (a int)"}}
	for n := range 300 { // enough for some to sleep
		disk[fmt.Sprint("v", n, ".sql")] = &analysis.Input{Text: fmt.Sprintf("CREATE VIEW v%d AS SELECT *, a%s AS b FROM t", n, strings.Repeat(" + a", 20))}
	}
	saved := session.Apply(analysis.Changes{Disk: disk})
	encoded := saved.File("v0.sql").Unit.Encode(nil)
	for more := true; more; {
		more = session.Rest()
	}
	if !slices.Equal(saved.File("v0.sql").Unit.Encode(nil), encoded) {
		t.Error("a file's cache entry changes while it sleeps")
	}

	edit := map[string]*analysis.Input{"t.sql": {Text: "CREATE TABLE t (a int, c int)"}}
	got, want := session.Apply(analysis.Changes{Buffers: edit}), analysis.NewSession(plugins).Apply(analysis.Changes{Disk: disk, Buffers: edit})
	if got, want := dump(t, got), dump(t, want); got != want {
		t.Fatal(firstDifference(got, want))
	}
	for _, file := range session.Apply(analysis.Changes{Buffers: map[string]*analysis.Input{"t.sql": nil}}).Files() {
		if file.Steps[0].Facts != saved.File(file.Path).Steps[0].Facts {
			t.Fatalf("%s was bound again", file.Path)
		}
	}
}

type editor interface {
	IntN(int) int
	path() string
	edit(path, text string) string
}

func playEdits(t *testing.T, plugins analysis.Plugins, sessions int, start map[string]*analysis.Input, newEditor func(*rand.Rand) editor) {
	for seed := range uint64(sessions) {
		g := newEditor(rand.New(rand.NewPCG(seed, 0)))
		session := analysis.NewSession(plugins)
		disk, buffers := map[string]*analysis.Input{}, map[string]*analysis.Input{}
		maps.Copy(disk, start)
		session.Apply(analysis.Changes{Disk: disk})
		for round := range 60 {
			changes := analysis.Changes{Disk: map[string]*analysis.Input{}, Buffers: map[string]*analysis.Input{}}
			for range 1 + g.IntN(3) {
				path, text := g.path(), ""
				for _, layer := range []map[string]*analysis.Input{disk, buffers} {
					if layer[path] != nil {
						text = layer[path].Text
					}
				}
				switch edited := (&analysis.Input{Text: g.edit(path, text)}); g.IntN(12) {
				case 0:
					changes.Disk[path] = nil
				case 1, 2:
					changes.Buffers[path] = nil
				case 3, 4, 5:
					changes.Buffers[path] = edited
				default:
					changes.Disk[path] = edited
				}
			}
			maps.Copy(disk, changes.Disk)
			maps.Copy(buffers, changes.Buffers)
			if start != nil { // a scan brings back the files that a project has hidden
				maps.Copy(changes.Disk, disk)
			}
			snapshot := session.Apply(changes)
			if round%4 != 3 {
				continue
			}
			fresh := analysis.NewSession(plugins)
			rebuilt := fresh.Apply(analysis.Changes{Disk: disk, Buffers: buffers})
			for _, pair := range [][2]*analysis.Snapshot{{snapshot, rebuilt}, {session.Saved(), fresh.Saved()}} {
				if got, want := dump(t, pair[0]), dump(t, pair[1]); got != want {
					for _, file := range pair[1].Files() {
						t.Logf("-- %s --\n%s", file.Path, file.Text.Content)
					}
					t.Fatalf("seed %d, round %d:\n%s", seed, round, firstDifference(got, want))
				}
			}
			for _, file := range snapshot.Files() { // no cursor may make a query fail
				for offset := int32(g.IntN(7)); int(offset) < len(file.Text.Content); offset += 7 {
					snapshot.Describe(file.Path, offset)
					snapshot.Definition(file.Path, offset)
					snapshot.References(file.Path, offset, true)
				}
			}
		}
	}
}

func TestOnlyWhatAnEditReachesIsBoundAgain(t *testing.T) {
	session := analysis.NewSession(plugins)
	edit := func(text string) *analysis.Snapshot {
		return session.Apply(analysis.Changes{Buffers: map[string]*analysis.Input{"tables.sql": {Text: text}}})
	}
	before := session.Apply(analysis.Changes{Disk: map[string]*analysis.Input{
		"tables.sql": {Text: "CREATE TABLE t (a int); CREATE TABLE other (a int);"},
		"view.sql":   {Text: "CREATE VIEW v AS SELECT a FROM t;"},
		"query.sql":  {Text: "SELECT a FROM v; SELECT a FROM other;"},
	}})
	bound := func(s *analysis.Snapshot, path string, step int) *facts.Facts { return s.File(path).Steps[step].Facts }

	moved := edit("-- a comment\nCREATE TABLE t (a  int); CREATE TABLE other (a int);")
	if moved.File("view.sql") != before.File("view.sql") || bound(moved, "tables.sql", 1) != bound(before, "tables.sql", 1) {
		t.Error("a change of layout made other statements bind again")
	}
	widened := edit("CREATE TABLE t (a int, b int); CREATE TABLE other (a int);")
	if bound(widened, "view.sql", 0) == bound(before, "view.sql", 0) {
		t.Error("the view was not bound again although its table changed")
	}
	if widened.File("query.sql") != before.File("query.sql") {
		t.Error("the query was bound again although the view kept its shape")
	}
}

func TestCachedUnitsEqualParsedOnes(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 1))}
	disk := map[string]*analysis.Input{}
	for range 300 {
		path, text := g.path(), ""
		if disk[path] != nil {
			text = disk[path].Text
		}
		disk[path] = &analysis.Input{Text: g.edit(path, text)}
	}
	parsed := analysis.NewSession(plugins).Apply(analysis.Changes{Disk: disk})
	for name, damage := range map[string]int{"whole": 0, "truncated": 3} {
		cached := analysis.NewSession(plugins).Apply(analysis.Changes{Disk: disk, Cache: func(document *analysis.Document, decode func([]byte)) {
			if file := parsed.File(document.Path); file != nil {
				encoded := file.Unit.Encode(nil)
				decode(encoded[:max(0, len(encoded)-damage)])
				clear(encoded) // it was only lent
			}
		}})
		for _, file := range cached.Files() {
			if file.Cached != (damage == 0) {
				t.Errorf("%s entry for %s: Cached is %v", name, file.Path, file.Cached)
			}
		}
		if got, want := dump(t, cached), dump(t, parsed); got != want {
			t.Errorf("%s entries:\n%s", name, firstDifference(got, want))
		}
	}
}
