package analysis

import (
	"maps"
	"reflect"
	"slices"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// workspace is the mutable state from which each snapshot is cut.
type workspace struct {
	plugins   Plugins
	config    *config.Config
	files     map[string]*member
	histories map[string]*sequence // by database
	// survives holds what each plugin's latest plan says of itself.
	survives     map[plugin.Plugin]func(path string, before, after plugin.Traits) bool
	declarations declarations
	readers      readers
	// unsubscribed are the sequences that readers does not have yet.
	unsubscribed []*sequence
	// awake are the files that have been bound since they last slept, the latest last.
	awake    []*member
	linker   linker
	snapshot *Snapshot
}

// scopedName is a name in one database.
type scopedName struct {
	database string
	name     facts.Name
}

func scoped(database string, name facts.Name) scopedName {
	if !name.Space.PerDatabase() {
		database = ""
	}
	return scopedName{database, name}
}

func newWorkspace(plugins Plugins) *workspace {
	return &workspace{
		plugins:      plugins,
		config:       &config.Config{},
		files:        map[string]*member{},
		histories:    map[string]*sequence{},
		survives:     map[plugin.Plugin]func(string, plugin.Traits, plugin.Traits) bool{},
		declarations: newDeclarations(0),
		readers:      readers{},
		snapshot:     &Snapshot{},
	}
}

// update is the work that one batch of changes causes.
type update struct {
	*workspace
	// first means that the workspace was empty, and saving that the changes leave it as it is on disk.
	first, saving bool
	dirty         []*sequence
	removed       []string
}

// apply replaces documents, or removes those given as nil, and returns the new snapshot.
func (w *workspace) apply(changes map[string]*Document, saving bool) *Snapshot {
	if len(changes) == 0 {
		return w.snapshot
	}
	w.enrol(len(w.unsubscribed))
	u := update{workspace: w, first: len(w.files) == 0, saving: saving}
	if u.first {
		w.files, w.declarations = make(map[string]*member, len(changes)), newDeclarations(2*len(changes))
	}
	replan := false
	for _, path := range sortedKeys(changes) {
		replan = u.replace(path, changes[path]) || replan
	}
	if _, changed := changes[config.FileName]; changed && u.reconfigure() || replan {
		u.plan()
	}
	if len(u.dirty) > 0 || len(u.removed) > 0 {
		u.bind()
		u.publish()
	}
	return w.snapshot
}

func sortedKeys[V any](byPath map[string]V) []string {
	paths := slices.AppendSeq(make([]string, 0, len(byPath)), maps.Keys(byPath))
	slices.Sort(paths)
	return paths
}

// reconfigure reads the settings again, and reports whether they changed.
func (u *update) reconfigure() bool {
	settings := &config.Config{}
	if file := u.files[config.FileName]; file != nil {
		settings, _ = config.Parse(file.Text.Content)
	}
	if reflect.DeepEqual(settings, u.config) {
		return false
	}
	u.config = settings
	return true
}

// replace swaps one document, and reports whether that can change the plan.
func (u *update) replace(path string, document *Document) (replan bool) {
	file := u.files[path]
	switch {
	case file == nil && document == nil, file != nil && file.Document == document:
		return false
	case file == nil:
		u.files[path] = &member{Document: document}
		return true
	case document == nil:
		u.unplace(file)
		delete(u.files, path)
		u.removed = append(u.removed, path)
		return true
	}
	if file.Plugin != document.Plugin { // its setting means nothing to the new one
		u.unplace(file)
		u.files[path] = &member{Document: document}
		return true
	}
	was, is, survives := file.traits(), document.traits(), u.survives[file.Plugin]
	replan = file.Guest != document.Guest || was != is && (survives == nil || !survives(path, was, is))
	before := u.declarations.remove(file)
	file.adopt(document)
	after := u.declarations.add(file)
	if !slices.Equal(before, after) {
		u.declarationsChanged(file.sequence.database, before, after)
	}
	u.invalidate(file.sequence)
	return replan
}

func (u *update) place(file *member, in *sequence, at placement) {
	file.sequence, file.placement = in, at
	file.bindings, file.steps, file.savedSteps = nil, nil, nil // they may hold the name of another database
	file.adopt(file.Document)
	in.files = append(in.files, file)
	u.declarationsChanged(in.database, nil, u.declarations.add(file))
	u.invalidate(in)
}

func (u *update) unplace(file *member) {
	if file.sequence == nil {
		return
	}
	u.declarationsChanged(file.sequence.database, u.declarations.remove(file), nil)
	from := file.sequence
	from.files = slices.DeleteFunc(from.files, func(other *member) bool { return other == file })
	from.reshaped = true
	u.invalidate(from)
	file.sequence = nil
}

// declarationsChanged invalidates whatever asked about a declaration that is in
// only one of the two lists.
func (u *update) declarationsChanged(database string, before, after []plugin.Declaration) {
	if len(u.readers) == 0 {
		return
	}
	balance := make(map[plugin.Declaration]int, len(after))
	for _, declaration := range before {
		balance[declaration]--
	}
	for _, declaration := range after {
		balance[declaration]++
	}
	for declaration, count := range balance {
		if count == 0 {
			continue
		}
		for _, pattern := range patternsOf(declaration.Name) {
			u.invalidateReaders(topic{scoped(database, pattern), false})
		}
		u.invalidateReaders(topic{scoped(database, declaration.Name), true})
	}
}

func (u *update) invalidate(s *sequence) {
	if !s.dirty {
		s.dirty = true
		u.dirty = append(u.dirty, s)
	}
}

func (u *update) invalidateReaders(about topic) {
	for reader := range u.readers.of(about) {
		u.invalidate(reader)
	}
}

// bind replays each sequence that a change can reach. Within those, a step is
// bound again only if one of its questions now gets another answer.
func (u *update) bind() {
	// A history sees only the outlines of scripts, so histories can go first.
	for i := 0; i < len(u.dirty); i++ {
		if s := u.dirty[i]; !s.history {
			u.invalidateDownstream(s, true)
		}
	}
	for i := 0; i < len(u.dirty); i++ {
		if s := u.dirty[i]; s.history {
			u.replayHistory(s)
		}
	}
	for i := 0; i < len(u.dirty); i++ {
		if s := u.dirty[i]; !s.history {
			u.invalidateDownstream(s, false)
			s.rewind()
		}
	}
	u.advanceSideBySide()
	for _, s := range u.dirty {
		u.advance(s, len(s.steps))
	}
	Parallel(len(u.dirty), func(i int) { u.bindReadOnly(u.dirty[i]) })
}

// publish cuts the next snapshot, and meanwhile notes what its answers rest on.
func (u *update) publish() {
	var stale []*member
	for _, s := range u.dirty {
		for _, file := range s.files {
			if file.stale {
				stale = append(stale, file)
			}
			if u.saving {
				file.noteSaved()
			}
		}
	}
	u.awake = append(u.awake, stale...)
	files := make([]*File, len(stale))
	Parallel(len(stale), func(i int) { files[i] = freeze(stale[i]) })
	Together(func() { u.snapshot = u.linker.link(u.snapshot, files, u.removed, u.config) }, func() {
		for _, s := range u.dirty {
			if s.dirty = false; u.first {
				u.unsubscribed = append(u.unsubscribed, s)
			} else {
				u.subscribe(s)
			}
		}
		for _, file := range stale {
			file.stale = false
		}
	})
}

// invalidateDownstream invalidates the readers of a script's names: either the
// histories, which an edit to the script itself can affect, or the other scripts.
func (u *update) invalidateDownstream(s *sequence, histories bool) {
	if len(u.readers) == 0 {
		return
	}
	for _, file := range s.files {
		if histories && !file.stale && !s.reshaped {
			continue
		}
		for _, step := range file.steps {
			for _, declaration := range step.Declares {
				for reader := range u.readers.of(topic{scoped(s.database, declaration.Name), true}) {
					if reader.history == histories {
						u.invalidate(reader)
					}
				}
			}
		}
	}
}

func (u *update) replayHistory(s *sequence) {
	before := sequence{steps: s.steps, writes: s.writes}
	s.rewind()
	u.advance(s, len(s.steps))
	for _, written := range slices.Concat(before.writes.entries, s.writes.entries) {
		was, is := before.final(written.key), s.final(written.key)
		if was.gone != is.gone || !was.asset.Equal(is.asset) {
			u.invalidateReaders(topic{scoped(s.database, written.key), true})
		}
	}
}

// subscribe brings readers up to date with the questions that s asked.
func (w *workspace) subscribe(s *sequence) {
	if !s.reshaped && !slices.ContainsFunc(s.files, func(m *member) bool { return m.stale }) {
		return
	}
	// A topic too many costs only a needless replay, so a long sequence lets some pile up.
	afresh := s.reshaped || len(s.files) == 1 || len(s.topics) >= 2*s.freshTopics
	if s.reshaped = false; afresh {
		w.readers.forget(s)
		defer func() { s.freshTopics = len(s.topics) }()
	}
	for _, at := range s.steps {
		if !afresh && !at.file.stale {
			continue
		}
		for _, asked := range at.file.bindings[at.index].lookups {
			if about, shared := asked.topic(s.database); shared {
				w.readers.add(about, s)
			}
		}
	}
}
