package disk

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/fsnotify/fsnotify"

	"forge-lsp/analysis"
)

const (
	// settle lets a burst of changes, such as a branch switch, arrive as one.
	settle = 40 * time.Millisecond
	// Scans on a timer catch what events miss: on network file systems, and past
	// the system's limit on watches. They take at most a fiftieth of one core.
	pollWithEvents, pollAlone = 10 * time.Second, time.Second
	pollShare                 = 50
)

// Hint asks for a scan at once, in which Path is read again. Scanned, if set, is closed after it.
type Hint struct {
	Path    string
	Scanned chan struct{}
}

// Watch scans whenever something below the scanner's root may have changed, and
// hands over each scan's changes.
// When ctx ends it deals with the hints that are waiting, and returns.
func Watch(ctx context.Context, scanner *Scanner, hints <-chan Hint, changed func(map[string]*analysis.Input)) {
	w := watcher{Scanner: scanner, suspects: map[string]bool{}, watched: map[string]bool{}}
	var events <-chan fsnotify.Event
	var failures <-chan error
	// kqueue needs a descriptor for every file, which a large workspace runs out of.
	if runtime.GOOS == "linux" || runtime.GOOS == "windows" {
		if w.notifier, _ = fsnotify.NewWatcher(); w.notifier != nil {
			defer func() { _ = w.notifier.Close() }()
			events, failures = w.notifier.Events, w.notifier.Errors
		}
	}
	scan := func() time.Duration {
		start := time.Now()
		// If the root is out of reach for now, what is known of it stays.
		if changes, err := scanner.Scan(w.suspects); err == nil && len(changes) > 0 {
			changed(changes)
		}
		clear(w.suspects)
		return w.nextScan(time.Since(start))
	}
	due := time.Now().Add(w.nextScan(0))
	timer := time.NewTimer(time.Until(due))
	defer timer.Stop()
	soon := func(delay time.Duration) {
		if time.Until(due) > delay {
			due = time.Now().Add(delay)
			timer.Reset(delay)
		}
	}
	for {
		select {
		case hint := <-hints:
			if w.suspects[hint.Path] = true; hint.Scanned != nil {
				scan()
				close(hint.Scanned)
			}
			soon(0)
		case event := <-events:
			if w.concerns(event) {
				soon(settle)
			}
		case lost := <-failures: // the queue overflowed
			if lost != nil {
				soon(settle)
			}
		case <-timer.C:
			delay := scan()
			due = time.Now().Add(delay)
			timer.Reset(delay)
		case <-ctx.Done():
			for len(hints) > 0 {
				w.suspects[(<-hints).Path] = true
			}
			if len(w.suspects) > 0 {
				scan()
			}
			return
		}
	}
}

type watcher struct {
	*Scanner
	notifier *fsnotify.Watcher
	suspects map[string]bool
	watched  map[string]bool
}

// nextScan watches the folders of the last scan, and returns how long to wait for the next.
func (w *watcher) nextScan(took time.Duration) time.Duration {
	if w.notifier == nil {
		return max(pollAlone, took*pollShare)
	}
	wait, current := pollWithEvents, make(map[string]bool, len(w.watched))
	added := false
	for _, folder := range w.Folders() {
		switch {
		case w.watched[folder]:
		case w.notifier.Add(folder) == nil:
			added = true
		default:
			wait = pollAlone
			continue
		}
		current[folder] = true
	}
	if w.watched = current; added {
		return settle // files may have come between the scan and the watch
	}
	return max(wait, took*pollShare)
}

func (w *watcher) concerns(event fsnotify.Event) bool {
	path, within := Relative(w.Root, event.Name)
	switch {
	case !within:
		return false
	case w.watched[event.Name]:
		if event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename) {
			delete(w.watched, event.Name)
		}
		return true
	case w.Claims(path):
		w.suspects[path] = true
		return true
	case event.Has(fsnotify.Create):
		if info, err := os.Lstat(event.Name); err == nil && info.IsDir() {
			return true
		}
	}
	return filepath.Base(event.Name) == ignoreFile
}
