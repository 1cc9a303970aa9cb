package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Defined is an asset at the place where a file defines it.
type Defined struct {
	ID   columns.AssetID
	Span facts.Span
}

// DefinedIn returns the relations, routines and artifacts that a file defines. An entry with no URN counts as a part of its root.
func (s *Snapshot) DefinedIn(path string) (found []Defined) {
	file := s.File(path)
	for i := 0; file != nil && i < len(file.Steps); i++ {
		site, step := Site{file, i}, file.Steps[i]
		if step.Subject == columns.NoSlot || len(step.Effects) == 0 || definesArtifact(site) && isAnonymous(site) {
			continue
		}
		if m := site.definition(step.Subject); m.symbol().Defined() && s.classAt(m) != PartClass {
			found = append(found, Defined{m.symbol().ID.Asset, site.Locate(m.span).Span})
		}
	}
	return found
}

// Census counts what depends directly on an asset.
type Census struct {
	// Dependents counts assets and statements, as the call hierarchy lists them. Writers are those of them that only write it.
	Dependents, Writers int
	// Inferred are those of them that only a model's claim shows.
	Inferred int
	// Gaps counts the places that may hide more.
	Gaps int
	// Gone means that the asset is not in the final state.
	Gone bool
}

// CensusOf reports false for an asset that the snapshot does not know.
func (s *Snapshot) CensusOf(asset columns.AssetID) (Census, bool) {
	id, entity := columns.ID{Asset: asset}, s.Entity(asset)
	if entity == nil {
		return Census{}, false
	}
	census := Census{Gaps: len(s.gapsAround(id)), Gone: entity.Gone && entity.Name.Space != facts.Temporary}
	counted := map[columns.ID]bool{}
	for _, link := range s.Neighbours(id, Downstream) {
		if link.To.Asset != "" && counted[link.To] {
			continue
		}
		if counted[link.To], census.Dependents = true, census.Dependents+1; link.Via == ViaWrite {
			census.Writers++
		} else if link.Via == ViaModel {
			census.Inferred++
		}
	}
	return census, true
}

// gapsAround returns the places that may use id, other than an asset's own definition and the statements that only name it, as COMMENT does.
func (s *Snapshot) gapsAround(id columns.ID) []Gap {
	doubts := slices.DeleteFunc(s.doubts(id, s.Entity(id.Asset)), func(gap Gap) bool { return gap.onlyMentions(id) })
	return sortedGaps(slices.DeleteFunc(append(s.Gaps(id), doubts...), func(gap Gap) bool { return gap.within == id.Asset && !id.IsColumn() }))
}

func (g Gap) onlyMentions(id columns.ID) bool {
	for site := range g.File.sitesTouching(g.Span) {
		step := site.Step()
		if slices.ContainsFunc(step.References, func(r facts.Reference) bool {
			return r.Access == facts.Mention && step.Symbols[r.Symbol].ID == id && site.Locate(r.Span) == g.Location
		}) {
			return true
		}
	}
	return false
}
