package store

import (
	"slices"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// asset is an entity under the identity that the store gives it: its final name.
type asset struct {
	*analysis.Entity
	id, database, name, job string
	// digest covers every name of it that the rows of a file can hold.
	digest string
}

func (r *revision) asset(id columns.AssetID) *asset {
	if known := r.assets[id]; known != nil {
		return known
	}
	a := &asset{Entity: r.snapshot.Entity(id)}
	a.name, a.database = r.snapshot.Name(columns.ID{Asset: id}), a.Database()
	if a.id = hash(r.workspace, a.database, a.name); a.Name.Space == facts.Temporary && a.Defined() {
		a.job = a.Definition.File.Path
		a.id = hash(r.workspace, a.database, a.name, string(a.Kind), a.job)
	}
	parts := []string{a.id, a.Version}
	for _, column := range slices.Concat(a.Columns, a.Former) {
		if string(column.Key) != column.Name {
			parts = append(parts, string(column.Key), column.Name)
		}
	}
	a.digest, r.assets[id] = hash(parts...), a
	return a
}

// outranks picks among assets that share a name: the one that is still there,
// then the one that migrations make, then any, but always the same.
func (a *asset) outranks(b *asset) bool {
	rank := func(x *asset) int {
		switch {
		case !x.Defined():
			return 0
		case x.Gone:
			return 1
		case !x.Definition.File.History:
			return 2
		default:
			return 3
		}
	}
	return rank(a) > rank(b) || rank(a) == rank(b) && a.ID > b.ID
}

func (r *revision) writeAssets(summaries map[*analysis.File]*summary) {
	best := map[string]*asset{}
	for _, a := range r.assets {
		if rival := best[a.id]; a.Name.Space != facts.Part && (rival == nil || a.outranks(rival)) {
			best[a.id] = a
		}
	}
	rows := make(map[string][][]string, len(best))
	for id, a := range best {
		rows[id] = [][]string{{string(a.Kind), r.metadata(a)}}
	}
	r.change.AssetsGained, r.change.AssetsLost = r.changedKeys("assets", []string{"asset_id", "kind", "metadata"}, rows)
	for _, id := range r.change.AssetsGained {
		a := best[id]
		r.add("assets", id, a.database, a.name, a.Name.Local, string(a.Kind), a.job != "", rows[id][0][1])
	}

	aliases := map[string][][]string{}
	for _, known := range summaries {
		for _, entry := range known.aliases {
			a, row := r.asset(entry.asset), []string{entry.name, entry.method}
			if a.Defined() && !slices.ContainsFunc(aliases[a.id], func(other []string) bool { return slices.Equal(other, row) }) {
				aliases[a.id] = append(aliases[a.id], row)
			}
		}
	}
	written, _ := r.changedKeys("asset_aliases", []string{"asset_id", "alias", "method"}, aliases)
	for _, id := range written {
		for _, row := range aliases[id] {
			r.add("asset_aliases", row[0], id, row[1])
		}
	}
}

func (r *revision) metadata(a *asset) string {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type,omitzero"`
	}
	metadata := struct {
		File         string   `json:"file,omitzero"`
		Job          string   `json:"job,omitzero"`
		Dropped      bool     `json:"dropped,omitzero"`
		SchemaStatus string   `json:"schema_status"`
		Columns      []column `json:"columns"`
		Identifiers  []string `json:"column_identifiers"`
	}{Job: a.job, Dropped: a.Gone && a.job == "", SchemaStatus: "declared"}
	if a.Open {
		metadata.SchemaStatus = "unresolved"
	}
	spellings := map[columns.Key]string{}
	if a.Defined() {
		metadata.File = a.Definition.File.Path
		for _, symbol := range a.Definition.Step().Symbols {
			if symbol.ID.Asset == a.ID && symbol.Defined() {
				spellings[symbol.ID.Key] = a.Definition.Locate(symbol.Definition).Text()
			}
		}
	}
	for _, c := range a.Columns {
		spelling := spellings[c.Key]
		if !strings.EqualFold(strings.Trim(spelling, `"`), c.Name) { // it came from a star, or was added or renamed later
			if spelling = c.Name; strings.Trim(c.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
				spelling = `"` + strings.ReplaceAll(c.Name, `"`, `""`) + `"`
			}
		}
		metadata.Columns, metadata.Identifiers = append(metadata.Columns, column{c.Name, c.Type}), append(metadata.Identifiers, spelling)
	}
	return toJSON(metadata)
}
