package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Snapshot is the whole workspace at one moment. It never changes, and any
// number of goroutines may query it. The zero Snapshot is an empty workspace.
type Snapshot struct {
	files table[string, *File]
	index index
	// unsaved holds the paths of the files whose gaps the index leaves out.
	unsaved []string
	// deletions holds each file's diagnostics about its DROP and RENAME statements.
	deletions table[string, []Diagnostic]
	// removals holds the diagnostics about what an edit or a deleted file took away.
	removals map[string][]Diagnostic

	severities map[string]config.Severity

	inferred *inferences // nil unless there are claims

	// These are filled on demand.
	entities sync.Map // columns.AssetID to *Entity
	sorting  sync.Once
	sorted   []*File
}

// sibling returns a copy to change before it is handed out.
func (s *Snapshot) sibling() *Snapshot {
	return &Snapshot{files: s.files, index: s.index, unsaved: s.unsaved, deletions: s.deletions, removals: s.removals, severities: s.severities}
}

// Diagnostic is a problem, placed in its file.
type Diagnostic struct {
	Location
	Severity facts.Severity
	Code     facts.Code
	Message  string
	Related  []Related
	// Excludes are the files or folders whose exclusion from the workspace would settle it.
	Excludes []string
	Fix      *facts.Fix
}

// Related is another place that a diagnostic is about.
type Related struct {
	Location
	// Who is what is there, and How what it has to do with the diagnostic, if that needs saying.
	Who, How string
	// ID is the asset or column that is there, if there is one.
	ID columns.ID
	// Via is the way in which it depends, as for a Link.
	Via string
}

// Message returns Who and How as one phrase.
func (r Related) Message() string { return strings.TrimSpace(r.Who + " " + r.How) }

// File returns the file at path, or nil.
func (s *Snapshot) File(path string) *File { return s.files.get(path) }

// Files returns every file, by path.
func (s *Snapshot) Files() []*File {
	s.sorting.Do(func() {
		s.sorted = sortedByName(slices.Collect(s.files.values()), func(file *File) string { return file.Path }, nil)
	})
	return slices.Clone(s.sorted)
}

// sortedByName sorts in place, and asks for each name only once. tie orders items with the same name, if there can be any.
func sortedByName[T any](items []T, name func(T) string, tie func(a, b T) int) []T {
	type named struct {
		name string
		item T
	}
	all := make([]named, len(items))
	for i, item := range items {
		all[i] = named{name(item), item}
	}
	slices.SortFunc(all, func(a, b named) int {
		if order := strings.Compare(a.name, b.name); order != 0 || tie == nil {
			return order
		}
		return tie(a.item, b.item)
	})
	for i := range all {
		items[i] = all[i].item
	}
	return items
}

// sites returns the steps posted under a key, by path.
func (s *Snapshot) sites(kind indexKind, value string) []Site { return s.appendSites(nil, kind, value) }

func (s *Snapshot) appendSites(sites []Site, kind indexKind, value string) []Site {
	key := indexKey{value, kind}
	paths := s.index.get(key)
	if kind == mayUse && len(s.unsaved) > 0 {
		paths = slices.Concat(paths, s.unsaved)
		slices.Sort(paths)
	}
	for _, path := range paths {
		sites = s.File(path).sites(key, sites)
	}
	return sites
}

// sites appends the file's steps that are posted under a key.
func (f *File) sites(key indexKey, sites []Site) []Site {
	i, _ := slices.BinarySearchFunc(f.postings, key, func(p posting, key indexKey) int { return compareKeys(p.indexKey, key) })
	for ; i < len(f.postings) && f.postings[i].indexKey == key; i++ {
		sites = append(sites, Site{f, int(f.postings[i].step)})
	}
	return sites
}

// Diagnostics returns the problems of one file, in the order of its text.
func (s *Snapshot) Diagnostics(path string) []Diagnostic {
	if file := s.File(path); IsOutside(path) && file != nil && file.Problem != "" {
		return s.withSeverities([]Diagnostic{{File: file, Severity: facts.Warning, Code: facts.Stale, Message: file.Problem}})
	} else if IsOutside(path) || file != nil && file.reported() {
		return nil
	}
	all := slices.Concat(s.deletions.get(path), s.removals[path])
	if file := s.File(path); file != nil {
		if file.Problem != "" {
			all = append(all, Diagnostic{
				File: file, Severity: facts.Warning, Code: facts.NotAnalysed,
				Message: "this file is not analysed: " + file.Problem,
			})
		}
		for i, step := range file.Steps {
			for _, d := range step.Diagnostics {
				if !slices.Contains(step.Ignores, d.Code) {
					all = append(all, Diagnostic{Site{file, i}.Locate(d.Span), d.Severity, d.Code, d.Message, nil, d.Excludes, d.Fix})
				}
			}
		}
	}
	all = s.withSeverities(all)
	order := func(a, b Diagnostic) int {
		return cmp.Or(compareLocations(a.Location, b.Location), cmp.Compare(a.Severity, b.Severity), strings.Compare(a.Message, b.Message))
	}
	slices.SortFunc(all, order)
	// Two steps of one statement may each report the same name.
	return slices.CompactFunc(all, func(a, b Diagnostic) bool { return order(a, b) == 0 })
}

// withSeverities applies the workspace's settings to diagnostics.
func (s *Snapshot) withSeverities(all []Diagnostic) []Diagnostic {
	for i := range all {
		if override, set := s.severities[string(all[i].Code)]; set {
			all[i].Severity = override.Severity
		}
	}
	return slices.DeleteFunc(all, func(d Diagnostic) bool { return d.Severity == 0 })
}

// ChangedSince returns, sorted, the paths whose diagnostics may differ from those in old.
func (s *Snapshot) ChangedSince(old *Snapshot) []string {
	changed := slices.AppendSeq(slices.Collect(maps.Keys(s.removals)), maps.Keys(old.removals))
	for path := range s.files.keysNotShared(&old.files) {
		if s.File(path) != old.File(path) {
			changed = append(changed, path)
		}
	}
	if !maps.Equal(s.severities, old.severities) {
		for file := range s.files.values() {
			changed = append(changed, file.Path)
		}
	}
	changed = slices.AppendSeq(changed, s.deletions.keysNotShared(&old.deletions))
	slices.Sort(changed)
	return slices.Compact(changed)
}

// linker builds each snapshot from the one before.
type linker struct {
	// watched holds, for each file with deletions, the index values that its
	// diagnostics rest on.
	watched map[string]map[string]struct{}
}

func (l *linker) link(old *Snapshot, changed []*File, removed []string, settings *config.Config) *Snapshot {
	next := &Snapshot{files: old.files.fork(), deletions: old.deletions.fork()}
	replaced := make([]replacement, 0, len(removed)+len(changed))
	recheck := slices.Clone(removed)
	for _, path := range removed {
		replaced = append(replaced, replacement{old.File(path), nil})
		next.files.delete(path)
	}
	for _, file := range changed {
		replaced = append(replaced, replacement{old.File(file.Path), file})
		next.files.set(file.Path, file)
		recheck = append(recheck, file.Path)
	}
	next.unsaved = slices.DeleteFunc(slices.Clone(old.unsaved), func(path string) bool { return next.File(path) != old.File(path) })
	for _, file := range changed {
		if file.unsaved {
			next.unsaved = append(next.unsaved, file.Path)
		}
	}
	next.severities = next.whileStale(settings.Severity)
	next.index = old.index.with(replaced)
	touched := sync.OnceValue(func() map[string]struct{} { return touchedValues(replaced) })
	for path, values := range l.watched {
		if intersect(values, touched()) {
			recheck = append(recheck, path)
		}
	}
	slices.Sort(recheck)
	l.checkDeletions(next, slices.Compact(recheck))
	return next
}

func (l *linker) checkDeletions(s *Snapshot, paths []string) {
	if l.watched == nil {
		l.watched = map[string]map[string]struct{}{}
	}
	checks := make([]deletionCheck, len(paths))
	Parallel(len(paths), func(i int) {
		if file := s.File(paths[i]); file != nil {
			checks[i] = checkDeletions(s, file)
		}
	})
	for i, path := range paths {
		if delete(l.watched, path); checks[i].watched != nil {
			l.watched[path] = checks[i].watched
		}
		if checks[i].diagnostics != nil {
			s.deletions.set(path, checks[i].diagnostics)
		} else if s.deletions.get(path) != nil {
			s.deletions.delete(path)
		}
	}
}

func intersect(a, b map[string]struct{}) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	for value := range a {
		if _, ok := b[value]; ok {
			return true
		}
	}
	return false
}
