package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// staged lends work an empty folder. A lock must guard it, as what a killed process left there is cleared.
func staged(folder string, work func(staging string) error) (err error) {
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	return work(folder)
}

// writeDurably makes a new file, and returns once its content is on disk. If it fails, there is no such file.
func writeDurably(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

func content(data []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	}
}

// publish renames a file that is on disk, and returns once its new name is too.
func publish(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(to))
}

func syncFolder(name string) error {
	if runtime.GOOS == "windows" { // it has no such call
		return nil
	}
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// ownFolder returns the path of a folder within the home, which need not exist. No part of it may be a link.
func (s *Store) ownFolder(parts ...string) (string, error) {
	folder := s.Home
	for _, part := range parts {
		folder = filepath.Join(folder, part)
		if info, err := os.Lstat(folder); err == nil && !info.IsDir() {
			return "", refuse("%s is a link or a file, and is left alone; put a folder in its place", folder)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return folder, nil
}

// regularFiles lists a folder without its links and folders. One that is not there is empty.
func regularFiles(folder string) (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	return files, nil
}

// readRegular reads a file that is no link, and is within a limit.
func readRegular(name string, limit int64) ([]byte, error) {
	if info, err := os.Lstat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", name, limit>>20)
	}
	return os.ReadFile(name)
}

func compress(data []byte) []byte {
	var body bytes.Buffer
	packer := gzip.NewWriter(&body)
	_, _ = packer.Write(data) // a buffer cannot fail
	_ = packer.Close()
	return body.Bytes()
}

// decompress unpacks no more than the size that was recorded.
func decompress(body []byte, size int64) ([]byte, error) {
	if size < 0 || size > batchBytes {
		return nil, errors.New("its recorded size is out of range")
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unpacker, size+1))
	if err == nil && int64(len(data)) != size {
		err = errors.New("its size is not the recorded one")
	}
	return data, err
}
