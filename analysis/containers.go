package analysis

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// container is an artifact in all its versions, with the $defs entries that have no URN of their own.
type container struct {
	parts []part
	// holders and contents leave out the container itself. They are filled in on demand.
	holders, contents []*container
	linked, opened    bool
	target            bool
	// tables are those that it declares, as a sink.
	tables []*Entity
	// pinned means that it has to stay, whatever holds it.
	pinned bool
	// gone is the last attempt at a cascade that deleted it.
	gone int
	// mark keeps it from being listed twice by one container.
	mark *[]*container
}

func (c *container) id() columns.ID { return columns.ID{Asset: c.parts[0].id} }

// include adds other to one of c's lists, and reports whether it is not nil.
func (c *container) include(list *[]*container, other *container) bool {
	if other != nil && other != c && other.mark != list {
		other.mark, *list = list, append(*list, other)
	}
	return other != nil
}

// part is all that a deletion needs of one step that defines an artifact. It is
// gathered in one go, since a large cascade spends its time waiting for memory.
type part struct {
	Site
	path string
	// id is its own, and external that of a pin to a version that is missing, which holds it too.
	id, external columns.AssetID
	// alone means that its file has no other step.
	alone     bool
	targets   []columns.AssetID
	referrers []string // paths
	gaps      []Gap
}

func (s *Snapshot) survey(site Site) part {
	asset, step := assetAt(site), site.Step()
	p := part{Site: site, path: site.File.Path, id: asset.ID, external: asset.Name.ExternalID(""), alone: len(site.File.Steps) == 1}
	p.targets = make([]columns.AssetID, 0, len(step.References))
	for n := 1; n < len(step.Symbols); n++ {
		if symbol := &step.Symbols[n]; symbol.Kind == facts.AssetSymbol {
			p.targets = append(p.targets, symbol.ID.Asset)
		}
	}
	p.referrers = slices.Concat(s.index.get(indexKey{string(p.id), mentions}), s.index.get(indexKey{string(p.external), mentions}))
	p.gaps = s.gaps("", declaredWords(site)...)
	return p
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
	if key := (indexKey{string(parts[0].external), names}); len(s.index.get(key)) > 1 || !parts[0].alone {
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
	for _, kind := range []indexKind{makes, names} {
		for _, site := range s.sites(kind, string(target)) {
			if definesArtifact(site) {
				return site, true
			}
		}
	}
	return Site{}, false
}

// shelves finds the containers of one snapshot, as far as a deletion needs them.
type shelves struct {
	*Snapshot
	byID map[columns.AssetID]*container
	// byPath is only for files with one step.
	byPath map[string]*container
}

// gather returns the container of the first part. A new one gets the parts that have none yet.
func (s *shelves) gather(parts []part) *container {
	c := s.byID[parts[0].id]
	if c != nil {
		return c
	}
	c = &container{parts: parts[:0]}
	for i, p := range parts {
		if i > 0 && s.byID[p.id] != nil {
			continue
		}
		if s.byID[p.id], c.parts = c, append(c.parts, p); p.alone {
			s.byPath[p.path] = c
		}
	}
	return c
}

func (s *shelves) containerOf(site Site) *container {
	if known := s.byID[assetAt(site).ID]; known != nil {
		return known
	}
	return s.gather(s.withVersions(site))
}

// referrersIn visits each step of a file that refers to a part, with the ID by which it does.
func (s *shelves) referrersIn(path string, p part, visit func(Site, columns.ID)) {
	for _, id := range []columns.AssetID{p.id, p.external} {
		for _, site := range s.File(path).sites(indexKey{string(id), mentions}, nil) {
			if definesArtifact(site) {
				visit(site, columns.ID{Asset: id})
			}
		}
	}
}

// link returns a container's holders.
func (s *shelves) link(c *container) []*container {
	if c.linked {
		return c.holders
	}
	c.linked = true
	for _, p := range c.parts {
		c.holders = slices.Grow(c.holders, len(p.referrers))
		for _, path := range p.referrers {
			if !c.include(&c.holders, s.byPath[path]) {
				s.referrersIn(path, p, func(site Site, _ columns.ID) { c.include(&c.holders, s.containerOf(site)) })
			}
		}
		if p.Index > 0 { // it is a part of its root's text
			c.include(&c.holders, s.containerOf(Site{p.File, 0}))
		} else if !p.alone {
			c.tables = append(c.tables, s.holdersOf(p.id, s.Entity)...)
		}
	}
	return c.holders
}

// open returns a container's contents.
func (s *shelves) open(c *container) []*container {
	if c.opened {
		return c.contents
	}
	c.opened = true
	for _, p := range c.parts {
		c.contents = slices.Grow(c.contents, len(p.targets))
		var unknown []columns.AssetID
		for _, target := range p.targets {
			if !c.include(&c.contents, s.byID[target]) {
				unknown = append(unknown, target)
			}
		}
		for _, parts := range s.surveyAll(unknown) {
			if parts != nil {
				c.include(&c.contents, s.gather(parts))
			}
		}
		if p.Index == 0 && !p.alone {
			for _, member := range artifactsIn(p.File) {
				c.include(&c.contents, s.containerOf(member))
			}
		}
	}
	return c.contents
}

// surveyAll returns the parts of each target. For one that is missing they are nil.
func (s *Snapshot) surveyAll(targets []columns.AssetID) [][]part {
	const batch = 256
	found := make([][]part, len(targets))
	Parallel((len(targets)+batch-1)/batch, func(n int) {
		for i := n * batch; i < min(len(targets), (n+1)*batch); i++ {
			if site, defined := s.definer(targets[i]); defined {
				found[i] = s.withVersions(site)
			}
		}
	})
	return found
}
