package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// readership is what the standing statements do with one relation itself, leaving its parents and children aside.
type readership struct {
	// read means that something other than its own definition and parts reads it.
	read, written bool
	columns       map[string]columnReadership // by name
	// published holds the parts that hand the table to something outside the workspace.
	published []Gap
	// passed holds the uses of a whole row whose fate is not known, as when a trigger sends it off.
	passed []Gap
}

type columnReadership struct {
	read, written bool
	// parts are the table's own constraints and indexes that name the column, and would go along with it.
	parts []columns.ID
}

func (s *Snapshot) readershipOf(entity *Entity) *readership {
	found := &readership{columns: make(map[string]columnReadership, len(entity.Columns))}
	for _, site := range s.sites(mentions, string(entity.ID)) {
		if subject := s.subjectOf(site); s.standing(site) && (subject == nil || !s.shadowed(subject)) {
			found.add(site, subject, entity)
		}
	}
	// Holds outlast the statements that made them, such as a past migration's generated column.
	for _, holder := range s.holdersOf(entity.ID, s.Entity) {
		own := holder.ID == entity.ID || holder.Owner == entity.ID || slices.Contains(holder.Parents, entity.ID)
		for _, hold := range holder.Holds {
			switch {
			case hold.Container && holder.Owner == entity.ID:
				found.published = append(found.published, Gap{Location: s.DefinitionOf(columns.ID{Asset: holder.ID}), Reason: "a " + holder.Kind.Prose() + ", whose subscribers are out of sight"})
			case hold.On.Asset != entity.ID || hold.Follows || hold.Doubtful:
			case hold.On.IsColumn():
				found.update(entity.ColumnName(hold.On.Key), func(c *columnReadership) { c.read = true })
				fallthrough
			default:
				found.read = found.read || !own
			}
		}
	}
	return found
}

func (r *readership) update(column string, change func(*columnReadership)) {
	state := r.columns[column]
	change(&state)
	r.columns[column] = state
}

// add takes in one step. subject may be nil.
func (r *readership) add(site Site, subject, entity *Entity) {
	step := site.Step()
	own := subject != nil && (subject.ID == entity.ID || subject.Owner == entity.ID) ||
		slices.ContainsFunc(step.Effects, func(e facts.Effect) bool {
			return e.Asset.ID == entity.ID || slices.Contains(e.Asset.Parents, entity.ID)
		})
	// A statement with no operation, such as ANALYZE or REFRESH, only looks after what it names.
	if len(step.Operations) == 0 && subject == nil {
		return
	}
	var flowing map[columns.Slot]bool
	for _, reference := range step.References {
		symbol := &step.Symbols[reference.Symbol]
		if symbol.ID.Asset != entity.ID || reference.Access >= facts.Mention {
			continue
		}
		if reference.Access == facts.ReadRow && flowing == nil {
			flowing = step.inputs()
			r.passed = append(r.passed, Gap{Location: site.Locate(reference.Span), Reason: "a use of the whole row"})
		}
		writes := reference.Access.Writes()
		reads := !writes && (reference.Access != facts.ReadRow || flowing[reference.Symbol]) && !step.feedsItself(reference)
		r.read, r.written = r.read || reads && !own, r.written || writes
		if !symbol.ID.IsColumn() {
			continue
		}
		r.update(entity.ColumnName(symbol.ID.Key), func(c *columnReadership) {
			c.written = c.written || writes
			if reads && own && subject != nil && goesAlong(subject, symbol.ID) {
				c.parts = append(c.parts, columns.ID{Asset: subject.ID})
			} else {
				c.read = c.read || reads
			}
		})
	}
}

func goesAlong(part *Entity, column columns.ID) bool {
	return part.Owner != "" && !slices.ContainsFunc(part.HoldsOn(column, nil), func(hold facts.Hold) bool { return !hold.Follows })
}

// inputs returns the symbols whose values reach an output, or decide on it.
func (b *Bound) inputs() map[columns.Slot]bool {
	found := map[columns.Slot]bool{}
	for _, output := range b.outputs() {
		for _, input := range output.inputs {
			found[input.Source] = true
		}
	}
	return found
}

// feedsItself reports whether a column is read for its own new value, as in SET n = n + 1.
func (b *Bound) feedsItself(r facts.Reference) bool {
	return b.Symbols[r.Symbol].ID.IsColumn() && slices.ContainsFunc(b.Derivations.Of(r.Symbol), func(d columns.Derivation) bool {
		return d.Operation == r.Operation && (r.Clause == facts.InUpdate || r.Clause == facts.InMerge) && hull(d.Expression, r.Span) == d.Expression
	})
}
