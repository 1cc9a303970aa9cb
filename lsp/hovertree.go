package lsp

import (
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

const (
	treeLines = 12
	// traceLimit bounds the columns that a hover looks at upstream.
	traceLimit = 300
)

// branch is one line of a lineage tree: the columns that one relation contributes.
type branch struct {
	ids []columns.ID
	// supplies is false if they only pick the value, as the tests of a CASE do.
	supplies bool
	inferred bool
	children []*branch
}

// branches groups, by relation, the links that decide a value.
func branches(links []analysis.Link) (grouped []*branch) {
	decides := slices.ContainsFunc(links, func(link analysis.Link) bool { return link.Role.Decides() })
	for _, link := range links {
		if decides && !link.Role.Decides() || !decides && link.To.Key != columns.Rowset {
			continue
		}
		i := slices.IndexFunc(grouped, func(b *branch) bool { return b.ids[0].Asset == link.To.Asset })
		if i < 0 {
			i, grouped = len(grouped), append(grouped, &branch{})
		}
		b := grouped[i]
		if !slices.Contains(b.ids, link.To) {
			b.ids = append(b.ids, link.To)
		}
		b.supplies, b.inferred = b.supplies || link.Role != columns.ValueSelection, b.inferred || link.Status == columns.Inferred
	}
	slices.SortStableFunc(grouped, func(a, b *branch) int {
		if a.supplies == b.supplies {
			return 0
		} else if a.supplies {
			return -1
		}
		return 1
	})
	return grouped
}

// lineageTree draws inputs and what lies behind them in at most budget lines.
// It unfolds the nearest levels first; a line that stays folded names its sources.
func (p *page) lineageTree(inputs []analysis.Link, of columns.ID, budget int) {
	top := branches(inputs)
	if len(top) == 0 {
		return
	}
	heading, allConditions := "Comes from", !top[0].supplies
	if allConditions {
		heading = "Comes from conditions on"
	}
	hidden := max(0, len(top)-budget)
	top = top[:len(top)-hidden]
	var roots []columns.ID
	for _, b := range top {
		roots = append(roots, slices.DeleteFunc(slices.Clone(b.ids), func(id columns.ID) bool { return !id.IsColumn() })...)
	}
	trace := p.Trace(roots, analysis.Upstream, traceLimit)

	unfolded := map[columns.ID]bool{of: true}
	used := len(top)
	for level := top; len(level) > 0; {
		var next []*branch
		for _, b := range level {
			var links []analysis.Link
			for _, id := range b.ids {
				if !unfolded[id] {
					links = append(links, trace.Links[id]...)
				}
			}
			b.children = branches(links)
			next = append(next, b.children...)
		}
		if used += len(next); used > budget {
			for _, b := range level {
				b.children = nil
			}
			break
		}
		for _, b := range level {
			for _, id := range b.ids {
				unfolded[id] = true
			}
		}
		level = next
	}

	var lines []string
	var draw func(level []*branch, depth int)
	draw = func(level []*branch, depth int) {
		for _, b := range level {
			lines = append(lines, strings.Repeat("  ", depth)+"- "+p.branchLine(b, trace, !b.supplies && (depth > 0 || !allConditions)))
			draw(b.children, depth+1)
		}
	}
	if draw(top, 0); hidden > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more relations", hidden))
	}
	p.add("%s\n%s", p.strong(heading), strings.Join(lines, "\n"))
}

func (p *page) branchLine(b *branch, trace analysis.Trace, asCondition bool) string {
	line := p.columnLinks(b.ids, shownNames)
	if asCondition {
		line += " (in a condition)"
	}
	if b.inferred {
		line += " (inferred)"
	}
	if b.children == nil {
		if sources := trace.Sources(b.ids); len(sources) > 0 {
			line += " ← " + p.columnLinks(sources, 2)
		}
	}
	return line
}
