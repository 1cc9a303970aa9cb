package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// holdPrimaryKeys finds the tables with a column that is neither grouped nor
// aggregated, which PostgreSQL allows only because their primary key is grouped.
func (b *binder) holdPrimaryKeys(grouped []columns.Dependency, in *level) {
	isGrouped := func(at slot) bool {
		return slices.ContainsFunc(grouped, func(d columns.Dependency) bool { return d.Source == at })
	}
	hidden := slices.ContainsFunc(grouped, func(d columns.Dependency) bool { return !b.out.Physical(d.Source) })
	hold := func(key *facts.Asset, doubtful bool) {
		if held := (facts.Hold{On: columns.ID{Asset: key.ID}, Doubtful: doubtful}); !slices.Contains(b.groupingKeys, held) {
			b.groupingKeys = append(b.groupingKeys, held)
		}
	}
	for _, s := range in.sources {
		for _, at := range s.unaggregated {
			if !b.out.Physical(at) {
				// Only a column that USING merges can be left ungrouped, and it may be that of any table.
				for table := 0; table < len(b.out.Symbols) && !isGrouped(at); table++ {
					if asset := b.assets[slot(table)]; asset != nil {
						if key, _ := b.uniqueKey(asset, nil); key != nil {
							hold(key, true)
						}
					}
				}
				continue
			}
			table := b.assets[b.out.Symbols[at].Parent]
			key, names := b.uniqueKey(table, nil)
			if key == nil || slices.Contains(names, b.out.Symbols[at].Name) {
				continue
			}
			covered := !slices.ContainsFunc(names, func(name string) bool {
				column, _ := table.Column(name)
				return !isGrouped(b.physical[columns.ID{Asset: table.ID, Key: column.Key}])
			})
			// A column that is part of a grouping expression may be used outside it too.
			if covered || hidden {
				hold(key, hidden || isGrouped(at))
			}
		}
	}
}
