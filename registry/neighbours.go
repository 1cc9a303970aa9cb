package registry

import (
	"context"
	"maps"
	"slices"

	"forge-lsp/analysis"
	"forge-lsp/analysis/plugin"
	"forge-lsp/graph"
)

// Unpack turns records into files, at paths that are not taken.
type Unpack func(records []graph.Record, taken func(path string) bool) []plugin.Source

// MirrorArtifacts returns a mirror, below parent, of the artifacts that a workspace refers to but lacks, and of those that depend on its own.
func MirrorArtifacts(address Address, parent, root string, unpack Unpack) *Mirror {
	var (
		known    *Graph
		analysed *analysis.Snapshot
		// border is that of analysed, and fetched the one that the files are for.
		border, fetched analysis.Border
	)
	m := newMirror(address, analysis.RegistryFolder, parent, root)
	m.needs = func(current *analysis.Snapshot) bool {
		if current != analysed {
			analysed, border = current, current.Border()
		}
		return !maps.Equal(border.Own, fetched.Own) || !maps.Equal(border.Wanted, fetched.Wanted)
	}
	m.read = func(ctx context.Context, c *Client, current *analysis.Snapshot) (map[string]string, error) {
		g, err := c.Load(ctx, known)
		if err != nil || !m.needs(current) && g == known {
			return nil, err
		}
		records, err := neighbours(ctx, c, g, border)
		if err != nil {
			return nil, err
		}
		known, fetched = g, border
		files := map[string]string{}
		for _, file := range unpack(records, func(string) bool { return false }) {
			files[file.Path] = file.Text
		}
		return files, nil
	}
	return m
}

func neighbours(ctx context.Context, c *Client, g *Graph, border analysis.Border) ([]graph.Record, error) {
	theirs := func(a *Artifact) (string, bool) { return a.Logical, !border.Own[a.Logical] }
	dependents := map[string]bool{}
	for _, holder := range graph.Walk(slices.Collect(maps.Keys(border.Own)), 0, g.holdersOf, theirs) {
		if !border.Own[holder.Logical] {
			dependents[holder.Logical] = true
		}
	}
	needed, err := c.Fetch(ctx, slices.Collect(maps.Keys(border.Wanted)), func(_ graph.Record, target graph.URN) bool { return !border.Own[target.Logical] })
	if err != nil {
		return nil, err
	}
	// A Mapping is no use without both its ends, but to follow all the dependents' references would bring the whole registry.
	holders, err := c.Fetch(ctx, slices.Collect(maps.Keys(dependents)), func(from graph.Record, target graph.URN) bool {
		return from.Kind == "mapping" && !border.Own[target.Logical]
	})
	records := slices.SortedFunc(slices.Values(append(needed, holders...)), graph.CompareRecords)
	return slices.CompactFunc(records, func(a, b graph.Record) bool { return a.URN() == b.URN() }), err
}
