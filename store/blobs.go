package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const blobFolder = "blobs"

// writeBlobs keeps the bytes of each new version of a file under their hash, whole or not at all.
// The store's lock must be held.
func (s *Store) writeBlobs(ctx context.Context, files []*source) (err error) {
	files = slices.DeleteFunc(slices.Clone(files), func(file *source) bool { return file.stored != nil && file.stored.hash == file.Hash() })
	if len(files) == 0 {
		return nil
	}
	folder := filepath.Join(s.Home, blobFolder)
	staging := folder + ".tmp"
	// A save that was killed may have left it behind.
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()

	// A home's first blobs move into place together, which halves their cost.
	_, err = os.Lstat(folder)
	first := errors.Is(err, fs.ErrNotExist)
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := string(filepath.Separator) + file.Hash()
		if first {
			err = createBlob(staging+name, file.Raw())
		} else {
			err = addBlob(staging+name, folder+name, file.Raw())
		}
		if err != nil {
			return err
		}
	}
	if first {
		return os.Rename(staging, folder)
	}
	return nil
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
