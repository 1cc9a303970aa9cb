package store

import "fmt"

// largeSave is the number of files from which a save would take more memory than their analysis.
const largeSave = 1000

// economise keeps DuckDB from holding on to all that a large save has written, until its batch ends.
func (r *revision) economise(changed []*source) {
	if len(changed) < largeSave || r.lavish {
		return
	}
	largest := 0
	for _, file := range changed {
		largest = max(largest, len(file.Text.Content))
	}
	// Beyond the limit, DuckDB keeps the transaction's rows in a folder beside the database.
	r.exec(fmt.Sprintf("SET memory_limit = '%dMiB'", 96+8*largest>>20))
	// The commit then writes them straight into the file, which closing would do anyway, and not into the log first.
	r.exec("SET checkpoint_threshold = '1KiB'; SET auto_checkpoint_skip_wal_threshold = 0")
}

func outOfMemory(err error) bool {
	return err != nil && mentions(err, "out of memory error", "failed to pin block", "could not allocate block")
}
