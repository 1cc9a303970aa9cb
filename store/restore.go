package store

import (
	"archive/zip"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// largestManifest has room for about two million files.
const largestManifest = 256 << 20

// Restore makes a new home from a backup. The home appears whole and inspected, or not at all.
func Restore(ctx context.Context, backup, home string) (found Inspection, err error) {
	if _, err := os.Lstat(home); !errors.Is(err, fs.ErrNotExist) {
		return found, fmt.Errorf("%s is there already; name a folder that does not exist yet", home)
	}
	if found, err = restore(ctx, backup, home); err != nil {
		return found, fmt.Errorf("nothing was restored from %s: %w", backup, err)
	}
	found.Store = filepath.Join(home, databaseFile)
	return found, nil
}

func restore(ctx context.Context, backup, home string) (found Inspection, err error) {
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return found, err
	}
	defer func() { _ = archive.Close() }()
	sums, err := listed(&archive.Reader)
	if err != nil {
		return found, err
	}
	if err := os.MkdirAll(filepath.Dir(home), 0o700); err != nil {
		return found, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(home), filepath.Base(home)+".restoring-")
	if err != nil {
		return found, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()
	for _, entry := range archive.File {
		if entry.Name == manifestFile {
			continue
		}
		if err := unpack(ctx, entry, sums[validText(entry.Name)], staging); err != nil {
			return found, fmt.Errorf("entry %q: %w", entry.Name, err)
		}
	}
	if found, err = (&Store{Home: staging}).Inspect(ctx); err != nil {
		return found, err
	} else if !found.OK {
		return found, fmt.Errorf("its store does not pass inspection (bad blobs: %d, kinds of orphan: %d)", len(found.BadBlobs), len(found.Orphans))
	}
	return found, publish(staging, home)
}

// listed checks all the names before anything is written, and returns the manifest's checksums.
func listed(archive *zip.Reader) (map[string]string, error) {
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		name := validText(entry.Name)
		switch {
		case !entry.Mode().IsRegular():
			return nil, fmt.Errorf("entry %q is a link, or is not a file", name)
		case !filepath.IsLocal(name) || path.Clean(name) != name || slices.Contains(strings.Split(strings.ReplaceAll(name, `\`, "/"), "/"), ".."):
			return nil, fmt.Errorf("entry %q leads out of its folder", name)
		case !belongs(name):
			return nil, fmt.Errorf("entry %q is no part of a backup", name)
		case entries[name] != nil:
			return nil, fmt.Errorf("entry %q is there twice", name)
		}
		entries[name] = entry
	}
	if entries[manifestFile] == nil || entries[databaseFile] == nil || entries[manifestFile].UncompressedSize64 > largestManifest {
		return nil, errors.New("it is not a backup of forge-lsp's store")
	}
	text, err := entries[manifestFile].Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = text.Close() }()
	var list manifest
	if err := json.UnmarshalRead(text, &list); err != nil {
		return nil, fmt.Errorf("its manifest cannot be read: %w", err)
	} else if list.Format != backupFormat {
		return nil, fmt.Errorf("its format is %q, not %q", list.Format, backupFormat)
	}
	for name := range entries {
		if list.Files[name] == "" && name != manifestFile {
			return nil, fmt.Errorf("entry %q is not in the manifest", name)
		}
	}
	for name := range list.Files {
		if entries[name] == nil {
			return nil, fmt.Errorf("entry %q is missing", name)
		}
	}
	return list.Files, nil
}

func belongs(name string) bool {
	folder, rest, nested := strings.Cut(name, "/")
	if !nested {
		return name == databaseFile || name == manifestFile
	}
	return folder == blobFolder && (isHex(rest, hashDigits) || isPack(rest)) || slices.Contains(keptFolders, folder)
}

// unpack relies on archive/zip to stop at the size that an entry declares.
func unpack(ctx context.Context, entry *zip.File, want, home string) error {
	name := filepath.Join(home, filepath.FromSlash(entry.Name))
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	packed, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = packed.Close() }()
	write := func(file io.Writer) error {
		sum, err := copyHashed(ctx, file, packed)
		if err == nil && sum != want {
			return errors.New("its checksum does not match")
		}
		return err
	}
	if err := writeDurably(name, write); err != nil {
		return err
	}
	return os.Chtimes(name, entry.Modified, entry.Modified)
}
