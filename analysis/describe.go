package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Description is what there is to say about the name under the cursor.
type Description struct {
	At   Location
	Name string
	Kind string
	// ID is zero for something that exists only within its statement.
	ID columns.ID
	// Entity is the asset, or the one that the column belongs to.
	Entity *Entity
	facts.Note
	Type    string
	Columns []facts.Column // of an asset, a CTE or a star
	Open    bool
	Writers []Writer

	Dependents []Link // the direct ones
	// Reach counts the dependents at any distance, up to MaxReach.
	Reach int
	Gaps  []Gap
}

// MaxReach is where counting dependents for a description stops.
const MaxReach = 200

// Describe returns nil when there is no name under the cursor.
func (s *Snapshot) Describe(path string, offset int32) *Description {
	marks := s.marksAt(path, offset)
	if len(marks) == 0 {
		return nil
	}
	at := marks[0].Locate(marks[0].span)
	if star := s.StarAt(path, at.Span.Start); star != nil && star.Location == at {
		return describeStar(star)
	}
	// A name that both reads a column and makes a stored one is described as the
	// latter, whose lineage begins with the former.
	m := marks[max(0, slices.IndexFunc(marks, func(m mark) bool { return m.defines && m.Step().Physical(m.slot) }))]
	step, slot := m.Step(), m.meant()
	if parent := step.Symbols[m.slot].Parent; !step.Physical(slot) && parent != columns.NoSlot && step.Symbols[parent].Kind == facts.BlockSymbol {
		slot = m.slot // the version of a variable that reaches here, and not its declaration
	}
	var description *Description
	if step.Physical(slot) {
		description = s.DescribeID(step.Symbols[slot].ID)
	} else {
		description = s.describeLocal(m.Site, slot)
	}
	description.At = at
	return description
}

func describeStar(star *Star) *Description {
	description := &Description{At: star.Location, Name: "*", Kind: "star", Open: star.Open}
	for _, name := range star.Columns {
		description.Columns = append(description.Columns, facts.Column{Name: name})
	}
	return description
}

func (s *Snapshot) describeLocal(site Site, slot columns.Slot) *Description {
	step := site.Step()
	symbol := step.Symbols[slot]
	description := &Description{Name: symbol.Name, Kind: "subquery"}
	switch symbol.Kind {
	case facts.ColumnSymbol:
		description.Kind = "column"
		if scope := step.Symbols[symbol.Parent]; scope.Kind == facts.BlockSymbol {
			description.Kind = "variable"
		} else if scope.Name != "" {
			description.Name = scope.Name + "." + symbol.Name
		}
		description.Writers = []Writer{s.localWriter(site, slot)}
		description.Type = s.copiedType(description.Writers, map[columns.ID]string{})
		return description
	case facts.CTESymbol:
		description.Kind = "CTE"
	}
	for _, member := range step.Symbols {
		if member.Parent == slot && member.Kind == facts.ColumnSymbol {
			description.Columns = append(description.Columns, facts.Column{Name: member.Name})
		}
		description.Open = description.Open || member.Parent == slot && member.Kind == facts.WildcardSymbol
	}
	return description
}

// DescribeID describes a physical column or an asset that the snapshot knows.
func (s *Snapshot) DescribeID(id columns.ID) *Description {
	entity := s.Entity(id.Asset)
	description := &Description{Name: s.Name(id), Kind: entity.Kind.Prose(), ID: id, Entity: entity, Note: s.Note(id)}
	if id.Key == columns.Rowset {
		description.Columns, description.Open = entity.Columns, entity.Open
	} else {
		column, _ := entity.ColumnByKey(id.Key)
		description.Kind, description.Type, description.Writers = s.ColumnKind(id), column.Type, s.Writers(id)
		if column.Type == "" {
			description.Type = s.copiedType(description.Writers, map[columns.ID]string{})
		}
	}
	description.Gaps = s.Gaps(id)

	reached := map[columns.ID]bool{id: true}
	dependents := func(of columns.ID) []Link { return s.Neighbours(of, Downstream) }
	for depth, link := range graph.Walk([]columns.ID{id}, 0, dependents, func(l Link) (columns.ID, bool) { return l.To, l.To.Asset != "" }) {
		if depth > 1 && description.Reach >= MaxReach {
			break
		}
		if link.To.Asset != "" && reached[link.To] || link.Via == ViaWrite && (depth > 1 || len(description.Writers) > 0) {
			continue
		}
		reached[link.To] = true
		if description.Reach++; depth == 1 {
			description.Dependents = append(description.Dependents, link)
		}
	}
	return description
}

// copiedType returns the declared type of the column that writers only copy. known gets that of each column on the way.
func (s *Snapshot) copiedType(writers []Writer, known map[columns.ID]string) (declared string) {
	var way []columns.ID
	for declared == "" && len(writers) == 1 {
		w := writers[0]
		if len(w.Inputs) != 1 || len(w.Expressions) != 1 || w.Expressions[0].Category != columns.CategoryDirect {
			break
		}
		source, seen := w.Inputs[0].To, false
		if declared, seen = known[source]; seen {
			break
		}
		column, _ := s.Entity(source.Asset).ColumnByKey(source.Key)
		if declared, known[source], way = column.Type, "", append(way, source); declared == "" {
			writers = s.valueWriters(source)
		}
	}
	for _, id := range way {
		known[id] = declared
	}
	return declared
}
