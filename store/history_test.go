package store

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (s *Store) restoreAll(t *testing.T) {
	t.Helper()
	archives, err := s.Archives(t.Context(), root)
	must(t, err)
	for _, archive := range archives {
		_, err := s.RestoreHistory(t.Context(), root, archive.ID, false)
		must(t, err)
	}
}

func TestArchiveThenRestoreGivesEqualRows(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	s.restoreAll(t)
	s.addOldRuns(t, batchItems+30)
	s.raw(t, "UPDATE analysis_runs SET status = 'running' WHERE run_id = md5('a0')")
	want := s.contents(t, nil).without("history_archives")

	moved, err := s.ArchiveHistory(t.Context(), root)
	// The first run wrote the edges, and the last is the newest; the four between them can go.
	if must(t, err); len(moved.Archives) != 2 || moved.Analyses != 129+4 || moved.Ingestions != 130+4 {
		t.Errorf("moved %+v", moved)
	}
	if got := s.value(t, "SELECT list(status ORDER BY created_at) FROM analysis_runs"); got != "running completed completed completed" {
		t.Errorf("the runs that stay, with the other workspace's: %s", got)
	}
	s.mustPass(t)

	fromFiles := s.copy(t)
	fromFiles.raw(t, "DELETE FROM history_archives")
	for _, home := range []*Store{s, fromFiles, s} { // a second restore adds nothing
		home.restoreAll(t)
		home.mustHold(t, want)
	}
}

func TestRefusesATamperedArchive(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	id, want := s.value(t, "SELECT archive_id FROM history_archives"), s.contents(t, nil).without("history_archives")
	file := s.recoveryFile(t, id+".json")
	original, workspace := get(t, file), filepath.Base(filepath.Dir(file))
	// These have the right checksum for what they now hold.
	resealed := func(old, replacement string) string {
		body, _, _ := strings.Cut(strings.TrimPrefix(original, `{"payload":`), `,"sha256"`)
		body = strings.Replace(body, old, replacement, 1)
		return fmt.Sprintf(`{"payload":%s,"sha256":%q}`, body, checksum([]byte(body)))
	}
	for cause, tampered := range map[string]string{
		"checksum does not match": strings.Replace(original, `"analyzed":1`, `"analyzed":2`, 1),
		"not an archive's JSON":   original[:len(original)/2],
		"another workspace":       resealed(workspace, randomID()),
		`status is "running"`:     resealed("completed", "running"),
		"its format is":           resealed(archiveFormat, "forge-lsp-history-2"),
		"wrong shape":             resealed(`"analyzed":1`, `"analyzed":"one"`),
		"an ID of its own":        resealed(`"run_id":"`, `"run_id":"../`),
	} {
		put(t, file, tampered)
		s.raw(t, fmt.Sprintf("UPDATE history_archives SET recovery_body = unhex('%s'), archive_bytes = %d", hex.EncodeToString(compress([]byte(tampered))), len(tampered)))
		for _, fromFile := range []bool{false, true} {
			_, err := s.RestoreHistory(t.Context(), root, id, fromFile)
			refused(t, err, cause)
		}
	}
	s.mustHold(t, want)
	if notes := s.mustPass(t).Notes; len(notes) != 2 {
		t.Errorf("want a note on each copy, got %q", notes)
	}

	put(t, file, original)
	s.raw(t, "UPDATE history_archives SET archive_bytes = 10")
	_, err := s.RestoreHistory(t.Context(), root, id, false)
	refused(t, err, "its size is not the recorded one; --from-file reads its second copy")
	moved, err := s.RestoreHistory(t.Context(), root, id, true)
	if must(t, err); moved.Analyses != 2 {
		t.Errorf("from the second copy: %+v", moved)
	}
}

func TestComparesRunsAcrossArchives(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	runs, err := s.Runs(t.Context(), root)
	must(t, err)
	first, last := runs[len(runs)-1].ID, runs[0].ID
	compared := func(from, to string) string {
		result, err := s.Compare(t.Context(), root, from, to)
		must(t, err)
		return fmt.Sprint(result.Files, result.Assets, result.Edges)
	}
	const want = "{[] [edited.sql] []} {[{default public.v%d view}] [{default public.v%d view}]} {[{default public.t public.v%[1]d }] [{default public.t public.v%[2]d }]}"
	if got := compared(first, ""); got != fmt.Sprintf(want, 5, 0) {
		t.Errorf("forwards: %s", got)
	}
	s.raw(t, "UPDATE history_archives SET recovery_body = 'junk'") // the second copy will do
	if got := compared(last, first); got != fmt.Sprintf(want, 0, 5) {
		t.Errorf("backwards: %s", got)
	}
	must(t, os.RemoveAll(filepath.Join(s.Home, historyFolder)))
	_, err = s.Compare(t.Context(), root, first, last)
	refused(t, err, "missing or damaged")
}

func TestSweepsOnlyItsOwnStaleFiles(t *testing.T) {
	t.Parallel()
	s, elsewhere := fullHome(t), t.TempDir()
	folder := s.recoveryFile(t, "")
	name := func(digit string) string { return filepath.Join(folder, strings.Repeat(digit, idDigits)+".tmp") }
	putStale(t, name("a"), "stale")
	put(t, name("b"), "fresh")
	putStale(t, filepath.Join(folder, "notes.tmp"), "another name")
	for _, link := range []struct {
		digit string
		make  func(from, to string) error
	}{{"c", os.Link}, {"d", os.Symlink}} {
		putStale(t, filepath.Join(elsewhere, link.digit), "linked")
		must(t, link.make(filepath.Join(elsewhere, link.digit), name(link.digit)))
	}
	swept, err := s.Sweep(t.Context(), root)
	must(t, err)
	if left, _ := filepath.Glob(filepath.Join(folder, "*.tmp")); len(swept) != 1 || exists(name("a")) || len(left) != 4 {
		t.Fatalf("swept %v, and left %v", swept, left)
	}

	file, err := s.RestoreTemporary(t.Context(), root, swept[0].ID)
	if must(t, err); file != name("a") || get(t, file) != "stale" {
		t.Errorf("restored %s", file)
	}
	put(t, file, "newer")
	_, err = s.RestoreTemporary(t.Context(), root, swept[0].ID)
	if refused(t, err, "is there already"); get(t, file) != "newer" {
		t.Error("a file was overwritten")
	}
	for _, tampering := range [][2]string{{"file_name = '../../escaped'", "not that of a staging file"}, {"sha256 = sha256('x')", "checksum"}} {
		s.raw(t, "UPDATE temporary_recovery SET "+tampering[0])
		_, err = s.RestoreTemporary(t.Context(), root, swept[0].ID)
		refused(t, err, tampering[1])
	}
}

func TestUpkeep(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	s.addOldRuns(t, leastArchive)
	want := s.contents(t, nil).without("analysis_runs", "ingestion_runs", "history_archives", "temporary_recovery")
	s.raw(t, "INSERT INTO parse_cache VALUES ('of no file', 'x')",
		fmt.Sprintf("INSERT INTO llm_records SELECT * REPLACE (md5('old') AS record_id, TIMESTAMPTZ '%s' AS created_at) FROM llm_records", time.Now().AddDate(0, 0, -31).Format(time.RFC3339)))
	putStale(t, s.recoveryFile(t, randomID()+".tmp"), "stale")
	put(t, filepath.Join(s.Home, blobFolder, "notes.txt"), "no blob")
	put(t, filepath.Join(s.Home, s.value(t, "SELECT storage_path FROM source_files WHERE file_name = 'o.sql'")), "")
	if found, err := s.Inspect(t.Context()); err != nil || found.OK || len(found.BadBlobs) != 1 {
		t.Errorf("with a spoilt blob: %+v, %v", found, err)
	}

	done, err := s.Maintain(t.Context())
	must(t, err)
	if done.Archived.Analyses != leastArchive+2 || done.Swept != 1 || done.CacheEntries != 1 || done.BlobsRemoved != 5 || done.BlobsMended != 1 || done.Compaction == nil {
		t.Errorf("did %+v", done)
	}
	s.mustPass(t)
	if s.mustHold(t, want); !exists(filepath.Join(s.Home, blobFolder, "notes.txt")) {
		t.Error("a file that is no blob was removed")
	}
	if again, err := s.Maintain(t.Context()); err != nil || toJSON(again) != toJSON(Upkeep{}) {
		t.Errorf("a second round did %+v, %v", again, err)
	}
}

func TestRefusesUpkeepDuringARequestToAModel(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	release, err := s.Active(t.Context())
	must(t, err)
	_, err = s.BackUp(t.Context())
	refused(t, err, ErrActive.Error())
	_, err = s.Maintain(t.Context())
	refused(t, err, ErrActive.Error())
	_, err = s.DeleteWorkspace(t.Context(), root, "w", "")
	refused(t, err, ErrActive.Error())
	must(t, s.Tend(t.Context()))
	release()
	_, err = s.Compact(t.Context())
	must(t, err)
}

func TestDeletingAWorkspaceLeavesTheOthers(t *testing.T) {
	t.Parallel()
	s := fullHome(t)
	before, folder := s.contents(t, nil), s.recoveryFile(t, "")
	other, err := s.PreviewDeletion(t.Context(), "other")
	must(t, err)
	preview, err := s.PreviewDeletion(t.Context(), root)
	must(t, err)
	deletion, err := s.DeleteWorkspace(t.Context(), root, "w", preview.Preview)
	must(t, err)

	for table, rows := range s.mustPass(t).Rows {
		if want := int64(before[table].Rows) - preview.Rows[table]; rows != want || strings.Contains(before[table].Columns, "workspace_id") && rows != other.Rows[table] {
			t.Errorf("%s has %d rows, want %d", table, rows, want)
		}
	}
	if exists(folder) || exists(s.NoticeFile(root)) {
		t.Error("its recovery files or its model profiles are still there")
	}
	_, err = s.Maintain(t.Context())
	must(t, err)
	s.mustPass(t) // the blob that both had is still there
	restored(t, deletion.Backup).mustHold(t, before)
}
