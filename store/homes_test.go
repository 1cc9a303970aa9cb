package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/assist/provider"
	"forge-lsp/migrations"
	"forge-lsp/plugins/artifact"
	sqlplugin "forge-lsp/plugins/sql"
)

var plugins = analysis.Plugins{sqlplugin.Plugin{}, artifact.Plugin{}}

// victimVariable names the job of a process that is started to be killed.
const victimVariable = "STORE_TEST_VICTIM"

var sharedHome string

func TestMain(m *testing.M) {
	if job := os.Getenv(victimVariable); job != "" {
		playVictim(job, os.Args[1])
		return
	}
	m.Run()
	_ = os.RemoveAll(sharedHome)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q in it", err, cause)
	}
}

func put(t *testing.T, file, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(content), 0o600))
}

func get(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return string(data)
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func (s *Store) text(t *testing.T, query string) string {
	t.Helper()
	result, err := s.Query(t.Context(), query)
	must(t, err)
	return fmt.Sprint(result.Rows)
}

func (s *Store) value(t *testing.T, query string) string {
	t.Helper()
	return strings.Trim(s.text(t, query), "[]")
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

func (s *Store) mustPass(t *testing.T) Inspection {
	t.Helper()
	found, err := s.Inspect(t.Context())
	if must(t, err); !found.OK {
		t.Fatalf("the store does not pass inspection: %+v", found)
	}
	return found
}

// tableContent is some columns of a table, in a form that no version of DuckDB changes.
type tableContent struct {
	Columns string `json:"columns"`
	Rows    int    `json:"rows"`
	SHA256  string `json:"sha256"`
}

type contents map[string]tableContent

// contents reads the tables and columns that like has, or if it is nil, all of them.
func (s *Store) contents(t *testing.T, like contents) contents {
	t.Helper()
	all := maps.Clone(like)
	must(t, s.batch(t.Context(), t.Context(), readOnly, with(t.Context(), func(w *writer) error {
		if like == nil {
			all = contents{}
			var table, columns string
			w.each(`SELECT table_name, string_agg(column_name, ', ' ORDER BY column_index) FROM duckdb_columns() WHERE NOT internal GROUP BY 1`,
				[]any{&table, &columns}, func() { all[table] = tableContent{Columns: columns} })
		}
		for table, content := range all {
			var (
				row  []any
				rows []string
			)
			for range strings.SplitSeq(content.Columns, ", ") {
				row = append(row, new(any))
			}
			w.each("SELECT "+content.Columns+" FROM "+table, row, func() { rows = append(rows, toJSON(row)) })
			slices.Sort(rows)
			all[table] = tableContent{content.Columns, len(rows), checksum([]byte(strings.Join(rows, "\n")))}
		}
		return nil
	})))
	return all
}

// without leaves out tables, and columns in whatever table.
func (c contents) without(names ...string) contents {
	rest := contents{}
	for table, content := range c {
		if !slices.Contains(names, table) {
			kept := slices.DeleteFunc(strings.Split(content.Columns, ", "), func(column string) bool { return slices.Contains(names, column) })
			content.Columns = strings.Join(kept, ", ")
			rest[table] = content
		}
	}
	return rest
}

func (s *Store) mustHold(t *testing.T, want contents) {
	t.Helper()
	for table, got := range s.contents(t, want) {
		if got != want[table] {
			t.Errorf("%s: got %+v, want %+v", table, got, want[table])
		}
	}
}

// facts returns every row that follows from the files alone.
func (s *Store) facts(t *testing.T) contents {
	t.Helper()
	return s.contents(t, s.contents(t, nil).without("schema_migrations", "workspaces", "analysis_runs", "ingestion_runs", "column_analysis",
		"ingestion_id", "run_id", "imported_at", "created_at", "updated_at"))
}

func exampleFiles() map[string]string {
	inputs, err := (&disk.Scanner{Root: "../testdata/example", Plugins: plugins}).Scan(nil)
	if err != nil {
		panic(err)
	}
	files := map[string]string{
		"extra.sql": "CREATE TABLE t (a int); SELECT b FROM t; -- \xff",
		"extra.xsd": `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:extra"><xs:element name="e" type="xs:int"/></xs:schema>`,
	}
	for path, input := range inputs {
		files[path] = input.Text
	}
	return files
}

const (
	root        = "/w"
	stagingName = "0123456789abcdef0123456789abcdef.tmp"
)

func (s *Store) recoveryFile(t *testing.T, name string) string {
	return filepath.Join(s.Home, historyFolder, s.value(t, "SELECT workspace_id FROM workspaces WHERE root = '/w'"), name)
}

func putStale(t *testing.T, file, content string) {
	put(t, file, content)
	must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-staleAfter-time.Minute)))
}

// fill gives every table rows through its own writer. The workspace at root is left with runs that can be archived.
func (s *Store) fill(t *testing.T) {
	ctx, files := context.Background(), exampleFiles()
	must(t, s.Save(ctx, "/other", snapshotOf(map[string]string{"o.sql": "CREATE TABLE o (a int)", "twin.sql": files["extra.sql"]})))
	must(t, s.SetSetting(ctx, root, "keep_runs", "1"))
	for n := range 6 {
		files["edited.sql"] = fmt.Sprintf("CREATE VIEW v%d AS SELECT a FROM t", n)
		if must(t, s.Save(ctx, root, snapshotOf(files))); n == 3 {
			_, err := s.ArchiveHistory(ctx, root)
			must(t, err)
		}
	}
	putStale(t, s.recoveryFile(t, stagingName), `{"payload": {"for`)
	_, err := s.Sweep(ctx, root)
	must(t, err)
	profile := provider.Defaults()
	profile.Name, profile.URL, profile.Model = "local", "http://127.0.0.1:8080/v1", "m" // it is never called
	must(t, s.AddProfile(ctx, root, profile))
	must(t, s.PutRecord(ctx, root, &Record{Task: "sql_lineage", Outcome: Validated, Model: "m", PromptHash: checksum(nil), PromptVersion: "1",
		Path: "extra.sql", Profile: "local"}))
}

var fillOnce sync.Once

// fullHome returns a copy of a home that was filled once.
func fullHome(t *testing.T) *Store {
	t.Helper()
	fillOnce.Do(func() {
		var err error
		sharedHome, err = os.MkdirTemp("", "store")
		must(t, err)
		(&Store{Home: sharedHome}).fill(t)
	})
	return (&Store{Home: sharedHome}).copy(t)
}

func (s *Store) copy(t *testing.T) *Store {
	t.Helper()
	copied := &Store{Home: t.TempDir()}
	must(t, os.CopyFS(copied.Home, os.DirFS(s.Home)))
	return copied
}

// earlierHome has the schema of some version, and all the rows of a full home that fit it.
func earlierHome(t *testing.T, version int) *Store {
	t.Helper()
	s := fullHome(t)
	full := filepath.Join(t.TempDir(), "full.duckdb")
	must(t, os.Rename(s.File(), full))
	s.raw(t, append(migrations.All()[:version], fmt.Sprintf("INSERT INTO schema_migrations SELECT *, now() FROM generate_series(1, %d)", version))...)
	statements := []string{"ATTACH '" + full + "' AS today (READ_ONLY)"}
	for table, content := range s.contents(t, nil).without("schema_migrations") {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s SELECT %s FROM today.%[1]s", table, content.Columns))
	}
	s.raw(t, append(statements, fmt.Sprintf(`UPDATE analysis_runs SET configuration = json_merge_patch(configuration, '{"schema": %d}')`, version))...)
	return s
}

// addOldRuns adds some analyses and as many imports that nothing refers to.
func (s *Store) addOldRuns(t *testing.T, count int) {
	t.Helper()
	from := fmt.Sprintf(" FROM workspaces, range(%d) r(n) WHERE root = '/w'", count)
	const at = "TIMESTAMPTZ '2020-01-01 00:00:00.123456+00' + to_seconds(n)"
	s.raw(t, "INSERT INTO analysis_runs SELECT workspace_id, md5('a' || n), ['completed', 'failed', 'cancelled'][n % 3 + 1], n, NULL, n / 7, NULL, '{}', 'é \"' || n, "+at+from,
		"INSERT INTO ingestion_runs SELECT workspace_id, md5('i' || n), root, NULL, "+at+from)
}
