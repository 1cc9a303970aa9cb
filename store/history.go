package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Archive is a batch of old runs, which is kept in the journal and in a file.
type Archive struct {
	ID        string    `json:"id"`
	At        time.Time `json:"at"`
	Bytes     int64     `json:"bytes"`
	InJournal bool      `json:"in_journal"`
	InFile    bool      `json:"in_file"`
}

// Moved counts the rows that went into archives, or came back from one.
type Moved struct {
	Archives   []string `json:"archives"`
	Analyses   int      `json:"analysis_runs"`
	Ingestions int      `json:"ingestion_runs"`
}

func (s *Store) recoveryFolder(workspace string) (string, error) {
	if !isHex(workspace, idDigits) {
		return "", refuse("%q is not a workspace's ID", workspace)
	}
	return s.ownFolder(historyFolder, workspace)
}

// Archives lists those of a workspace, oldest first.
func (s *Store) Archives(ctx context.Context, workspace string) (archives []Archive, err error) {
	err = s.read(ctx, func(w *writer) error {
		if err = w.find(workspace); err == nil {
			archives, err = s.archives(w)
		}
		return err
	})
	return archives, err
}

func (s *Store) archives(w *writer) (archives []Archive, err error) {
	places, row := map[string]int{}, Archive{InJournal: true}
	w.each(`SELECT archive_id, created_at, archive_bytes FROM history_archives WHERE workspace_id = $1`, []any{&row.ID, &row.At, &row.Bytes},
		func() { places[row.ID], archives = len(archives), append(archives, row) })
	folder, err := s.recoveryFolder(w.workspace)
	if err != nil {
		return nil, err
	}
	files, err := regularFiles(folder)
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".json"); !ok || !isHex(id, idDigits) {
			continue
		} else if i, journalled := places[id]; journalled {
			archives[i].InFile = true
		} else {
			archives = append(archives, Archive{ID: id, At: file.ModTime().UTC(), Bytes: file.Size(), InFile: true})
		}
	}
	slices.SortStableFunc(archives, func(a, b Archive) int { return a.At.Compare(b.At) })
	return archives, err
}

// ArchiveHistory moves all the runs that a workspace no longer needs into archives.
func (s *Store) ArchiveHistory(ctx context.Context, workspace string) (moved Moved, err error) {
	err = s.alone(ctx, func(string) error { return s.archiveAll(ctx, workspace, 1, &moved) })
	return moved, err
}

// archiveAll makes an archive for as long as there are at least so many rows for one. Saves can come between two.
func (s *Store) archiveAll(ctx context.Context, workspace string, least int, moved *Moved) error {
	for {
		var rows records
		id := randomID()
		err := s.write(ctx, func(w *writer) error {
			if err := w.find(workspace); err != nil {
				return err
			}
			if rows = w.unneededRuns(); w.err != nil || rows.count() < least {
				return w.err
			}
			return s.archive(w, id, rows)
		})
		if err != nil || rows.count() < least {
			return err
		}
		moved.Archives = append(moved.Archives, id)
		moved.Analyses, moved.Ingestions = moved.Analyses+len(rows.Analyses), moved.Ingestions+len(rows.Ingestions)
	}
}

// unneededRuns returns the oldest batch of the runs that nothing refers to.
func (w *writer) unneededRuns() (rows records) {
	keep, room := w.settings().KeepRuns, batchBytes-1024
	// A row that is larger than a whole batch stays where it is.
	fits := func(row any, taken int) bool {
		if taken == batchItems {
			return false
		}
		size := len(toJSON(row)) + 1
		if size > room {
			return false
		}
		room -= size
		return true
	}
	var a analysisRow
	w.each(`WITH runs AS (FROM analysis_runs WHERE workspace_id = $1), kept AS (
			(SELECT run_id FROM runs ORDER BY created_at DESC LIMIT $2)
			UNION (SELECT run_id FROM runs WHERE status = 'completed' ORDER BY created_at DESC LIMIT 1)
			UNION SELECT run_id FROM edges WHERE workspace_id = $1
			UNION SELECT run_id FROM column_derivations WHERE workspace_id = $1
			UNION SELECT run_id FROM column_analysis WHERE workspace_id = $1)
		SELECT * EXCLUDE (workspace_id) FROM runs ANTI JOIN kept USING (run_id) ORDER BY created_at`,
		[]any{&a.ID, &a.Status, &a.Analyzed, &a.Cached, &a.Duration, &a.Configuration, &a.Snapshot, &a.Error, &a.CreatedAt}, func() {
			if finished[a.Status] && fits(a, len(rows.Analyses)) {
				rows.Analyses = append(rows.Analyses, a)
			}
		}, keep)
	var i ingestionRow
	w.each(`WITH runs AS (FROM ingestion_runs WHERE workspace_id = $1), kept AS (
			(SELECT ingestion_id FROM runs ORDER BY created_at DESC LIMIT $2)
			UNION SELECT ingestion_id FROM source_files WHERE workspace_id = $1)
		SELECT * EXCLUDE (workspace_id) FROM runs ANTI JOIN kept USING (ingestion_id) ORDER BY created_at`,
		[]any{&i.ID, &i.Source, &i.Report, &i.CreatedAt}, func() {
			if fits(i, len(rows.Ingestions)) {
				rows.Ingestions = append(rows.Ingestions, i)
			}
		}, keep)
	return rows
}

// archive has the second copy on disk before the transaction that deletes the rows can commit.
func (s *Store) archive(w *writer, id string, rows records) error {
	data, err := sealArchive(w.workspace, rows)
	if err == nil {
		_, err = unsealArchive(w.workspace, data) // what could not come back must not go
	}
	if err != nil {
		return err
	}
	folder, err := s.recoveryFolder(w.workspace)
	if err != nil {
		return err
	}
	name := filepath.Join(folder, id)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if err := writeDurably(name+".tmp", content(data)); err != nil {
		return err
	}
	if err := publish(name+".tmp", name+".json"); err != nil {
		return err
	}
	w.add("history_archives", id, compress(data), len(data), time.Now())
	var analyses, ingestions []string
	for _, row := range rows.Analyses {
		analyses = append(analyses, row.ID)
	}
	for _, row := range rows.Ingestions {
		ingestions = append(ingestions, row.ID)
	}
	w.deleteWhere("analysis_runs", "run_id", analyses)
	w.deleteWhere("ingestion_runs", "ingestion_id", ingestions)
	return nil
}

// openArchive reads the journal, or the file if the journal has no such row or is not wanted.
func (s *Store) openArchive(w *writer, id string, fromFile bool) (records, error) {
	var (
		data       []byte
		size       int64
		journalled bool
		err        error
	)
	if !fromFile {
		w.each(`SELECT recovery_body, coalesce(archive_bytes, -1) FROM history_archives WHERE workspace_id = $1 AND archive_id = $2`,
			[]any{&data, &size}, func() { journalled = true }, id)
	}
	if journalled {
		data, err = decompress(data, size)
	} else if folder, refused := s.recoveryFolder(w.workspace); refused != nil {
		err = refused
	} else {
		data, err = readRegular(filepath.Join(folder, filepath.Base(id)+".json"), batchBytes)
	}
	if err != nil {
		return records{}, err
	}
	return unsealArchive(w.workspace, data)
}

// RestoreHistory puts back the rows of an archive that are missing. Both of its copies stay.
func (s *Store) RestoreHistory(ctx context.Context, workspace, archive string, fromFile bool) (moved Moved, err error) {
	err = s.change(ctx, workspace, func(w *writer) error {
		archives, err := s.archives(w)
		if err != nil {
			return err
		}
		ids := make([]string, len(archives))
		for i := range archives {
			ids[i] = archives[i].ID
		}
		id, err := pick(ids, archive, "archive")
		if err != nil {
			return err
		}
		rows, err := s.openArchive(w, id, fromFile)
		if found := archives[slices.Index(ids, id)]; err != nil && found.InJournal && found.InFile && !fromFile {
			return refuse("archive %s is refused, as %w; --from-file reads its second copy", ShortID(id), err)
		} else if err != nil {
			return refuse("archive %s is refused, as %w", ShortID(id), err)
		}
		moved = w.restoreRuns(rows)
		moved.Archives = []string{id}
		return nil
	})
	return moved, err
}

func (w *writer) restoreRuns(rows records) (moved Moved) {
	present := setOf(w.texts(`SELECT run_id FROM analysis_runs WHERE workspace_id = $1`))
	for _, a := range rows.Analyses {
		if !present[a.ID] {
			moved.Analyses++
			w.add("analysis_runs", a.ID, a.Status, orNull(a.Analyzed), orNull(a.Cached), orNull(a.Duration),
				orNull(a.Configuration), orNull(a.Snapshot), orNull(a.Error), a.CreatedAt)
		}
	}
	present = setOf(w.texts(`SELECT ingestion_id FROM ingestion_runs WHERE workspace_id = $1`))
	for _, i := range rows.Ingestions {
		if !present[i.ID] {
			moved.Ingestions++
			w.add("ingestion_runs", i.ID, orNull(i.Source), orNull(i.Report), i.CreatedAt)
		}
	}
	return moved
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
