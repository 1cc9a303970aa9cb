package store

import (
	"maps"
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
	// metadata is empty until it is needed.
	metadata string
	// digest covers every name of it that the rows of a file can hold.
	digest string
	// An artifact has these.
	artifactID, versionID string
	note                  facts.Note
}

func (r *revision) newAsset(id columns.AssetID) asset {
	a := asset{Entity: r.snapshot.Entity(id)}
	a.name, a.database = r.snapshot.NameOf(a.Entity), a.Database()
	if a.id = hash(r.workspace, a.database, a.name); a.Name.Space == facts.Temporary && a.Defined() {
		a.job = a.Definition.File.Path
		a.id = hash(r.workspace, a.database, a.name, string(a.Kind), a.job)
	}
	if a.Name.Space == facts.URN {
		a.artifactID, a.note = hash(r.workspace, "artifact", a.name), r.snapshot.Note(columns.ID{Asset: id})
		a.versionID = hash(a.artifactID, a.Version, string(id))
	}
	parts := append(make([]string, 0, 16), a.id, a.Version)
	for _, list := range [][]facts.Column{a.Columns, a.Former} {
		for _, column := range list {
			if string(column.Key) != column.Name {
				parts = append(parts, string(column.Key), column.Name)
			}
		}
	}
	a.digest = fingerprint(parts...)
	if old := r.last.defined[id]; old != nil && a.describedLike(old) {
		a.metadata = old.metadata
	}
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

// foremost returns, for each key, the asset that beats the others with that key.
func foremost(assets []*asset, keyOf func(*asset) string, beats func(a, b *asset) bool) []keyed[*asset] {
	best, places := make([]keyed[*asset], 0, len(assets)), make(map[string]int, len(assets))
	for _, a := range assets {
		key := keyOf(a)
		if i, contested := places[key]; !contested {
			places[key], best = len(best), append(best, keyed[*asset]{key, a})
		} else if beats(a, best[i].item) {
			best[i].item = a
		}
	}
	return best
}

// listedAssets returns those that have a row in assets, described.
func (r *revision) listedAssets() []keyed[*asset] {
	whole := slices.DeleteFunc(slices.Clone(r.assets), func(a *asset) bool { return a.Name.Space == facts.Part })
	listed := foremost(whole, func(a *asset) string { return a.id }, (*asset).outranks)
	analysis.Parallel(len(listed), func(i int) {
		if a := listed[i].item; a.metadata == "" {
			a.metadata = a.describe()
		}
	})
	return listed
}

func (r *revision) writeAssets(listed []keyed[*asset]) {
	written, doomed := r.differingAssets(listed)
	delta := r.watchAssets(written, doomed)
	r.deleteWhere("assets", "asset_id", doomed)
	addEach(&r.writer, written, func(out *rows, entry keyed[*asset]) {
		a := entry.item
		out.add("assets", a.id, a.database, a.name, a.Name.Local, string(a.Kind), a.job != "", a.metadata)
	})
	r.change.Assets = delta()
}

// assetRow is what can differ between two rows of one asset.
type assetRow struct{ kind, metadata string }

func (r *revision) differingAssets(wanted []keyed[*asset]) (write []keyed[*asset], doomed []string) {
	stored := r.last.listed
	if stored == nil {
		var (
			id  string
			row assetRow
		)
		stored = map[string]assetRow{}
		r.each(`SELECT asset_id, coalesce(kind, ''), coalesce(metadata, '') FROM assets WHERE workspace_id = $1`,
			[]any{&id, &row.kind, &row.metadata}, func() { stored[id] = row })
	}
	r.next.listed = make(map[string]assetRow, len(wanted))
	for _, entry := range wanted {
		row := assetRow{string(entry.item.Kind), entry.item.metadata}
		if old, found := stored[entry.key]; old != row {
			if write = append(write, entry); found {
				doomed = append(doomed, entry.key)
			}
		}
		r.next.listed[entry.key] = row
	}
	for id := range stored {
		if _, kept := r.next.listed[id]; !kept {
			doomed = append(doomed, id)
		}
	}
	return write, doomed
}

func (r *revision) writeAliases(files []*source) {
	aliases := map[string][][]string{}
	for _, file := range files {
		for _, entry := range file.aliases {
			a, row := file.asset(entry.asset), []string{entry.name, entry.method}
			if a.Defined() && !slices.ContainsFunc(aliases[a.id], func(other []string) bool { return slices.Equal(other, row) }) {
				aliases[a.id] = append(aliases[a.id], row)
			}
		}
	}
	var wanted []keyed[[][]string]
	for _, id := range slices.Sorted(maps.Keys(aliases)) {
		wanted = append(wanted, keyed[[][]string]{id, aliases[id]})
	}
	written := outdated(&r.writer, "asset_aliases", []string{"asset_id", "alias", "method"}, wanted, func(all [][]string) [][]string { return all })
	for _, entry := range written {
		for _, row := range entry.item {
			r.add("asset_aliases", row[0], entry.key, row[1])
		}
	}
}

// describedLike compares all that describe reads.
func (a *asset) describedLike(b *asset) bool {
	return a.Definition == b.Definition && a.Gone == b.Gone && a.Open == b.Open && a.job == b.job &&
		slices.EqualFunc(a.Columns, b.Columns, func(x, y facts.Column) bool { return x.Key == y.Key && x.Name == y.Name && x.Type == y.Type })
}

func (a *asset) describe() string {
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
			if symbol.Defined() && symbol.ID.Asset == a.ID {
				spellings[symbol.ID.Key] = a.Definition.Locate(symbol.Definition).Text()
			}
		}
	}
	metadata.Columns, metadata.Identifiers = make([]column, len(a.Columns)), make([]string, len(a.Columns))
	for i, c := range a.Columns {
		spelling := spellings[c.Key]
		if !strings.EqualFold(strings.Trim(spelling, `"`), c.Name) { // it came from a star, or was added or renamed later
			if spelling = c.Name; strings.Trim(c.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
				spelling = `"` + strings.ReplaceAll(c.Name, `"`, `""`) + `"`
			}
		}
		metadata.Columns[i], metadata.Identifiers[i] = column{c.Name, c.Type}, spelling
	}
	return toJSON(&metadata)
}
