package store

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// summary is what a save needs to know of a file even when it does not write it.
type summary struct {
	// facts is a digest of its text and of what its names resolved to.
	facts [16]byte
	// assetIDs are those of all its symbols, sorted, and subjects those that it defines.
	assetIDs, subjects []columns.AssetID
	aliases            []alias
	cacheKey           string
}

// alias is an unqualified name that stood for an asset.
type alias struct {
	asset        columns.AssetID
	name, method string
}

// summarise reuses the summaries of the files that the last save of root also had.
func (s *Store) summarise(root string, saved []*analysis.File) []*source {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, before := make([]*source, len(saved)), s.summaries[root]
	analysis.Parallel(len(files), func(i int) {
		file := &source{File: saved[i], summary: before[saved[i]]}
		if files[i] = file; file.summary == nil {
			file.summary = summarise(file.File)
			file.cacheKey = s.cacheKey(file.Document)
		}
	})
	summaries := make(map[*analysis.File]*summary, len(files))
	for _, file := range files {
		summaries[file.File] = file.summary
	}
	if s.summaries == nil {
		s.summaries = map[string]map[*analysis.File]*summary{}
	}
	s.summaries[root] = summaries
	return files
}

// buffers are for the bytes of one file, which are not kept.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func summarise(file *analysis.File) *summary {
	result := &summary{}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	digest := append((*buffer)[:0], file.Hash()+file.Database+file.Problem...)
	ids := make([]columns.AssetID, 0, 32)
	for _, step := range file.Steps {
		if step.Subject != columns.NoSlot && len(step.Effects) > 0 {
			result.subjects = append(result.subjects, step.Symbols[step.Subject].ID.Asset)
		}
		for _, symbol := range step.Symbols {
			digest = append(append(append(append(digest, symbol.ID.Asset...), symbol.ID.Key...), symbol.Name...), 0)
			if id := symbol.ID.Asset; symbol.Kind == facts.AssetSymbol || id != "" && (symbol.Parent == columns.NoSlot || step.Symbols[symbol.Parent].ID.Asset != id) {
				ids = append(ids, id)
			}
		}
		text := step.Span.Of(file.Text.Content)
		for _, r := range step.References {
			digest = append(binary.AppendUvarint(digest, uint64(r.Symbol)), byte(r.Status), byte(r.Access), byte(r.Clause))
			symbol := &step.Symbols[r.Symbol]
			if symbol.Kind != facts.AssetSymbol || len(step.Edges) > 0 {
				continue
			}
			if _, local, qualified := strings.Cut(symbol.Name, "."); qualified &&
				r.Status != columns.Unresolved && strings.EqualFold(strings.Trim(r.Span.Of(text), `"`), local) && !strings.HasSuffix(text[:r.Span.Start], ".") {
				method := "search-path"
				if r.Status == columns.Inferred {
					method = "unique-qualified-match"
				}
				result.aliases = append(result.aliases, alias{symbol.ID.Asset, local, method})
			}
		}
		for _, d := range step.Derivations {
			digest = append(binary.AppendUvarint(digest, uint64(d.Target)), byte(d.Category), byte(d.Status))
			for _, input := range d.Inputs {
				digest = append(binary.AppendUvarint(digest, uint64(input.Source)), byte(input.Role))
			}
		}
	}
	slices.Sort(ids)
	*buffer = digest
	result.facts, result.assetIDs = xxh3.Hash128(digest).Bytes(), append(result.assetIDs, slices.Compact(ids)...)
	return result
}

// digest changes whenever a file's rows would. They also hold its diagnostics,
// and the names that other files finally give to what it mentions.
func (r *revision) digest(file *source) string {
	parts := append(make([]string, 0, 16), string(file.facts[:]))
	for _, mentioned := range file.assets {
		parts = append(parts, mentioned.digest)
	}
	for i, step := range file.Steps {
		if len(step.Operations) > 0 && !r.snapshot.Counts(analysis.Site{File: file.File, Index: i}) {
			parts = append(parts, strconv.Itoa(i))
		}
	}
	for _, diagnostic := range file.diagnostics {
		parts = append(parts, strconv.Itoa(int(diagnostic.Severity)), diagnostic.Message)
	}
	return fingerprint(parts...)
}
