package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

type lineageJSON struct {
	Nodes      []nodeJSON `json:"nodes"`
	Edges      []edgeJSON `json:"edges"`
	Incomplete []string   `json:"incomplete"`
}

type nodeJSON struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Title string `json:"title,omitzero"`
	File  string `json:"file,omitzero"`
	Line  int    `json:"line,omitzero"`
}

// edgeJSON points the way that data flows, whichever way the trace went.
type edgeJSON struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Role   string `json:"role"`
	Status string `json:"status"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

func lineageCommand() *cobra.Command {
	var downstream bool
	command := report("lineage NAME [DIR]", "Show where NAME comes from", cobra.RangeArgs(1, 2), func(ctx context.Context, out *output, arguments []string) error {
		w, ids, err := loadNamed(ctx, arguments)
		if err != nil {
			return err
		}
		l := lineage{workspace: w, output: out, direction: analysis.Upstream, shown: map[columns.ID]bool{}}
		if downstream {
			l.direction = analysis.Downstream
		}
		switch out.format {
		case "html":
			return l.page(ids)
		case "mermaid":
			l.drawing(ids).mermaid(out)
			return nil
		case "dot":
			l.drawing(ids).dot(out)
			return nil
		}
		l.trace = w.Trace(ids, l.direction, 0)
		if out.format == "json" {
			return out.json(l.graph())
		}
		for _, root := range ids {
			label := w.Label(root)
			if at := w.DefinitionOf(root); len(ids) > 1 && at.File != nil {
				label += " (" + at.Place() + ")"
			}
			l.draw(branch{label: label, id: root, unfolds: true}, "", "")
		}
		if len(l.trace.Incomplete) > 0 {
			out.line("incomplete: %s", strings.Join(l.trace.Incomplete, ", "))
		}
		return nil
	}, "text", "json", "html", "mermaid", "dot")
	command.Flags().BoolVar(&downstream, "downstream", false, "show where it goes instead")
	return command
}

type lineage struct {
	workspace
	*output
	direction analysis.Direction
	trace     analysis.Trace
	shown     map[columns.ID]bool
}

// rows returns what shapes the rows that a traced column is in.
func (l lineage) rows(id columns.ID) (links []analysis.Link) {
	if l.direction == analysis.Upstream && id.IsColumn() {
		for _, writer := range l.Writers(id) {
			links = append(links, writer.Rows...)
		}
	}
	return slices.DeleteFunc(links, func(link analysis.Link) bool { return link.Role == columns.Rows })
}

func (l lineage) graph() lineageJSON {
	result := lineageJSON{Incomplete: l.trace.Incomplete}
	listed, drawn := map[string]bool{}, map[edgeJSON]bool{}
	node := func(id columns.ID, name string) string {
		if listed[name] {
			return name
		}
		listed[name] = true
		entry := nodeJSON{Name: name, Kind: "file", File: name}
		if id.Asset != "" {
			entry = nodeJSON{Name: name, Kind: string(l.Entity(id.Asset).Kind), Title: l.Note(id).Title}
			if id.Key != columns.Rowset {
				entry.Kind = l.ColumnKind(id)
			}
			if at := l.DefinitionOf(id); at.File != nil {
				entry.File, entry.Line = at.File.Path, at.Line()
			}
		}
		result.Nodes = append(result.Nodes, entry)
		return name
	}
	for _, id := range l.trace.Order {
		links := l.trace.Links[id]
		if node(id, l.Name(id)); slices.Contains(l.trace.Roots, id) {
			links = slices.Concat(links, l.rows(id))
		}
		for _, link := range links {
			edge := edgeJSON{node(link.To, link.Name), l.Name(id), link.Via, link.Status.String(), link.At.File.Path, link.At.Line()}
			if l.direction == analysis.Downstream {
				edge.From, edge.To = edge.To, edge.From
			}
			if !drawn[edge] {
				drawn[edge], result.Edges = true, append(result.Edges, edge)
			}
		}
	}
	return result
}

// branch is one line of the tree.
type branch struct {
	label    string
	id       columns.ID
	unfolds  bool // what lies beyond id is drawn below it
	children []branch
}

// deepestIndent keeps a very long chain from taking quadratic space.
const deepestIndent = 200

func (l lineage) draw(b branch, lead, indent string) {
	switch {
	case b.unfolds && l.shown[b.id] && len(l.trace.Links[b.id]) > 0:
		b.label += "  (shown above)"
	case b.unfolds:
		l.shown[b.id] = true
		b = l.unfold(b, lead == "")
	}
	l.line("%s%s", lead, b.label)
	if len(indent) > deepestIndent {
		indent = "… "
	}
	for i, child := range b.children {
		if i == len(b.children)-1 {
			l.draw(child, indent+"└─ ", indent+"   ")
		} else {
			l.draw(child, indent+"├─ ", indent+"│  ")
		}
	}
}

func (l lineage) unfold(b branch, isRoot bool) branch {
	if l.direction == analysis.Downstream || !b.id.IsColumn() {
		b.children = l.branches(l.trace.Links[b.id])
		return b
	}
	writers := l.Writers(b.id)
	for _, writer := range writers {
		links := writer.Inputs
		if isRoot {
			links = slices.Concat(links, slices.DeleteFunc(writer.Rows, func(link analysis.Link) bool { return link.Role == columns.Rows }))
		}
		expression := expressionOf(writer)
		if len(writers) == 1 {
			b.label, b.children = b.label+expression, l.branches(links)
		} else {
			b.children = append(b.children, branch{label: writer.Operation + " at " + writer.Statement.Place() + expression, children: l.branches(links)})
		}
	}
	return b
}

func expressionOf(writer analysis.Writer) string {
	const longest = 70
	if len(writer.Expressions) != 1 || writer.Expressions[0].Category == columns.CategoryDirect {
		return ""
	}
	text := []rune(strings.Join(strings.Fields(writer.Expressions[0].Text()), " "))
	if len(text) > longest {
		text = append(text[:longest-1], '…')
	}
	return " = " + string(text)
}

// branches gives a line to each neighbour that the trace goes on from, and one to each other role.
func (l lineage) branches(links []analysis.Link) []branch {
	var followed, others []branch
	lines := map[string]int{}
	listed := map[[2]string]bool{}
	links = slices.Clone(links)
	slices.SortStableFunc(links, func(a, b analysis.Link) int { return int(a.Role) - int(b.Role) })
	for _, link := range links {
		name := link.At.Place()
		if link.To.Asset != "" {
			name = l.Label(link.To)
		}
		// A title alone does not say where to look.
		if at := l.DefinitionOf(link.To); link.To.IsColumn() && l.ColumnKind(link.To) == "field" && at.File != nil && len(l.trace.Links[link.To]) == 0 {
			name += " (" + at.Place() + ")"
		}
		if status := statusUnlessVerified(link.Status); status != "" {
			name += " (" + status + ")"
		}
		key := [2]string{name, link.Via}
		if link.Follows() {
			key[1] = ""
		}
		if listed[key] {
			continue
		}
		listed[key] = true
		switch i, started := lines[link.Via]; {
		case link.Follows() && link.Role == columns.Value:
			followed = append(followed, branch{label: name, id: link.To, unfolds: true})
		case link.Follows():
			followed = append(followed, branch{label: "[" + link.Via + "] " + name, id: link.To, unfolds: true})
		case started:
			others[i].label += ", " + name
		default:
			lines[link.Via], others = len(others), append(others, branch{label: "[" + link.Via + "] " + name})
		}
	}
	return append(followed, others...)
}
