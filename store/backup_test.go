package store

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func restored(t *testing.T, backup string) *Store {
	t.Helper()
	s := &Store{Home: filepath.Join(t.TempDir(), "home")}
	_, err := Restore(t.Context(), backup, s.Home)
	must(t, err)
	return s
}

func TestBackupThenRestoreGivesEqualRows(t *testing.T) {
	t.Parallel()
	s, outside := fullHome(t), filepath.Join(t.TempDir(), "outside")
	kept, left := []string{"trash/1/ä b.json", "cascades/plan.json"}, []string{"mirrors/1/registry/a.json", "backups/earlier.zip"}
	for _, name := range slices.Concat(kept, left) {
		put(t, filepath.Join(s.Home, name), name)
	}
	put(t, outside, "not the home's")
	must(t, os.Symlink(outside, filepath.Join(s.Home, "trash", "link")))
	backup, err := s.BackUp(t.Context())
	if must(t, err); len(backup.Skipped) != 1 {
		t.Errorf("skipped %v, want the link", backup.Skipped)
	}

	again := restored(t, backup.File)
	again.mustHold(t, s.contents(t, nil))
	for _, name := range kept {
		if got := get(t, filepath.Join(again.Home, name)); got != name {
			t.Errorf("%s holds %q", name, got)
		}
	}
	for _, name := range append(left, "trash/link") {
		if exists(filepath.Join(again.Home, name)) {
			t.Errorf("%s is in the backup", name)
		}
	}
	if notes := again.mustPass(t).Notes; notes != nil || get(t, again.NoticeFile(root)) != get(t, s.NoticeFile(root)) {
		t.Errorf("a recovery file or the notice differs: %q", notes)
	}
	_, err = Restore(t.Context(), backup.File, again.Home)
	refused(t, err, "is there already")

	s.raw(t, "DELETE FROM assets WHERE name = 't'")
	_, err = s.BackUp(t.Context())
	refused(t, err, "does not pass inspection")
}

type entry struct {
	name, content string
	mode          fs.FileMode
}

func (s *Store) entries(t *testing.T) []entry {
	entries := []entry{{name: databaseFile, content: get(t, s.File())}}
	blobs, _ := fs.Glob(os.DirFS(s.Home), blobFolder+"/*")
	for _, blob := range blobs {
		entries = append(entries, entry{name: blob, content: get(t, filepath.Join(s.Home, blob))})
	}
	return entries
}

// zipOf holds some entries, and a manifest of those that are listed.
func zipOf(t *testing.T, format string, listed, entries []entry) string {
	list := manifest{format, map[string]string{}}
	for _, e := range listed {
		list.Files[e.name] = checksum([]byte(e.content))
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, e := range append(slices.Clone(entries), entry{name: manifestFile, content: toJSON(list)}) {
		header := &zip.FileHeader{Name: e.name}
		header.SetMode(e.mode | 0o600)
		to, err := archive.CreateHeader(header)
		must(t, err)
		must(t, content([]byte(e.content))(to))
	}
	must(t, archive.Close())
	file := filepath.Join(t.TempDir(), "backup.zip")
	put(t, file, data.String())
	return file
}

func TestRefusesATamperedBackup(t *testing.T) {
	t.Parallel()
	s, parent := &Store{Home: t.TempDir()}, t.TempDir()
	must(t, s.Save(t.Context(), root, snapshotOf(map[string]string{"a.sql": "SELECT 1"})))
	good := s.entries(t)
	restored(t, zipOf(t, backupFormat, good, good))
	s.raw(t, "INSERT INTO schema_migrations SELECT max(version) + 1, now() FROM schema_migrations")
	newer, altered := s.entries(t), []entry{good[0], {name: good[1].name, content: "SELECT 2"}}
	plus := func(e entry) string {
		entries := append(slices.Clone(good), e)
		return zipOf(t, backupFormat, entries, entries)
	}
	whole := get(t, zipOf(t, backupFormat, good, good))
	cut := filepath.Join(t.TempDir(), "cut.zip")
	put(t, cut, whole[:len(whole)/2])

	for _, c := range [][2]string{
		{plus(entry{name: "../escaped"}), "leads out"},
		{plus(entry{name: "trash/../../escaped"}), "leads out"},
		{plus(entry{name: `trash/..\..\escaped`}), "leads out"},
		{plus(entry{name: filepath.ToSlash(filepath.Join(parent, "escaped"))}), "leads out"},
		{plus(entry{name: "trash/link", content: parent, mode: fs.ModeSymlink}), "is a link"},
		{plus(entry{name: databaseFile + ".wal"}), "no part of a backup"},
		{plus(good[1]), "there twice"},
		{zipOf(t, backupFormat, good[:1], good), "not in the manifest"},
		{zipOf(t, backupFormat, good, good[:1]), "is missing"},
		{zipOf(t, backupFormat, good, altered), "checksum does not match"},
		{zipOf(t, backupFormat, altered, altered), "does not pass inspection"},
		{zipOf(t, backupFormat, newer, newer), "a newer forge-lsp"},
		{zipOf(t, "forge-lsp-backup-2", good, good), "its format is"},
		{zipOf(t, backupFormat, nil, nil), "not a backup"},
		{cut, "not a valid zip"},
	} {
		_, err := Restore(t.Context(), c[0], filepath.Join(parent, "home"))
		refused(t, err, c[1])
		if left, _ := os.ReadDir(parent); len(left) > 0 {
			t.Fatalf("%s: it left %v", c[1], left)
		}
	}
}
