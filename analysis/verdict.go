package analysis

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// Verdict is the answer to whether something is safe to delete.
type Verdict struct {
	// Blockers would stop the deletion, or be broken by it.
	Blockers []Related
	Gaps     []Gap
	// Deletes holds the targets, and all that would go with them.
	Deletes []columns.ID

	// The fields below are for artifacts. Keeps holds what a cascade reaches but leaves.
	Keeps []Kept
	// Files are those that hold Deletes, in the order to remove them in. None may be removed if
	// Sharing lists anything: artifacts that stay, but are in a target's file.
	Files   []*File
	Sharing []columns.ID
}

// Kept is an artifact that something else still holds.
type Kept struct {
	ID columns.ID
	// HeldBy has an ID for each holder, unless that is a statement.
	HeldBy []Related
}

// Holders names what holds a kept artifact.
func (s *Snapshot) Holders(kept Kept, name func(columns.ID) string) (names []string) {
	for _, holder := range kept.HeldBy {
		if holder.ID.Asset == "" {
			names = append(names, holder.File.Path)
		} else {
			names = append(names, name(holder.ID))
		}
	}
	return slices.Compact(names)
}

// IsArtifact reports whether id is the whole of an artifact that the workspace defines.
func (s *Snapshot) IsArtifact(id columns.ID) bool {
	entity := s.Entity(id.Asset)
	return id.Key == columns.Rowset && entity != nil && entity.Name.Space == facts.URN && entity.Defined()
}

// ArtifactOf returns the artifact at the root of a file.
func (s *Snapshot) ArtifactOf(path string) (columns.ID, bool) {
	if file := s.File(path); file != nil && len(file.Steps) > 0 && definesArtifact(Site{file, 0}) {
		return columns.ID{Asset: assetAt(Site{file, 0}).ID}, true
	}
	return columns.ID{}, false
}

// FileVerdict is Verdict for all that some files define. Other versions of their artifacts stay.
func (s *Snapshot) FileVerdict(paths []string, cascade bool) Verdict {
	var artifacts, others []columns.ID
	leaving := map[*File]bool{}
	for _, path := range paths {
		file := s.File(path)
		leaving[file] = true
		for i := 0; file != nil && i < len(file.Steps); i++ {
			if site := (Site{file, i}); definesArtifact(site) {
				artifacts = append(artifacts, columns.ID{Asset: assetAt(site).ID})
			} else if subject := s.subjectOf(site); subject != nil && subject.Definition == site && !subject.Gone && subject.Owner == "" &&
				(subject.Name.Space.PerDatabase() || subject.Name.Space == facts.Node || subject.Name.Space == facts.Macro) {
				others = append(others, columns.ID{Asset: subject.ID})
			}
		}
	}
	verdict := s.Verdict(others, cascade)
	if artifacts != nil {
		rest := verdict
		verdict = s.artifactVerdict(artifacts, cascade, true)
		verdict.Blockers, verdict.Gaps = append(verdict.Blockers, rest.Blockers...), append(verdict.Gaps, rest.Gaps...)
		verdict.Deletes = append(verdict.Deletes, rest.Deletes...)
	}
	verdict.Blockers = slices.DeleteFunc(verdict.Blockers, func(r Related) bool { return leaving[r.File] })
	verdict.Gaps = slices.DeleteFunc(verdict.Gaps, func(gap Gap) bool { return leaving[gap.File] })
	return verdict
}

// withInnerFields returns some IDs, and the fields within those that are fields.
func (s *Snapshot) withInnerFields(ids []columns.ID) []columns.ID {
	all := slices.Clone(ids)
	for _, id := range ids {
		if entity := s.Entity(id.Asset); entity.Name.Space == facts.URN && id.IsColumn() {
			for _, column := range entity.Columns {
				if strings.HasPrefix(string(column.Key), string(id.Key)+".") {
					all = append(all, columns.ID{Asset: id.Asset, Key: column.Key})
				}
			}
		}
	}
	return all
}

// sinkColumns returns the columns that sinks declare for a field.
func (s *Snapshot) sinkColumns(field columns.ID) []columns.ID {
	if s.Entity(field.Asset).Name.Space != facts.URN {
		return nil
	}
	return slices.DeleteFunc(s.withNamesakes(field), func(id columns.ID) bool { return s.Entity(id.Asset).Name.Space != facts.SinkTable })
}

// fedBy returns the SQL columns whose values come, however indirectly, from an artifact's field.
func (s *Snapshot) fedBy(id columns.ID) (found []Related) {
	if !id.IsColumn() || s.Entity(id.Asset).Name.Space != facts.URN {
		return nil
	}
	links, _ := s.Walk(context.Background(), []columns.ID{id}, Downstream, 0, func(link Link) bool { return link.To.IsColumn() && link.Follows() })
	for _, link := range links {
		if s.Entity(link.To.Asset).Name.Space < facts.URN {
			found = append(found, Related{s.DefinitionOf(link.To), s.Phrase(link.To), "gets its value from it", link.To, link.Via})
		}
	}
	return slices.DeleteFunc(found, func(r Related) bool { return r.File == nil })
}

// Outcome is "safe" only if nothing depends on the targets and no gap could hide something that does.
func (v Verdict) Outcome() string {
	switch {
	case len(v.Blockers) > 0:
		return "blocked"
	case len(v.Gaps) > 0:
		return "unknown"
	default:
		return "safe"
	}
}

// Verdict works out what deleting some assets or columns from the final state would do.
func (s *Snapshot) Verdict(targets []columns.ID, cascade bool) Verdict {
	if len(targets) > 0 && s.IsArtifact(targets[0]) {
		return s.artifactVerdict(targets, cascade, false)
	}
	var found impact
	verdict := Verdict{Deletes: s.spread(s.withInnerFields(targets), &found, spreading{
		cascade: cascade, entity: s.Entity,
		settled: func(columns.ID) bool { return false },
		holds:   func(*Entity) bool { return true },
		users:   func(columns.ID) func(use) bool { return func(use) bool { return true } },
	})}
	if verdict.Blockers = slices.Concat(found.firm, found.broken); !cascade {
		verdict.Blockers = append(verdict.Blockers, found.held...)
	}
	for _, id := range verdict.Deletes {
		entity := s.Entity(id.Asset)
		if entity.Owner == "" {
			verdict.Gaps = append(verdict.Gaps, s.Gaps(id)...)
		}
		verdict.Gaps = append(verdict.Gaps, s.doubts(id, entity)...)
		verdict.Blockers = append(verdict.Blockers, s.fedBy(id)...)
		for _, column := range s.sinkColumns(id) {
			verdict.Blockers = append(verdict.Blockers, s.Verdict([]columns.ID{column}, false).Blockers...)
		}
	}
	verdict.Blockers = uniqueRelated(verdict.Blockers)
	verdict.Gaps = sortedGaps(slices.DeleteFunc(verdict.Gaps, func(gap Gap) bool { return gap.within != "" && found.visited[columns.ID{Asset: gap.within}] }))
	return verdict
}

// doubts returns the uses that did not resolve to id, but may mean it all the
// same: those of a relation with its name that nothing defines, or of a copy of
// it in another file. It also returns the reads of a whole row that holds it.
func (s *Snapshot) doubts(id columns.ID, entity *Entity) (gaps []Gap) {
	add := func(of columns.ID, reason string, keep func(use) bool) {
		for _, u := range s.uses(of, keep) {
			if subject := s.subjectOf(u.Site); s.standing(u.Site) && (subject == nil || !s.shadowed(subject)) {
				gaps = append(gaps, s.gapAt(u.Site, u.Span, reason))
			}
		}
	}
	if id.IsColumn() {
		add(id, "a use of the whole row, which may need the column", func(u use) bool { return u.Access == facts.ReadRow })
		if column, listed := entity.ColumnByKey(id.Key); !listed || string(id.Key) != column.Name {
			add(columns.ID{Asset: id.Asset, Key: columns.Key(entity.ColumnName(id.Key))}, "a use of that name", func(use) bool { return listed })
		}
		add(columns.ID{Asset: id.Asset, Key: columns.Wildcard}, "a star over columns that are not all known", func(use) bool { return true })
	}
	for _, site := range s.sites(mentions, string(id.Asset)) {
		step := site.Step()
		if site.File.History || !entity.Defined() || site.File == entity.Definition.File || step.Phase != plugin.Read || len(step.Deletions) > 0 || step.Subject != columns.NoSlot {
			continue
		}
		if i := slices.IndexFunc(step.References, func(r facts.Reference) bool { return r.Access == facts.Mention && step.Symbols[r.Symbol].ID == id }); i >= 0 {
			if _, used := site.use(id, func(use) bool { return true }); !used {
				gaps = append(gaps, s.gapAt(site, step.References[i].Span, "a statement about it, such as GRANT, if that is run again"))
			}
		}
	}
	for _, holder := range s.holdersOf(id.Asset, s.Entity) {
		if slices.Contains(holder.Holds, facts.Hold{On: id, Doubtful: true}) {
			gaps = append(gaps, Gap{Location: s.DefinitionOf(columns.ID{Asset: holder.ID}), Reason: "a relation whose query may need it in a way that its text does not show", within: holder.ID})
		}
	}
	if !entity.Defined() {
		return append(gaps, s.gapAt(s.sites(mentions, string(id.Asset))[0], facts.Span{}, "the workspace does not define it, so it may not hold all its users either"))
	}
	twins := append(s.called(entity.Database(), entity.Name), s.Entity(entity.Name.ExternalID(entity.Database())))
	for _, twin := range twins {
		if twin == nil || twin.ID == entity.ID || twin.Name.Space == facts.URN && twin.Defined() {
			continue
		}
		same := columns.ID{Asset: twin.ID}
		if id.IsColumn() {
			column, _ := twin.Column(entity.ColumnName(id.Key))
			same.Key = cmp.Or(column.Key, columns.Key(entity.ColumnName(id.Key)))
		}
		add(same, "a use of another definition of the same name", func(u use) bool {
			subject := s.subjectOf(u.Site)
			return subject == nil || subject.ID != twin.ID && subject.Owner != twin.ID
		})
	}
	return gaps
}
