package store

import (
	"context"
	"os"
	"path/filepath"

	"forge-lsp/analysis"
)

const blobFolder = "blobs"

// writeBlobs keeps the bytes of each file under their hash, whole or not at all.
func (s *Store) writeBlobs(ctx context.Context, files []*analysis.File) error {
	folder := filepath.Join(s.Home, blobFolder)
	staging := filepath.Join(folder, "staging.tmp") // the store's lock is held
	err := os.MkdirAll(folder, 0o700)
	for i := 0; i < len(files) && err == nil; i++ {
		name, content := filepath.Join(folder, files[i].Hash()), files[i].Raw()
		if info, err := os.Lstat(name); err == nil && info.Size() == int64(len(content)) {
			continue
		}
		if err = ctx.Err(); err == nil {
			err = os.WriteFile(staging, []byte(content), 0o600)
		}
		if err == nil {
			err = os.Rename(staging, name)
		}
	}
	return err
}
