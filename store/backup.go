package store

import (
	"archive/zip"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

const (
	backupFormat = "forge-lsp-backup-1"
	manifestFile = "manifest.json"
)

// keptFolders go into a backup whole, beside the database and its blobs. The rest of the home can be made again.
// That goes for mirrors/ too, which holds only copies of what a database has.
var keptFolders = []string{historyFolder, noticeFolder, "trash", "cascades"}

type manifest struct {
	Format string `json:"format"`
	// Files has the SHA-256 of each other entry.
	Files map[string]string `json:"files"`
}

// Backup is a ZIP of a home.
type Backup struct {
	File  string `json:"file"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
	// Skipped are the links and the other things in the home that are not files.
	Skipped []string `json:"skipped"`
}

// BackUp writes a new ZIP into backups/, if the store passes inspection. Saves wait only while the database is copied.
func (s *Store) BackUp(ctx context.Context) (backup Backup, err error) {
	err = s.alone(ctx, func(staging string) error {
		backup, err = s.backUp(ctx, staging)
		return err
	})
	return backup, err
}

func (s *Store) backUp(ctx context.Context, staging string) (backup Backup, err error) {
	folder, err := s.ownFolder(backupFolder)
	if err != nil {
		return backup, err
	}
	if _, err := s.mendBlobs(ctx); err != nil {
		return backup, err
	}
	if err := s.mendNotices(ctx); err != nil {
		return backup, err
	}
	database := filepath.Join(staging, databaseFile)
	err = s.locked(ctx, readWrite, func() error {
		if err := s.connect(ctx, ctx, s.File(), readWrite, checkpoint(ctx)); err != nil {
			return err
		}
		return s.copyDatabase(ctx, database)
	})
	if err != nil {
		return backup, err
	}
	// It is the copy that is inspected. Its blobs stay, as only maintenance removes any.
	var blobs []string
	err = s.connect(ctx, ctx, database, readOnly, with(ctx, func(w *writer) error {
		found, err := s.inspect(w)
		if blobs = w.namedBlobs(); err == nil && !found.OK {
			return refuse("the store does not pass inspection; see forge-lsp store inspect")
		}
		return err
	}))
	if err != nil {
		return backup, err
	}
	unfinished := filepath.Join(staging, "backup.zip")
	err = writeDurably(unfinished, func(file io.Writer) error { return s.pack(ctx, file, database, blobs, &backup) })
	if err != nil {
		return backup, err
	}
	info, err := os.Stat(unfinished)
	if err := errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		return backup, err
	}
	backup.File, backup.Bytes = filepath.Join(folder, time.Now().Format("2006-01-02-150405-")+ShortID(randomID())+".zip"), info.Size()
	return backup, errors.Join(publish(unfinished, backup.File), syncFolder(s.Home))
}

// packer streams files into a ZIP.
type packer struct {
	*zip.Writer
	ctx      context.Context
	manifest manifest
}

func (s *Store) pack(ctx context.Context, to io.Writer, database string, blobs []string, backup *Backup) error {
	p := packer{zip.NewWriter(to), ctx, manifest{backupFormat, map[string]string{}}}
	deflater, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	p.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		deflater.Reset(to)
		return deflater, nil
	})
	if err := p.add(databaseFile, database); err != nil {
		return err
	}
	if err := s.withShelf(func(all *shelf) error { return p.addBlobs(all, blobs, filepath.Dir(database)) }); err != nil {
		return err
	}
	for _, folder := range keptFolders {
		err := filepath.WalkDir(filepath.Join(s.Home, folder), func(file string, entry fs.DirEntry, err error) error {
			name, _ := filepath.Rel(s.Home, file)
			if err == nil && entry.Type().IsRegular() {
				err = p.add(filepath.ToSlash(name), file)
			} else if err == nil && !entry.IsDir() {
				backup.Skipped = append(backup.Skipped, file)
			}
			if errors.Is(err, fs.ErrNotExist) { // a cascade that ends removes its journal
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	entry, err := p.Create(manifestFile)
	if err == nil {
		_, err = io.WriteString(entry, toJSON(p.manifest))
	}
	backup.Files = len(p.manifest.Files)
	return errors.Join(err, p.Close())
}

// addBlobs makes a new pack, as those in the home may also hold what is no longer stored.
func (p *packer) addBlobs(all *shelf, hashes []string, staging string) error {
	var packed []*zip.File
	for _, hash := range hashes {
		if entry, _ := all.find(hash); entry != nil {
			packed = append(packed, entry)
		} else if err := p.add(path.Join(blobFolder, hash), filepath.Join(all.folder, hash)); err != nil {
			return err
		}
	}
	if packed == nil {
		return nil
	}
	name, err := writePack(staging, staging, copying(packed))
	if err != nil {
		return err
	}
	return p.add(path.Join(blobFolder, name), filepath.Join(staging, name))
}

func (p *packer) add(name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(0o600)
	entry, err := p.CreateHeader(header)
	if err == nil {
		p.manifest.Files[validText(name)], err = copyHashed(p.ctx, entry, file)
	}
	return err
}

// copyHashed returns the SHA-256 of what it copied.
func copyHashed(ctx context.Context, to io.Writer, from io.Reader) (string, error) {
	digest := sha256.New()
	for to = io.MultiWriter(to, digest); ctx.Err() == nil; {
		if _, err := io.CopyN(to, from, 1<<20); errors.Is(err, io.EOF) {
			return hex.EncodeToString(digest.Sum(nil)), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}
