// Package mapped holds SQL that is put together from parts of a file in another language, with the way back to that file.
package mapped

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql"
)

// Text is some SQL, with a stretch for each of its bytes.
type Text struct {
	SQL       []byte
	Stretches []Stretch
}

// Stretch ties a span of the SQL to one of the file.
type Stretch struct {
	Inner, Outer facts.Span
	// Via, unless empty, is the place that puts the text into the SQL, when Outer spells it somewhere else.
	Via facts.Span
	// Same means that both hold the same text, and Editable that it may be changed there.
	Same, Editable, Hole bool
}

// Add appends some SQL, and fills in the stretch's Inner.
func (t *Text) Add(text string, from Stretch) {
	if text != "" {
		from.Inner = facts.Span{Start: int32(len(t.SQL)), End: int32(len(t.SQL) + len(text))}
		t.SQL, t.Stretches = append(t.SQL, text...), append(t.Stretches, from)
	}
}

// indexAt returns the stretch that holds a byte of the SQL, or else the last.
func (t *Text) indexAt(offset int32) int {
	return sort.Search(len(t.Stretches)-1, func(i int) bool { return t.Stretches[i].Inner.End > offset })
}

// Covering returns the stretches that a span of the SQL has bytes of, and at least one.
func (t *Text) Covering(span facts.Span) []Stretch {
	return t.Stretches[t.indexAt(span.Start) : t.indexAt(max(span.Start, span.End-1))+1]
}

// Place returns where the stretch's share of a span is in the file.
func (s Stretch) Place(span facts.Span) facts.Span {
	if !s.Same {
		return s.Outer
	}
	clamp := func(offset int32) int32 { return min(max(offset, s.Inner.Start), s.Inner.End) }
	return facts.Span{Start: clamp(span.Start), End: clamp(span.End)}.Shift(s.Outer.Start - s.Inner.Start)
}

// farApart is the distance past which two stretches do not read as one text.
const farApart = 200

// Outward moves a span of the SQL to the file. It ends early where the text goes on somewhere else.
func (t *Text) Outward(span facts.Span) facts.Span {
	covering := t.Covering(span)
	if len(covering) == 1 {
		return covering[0].Place(span)
	}
	at := cmp.Or(covering[0].Via, covering[0].Place(span))
	for _, s := range covering[1:] {
		next := cmp.Or(s.Via, s.Place(span))
		if Contains(at, next) {
			continue
		}
		if next.Start < at.End || next.Start > at.End+farApart {
			break
		}
		at.End = next.End
	}
	return at
}

// Hull returns the span of the file that holds all of a span of the SQL.
func (t *Text) Hull(span facts.Span) facts.Span {
	covering := t.Covering(span)
	all := covering[0].Place(span)
	for _, s := range covering[1:] {
		all = Union(all, s.Place(span))
	}
	return all
}

// Union returns the least span that holds two others.
func Union(a, b facts.Span) facts.Span {
	return facts.Span{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
}

// Contains reports whether one span lies within another.
func Contains(outer, inner facts.Span) bool {
	return outer.Start <= inner.Start && inner.End <= outer.End
}

// Inward moves a span of the file to the SQL, if one editable stretch holds it.
func (t *Text) Inward(span facts.Span) (facts.Span, bool) {
	for _, s := range t.Stretches {
		if s.Editable && Contains(s.Outer, span) {
			return span.Shift(s.Inner.Start - s.Outer.Start), true
		}
	}
	return facts.Span{}, false
}

// BesideHole reports whether a span of the SQL is in a hole, or a blank away from one.
func (t *Text) BesideHole(span facts.Span) bool {
	return slices.ContainsFunc(t.Covering(facts.Span{Start: span.Start - 2, End: span.End + 2}), func(s Stretch) bool { return s.Hole })
}

// Edited returns the stretches that an edit of the SQL changes, and the edit's place in the first of them.
func (t *Text) Edited(edit plugin.Edit) ([]Stretch, facts.Span) {
	within := t.Covering(edit.Span)
	if edit.Span.Start == edit.Span.End && strings.HasPrefix(edit.Text, " ") { // an alias stays with what it follows
		within = t.Covering(edit.Span.Shift(-1))
	}
	return within, within[0].Place(edit.Span)
}

// Move gives other spans to the names and the expressions in some facts, but not to their diagnostics.
func Move(found *facts.Facts, name, expression func(facts.Span) facts.Span) {
	for i, symbol := range found.Symbols {
		found.Symbols[i].Definition = name(symbol.Definition)
	}
	for i, r := range found.References {
		found.References[i].Span = name(r.Span)
	}
	for i, d := range found.Derivations {
		found.Derivations[i].Expression = expression(d.Expression)
	}
	for i, gap := range found.Gaps {
		found.Gaps[i].Span = name(gap.Span)
	}
}

// mostSuggestions is more than an editor is shown.
const mostSuggestions = 500

// Complete offers at an offset of the file what may stand at a cursor in the SQL, and can be written there.
func (t *Text) Complete(compiled *pgsql.Unit, inner plugin.Cursor, offset int32, offered *plugin.Suggestions, writable func(string) bool) {
	all := &plugin.Suggestions{Near: offered.Near}
	compiled.Complete(inner, all)
	if all.Span.Start > inner.Offset || all.Span.End < inner.Offset || all.Span.Start < all.Span.End && len(t.Covering(all.Span)) > 1 {
		return
	}
	offered.Span, offered.Typed = all.Span.Shift(offset-inner.Offset), all.Typed
	for _, suggestion := range all.Best(mostSuggestions) {
		if writable(suggestion.Text) {
			offered.Add(suggestion)
		}
	}
	offered.Partial = all.Partial
}
