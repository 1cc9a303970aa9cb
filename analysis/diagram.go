package analysis

import (
	"cmp"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// The bounds of a diagram.
const (
	MaxCards = 400
	// AnyDepth is further than any diagram reaches.
	AnyDepth = MaxCards
)

// DiagramQuery says which cards a diagram has.
type DiagramQuery struct {
	Roots []columns.ID
	// Up and Down are the steps to follow from the roots. Unlike Walk's depth, 0 means none.
	Up, Down int
	// Include names more cards, out of an earlier diagram's Row.Outside.
	Include []columns.AssetID
	// Reserve adds the lineage of the roots' whole assets, for a reader who cannot ask again.
	Reserve bool
}

// Diagram is a part of the graph as cards, with every wire between them, so
// that any of their columns can be followed and not only the roots.
type Diagram struct {
	Roots []columns.ID
	// Cards are sorted by their distance from the roots.
	Cards []*Card
	Wires []*Wire
	// Cut means that MaxCards left out some of what was asked for.
	Cut bool
}

// Card is an asset, or a file whose statements use assets and define none.
type Card struct {
	// Row is the card as a whole.
	Row
	// Entity is nil for a file.
	Entity  *Entity
	Kind    facts.Kind
	Columns []*Row
	Gaps    []Gap
}

// Row is a column, a marker or a whole card.
type Row struct {
	ID                  columns.ID
	Name, Type, Comment string
	At                  Location
	// Expressions are those that compute a column, plain copies aside.
	Expressions []Location
	// Unresolved means that it may have more inputs than are known.
	Unresolved bool
	// Missing means that it is used, but is not in the final state.
	Missing bool
	// Outside holds, by Direction, its neighbours' cards that are not in the diagram.
	Outside [2][]columns.AssetID
}

// Wire runs from a dependency to its dependent.
type Wire struct {
	From, To columns.ID
	// Via lists each way in which To depends, as a Link does. Role is the strongest of them, and Status the weakest.
	Via    []string
	Role   columns.Role
	Status columns.Status
	// Traced means that it is part of the roots' own lineage.
	Traced bool
}

// Follows reports whether a trace in a direction goes on beyond the wire.
func (w *Wire) Follows(direction Direction) bool {
	if direction == Upstream {
		return Link{From: w.To, To: w.From, Role: w.Role}.Follows()
	}
	return Link{From: w.From, To: w.To, Role: w.Role}.Follows()
}

// Writes reports whether the dependent does nothing with its dependency's data but store some. Data then flows against the wire.
func (w *Wire) Writes() bool { return w.Role == columns.Rows && slices.Contains(w.Via, ViaWrite) }

// Diagram returns the cards around some columns and assets, or nil if the snapshot knows none of them.
func (s *Snapshot) Diagram(query DiagramQuery) *Diagram {
	d := newDrafter(s)
	for _, root := range query.Roots {
		if s.Entity(root.Asset) == nil || root.IsColumn() && !s.exists(root) && len(d.links(root, Upstream))+len(d.links(root, Downstream)) == 0 {
			continue
		}
		if root = d.drawnAs(root); !slices.Contains(d.Roots, root) && d.choose(root.Asset) {
			d.Roots = append(d.Roots, root)
		}
	}
	if len(d.Roots) == 0 {
		return nil
	}
	for _, asset := range query.Include {
		d.choose(asset)
	}
	traced := d.reach(d.Roots, query.Up, query.Down)
	if cut := d.Cut; query.Reserve {
		wholes := make([]columns.ID, len(d.Roots))
		for i, root := range d.Roots {
			wholes[i] = root.Whole()
		}
		d.reach(wholes, AnyDepth, AnyDepth)
		d.Cut = cut
	}
	d.draw(traced)
	return &d.Diagram
}

// directedLink is a link, and the way that it was followed.
type directedLink struct {
	Link
	direction Direction
}

// ends returns the dependency and the dependent.
func (l directedLink) ends() [2]columns.ID {
	if l.direction == Upstream {
		return [2]columns.ID{l.To, l.From}
	}
	return [2]columns.ID{l.From, l.To}
}

// reach chooses the cards in the lineage of roots, the nearest first, and returns the links to them.
func (d *drafter) reach(roots []columns.ID, up, down int) (found []directedLink) {
	starts := slices.Clone(roots)
	for _, root := range roots {
		if root.Key == columns.Rowset {
			starts = append(starts, d.columnsOf(root.Asset)...)
		}
		if up > 0 {
			for _, link := range d.shaping(root.Whole()) {
				found = append(found, directedLink{link, Upstream})
			}
		}
	}
	for direction, depth := range []int{Upstream: up, Downstream: down} {
		if depth <= 0 {
			continue
		}
		links := func(id columns.ID) []Link { return d.links(id, Direction(direction)) }
		seen := map[columns.AssetID]bool{}
		for distance, link := range graph.Walk(starts, depth, links, func(l Link) (columns.ID, bool) { return l.To, l.Follows() }) {
			link.Depth = distance
			found = append(found, directedLink{link, Direction(direction)})
			if seen[link.To.Asset] = true; len(seen) > MaxCards {
				break
			}
		}
	}
	slices.SortStableFunc(found, func(a, b directedLink) int { return cmp.Compare(a.Depth, b.Depth) })
	for _, link := range found {
		d.choose(link.To.Asset)
	}
	return found
}

// DiagramRoots returns what a diagram at a cursor is about: the name there, or else what
// its statement makes, what its file defines, or what either of them uses.
func (s *Snapshot) DiagramRoots(path string, offset int32) []columns.ID {
	if ids := s.Identify(path, offset); len(ids) > 0 {
		if marks := s.marksAt(path, offset); marks[0].Locate(marks[0].span).Text() == "*" {
			return []columns.ID{ids[0].Whole()}
		}
		return ids[:1]
	}
	file := s.File(path)
	if file == nil {
		return nil
	}
	here := slices.DeleteFunc(slices.Clone(file.Steps), func(step Step) bool { return !step.Span.Touches(offset) })
	for _, steps := range [][]Step{here, file.Steps} {
		var defined, written, read []columns.ID
		for _, step := range steps {
			defined = appendAssets(defined, step, step.Subject)
			for _, operation := range step.Operations {
				written, read = appendAssets(written, step, operation.Outputs...), appendAssets(read, step, operation.Inputs...)
			}
		}
		for _, ids := range [][]columns.ID{defined, written, read} {
			if len(ids) > 0 {
				return ids
			}
		}
	}
	return nil
}

func appendAssets(ids []columns.ID, step Step, slots ...columns.Slot) []columns.ID {
	for _, slot := range slots {
		if slot != columns.NoSlot && step.Physical(slot) {
			ids = append(ids, step.Symbols[slot].ID.Whole())
		}
	}
	return ids
}

// HoldsArtifacts reports whether the file is an artifact's, whose text may hold passwords anywhere.
func (f *File) HoldsArtifacts() bool { return len(f.Steps) > 0 && definesArtifact(Site{f, 0}) }
