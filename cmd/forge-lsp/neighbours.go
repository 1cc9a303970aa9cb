package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

type neighbourJSON struct {
	Name    string `json:"name"`
	Title   string `json:"title,omitzero"`
	Version string `json:"version,omitzero"`
	Via     string `json:"via"`
	Depth   int    `json:"depth"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Status  string `json:"status,omitzero"`
}

type gapJSON struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

func gapsJSON(gaps []analysis.Gap) (converted []gapJSON) {
	for _, gap := range gaps {
		converted = append(converted, gapJSON{gap.File.Path, gap.Line(), gap.Reason})
	}
	return converted
}

// vias lists what a link can be called.
func vias() (all []string) {
	for _, edgeType := range graph.EdgeTypes {
		all = append(all, string(edgeType))
	}
	for role := columns.Value; role <= columns.Rows; role++ {
		all = append(all, role.String())
	}
	return append(all, analysis.ViaRead, analysis.ViaWrite, analysis.ViaModel)
}

func statusUnlessVerified(status columns.Status) string {
	if status == columns.Verified {
		return ""
	}
	return status.String()
}

func neighboursCommand(name, short string, direction analysis.Direction) *cobra.Command {
	var (
		depth int
		via   string
	)
	command := report(name+" NAME [DIR]", short, cobra.RangeArgs(1, 2), func(ctx context.Context, out *output, arguments []string) error {
		if depth < 0 {
			return errors.New("--depth cannot be negative; 0 means any depth")
		}
		if via != "" && !slices.Contains(vias(), via) {
			return fmt.Errorf("unknown type %q; use one of: %s", via, strings.Join(vias(), ", "))
		}
		w, ids, err := loadNamed(ctx, arguments)
		if err != nil {
			return err
		}
		links, err := w.Walk(ctx, ids, direction, depth, func(link analysis.Link) bool { return via == "" || link.Via == via })
		if err != nil {
			return err
		}
		var neighbours []neighbourJSON
		for _, link := range links {
			neighbour := neighbourJSON{link.Name, "", "", link.Via, link.Depth, link.At.File.Path, link.At.Line(), statusUnlessVerified(link.Status)}
			if link.To.Asset != "" {
				neighbour.Title, neighbour.Version = w.Note(link.To).Title, w.Entity(link.To.Asset).Version
			}
			if defined := w.DefinitionOf(link.To); direction == analysis.Upstream && defined.File != nil {
				neighbour.File, neighbour.Line = defined.File.Path, defined.Line()
			}
			neighbours = append(neighbours, neighbour)
		}
		result := map[string]any{name: neighbours}
		var gaps []gapJSON
		if direction == analysis.Downstream {
			for _, id := range ids {
				gaps = append(gaps, gapsJSON(w.Gaps(id))...)
			}
			result["gaps"] = gaps
		}
		return out.either(result, func() { printNeighbours(out, name, neighbours, gaps, depth != 1) })
	})
	command.Flags().IntVar(&depth, "depth", 1, "how many steps to follow; 0 means all")
	command.Flags().StringVar(&via, "type", "", "follow only this edge type or role")
	return command
}

func printNeighbours(out *output, noun string, neighbours []neighbourJSON, gaps []gapJSON, withDepth bool) {
	var rows [][]string
	for _, n := range neighbours {
		if n.Version != "" && !strings.Contains(n.Name, "#") {
			n.Name += ":" + n.Version
		}
		row := []string{n.Name, n.Via, fmt.Sprintf("%s:%d", n.File, n.Line), n.Status}
		if n.Title != "" {
			row[0], row[3] = n.Title, strings.TrimSpace(n.Name+"  "+n.Status)
		}
		if withDepth {
			row = slices.Insert(row, 0, strconv.Itoa(n.Depth))
		}
		rows = append(rows, row)
	}
	if out.table(rows); len(rows) == 0 && len(gaps) == 0 {
		out.line("no %s in the workspace", noun)
	}
	for _, gap := range gaps {
		out.line("perhaps also %s:%d: %s", gap.File, gap.Line, gap.Reason)
	}
}
