package analysis

import (
	"maps"
	"slices"
	"sync/atomic"

	"forge-lsp/analysis/facts"
)

// Changes are new contents by path. A nil Input is a deleted file or a closed buffer.
type Changes struct {
	Disk    map[string]*Input
	Buffers map[string]*Input
	// Cache, if set, spares parsing the files on disk.
	Cache Cache
	// Progress, if set, is told how many files on disk are parsed. Any goroutine may call it.
	Progress func(done, total int)
}

// Session lays an editor's buffers over the files on disk, and keeps a snapshot
// of each view. One goroutine at a time may use it.
type Session struct {
	workspace *workspace
	claims    Claims
	// founding holds the saved files that found projects.
	founding map[string]*Input
	disk     map[string]*Document
	buffers  map[string]*Input
	// unsaved holds the buffers that differ from their files; nil for one that no plugin recognises.
	unsaved map[string]*Document
	// departed holds deleted files for as long as something misses what they defined.
	departed       map[string]departure
	saved, current *Snapshot
}

// NewSession returns a session over an empty workspace.
func NewSession(plugins Plugins) *Session {
	w := newWorkspace(plugins)
	return &Session{
		workspace: w, saved: w.snapshot, current: w.snapshot,
		claims: Claims{Plugins: plugins}, founding: map[string]*Input{},
		disk: map[string]*Document{}, buffers: map[string]*Input{},
		unsaved: map[string]*Document{}, departed: map[string]departure{},
	}
}

// Saved returns the snapshot of the files on disk alone.
func (s *Session) Saved() *Snapshot { return s.saved }

// Apply takes changes and returns the snapshot of what the user now sees.
func (s *Session) Apply(changes Changes) *Snapshot {
	shown := maps.Clone(s.unsaved) // the paths whose document may have to be swapped
	if len(changes.Disk) > 0 {
		var refounded bool
		if changes.Disk, refounded = s.refound(changes.Disk); refounded {
			for path := range s.buffers {
				shown[path] = nil
			}
		}
		onDisk := s.parseDisk(changes)
		changes.Cache = nil // it is as large as all the parse trees
		for path := range onDisk {
			if s.noteDeparture(path, onDisk[path]); s.buffers[path] != nil {
				shown[path] = nil
			}
		}
		for path := range s.unsaved {
			onDisk[path] = s.disk[path]
		}
		s.saved = s.workspace.apply(onDisk, true)
	}
	for path, input := range changes.Buffers {
		if s.buffers[path], shown[path] = input, nil; input == nil {
			delete(s.buffers, path)
		}
	}
	for path := range shown {
		shown[path] = s.overlay(path)
	}
	s.current = s.withRemovals(s.workspace.apply(shown, false))
	return s.current
}

func (s *Session) parseDisk(changes Changes) map[string]*Document {
	paths := sortedKeys(changes.Disk)
	parsed := make([]*Document, len(paths))
	var done atomic.Int64
	Parallel(len(paths), func(i int) {
		path, input := paths[i], changes.Disk[paths[i]]
		if old := s.disk[path]; old != nil && input != nil && old.Text.Content == input.Text && old.raw == input.Raw && old.Problem == input.Problem &&
			old.Plugin == s.claims.Owner(path) {
			parsed[i] = old
		} else {
			parsed[i] = s.claims.parse(path, input, s.latest(path), changes.Cache)
		}
		if changes.Progress != nil {
			changes.Progress(int(done.Add(1)), len(paths))
		}
	})
	documents := make(map[string]*Document, len(paths))
	for i, path := range paths {
		documents[path] = parsed[i]
		if s.disk[path] = parsed[i]; parsed[i] == nil {
			delete(s.disk, path)
		}
	}
	return documents
}

func (s *Session) latest(path string) *Document {
	if document := s.unsaved[path]; document != nil {
		return document
	}
	return s.disk[path]
}

// overlay returns the document that the user sees at path.
func (s *Session) overlay(path string) *Document {
	buffer, onDisk, previous := s.buffers[path], s.disk[path], s.unsaved[path]
	if buffer == nil || onDisk != nil && onDisk.Problem == "" && onDisk.Text.Content == buffer.Text {
		delete(s.unsaved, path)
		return onDisk
	}
	if previous == nil || previous.Text.Content != buffer.Text || previous.Guest != (onDisk == nil) || previous.Plugin != s.claims.Owner(path) {
		if previous = s.claims.parse(path, buffer, s.latest(path), nil); previous != nil {
			previous.Guest, previous.unsaved = onDisk == nil, true
		}
	}
	s.unsaved[path] = previous
	return previous
}

// departure is what a deleted file used to define.
type departure struct {
	file   *File
	assets []*facts.Asset
}

func (s *Session) noteDeparture(path string, document *Document) {
	file := s.saved.File(path)
	if document != nil || file == nil {
		delete(s.departed, path)
		return
	}
	gone := departure{file: file}
	for i := range file.Steps {
		if subject := s.saved.subjectOf(Site{file, i}); subject != nil && !subject.Gone && !slices.Contains(gone.assets, subject.Asset) {
			gone.assets = append(gone.assets, subject.Asset)
		}
	}
	s.departed[path] = gone
}

func (s *Session) withRemovals(bound *Snapshot) *Snapshot {
	removals := map[string][]Diagnostic{}
	for path, gone := range s.departed {
		if removals[path] = gone.diagnostics(bound); removals[path] == nil && len(s.unsaved) == 0 {
			delete(s.departed, path)
		}
	}
	for path := range s.unsaved {
		removals[path] = append(removals[path], removalsIn(s.saved, bound, path)...)
	}
	maps.DeleteFunc(removals, func(_ string, found []Diagnostic) bool { return found == nil })
	if len(removals) == 0 {
		return bound
	}
	shown := bound.sibling()
	shown.removals = removals
	return shown
}
