package assist

import (
	"iter"
	"slices"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/assist/dynamic"
	"forge-lsp/columns"
)

// operations are those that fill one relation from another.
var operations = []string{"INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"}

// flow is the ground that the text gives for a claim.
type flow struct {
	operation      string
	source, target mention
	at             facts.Span
}

// mention is a relation, with the pieces of the file that spell its name.
type mention struct {
	analysis.Relation
	pieces []dynamic.Piece
}

// within reports whether a quote shows the name.
func (m mention) within(quote facts.Span, content string) bool {
	return !slices.ContainsFunc(m.pieces, func(piece dynamic.Piece) bool {
		shown := facts.Span{Start: max(quote.Start, piece.Literal.Start), End: min(quote.End, piece.Literal.End)}
		return piece.Literal != facts.Span{} && (shown.Start >= shown.End || !strings.Contains(shown.Of(content), strings.Trim(piece.Text, `"`)))
	})
}

// findFlows gathers what the parser found in the lines, and what their dynamic SQL may do.
func (e *excerpt) findFlows() {
	followed := facts.Span{}
	e.flows = []flow{}
	for _, site := range e.sites {
		step := site.Step()
		e.flows = append(e.flows, e.provedFlows(site)...)
		if step.Span == followed || !slices.ContainsFunc(step.Gaps, func(gap facts.Gap) bool { return gap.Dynamic }) {
			continue
		}
		followed = step.Span
		meanings := map[[2]string]analysis.Relation{}
		meaning := func(name dynamic.Name) mention {
			key := [2]string{name.Schema, name.Local}
			if _, known := meanings[key]; !known {
				meanings[key] = e.meaning(name)
			}
			found := mention{meanings[key], slices.Clone(name.Pieces)}
			for i, piece := range found.pieces {
				if piece.Literal != (facts.Span{}) {
					found.pieces[i].Literal = piece.Literal.Shift(step.Span.Start)
				}
			}
			return found
		}
		for _, f := range dynamic.Flows(step.Span.Of(e.file.Text.Content)) {
			e.flows = append(e.flows, flow{f.Operation, meaning(f.Source), meaning(f.Target), f.At.Shift(step.Span.Start)})
		}
	}
}

func (e *excerpt) provedFlows(site analysis.Site) (flows []flow) {
	step := site.Step()
	mentions := func(operation int, slots []columns.Slot) (found []mention) {
		for _, r := range step.References {
			if int(r.Operation) == operation && slices.Contains(slots, r.Symbol) && r.Status != columns.Unresolved {
				found = append(found, e.mentionAt(site, r.Symbol, r.Span))
			}
		}
		for _, slot := range slots {
			if step.Symbols[slot].Defined() {
				found = append(found, e.mentionAt(site, slot, step.Symbols[slot].Definition))
			}
		}
		return found
	}
	for n, operation := range step.Operations {
		if !slices.Contains(operations, operation.Kind) || operation.Inputs == nil {
			continue
		}
		sources := mentions(n, operation.Inputs)
		for _, target := range mentions(n, operation.Outputs) {
			for _, source := range sources {
				flows = append(flows, flow{operation.Kind, source, target, target.pieces[0].Literal})
			}
		}
	}
	return flows
}

func (e *excerpt) mentionAt(site analysis.Site, slot columns.Slot, span facts.Span) mention {
	at := site.Locate(span)
	return mention{analysis.RelationOf(e.Entity(site.Step().Symbols[slot].ID.Asset)), []dynamic.Piece{{Text: at.Text(), Literal: at.Span}}}
}

// meaning returns what a name in dynamic SQL stands for, or nothing if that depends on the search path at run time.
func (e *excerpt) meaning(name dynamic.Name) analysis.Relation {
	if name.Schema != "" && name.Schema != dynamic.AnySchema {
		return analysis.Relation{Schema: name.Schema, Name: name.Local}
	}
	namesakes := slices.DeleteFunc(slices.Clone(e.known.Relations), func(r analysis.Relation) bool { return r.Name != name.Local })
	if len(namesakes) == 1 {
		return namesakes[0]
	}
	if temporary := (analysis.Relation{Schema: "pg_temp", Name: name.Local}); name.Schema == "" && slices.Contains(namesakes, temporary) {
		return temporary
	}
	if name.Schema == "" && !e.setsSearchPath() {
		return analysis.Relation{Schema: "public", Name: name.Local}
	}
	return analysis.Relation{}
}

func (e *excerpt) setsSearchPath() bool {
	return slices.ContainsFunc([]string{e.file.Path, e.file.Script, config.FileName}, func(path string) bool {
		file := e.File(path)
		return file != nil && strings.Contains(strings.ToLower(file.Text.Content), "search_path")
	})
}

// usage is a column that the parser saw named.
type usage struct {
	Source  string `json:"source"`
	Column  string `json:"column"`
	Context string `json:"context"`
	Line    int    `json:"line"`
	span    facts.Span
}

// usages yields the verified ones in the lines.
func (e *excerpt) usages() iter.Seq[usage] {
	return func(yield func(usage) bool) {
		for _, site := range e.sites {
			for _, r := range site.Step().References {
				id, at := site.Step().Symbols[r.Symbol].ID, site.Locate(r.Span)
				if id.Asset == "" || !id.IsColumn() || !r.Access.Named() || r.Status != columns.Verified || !overlap(at.Span, e.span) {
					continue
				}
				if entity := e.Entity(id.Asset); !yield(usage{analysis.RelationOf(entity).String(), entity.ColumnName(id.Key), r.Clause.String(), at.Line(), at.Span}) {
					return
				}
			}
		}
	}
}
