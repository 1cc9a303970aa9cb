package store

import (
	"context"
	"database/sql"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// revision is one save in progress.
type revision struct {
	writer
	store          *Store
	snapshot       *analysis.Snapshot
	root           string
	run, ingestion string
	started        time.Time
	assets         map[columns.AssetID]*asset
	change         change
}

// change is what a run records of itself, so that two runs can be compared.
type change struct {
	Files        map[string]*string `json:"files"` // to the new hash, or null
	AssetsGained []string           `json:"assets_written"`
	AssetsLost   []string           `json:"assets_removed"`
	EdgesGained  [][2]string        `json:"edges_written"`
	EdgesLost    [][2]string        `json:"edges_removed"`
}

// storedFile is what the store has of a file.
type storedFile struct{ path, facts, cacheKey string }

// Save makes the store agree with a snapshot of saved files, in one transaction.
// It compares with what is stored, and not with its own last save, because
// another process may have written the same workspace since.
func (s *Store) Save(ctx context.Context, root string, saved *analysis.Snapshot) error {
	r := &revision{
		store: s, snapshot: saved, root: root, run: randomID(), ingestion: randomID(), started: time.Now(),
		assets: map[columns.AssetID]*asset{}, change: change{Files: map[string]*string{}},
	}
	files := saved.Files()
	summaries := s.summarise(root, files)
	return s.batch(ctx, ctx, readWrite, func(connection *sql.Conn) error {
		r.writer = writer{ctx: ctx, connection: connection, appenders: map[string]*duckdb.Appender{}}
		return transaction(ctx, connection, func() error {
			r.write(files, summaries)
			r.flush()
			return r.err
		})
	})
}

func (r *revision) write(files []*analysis.File, summaries map[*analysis.File]*summary) {
	if !r.enterWorkspace(len(files) > 0) {
		return
	}
	stored := map[string]storedFile{}
	var (
		id  string
		row storedFile
	)
	r.each(`SELECT file_id, relative_path, coalesce(metadata ->> 'facts', ''), coalesce(metadata ->> 'cache_key', '') FROM source_files WHERE workspace_id = $1`,
		[]any{&id, &row.path, &row.facts, &row.cacheKey}, func() { stored[id] = row })

	var (
		changed         []*analysis.File
		stale, oldCache []string
	)
	digests := map[*analysis.File]string{}
	for _, file := range files {
		id := r.fileID(file)
		old, known := stored[id]
		delete(stored, id)
		digests[file] = r.digest(file, summaries[file])
		if key := r.store.cacheKey(file.Document); old.facts != digests[file] {
			changed, r.change.Files[file.Path] = append(changed, file), new(file.Hash())
			if known {
				stale = append(stale, id)
			}
		} else if old.cacheKey != key { // only the parser is another
			r.addShared("moved", id, key)
		}
		if known && old.cacheKey != r.store.cacheKey(file.Document) {
			oldCache = append(oldCache, old.cacheKey)
		}
	}
	for id, old := range stored {
		stale, oldCache, r.change.Files[old.path] = append(stale, id), append(oldCache, old.cacheKey), nil
	}

	if len(r.change.Files) > 0 {
		var blobs sync.WaitGroup
		var blobErr error
		blobs.Go(func() { blobErr = r.store.writeBlobs(r.ctx, changed) })
		defer func() {
			blobs.Wait()
			r.err = errors.Join(r.err, blobErr)
		}()
		r.deleteFacts(stale)
		for _, file := range changed {
			if r.err == nil {
				r.err = r.ctx.Err()
			}
			r.writeSource(file, digests[file])
			r.writeFacts(file)
		}
		r.settleColumns()
		r.writeAssets(summaries)
		r.writeArtifacts()
		r.writeRun(changed, len(files))
	}
	r.writeCache(files, oldCache)
}

// enterWorkspace finds the workspace of the root, or makes it if there is anything to store.
func (r *revision) enterWorkspace(create bool) bool {
	root := validText(r.root)
	r.err = each(r.ctx, r.connection, `SELECT workspace_id FROM workspaces WHERE root = ?`, []any{root}, []any{&r.workspace}, func() {})
	if r.workspace == "" && create {
		r.workspace = randomID()
		r.add("workspaces", filepath.Base(root), root, "", r.started)
	}
	r.exec(`CREATE TEMP TABLE moved (file_id TEXT, cache_key TEXT)`)
	return r.workspace != ""
}

func (r *revision) fileID(file *analysis.File) string { return hash(r.workspace, file.Path) }

// deleteFacts removes all the rows of some files. No foreign key does that.
func (r *revision) deleteFacts(fileIDs []string) {
	r.stage("stale", fileIDs)
	const (
		ofFile      = "workspace_id = $1 AND file_id IN (FROM stale)"
		statements  = "SELECT statement_id FROM statements WHERE " + ofFile
		derivations = "SELECT derivation_id FROM column_derivations WHERE " + ofFile
	)
	var pair [2]string
	r.each("SELECT DISTINCT source_id, target_id FROM edges WHERE "+ofFile+" ORDER BY ALL", []any{&pair[0], &pair[1]},
		func() { r.change.EdgesLost = append(r.change.EdgesLost, pair) })
	r.exec(`CREATE TEMP TABLE released AS
		SELECT target_column_id AS id FROM column_derivations WHERE ` + ofFile + `
		UNION SELECT source_column_id FROM column_dependencies WHERE workspace_id = $1 AND derivation_id IN (` + derivations + `)`)
	r.exec(`CREATE TEMP TABLE mentioned AS FROM column_references LIMIT 0`)
	if len(fileIDs) == 0 {
		return
	}
	r.exec("DELETE FROM column_dependencies WHERE workspace_id = $1 AND derivation_id IN (" + derivations + ")")
	r.exec("DELETE FROM operation_assets WHERE workspace_id = $1 AND operation_id IN (SELECT operation_id FROM operations WHERE statement_id IN (" + statements + "))")
	r.exec("DELETE FROM operations WHERE workspace_id = $1 AND statement_id IN (" + statements + ")")
	for _, table := range []string{
		"column_derivations", "column_usages", "edges", "diagnostics", "statements",
		"artifact_reference", "artifact_version", "xsd_namespace", "source_files",
	} {
		r.exec("DELETE FROM " + table + " WHERE " + ofFile)
	}
}

// settleColumns brings column_references, whose rows many files share, in line with the derivations.
func (r *revision) settleColumns() {
	r.exec(`INSERT INTO column_references
		SELECT DISTINCT ON (column_id) * FROM mentioned
		WHERE column_id NOT IN (SELECT column_id FROM column_references WHERE workspace_id = $1)`)
	r.exec(`DELETE FROM released WHERE id IN (SELECT column_id FROM mentioned)`)
	r.exec(`DELETE FROM released WHERE id IN (SELECT target_column_id FROM column_derivations WHERE workspace_id = $1)`)
	r.exec(`DELETE FROM released WHERE id IN (SELECT source_column_id FROM column_dependencies WHERE workspace_id = $1)`)
	r.exec(`DELETE FROM column_references WHERE workspace_id = $1 AND column_id IN (FROM released)`)
}

func (r *revision) writeSource(file *analysis.File, digest string) {
	raw, text := file.Raw(), file.Text.Content
	encoding := "utf-8"
	switch {
	case strings.HasPrefix(raw, "\xff\xfe"):
		encoding = "utf-16le"
	case strings.HasPrefix(raw, "\xfe\xff"):
		encoding = "utf-16be"
	}
	status, details := "success", file.Problem
	diagnostics := r.snapshot.Diagnostics(file.Path)
	if i := slices.IndexFunc(diagnostics, func(d analysis.Diagnostic) bool { return d.Code == facts.Syntax || d.Code == facts.NotAnalysed }); file.Problem != "" {
		status = "failed"
	} else if i >= 0 {
		status, details = "partial", diagnostics[i].Message
	}
	metadata := toJSON(map[string]string{"plugin": file.Plugin.Name(), "database": file.Database, "facts": digest, "cache_key": r.store.cacheKey(file.Document)})
	r.add("source_files", r.fileID(file), r.ingestion, file.Path, path.Base(file.Path), path.Ext(file.Path),
		filepath.Join(r.root, filepath.FromSlash(file.Path)), text, file.Hash(), path.Join(blobFolder, file.Hash()),
		len(raw), encoding, file.Text.Line(int32(len(text)-1)), status, nullable(details), metadata, r.started)
}

// writeCache stores the parses that are missing, and drops those that files have outgrown.
func (r *revision) writeCache(files []*analysis.File, outgrown []string) {
	r.exec(`UPDATE source_files SET metadata = json_merge_patch(metadata, json_object('cache_key', moved.cache_key))
		FROM moved WHERE workspace_id = $1 AND moved.file_id = source_files.file_id`)
	if len(outgrown) > 0 {
		r.stage("outgrown", outgrown)
		r.exec(`DELETE FROM parse_cache WHERE cache_key IN (FROM outgrown EXCEPT SELECT metadata ->> 'cache_key' FROM source_files)`)
	}
	missing := map[string]bool{}
	var key string
	r.each(`SELECT metadata ->> 'cache_key' FROM source_files WHERE workspace_id = $1 EXCEPT SELECT cache_key FROM parse_cache`,
		[]any{&key}, func() { missing[key] = true })
	for _, file := range files {
		if len(missing) == 0 {
			break
		}
		if key := r.store.cacheKey(file.Document); missing[key] && file.Unit != nil {
			r.addShared("parse_cache", key, file.Unit.Encode())
		}
	}
}

func (r *revision) writeRun(changed []*analysis.File, total int) {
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
		toJSON(map[string]string{"parser_version": r.store.ParserVersion}), toJSON(r.change), nil, r.started)
	r.exec(`INSERT OR REPLACE INTO column_analysis VALUES ($1, $2, $3)`, r.run, r.store.ParserVersion)
}
