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
	// parts are the steps that define it.
	parts []Site
	// holders and contents leave out the container itself. They are filled in on demand.
	holders, contents []*container
	linked, opened    bool
	target            bool
	// tables are those that it declares, as a sink.
	tables []*Entity
	// waiting counts the holders that are still there. pinned means that it has to stay even so.
	waiting int
	pinned  bool
	// round is the last attempt at a cascade that reached it, and gone the last that deleted it.
	round, gone int
	// mark keeps it from being listed twice by one container.
	mark *[]*container
}

func assetAt(site Site) *facts.Asset { return site.Step().Effects[0].Asset }

func (c *container) id() columns.ID { return columns.ID{Asset: assetAt(c.parts[0]).ID} }

func definesArtifact(site Site) bool {
	step := site.Step()
	return step.Phase == plugin.Define && len(step.Effects) > 0 && step.Effects[0].Name.Space == facts.URN
}

func isAnonymous(site Site) bool {
	return site.Index > 0 && strings.HasPrefix(assetAt(site).Name.Local, assetAt(Site{site.File, 0}).Name.Local+"#")
}

func isNamedMember(site Site) bool { return site.Index > 0 && !isAnonymous(site) }

// artifactsIn returns the steps of a file that define artifacts. The first is its root.
func artifactsIn(file *File) (sites []Site) {
	for i := range file.Steps {
		if site := (Site{file, i}); definesArtifact(site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// shelves finds the containers of one snapshot, as far as a deletion needs them.
type shelves struct {
	*Snapshot
	at map[Site]*container
	// byID and byPath spare look-ups in the index. byPath is only for files with one step.
	byID   map[columns.AssetID]*container
	byPath map[string]*container
}

func (s *shelves) take(c *container, site Site) {
	if s.at[site] != nil {
		return
	}
	s.at[site], c.parts = c, append(c.parts, site)
	if s.byID[assetAt(site).ID] = c; len(site.File.Steps) == 1 {
		s.byPath[site.File.Path] = c
	}
	for i := 1; site.Index == 0 && i < len(site.File.Steps); i++ {
		if member := (Site{site.File, i}); definesArtifact(member) && isAnonymous(member) {
			s.take(c, member)
		}
	}
}

func (s *shelves) containerOf(site Site) *container {
	if known := s.at[site]; known != nil {
		return known
	}
	return s.gather(s.withVersions(site))
}

// gather returns the container of the first site, which the others join.
func (s *shelves) gather(versions []Site) *container {
	c := s.at[versions[0]]
	if c == nil {
		c = &container{}
		for _, version := range versions {
			s.take(c, version)
		}
	}
	return c
}

// withVersions returns the artifact that a site is, or is an anonymous part of, and then its other versions.
func (s *Snapshot) withVersions(site Site) []Site {
	if isAnonymous(site) {
		site.Index = 0
	}
	versions, key := []Site{site}, indexKey{string(assetAt(site).Name.ExternalID("")), names}
	if len(s.index.get(key)) > 1 || len(site.File.Steps) > 1 {
		versions = append(versions, slices.DeleteFunc(s.sites(names, key.value), func(other Site) bool { return other.File.Guest })...)
	}
	return versions
}

// versionsOf is withVersions for the target of a reference, which may lack only the version that is asked for.
func (s *Snapshot) versionsOf(target columns.AssetID) []Site {
	for _, kind := range []indexKind{makes, names} {
		for _, site := range s.sites(kind, string(target)) {
			if definesArtifact(site) {
				return s.withVersions(site)
			}
		}
	}
	return nil
}

// inBatches is Parallel for work that is too small to share out one by one.
func inBatches(count int, work func(i int)) {
	const size = 256
	if count == 0 {
		return
	}
	Parallel((count+size-1)/size, func(batch int) {
		for i := batch * size; i < min(count, (batch+1)*size); i++ {
			work(i)
		}
	})
}

// referrers visits each step that refers to a part of a container, with the ID by which it does.
// known may deal with a whole file instead.
func (s *shelves) referrers(c *container, known func(path string) bool, visit func(Site, columns.ID)) {
	for _, part := range c.parts {
		asset := assetAt(part)
		// A pin to a version that is missing still holds the artifact.
		for _, id := range []columns.AssetID{asset.ID, asset.Name.ExternalID("")} {
			key := indexKey{string(id), mentions}
			for _, path := range s.index.get(key) {
				if known(path) {
					continue
				}
				for _, site := range s.File(path).sites(key, nil) {
					if definesArtifact(site) && site != part {
						visit(site, columns.ID{Asset: id})
					}
				}
			}
		}
		if part.Index > 0 { // it is a part of its root's text
			visit(Site{part.File, 0}, columns.ID{Asset: asset.ID})
		}
	}
}

// include adds other to one of c's lists, and reports whether it is not nil.
func (c *container) include(list *[]*container, other *container) bool {
	if other != nil && other != c && other.mark != list {
		other.mark, *list = list, append(*list, other)
	}
	return other != nil
}

func (s *shelves) link(c *container) {
	if c.linked {
		return
	}
	c.linked = true
	s.referrers(c, func(path string) bool { return c.include(&c.holders, s.byPath[path]) },
		func(site Site, _ columns.ID) { c.include(&c.holders, s.containerOf(site)) })
	for _, part := range c.parts {
		if next := part.Index + 1; next < len(part.File.Steps) && part.File.Steps[next].Phase == plugin.Define {
			c.tables = append(c.tables, s.holdersOf(assetAt(part).ID, s.Entity)...)
		}
	}
}

func (s *shelves) open(c *container) {
	if c.opened {
		return
	}
	c.opened = true
	for _, part := range c.parts {
		c.contents = slices.Grow(c.contents, len(part.Step().References))
		var unknown []columns.AssetID
		symbols := part.Step().Symbols
		for n := 1; n < len(symbols); n++ {
			if symbol := &symbols[n]; symbol.Kind == facts.AssetSymbol && !c.include(&c.contents, s.byID[symbol.ID.Asset]) {
				unknown = append(unknown, symbol.ID.Asset)
			}
		}
		found := make([][]Site, len(unknown))
		inBatches(len(unknown), func(n int) { found[n] = s.versionsOf(unknown[n]) })
		for _, versions := range found {
			if len(versions) > 0 {
				c.include(&c.contents, s.gather(versions))
			}
		}
		if part.Index == 0 && len(part.File.Steps) > 1 {
			for _, member := range artifactsIn(part.File) {
				c.include(&c.contents, s.containerOf(member))
			}
		}
	}
}
