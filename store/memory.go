package store

import "forge-lsp/columns"

// memory is what this process last committed for a workspace. While that run is the store's
// latest, the next save compares with it, and need not read each file's and asset's row back.
type memory struct {
	run, parser string
	// files and listed are the files and assets that have a row, by their IDs.
	files  map[string]*storedFile
	listed map[string]assetRow
	// defined stays good whatever the store holds.
	defined map[columns.AssetID]*asset
}

// recall returns the memory of the revision's workspace, without the rows if someone else has saved since.
func (r *revision) recall() memory {
	stored, _ := r.store.memories.Load(r.root)
	last, _ := stored.(memory)
	if last.run == "" || last.run != r.previous.id || last.parser != r.previous.parser {
		return memory{defined: last.defined}
	}
	return last
}
