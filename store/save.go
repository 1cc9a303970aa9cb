package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"forge-lsp/analysis"
)

// revision is one save in progress.
type revision struct {
	writer
	store    *Store
	snapshot *analysis.Snapshot
	root     string
	// lavish is set for the second try of a save that did not fit into little memory.
	lavish         bool
	run, ingestion string
	started        time.Time
	assets         []*asset
	columns        *columnSet
	change         change
	previous       lastRun
	last, next     memory
}

// Save makes the store agree with a snapshot of saved files, in one transaction.
// It compares with what is stored, and not with its own last save, because
// another process may have written the same workspace since.
func (s *Store) Save(ctx context.Context, root string, saved *analysis.Snapshot) error {
	_, err := s.Replace(ctx, root, saved)
	return err
}

// Replace is Save, and also returns when the revision that it found in the store was made. If that
// was after the snapshot's files were read, it may have been the newer of the two.
func (s *Store) Replace(ctx context.Context, root string, saved *analysis.Snapshot) (found time.Time, err error) {
	if found, err = s.replace(ctx, root, saved, false); outOfMemory(err) {
		return s.replace(ctx, root, saved, true)
	}
	return found, err
}

func (s *Store) replace(ctx context.Context, root string, saved *analysis.Snapshot, lavish bool) (found time.Time, err error) {
	r := &revision{store: s, snapshot: saved, root: root, lavish: lavish, run: randomID(), ingestion: randomID()}
	// Opening the store keeps only one core busy.
	files := sync.OnceValue(func() []*source { return s.summarise(root, saved.Files()) })
	var summarising sync.WaitGroup
	summarising.Go(func() { files() })
	defer summarising.Wait()
	err = s.batch(ctx, ctx, readWrite, func(connection *sql.Conn) error {
		// Runs are ordered by their times, so the time is taken under the lock.
		r.writer, r.started = newWriter(ctx, connection), time.Now()
		return r.transact(func(*writer) error {
			r.write(files())
			s.keepAssistance(&r.writer, root, saved)
			return nil
		})
	})
	if err == nil {
		s.memories.Store(root, r.next)
	}
	return r.previous.at, err
}

func (r *revision) write(files []*source) {
	if !r.enterWorkspace(len(files) > 0) {
		return
	}
	r.previous = r.lastRun()
	r.last = r.recall()
	r.next = memory{run: r.previous.id, parser: r.store.ParserVersion, listed: r.last.listed, workspace: r.workspace}
	gone := r.match(files)
	if r.err != nil {
		return
	}
	// Blobs must be there before the rows that name them are committed.
	var (
		blobs   sync.WaitGroup
		blobErr error
	)
	blobs.Go(func() { blobErr = r.store.writeBlobs(r.ctx, files) })
	defer func() {
		r.flush()
		blobs.Wait()
		r.err = errors.Join(r.err, blobErr)
	}()

	r.identify(files)
	changed, stale, outgrown := r.compare(files, gone)
	r.economise(changed)
	if len(changed)+len(stale) > 0 {
		edges := r.watchEdges(changed, stale)
		r.deleteFacts(stale)
		// DuckDB takes rows on one core at a time, which leaves room to get the next tables ready.
		var assets, artifacts []keyed[*asset]
		analysis.Together(func() { r.writeFiles(changed) }, func() { assets, artifacts = r.listedAssets(), r.currentArtifacts() })
		r.settleColumns()
		r.writeAssets(assets)
		r.writeAliases(files)
		r.writeArtifacts(artifacts)
		r.change.Previous, r.change.Edges = r.previous.id, edges()
		r.writeRun(changed, len(files))
		r.next.run = r.run
	} else if r.previous.parser != r.store.ParserVersion {
		r.exec(`UPDATE column_analysis SET parser_version = $2 WHERE workspace_id = $1`, r.store.ParserVersion)
	}
	r.writeCache(files, outgrown)
}

func (r *revision) writeFiles(files []*source) {
	addEach(&r.writer, files, func(out *rows, file *source) {
		r.writeSource(out, file)
		r.writeFacts(out, file)
	})
}

// compare returns the files to write, the IDs of those whose rows must go, and the versions whose cache keys files no longer have.
func (r *revision) compare(files []*source, gone map[string]*storedFile) (changed []*source, stale []string, outgrown []*storedFile) {
	r.change.Files, r.next.files = map[string]versions{}, make(map[string]*storedFile, len(files))
	var moved []*source
	for _, file := range files {
		old, now := file.stored, storedFile{file.Path, file.Hash(), file.digest, file.cacheKey}
		if r.next.files[file.id] = old; old == nil || *old != now {
			r.next.files[file.id] = new(now)
		}
		if old == nil {
			changed, r.change.Files[file.Path] = append(changed, file), versions{New: file.Hash()}
			continue
		}
		if old.hash != file.Hash() {
			r.change.Files[file.Path] = versions{old.hash, file.Hash()}
		}
		if old.facts != file.digest || !r.previous.complete {
			changed, stale = append(changed, file), append(stale, file.id)
		} else if old.cacheKey != file.cacheKey { // only the parser is another
			moved = append(moved, file)
		}
		if old.cacheKey != file.cacheKey {
			outgrown = append(outgrown, old)
		}
	}
	for id, old := range gone {
		stale, outgrown, r.change.Files[old.path] = append(stale, id), append(outgrown, old), versions{Old: old.hash}
	}
	r.moveCacheKeys(moved)
	return changed, stale, outgrown
}

// enterWorkspace finds the workspace of the root, or makes it if there is anything to store.
func (r *revision) enterWorkspace(create bool) bool {
	if create {
		r.enterOrCreate(r.root)
	} else {
		r.enter(r.root)
	}
	return r.workspace != ""
}

// deleteFacts removes all the rows of some files. No foreign key does that.
func (r *revision) deleteFacts(fileIDs []string) {
	r.stage("stale", fileIDs)
	const (
		ofFile      = "workspace_id = $1 AND file_id IN (FROM stale)"
		statements  = "SELECT statement_id FROM statements WHERE " + ofFile
		derivations = "SELECT derivation_id FROM column_derivations WHERE " + ofFile
	)
	r.exec(`CREATE TEMP TABLE mentioned AS FROM column_references LIMIT 0`)
	if len(fileIDs) == 0 {
		return
	}
	r.columns.released = slices.Concat(
		r.deleteReturning("column_dependencies", "workspace_id = $1 AND derivation_id IN ("+derivations+")", "source_column_id"),
		r.deleteReturning("column_derivations", ofFile, "target_column_id"))
	r.exec("DELETE FROM operation_assets WHERE workspace_id = $1 AND operation_id IN (SELECT operation_id FROM operations WHERE statement_id IN (" + statements + "))")
	r.exec("DELETE FROM operations WHERE workspace_id = $1 AND statement_id IN (" + statements + ")")
	for _, table := range []string{
		"column_usages", "edges", "diagnostics", "statements",
		"artifact_reference", "artifact_version", "xsd_namespace", "source_files",
	} {
		r.exec("DELETE FROM " + table + " WHERE " + ofFile)
	}
}
