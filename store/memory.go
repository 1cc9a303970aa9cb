package store

import (
	"slices"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

// memory is what this process last committed for a workspace, so that a save costs little more than its changes.
type memory struct {
	// While run is the store's latest, files and listed are its rows of files and assets, by their IDs.
	run, parser string
	files       map[string]*storedFile
	listed      map[string]assetRow

	// The rest stays good for the workspace, whatever the store holds.
	workspace string
	sources   map[*analysis.File]*source
	defined   map[columns.AssetID]*asset
}

// recall returns as much of the last save's memory as still holds.
func (r *revision) recall() memory {
	stored, _ := r.store.memories.Load(r.root)
	last, _ := stored.(memory)
	if last.workspace != r.workspace {
		return memory{}
	}
	if last.run == "" || last.run != r.previous.id || last.parser != r.previous.parser {
		last.files, last.listed = nil, nil
	}
	return last
}

// settled returns a look-up of the assets that are still as they were. An entity
// follows from the files that make it, and a file that changes in any way is a new one.
func (m memory) settled(now map[*analysis.File]*source) func(columns.AssetID) *asset {
	touched := map[columns.AssetID]bool{}
	touch := func(files, others map[*analysis.File]*source) {
		for key, file := range files {
			if len(m.defined) == 0 || others[key] != nil {
				continue
			}
			for _, id := range file.assetIDs {
				touched[id] = true
			}
			for _, step := range file.Steps {
				for _, effect := range step.Effects {
					touched[effect.Asset.ID] = true
				}
			}
		}
	}
	touch(now, m.sources)
	touch(m.sources, now)
	return func(id columns.AssetID) *asset {
		// A part is named after its owner, and what is not defined after its mentions.
		if old := m.defined[id]; old != nil && !touched[id] && old.Defined() && old.Owner == "" {
			return old
		}
		return nil
	}
}

// digestOf returns a file's last digest if nothing that went into it has changed, or else "".
func (m memory) digestOf(file *source) string {
	old := m.sources[file.File]
	if old != nil && slices.Equal(old.assets, file.assets) && slices.EqualFunc(old.diagnostics, file.diagnostics, func(a, b analysis.Diagnostic) bool {
		return a.Severity == b.Severity && a.Message == b.Message
	}) {
		return old.digest
	}
	return ""
}
