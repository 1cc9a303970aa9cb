package analysis

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// HintKind is what a hint tells.
type HintKind uint8

// The kinds of hint.
const (
	StarHint   HintKind = iota // after a star: its columns
	TargetHint                 // before an inserted value: the columns that get it
	TitleHint                  // after a URN that says nothing: its artifact's title
)

// Hint is something that a place in the text leaves unsaid.
type Hint struct {
	Kind   HintKind
	Offset int32
	Names  []string
	// Open means that there may be more names.
	Open bool
}

// Hints returns those within a span of a file, in order.
func (s *Snapshot) Hints(path string, within facts.Span) (hints []Hint) {
	for site := range s.File(path).sitesTouching(within) {
		for _, star := range site.stars() {
			if len(star.Columns) > 0 && !star.idle {
				hints = append(hints, Hint{StarHint, star.Span.End, star.Columns, star.Open})
			}
		}
		hints = append(append(hints, site.targetHints()...), s.titleHints(site, within)...)
	}
	hints = slices.DeleteFunc(hints, func(h Hint) bool { return h.Offset < within.Start || h.Offset > within.End })
	order := func(a, b Hint) int { return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Kind, b.Kind)) }
	slices.SortStableFunc(hints, order)
	return slices.CompactFunc(hints, func(a, b Hint) bool { return order(a, b) == 0 })
}

func (s *Snapshot) titleHints(site Site, within facts.Span) (hints []Hint) {
	step := site.Step()
	for i := 0; i < len(step.References) && definesArtifact(site); i++ {
		r := step.References[i]
		at := site.Locate(r.Span)
		if at.Span.End < within.Start-1 || at.Span.End > within.End || step.Symbols[r.Symbol].Kind != facts.AssetSymbol {
			continue
		}
		if urn, valid := graph.ParseURN(at.Text()); !valid || urn.Readable() {
			continue
		}
		if title := s.Note(step.Symbols[r.Symbol].ID).Title; title != "" {
			if strings.HasPrefix(site.File.Text.Content[at.Span.End:], `"`) {
				at.Span.End++
			}
			hints = append(hints, Hint{Kind: TitleHint, Offset: at.Span.End, Names: []string{title}})
		}
	}
	return hints
}

// targetHints names the column of each value that a step inserts by position.
func (s Site) targetHints() (hints []Hint) {
	step := s.Step()
	if !slices.ContainsFunc(step.Operations, inserts) {
		return nil
	}
	var values []columns.Derivation
	for _, derivation := range step.Derivations {
		if step.Symbols[derivation.Target].ID.IsColumn() && derivation.Category != columns.CategoryWildcard &&
			int(derivation.Operation) < len(step.Operations) && inserts(step.Operations[derivation.Operation]) {
			values = append(values, derivation)
		}
	}
	slices.SortFunc(values, func(a, b columns.Derivation) int {
		return cmp.Or(cmp.Compare(a.Expression.Start, b.Expression.Start), cmp.Compare(a.Ordinal, b.Ordinal))
	})
	writes := slices.DeleteFunc(slices.Clone(step.References), func(r facts.Reference) bool { return r.Access != facts.Write })
	slices.SortFunc(writes, func(a, b facts.Reference) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	for len(values) > 0 {
		hint, evident := Hint{Kind: TargetHint, Offset: s.Locate(values[0].Expression).Span.Start}, true
		// A star is the expression of several columns.
		for expression := values[0].Expression; len(values) > 0 && values[0].Expression == expression; values = values[1:] {
			hint.Names = append(hint.Names, step.Symbols[values[0].Target].Name)
			evident = evident && s.evident(values[0], writes)
		}
		if !evident {
			hints = append(hints, hint)
		}
	}
	return hints
}

func inserts(operation facts.Operation) bool {
	return operation.Kind == "INSERT" || operation.Kind == "MERGE"
}

// evident reports whether the text already shows where a value goes. writes are the step's, in order.
func (s Site) evident(value columns.Derivation, writes []facts.Reference) bool {
	symbols, content, at := s.Step().Symbols, s.File.Text.Content, s.Locate(value.Expression).Span
	before, _ := slices.BinarySearchFunc(writes, value.Expression.Start, func(r facts.Reference, start int32) int { return cmp.Compare(r.Span.End, start+1) })
	if before == 0 || before < len(writes) && writes[before].Span.Start < value.Expression.End {
		return true // it is a whole statement, as for COPY, and no item of a list
	}
	if last := writes[before-1]; last.Symbol == value.Target {
		listedAlone := before > 1 && symbols[writes[before-2].Symbol].Kind == facts.AssetSymbol
		if listedAlone || strings.TrimSpace(content[s.Locate(last.Span).Span.End:at.Start]) == "=" {
			return true
		}
	}
	name := symbols[value.Target].Name
	if value.Category == columns.CategoryDirect && len(value.Inputs) == 1 && symbols[value.Inputs[0].Source].Name == name {
		return true
	}
	alias, _, _ := strings.Cut(content[at.End:min(len(content), int(at.End)+len(name)+aliasReach)], ",")
	words := wordsOf(alias)
	if words = words[:min(len(words), 2)]; !strings.ContainsAny(at.Of(content), " \n'") {
		words = append(words, wordsOf(at.Of(content))...)
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, name) })
}

// aliasReach is how far from its expression an alias is sought.
const aliasReach = 80

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !isAlphanumeric(r) })
}
