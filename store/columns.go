package store

import (
	"slices"
	"sync"
)

// columnSet is the columns that one save has offered to column_references, whose rows many files share.
type columnSet struct {
	// table is where their rows go.
	table string

	mu       sync.Mutex
	physical map[string]struct{}
	// released are the columns that deleted rows named.
	released []string
}

func newColumnSet(firstSave bool) *columnSet {
	set := &columnSet{table: "mentioned", physical: map[string]struct{}{}}
	if firstSave { // there is nothing to merge them with
		set.table = "column_references"
	}
	return set
}

// claim reports whether the caller is the first to meet a physical column.
func (c *columnSet) claim(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := len(c.physical)
	c.physical[id] = struct{}{}
	return len(c.physical) > before
}

// settleColumns brings column_references in line with the derivations.
func (r *revision) settleColumns() {
	if r.columns.table != "mentioned" {
		return
	}
	r.exec(`INSERT INTO column_references
		FROM mentioned ANTI JOIN (SELECT column_id FROM column_references WHERE workspace_id = $1) USING (column_id)`)
	if len(r.columns.released) == 0 {
		return
	}
	slices.Sort(r.columns.released)
	r.stage("released", slices.Compact(r.columns.released))
	r.exec(`DELETE FROM released WHERE id IN (SELECT column_id FROM mentioned)`)
	r.exec(`DELETE FROM released WHERE id IN (SELECT target_column_id FROM column_derivations WHERE workspace_id = $1)`)
	r.exec(`DELETE FROM released WHERE id IN (SELECT source_column_id FROM column_dependencies WHERE workspace_id = $1)`)
	r.exec(`DELETE FROM column_references WHERE workspace_id = $1 AND column_id IN (FROM released)`)
}
