package store

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A pack is a ZIP among the blobs, whose entries are blobs. Thousands of small files would
// take seconds to write, and ten times the room.
const (
	packSuffix = ".zip"
	// leastPack is the number of blobs from which they are packed.
	leastPack = 1000
)

func isPack(name string) bool {
	id, zipped := strings.CutSuffix(name, packSuffix)
	return zipped && isHex(id, idDigits)
}

// writePack returns once a new pack is on disk, in a folder on the same disk as staging.
func writePack(staging, folder string, fill func(*zip.Writer) error) (name string, err error) {
	name = randomID() + packSuffix
	err = writeDurably(filepath.Join(staging, name), func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 1<<20)
		pack := zip.NewWriter(buffered)
		return errors.Join(fill(pack), pack.Close(), buffered.Flush())
	})
	if err != nil {
		return "", err
	}
	return name, publish(filepath.Join(staging, name), filepath.Join(folder, name))
}

func packing(ctx context.Context, blobs []blob) func(*zip.Writer) error {
	return func(pack *zip.Writer) error {
		var data []byte
		for _, b := range blobs {
			data = append(data[:0], b.content...)
			size := uint64(len(data))
			entry, err := pack.CreateRaw(&zip.FileHeader{Name: b.hash, CRC32: crc32.ChecksumIEEE(data), CompressedSize64: size, UncompressedSize64: size})
			if err == nil {
				_, err = entry.Write(data)
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	}
}

func copying(entries []*zip.File) func(*zip.Writer) error {
	return func(pack *zip.Writer) error {
		for _, entry := range entries {
			if err := pack.Copy(entry); err != nil {
				return err
			}
		}
		return nil
	}
}

// shelf is the folder of blobs, as it was when it was opened.
type shelf struct {
	folder string
	loose  map[string]bool
	// packs are by their names. One that is no ZIP any more is nil.
	packs map[string]*zip.ReadCloser
	// packed has several entries for a blob that was mended.
	packed map[string][]*zip.File
}

// withShelf follows no link. A folder that is not there is empty.
func (s *Store) withShelf(work func(*shelf) error) error {
	folder, err := s.ownFolder(blobFolder)
	if err != nil {
		return err
	}
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	all := &shelf{folder, map[string]bool{}, map[string]*zip.ReadCloser{}, map[string][]*zip.File{}}
	defer all.close()
	for _, file := range files {
		switch name := file.Name(); {
		case !file.Type().IsRegular():
		case isHex(name, hashDigits):
			all.loose[name] = true
		case isPack(name):
			if err := all.open(name); err != nil {
				return err
			}
		}
	}
	return work(all)
}

func (s *shelf) open(name string) error {
	pack, err := zip.OpenReader(filepath.Join(s.folder, name))
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	}
	if s.packs[name] = pack; pack != nil {
		for _, entry := range pack.File {
			s.packed[entry.Name] = append(s.packed[entry.Name], entry)
		}
	}
	return nil
}

func (s *shelf) close() {
	for _, pack := range s.packs {
		if pack != nil {
			_ = pack.Close() // it was only read
		}
	}
}

func (s *shelf) has(hash string) bool { return s.loose[hash] || s.packed[hash] != nil }

func (s *shelf) hasAll(hashes map[string]bool) bool {
	for hash := range hashes {
		if !s.has(hash) {
			return false
		}
	}
	return true
}

// find reports whether there is a blob with the bytes of a hash, and returns its entry if that one is packed.
func (s *shelf) find(hash string) (entry *zip.File, sound bool) {
	if s.loose[hash] {
		if data, err := readRegular(filepath.Join(s.folder, hash), largestBlob); err == nil && checksum(data) == hash {
			return nil, true
		}
	}
	for _, entry := range s.packed[hash] {
		if data, err := readEntry(entry); err == nil && checksum(data) == hash {
			return entry, true
		}
	}
	return nil, false
}

func readEntry(entry *zip.File) ([]byte, error) {
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(io.LimitReader(content, largestBlob))
}

// keepOnly removes the blobs that are not named, and returns how many they were. It closes the shelf.
func (s *shelf) keepOnly(named map[string]bool, staging string) (removed int, err error) {
	var (
		doomed []string
		kept   []*zip.File
	)
	for name := range s.loose {
		if !named[name] {
			doomed, removed = append(doomed, name), removed+1
		}
	}
	for name, pack := range s.packs {
		if pack == nil {
			// It may hold the last copy of a blob that is missed.
			if s.hasAll(named) {
				doomed = append(doomed, name)
			}
			continue
		}
		wanted := slices.DeleteFunc(slices.Clone(pack.File), func(entry *zip.File) bool { return !named[entry.Name] })
		if len(wanted) == len(pack.File) {
			continue
		}
		doomed, removed = append(doomed, name), removed+len(pack.File)-len(wanted)
		for _, entry := range wanted {
			if found, _ := s.find(entry.Name); found == entry {
				kept = append(kept, entry)
			}
		}
	}
	if kept != nil {
		if _, err := writePack(staging, s.folder, copying(kept)); err != nil {
			return 0, err
		}
	}
	s.close() // Windows removes no open file
	for _, name := range doomed {
		err = errors.Join(err, os.Remove(filepath.Join(s.folder, name)))
	}
	return removed, err
}
