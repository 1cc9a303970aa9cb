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

// use returns a step's first reference to id that keep accepts, preferring one that spells the name out.
func (s Site) use(id columns.ID, keep func(use) bool) (best use, found bool) {
	step := s.Step()
	slot := step.slotOf(id)
	if slot == columns.NoSlot {
		return best, false
	}
	for reference := range step.referencesTo(slot) {
		if reference.Access == facts.Mention {
			continue
		}
		reference.Symbol = slot
		if candidate := (use{s, reference}); keep(candidate) && (!found || reference.Access.Named()) {
			if best, found = candidate, true; reference.Access.Named() {
				break
			}
		}
	}
	return best, found
}

// uses returns the use of id by each step that has one.
func (s *Snapshot) uses(id columns.ID, keep func(use) bool) []use {
	return s.usesAmong(mentions, id, keep)
}

func (s *Snapshot) usesAmong(kind indexKind, id columns.ID, keep func(use) bool) (all []use) {
	for _, site := range s.sites(kind, string(id.Asset)) {
		if u, found := site.use(id, keep); found {
			all = append(all, u)
		}
	}
	return all
}

// via returns the edge type or the strongest role by which a step uses id.
func (s *Snapshot) via(u use, id columns.ID) string {
	for _, edge := range u.Step().Edges {
		if edge.Span == u.Span {
			return string(edge.Type)
		}
	}
	if u.Access.Writes() {
		return ViaWrite
	}
	best, matches := columns.Rows, u.Step().within(id)
	for _, output := range u.Step().outputsNear(id) {
		role, _ := strongest(output.inputs, matches)
		best = min(best, role)
	}
	if best == columns.Rows {
		return ViaRead
	}
	return best.String()
}

// describeUse says who uses something, and how.
func (s *Snapshot) describeUse(u use) Related {
	related := Related{Location: u.location(), Who: "a statement", How: "reads it", Via: s.via(u, u.Step().Symbols[u.Symbol].ID)}
	switch id := u.Step().Symbols[u.Symbol].ID; {
	case s.Entity(id.Asset).Name.Space >= facts.URN && !id.IsColumn():
		related.How = "refers to it (" + related.Via + ")"
	case u.Access == facts.ReadStar && s.Entity(id.Asset).Name.Space != facts.URN:
		related.How = "reads it through a star"
	case u.Access.Writes():
		related.How = "writes it"
	case u.Access == facts.Describe:
		related.Who, related.How = "documentation", "describes it"
	case u.Access == facts.Check:
		related.Who, related.How = "a test", "checks it"
	case classOf(s.Entity(id.Asset).Asset) == RoutineClass:
		related.How = "calls it"
	}
	if subject := s.subjectOf(u.Site); subject != nil {
		related.ID = columns.ID{Asset: subject.ID}
		related.Who = s.Phrase(related.ID) + u.File.whereabouts()
	}
	return related
}

// Phrase names an asset or column together with its kind.
func (s *Snapshot) Phrase(id columns.ID) string {
	name := s.Label(id)
	if id.IsColumn() {
		return s.ColumnKind(id) + " " + name
	}
	if s.Entity(id.Asset).Owner != "" {
		return name
	}
	if name != s.Name(id) {
		name = `"` + name + `"`
	}
	return s.Entity(id.Asset).Kind.Prose() + " " + name
}

// ColumnKind returns what a column is called where it is.
func (s *Snapshot) ColumnKind(id columns.ID) string {
	if s.Entity(id.Asset).Name.Space == facts.URN {
		return "field"
	}
	return "column"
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
