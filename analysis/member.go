package analysis

import (
	"slices"
	"sort"

	"forge-lsp/analysis/plugin"
)

// member is a file's place in the workspace, with the bindings of its steps.
type member struct {
	*Document
	placement
	sequence *sequence
	// unit is the document's as read in its setting, and steps are that one's.
	unit     plugin.Unit
	steps    []plugin.Step
	bindings []*binding
	// savedSteps and savedBindings are those of the last snapshot of saved files. An edit that is undone gets them back.
	savedSteps    []plugin.Step
	savedBindings []*binding
	// stale means that the snapshot's File no longer describes it.
	stale bool

	// The sequence sets the fields below. A file has several runs if it includes others.
	runs []run
	// end is the position at which the outermost file around it ends.
	end int
}

// run is a stretch of a file's steps with no other file in between.
type run struct {
	step     int // the first
	position int
	// rank orders the runs of a sequence. Unlike a position, it stays put when another file grows.
	rank int
}

func runOf(runs []run, step int) run {
	return runs[sort.Search(len(runs), func(i int) bool { return runs[i].step > step })-1]
}

// position returns the place of a step in its sequence.
func (m *member) position(step int) int {
	within := runOf(m.runs, step)
	return within.position + step - within.step
}

func (m *member) setRuns(runs []run) {
	m.stale = m.stale || !slices.EqualFunc(m.runs, runs, func(a, b run) bool { return a.step == b.step && a.rank == b.rank })
	m.runs = runs
}

func (m *member) noteSaved() {
	if m.savedSteps = m.steps; !slices.Equal(m.savedBindings, m.bindings) {
		m.savedBindings = slices.Clone(m.bindings)
	}
}

// savedBinding returns nil for a step that is not in its saved place.
func (m *member) savedBinding(step int) *binding {
	if step < len(m.savedSteps) && m.savedSteps[step].Binder == m.steps[step].Binder {
		return m.savedBindings[step]
	}
	return nil
}

// adopt takes a new version of the file, keeping the bindings of the steps that
// it shares with the old one.
func (m *member) adopt(document *Document) {
	kept := make(map[plugin.Binder]*binding, len(m.bindings))
	for i, step := range m.steps {
		kept[step.Binder] = m.bindings[i]
	}
	previous := m.unit
	m.Document, m.unit, m.steps, m.stale = document, document.Unit, nil, true
	if m.unit != nil && m.setting != nil {
		m.unit = m.unit.In(m.setting, previous)
	}
	if m.unit != nil {
		m.steps = m.unit.Steps()
	}
	m.bindings = make([]*binding, len(m.steps))
	for i, step := range m.steps {
		m.bindings[i] = kept[step.Binder]
	}
}
