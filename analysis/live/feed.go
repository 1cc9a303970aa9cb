package live

import (
	"context"
	"maps"
	"path/filepath"
	"time"

	"forge-lsp/analysis"
)

// Feed brings in files from elsewhere, such as a registry. It may be slow: no request ever waits for it.
type Feed interface {
	// Place returns the folder that its files have in the analysis, and the directory that has copies of them.
	Place() (folder, directory string)
	// Known returns at once the files as they were last seen.
	Known() map[string]*analysis.Input
	// Needs reports whether the workspace has changed in a way that calls for other files.
	Needs(current *analysis.Snapshot) bool
	// Refresh returns the files that have changed, also if it fails.
	Refresh(ctx context.Context, current *analysis.Snapshot) (map[string]*analysis.Input, error)
	Close()
}

// Unusable is the feed of settings that cannot be read. Since they may name a registry, it keeps deletions from being safe.
type Unusable struct {
	Cause     error
	Directory string
}

// Place implements Feed. The directory holds nothing of it.
func (u Unusable) Place() (folder, directory string) {
	return analysis.RegistryFolder, filepath.Join(u.Directory, ".forge-lsp-settings")
}

// Known implements Feed.
func (u Unusable) Known() map[string]*analysis.Input {
	return map[string]*analysis.Input{analysis.StatusOf(analysis.RegistryFolder): {Problem: "your settings cannot be used: " + u.Cause.Error()}}
}

// Needs implements Feed.
func (Unusable) Needs(*analysis.Snapshot) bool { return false }

// Refresh implements Feed.
func (u Unusable) Refresh(context.Context, *analysis.Snapshot) (map[string]*analysis.Input, error) {
	return nil, u.Cause
}

// Close implements Feed.
func (Unusable) Close() {}

// A feed is asked this often whether edits call for other files, and at each so many times for news of its own.
const (
	feedTick      = 250 * time.Millisecond
	ticksToReread = 12
)

func (f *Folder) follow(ctx context.Context, feed Feed) {
	defer feed.Close()
	failing := false
	for tick := 0; ; tick++ {
		var current *analysis.Snapshot
		select {
		case current = <-f.Snapshot():
		case <-ctx.Done():
			return
		}
		if tick%ticksToReread == 0 || feed.Needs(current) {
			changes, err := feed.Refresh(ctx, current)
			if ctx.Err() != nil {
				return
			}
			if len(changes) > 0 {
				f.enqueue(func(b *batch) { maps.Copy(b.Disk, changes) })
			}
			if err != nil && !failing {
				f.observer.Failed(err)
			}
			failing = err != nil
		}
		select {
		case <-time.After(feedTick):
		case <-ctx.Done():
			return
		}
	}
}
