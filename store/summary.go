package store

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// summary is what a save needs to know of a file even when it does not write it.
type summary struct {
	// facts is a digest of its text and of what its names resolved to.
	facts   [sha256.Size]byte
	assets  []columns.AssetID
	aliases []alias
}

// alias is an unqualified name that stood for an asset.
type alias struct {
	asset        columns.AssetID
	name, method string
}

// summarise reuses the summaries of the files that the last save of root also had.
func (s *Store) summarise(root string, files []*analysis.File) map[*analysis.File]*summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	summaries := make(map[*analysis.File]*summary, len(files))
	made := make([]*summary, len(files))
	analysis.Parallel(len(files), func(i int) {
		if made[i] = s.summaries[root][files[i]]; made[i] == nil {
			made[i] = summarise(files[i])
		}
	})
	for i, file := range files {
		summaries[file] = made[i]
	}
	if s.summaries == nil {
		s.summaries = map[string]map[*analysis.File]*summary{}
	}
	s.summaries[root] = summaries
	return summaries
}

func summarise(file *analysis.File) *summary {
	result := &summary{}
	digest := []byte(file.Hash() + file.Database + file.Problem)
	for _, step := range file.Steps {
		for _, symbol := range step.Symbols {
			digest = append(append(append(append(digest, symbol.ID.Asset...), symbol.ID.Key...), symbol.Name...), 0)
			if symbol.Kind == facts.AssetSymbol {
				result.assets = append(result.assets, symbol.ID.Asset)
			}
		}
		text := step.Span.Of(file.Text.Content)
		for _, r := range step.References {
			digest = append(binary.AppendUvarint(digest, uint64(r.Symbol)), byte(r.Status), byte(r.Access), byte(r.Clause))
			symbol := step.Symbols[r.Symbol]
			if _, local, qualified := strings.Cut(symbol.Name, "."); qualified && symbol.Kind == facts.AssetSymbol && len(step.Edges) == 0 &&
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
	slices.Sort(result.assets)
	result.facts, result.assets = sha256.Sum256(digest), slices.Compact(result.assets)
	return result
}

// digest changes whenever a file's rows would. They also hold its diagnostics,
// and the names that other files finally give to what it mentions.
func (r *revision) digest(file *analysis.File, known *summary) string {
	parts := []string{string(known.facts[:])}
	for _, id := range known.assets {
		parts = append(parts, r.asset(id).digest)
	}
	for i, step := range file.Steps {
		if len(step.Operations) > 0 && !r.snapshot.Counts(analysis.Site{File: file, Index: i}) {
			parts = append(parts, strconv.Itoa(i))
		}
	}
	for _, diagnostic := range r.snapshot.Diagnostics(file.Path) {
		parts = append(parts, strconv.Itoa(int(diagnostic.Severity)), diagnostic.Message)
	}
	return hash(parts...)
}
