package store

import (
	"archive/zip"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"forge-lsp/migrations"
)

var addFixture = flag.Bool("add-fixture", false, "write the fixture of today's schema, if there is none")

func TestMigratesEachEarlierSchemaWhole(t *testing.T) {
	for version := 1; version < len(migrations.All()); version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			s := earlierHome(t, version)
			if version == 4 { // by way of a backup
				entries := s.entries(t)
				s = restored(t, zipOf(t, backupFormat, entries, entries))
			}
			if schema := s.mustPass(t).Schema; schema != version {
				t.Fatalf("inspection found schema %d", schema)
			}
			want := s.contents(t, nil).without("schema_migrations")
			want["statements"] = fullHome(t).contents(t, nil)["statements"] // with the hashes that migration 2 fills in
			s.mustOpen(t, want)

			// The next save fills the new tables, though no file has changed.
			files, today := exampleFiles(), fullHome(t)
			files["edited.sql"] = "CREATE VIEW v5 AS SELECT a FROM t"
			for _, home := range []*Store{s, today} {
				must(t, home.Save(t.Context(), root, snapshotOf(files)))
			}
			got, err := s.PreviewDeletion(t.Context(), root)
			must(t, err)
			wanted, err := today.PreviewDeletion(t.Context(), root)
			must(t, err)
			for table := range today.facts(t).without("history_archives", "temporary_recovery") {
				if got.Rows[table] != wanted.Rows[table] {
					t.Errorf("%s has %d rows, want %d", table, got.Rows[table], wanted.Rows[table])
				}
			}
			s.mustPass(t)
		})
	}
}

// mustOpen has the store migrated, and requires that it then has all the rows.
func (s *Store) mustOpen(t *testing.T, want contents) {
	t.Helper()
	for table, content := range want {
		if content.Rows == 0 {
			t.Errorf("%s has no rows to lose", table)
		}
	}
	_, err := s.Workspaces(t.Context())
	must(t, err)
	if schema := s.mustPass(t).Schema; schema != len(migrations.All()) {
		t.Errorf("the schema is %d", schema)
	}
	s.mustHold(t, want)
}

// Each folder in testdata/stores has a home as a release left it, a backup of it, and the digests of its rows. None is ever rewritten.
func TestOpensTheStoreOfEachRelease(t *testing.T) {
	t.Parallel()
	today := fmt.Sprint("../testdata/stores/schema-", len(migrations.All()))
	if !exists(today) && *addFixture {
		writeFixture(t, today)
	} else if !exists(today) {
		t.Errorf("%s is missing; write it with -add-fixture", today)
	}
	fixtures, _ := filepath.Glob("../testdata/stores/*")
	for _, fixture := range fixtures {
		var want contents
		must(t, json.Unmarshal([]byte(get(t, filepath.Join(fixture, "rows.json"))), &want))
		home, err := zip.OpenReader(filepath.Join(fixture, "home.zip"))
		must(t, err)
		unpacked := &Store{Home: t.TempDir()}
		must(t, errors.Join(os.CopyFS(unpacked.Home, home), home.Close()))

		for _, s := range []*Store{unpacked, restored(t, filepath.Join(fixture, "backup.zip"))} {
			s.mustOpen(t, want)
			s.restoreAll(t)
			swept, err := s.Temporaries(t.Context(), root)
			must(t, err)
			_, err = s.RestoreTemporary(t.Context(), root, swept[0].ID)
			must(t, err)
			_, err = s.Compare(t.Context(), root, s.value(t, "SELECT arg_min(run_id, r.created_at) FROM analysis_runs r JOIN workspaces USING (workspace_id) WHERE root = '/w'"), "")
			must(t, err)
			profiles, profileErr := s.Profiles(t.Context(), root)
			records, recordErr := s.Records(t.Context(), root)
			if must(t, errors.Join(profileErr, recordErr)); len(profiles) != 1 || len(records) != 1 {
				t.Errorf("%s: profiles %v, records %v", fixture, profiles, records)
			}
			must(t, s.Save(t.Context(), root, nextRevision()))
			if notes := s.mustPass(t).Notes; notes != nil {
				t.Errorf("%s: %q", fixture, notes)
			}
		}
	}
}

func writeFixture(t *testing.T, folder string) {
	s := fullHome(t)
	var home bytes.Buffer
	archive := zip.NewWriter(&home)
	must(t, errors.Join(archive.AddFS(os.DirFS(s.Home)), archive.Close()))
	rows, err := json.Marshal(s.contents(t, nil).without("schema_migrations"), json.Deterministic(true), jsontext.Multiline(true))
	must(t, err)
	backup, err := s.BackUp(t.Context())
	must(t, err)
	put(t, filepath.Join(folder, "home.zip"), home.String())
	put(t, filepath.Join(folder, "backup.zip"), get(t, backup.File))
	put(t, filepath.Join(folder, "rows.json"), string(rows)+"\n")
}

// A program that was killed leaves a log beside the file, which closing the database would move into it.
func TestLeavesAloneTheLogOfAFileThatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	for cause, change := range map[string]string{
		"a newer forge-lsp":  "INSERT INTO schema_migrations SELECT max(version) + 1, now() FROM schema_migrations",
		"another program":    "DROP TABLE workspaces",
		"migration 4 failed": "DELETE FROM schema_migrations WHERE version > 2; DROP TABLE history_archives",
	} {
		s := fullHome(t)
		s.raw(t, "PRAGMA disable_checkpoint_on_shutdown", change)
		file, log := get(t, s.File()), get(t, s.File()+".wal")
		blobs, _ := os.ReadDir(filepath.Join(s.Home, blobFolder))
		refused(t, s.Save(t.Context(), root, nextRevision()), cause)
		_, err := s.Maintain(t.Context())
		refused(t, err, cause)
		_, err = s.Compact(t.Context())
		refused(t, err, cause)
		_, err = s.BackUp(t.Context())
		refused(t, err, cause)
		if left, _ := os.ReadDir(filepath.Join(s.Home, blobFolder)); get(t, s.File()) != file || !exists(s.File()+".wal") || get(t, s.File()+".wal") != log || len(left) != len(blobs) {
			t.Errorf("%s: the home was changed", cause)
		}
	}
}
