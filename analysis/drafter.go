package analysis

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// fileCardPrefix starts the ID of a file's card. No path holds a NUL, and no external ID has two in front.
const fileCardPrefix = "\x00\x00"

// drafter turns links into the cards and wires of one diagram.
type drafter struct {
	Diagram
	s      *Snapshot
	cards  map[columns.AssetID]*Card
	rows   map[columns.ID]*Row
	wires  map[[2]columns.ID]*Wire
	types  map[columns.ID]string
	linked [2]map[columns.ID][]Link
}

func newDrafter(s *Snapshot) *drafter {
	return &drafter{
		s: s, cards: map[columns.AssetID]*Card{}, rows: map[columns.ID]*Row{},
		wires: map[[2]columns.ID]*Wire{}, types: map[columns.ID]string{}, linked: [2]map[columns.ID][]Link{{}, {}},
	}
}

// drawnAs lets a table stand for its constraints, indexes and triggers.
func (d *drafter) drawnAs(id columns.ID) columns.ID {
	if owner := d.s.Entity(id.Asset).Owner; owner != "" && d.s.Entity(owner) != nil {
		return columns.ID{Asset: owner}
	}
	return id
}

// links is Neighbours, with each far end on a card.
func (d *drafter) links(id columns.ID, direction Direction) []Link {
	links, known := d.linked[direction][id]
	if known || strings.HasPrefix(string(id.Asset), fileCardPrefix) {
		return links
	}
	for _, link := range d.s.Neighbours(id, direction) {
		if link.To.Asset == "" {
			link.To.Asset = columns.AssetID(fileCardPrefix + link.At.File.Path)
		} else if table := d.drawnAs(link.To); table != link.To {
			link.To, link.Via = table, string(d.s.Entity(link.To.Asset).Kind)
		}
		if link.To != id && link.To != id.Whole() && !d.contains(link.To, id) {
			links = append(links, link)
		}
	}
	d.linked[direction][id] = links
	return links
}

// contains reports whether container only groups an asset, as its schema does. That is no lineage.
func (d *drafter) contains(container, id columns.ID) bool {
	return slices.ContainsFunc(d.s.Entity(id.Asset).Holds, func(hold facts.Hold) bool { return hold.Container && hold.On.Asset == container.Asset })
}

// shaping returns the columns that filter, join, group or sort the rows of an asset.
func (d *drafter) shaping(id columns.ID) (links []Link) {
	for _, site := range d.s.makers(id.Asset) {
		if d.s.Counts(site) {
			links = append(links, d.s.columnInputs(site, id)...)
		}
	}
	d.s.nameLinks(id, links)
	return slices.DeleteFunc(links, func(link Link) bool { return link.Role == columns.Rows || link.To.Asset == id.Asset })
}

// columnsOf returns an asset's listed columns, and then those known only from their uses.
func (d *drafter) columnsOf(asset columns.AssetID) (ids []columns.ID) {
	entity, listed := d.s.Entity(asset), map[columns.Key]bool{columns.Rowset: true}
	add := func(key columns.Key) {
		if !listed[key] {
			listed[key], ids = true, append(ids, columns.ID{Asset: asset, Key: key})
		}
	}
	for _, column := range entity.Columns {
		add(column.Key)
	}
	if !entity.Open && entity.Name.Space != facts.Routine {
		return ids
	}
	for _, site := range d.s.sites(mentions, string(asset)) {
		for _, symbol := range site.Step().Symbols {
			if symbol.ID.Asset == asset && d.s.Counts(site) {
				add(symbol.ID.Key)
			}
		}
	}
	return ids
}

// choose gives an asset or file a card, and reports whether it has one.
func (d *drafter) choose(asset columns.AssetID) bool {
	if d.cards[asset] != nil {
		return true
	}
	if len(d.Cards) == MaxCards {
		d.Cut = true
		return false
	}
	id := columns.ID{Asset: asset}
	card := &Card{ID: id}
	if path, isFile := strings.CutPrefix(string(asset), fileCardPrefix); isFile && d.s.File(path) != nil {
		card.Name, card.Kind = path, "file"
	} else if card.Entity = d.s.Entity(asset); card.Entity != nil {
		card.Name, card.Kind, card.Comment = d.s.Label(id), card.Entity.Kind, d.s.Note(id).Comment
		card.At, card.Missing, card.Gaps = d.s.DefinitionOf(id), card.Entity.Gone, d.s.Gaps(id)
		card.Unresolved = d.unresolved(id)
	} else {
		return false
	}
	d.cards[asset], d.rows[id], d.Cards = card, &card.Row, append(d.Cards, card)
	return true
}

func (d *drafter) unresolved(id columns.ID) bool {
	return slices.ContainsFunc(d.s.makers(id.Asset), func(site Site) bool { return d.s.Counts(site) && site.Step().unresolved(id) })
}

// row returns the row of a chosen card, and adds it if need be.
func (d *drafter) row(id columns.ID) *Row {
	if row := d.rows[id]; row != nil {
		return row
	}
	card, writers := d.cards[id.Asset], d.s.valueWriters(id)
	column, _ := card.Entity.ColumnByKey(id.Key)
	row := &Row{
		ID: id, Name: card.Entity.ColumnName(id.Key), Type: column.Type, Comment: d.s.Note(id).Comment,
		At: d.s.DefinitionOf(id), Missing: !card.Missing && !d.s.exists(id), Unresolved: d.unresolved(id),
	}
	if row.Type == "" {
		row.Type = d.s.copiedType(writers, d.types)
	}
	for _, writer := range writers {
		for _, expression := range writer.Expressions {
			if expression.Category != columns.CategoryDirect && expression.Category != columns.CategoryWildcard {
				row.Expressions = append(row.Expressions, expression.Location)
			}
		}
	}
	d.rows[id], card.Columns = row, append(card.Columns, row)
	return row
}

// draw gives the chosen cards their rows and wires.
func (d *drafter) draw(traced []directedLink) {
	assets := slices.DeleteFunc(slices.Clone(d.Cards), func(card *Card) bool { return card.Entity == nil })
	for _, card := range assets {
		for _, id := range d.columnsOf(card.ID.Asset) {
			d.row(id)
		}
	}
	for _, root := range d.Roots {
		if d.row(root); root.IsColumn() {
			card := d.cards[root.Asset]
			card.Gaps = sortedGaps(append(card.Gaps, d.s.Gaps(root)...))
		}
	}
	// A trace may pass through columns that have been dropped since.
	for _, link := range traced {
		if d.cards[link.To.Asset] != nil {
			d.row(link.To)
		}
	}
	for _, card := range assets {
		d.connect(&card.Row, Upstream, slices.Concat(d.links(card.ID, Upstream), d.shaping(card.ID)))
		d.connect(&card.Row, Downstream, d.links(card.ID, Downstream))
		for _, row := range card.Columns {
			d.connect(row, Upstream, d.links(row.ID, Upstream))
			d.connect(row, Downstream, d.links(row.ID, Downstream))
		}
	}
	for _, link := range traced {
		if wire := d.wires[link.ends()]; wire != nil {
			wire.Traced = true
		}
	}
}

func (d *drafter) connect(row *Row, direction Direction, links []Link) {
	var outside []columns.AssetID
	for _, link := range links {
		if d.cards[link.To.Asset] == nil {
			outside = append(outside, link.To.Asset)
			continue
		}
		// What nothing defines is placed where it is first used.
		if far := d.row(link.To); far.At.File == nil {
			far.At = link.At
		}
		if row.At.File == nil {
			row.At = link.At
		}
		ends := directedLink{link, direction}.ends()
		wire := d.wires[ends]
		if wire == nil {
			wire = &Wire{From: ends[0], To: ends[1], Role: link.Role, Status: link.Status}
			d.wires[ends], d.Wires = wire, append(d.Wires, wire)
		}
		wire.add(link)
	}
	slices.Sort(outside)
	row.Outside[direction] = slices.Compact(outside)
}

func (w *Wire) add(link Link) {
	w.Role, w.Status = min(w.Role, link.Role), max(w.Status, link.Status)
	if !slices.Contains(w.Via, link.Via) {
		w.Via = append(w.Via, link.Via)
	}
	// Any other way of reading says more than these.
	if len(w.Via) > 1 {
		w.Via = slices.DeleteFunc(w.Via, func(via string) bool { return via == columns.Rows.String() })
	}
	if len(w.Via) > 1 && !w.Writes() {
		w.Via = slices.DeleteFunc(w.Via, func(via string) bool { return via == ViaRead })
	}
}
