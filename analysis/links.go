package analysis

import (
	"cmp"
	"context"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Link is one direct dependency, seen from the end that was asked about.
type Link struct {
	From columns.ID
	// To is zero when the dependent is a statement that defines and writes nothing.
	To   columns.ID
	Name string // To's, or the statement's file
	// Via is a role, an edge type, ViaRead or ViaWrite.
	Via    string
	Role   columns.Role // Rows where Via is no role
	Status columns.Status
	// At is where the dependent names its dependency.
	At    Location
	Depth int
}

// The ways in which a statement that fills no column depends on something.
const (
	ViaRead  = "read"
	ViaWrite = "write"
)

// Direction is a way to walk the graph.
type Direction uint8

// The directions.
const (
	Upstream   Direction = iota // towards dependencies
	Downstream                  // towards dependents
)

// Neighbours returns the direct dependencies or dependents of a column or asset.
func (s *Snapshot) Neighbours(id columns.ID, direction Direction) []Link {
	var links []Link
	if direction == Upstream {
		for _, site := range s.makers(id.Asset) {
			links = append(links, s.inputsAt(site, id)...)
		}
		links = append(links, s.heldBy(id, links)...)
	} else {
		for _, u := range s.uses(id, func(u use) bool { return !u.broken() || !s.exists(id) || !s.Entity(id.Asset).Defined() }) {
			links = append(links, s.dependentsAt(u, id)...)
		}
		links = append(append(links, s.holding(id, links)...), s.filledBy(id)...)
	}
	links = append(links, s.claimed(id, direction, links)...)
	for i := range links {
		if links[i].From = id; links[i].To.Asset == "" {
			links[i].Name = links[i].At.File.Path
		} else {
			links[i].Name = s.Name(links[i].To)
		}
	}
	return links
}

// Walk returns each neighbour once, up to a depth; 0 means any. keep, if set,
// picks the links to list and follow.
func (s *Snapshot) Walk(ctx context.Context, starts []columns.ID, direction Direction, depth int, keep func(Link) bool) ([]Link, error) {
	neighbours := func(id columns.ID) []Link {
		return slices.DeleteFunc(s.Neighbours(id, direction), func(link Link) bool { return keep != nil && !keep(link) })
	}
	follow := func(link Link) (columns.ID, bool) { return link.To, link.To.Asset != "" }
	type listing struct {
		to  columns.ID
		at  Location
		via string
	}
	var links []Link
	firstDepth, listed := map[columns.ID]int{}, map[listing]bool{}
	for distance, link := range graph.Walk(starts, depth, neighbours, follow) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		key := listing{to: link.To, via: link.Via}
		if link.To.Asset == "" {
			key.at = link.At
		} else if firstDepth[link.To] == 0 {
			firstDepth[link.To] = distance
		}
		if link.Depth = distance; !listed[key] && (link.To.Asset == "" || firstDepth[link.To] == distance) {
			listed[key] = true
			links = append(links, link)
		}
	}
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Or(cmp.Compare(a.Depth, b.Depth), cmp.Compare(a.Name, b.Name)) })
	return links, nil
}

func assetsOf(links []Link) map[columns.AssetID]bool {
	assets := make(map[columns.AssetID]bool, len(links))
	for _, link := range links {
		assets[link.To.Asset] = true
	}
	return assets
}

// holding returns the dependents that no query accounts for, such as a column of a type, or a partition's copy of a column.
func (s *Snapshot) holding(id columns.ID, known []Link) (links []Link) {
	linked := assetsOf(known)
	for _, holder := range s.holdersOf(id.Asset, s.Entity) {
		if linked[holder.ID] || !id.IsColumn() && (holder.ID == id.Asset || holder.Owner == id.Asset) {
			continue
		}
		held := holder.HoldsOn(id, nil)
		if copied, inherits := s.copyIn(holder, id); inherits {
			held = append(held, facts.Hold{By: copied.Key})
		}
		for _, hold := range held {
			to := columns.ID{Asset: holder.ID, Key: hold.By}
			if !slices.ContainsFunc(links, func(link Link) bool { return link.To == to }) {
				links = append(links, Link{To: to, Via: ViaRead, Role: columns.Rows, At: s.describeHold(to, id).Location})
			}
		}
	}
	return links
}

// filledBy returns the tables that an artifact fills.
func (s *Snapshot) filledBy(id columns.ID) (links []Link) {
	if !s.IsArtifact(id) {
		return nil
	}
	for _, step := range s.Entity(id.Asset).Definition.File.Steps {
		for _, operation := range step.Operations {
			if len(operation.Inputs) > 0 && step.Symbols[operation.Inputs[0]].ID == id {
				links = append(links, roleLink(step.Symbols[operation.Outputs[0]].ID, columns.Value, columns.Verified, s.DefinitionOf(id)))
			}
		}
	}
	return links
}

// heldBy is the reverse of holding. For a table it includes what its constraints, defaults and triggers hold.
func (s *Snapshot) heldBy(id columns.ID, known []Link) (links []Link) {
	linked, entity := assetsOf(known), s.Entity(id.Asset)
	holders := []*Entity{entity}
	if id.Key == columns.Rowset {
		holders = append(holders, slices.DeleteFunc(s.holdersOf(id.Asset, s.Entity), func(part *Entity) bool { return part.Owner != id.Asset })...)
	}
	for _, holder := range holders {
		for _, hold := range holder.Holds {
			held := s.Entity(hold.On.Asset)
			if held == nil || hold.Doubtful || held.Owner != "" || linked[held.ID] || held.ID == id.Asset || id.Key != columns.Rowset && hold.By != id.Key {
				continue
			}
			linked[held.ID] = true
			at := s.describeHold(columns.ID{Asset: holder.ID, Key: hold.By}, hold.On.Whole()).Location
			links = append(links, Link{To: hold.On.Whole(), Via: ViaRead, Role: columns.Rows, At: at})
		}
	}
	return links
}

func roleLink(to columns.ID, role columns.Role, status columns.Status, at Location) Link {
	return Link{To: to, Via: role.String(), Role: role, Status: status, At: at}
}

// strongest returns the strongest role among the inputs that match.
func strongest(inputs []columns.Dependency, matches func(columns.Slot) bool) (role columns.Role, found bool) {
	role = columns.Rows
	for _, input := range inputs {
		if matches(input.Source) {
			role, found = min(role, input.Role), true
		}
	}
	return role, found
}

// within returns a test for the slots that are id or, if id is an asset, any part of it.
func (b *Bound) within(id columns.ID) func(columns.Slot) bool {
	if id.Key != columns.Rowset {
		wanted := b.slotOf(id)
		return func(slot columns.Slot) bool { return slot == wanted }
	}
	return func(slot columns.Slot) bool { return b.Symbols[slot].ID.Asset == id.Asset }
}

// dependentsAt returns what one step makes of a column or asset that it uses.
func (s *Snapshot) dependentsAt(u use, id columns.ID) (links []Link) {
	if !s.Counts(u.Site) {
		return nil
	}
	step, subject := u.Step(), s.subjectOf(u.Site)
	if definesArtifact(u.Site) {
		to := columns.ID{Asset: subject.ID}
		for _, edge := range step.Edges {
			if edge.Target == u.Symbol && to != id {
				links = append(links, Link{To: to, Via: string(edge.Type), Role: columns.Rows, At: u.Locate(edge.Span)})
			}
		}
		if links == nil && to != id { // by a file path, which is no edge
			links = []Link{{To: to, Via: ViaRead, Role: columns.Rows, At: u.location()}}
		}
		return links
	}

	// What reaches no stored column still makes the statement itself a dependent.
	statement := Link{Via: ViaRead, Role: columns.Rows, Status: u.Status, At: u.location()}
	if u.Access.Writes() {
		statement.Via = ViaWrite
	}
	matches := step.within(id)
	for _, output := range step.outputsNear(id) {
		role, reached := strongest(output.inputs, matches)
		target, i := step.Symbols[output.target].ID, -1
		if id.Key == columns.Rowset {
			target = target.Whole()
			i = slices.IndexFunc(links, func(l Link) bool { return l.To == target })
		}
		switch {
		case !reached:
		case target.Asset == "" || target == id || target == id.Whole():
			if role < statement.Role && !u.Access.Writes() {
				statement.Via, statement.Role = role.String(), role
			}
		case !s.exists(target) && (subject == nil || !subject.Gone) && !s.Entity(target.Asset).Gone:
			// The column was filled once, and has been dropped since.
		case i < 0:
			links = append(links, roleLink(target, role, max(u.Status, min(output.status, columns.Inferred)), statement.At))
		case role < links[i].Role:
			links[i].Via, links[i].Role = role.String(), role
		}
	}
	// A function or artifact depends on all that it uses, whatever else it writes with it.
	covered := len(links) > 0 && (subject == nil || subject.Name.Space != facts.Routine && subject.Name.Space != facts.URN || assetsOf(links)[subject.ID])
	if covered || !s.standing(u.Site) || subject != nil && (subject.ID == id.Asset || id == columns.ID{Asset: subject.Owner}) {
		return links
	}
	if subject != nil {
		statement.To.Asset = subject.ID
	}
	return append(links, statement)
}

// inputsAt returns what one step puts into a column or asset.
func (s *Snapshot) inputsAt(site Site, id columns.ID) (links []Link) {
	step := site.Step()
	if !s.Counts(site) {
		return nil
	}
	if id.Key != columns.Rowset {
		return s.columnInputs(site, id)
	}
	if step.Subject != columns.NoSlot && step.Symbols[step.Subject].ID == id {
		for _, edge := range step.Edges {
			link := Link{To: step.Symbols[edge.Target].ID, Via: string(edge.Type), Role: columns.Rows, At: site.Locate(edge.Span)}
			if !edge.Resolved {
				link.Status = columns.Unresolved
			}
			links = append(links, link)
		}
	}
	slot := step.slotOf(id)
	for _, operation := range step.Operations {
		if !slices.Contains(operation.Outputs, slot) {
			continue
		}
		for _, input := range operation.Inputs {
			role, source := columns.Rows, step.Symbols[input].ID
			for _, output := range step.outputs() {
				if step.Symbols[output.target].ID.Asset == id.Asset {
					reaching, _ := strongest(output.inputs, step.within(source))
					role = min(role, reaching)
				}
			}
			links = append(links, roleLink(source, role, columns.Verified, site.firstMention(input)))
		}
	}
	return links
}

// columnInputs returns the physical inputs of a column or marker in one step.
func (s *Snapshot) columnInputs(site Site, id columns.ID) (links []Link) {
	step := site.Step()
	slot, passedOn := step.slotOf(id), false
	if id.IsColumn() && (slot == columns.NoSlot || len(step.Derivations.Of(slot)) == 0) {
		// A name read through a star over one open relation is that relation's column.
		if _, listed := s.Entity(id.Asset).ColumnByKey(id.Key); !listed {
			slot, passedOn = step.slotOf(columns.ID{Asset: id.Asset, Key: columns.Wildcard}), true
		}
	}
	output := step.output(slot)
	for _, input := range output.inputs {
		source, status := step.Symbols[input.Source].ID, output.status
		if passedOn && len(output.inputs) == 1 && source.Key == columns.Wildcard {
			source.Key, status = id.Key, columns.Inferred
		}
		links = append(links, roleLink(source, input.Role, status, site.firstMention(input.Source)))
	}
	return links
}

// firstMention returns where a step first names a symbol, or else the step's start.
func (s Site) firstMention(slot columns.Slot) Location {
	for reference := range s.Step().referencesTo(s.Step().origin(slot)) {
		if reference.Symbol == slot {
			return s.Locate(reference.Span)
		}
	}
	return s.Locate(facts.Span{})
}
