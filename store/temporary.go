package store

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Temporary is a staging file that an interrupted archive left behind.
type Temporary struct {
	// ID is empty until the file is swept into the journal.
	ID         string     `json:"id,omitzero"`
	Name       string     `json:"name"`
	Bytes      int64      `json:"bytes"`
	At         time.Time  `json:"at"`
	RestoredAt *time.Time `json:"restored_at,omitzero"`
}

const staleAfter = 24 * time.Hour

func isStagingName(name string) bool {
	id, ok := strings.CutSuffix(name, ".tmp")
	return ok && isHex(id, idDigits)
}

// staleFiles returns one pass's worth of the files that may be swept.
func (s *Store) staleFiles(workspace string) (folder string, stale []fs.FileInfo, err error) {
	if folder, err = s.recoveryFolder(workspace); err != nil {
		return "", nil, err
	}
	files, err := regularFiles(folder)
	room := int64(batchBytes)
	for _, file := range files {
		if isStagingName(file.Name()) && time.Since(file.ModTime()) >= staleAfter && len(stale) < batchItems && file.Size() <= room &&
			singlyLinked(filepath.Join(folder, file.Name())) {
			stale, room = append(stale, file), room-file.Size()
		}
	}
	return folder, stale, err
}

// Temporaries returns the files that a sweep would take, and then those that were swept.
func (s *Store) Temporaries(ctx context.Context, workspace string) (all []Temporary, err error) {
	err = s.read(ctx, func(w *writer) error {
		if err := w.find(workspace); err != nil {
			return err
		}
		_, stale, err := s.staleFiles(w.workspace)
		for _, file := range stale {
			all = append(all, Temporary{Name: file.Name(), Bytes: file.Size(), At: file.ModTime().UTC()})
		}
		var row Temporary
		w.each(`SELECT recovery_id, file_name, byte_count, created_at, restored_at FROM temporary_recovery WHERE workspace_id = $1 ORDER BY created_at`,
			[]any{&row.ID, &row.Name, &row.Bytes, &row.At, &row.RestoredAt}, func() { all = append(all, row) })
		return err
	})
	return all, err
}

// Sweep moves a workspace's stale staging files into the journal.
func (s *Store) Sweep(ctx context.Context, workspace string) (swept []Temporary, err error) {
	err = s.alone(ctx, func(string) error {
		swept, err = s.sweep(ctx, workspace)
		return err
	})
	return swept, err
}

func (s *Store) sweep(ctx context.Context, workspace string) (swept []Temporary, err error) {
	var folder string
	kept := map[string][]byte{}
	err = s.change(ctx, workspace, func(w *writer) (err error) {
		var stale []fs.FileInfo
		if folder, stale, err = s.staleFiles(w.workspace); err != nil {
			return err
		}
		for _, file := range stale {
			data, err := readRegular(filepath.Join(folder, file.Name()), batchBytes)
			if err != nil {
				return err
			}
			row := Temporary{ID: randomID(), Name: file.Name(), Bytes: int64(len(data)), At: time.Now().UTC()}
			// The file may have been restored from the journal, or a sweep killed before it removed it.
			if same := w.texts(`SELECT recovery_id FROM temporary_recovery WHERE workspace_id = $1 AND file_name = $2 AND sha256 = $3 AND recovery_body = $4`,
				row.Name, checksum(data), compress(data)); len(same) > 0 {
				row.ID = same[0]
			} else {
				w.add("temporary_recovery", row.ID, row.Name, compress(data), row.Bytes, checksum(data), row.At, nil)
			}
			swept, kept[row.Name] = append(swept, row), data
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	swept = slices.DeleteFunc(swept, func(file Temporary) bool {
		name := filepath.Join(folder, file.Name)
		if now, failure := readRegular(name, batchBytes); failure != nil || !bytes.Equal(now, kept[file.Name]) || !singlyLinked(name) {
			return true
		}
		err = errors.Join(err, os.Remove(name))
		return false
	})
	return swept, err
}

// RestoreTemporary writes a swept file again, and returns its path. Its row stays.
func (s *Store) RestoreTemporary(ctx context.Context, workspace, recovery string) (path string, err error) {
	err = s.change(ctx, workspace, func(w *writer) error {
		id, err := pick(w.texts(`SELECT recovery_id FROM temporary_recovery WHERE workspace_id = $1`), recovery, "swept file")
		if err != nil {
			return err
		}
		name, data, err := w.openTemporary(id)
		if err != nil {
			return refuse("swept file %s is refused, as %w", ShortID(id), err)
		}
		folder, err := s.recoveryFolder(w.workspace)
		if err == nil {
			err = os.MkdirAll(folder, 0o700)
		}
		if path = filepath.Join(folder, name); err == nil {
			err = writeDurably(path, content(data))
		}
		if errors.Is(err, fs.ErrExist) {
			return refuse("%s is there already, and is left as it is", path)
		}
		w.exec(`UPDATE temporary_recovery SET restored_at = $2 WHERE workspace_id = $1 AND recovery_id = $3`, time.Now(), id)
		return err
	})
	return path, err
}

func (w *writer) openTemporary(id string) (name string, data []byte, err error) {
	var (
		size int64
		sum  string
	)
	w.each(`SELECT coalesce(file_name, ''), recovery_body, coalesce(byte_count, -1), coalesce(sha256, '')
		FROM temporary_recovery WHERE workspace_id = $1 AND recovery_id = $2`, []any{&name, &data, &size, &sum}, func() {}, id)
	if data, err = decompress(data, size); err == nil && checksum(data) != sum {
		err = errors.New("its checksum does not match")
	} else if err == nil && !isStagingName(name) {
		err = errors.New("its name is not that of a staging file")
	}
	return name, data, err
}
