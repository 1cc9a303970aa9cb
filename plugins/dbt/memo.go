package dbt

import (
	"slices"
	"sync/atomic"

	"forge-lsp/internal/jinja"
)

// A node's names take its settings and some macros to work out, and any edit to settings brings a new
// plan. So a project keeps the names of its last plan, with all that they were made from.

// question is all that a node's names depend on, beside its scope and the macros.
type question struct {
	kind, fqn, version string
	latest             bool
	// calls is the template that calls config.
	calls string
	// inner and outer are what YAML says of it, strongest first. Either may be nil.
	inner, outer *jinja.Dict
}

type memo struct {
	scope  scope
	macros []*jinja.Template
	names  map[question]*node
}

// lastPlan never changes a result, only the time that it takes.
type lastPlan struct{ atomic.Pointer[memo] }

// recalling runs some naming, with the answers of the last plan if they still hold.
func (p *planner) recalling(m *member, naming func()) {
	if last := m.own.last.Load(); last != nil && last.scope == m.scope && slices.Equal(last.macros, p.macros) {
		m.recalled = last.names
	}
	m.named = make(map[question]*node, len(m.recalled))
	naming()
	m.own.last.Store(&memo{m.scope, p.macros, m.named})
}

func (m *member) answer(asked question, workOut func() node) node {
	n := m.recalled[asked]
	if n == nil {
		n = new(workOut())
	}
	if m.named != nil {
		m.named[asked] = n
	}
	return *n
}

func dictOf(value jinja.Value) *jinja.Dict {
	dict, _ := value.(*jinja.Dict)
	return dict
}
