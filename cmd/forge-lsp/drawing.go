package main

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/columns"
	"forge-lsp/graphview"
)

// page prints the interactive graph. It holds both directions, and opens on the dependents alone if they were asked for.
func (l lineage) page(roots []columns.ID) error {
	fileURI := func(path string) string {
		absolute := filepath.ToSlash(filepath.Join(l.root, path))
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(absolute, "/")}).String()
	}
	up := graphview.DefaultDepth
	if l.direction == analysis.Downstream {
		up = 0
	}
	html, err := graphview.Source{Snapshot: l.Snapshot, URI: fileURI}.Page(roots, up, graphview.DefaultDepth)
	_, _ = l.WriteString(html)
	return err
}

// drawing is the roots' own lineage, for the formats that cannot fold the rest away.
type drawing struct {
	boxes  []box
	arrows []arrow
	// note says what the drawing leaves out, if anything.
	note string
}

type box struct {
	title string
	rows  []string
}

// port is a box and one of its rows, counted from 1. Row 0 is the box itself.
type port struct{ box, row int }

type arrow struct {
	from, to port
	kind     graphview.WireKind
	label    string
}

func (l lineage) drawing(roots []columns.ID) (d drawing) {
	query := analysis.DiagramQuery{Roots: roots, Up: analysis.AnyDepth}
	if l.direction == analysis.Downstream {
		query.Up, query.Down = 0, analysis.AnyDepth
	}
	diagram := l.Diagram(query)
	if diagram.Cut {
		d.note = fmt.Sprintf("cut off at %d cards", analysis.MaxCards)
	}
	wires := slices.DeleteFunc(diagram.Wires, func(wire *analysis.Wire) bool { return !wire.Traced })
	wired, byColumn := map[columns.ID]bool{}, map[[2]columns.ID]bool{}
	for _, wire := range wires {
		if wired[wire.From], wired[wire.To] = true, true; wire.From != wire.From.Whole() || wire.To != wire.To.Whole() {
			byColumn[[2]columns.ID{wire.From.Whole(), wire.To.Whole()}] = true
		}
	}
	ports := map[columns.ID]port{}
	for i, card := range diagram.Cards {
		ports[card.ID] = port{box: i}
		b := box{title: fmt.Sprintf("%s (%s)", rowLabel(&card.Row), card.Kind.Prose())}
		for _, row := range card.Columns {
			if wired[row.ID] || slices.Contains(roots, row.ID) || slices.Contains(roots, card.ID) {
				b.rows = append(b.rows, rowLabel(row))
				ports[row.ID] = port{i, len(b.rows)}
			}
		}
		d.boxes = append(d.boxes, b)
	}
	for _, wire := range wires {
		if !byColumn[[2]columns.ID{wire.From, wire.To}] {
			words := append(slices.Clone(wire.Via), statusUnlessVerified(wire.Status))
			words = slices.DeleteFunc(words, func(word string) bool { return word == "" || word == columns.Value.String() })
			a := arrow{ports[wire.From], ports[wire.To], graphview.KindOf(wire), strings.Join(words, ", ")}
			if wire.Writes() {
				a.from, a.to = a.to, a.from
			}
			d.arrows = append(d.arrows, a)
		}
	}
	return d
}

func rowLabel(row *analysis.Row) string {
	label := printable(row.Name)
	if row.Missing {
		label += " (missing)"
	}
	if row.Unresolved {
		label += " (incomplete)"
	}
	return label
}

// plain matches words, and the marks within and between them that mean nothing to HTML or to Markdown.
var plain = regexp.MustCompile(`[\pL\pN]+(?:[_./-][\pL\pN]+)*|[ ,()]|(?s:(.))`)

// withEntities writes each other character as a numeric entity, in the given format.
func withEntities(text, format string) string {
	var safe strings.Builder
	for _, match := range plain.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			safe.WriteString(match[0])
		} else {
			fmt.Fprintf(&safe, format, []rune(match[1])[0])
		}
	}
	return safe.String()
}

func (d drawing) mermaid(out *output) {
	quoted := func(text string) string { return `"` + withEntities(text, "#%d;") + `"` }
	node := func(p port) string {
		if p.row == 0 {
			return fmt.Sprintf("c%d", p.box)
		}
		return fmt.Sprintf("c%d_%d", p.box, p.row)
	}
	out.line("flowchart LR")
	for i, b := range d.boxes {
		if len(b.rows) == 0 {
			out.line("  c%d[%s]", i, quoted(b.title))
			continue
		}
		out.line("  subgraph c%d[%s]", i, quoted(b.title))
		for j, row := range b.rows {
			out.line("    %s[%s]", node(port{i, j + 1}), quoted(row))
		}
		out.line("  end")
	}
	lines := map[graphview.WireKind]string{graphview.Value: "-->", graphview.Filter: "-.->", graphview.Reference: "-.-o"}
	for _, a := range d.arrows {
		line := lines[a.kind]
		if a.label != "" {
			line += "|" + quoted(a.label) + "|"
		}
		out.line("  %s %s %s", node(a.from), line, node(a.to))
	}
	if d.note != "" {
		out.line("  note>%s]", quoted(d.note))
	}
}

func (d drawing) dot(out *output) {
	// Graphviz expands \N and the like even after it has read the entities.
	cell := func(text string) string { return withEntities(strings.ReplaceAll(text, `\`, `\\`), "&#%d;") }
	out.line("digraph lineage {")
	out.line(`  graph [rankdir=LR, ranksep=1, fontname=Helvetica, label=%q]`, d.note)
	out.line(`  node [shape=plain, fontname=Helvetica, fontsize=11]`)
	out.line(`  edge [fontname=Helvetica, fontsize=9, arrowsize=0.7]`)
	for i, b := range d.boxes {
		out.line(`  c%d [label=<<table border="0" cellborder="1" cellspacing="0" cellpadding="4">`, i)
		out.line(`    <tr><td port="r0" bgcolor="gray92"><b>%s</b></td></tr>`, cell(b.title))
		for j, row := range b.rows {
			out.line(`    <tr><td port="r%d" align="left">%s</td></tr>`, j+1, cell(row))
		}
		out.line("  </table>>]")
	}
	styles := map[graphview.WireKind]string{graphview.Value: "solid", graphview.Filter: "dashed", graphview.Reference: "dotted"}
	for _, a := range d.arrows {
		out.line("  c%d:r%d:e -> c%d:r%d:w [style=%s, label=%q]", a.from.box, a.from.row, a.to.box, a.to.row, styles[a.kind], a.label)
	}
	out.line("}")
}
