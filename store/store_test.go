package store

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/migrations"
	"forge-lsp/plugins/artifact"
	sqlplugin "forge-lsp/plugins/sql"
)

var plugins = analysis.Plugins{sqlplugin.Plugin{}, artifact.Plugin{}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *Store) text(t *testing.T, query string) string {
	t.Helper()
	result, err := s.Query(t.Context(), query)
	must(t, err)
	return fmt.Sprint(result.Rows)
}

func snapshotOf(files map[string]string) *analysis.Snapshot {
	inputs := map[string]*analysis.Input{}
	for path, text := range files {
		inputs[path] = &analysis.Input{Text: text}
	}
	return analysis.NewSession(plugins).Apply(analysis.Changes{Disk: inputs})
}

// raw runs SQL on the file as another program would.
func (s *Store) raw(t *testing.T, statements ...string) {
	t.Helper()
	database, err := sql.Open("duckdb", s.File())
	must(t, err)
	for _, statement := range statements {
		_, err = database.Exec(statement)
		must(t, err)
	}
	must(t, database.Close())
}

// facts returns every row that follows from the files alone.
func (s *Store) facts(t *testing.T) (all string) {
	for table, volatile := range map[string]string{
		"source_files": "ingestion_id, imported_at", "assets": "", "asset_aliases": "", "statements": "", "operations": "", "operation_assets": "",
		"edges": "run_id", "column_usages": "", "diagnostics": "", "column_references": "", "column_derivations": "run_id", "column_dependencies": "",
		"artifact": "created_at, updated_at", "artifact_version": "created_at", "artifact_reference": "created_at", "xsd_namespace": "updated_at", "parse_cache": "",
	} {
		if volatile != "" {
			volatile = "EXCLUDE (" + volatile + ")"
		}
		all += table + s.text(t, "SELECT count(*), bit_xor(hash(t)) FROM (SELECT * "+volatile+" FROM "+table+") t") + "\n"
	}
	return all
}

func TestSavesLeaveWhatOneSaveWould(t *testing.T) {
	scanner := disk.Scanner{Root: "../testdata/example", Plugins: plugins}
	inputs, err := scanner.Scan(nil)
	must(t, err)
	files := map[string]string{}
	for path, input := range inputs {
		files[path] = input.Text
	}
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
	want := atOnce.facts(t)
	for line := range strings.Lines(stepwise.facts(t)) {
		if !strings.Contains(want, line) {
			t.Errorf("after several saves: %swant it in:\n%s", line, want)
		}
	}

	for _, link := range [][4]string{
		{"edges", "source_id", "assets", "asset_id"}, {"edges", "target_id", "assets", "asset_id"}, {"edges", "statement_id", "statements", "statement_id"},
		{"statements", "file_id", "source_files", "file_id"}, {"operations", "statement_id", "statements", "statement_id"},
		{"operation_assets", "asset_id", "assets", "asset_id"}, {"column_usages", "asset_id", "assets", "asset_id"},
		{"column_references", "asset_id", "assets", "asset_id"}, {"column_derivations", "target_column_id", "column_references", "column_id"},
		{"column_derivations", "run_id", "analysis_runs", "run_id"}, {"column_dependencies", "source_column_id", "column_references", "column_id"},
		{"column_dependencies", "derivation_id", "column_derivations", "derivation_id"}, {"column_analysis", "run_id", "analysis_runs", "run_id"},
		{"artifact_version", "artifact_id", "artifact", "id"}, {"artifact_reference", "from_version_id", "artifact_version", "id"},
		{"artifact_reference", "target_artifact_id", "artifact", "id"}, {"artifact_reference", "target_version_id", "artifact_version", "id"},
	} {
		query := fmt.Sprintf("SELECT count(*) > 0, count(*) FILTER (%s NOT IN (SELECT %s FROM %s)) FROM %s", link[1], link[3], link[2], link[0])
		if got := stepwise.text(t, query); got != "[[true 0]]" {
			t.Errorf("%v: has rows, and orphans: %s", link, got)
		}
	}
	blob, err := os.ReadFile(filepath.Join(stepwise.Home, strings.Trim(stepwise.text(t, "SELECT storage_path FROM source_files WHERE file_name = '1.sql'"), "[]")))
	if must(t, err); string(blob) != files["db/migrations/1.sql"] {
		t.Errorf("the blob holds %q", blob)
	}

	must(t, stepwise.Save(t.Context(), "/w", snapshotOf(files)))
	if got := stepwise.text(t, "SELECT count(*) FROM analysis_runs"); got != "[[7]]" {
		t.Errorf("runs: %s, want one for each save that changed something", got)
	}
}

func TestSavesManyFilesAfterAKilledSave(t *testing.T) {
	s := &Store{Home: t.TempDir()}
	files := map[string]string{"t.sql": "CREATE TABLE t (a int)"}
	for round := 1; round <= 2; round++ {
		for n := range round * 2 * groupSize {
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
		if want := fmt.Sprintf("[[%d 0 %d]]", len(files), round*2*groupSize+1); got != want {
			t.Errorf("files, repeated columns and columns: got %s, want %s", got, want)
		}
	}
}

func TestMigratesAnEarlierSchema(t *testing.T) {
	s := &Store{Home: t.TempDir()}
	s.raw(t, migrations.All()[0], "INSERT INTO schema_migrations VALUES (1, now())",
		"INSERT INTO source_files (workspace_id, file_id, content_hash) VALUES ('w', 'f', 'h')",
		"INSERT INTO statements (workspace_id, statement_id, file_id) VALUES ('w', 's', 'f')")
	must(t, s.Save(t.Context(), "/w", snapshotOf(map[string]string{"a.sql": "SELECT 1"})))
	if got := s.text(t, "SELECT content_hash, (SELECT list(version ORDER BY version) FROM schema_migrations) FROM statements WHERE workspace_id = 'w'"); got != "[[h [1 2 3 4 5 6]]]" {
		t.Errorf("got %s", got)
	}
}

func TestLeavesAloneWhatIsNotItsOwn(t *testing.T) {
	saved := snapshotOf(map[string]string{"a.sql": "CREATE TABLE t (a int)"})
	for cause, prepare := range map[string]func(*Store){
		"cannot be read":  func(s *Store) { must(t, os.WriteFile(s.File(), bytes.Repeat([]byte("junk"), 9000), 0o600)) },
		"another program": func(s *Store) { s.raw(t, "CREATE TABLE schema_migrations AS SELECT 1 AS version") },
		"a newer forge-lsp": func(s *Store) {
			must(t, s.Save(t.Context(), "/other", saved))
			s.raw(t, "INSERT INTO schema_migrations SELECT max(version) + 1, now() FROM schema_migrations")
		},
	} {
		s := &Store{Home: t.TempDir()}
		prepare(s)
		before, err := os.ReadFile(s.File())
		must(t, err)
		if err := s.Save(t.Context(), "/w", saved); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q in it", err, cause)
		}
		if after, _ := os.ReadFile(s.File()); !bytes.Equal(before, after) || s.Cache(t.Context(), "/w") != nil {
			t.Errorf("%s: the file was changed or used", cause)
		}
	}
}
