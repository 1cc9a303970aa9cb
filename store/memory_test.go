package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"forge-lsp/analysis"
)

func TestWhatIsRememberedEqualsWhatIsWorkedOut(t *testing.T) {
	t.Parallel()
	random, files := rand.New(rand.NewPCG(*seed, 0)), exampleFiles()
	statements := strings.Split(`CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE u (a int REFERENCES t); ALTER TABLE t ADD c text;
		ALTER TABLE t RENAME a TO b; ALTER TABLE t RENAME TO u; DROP TABLE t CASCADE; CREATE OR REPLACE VIEW v AS SELECT * FROM t; DROP VIEW v;
		CREATE INDEX i ON t (a); INSERT INTO u SELECT a FROM v; ALTER TABLE v ADD z int; CREATE TEMP TABLE t AS SELECT 1 AS a; SELECT c FROM u`, ";")
	paths := slices.Sorted(maps.Keys(files))
	session, s, last := analysis.NewSession(plugins), &Store{}, memory{}
	identify := func(snapshot *analysis.Snapshot, last memory) (all []string, next memory) {
		r := &revision{workspace: "w", store: s, snapshot: snapshot, last: last}
		sources := s.summarise(root, snapshot.Files())
		r.identify(sources)
		for _, file := range sources {
			all = append(all, file.Path+" "+file.digest)
		}
		for _, a := range r.assets {
			all = append(all, fmt.Sprint(a.name, a.id, a.Kind, a.metadata, a.note, a.Gone))
		}
		return slices.Sorted(slices.Values(all)), r.next
	}
	for step := range 2000 {
		path, input := paths[random.IntN(len(paths))], (*analysis.Input)(nil)
		if random.IntN(3) > 0 {
			path = fmt.Sprintf([]string{"migrations/%d_m.sql", "scripts/s%d.sql"}[random.IntN(2)], 1+random.IntN(4))
			input = &analysis.Input{Text: statements[random.IntN(len(statements))] + ";" + statements[random.IntN(len(statements))]}
		} else if random.IntN(3) > 0 {
			input = &analysis.Input{Text: files[path]}
		}
		snapshot := session.Apply(analysis.Changes{Disk: map[string]*analysis.Input{path: input}})
		want, _ := identify(snapshot, memory{})
		got, next := identify(snapshot, last)
		if last = next; !slices.Equal(got, want) {
			t.Fatalf("step %d, in %s: got\n%s\nwant\n%s", step, path, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}
