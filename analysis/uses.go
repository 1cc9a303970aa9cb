package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// use is one step's reliance on an asset or column.
type use struct {
	Site
	facts.Reference // the one that shows it best
}

func (u use) location() Location { return u.Locate(u.Span) }

func (u use) broken() bool { return u.Status == columns.Unresolved }

// uses returns, for each step that reads or writes id, the first reference that
// keep accepts, preferring one that spells the name out.
func (s *Snapshot) uses(id columns.ID, keep func(use) bool) []use {
	var found []use
	for _, site := range s.sites(mentions, string(id.Asset)) {
		step := site.Step()
		slot := step.slotOf(id)
		if slot == columns.NoSlot {
			continue
		}
		var best use
		for _, reference := range step.References {
			if step.origin(reference.Symbol) != slot || reference.Access == facts.Mention || !keep(use{site, reference}) {
				continue
			}
			reference.Symbol = slot
			if best.File == nil || reference.Access.Named() {
				best = use{site, reference}
			}
			if reference.Access.Named() {
				break
			}
		}
		if best.File != nil {
			found = append(found, best)
		}
	}
	return found
}

// describeUse says who uses something, and how, for a diagnostic's related information.
func (s *Snapshot) describeUse(u use) Related {
	how := "reads it"
	switch {
	case u.Access == facts.ReadStar:
		how = "reads it through a star"
	case u.Access == facts.ReadRow:
		how = "reads it as part of a whole row"
	case u.Access.Writes():
		how = "writes it"
	}
	for _, edge := range u.Step().Edges {
		if edge.Span == u.Span {
			how = "refers to it (" + string(edge.Type) + ")"
		}
	}
	return Related{u.location(), s.describeSite(u.Site), how}
}

func (s *Snapshot) describeSite(site Site) string {
	if subject := s.subjectOf(site); subject != nil {
		return s.describe(columns.ID{Asset: subject.ID})
	}
	return "a statement"
}

// describe names an asset or column together with its kind.
func (s *Snapshot) describe(id columns.ID) string {
	name := s.Label(id)
	if id.IsColumn() {
		return "column " + name
	}
	if name != s.Name(id) {
		name = `"` + name + `"`
	}
	return s.Entity(id.Asset).Kind.Prose() + " " + name
}

// Note returns the latest prose about a column or asset.
func (s *Snapshot) Note(id columns.ID) facts.Note {
	for _, site := range slices.Backward(s.makers(id.Asset)) {
		step := site.Step()
		for _, note := range step.Notes {
			if step.Symbols[note.Symbol].ID == id && step.Until == 0 {
				return note
			}
		}
	}
	return facts.Note{}
}

// Gap is a place that may use something, although that cannot be proved.
type Gap struct {
	Location
	Reason string
}

// Gaps returns the places that may use a column or asset, although that cannot be proved.
func (s *Snapshot) Gaps(id columns.ID) []Gap {
	return s.gaps(s.Entity(id.Asset).Database(), s.word(id))
}

// word returns the name under which a gap would hold a column or asset.
func (s *Snapshot) word(id columns.ID) string {
	entity := s.Entity(id.Asset)
	if id.IsColumn() {
		return entity.ColumnName(id.Key)
	}
	return entity.Name.Word()
}

// gaps returns the standing gaps that hold name, within a database unless that is "".
func (s *Snapshot) gaps(database, name string) []Gap {
	var found []Gap
	for _, word := range []string{name, facts.AnyName} {
		for _, site := range s.sites(mayUse, word) {
			switch {
			case database != "" && site.File.Database != database:
			case site.Index < 0:
				found = append(found, Gap{Location{File: site.File}, site.File.Problem})
			case s.standing(site) && (database != "" || word == name):
				for _, gap := range site.Step().Gaps {
					if slices.Contains(gap.Names, word) {
						found = append(found, Gap{site.Locate(gap.Span), gap.Reason})
					}
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Gap) int { return compareLocations(a.Location, b.Location) })
	return slices.Compact(found)
}
