package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"forge-lsp/analysis"
)

// blob is a file's bytes, under their hash.
type blob struct {
	hash, content string
	// unique means that the file's row does not have the same bytes as its text.
	unique bool
}

// writeBlobs keeps each new version of a file, whole or not at all. The store's lock must be held.
func (s *Store) writeBlobs(ctx context.Context, files []*source) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file *source) bool { return file.stored != nil && file.stored.hash == file.Hash() })
	blobs, listed := make([]blob, 0, len(files)), make(map[string]bool, len(files))
	for _, file := range files {
		if hash, raw := file.Hash(), file.Raw(); !listed[hash] {
			listed[hash], blobs = true, append(blobs, blob{hash, raw, raw != file.Text.Content || !utf8.ValidString(raw)})
		}
	}
	if len(blobs) >= leastPack {
		// Reading the packs would slow a small save down. At worst, that one keeps a blob twice.
		err := s.withShelf(func(all *shelf) error {
			blobs = slices.DeleteFunc(blobs, func(b blob) bool { return all.has(b.hash) })
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.putBlobs(ctx, blobs)
}

// putBlobs waits for the disk only for a pack or a unique blob. If a power cut spoils any other, mendBlobs writes it again from the row.
func (s *Store) putBlobs(ctx context.Context, blobs []blob) error {
	if len(blobs) == 0 {
		return nil
	}
	folder := filepath.Join(s.Home, blobFolder)
	return staged(folder+".tmp", func(staging string) error {
		err := os.MkdirAll(folder, 0o700)
		if err == nil && len(blobs) >= leastPack {
			_, err = writePack(staging, folder, packing(ctx, blobs))
			return errors.Join(err, syncFolder(s.Home))
		}
		unique := false
		for _, b := range blobs {
			switch name := filepath.Join(folder, b.hash); {
			case err != nil || ctx.Err() != nil:
				return cmp.Or(err, ctx.Err())
			case b.unique:
				unique, err = true, replaceBlob(staging, name, []byte(b.content))
			default:
				err = addBlob(staging, name, b.content)
			}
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

// addBlob leaves a file of the right size as it is, since its name vouches for its content.
func addBlob(staging, name, content string) error {
	if info, err := os.Lstat(name); err == nil && info.Size() == int64(len(content)) {
		return nil
	}
	staged := filepath.Join(staging, "blob")
	if err := os.WriteFile(staged, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(staged, name)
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
	sound := make([]bool, len(hashes))
	err = s.withShelf(func(all *shelf) error {
		analysis.Parallel(len(hashes), func(i int) {
			if ctx.Err() == nil {
				_, sound[i] = all.find(hashes[i])
			}
		})
		return nil
	})
	for i, name := range hashes {
		if !sound[i] {
			bad = append(bad, name)
		}
	}
	slices.Sort(bad)
	return bad, cmp.Or(err, ctx.Err())
}

// largestBlob is beyond any file that is analysed.
const largestBlob = 1 << 30

// mendBlobs writes each bad blob again from its file's text or, failing that, from the file, if either has the hash.
func (s *Store) mendBlobs(ctx context.Context) (mended int, err error) {
	var named []string
	if err := s.read(ctx, func(w *writer) error { named = w.namedBlobs(); return nil }); err != nil {
		return 0, err
	}
	bad, err := s.badBlobs(ctx, named)
	if err != nil || len(bad) == 0 {
		return 0, err
	}
	err = s.write(ctx, func(w *writer) error {
		var (
			name, text, path string
			blobs            []blob
		)
		w.stage("bad", bad)
		left := setOf(bad)
		w.each(`SELECT content_hash, coalesce(raw_content, ''), coalesce(source_path, '') FROM source_files WHERE content_hash IN (FROM bad)`, []any{&name, &text, &path}, func() {
			data := []byte(text)
			if checksum(data) != name {
				data, _ = readRegular(path, largestBlob)
			}
			if left[name] && checksum(data) == name {
				left[name], blobs = false, append(blobs, blob{name, string(data), true})
			}
		})
		mended = len(blobs)
		return s.putBlobs(ctx, blobs)
	})
	return mended, err
}

// removeBlobs removes those that nothing names. It holds the lock, since a save writes its blobs before its rows.
func (s *Store) removeBlobs(ctx context.Context) (removed int, err error) {
	err = s.write(ctx, func(w *writer) error {
		named := setOf(w.namedBlobs())
		if err := cmp.Or(w.err, ctx.Err()); err != nil {
			return err
		}
		return s.withShelf(func(all *shelf) error {
			return staged(all.folder+".tmp", func(staging string) (err error) {
				removed, err = all.keepOnly(named, staging)
				return err
			})
		})
	})
	return removed, err
}
