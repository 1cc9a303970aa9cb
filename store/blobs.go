package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"unicode/utf8"

	"forge-lsp/analysis"
)

// writeBlobs keeps the bytes of each new version of a file under their hash, whole or not at all.
// The store's lock must be held.
//
// Waiting for the disk would cost seconds, and is needed only for bytes that the file's row does not
// have as its text. If a power cut spoils any other blob, mendBlobs writes it again from the row.
func (s *Store) writeBlobs(ctx context.Context, files []*source) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file *source) bool { return file.stored != nil && file.stored.hash == file.Hash() })
	if len(files) == 0 {
		return nil
	}
	folder := filepath.Join(s.Home, blobFolder)
	return staged(folder+".tmp", func(staging string) error {
		// A home's first blobs move into place together, which halves their cost.
		_, err := os.Lstat(folder)
		first, unique := errors.Is(err, fs.ErrNotExist), false
		place := folder
		if first {
			place = staging
		}
		for _, file := range files {
			name := string(filepath.Separator) + file.Hash()
			switch raw := file.Raw(); {
			case ctx.Err() != nil:
				err = ctx.Err()
			case raw != file.Text.Content || !utf8.ValidString(raw):
				unique, err = true, replaceBlob(staging, place+name, []byte(raw))
			case first:
				err = createBlob(staging+name, raw)
			default:
				err = addBlob(staging+name, folder+name, raw)
			}
			if err != nil {
				return err
			}
		}
		if first {
			err = os.Rename(staging, folder)
		}
		if err == nil && unique {
			err = errors.Join(syncFolder(folder), syncFolder(s.Home))
		}
		return err
	})
}

func replaceBlob(staging, name string, data []byte) error {
	staged := filepath.Join(staging, "blob")
	if err := writeDurably(staged, content(data)); err != nil {
		return err
	}
	return os.Rename(staged, name)
}

func addBlob(staged, name, content string) error {
	if info, err := os.Lstat(name); err == nil && info.Size() == int64(len(content)) {
		return nil
	}
	if err := createBlob(staged, content); err != nil {
		return err
	}
	return os.Rename(staged, name)
}

// createBlob leaves a file that is there as it is, since its name vouches for its content.
func createBlob(name, content string) error {
	// Without O_NONBLOCK, os makes four system calls to try it out.
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// namedBlobs returns the hashes that a file or a statement of any workspace has.
func (w *writer) namedBlobs() []string {
	if w.schema() < 2 {
		return w.texts(`SELECT DISTINCT content_hash FROM source_files`)
	}
	return w.texts(`SELECT content_hash FROM source_files UNION SELECT content_hash FROM statements`)
}

// badBlobs returns those of some hashes that have no blob with their bytes.
func (s *Store) badBlobs(ctx context.Context, hashes []string) (bad []string, err error) {
	folder, err := s.ownFolder(blobFolder)
	if err != nil {
		return nil, err
	}
	sound := make([]bool, len(hashes))
	analysis.Parallel(len(hashes), func(i int) {
		if ctx.Err() == nil && isHex(hashes[i], hashDigits) {
			data, err := readRegular(filepath.Join(folder, hashes[i]), largestBlob)
			sound[i] = err == nil && checksum(data) == hashes[i]
		}
	})
	for i, name := range hashes {
		if !sound[i] {
			bad = append(bad, name)
		}
	}
	slices.Sort(bad)
	return bad, ctx.Err()
}

// largestBlob is beyond any file that is analysed.
const largestBlob = 1 << 30

// mendBlobs writes each bad blob again from its file's text or, failing that, from the file, if either has the hash.
func (s *Store) mendBlobs(ctx context.Context, staging string) (mended int, err error) {
	var named []string
	if err := s.read(ctx, func(w *writer) error { named = w.namedBlobs(); return nil }); err != nil {
		return 0, err
	}
	bad, err := s.badBlobs(ctx, named)
	if err != nil || len(bad) == 0 {
		return 0, err
	}
	folder := filepath.Join(s.Home, blobFolder)
	err = s.write(ctx, func(w *writer) error {
		var name, text, path string
		failure := os.MkdirAll(folder, 0o700)
		w.stage("bad", bad)
		left := setOf(bad)
		w.each(`SELECT content_hash, coalesce(raw_content, ''), coalesce(source_path, '') FROM source_files WHERE content_hash IN (FROM bad)`, []any{&name, &text, &path}, func() {
			data := []byte(text)
			if checksum(data) != name {
				data, _ = readRegular(path, largestBlob)
			}
			if failure == nil && left[name] && checksum(data) == name {
				mended, left[name], failure = mended+1, false, replaceBlob(staging, filepath.Join(folder, name), data)
			}
		})
		return failure
	})
	return mended, err
}

// removeBlobs removes those that nothing names. It holds the lock, since a save writes its blobs before its rows.
func (s *Store) removeBlobs(ctx context.Context) (removed int, err error) {
	folder, err := s.ownFolder(blobFolder)
	if err != nil {
		return 0, err
	}
	err = s.write(ctx, func(w *writer) error {
		named := setOf(w.namedBlobs())
		blobs, err := regularFiles(folder)
		for _, blob := range blobs {
			if err = cmp.Or(err, w.err, ctx.Err()); err == nil && isHex(blob.Name(), hashDigits) && !named[blob.Name()] {
				removed, err = removed+1, os.Remove(filepath.Join(folder, blob.Name()))
			}
		}
		return cmp.Or(err, os.RemoveAll(folder+".tmp"))
	})
	return removed, err
}
