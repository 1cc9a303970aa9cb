package analysis

import (
	"iter"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// container is an artifact in all its versions, with the $defs entries that have no URN of their own.
// A large cascade spends its time waiting for memory, so it and its parts are kept small.
type container struct {
	parts []part
	// holders and contents leave out the container itself. They are filled in on demand.
	holders, contents []*container
	// tables are those that it declares, as a sink.
	tables []*Entity
	// gone is the last attempt at a cascade that deleted it.
	gone           int
	linked, opened bool
	target, marked bool
	// pinned means that it has to stay, whatever holds it.
	pinned bool
}

func (c *container) id() columns.ID { return columns.ID{Asset: c.parts[0].id} }

// fewNeighbours is how many containers are searched one by one.
const fewNeighbours = 32

// others returns each of some containers once, without c. It works in place and, unless they are few, marks them meanwhile.
func (c *container) others(all []*container) []*container {
	kept, many := all[:0], len(all) > fewNeighbours
	for _, other := range all {
		if other == c || many && other.marked || !many && slices.Contains(kept, other) {
			continue
		}
		if kept = append(kept, other); many {
			other.marked = true
		}
	}
	for i := 0; many && i < len(kept); i++ {
		kept[i].marked = false
	}
	return kept
}

// part is all that a deletion needs of one step that defines an artifact, gathered in one go.
type part struct {
	Site
	id        columns.AssetID
	path      string
	referrers []string // paths
	// alone means that its file has no other step, and doubted that some gap names it.
	alone, doubted, outside bool
}

func (s *Snapshot) survey(site Site) part {
	p := part{Site: site, path: site.File.Path, id: assetAt(site).ID, alone: len(site.File.Steps) == 1, outside: site.File.Outside()}
	p.referrers, p.doubted = s.index.get(indexKey{string(p.id), mentions}), s.gapsOver(site) != nil
	if pinning := s.index.get(indexKey{string(p.external()), mentions}); pinning != nil {
		p.referrers = slices.Concat(p.referrers, pinning)
	}
	return p
}

// external returns the ID of a pin to a version that is missing, which holds the artifact too.
func (p part) external() columns.AssetID {
	if p.alone { // the index has it ready, as the one name that the file has an effect on
		i := slices.IndexFunc(p.File.postings, func(posted posting) bool { return posted.kind == names })
		return columns.AssetID(p.File.postings[i].value)
	}
	return assetAt(p.Site).Name.ExternalID("")
}

// targets yields what it refers to.
func (p part) targets() iter.Seq[columns.AssetID] {
	return func(yield func(columns.AssetID) bool) {
		symbols := p.Step().Symbols
		for n := 1; n < len(symbols); n++ {
			if symbols[n].Kind == facts.AssetSymbol && !yield(symbols[n].ID.Asset) {
				return
			}
		}
	}
}

// gapsOver returns the gaps that hold anything which an artifact may be referred to by.
func (s *Snapshot) gapsOver(artifact Site) []Gap {
	return s.gaps("", appendDeclaredWords(make([]string, 0, 8), artifact)...)
}

func assetAt(site Site) *facts.Asset { return site.Step().Effects[0].Asset }

func definesArtifact(site Site) bool {
	step := site.Step()
	return step.Phase == plugin.Define && len(step.Effects) > 0 && step.Effects[0].Name.Space == facts.URN
}

func isAnonymous(site Site) bool {
	return site.Index > 0 && strings.HasPrefix(assetAt(site).Name.Local, assetAt(Site{site.File, 0}).Name.Local+"#")
}

// artifactsIn returns the steps of a file that define artifacts. The first is its root.
func artifactsIn(file *File) (sites []Site) {
	for i := range file.Steps {
		if site := (Site{file, i}); definesArtifact(site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// withAnonymous appends an artifact and, for the root of a file, the entries there that have no URN.
func (s *Snapshot) withAnonymous(parts []part, site Site) []part {
	parts = append(parts, s.survey(site))
	for i := 1; site.Index == 0 && i < len(site.File.Steps); i++ {
		if member := (Site{site.File, i}); definesArtifact(member) && isAnonymous(member) {
			parts = append(parts, s.survey(member))
		}
	}
	return parts
}

// withVersions returns the parts of the artifact that a site is, or is an anonymous entry of, and then those of its other versions.
func (s *Snapshot) withVersions(site Site) []part {
	if isAnonymous(site) {
		site.Index = 0
	}
	parts := s.withAnonymous(nil, site)
	if key := (indexKey{string(parts[0].external()), names}); len(s.index.get(key)) > 1 || !parts[0].alone {
		for _, other := range s.sites(names, key.value) {
			if other != site && !other.File.Guest && other.File.Outside() == site.File.Outside() {
				parts = s.withAnonymous(parts, other)
			}
		}
	}
	return parts
}

// definer returns a step that defines the target of a reference, which may lack only the version that is asked for.
func (s *Snapshot) definer(target columns.AssetID) (Site, bool) {
	var scratch [4]Site
	for _, kind := range []indexKind{makes, names} {
		for _, site := range s.appendSites(scratch[:0], kind, string(target)) {
			if definesArtifact(site) {
				return site, true
			}
		}
	}
	return Site{}, false
}
