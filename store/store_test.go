package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"forge-lsp/analysis"
)

func TestSavesLeaveWhatOneSaveWould(t *testing.T) {
	t.Parallel()
	files := exampleFiles()
	stepwise := &Store{Home: t.TempDir()}
	replace := func(path, old, replacement string) { files[path] = strings.Replace(files[path], old, replacement, 1) }
	for _, change := range []func(){
		func() {},
		func() { replace("sql/raw/tables.sql", "district text,", "district text, extra int,") },
		func() { replace("sql/staging/trips.sql", "net_fare", "net") },
		func() {
			files["db/migrations/1.sql"] = "CREATE TABLE t (a int); CREATE VIEW v AS SELECT a FROM t; -- \xff"
		},
		func() {
			files["db/migrations/2.sql"] = "ALTER TABLE t RENAME a TO b; CREATE OR REPLACE VIEW v AS SELECT b + 1 AS a FROM t;"
		},
		func() { delete(files, "artifacts/dock-feed.source.json"); delete(files, "sql/mart/availability.sql") },
		func() { replace("artifacts/dock-status.schema.json", "1.0.0", "1.1.0") },
	} {
		change()
		must(t, stepwise.Save(t.Context(), "/w", snapshotOf(files)))
	}

	atOnce := &Store{Home: t.TempDir()}
	must(t, atOnce.Save(t.Context(), "/w", snapshotOf(nil)))
	atOnce.raw(t, "INSERT INTO workspaces (workspace_id, root) VALUES ('"+strings.Trim(stepwise.text(t, "SELECT workspace_id FROM workspaces"), "[]")+"', '/w')")
	must(t, atOnce.Save(t.Context(), "/w", snapshotOf(files)))
	stepwise.mustHold(t, atOnce.facts(t))
	stepwise.mustPass(t)
	blob, err := os.ReadFile(filepath.Join(stepwise.Home, strings.Trim(stepwise.text(t, "SELECT storage_path FROM source_files WHERE file_name = '1.sql'"), "[]")))
	if must(t, err); string(blob) != files["db/migrations/1.sql"] {
		t.Errorf("the blob holds %q", blob)
	}

	must(t, stepwise.Save(t.Context(), "/w", snapshotOf(files)))
	if got := stepwise.text(t, "SELECT count(*) FROM analysis_runs"); got != "[[7]]" {
		t.Errorf("runs: %s, want one for each save that changed something", got)
	}
}

func TestASaveDoesNotTrustItsMemoryAfterAnothers(t *testing.T) {
	t.Parallel()
	ours := &Store{Home: t.TempDir()}
	saved := snapshotOf(map[string]string{"t.sql": "CREATE TABLE t (a int)", "v.sql": "CREATE VIEW v AS SELECT a FROM t"})
	must(t, ours.Save(t.Context(), root, saved))
	want := ours.facts(t)
	for _, theirs := range []*Store{{Home: ours.Home}, {Home: ours.Home, ParserVersion: "another"}} {
		other := saved
		if theirs.ParserVersion == "" {
			other = snapshotOf(map[string]string{"t.sql": "CREATE TABLE t (b int)", "u.sql": "CREATE TABLE u (a int)"})
		}
		must(t, theirs.Save(t.Context(), root, other))
		must(t, ours.Save(t.Context(), root, saved))
		ours.mustHold(t, want)
	}
}

// A large save goes another way, with little memory.
func TestALargeSaveIsWholeAndIsFoundInTheCache(t *testing.T) {
	s, inputs := &Store{Home: t.TempDir()}, map[string]*analysis.Input{}
	for n := range largeSave {
		inputs[fmt.Sprint(n, ".sql")] = &analysis.Input{Text: fmt.Sprintf("CREATE VIEW v%d AS SELECT 1 AS a", n)}
	}
	must(t, s.Save(t.Context(), root, analysis.NewSession(plugins).Apply(analysis.Changes{Disk: inputs})))
	if rows := s.mustPass(t).Rows; rows["column_derivations"] != largeSave {
		t.Errorf("got %v", rows)
	}
	s.raw(t, "UPDATE parse_cache SET result = result[1:20] WHERE rowid = 0")
	cached := 0
	for _, file := range analysis.NewSession(plugins).Apply(analysis.Changes{Disk: inputs, Cache: s.Cache(t.Context(), root)}).Files() {
		if file.Cached {
			cached++
		}
	}
	if cached != largeSave-1 {
		t.Errorf("%d files are cached, want all but the one whose entry is cut short", cached)
	}
}

func TestSavesIntoAHomeWhosePathIsNotUTF8(t *testing.T) {
	t.Parallel()
	s := &Store{Home: filepath.Join(t.TempDir(), "caf\xe9")}
	if err := os.Mkdir(s.Home, 0o700); err != nil {
		t.Skipf("this file system takes no such name: %v", err)
	}
	must(t, s.Save(t.Context(), root, snapshotOf(map[string]string{"t.sql": "CREATE TABLE t (a int)"})))
	if rows := s.mustPass(t).Rows; rows["source_files"] != 1 {
		t.Errorf("got %v", rows)
	}
}

func TestSavesManyFilesAfterAKilledSave(t *testing.T) {
	s := &Store{Home: t.TempDir()}
	files := map[string]string{"t.sql": "CREATE TABLE t (a int)"}
	for round := 1; round <= 2; round++ {
		for n := range round * 100 {
			files[fmt.Sprint(n, ".sql")] = fmt.Sprintf("CREATE VIEW v%d AS SELECT a FROM t", n)
			files[fmt.Sprint("twin", n, ".sql")] = fmt.Sprint("-- ", round)
		}
		saved := snapshotOf(files)
		staging := filepath.Join(s.Home, "blobs.tmp")
		must(t, os.Mkdir(staging, 0o700))
		must(t, os.WriteFile(filepath.Join(staging, saved.File("twin0.sql").Hash()), []byte("-"), 0o600))
		must(t, s.Save(t.Context(), "/w", saved))

		for _, file := range saved.Files() {
			blob, err := os.ReadFile(filepath.Join(s.Home, blobFolder, file.Hash()))
			if must(t, err); string(blob) != file.Raw() {
				t.Errorf("the blob of %s holds %q", file.Path, blob)
			}
		}
		if _, err := os.Stat(staging); err == nil {
			t.Errorf("%s is still there", staging)
		}
		got := s.text(t, `SELECT (SELECT count(*) FROM source_files), count(*) - count(DISTINCT column_id),
			count(*) FILTER (column_name = 'a') FROM column_references`)
		if want := fmt.Sprintf("[[%d 0 %d]]", len(files), round*100+1); got != want {
			t.Errorf("files, repeated columns and columns: got %s, want %s", got, want)
		}
	}
}

func TestInspectionFindsEachKindOfOrphan(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	var statements []string
	for _, l := range links {
		if l.column != "workspace_id" {
			statements = append(statements, fmt.Sprintf("UPDATE %s SET %s = 'nothing' WHERE rowid = (SELECT max(rowid) FROM %[1]s)", l.table, l.column))
		}
	}
	s.raw(t, append(statements, "DELETE FROM column_analysis WHERE run_id <> 'nothing'", "DELETE FROM workspaces WHERE root = '/other'",
		"INSERT INTO column_derivations (workspace_id) VALUES ('nobody')")...)
	found, err := s.Inspect(t.Context())
	if must(t, err); found.OK || found.Orphans["source_files.workspace_id → workspaces"] != 2 {
		t.Errorf("found %+v", found)
	}
	for _, l := range links {
		if found.Orphans[l.table+"."+l.column+" → "+l.parent] == 0 {
			t.Errorf("the orphan in %v is not found", l)
		}
	}
}
