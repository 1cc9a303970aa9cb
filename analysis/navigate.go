package analysis

import (
	"iter"
	"slices"
	"sort"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// mark is a symbol at one place in a step's text.
type mark struct {
	Site
	slot    columns.Slot
	span    facts.Span
	defines bool
}

func (m mark) symbol() *facts.Symbol { return &m.Step().Symbols[m.slot] }

// sitesTouching yields the steps that overlap or adjoin a span. f may be nil.
func (f *File) sitesTouching(span facts.Span) iter.Seq[Site] {
	return func(yield func(Site) bool) {
		if f == nil {
			return
		}
		i := sort.Search(len(f.Steps), func(i int) bool { return f.Steps[i].Span.End >= span.Start })
		for i < len(f.Steps) && f.Steps[i].Span.Start <= span.End && yield(Site{f, i}) {
			i++
		}
	}
}

// marksAt returns what is under the cursor. One name can both use a column and
// define another, and a star does that many times over.
func (s *Snapshot) marksAt(path string, offset int32) []mark {
	var marks []mark
	named := false // a name that also implies columns, as REFERENCES t does, is first of all that name
	for site := range s.File(path).sitesTouching(facts.Span{Start: offset, End: offset}) {
		step := site.Step()
		within := offset - step.Span.Start
		for _, r := range step.References {
			if r.Span.Touches(within) && r.Status != columns.Unresolved && r.Access != facts.ReadRow && r.Access != facts.WriteByPosition {
				if named = named || r.Access.Named() && step.Symbols[r.Symbol].Kind == facts.AssetSymbol && r.Span.End > within; !named ||
					r.Access.Named() && (step.Symbols[r.Symbol].Kind == facts.AssetSymbol || r.Span != marks[len(marks)-1].span) {
					marks = append(marks, mark{site, r.Symbol, r.Span, false})
				}
			}
		}
		for slot := range step.Symbols {
			symbol := &step.Symbols[slot]
			implied := symbol.Kind == facts.ColumnSymbol && symbol.Definition == step.Symbols[symbol.Parent].Definition
			if span := symbol.Definition; span.Touches(within) && !implied {
				named = named || symbol.Kind == facts.AssetSymbol && span.End > within
				marks = append(marks, mark{site, columns.Slot(slot), span, true})
			}
		}
	}
	// Between two names, the cursor is on the one that it stands before.
	endsHere := func(m mark) bool { return m.Locate(m.span).Span.End == offset }
	if slices.ContainsFunc(marks, func(m mark) bool { return !endsHere(m) }) {
		marks = slices.DeleteFunc(marks, endsHere)
	}
	return marks
}

// origin follows a column that a CTE or subquery only passes on, back to the
// one that gave it its name.
func (b *Bound) origin(slot columns.Slot) columns.Slot {
	for !b.Physical(slot) && b.Symbols[slot].Namesake != columns.NoSlot {
		slot = b.Symbols[slot].Namesake
	}
	return slot
}

// storedAs returns the physical column that a star makes of a CTE's or subquery's, or else slot itself.
func (b *Bound) storedAs(slot columns.Slot) columns.Slot {
	for i := 0; i < len(b.Symbols) && !b.Physical(slot); i++ {
		if namesake := b.Symbols[i].Namesake; b.Physical(columns.Slot(i)) && namesake != columns.NoSlot && b.origin(namesake) == slot {
			return columns.Slot(i)
		}
	}
	return slot
}

// meant returns the symbol that a user means by a mark: through copies and aliases, and as stored if it is.
func (m mark) meant() columns.Slot {
	step := m.Step()
	slot := step.storedAs(step.origin(m.slot))
	if alias := step.Symbols[slot]; alias.Kind == facts.AliasSymbol && alias.Parent != columns.NoSlot {
		return alias.Parent
	}
	return slot
}

// Definition returns where the name under the cursor is defined.
func (s *Snapshot) Definition(path string, offset int32) []Location {
	marks := s.marksAt(path, offset)
	if slices.ContainsFunc(marks, func(m mark) bool { return !m.defines }) {
		marks = slices.DeleteFunc(marks, func(m mark) bool { return m.defines })
	}
	var found []Location
	for _, m := range marks {
		if location := s.definitionFrom(m.Site, m.slot); location.File != nil {
			found = append(found, location)
		}
	}
	return sortedLocations(found)
}

// definitionFrom sees through stars, also those of other views.
func (s *Snapshot) definitionFrom(from Site, slot columns.Slot) (found Location) {
	for visited := map[columns.ID]bool{}; ; {
		symbol := from.Step().Symbols[from.Step().origin(slot)]
		if symbol.ID.Asset == "" {
			if symbol.Defined() {
				found = from.Locate(symbol.Definition)
			}
			return found
		}
		definition := s.definingMark(symbol.ID, from)
		if definition.File == nil || visited[symbol.ID] {
			return found
		}
		visited[symbol.ID] = true
		found, from = definition.Locate(definition.span), definition.Site
		if slot = definition.symbol().Namesake; slot == columns.NoSlot {
			return found
		}
	}
}

// definingMark returns where id got the name that it has as seen from a site,
// or in the final state when from is zero.
func (s *Snapshot) definingMark(id columns.ID, from Site) (found mark) {
	for _, site := range s.makers(id.Asset) {
		step := site.Step()
		slot := step.slotOf(id)
		if slot == columns.NoSlot || !step.Symbols[slot].Defined() {
			continue
		}
		ordered := site.File.sameSequence(from.File)
		unseen := ordered && compareSites(site, from) > 0 || site.File != from.File && (step.Until != 0 || !site.File.History)
		if found.File == nil || !unseen || site.File.sameSequence(s.Entity(id.Asset).Definition.File) && !ordered && step.Until == 0 {
			found = mark{site, slot, step.Symbols[slot].Definition, true}
		}
	}
	return found
}

// DefinitionOf returns where a column or asset is defined. For a column of an
// open asset that is the asset's name, and for an external one nowhere.
func (s *Snapshot) DefinitionOf(id columns.ID) Location {
	for _, candidate := range []columns.ID{id, id.Whole()} {
		if m := s.definingMark(candidate, Site{}); m.File != nil {
			return m.Locate(m.span)
		}
	}
	return Location{}
}

// Identify returns the physical columns and assets under the cursor, those that
// it defines first.
func (s *Snapshot) Identify(path string, offset int32) []columns.ID {
	var ids []columns.ID
	for _, m := range slices.Backward(s.marksAt(path, offset)) {
		if symbol := m.Step().Symbols[m.meant()]; symbol.ID.Asset != "" && !slices.Contains(ids, symbol.ID) {
			ids = append(ids, symbol.ID)
		}
	}
	return ids
}

// References returns each use of the name under the cursor, including those
// through a star and through the views that a star passes it on to.
func (s *Snapshot) References(path string, offset int32, withDefinition bool) []Location {
	var found []Location
	everywhere := func(ids []columns.ID) (symbols []mark) {
		for _, id := range s.withNamesakes(ids...) {
			symbols = appendSymbols(symbols, id, s.sites(mentions, string(id.Asset)))
		}
		return symbols
	}
	for _, m := range s.symbolsMeantAt(path, offset, everywhere) {
		for r := range m.references() {
			if r.Access != facts.ReadRow {
				found = append(found, m.Locate(r.Span))
			}
		}
		if symbol := m.symbol(); withDefinition && symbol.Defined() {
			found = append(found, m.Locate(symbol.Definition))
		}
	}
	return sortedLocations(found)
}

// symbolsMeantAt returns what the name under the cursor stands for in each step. seek finds the physical symbols.
func (s *Snapshot) symbolsMeantAt(path string, offset int32, seek func([]columns.ID) []mark) (symbols []mark) {
	var physical []columns.ID
	for _, m := range s.marksAt(path, offset) {
		step := m.Step()
		slot := step.origin(m.slot)
		if !step.Physical(slot) {
			symbols = append(symbols, mark{Site: m.Site, slot: slot})
		}
		if slot = step.storedAs(slot); step.Physical(slot) && !slices.Contains(physical, step.Symbols[slot].ID) {
			physical = append(physical, step.Symbols[slot].ID)
		}
	}
	return append(symbols, seek(physical)...)
}

// appendSymbols appends the symbol for id of each step that has one.
func appendSymbols(symbols []mark, id columns.ID, sites []Site) []mark {
	for _, site := range sites {
		if slot := site.Step().slotOf(id); slot != columns.NoSlot {
			symbols = append(symbols, mark{Site: site, slot: slot})
		}
	}
	return symbols
}

// references yields those in the step's text to the symbol, or to a copy of it.
func (m mark) references() iter.Seq[facts.Reference] {
	return func(yield func(facts.Reference) bool) {
		step := m.Step()
		for _, r := range step.References {
			if r.Span != (facts.Span{}) && step.origin(r.Symbol) == m.slot && !yield(r) {
				return
			}
		}
	}
}

// withNamesakes returns some columns, and those that stars make of them in other assets, to any depth.
func (s *Snapshot) withNamesakes(ids ...columns.ID) []columns.ID {
	var all []columns.ID
	seen := map[columns.ID]bool{}
	visit := func(id columns.ID) {
		if !seen[id] {
			seen[id], all = true, append(all, id)
		}
	}
	for _, id := range ids {
		visit(id)
	}
	for next := 0; next < len(all); next++ {
		if !all[next].IsColumn() {
			continue
		}
		for _, site := range s.sites(mentions, string(all[next].Asset)) {
			step := site.Step()
			for i := range step.Symbols {
				if symbol := &step.Symbols[i]; symbol.ID.Asset != "" && symbol.Namesake != columns.NoSlot && step.Symbols[step.origin(symbol.Namesake)].ID == all[next] {
					visit(symbol.ID)
				}
			}
		}
	}
	return all
}
