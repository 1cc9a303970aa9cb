package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/store"
)

func newTrash() (disk.Trash, error) {
	home, err := store.DefaultHome()
	if err != nil {
		return "", err
	}
	return disk.NewTrash(filepath.Join(home, "trash"))
}

// quickScan is the longest scan that is repeated for every file. A slower one gets half of the time.
const quickScan = 20 * time.Millisecond

// remover takes artifact files out of a workspace that others may be changing.
type remover struct {
	workspace
	trash   disk.Trash
	removed []string
	// pending holds the changes that the session has not seen.
	pending  map[string]*analysis.Input
	nextScan time.Time
}

// remove goes on until a file is no longer safe to remove.
func (r *remover) remove(files []*analysis.File) (err error) {
	if r.trash, err = newTrash(); err != nil {
		return fmt.Errorf("nothing was removed, as there is no place to keep a copy: %w", err)
	}
	r.pending = map[string]*analysis.Input{}
	for i, file := range files {
		if err := r.recheck(files[i:]); err != nil {
			return err
		}
		name := filepath.Join(r.root, filepath.FromSlash(file.Path))
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if string(content) != file.Raw() {
			return fmt.Errorf("stopped before %s, which has just changed", file.Path)
		}
		if err := r.trash.Keep(file.Path, content); err != nil {
			return fmt.Errorf("stopped before %s, as no copy could be kept: %w", file.Path, err)
		}
		if err := os.Remove(name); err != nil {
			return err
		}
		r.removed, r.pending[file.Path] = append(r.removed, file.Path), nil
	}
	return nil
}

// recheck looks at the disk again. If someone else has changed it, the files that are left must still be safe to remove.
func (r *remover) recheck(left []*analysis.File) error {
	start := time.Now()
	if start.Before(r.nextScan) {
		return nil
	}
	changes, err := r.scanner.Scan(nil)
	if err != nil {
		return err
	}
	if took := time.Since(start); took > quickScan {
		r.nextScan = time.Now().Add(took)
	}
	disturbed := false
	for path, input := range changes {
		_, ours := r.pending[path]
		disturbed = disturbed || input != nil || !ours
	}
	if maps.Copy(r.pending, changes); !disturbed {
		return nil
	}
	r.Snapshot, r.pending = r.session.Apply(analysis.Changes{Disk: r.pending}), map[string]*analysis.Input{}
	paths := make([]string, len(left))
	for i, file := range left {
		paths[i] = file.Path
	}
	if outcome := r.FileVerdict(paths, false).Outcome(); outcome != "safe" {
		return fmt.Errorf("stopped before %s: the workspace has changed, and the verdict on what is left is now %s", left[0].Path, outcome)
	}
	return nil
}
