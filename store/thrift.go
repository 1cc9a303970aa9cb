package store

import (
	"fmt"
	"runtime/debug"
)

// largeSave is the number of files from which a save would take more memory than their analysis.
const largeSave = 1000

// makeRoom comes before a save of many new files. Their analysis has just left its garbage, which DuckDB's memory would come on top of.
func makeRoom(files []*source) {
	unstored := 0
	for _, file := range files {
		if file.stored == nil {
			unstored++
		}
	}
	if unstored >= largeSave {
		debug.FreeOSMemory()
	}
}

// economise bounds DuckDB's memory in a large save, until its batch ends.
func (r *revision) economise(changed []*source) (restore func()) {
	if len(changed) < largeSave || r.lavish {
		return func() {}
	}
	largest := 0
	for _, file := range changed {
		largest = max(largest, len(file.Text.Content))
	}
	// Beyond the limit, DuckDB keeps the transaction's rows in a folder beside the database.
	// While it takes rows, a second thread would only spin on the core that makes them.
	r.exec(fmt.Sprintf("SET memory_limit = '%dMiB'; SET threads = 1", 64+8*largest>>20))
	return func() { r.exec("SET threads = 2") }
}

func outOfMemory(err error) bool {
	return err != nil && mentions(err, "out of memory error", "failed to pin block", "could not allocate block")
}
