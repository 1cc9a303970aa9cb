package analysis

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Class is the sort of thing that a name stands for, as far as a reader tells them apart.
type Class uint8

// The classes.
const (
	TableClass Class = iota
	ViewClass
	TypeClass // and any other relation, such as a sequence
	RoutineClass
	PartClass
	ArtifactClass
	CTEClass
	AliasClass // a subquery's name too
	ColumnClass
	VariableClass
)

func classOf(asset *facts.Asset) Class {
	switch {
	case asset.Name.Space == facts.Routine, asset.Name.Space == facts.Macro:
		return RoutineClass
	case asset.Name.Space == facts.Part:
		return PartClass
	case asset.Name.Space >= facts.URN:
		return ArtifactClass
	case asset.Kind == facts.Table, asset.Kind == facts.External:
		return TableClass
	case asset.Kind == facts.View, asset.Kind == facts.MaterializedView:
		return ViewClass
	default:
		return TypeClass
	}
}

func (s *Snapshot) classAt(m mark) Class {
	switch symbol := m.symbol(); {
	case symbol.Kind == facts.AssetSymbol:
		return classOf(s.assetOf(m).Asset)
	case symbol.Kind == facts.CTESymbol:
		return CTEClass
	case symbol.Kind != facts.ColumnSymbol:
		return AliasClass
	case m.Step().Symbols[symbol.Parent].Kind == facts.BlockSymbol:
		return VariableClass
	default:
		return ColumnClass
	}
}

// assetOf returns an asset as the mark's own step leaves it, or else in its final state.
func (s *Snapshot) assetOf(m mark) *Entity {
	id := m.symbol().ID.Asset
	for _, effect := range slices.Backward(m.Step().Effects) {
		if effect.Asset.ID == id {
			return &Entity{Asset: effect.Asset}
		}
	}
	return s.Entity(id)
}

// Occurrence is a name that is written out in a file.
type Occurrence struct {
	Span  facts.Span
	Class Class
	// Access is Mention for a definition.
	Access  facts.Access
	Defines bool
}

// Occurrences returns the resolved names within a span of a file, in order. No two overlap.
func (s *Snapshot) Occurrences(path string, within facts.Span) (found []Occurrence) {
	for site := range s.File(path).sitesTouching(within) {
		step := site.Step()
		add := func(m mark, access facts.Access) {
			if span := m.Locate(m.span).Span; span.Start < span.End && span.Start < within.End && span.End > within.Start {
				found = append(found, Occurrence{span, s.classAt(m), access, m.defines})
			}
		}
		for _, r := range step.References {
			if r.Access.Named() && r.Status != columns.Unresolved {
				add(mark{site, r.Symbol, r.Span, false}, r.Access)
			}
		}
		for slot := range step.Symbols {
			if m := site.definition(columns.Slot(slot)); m.spelled() {
				add(m, facts.Mention)
			}
		}
	}
	return withoutOverlaps(found)
}

// withoutOverlaps sorts occurrences. Of several in one place it keeps the relation before
// the columns that it implies, a variable before the column behind it, and a use before a definition.
func withoutOverlaps(all []Occurrence) []Occurrence {
	rank := func(o Occurrence) int {
		switch {
		case o.Class == ColumnClass && o.Defines:
			return 3
		case o.Class == ColumnClass:
			return 2
		case o.Defines == (o.Class == VariableClass):
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(all, func(a, b Occurrence) int {
		if a.Span.Start != b.Span.Start {
			return cmp.Compare(a.Span.Start, b.Span.Start)
		}
		return cmp.Compare(rank(a), rank(b))
	})
	kept := all[:0]
	for _, o := range all {
		if len(kept) == 0 || o.Span.Start >= kept[len(kept)-1].Span.End {
			kept = append(kept, o)
		}
	}
	return kept
}

// Highlights returns the places in a file that spell out the name under the cursor, in order.
func (s *Snapshot) Highlights(path string, offset int32) (found []Occurrence) {
	inFile := func(ids []columns.ID) (symbols []mark) {
		for _, id := range ids {
			symbols = appendSymbols(symbols, id, s.File(path).sites(indexKey{string(id.Asset), mentions}, nil))
		}
		return symbols
	}
	if star := s.StarAt(path, offset); star != nil {
		return nil
	}
	for _, m := range s.symbolsMeantAt(path, offset, inFile) {
		class := s.classAt(m)
		for r := range m.references() {
			if r.Access.Named() {
				found = append(found, Occurrence{m.Locate(r.Span).Span, class, r.Access, false})
			}
		}
		if definition := m.definition(m.slot); definition.spelled() {
			found = append(found, Occurrence{m.Locate(definition.span).Span, class, facts.Mention, true})
		}
	}
	return withoutOverlaps(found)
}

// definition returns the mark at which the step defines a symbol. Its span is empty if it does not.
func (s Site) definition(slot columns.Slot) mark {
	return mark{s, slot, s.Step().Symbols[slot].Definition, true}
}

// spelled reports whether a definition's text is a name. Others are only where the symbol comes
// about: a star, a keyword, or the start of an expression that has no alias.
func (m mark) spelled() bool {
	symbol := m.symbol()
	if !symbol.Defined() {
		return false
	}
	// An asset's text may differ from its name, as a URN does by its version. But a part may go without a name.
	if effects := m.Step().Effects; symbol.Kind == facts.AssetSymbol && (len(effects) == 0 || effects[len(effects)-1].Name.Space != facts.Part) {
		return strings.ContainsFunc(m.Locate(m.span).Text(), isAlphanumeric)
	}
	for _, derivation := range m.Step().Derivations.Of(m.slot) {
		copies := derivation.Category == columns.CategoryDirect && derivation.Status != columns.Unresolved
		if symbol.Kind == facts.ColumnSymbol && !copies && hull(derivation.Expression, m.span) == derivation.Expression {
			return false
		}
	}
	return spells(m.Locate(m.span).Text(), symbol.Name)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// spells reports whether a text has the letters and digits of a name, or of its last dotted parts. Case and quotes do not matter.
func spells(written, name string) bool {
	last := func(text *string) rune {
		for *text != "" {
			r, size := utf8.DecodeLastRuneInString(*text)
			if *text = (*text)[:len(*text)-size]; isAlphanumeric(r) {
				return unicode.ToLower(r)
			}
		}
		return 0
	}
	for matched := false; ; matched = true {
		r := last(&written)
		if r == 0 {
			before := strings.LastIndexFunc(name, isAlphanumeric)
			return matched && (before < 0 || strings.Contains(name[before:], "."))
		}
		if r != last(&name) {
			return false
		}
	}
}
