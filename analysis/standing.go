package analysis

import (
	"cmp"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// Counts reports whether a step says anything about the final state. A dropped
// or replaced view does not, nor does the down part of a migration. A dropped
// table's definition does, as does a view that its script runs first: rows may have been copied on.
func (s *Snapshot) Counts(site Site) bool {
	if site.File.History && site.Step().Until != 0 {
		return false
	}
	subject := s.subjectOf(site)
	if subject == nil || !subject.Defined() {
		return true
	}
	return subject.Definition.sameStatement(site) && !subject.leavesNothing() || !site.File.History && s.servesItsScript(site, subject)
}

// leavesNothing reports whether it is dropped with no trace of what it read.
func (e *Entity) leavesNothing() bool {
	return e.Gone && e.Kind != facts.Table && e.Definition.Step().Until == 0 && e.Name.Space != facts.Temporary
}

// servesItsScript reports whether a script runs a definition before it drops or replaces it, perhaps through other views, functions or triggers.
func (s *Snapshot) servesItsScript(definition Site, helper *Entity) bool {
	makers := s.makers(helper.ID)
	replacement := slices.IndexFunc(makers, func(site Site) bool {
		return compareSites(site, definition) > 0 && !site.sameStatement(definition) && s.subjectOf(site) == helper
	})
	meanwhile := func(site Site) bool {
		return compareSites(site, definition) > 0 && (replacement < 0 || compareSites(site, makers[replacement]) < 0)
	}
	// A function's body is bound to the final state, where a dropped helper is missing.
	inScript := func(u use) bool {
		return u.File.sameSequence(definition.File) && (!u.broken() || u.Step().Phase == plugin.Late)
	}
	reached := []columns.AssetID{helper.ID}
	seen := map[columns.AssetID]bool{helper.ID: true}
	for ; len(reached) > 0; reached = reached[1:] {
		id := columns.ID{Asset: reached[0]}
		for _, u := range s.uses(id, inScript) {
			user := s.subjectOf(u.Site)
			// A view or function runs it only when it is used itself, and a table also then, if it keeps it as a default or trigger.
			lazy := user != nil && (user.Kind == facts.View || user.Name.Space == facts.Routine)
			if !lazy && meanwhile(u.Site) {
				return true
			}
			if lazy || user != nil && user.HoldsOn(id, nil) != nil {
				if next := cmp.Or(user.Owner, user.ID); !seen[next] {
					seen[next], reached = true, append(reached, next)
				}
			}
		}
	}
	return false
}

// standing reports whether a step will run or be used again, so that taking
// away what it uses breaks it. A past migration's own statements will not.
func (s *Snapshot) standing(site Site) bool {
	if !s.Counts(site) {
		return false
	}
	if !site.File.History || site.Step().Repeats || site.Step().Phase == plugin.Late && site.Step().Subject != columns.NoSlot {
		return true
	}
	subject := s.subjectOf(site)
	return subject != nil && !subject.Gone && subject.Kind != facts.Table
}
