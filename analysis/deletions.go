package analysis

import (
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// deletionCheck finds what the DROP and RENAME statements of one file do to the
// rest of the workspace.
type deletionCheck struct {
	*Snapshot
	file *File
	// replaced holds the names that the script has dropped or redefined so far.
	replaced    map[facts.Name]bool
	watched     map[string]struct{}
	diagnostics []Diagnostic
}

func checkDeletions(s *Snapshot, file *File) deletionCheck {
	c := deletionCheck{Snapshot: s, file: file}
	if !slices.ContainsFunc(file.Steps, func(step Step) bool { return len(step.Deletions) > 0 }) {
		return c
	}
	c.replaced, c.watched = map[facts.Name]bool{}, map[string]struct{}{}
	for i, step := range file.Steps {
		for _, effect := range step.Effects {
			if effect.Gone || step.Subject != columns.NoSlot {
				c.replaced[effect.Name] = true
			}
		}
		var found impact
		for n, deletion := range step.Deletions {
			c.check(Site{file, i}, deletion, &found)
			if n+1 == len(step.Deletions) || step.Deletions[n+1].Span != deletion.Span {
				c.report(Site{file, i}, deletion, found)
				found = impact{}
			}
		}
	}
	return c
}

func (c *deletionCheck) watch(id columns.AssetID) *Entity {
	c.watched[string(id)] = struct{}{}
	return c.Entity(id)
}

func (c *deletionCheck) check(at Site, deletion facts.Deletion, found *impact) {
	step := at.Step()
	target := step.Symbols[deletion.Target]
	lost := append([]columns.ID{target.ID}, deletion.Followers...)
	for _, id := range deletion.Holders {
		if c.watch(id.Asset) != nil && found.visit(id) {
			found.certain = found.certain || !deletion.Conditional && !c.mayBeGone(id, at)
			found.held = append(found.held, c.describeHolder(id, target.ID, at))
			if deletion.Cascade {
				lost = append(lost, id)
			}
		}
	}
	if step.Until != 0 {
		return // no other file sees what this statement does
	}
	// Others see a deletion that is applied, so their references to it are broken by now.
	applied := func(id columns.ID) bool {
		return c.file.History || c.file.sameSequence(c.Entity(id.Asset).Definition.File)
	}
	lost = c.spread(lost, found, spreading{
		loss: deletion.Loss, cascade: deletion.Cascade, entity: c.watch, settled: applied,
		holds: func(holder *Entity) bool {
			return !c.file.sameSequence(holder.Definition.File) && !c.droppedFirst(holder)
		},
		users: func(id columns.ID) func(use) bool {
			name, recreated := c.formerName(at, id), c.recreation(at, id)
			return func(u use) bool {
				switch subject := c.subjectOf(u.Site); {
				case u.sameStatement(at), recreated.serves(u, id):
					return false
				case deletion.Loss == facts.Naming && u.Step().Yields > 0 && u.Step().Phase != plugin.Late: // the database renames it there too
					return false
				case c.file.sameSequence(u.File): // a later statement of the script has an error of its own, and a helper that it drops is done
					return u.broken() && subject != nil && !subject.leavesNothing() && (!id.IsColumn() || u.Step().Symbols[u.Symbol].Name == name)
				case applied(id):
					return u.broken() && (!id.IsColumn() || u.Step().Symbols[u.Symbol].Name == name)
				case deletion.Loss == facts.Naming && c.usesOtherName(u, id, name): // as after a table is loaded and swapped in
					return false
				default:
					return (subject == nil || !c.droppedFirst(subject)) && (deletion.Loss != facts.Naming || u.Access.Named())
				}
			}
		},
	})
	for _, id := range lost {
		entity := c.Entity(id.Asset)
		if entity == nil || deletion.Loss == facts.Typing || c.recreation(at, id).Asset != nil {
			continue
		}
		name := c.formerName(at, id)
		c.watched[name], c.watched[string(entity.Name.ExternalID(c.file.Database))] = struct{}{}, struct{}{}
		if !applied(id) || id.IsColumn() || len(c.called(c.file.Database, entity.Name)) == 0 {
			for _, gap := range c.gaps(c.file.Database, name) {
				found.unknown = append(found.unknown, Related{Location: gap.Location, Who: gap.Reason})
			}
		}
	}
}

// usesOtherName reports whether a use of a relation does not call it by its former name.
func (c *deletionCheck) usesOtherName(u use, id columns.ID, former string) bool {
	symbol := u.Step().Symbols[u.Symbol]
	return c.Entity(id.Asset).Name.Space == facts.Relation && symbol.Kind == facts.AssetSymbol && !strings.HasSuffix("."+symbol.Name, "."+former)
}

// mayBeGone reports whether a step whose effects are not all known lies between a holder's definition and a site.
func (c *deletionCheck) mayBeGone(holder columns.ID, at Site) bool {
	c.watched[opaqueKey] = struct{}{}
	made := c.makers(holder.Asset)
	return slices.ContainsFunc(c.sites(opaque, opaqueKey), func(site Site) bool {
		return site.File.sameSequence(at.File) && site.Step().Phase != plugin.Late && compareSites(site, at) < 0 && (len(made) == 0 || compareSites(made[0], site) < 0)
	})
}

// formerName returns what an asset or column was called when a statement took it away.
func (c *deletionCheck) formerName(at Site, id columns.ID) string {
	if slot := at.Step().slotOf(id); slot != columns.NoSlot && id.IsColumn() {
		return at.Step().Symbols[slot].Name
	}
	for _, effect := range at.Step().Effects {
		if effect.Gone && effect.Asset.ID == id.Asset && !id.IsColumn() {
			return effect.Name.Word()
		}
	}
	return c.word(id)
}

func (c *deletionCheck) droppedFirst(subject *Entity) bool {
	if c.replaced[subject.Name] || subject.Owner == "" {
		return c.replaced[subject.Name]
	}
	owner := c.watch(subject.Owner)
	return owner != nil && c.replaced[owner.Name]
}

// recreation is what a script makes, further down, under a name that it drops.
type recreation struct{ *facts.Asset }

func (c *deletionCheck) recreation(at Site, id columns.ID) (found recreation) {
	if c.file.History {
		return found
	}
	name := c.Entity(id.Asset).Name
	for _, site := range c.sites(names, string(name.ExternalID(c.file.Database))) {
		if site.File != c.file || site.Index <= at.Index {
			continue
		}
		for _, effect := range site.Step().Effects {
			if effect.Name == name {
				if found.Asset = effect.Asset; effect.Gone {
					found.Asset = nil
				}
			}
		}
	}
	if found.Asset != nil && id.IsColumn() && !found.has(c.Entity(id.Asset).ColumnName(id.Key)) {
		found.Asset = nil
	}
	return found
}

func (r recreation) has(column string) bool {
	_, present := r.Column(column)
	return present || r.Open
}

// serves reports whether the new asset has every column that a user of the old one reads.
func (r recreation) serves(u use, id columns.ID) bool {
	return r.Asset != nil && (id.IsColumn() || !slices.ContainsFunc(u.Step().Symbols, func(symbol facts.Symbol) bool {
		return symbol.ID.Asset == id.Asset && symbol.ID.IsColumn() && !r.has(symbol.Name)
	}))
}

// describeHolder points at the place where a holder, as it stood before a
// statement, uses the target, or else at its name.
func (c *deletionCheck) describeHolder(holder, target columns.ID, before Site) Related {
	related := Related{Location: before.Locate(facts.Span{}), Who: c.Phrase(holder), ID: holder}
	for _, site := range c.makers(holder.Asset) {
		step := site.Step()
		slot := step.slotOf(holder)
		if slot == columns.NoSlot || !step.Symbols[slot].Defined() || len(step.Deletions) > 0 || compareSites(site, before) > 0 ||
			step.Until != 0 && site.File != before.File {
			continue
		}
		related.Location, related.How = site.Locate(step.Symbols[slot].Definition), ""
		slot = step.slotOf(target)
		if i := slices.IndexFunc(step.References, func(r facts.Reference) bool { return r.Symbol == slot && r.Span != facts.Span{} }); i >= 0 {
			related.Location, related.How = site.Locate(step.References[i].Span), "depends on "+c.Name(target)
		}
	}
	return related
}

func (c *deletionCheck) report(at Site, deletion facts.Deletion, found impact) {
	location := at.Locate(deletion.Span)
	name, verb := location.Text(), "drop"
	if deletion.Loss == facts.Typing {
		verb = "change the type of"
	}
	add := func(severity facts.Severity, code facts.Code, related []Related, format string) {
		if len(related) > 0 && !slices.Contains(at.Step().Ignores, code) {
			related = uniqueRelated(related)
			message := fmt.Sprintf(format, name, summarise(related))
			c.diagnostics = append(c.diagnostics, Diagnostic{location, severity, code, message, related, nil, nil})
		}
	}
	if len(found.firm) > 0 {
		found.held, deletion.Cascade = found.firm, false
	}
	switch {
	case deletion.Cascade:
		add(facts.Info, facts.DeleteCascades, found.held, "dropping %s also drops %s")
	case found.certain:
		add(facts.Error, facts.DeleteBlocked, found.held, "PostgreSQL refuses to "+verb+" %s, because of %s")
	default:
		add(facts.Warning, facts.DeleteBlocked, found.held, "PostgreSQL would refuse to "+verb+" %s, because of %s")
	}
	if deletion.Loss == facts.Naming {
		add(facts.Warning, facts.DeleteBreaks, found.broken, "renaming %s breaks %s")
	} else {
		add(facts.Warning, facts.DeleteBreaks, found.broken, "dropping %s breaks %s")
	}
	add(facts.Hint, facts.DeleteUnknown, found.unknown, "%s may still be in use by %s")
}

func uniqueRelated(related []Related) []Related {
	slices.SortStableFunc(related, func(a, b Related) int { return compareLocations(a.Location, b.Location) })
	return slices.CompactFunc(related, func(a, b Related) bool { return a.Location == b.Location && a.Who == b.Who })
}

// summarise names the first few related places, since some editors show nothing but the message.
func summarise(related []Related) string {
	const shown = 3
	var parts []string
	for _, r := range related[:min(len(related), shown)] {
		parts = append(parts, r.Who+" ("+r.Place()+")")
	}
	if more := len(related) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}
