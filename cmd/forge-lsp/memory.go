package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Go's collector lets the heap grow to twice what is live. That collects too often while a small
// snapshot is built, nearly all of which stays, and wastes hundreds of megabytes beside a large one.
const (
	// ampleHeap is the size past which the heap gets only leastRoom percent to grow in.
	ampleHeap = 540 << 20
	leastRoom = 20
	// heapPerStoredFile is about what it takes to store a file of any size. index gets that on top, up to mostExtraHeap.
	heapPerStoredFile = 5 << 10
	mostExtraHeap     = 256 << 20
	// heapPerByte is about what is allocated to analyse one byte of source.
	heapPerByte = 50
	// leastHeap is what the runtime takes a smaller heap to be.
	leastHeap = 4 << 20
)

var (
	expectedHeap, extraHeap, lastRoom atomic.Int64
	pacing                            sync.Once
)

// expectSources puts a command's collections off until the heap is as large as some sources are bound to make it.
func expectSources(bytes int64) {
	expectedHeap.Store(heapPerByte * bytes)
	paceCollector(pollHeap)
}

// expectStoring spares the collections that would otherwise follow each other while many files are stored.
func expectStoring(files int) { extraHeap.Store(min(heapPerStoredFile*int64(files), mostExtraHeap)) }

// paceCollector sets the collector's next goal, and has follow keep it up to date, unless the user has set one.
func paceCollector(follow func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	setHeapGoal()
	pacing.Do(follow)
}

// pollHeap is for a command. A cleanup waits for the sweeper, which with so far a goal may not run before the end.
func pollHeap() {
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			setHeapGoal()
		}
	}()
}

// awaitCollection is for a server, which should not wake while it is idle.
func awaitCollection() {
	runtime.AddCleanup(new(*int), func(struct{}) {
		setHeapGoal()
		awaitCollection()
	}, struct{}{})
}

func setHeapGoal() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), leastHeap)
	goal := min(max(2*live, expectedHeap.Load()), ampleHeap+extraHeap.Load())
	if room := max(100*(goal-live)/live, leastRoom); lastRoom.Swap(room) != room { // setting it stops the world
		debug.SetGCPercent(int(room))
	}
}
