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

// MirrorArtifacts returns a mirror, below parent, of the artifacts that a workspace refers to but lacks, and of those that depend on what it has.
func MirrorArtifacts(address Address, parent, root string, unpack Unpack) *Mirror {
	var (
		known    *Graph
		analysed *analysis.Snapshot
		// border is that of analysed, and fetched the one that the files are for.
		border, fetched analysis.Border
		outgrown        bool
	)
	m := newMirror(address, analysis.RegistryFolder, parent, root)
	m.needs = func(current *analysis.Snapshot) bool {
		if current != analysed {
			analysed, border = current, current.Border()
			outgrown = known == nil || !maps.Equal(border.Own, fetched.Own) || !maps.Equal(border.Wanted, fetched.Wanted) ||
				!slices.Equal(known.usersOf(border), known.usersOf(fetched))
		}
		return outgrown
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
		known, fetched, outgrown = g, border, false
		files := map[string]string{}
		for _, file := range unpack(records, func(string) bool { return false }) {
			files[file.Path] = file.Text
		}
		return files, nil
	}
	return m
}

// adds reports whether the registry has something that a workspace does not: the artifact, or a later version of it.
func adds(a *Artifact, to analysis.Border) bool {
	version, owned := to.Own[a.Logical]
	return !owned || version != "" && graph.CompareVersions(a.Current, version) > 0
}

// usersOf returns the sources and sinks that may use a workspace's tables.
func (g *Graph) usersOf(border analysis.Border) (users []string) {
	for word, artifacts := range g.tableUsers {
		for _, artifact := range artifacts {
			if border.Tables[word] && adds(artifact, border) {
				users = append(users, artifact.Logical)
			}
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

func neighbours(ctx context.Context, c *Client, g *Graph, border analysis.Border) ([]graph.Record, error) {
	users, dependents := g.usersOf(border), map[string]bool{}
	theirs := func(a *Artifact) (string, bool) { return a.Logical, !border.Owns(a.Logical) }
	for _, holder := range graph.Walk(slices.AppendSeq(slices.Clone(users), maps.Keys(border.Own)), 0, g.holdersOf, theirs) {
		if adds(holder, border) {
			dependents[holder.Logical] = true
		}
	}
	needed, err := c.Fetch(ctx, slices.AppendSeq(users, maps.Keys(border.Wanted)), func(_ graph.Record, target graph.URN) bool { return !border.Owns(target.Logical) })
	if err != nil {
		return nil, err
	}
	// A Mapping is no use without both its ends, but to follow all the dependents' references would bring the whole registry.
	holders, err := c.Fetch(ctx, slices.Collect(maps.Keys(dependents)), func(from graph.Record, target graph.URN) bool {
		return from.Kind == "mapping" && !border.Owns(target.Logical)
	})
	records := slices.SortedFunc(slices.Values(append(needed, holders...)), graph.CompareRecords)
	return slices.CompactFunc(records, func(a, b graph.Record) bool { return a.URN() == b.URN() }), err
}
