package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Writer is one statement's way of filling a column. Where a column has several
// they are alternatives: nothing says which ran last.
type Writer struct {
	Statement Location
	Operation string
	// Expressions holds the expression of each branch that first does more than copy.
	Expressions []Expression
	// Inputs reach the column itself, and Rows shape the rows that it is in.
	Inputs, Rows []Link
	Status       columns.Status
	site         Site
}

// Expression is the source text behind a derivation.
type Expression struct {
	Location
	Category columns.Category
}

// Writers returns the statements that fill a column.
func (s *Snapshot) Writers(id columns.ID) []Writer {
	writers := s.valueWriters(id)
	for i := range writers {
		writers[i].Rows = s.columnInputs(writers[i].site, id.Whole())
		s.nameLinks(id, writers[i].Inputs, writers[i].Rows)
	}
	return writers
}

// valueWriters leaves out the links' names, and Rows, which every column of a table would repeat.
func (s *Snapshot) valueWriters(id columns.ID) []Writer {
	var writers []Writer
	for _, site := range s.makers(id.Asset) {
		if !s.Counts(site) {
			continue
		}
		step := site.Step()
		writer := Writer{Statement: Location{site.File, step.Span}, Inputs: s.columnInputs(site, id), site: site}
		if slot := step.slotOf(id); slot != columns.NoSlot && len(step.Derivations.Of(slot)) > 0 {
			s.explain(&writer, site, slot)
		} else if len(writer.Inputs) == 0 {
			continue
		}
		writers = append(writers, writer)
	}
	return writers
}

// localWriter is Writers for a column of a CTE, a subquery or a bare query.
func (s *Snapshot) localWriter(site Site, slot columns.Slot) Writer {
	step := site.Step()
	linksTo := func(target columns.Slot) (links []Link) {
		reaching := step.flowTo(target)
		for _, input := range reaching.inputs {
			links = append(links, roleLink(step.Symbols[input.Source].ID, input.Role, reaching.status, site.firstMention(input.Source)))
		}
		return links
	}
	writer := Writer{Statement: Location{site.File, step.Span}, Inputs: linksTo(slot)}
	if scope := step.Symbols[slot].Parent; scope != columns.NoSlot {
		writer.Rows = linksTo(scope)
	}
	s.explain(&writer, site, slot)
	s.nameLinks(columns.ID{}, writer.Inputs, writer.Rows)
	return writer
}

func (s *Snapshot) nameLinks(from columns.ID, lists ...[]Link) {
	for _, links := range lists {
		for i := range links {
			links[i].From, links[i].Name = from, s.Name(links[i].To)
		}
	}
}

// explain finds the expressions behind a column, looking past plain copies of
// the statement's own CTE and subquery columns.
func (s *Snapshot) explain(writer *Writer, site Site, slot columns.Slot) {
	step := site.Step()
	writer.Status = step.flowTo(slot).status
	seen := map[columns.Slot]bool{slot: true}
	for pending := []columns.Slot{slot}; len(pending) > 0; pending = pending[1:] {
		for _, derivation := range step.Derivations.Of(pending[0]) {
			if writer.Operation == "" && int(derivation.Operation) < len(step.Operations) {
				writer.Operation = step.Operations[derivation.Operation].Kind
			}
			if source := copiedLocal(step.Facts, derivation); source == columns.NoSlot {
				writer.Expressions = append(writer.Expressions, Expression{site.Locate(derivation.Expression), derivation.Category})
			} else if !seen[source] {
				seen[source] = true
				pending = append(pending, source)
			}
		}
	}
}

func copiedLocal(step *facts.Facts, derivation columns.Derivation) columns.Slot {
	if derivation.Category != columns.CategoryDirect || len(derivation.Inputs) != 1 {
		return columns.NoSlot
	}
	source := derivation.Inputs[0].Source
	if step.Physical(source) || len(step.Derivations.Of(source)) == 0 {
		return columns.NoSlot
	}
	return source
}

// Trace is the part of the graph that lies upstream or downstream of its roots.
type Trace struct {
	Roots []columns.ID
	// Links holds the links that leave each expanded node.
	Links map[columns.ID][]Link
	// Order lists the expanded nodes, nearest first.
	Order []columns.ID
	// Incomplete names each reason why the trace may miss something.
	Incomplete []string
}

// Follows reports whether a trace goes on beyond a link. From a column it
// follows what supplies or picks the value; other roles are shown as leaves.
func (l Link) Follows() bool {
	return l.To.Asset != "" && (l.From.Key == columns.Rowset || l.Role.Decides() && l.To.Key != columns.Rowset)
}

// Trace follows lineage from roots, visiting shared parts once. It stops after
// expanding limit nodes; 0 means no limit.
func (s *Snapshot) Trace(roots []columns.ID, direction Direction, limit int) Trace {
	trace := Trace{Roots: roots, Links: map[columns.ID][]Link{}}
	reasons := map[string]bool{}
	queued := map[columns.ID]bool{}
	enqueue := func(id columns.ID) {
		if !queued[id] {
			queued[id] = true
			trace.Order = append(trace.Order, id)
		}
	}
	for _, root := range roots {
		enqueue(root)
	}
	for next := 0; next < len(trace.Order); next++ {
		if next == limit && limit > 0 {
			reasons["item_limit"], trace.Order = true, trace.Order[:next]
			break
		}
		id := trace.Order[next]
		links := s.Neighbours(id, direction)
		if direction == Upstream && id.Key != columns.Rowset {
			for _, site := range s.makers(id.Asset) {
				if s.Counts(site) && site.Step().unresolved(id) {
					reasons["unresolved_derivation"] = true
				}
			}
		}
		for _, link := range links {
			if link.To.Key == columns.Wildcard {
				reasons["unresolved_scope"] = true
			}
			if link.Follows() {
				enqueue(link.To)
			}
		}
		trace.Links[id] = links
	}
	reasons["cycle"] = trace.cyclic()
	for reason, applies := range reasons {
		if applies {
			trace.Incomplete = append(trace.Incomplete, reason)
		}
	}
	slices.Sort(trace.Incomplete)
	return trace
}

func (b *Bound) unresolved(id columns.ID) bool {
	return b.output(b.slotOf(id)).status == columns.Unresolved
}

// cyclic peels off nodes that nothing leads to; what remains is on or behind a cycle.
func (t Trace) cyclic() bool {
	incoming := map[columns.ID]int{}
	for _, links := range t.Links {
		for _, link := range links {
			if link.Follows() {
				incoming[link.To]++
			}
		}
	}
	free := slices.DeleteFunc(slices.Clone(t.Order), func(id columns.ID) bool { return incoming[id] > 0 })
	for ; len(free) > 0; free = free[1:] {
		for _, link := range t.Links[free[0]] {
			if !link.Follows() {
				continue
			}
			if incoming[link.To]--; incoming[link.To] == 0 {
				delete(incoming, link.To)
				free = append(free, link.To)
			}
		}
	}
	return len(incoming) > 0
}

// Sources returns where the trace ends beyond some of its nodes: first the
// columns that supply their values, then those that only pick them.
func (t Trace) Sources(from []columns.ID) (sources []columns.ID) {
	for _, weakest := range []columns.Role{columns.Value, columns.ValueSelection} {
		links := func(id columns.ID) []Link { return t.Links[id] }
		follow := func(link Link) (columns.ID, bool) { return link.To, link.Follows() && link.Role <= weakest }
		for _, link := range graph.Walk(from, 0, links, follow) {
			beyond, expanded := t.Links[link.To]
			if _, followed := follow(link); followed && expanded && len(beyond) == 0 && !slices.Contains(sources, link.To) {
				sources = append(sources, link.To)
			}
		}
	}
	return sources
}
