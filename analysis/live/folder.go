// Package live keeps a folder's analysis up to date while its files and an
// editor's buffers change, and writes what is saved behind to a store.
package live

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
)

// Observer is told what happens in a folder. Any goroutine may call it.
type Observer interface {
	// Indexing reports on the first scan; total is 0 until the files are counted.
	Indexing(done, total int)
	Indexed()
	// Updated is called with each new snapshot, in order, with the versions of the buffers in it.
	Updated(snapshot *analysis.Snapshot, versions map[string]int32)
	Failed(err error)
}

// largeBytes of sources take about a quarter of a second to analyse.
const largeBytes = 4 << 20

// closeGrace is how long Close waits for the store. A write that is cut off
// leaves the previous revision, and the next start makes up for it.
const closeGrace = 5 * time.Second

// Folder is one workspace folder under analysis.
type Folder struct {
	Root     string
	plugins  analysis.Plugins
	observer Observer
	// Feeds bring in what is not on disk.
	Feeds []Feed

	// mu guards the queue and current, which is nil while anything is left to analyse.
	mu      sync.Mutex
	queue   []*batch
	current *analysis.Snapshot
	wake    chan struct{}
	// It guards these too, which say when the store may be tended.
	changedAt   time.Time
	stopTending func()
	closing     bool

	// large is closed if the first scan finds much to analyse, and indexed once that is done.
	large, indexed chan struct{}

	hints   chan disk.Hint
	toStore chan *analysis.Snapshot // holds only the latest
	stop    func()
}

// batch is a run of changes with no request between them, so they can be analysed as one.
type batch struct {
	analysis.Changes
	versions map[string]int32
	waiting  []func(*analysis.Session)
}

// Open starts to analyse the files below root. With no root the folder holds
// only buffers. store may be nil.
func Open(root string, plugins analysis.Plugins, store Store, feeds []Feed, observer Observer) *Folder {
	f := &Folder{
		Root: root, plugins: plugins, observer: observer, Feeds: feeds,
		large: make(chan struct{}), indexed: make(chan struct{}),
		wake: make(chan struct{}, 1), hints: make(chan disk.Hint, 1024), toStore: make(chan *analysis.Snapshot, 1),
	}
	var watching, analysing, storing sync.WaitGroup
	watchContext, stopWatching := context.WithCancel(context.Background())
	storeContext, stopStoring := context.WithCancel(context.Background())
	finish, scanned := make(chan struct{}), make(chan *disk.Scanner, 1)

	analysing.Go(func() {
		defer close(f.toStore)
		session := analysis.NewSession(plugins)
		scanned <- f.index(watchContext, session, store)
		close(f.indexed)
		f.analyse(session, finish)
	})
	watching.Go(func() {
		if scanner := <-scanned; scanner != nil {
			disk.Watch(watchContext, scanner, f.hints, func(changes map[string]*analysis.Input) {
				f.enqueue(func(b *batch) { maps.Copy(b.Disk, changes) })
			})
		}
	})
	for _, feed := range feeds {
		watching.Go(func() { f.follow(watchContext, feed) })
	}
	if store != nil && root != "" {
		storing.Go(func() { f.writeBehind(storeContext, store) })
	}
	f.stop = sync.OnceFunc(func() {
		f.interruptTending(true)
		stopWatching()
		watching.Wait()
		close(finish)
		analysing.Wait()
		deadline := time.AfterFunc(closeGrace, stopStoring)
		storing.Wait()
		deadline.Stop()
		stopStoring()
	})
	return f
}

// Close stops the folder, once what was saved has reached the store.
func (f *Folder) Close() { f.stop() }

// Edit sets the text of a buffer.
func (f *Folder) Edit(path, text string, version int32) {
	f.enqueue(func(b *batch) { b.Buffers[path], b.versions[path] = &analysis.Input{Text: text}, version })
}

// Discard forgets a buffer.
func (f *Folder) Discard(path string) { f.enqueue(func(b *batch) { b.Buffers[path] = nil }) }

// Touch says that a file has changed on disk.
func (f *Folder) Touch(path string) {
	select {
	case f.hints <- disk.Hint{Path: path}:
	default: // a scan is due, and finds the change by the file's stamp
	}
}

// Rescan returns once the next snapshot is sure to have what is on disk now.
func (f *Folder) Rescan(ctx context.Context) error {
	hint := disk.Hint{Scanned: make(chan struct{})}
	select {
	case f.hints <- hint:
	case <-ctx.Done():
	}
	select {
	case <-hint.Scanned:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Snapshot returns at once a channel that yields the snapshot of all the edits
// so far, and of no later one.
func (f *Folder) Snapshot() <-chan *analysis.Snapshot {
	result := make(chan *analysis.Snapshot, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil {
		result <- f.current
		return result
	}
	f.await(func(session *analysis.Session) { result <- session.Current() })
	return result
}

// LongIndexing reports whether the first analysis is still going on, and is a long one. It waits until that is known.
func (f *Folder) LongIndexing(ctx context.Context) bool {
	select {
	case <-f.large:
	case <-f.indexed:
	case <-ctx.Done():
		return false
	}
	select {
	case <-f.indexed:
		return false
	default:
		return true
	}
}

// Borrow returns at once, and lends work the session once it has all the edits
// so far. Later edits wait until work returns.
func (f *Folder) Borrow(work func(*analysis.Session)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.await(work)
	f.wakeUp()
}

func (f *Folder) await(work func(*analysis.Session)) {
	if len(f.queue) == 0 {
		f.queue = append(f.queue, newBatch())
	}
	last := f.queue[len(f.queue)-1]
	last.waiting = append(last.waiting, work)
}

func (f *Folder) wakeUp() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func newBatch() *batch {
	return &batch{Disk: map[string]*analysis.Input{}, Buffers: map[string]*analysis.Input{}, versions: map[string]int32{}}
}

func (f *Folder) enqueue(change func(*batch)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.queue) == 0 || len(f.queue[len(f.queue)-1].waiting) > 0 {
		f.queue = append(f.queue, newBatch())
	}
	change(f.queue[len(f.queue)-1])
	f.current, f.changedAt = nil, time.Now()
	f.wakeUp()
}

// next returns the oldest batch. If there is none, latest becomes current.
func (f *Folder) next(latest *analysis.Snapshot) *batch {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.queue) == 0 {
		f.current = latest
		return nil
	}
	oldest := f.queue[0]
	f.queue[0], f.queue = nil, f.queue[1:]
	return oldest
}

// index reads the whole folder, and returns the scanner to watch it with.
func (f *Folder) index(ctx context.Context, session *analysis.Session, store Store) *disk.Scanner {
	if f.Root == "" {
		return nil
	}
	f.observer.Indexing(0, 0)
	defer f.observer.Indexed()
	scanner := &disk.Scanner{Root: f.Root, Plugins: f.plugins}
	scanner.Measured = func(bytes int64) {
		if scanner.Measured = nil; bytes >= largeBytes {
			close(f.large)
		}
	}
	changes := analysis.Changes{Progress: f.observer.Indexing}
	var (
		err     error
		loading sync.WaitGroup
	)
	if store != nil {
		loading.Go(func() { changes.Cache = store.Cache(ctx, f.Root) })
	}
	if changes.Disk, err = scanner.Scan(nil); err != nil {
		f.observer.Failed(fmt.Errorf("cannot read the workspace: %w", err))
	}
	for _, feed := range f.Feeds {
		if changes.Disk == nil {
			changes.Disk = map[string]*analysis.Input{}
		}
		maps.Copy(changes.Disk, feed.Known())
	}
	loading.Wait()
	f.apply(session, changes)
	return scanner
}

func (f *Folder) analyse(session *analysis.Session, finish <-chan struct{}) {
	var latest *analysis.Snapshot
	versions := map[string]int32{}
	f.enqueue(func(*batch) {}) // so that the first snapshot is announced
	for finishing := false; ; {
		b := f.next(latest)
		if b == nil {
			if finishing {
				return
			}
			if session.Rest() {
				continue
			}
			select {
			case <-f.wake:
			case <-finish:
				finishing = true
			}
			continue
		}
		for path, input := range b.Buffers {
			if versions[path] = b.versions[path]; input == nil {
				delete(versions, path)
			}
		}
		if len(b.Disk)+len(b.Buffers) > 0 || latest == nil {
			f.apply(session, b.Changes)
			latest = session.Current()
			f.observer.Updated(latest, versions)
		}
		for _, request := range b.waiting {
			request(session)
		}
	}
}

// apply leaves the session its last snapshot if the analysis fails, so that requests are still answered.
func (f *Folder) apply(session *analysis.Session, changes analysis.Changes) {
	defer func() {
		if cause := recover(); cause != nil {
			f.observer.Failed(fmt.Errorf("internal error; answers may be out of date until a restart: %v", cause))
		}
	}()
	before := session.Saved()
	session.Apply(changes)
	if saved := session.Saved(); saved != before {
		select {
		case <-f.toStore:
		default:
		}
		f.toStore <- saved
		f.interruptTending(false)
	}
}
