package dbt

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/mapped"
)

// binding gathers the facts of one step, out of any number of queries.
type binding struct {
	*file
	env plugin.Env
	out facts.Facts

	physical map[columns.ID]columns.Slot
	// local holds the symbols of the queries so far, so that a second rendering of one text shares the first one's.
	local    map[localKey]columns.Slot
	referred map[referenceKey]bool
	// queries and spelled are what a rename may have to change: the SQL, and the names that are in none.
	queries []*query
	spelled []facts.Reference
	// relations are those that it builds, describes or names in a template.
	relations []*relation
	// fixed holds the places among those that must keep their text.
	fixed []facts.Span
	// quiet means that its diagnostics would not be for the user to act on, as the node is not built.
	quiet bool
}

type localKey struct {
	facts.Symbol
	// count tells apart those that one query has several of, as a loop may make.
	count int
}

type referenceKey struct {
	facts.Span
	symbol columns.Slot
}

func newBinding(of *file, env plugin.Env) *binding {
	return &binding{
		file: of, env: env, out: facts.Facts{Subject: columns.NoSlot},
		physical: map[columns.ID]columns.Slot{}, referred: map[referenceKey]bool{},
	}
}

func (b *binding) symbol(s facts.Symbol) columns.Slot {
	if at, known := b.physical[s.ID]; known {
		return at
	}
	at := columns.Slot(len(b.out.Symbols))
	if b.out.Symbols = append(b.out.Symbols, s); s.ID.Asset != "" {
		b.physical[s.ID] = at
	}
	return at
}

func (b *binding) asset(asset *facts.Asset) columns.Slot {
	return b.symbol(facts.Symbol{ID: columns.ID{Asset: asset.ID}, Name: asset.Name.String(), Parent: columns.NoSlot, Namesake: columns.NoSlot})
}

func (b *binding) external(name facts.Name) columns.Slot {
	return b.asset(&facts.Asset{ID: name.ExternalID(b.env.Database()), Name: name})
}

func plainColumn(name string) facts.Column { return facts.Column{Key: columns.Key(name), Name: name} }

func (b *binding) column(of *facts.Asset, column facts.Column) columns.Slot {
	return b.symbol(facts.Symbol{ID: columns.ID{Asset: of.ID, Key: column.Key}, Name: column.Name, Kind: facts.ColumnSymbol, Parent: b.asset(of), Namesake: columns.NoSlot})
}

// define makes an asset the subject. With no span, the file defines it by its name.
func (b *binding) define(asset *facts.Asset, at facts.Span, otherNames ...facts.Name) {
	b.out.Subject = b.asset(asset)
	b.out.Symbols[b.out.Subject].Definition, b.out.Symbols[b.out.Subject].Implicit = at, true
	for _, name := range append(otherNames, asset.Name) {
		b.out.Effects = append(b.out.Effects, facts.Effect{Name: name, Asset: asset})
	}
}

// refer adds a reference, unless some SQL has made it already.
func (b *binding) refer(to columns.Slot, at facts.Span, access facts.Access) {
	b.addReference(facts.Reference{Span: at, Symbol: to, Access: access})
}

func (b *binding) addReference(r facts.Reference) {
	if key := (referenceKey{r.Span, r.Symbol}); !b.referred[key] {
		b.referred[key], b.out.References, b.spelled = true, append(b.out.References, r), append(b.spelled, r)
	}
}

func (b *binding) note(on columns.Slot, text string) {
	b.out.Notes = append(b.out.Notes, facts.Note{Symbol: on, Comment: text})
}

func (b *binding) gap(at facts.Span, reason string, names []string) {
	b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: at, Reason: reason, Names: names})
}

func (b *binding) report(at facts.Span, severity facts.Severity, code facts.Code, message string) {
	if !b.quiet {
		b.out.Diagnostics = append(b.out.Diagnostics, facts.Diagnostic{Span: at, Severity: severity, Code: code, Message: message})
	}
}

func (b *binding) reportSyntax() {
	for _, problem := range b.template.Problems {
		b.out.Diagnostics = append(b.out.Diagnostics, facts.Diagnostic{Span: problem.Span, Severity: facts.Error, Code: facts.Syntax, Message: problem.Message})
	}
}

// reads makes an asset an input of the step's one operation.
func (b *binding) reads(asset columns.Slot) {
	if b.out.Operations == nil {
		b.out.Operations = []facts.Operation{{Kind: "SELECT"}}
	}
	if operation := &b.out.Operations[0]; !slices.Contains(operation.Inputs, asset) {
		operation.Inputs = append(operation.Inputs, asset)
	}
}

// merge takes in the symbols, references, derivations and gaps of a query.
func (b *binding) merge(found *facts.Facts) {
	again := len(b.out.Derivations) > 0
	b.out.Symbols, b.out.References = slices.Grow(b.out.Symbols, len(found.Symbols)), slices.Grow(b.out.References, len(found.References))
	b.out.Derivations = slices.Grow(b.out.Derivations, len(found.Derivations))
	slots := b.mergeSymbols(found.Symbols, again)
	for _, r := range found.References {
		r.Symbol, r.Operation = slots[r.Symbol], 0
		if key := (referenceKey{r.Span, r.Symbol}); !b.referred[key] {
			b.referred[key], b.out.References = true, append(b.out.References, r)
		}
	}
	earlier := b.out.Derivations
	for _, d := range found.Derivations {
		d.Target, d.Operation = slots[d.Target], 0
		for i := range d.Inputs {
			d.Inputs[i].Source = slots[d.Inputs[i].Source]
		}
		if !slices.ContainsFunc(earlier.Of(d.Target), func(e columns.Derivation) bool {
			return e.Expression == d.Expression && !slices.ContainsFunc(d.Inputs, func(input columns.Dependency) bool { return !slices.Contains(e.Inputs, input) })
		}) {
			b.out.Derivations = append(b.out.Derivations, d)
		}
	}
	slices.SortStableFunc(b.out.Derivations, func(x, y columns.Derivation) int { return cmp.Compare(x.Target, y.Target) })
	for _, operation := range found.Operations {
		if b.out.Operations == nil {
			b.out.Operations = []facts.Operation{{Kind: operation.Kind}}
		}
		for _, input := range operation.Inputs {
			b.reads(slots[input])
		}
	}
	b.out.Gaps = append(b.out.Gaps, found.Gaps...)
}

// mergeSymbols returns the slot that each has now. again means that there are those of another query to share.
func (b *binding) mergeSymbols(symbols []facts.Symbol, again bool) []columns.Slot {
	if again && b.local == nil {
		b.local = map[localKey]columns.Slot{}
		counts := map[facts.Symbol]int{}
		for i, s := range b.out.Symbols {
			counts[s]++
			b.local[localKey{s, counts[s]}] = columns.Slot(i)
		}
	}
	const unseen, underWay = -2, columns.NoSlot
	slots, counts := slices.Repeat([]columns.Slot{unseen}, len(symbols)), map[facts.Symbol]int{}
	var place func(columns.Slot) columns.Slot
	place = func(from columns.Slot) columns.Slot {
		if from == columns.NoSlot {
			return from
		} else if slots[from] != unseen {
			return slots[from]
		}
		s := symbols[from]
		slots[from] = underWay
		if s.Parent, s.Namesake = place(s.Parent), place(s.Namesake); again && s.ID.Asset == "" {
			counts[s]++
			if at, shared := b.local[localKey{s, counts[s]}]; shared {
				slots[from] = at
				return at
			}
		}
		if slots[from] = b.symbol(s); !b.out.Symbols[slots[from]].Defined() && s.Defined() {
			b.out.Symbols[slots[from]] = s
		}
		return slots[from]
	}
	for i := range symbols {
		place(columns.Slot(i))
	}
	return slots
}

// finish drops what the author has silenced, and what is said twice.
func (b *binding) finish() *facts.Facts {
	found := b.out
	silenced := func(at facts.Span, code facts.Code) bool {
		return slices.Contains(mapped.IgnoredAt(b.silences, at), code)
	}
	found.Diagnostics = slices.DeleteFunc(found.Diagnostics, func(d facts.Diagnostic) bool { return b.installed() || silenced(d.Span, d.Code) })
	found.Gaps = slices.DeleteFunc(found.Gaps, func(gap facts.Gap) bool {
		return len(gap.Names) == 0 || gap.Dynamic && silenced(gap.Span, facts.DynamicSQL)
	})
	slices.SortStableFunc(found.Gaps, func(x, y facts.Gap) int {
		return cmp.Or(cmp.Compare(x.Span.Start, y.Span.Start), strings.Compare(x.Reason, y.Reason))
	})
	var gaps []facts.Gap
	for _, gap := range found.Gaps {
		if last := len(gaps) - 1; last >= 0 && gaps[last].Span == gap.Span && gaps[last].Reason == gap.Reason {
			gaps[last].Names = append(gaps[last].Names, gap.Names...)
		} else {
			gap.Names = slices.Clone(gap.Names)
			gaps = append(gaps, gap)
		}
	}
	for i := range gaps {
		slices.Sort(gaps[i].Names)
		gaps[i].Names = slices.Clone(slices.Compact(gaps[i].Names))
	}
	found.Gaps, found.Symbols, found.References, found.Derivations = gaps, slices.Clone(found.Symbols), slices.Clone(found.References), slices.Clone(found.Derivations)
	return &found
}
