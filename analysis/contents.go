package analysis

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// Deleting an artifact follows other rules than SQL's: whatever refers to it
// blocks, and a cascade goes down to the contents that nothing else holds.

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
	if isAnonymous(site) {
		return s.containerOf(Site{site.File, 0})
	}
	c := &container{}
	s.take(c, site)
	if key := (indexKey{string(assetAt(site).Name.ExternalID("")), names}); len(s.index.get(key)) > 1 || len(site.File.Steps) > 1 {
		for _, version := range s.sites(names, key.value) {
			if !version.File.Guest {
				s.take(c, version)
			}
		}
	}
	return c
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
		symbols := part.Step().Symbols
		for n := 1; n < len(symbols); n++ {
			symbol := &symbols[n]
			if symbol.Kind != facts.AssetSymbol || c.include(&c.contents, s.byID[symbol.ID.Asset]) {
				continue
			}
			targets := s.sites(makes, string(symbol.ID.Asset))
			if len(targets) == 0 {
				targets = s.sites(names, string(symbol.ID.Asset)) // only its version is missing
			}
			if i := slices.IndexFunc(targets, definesArtifact); i >= 0 {
				c.include(&c.contents, s.containerOf(targets[i]))
			}
		}
		if part.Index == 0 && len(part.File.Steps) > 1 {
			for _, member := range artifactsIn(part.File) {
				c.include(&c.contents, s.containerOf(member))
			}
		}
	}
}

// orphanedUses returns the SQL that uses a table which would have no sink left without c.
func (s *shelves) orphanedUses(c *container, round int) (found []use) {
	for _, table := range c.tables {
		if !slices.ContainsFunc(table.Holds, func(hold facts.Hold) bool {
			sink := s.containerOf(s.Entity(hold.On.Asset).Definition)
			return sink != c && sink.gone != round
		}) {
			found = append(found, s.uses(columns.ID{Asset: table.ID}, func(u use) bool {
				return s.standing(u.Site) && !slices.ContainsFunc(c.parts, func(part Site) bool { return part.File == u.File })
			})...)
		}
	}
	return found
}

// sweep deletes the targets, then whatever that leaves with no holder. It returns both, holders first, and what it reached but kept.
func (s *shelves) sweep(targets []*container, cascade bool, round int) (deleted, kept []*container) {
	for _, target := range targets {
		target.round, target.gone = round, round
	}
	deleted = slices.Clone(targets)
	for i := 0; i < len(deleted) && cascade; i++ {
		s.open(deleted[i])
		for _, c := range deleted[i].contents {
			if s.link(c); c.round != round {
				c.round, c.waiting, kept = round, len(c.holders), append(kept, c)
			}
			if c.waiting--; c.waiting == 0 && c.gone != round && !c.pinned && s.orphanedUses(c, round) == nil {
				c.gone, deleted = round, append(deleted, c)
			}
		}
	}
	return deleted, slices.DeleteFunc(kept, func(c *container) bool { return c.gone == round })
}

// staying returns the artifacts that would be left in the files of a container.
func (s *shelves) staying(c *container, round int) (mates []*container) {
	for _, part := range c.parts {
		if part.Index > 0 || len(part.File.Steps) == 1 {
			continue
		}
		for _, site := range artifactsIn(part.File) {
			if mate := s.containerOf(site); mate.gone != round && mate != c {
				mates = append(mates, mate)
			}
		}
	}
	return mates
}

// artifactVerdict deletes all versions of the targets or, with exact, only those given.
func (s *Snapshot) artifactVerdict(ids []columns.ID, cascade, exact bool) (verdict Verdict) {
	size := len(s.Entity(ids[0].Asset).Definition.Step().Edges)
	all := &shelves{s, make(map[Site]*container, size), make(map[columns.AssetID]*container, size), make(map[string]*container, size)}
	var targets []*container
	for _, id := range ids {
		site := s.Entity(id.Asset).Definition
		if all.at[site] == nil && (exact || isAnonymous(site)) {
			all.take(&container{}, site)
		}
		if c := all.containerOf(site); !c.target {
			c.target, targets = true, append(targets, c)
		}
	}
	for _, target := range targets {
		all.link(target)
	}
	// A file goes as a whole. So an artifact whose file has to stay stays too, and goes on holding its contents.
	var deleted, kept []*container
	round := 0
	for settled := false; !settled; {
		round, settled = round+1, true
		deleted, kept = all.sweep(targets, cascade, round)
		for _, c := range deleted[len(targets):] {
			if all.staying(c, round) != nil {
				c.pinned, settled = true, false
			}
		}
	}
	for _, target := range targets {
		verdict.Blockers = append(verdict.Blockers, all.blockers(target, round)...)
		for _, mate := range all.staying(target, round) {
			verdict.Sharing = append(verdict.Sharing, mate.id())
		}
	}
	verdict.Blockers = uniqueRelated(verdict.Blockers)
	if len(verdict.Blockers) > 0 {
		deleted, kept = targets, nil
	}
	all.describe(&verdict, deleted, kept, round)
	return verdict
}

func (s *shelves) blockers(target *container, round int) (found []Related) {
	s.referrers(target, func(string) bool { return false }, func(site Site, id columns.ID) {
		if s.containerOf(site).target {
			return
		}
		if u, refers := site.use(id, func(use) bool { return true }); refers {
			found = append(found, s.describeUse(u))
		} else {
			root := columns.ID{Asset: assetAt(site).ID}
			found = append(found, Related{s.DefinitionOf(root), s.Phrase(root), "has it in its own text", root, ViaRead})
		}
	})
	for _, u := range s.orphanedUses(target, round) {
		related := s.describeUse(u)
		related.How = "uses the table that it declares"
		found = append(found, related)
	}
	return found
}

func (s *shelves) describe(verdict *Verdict, deleted, kept []*container, round int) {
	// A file is listed after those that hold anything in it, so that stopping part way leaves nothing dangling.
	listed := make(map[*File]bool, len(deleted))
	shared := slices.ContainsFunc(deleted, func(c *container) bool {
		return c.target && len(c.holders) > 0 || slices.ContainsFunc(c.parts, isNamedMember)
	})
	var list func(file *File)
	list = func(file *File) {
		if listed[file] {
			return
		}
		listed[file] = true
		for i := 0; i < len(file.Steps) && shared; i++ {
			if c := s.at[Site{file, i}]; c != nil {
				for _, holder := range c.holders {
					for _, part := range holder.parts {
						if holder.gone == round {
							list(part.File)
						}
					}
				}
			}
		}
		verdict.Files = append(verdict.Files, file)
	}
	for _, c := range deleted {
		verdict.Deletes = append(verdict.Deletes, c.id())
		for _, part := range c.parts {
			list(part.File)
			verdict.Gaps = append(verdict.Gaps, s.gaps("", declaredWords(part)...)...)
		}
		for _, table := range c.tables {
			verdict.Gaps = append(verdict.Gaps, s.Gaps(columns.ID{Asset: table.ID})...)
		}
	}
	verdict.Gaps = sortedGaps(slices.DeleteFunc(append(verdict.Gaps, s.gaps("", facts.AnyName)...), func(gap Gap) bool { return listed[gap.File] }))
	for _, c := range kept {
		keep := Kept{ID: c.id()}
		for _, holder := range c.holders {
			if holder.gone != round {
				keep.HeldBy = append(keep.HeldBy, Related{Location: holder.parts[0].Locate(facts.Span{}), ID: holder.id()})
			}
		}
		if keep.HeldBy == nil {
			for _, u := range s.orphanedUses(c, round) {
				keep.HeldBy = append(keep.HeldBy, s.describeUse(u))
			}
			for _, mate := range s.staying(c, round) {
				keep.HeldBy = append(keep.HeldBy, Related{Location: mate.parts[0].Locate(facts.Span{}), ID: mate.id(), How: "is in the same file"})
			}
		}
		verdict.Keeps = append(verdict.Keeps, keep)
	}
	slices.SortFunc(verdict.Keeps, func(a, b Kept) int { return cmp.Compare(a.ID.Asset, b.ID.Asset) })
}
