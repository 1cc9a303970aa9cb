package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// blobFiles returns the one pack of a home, and how many loose blobs it has.
func (s *Store) blobFiles(t *testing.T) (pack string, loose int) {
	t.Helper()
	all, _ := filepath.Glob(filepath.Join(s.Home, blobFolder, "*"))
	packs, _ := filepath.Glob(filepath.Join(s.Home, blobFolder, "*"+packSuffix))
	if len(packs) != 1 {
		t.Fatalf("packs: %v, want one", packs)
	}
	return packs[0], len(all) - 1
}

func TestManyBlobsArePacked(t *testing.T) {
	t.Parallel()
	s, files := &Store{Home: t.TempDir()}, map[string]string{"secret.sql": "-- hunter2", "twin.sql": "-- file 0."}
	for n := range leastPack + 1 {
		files[fmt.Sprint(n, ".sql")] = fmt.Sprintf("-- file %d.", n)
	}
	must(t, s.Save(t.Context(), "/w", snapshotOf(files)))
	delete(files, "secret.sql")
	must(t, s.Save(t.Context(), "/clone", snapshotOf(files)))
	if _, loose := s.blobFiles(t); loose != 0 || s.mustPass(t).Blobs != leastPack+2 {
		t.Fatalf("a second workspace with the same files left %d loose blobs", loose)
	}

	files["new.sql"] = "-- new"
	must(t, s.Save(t.Context(), "/w", snapshotOf(files)))
	backup, err := s.BackUp(t.Context())
	must(t, err)
	restored := &Store{Home: filepath.Join(t.TempDir(), "home")}
	_, err = Restore(t.Context(), backup.File, restored.Home)
	must(t, err)
	if pack, loose := restored.blobFiles(t); loose != 1 || strings.Contains(get(t, pack), "hunter2") {
		t.Errorf("the backup has %d loose blobs, or a deleted file", loose)
	}

	maintain := func(removed, mended, wantLoose int) (pack string) {
		t.Helper()
		done, err := s.Maintain(t.Context())
		must(t, err)
		pack, loose := s.blobFiles(t)
		if s.mustPass(t); done.BlobsRemoved != removed || done.BlobsMended != mended || loose != wantLoose || strings.Contains(get(t, pack), "hunter2") {
			t.Fatalf("upkeep: %+v, with %d loose blobs", done, loose)
		}
		return pack
	}
	pack := maintain(1, 0, 1)

	put(t, pack, strings.Replace(get(t, pack), "-- file 7.", "-- FILE 7.", 1))
	if found, err := s.Inspect(t.Context()); err != nil || len(found.BadBlobs) != 1 {
		t.Errorf("with an altered entry: %v, %v", found.BadBlobs, err)
	}
	must(t, os.Truncate(maintain(0, 1, 2), 100))
	if done, err := s.Maintain(t.Context()); err != nil || done.BlobsMended != leastPack || !exists(pack) {
		t.Errorf("a damaged pack must stay until its blobs are mended: %+v, %v", done, err)
	}
	maintain(0, 0, 2)
}
