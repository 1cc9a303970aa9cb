package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// impact is what a deletion affects.
type impact struct {
	// held are the things that the database itself ties to what is deleted, and broken its other users.
	// firm are holders that not even a cascade gets past.
	held, firm, broken, unknown []Related
	// certain means that a holder is known to exist when the statement runs.
	certain bool
	visited map[columns.ID]bool
}

// visit reports whether id is new.
func (i *impact) visit(id columns.ID) bool {
	if i.visited == nil {
		i.visited = map[columns.ID]bool{}
	}
	known := i.visited[id]
	i.visited[id] = true
	return !known
}

// spreading says which holders and users of the final state a deletion meets.
type spreading struct {
	loss    facts.Loss
	cascade bool
	entity  func(columns.AssetID) *Entity
	// settled means that the deletion of id has been applied: its holders are dealt with, and its users broken.
	settled func(id columns.ID) bool
	holds   func(holder *Entity) bool
	users   func(id columns.ID) func(use) bool
}

// spread follows a deletion through the final state. It returns all that is lost with it.
func (s *Snapshot) spread(lost []columns.ID, found *impact, how spreading) []columns.ID {
	// A column that is dropped by name takes its copies in child tables along. One that a cascade reaches does not.
	named := map[columns.ID]bool{}
	for _, id := range lost {
		found.visit(id)
		named[id] = true
	}
	table := func(id columns.AssetID) *facts.Asset {
		if entity := how.entity(id); entity != nil {
			return entity.Asset
		}
		return nil
	}
	for next := 0; next < len(lost); next++ {
		id := lost[next]
		if how.entity(id.Asset) == nil || how.settled(id) {
			continue
		}
		holders, partitioned := s.holdersOf(id.Asset, how.entity), table(id.Asset).PartitionedTables(table)
		for _, parent := range partitioned {
			holders = append(holders, s.holdersOf(parent, how.entity)...)
		}
		for _, holder := range holders {
			if !how.holds(holder) {
				continue
			}
			held := holder.HoldsOn(id, partitioned)
			if copied, inherits := s.copyIn(holder, id); inherits && named[id] && (how.loss != facts.Existence || !s.outlivesParents(holder, copied.Key, found)) {
				named[copied] = true
				held = append([]facts.Hold{{On: id, By: copied.Key, Follows: true}}, held...)
			}
			for _, hold := range held {
				reached := columns.ID{Asset: holder.ID, Key: hold.By}
				blocks := !hold.Follows && (how.loss == facts.Existence || how.loss == facts.Typing && hold.Pins)
				goes := how.loss == facts.Existence && (hold.Follows || how.cascade && !hold.Firm) || hold.Follows && reached.IsColumn()
				if hold.Firm && blocks && id.IsColumn() {
					found.firm = append(found.firm, s.describeHold(reached, id))
				} else if !blocks && !goes || found.visited[reached.Whole()] || !found.visit(reached) {
					continue
				}
				if blocks && !hold.Firm {
					found.held = append(found.held, s.describeHold(reached, id))
				}
				if goes {
					lost = append(lost, reached)
				}
			}
		}
	}
	// What belongs to a table that turns out to go anyway holds nothing back.
	if !how.cascade && how.loss == facts.Existence {
		found.held = slices.DeleteFunc(found.held, func(r Related) bool {
			owner := s.Entity(r.ID.Asset).Owner
			return owner != "" && slices.Contains(lost, columns.ID{Asset: owner})
		})
	}
	for _, id := range lost {
		if how.loss == facts.Typing || s.Entity(id.Asset) == nil {
			continue
		}
		keep, among := how.users(id), mentions
		if how.settled(id) {
			among = breaks
		}
		for _, u := range s.usesAmong(among, id, func(u use) bool { return u.Access != facts.ReadRow && keep(u) }) {
			subject := s.subjectOf(u.Site)
			if subject != nil {
				how.entity(subject.ID)
			}
			// What holds it, or goes with it, is accounted for above. What a script makes only for a while holds nothing.
			accounted := subject != nil && (found.visited[columns.ID{Asset: subject.ID}] && how.loss == facts.Existence ||
				!u.broken() && !subject.Gone && how.loss == facts.Existence && (len(subject.HoldsOn(id, nil)) > 0 || slices.Contains(subject.Parents, id.Asset)))
			// Of what migrations made, only a function's body is still text.
			if !accounted && s.standing(u.Site) && (!u.File.History || u.Step().Phase == plugin.Late || u.Step().Repeats && subject == nil) {
				found.broken = append(found.broken, s.describeUse(u))
			}
		}
	}
	return lost
}

// outlivesParents reports whether a child declares a column itself, or has it from a parent that keeps it.
func (s *Snapshot) outlivesParents(child *Entity, key columns.Key, found *impact) bool {
	column, _ := child.ColumnByKey(key)
	return !column.Inherited || slices.ContainsFunc(child.Parents, func(id columns.AssetID) bool {
		theirs, present := s.Entity(id).Column(column.Name)
		return present && !found.visited[columns.ID{Asset: id, Key: theirs.Key}]
	})
}

// holdersOf returns the assets of the final state that may have a hold on one.
func (s *Snapshot) holdersOf(id columns.AssetID, entityOf func(columns.AssetID) *Entity) (holders []*Entity) {
	seen := map[columns.AssetID]bool{}
	for _, site := range s.sites(holds, string(id)) {
		for _, effect := range site.Step().Effects {
			if !seen[effect.Asset.ID] {
				seen[effect.Asset.ID] = true
				if holder := entityOf(effect.Asset.ID); holder != nil && holder.Defined() && !holder.Gone {
					holders = append(holders, holder)
				}
			}
		}
	}
	return holders
}

// copyIn returns the column that a child table has for one of its parent's.
func (s *Snapshot) copyIn(child *Entity, id columns.ID) (columns.ID, bool) {
	if !id.IsColumn() || !slices.Contains(child.Parents, id.Asset) {
		return columns.ID{}, false
	}
	column, present := child.Column(s.Entity(id.Asset).ColumnName(id.Key))
	return columns.ID{Asset: child.ID, Key: column.Key}, present
}

// describeHold points at the place where a holder uses what it holds, or else at its name.
func (s *Snapshot) describeHold(holder, held columns.ID) Related {
	site := s.Entity(holder.Asset).Definition
	related := Related{s.DefinitionOf(holder), s.Phrase(holder) + site.File.whereabouts(), "depends on " + s.Name(held), holder, ViaRead}
	if u, found := site.use(held, func(use) bool { return true }); found {
		if related.Via = s.via(u, held); u.Span != (facts.Span{}) {
			related.Location = u.location()
		}
	}
	if related.File == nil {
		related.Location = site.Locate(facts.Span{})
	}
	return related
}
