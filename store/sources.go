package store

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// source is a file, with what one save works out about it.
type source struct {
	*analysis.File
	*summary
	id, digest string
	// stored is what the store has of it, or nil.
	stored      *storedFile
	assets      []*asset // in the order of assetIDs
	diagnostics []analysis.Diagnostic
}

// storedFile is what the store has of a file.
type storedFile struct{ path, hash, facts, cacheKey string }

// match pairs the files with what the store has of them, and returns by ID the stored files that are gone.
func (r *revision) match(files []*source) (gone map[string]*storedFile) {
	if gone = maps.Clone(r.last.files); gone == nil {
		gone = r.storedFiles()
	}
	r.columns = newColumnSet(len(gone) == 0)
	analysis.Parallel(len(files), func(i int) { files[i].id = hash(r.workspace, files[i].Path) })
	for _, file := range files {
		file.stored = gone[file.id]
		delete(gone, file.id)
	}
	return gone
}

func (w *writer) storedFiles() map[string]*storedFile {
	var (
		files = map[string]*storedFile{}
		id    string
		row   storedFile
	)
	w.each(`SELECT file_id, relative_path, content_hash, coalesce(metadata ->> 'facts', ''), coalesce(metadata ->> 'cache_key', '')
		FROM source_files WHERE workspace_id = $1`,
		[]any{&id, &row.path, &row.hash, &row.facts, &row.cacheKey}, func() { files[id] = new(row) })
	return files
}

// asset returns an asset that the file mentions.
func (s *source) asset(id columns.AssetID) *asset {
	i, _ := slices.BinarySearch(s.assetIDs, id)
	return s.assets[i]
}

// identify gives the files' assets their identities in the workspace, and each file its digest.
func (r *revision) identify(files []*source) {
	r.next.sources = make(map[*analysis.File]*source, len(files))
	for _, file := range files {
		r.next.sources[file.File] = file
	}
	// Assets are taken in the order of their files, as they lie that way in memory.
	defined, settled := make(map[columns.AssetID]*asset, max(len(files), len(r.last.defined))), r.last.settled(r.next.sources)
	var unsettled []columns.AssetID
	for _, file := range files {
		for _, id := range file.subjects {
			if defined[id] != nil {
				continue
			}
			a := settled(id)
			if a == nil {
				a, unsettled = new(asset), append(unsettled, id)
			}
			defined[id], r.assets = a, append(r.assets, a)
		}
	}
	analysis.Parallel(len(unsettled), func(i int) { *defined[unsettled[i]] = r.newAsset(unsettled[i]) })
	r.next.defined = defined

	var mu sync.Mutex
	others := map[columns.AssetID]*asset{}
	find := func(id columns.AssetID) *asset {
		if a := defined[id]; a != nil {
			return a
		}
		mu.Lock()
		defer mu.Unlock()
		if others[id] == nil {
			others[id] = new(r.newAsset(id))
			r.assets = append(r.assets, others[id])
		}
		return others[id]
	}
	analysis.Parallel(len(files), func(i int) {
		file := files[i]
		file.assets, file.diagnostics = make([]*asset, len(file.assetIDs)), r.snapshot.Diagnostics(file.Path)
		for i, id := range file.assetIDs {
			file.assets[i] = find(id)
		}
		if file.digest = r.last.digestOf(file); file.digest == "" {
			file.digest = r.digest(file)
		}
	})
}

func (r *revision) writeSource(out *rows, file *source) {
	raw, text := file.Raw(), file.Text.Content
	encoding := "utf-8"
	switch {
	case strings.HasPrefix(raw, "\xff\xfe"):
		encoding = "utf-16le"
	case strings.HasPrefix(raw, "\xfe\xff"):
		encoding = "utf-16be"
	}
	status, details := "success", file.Problem
	if i := slices.IndexFunc(file.diagnostics, func(d analysis.Diagnostic) bool { return d.Code == facts.Syntax || d.Code == facts.NotAnalysed }); file.Problem != "" {
		status = "failed"
	} else if i >= 0 {
		status, details = "partial", file.diagnostics[i].Message
	}
	metadata := toJSON(&struct {
		CacheKey string `json:"cache_key"`
		Database string `json:"database"`
		Facts    string `json:"facts"`
		Plugin   string `json:"plugin"`
	}{file.cacheKey, file.Database, file.digest, file.Plugin.Name()})
	out.add("source_files", file.id, r.ingestion, file.Path, path.Base(file.Path), path.Ext(file.Path),
		filepath.Join(r.root, filepath.FromSlash(file.Path)), text, file.Hash(), blobFolder+"/"+file.Hash(),
		len(raw), encoding, file.Text.Line(int32(len(text)-1)), status, nullable(details), metadata, r.started)
}
