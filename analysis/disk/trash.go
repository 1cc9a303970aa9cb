package disk

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Trash is a folder that keeps copies of the files of one deletion, under their paths in the workspace.
type Trash string

// NewTrash makes a folder of its own within parent. Only the user can read it, as artifacts may hold passwords.
func NewTrash(parent string) (Trash, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(parent, time.Now().Format("2006-01-02-150405-"))
	return Trash(folder), err
}

// Keep writes a file's content into the trash, and waits until it is on disk.
func (t Trash) Keep(path string, content []byte) error {
	target := filepath.Join(string(t), filepath.FromSlash(path))
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}
