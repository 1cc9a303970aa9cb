package analysis

import (
	"cmp"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Deleting an artifact follows other rules than SQL's: whatever refers to it
// blocks, and a cascade goes down to the contents that nothing else holds.

// orphanedUses returns the uses of a table, or of its columns, that would have no sink left without c.
func (s *shelves) orphanedUses(c *container, round int) (found []use) {
	for _, table := range c.tables {
		stays := map[*File]bool{} // for the file of each sink
		for _, hold := range table.Holds {
			site := s.Entity(hold.On.Asset).Definition
			sink := s.containerOf(site)
			stays[site.File] = sink != c && sink.gone != round
		}
		var users []Site
		supplied := map[columns.ID]bool{}
		for _, site := range s.sites(mentions, string(table.ID)) {
			if staying, isSink := stays[site.File]; !isSink && s.standing(site) {
				users = append(users, site)
			} else if step := site.Step(); staying {
				for _, r := range step.References {
					supplied[step.Symbols[r.Symbol].ID] = true
				}
			}
		}
		for _, site := range users {
			step := site.Step()
			if i := slices.IndexFunc(step.References, func(r facts.Reference) bool {
				id := step.Symbols[r.Symbol].ID
				return id.Asset == table.ID && !supplied[id] && (!id.IsColumn() || r.Status != columns.Unresolved && table.Definition.Step().slotOf(id) != columns.NoSlot)
			}); i >= 0 {
				found = append(found, use{site, step.References[i]})
			}
		}
	}
	return found
}

// sweep deletes the targets, then whatever that leaves with no holder. It returns both, holders first, and what it reached but kept.
func (s *shelves) sweep(targets []*container, cascade bool, round int) (deleted, kept []*container) {
	for _, target := range targets {
		target.gone = round
	}
	if !cascade {
		return targets, nil
	}
	return graph.Holding[*container]{Holders: s.link, Contents: s.open, Release: func(c *container) bool {
		if !c.pinned && !c.parts[0].outside && s.orphanedUses(c, round) == nil {
			c.gone = round
		}
		return c.gone == round
	}}.Cascade(targets)
}

// staying returns the artifacts that would be left in the files of a container.
func (s *shelves) staying(c *container, round int) (mates []*container) {
	for _, part := range c.parts {
		if part.Index > 0 || part.alone {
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
	all := &shelves{s, make(map[columns.AssetID]*container, size), make(map[*byte]sized, 2*size)}
	var targets []*container
	for _, id := range ids {
		site := s.Entity(id.Asset).Definition
		if all.byID[id.Asset] == nil && (exact || isAnonymous(site)) {
			all.gather(&container{parts: s.withAnonymous(nil, site)})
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
	blame := func(site Site, id columns.ID) {
		if s.containerOf(site).target {
			return
		}
		if u, refers := site.use(id, func(use) bool { return true }); refers {
			found = append(found, s.describeUse(u))
		} else {
			root := columns.ID{Asset: assetAt(site).ID}
			found = append(found, Related{s.DefinitionOf(root), s.Phrase(root), "has it in its own text", root, ViaRead})
		}
	}
	for _, p := range target.parts {
		for _, path := range p.referrers {
			s.referrersIn(path, p, blame)
		}
		if p.Index > 0 {
			blame(Site{p.File, 0}, columns.ID{Asset: p.id})
		}
	}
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
		return c.target && len(c.holders) > 0 || slices.ContainsFunc(c.parts, func(p part) bool { return p.Index > 0 && !isAnonymous(p.Site) })
	})
	var list func(file *File)
	list = func(file *File) {
		if listed[file] {
			return
		}
		listed[file] = true
		for i := 0; shared && i < len(file.Steps); i++ {
			if site := (Site{file, i}); definesArtifact(site) {
				c := s.containerOf(site)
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
	verdict.Deletes, verdict.Files = make([]columns.ID, len(deleted)), make([]*File, 0, len(deleted))
	for i, c := range deleted {
		verdict.Deletes[i] = c.id()
		for _, part := range c.parts {
			if list(part.File); part.doubted {
				verdict.Gaps = append(verdict.Gaps, s.gapsOver(part.Site)...)
			}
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
		if keep.HeldBy == nil && c.parts[0].outside {
			continue // it is not the workspace's to delete
		} else if keep.HeldBy == nil {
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
