package store

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"forge-lsp/migrations"
)

// change is what a run records of itself, so that two runs can be compared.
type change struct {
	// Previous is the run that it is a change to. A first run lists only its files, as no comparison spans it.
	Previous string              `json:"previous,omitzero"`
	Files    map[string]versions `json:"files"`
	Assets   Delta[NamedAsset]   `json:"assets"`
	Edges    Delta[NamedEdge]    `json:"edges"`
}

// versions are the hashes of a file before and after. One is empty if the file came or went.
type versions struct {
	Old string `json:"old,omitzero"`
	New string `json:"new,omitzero"`
}

// Delta is how one set differs from another.
type Delta[T comparable] struct {
	Gained []T `json:"gained"`
	Lost   []T `json:"lost"`
}

// NamedAsset is an asset in terms that outlast its row.
type NamedAsset struct {
	Database string `json:"database,omitzero"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
}

// NamedEdge is a flow from one table to another, however many statements make it, or an artifact's reference of some type.
type NamedEdge struct {
	Database string `json:"database,omitzero"`
	From     string `json:"from"`
	To       string `json:"to"`
	Type     string `json:"type,omitzero"`
}

// These select the named rows of the assets, and of the files, whose IDs pass a test.
const (
	namedAssets = `SELECT database, canonical_name, kind FROM assets
		WHERE workspace_id = $1 AND asset_id %[1]s AND NOT contains(metadata, '"dropped":true')`
	namedEdges = `SELECT t.database, s.canonical_name AS source, t.canonical_name AS target, '' AS type
		FROM edges e JOIN assets s ON s.asset_id = e.source_id JOIN assets t ON t.asset_id = e.target_id
		WHERE e.workspace_id = $1 AND e.method <> 'llm' AND e.file_id %[1]s
		UNION ALL SELECT '', a.logical_urn, r.target_urn, r.reference_type
		FROM artifact_reference r JOIN artifact_version v ON v.id = r.from_version_id JOIN artifact a ON a.id = v.artifact_id
		WHERE r.workspace_id = $1 AND r.file_id %[1]s`
)

// lastRun is the committed revision of a workspace.
type lastRun struct {
	id, parser string
	at         time.Time
	// complete is false if there is none, or if it did not know all of today's tables.
	complete bool
}

func (w *writer) lastRun() (last lastRun) {
	w.each(`SELECT run_id, coalesce(parser_version, ''), created_at, (configuration ->> 'schema') IS NOT DISTINCT FROM $2::TEXT
		FROM column_analysis JOIN analysis_runs USING (workspace_id, run_id) WHERE workspace_id = $1`,
		[]any{&last.id, &last.parser, &last.at, &last.complete}, func() {}, len(migrations.All()))
	return last
}

// watch is called before the rows of some IDs change. Once they have, its result says what the whole set has gained and lost.
func watch[T comparable](r *revision, name, query string, ids []string, row *T, fields ...any) func() Delta[T] {
	if r.previous.id == "" || len(ids) == 0 {
		return func() (none Delta[T]) { return none }
	}
	r.stage(name, ids)
	counts, touched := balance[T]{}, fmt.Sprintf(query, "IN (FROM "+name+")")
	r.each(touched, fields, func() { counts[*row] = -1 })
	return func() Delta[T] {
		r.each("SELECT DISTINCT * FROM ("+touched+")", fields, func() { counts[*row]++ })
		if maps.DeleteFunc(counts, func(_ T, count int) bool { return count == 0 }); len(counts) > 0 {
			// What the other rows have as well has neither come nor gone.
			r.each(fmt.Sprintf(query, "NOT IN (FROM "+name+")"), fields, func() { delete(counts, *row) })
		}
		return counts.net()
	}
}

func (r *revision) watchEdges(changed []*source, stale []string) func() Delta[NamedEdge] {
	ids := slices.Clone(stale)
	for _, file := range changed {
		if file.stored == nil {
			ids = append(ids, file.id)
		}
	}
	var edge NamedEdge
	return watch(r, "touched_files", namedEdges, ids, &edge, &edge.Database, &edge.From, &edge.To, &edge.Type)
}

func (r *revision) watchAssets(written []keyed[*asset], doomed []string) func() Delta[NamedAsset] {
	ids := slices.Clone(doomed)
	for _, entry := range written {
		ids = append(ids, entry.key)
	}
	var asset NamedAsset
	return watch(r, "touched_assets", namedAssets, ids, &asset, &asset.Database, &asset.Name, &asset.Kind)
}

func (r *revision) writeRun(changed []*source, total int) {
	cached, skipped := 0, map[string]string{}
	for _, file := range changed {
		if file.Cached {
			cached++
		}
		if file.Problem != "" {
			skipped[file.Path] = file.Problem
		}
	}
	report := map[string]any{"accepted": len(changed) - len(skipped), "skipped": len(skipped), "duplicates": total - len(changed), "diagnostics": skipped}
	r.add("ingestion_runs", r.ingestion, r.root, toJSON(report), r.started)
	r.add("analysis_runs", r.run, "completed", len(changed)-cached, cached, time.Since(r.started).Seconds(),
		toJSON(map[string]any{"parser_version": r.store.ParserVersion, "schema": len(migrations.All())}), toJSON(r.change), nil, r.started)
	r.exec(`INSERT OR REPLACE INTO column_analysis VALUES ($1, $2, $3)`, r.run, r.store.ParserVersion)
}
