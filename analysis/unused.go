package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Unread is a relation, column or artifact that nothing in the workspace is known to read.
type Unread struct {
	ID columns.ID
	At Location
	// Written means that something still stores into it.
	Written bool
	// Parts are the constraints and indexes of a column's own table that name it.
	Parts []columns.ID
	// Gaps are the places that may read it.
	Gaps []Gap
}

// Status is "unused" only if no gap may read it, and no constraint or index needs it.
func (u Unread) Status() string {
	switch {
	case len(u.Gaps) > 0:
		return "unknown"
	case len(u.Parts) > 0:
		return "constrained"
	default:
		return "unused"
	}
}

// Unused returns what nothing reads, by name. A relation that is listed stands for its columns too.
func (s *Snapshot) Unused() []Unread {
	entities := slices.DeleteFunc(s.Entities(), func(e *Entity) bool {
		class := classOf(e.Asset)
		return !e.Defined() || e.Definition.File.reported() || class != TableClass && class != ViewClass && class != ArtifactClass
	})
	each := make([]*readership, len(entities))
	Parallel(len(entities), func(i int) {
		if entities[i].Name.Space != facts.URN {
			each[i] = s.readershipOf(entities[i])
		}
	})
	all := readerships{s, map[columns.AssetID]*readership{}, map[columns.AssetID][]columns.AssetID{}}
	for i, entity := range entities {
		all.byAsset[entity.ID] = each[i]
		for _, parent := range entity.Parents {
			all.children[parent] = append(all.children[parent], entity.ID)
		}
	}
	found := make([][]Unread, len(entities))
	Parallel(len(entities), func(i int) {
		if each[i] != nil {
			found[i] = all.unreadIn(entities[i])
		} else {
			found[i] = all.unreadArtifact(entities[i])
		}
	})
	return slices.Concat(found...)
}

// readerships holds the readership of every relation.
type readerships struct {
	*Snapshot
	byAsset  map[columns.AssetID]*readership
	children map[columns.AssetID][]columns.AssetID
}

// kin returns a table with its ancestors, whose readers get its rows, and its descendants, which get its columns.
func (r readerships) kin(id columns.AssetID) []*Entity {
	kin := []*Entity{r.Entity(id)}
	for _, next := range []func(columns.AssetID) []columns.AssetID{
		func(of columns.AssetID) []columns.AssetID { return r.Entity(of).Parents },
		func(of columns.AssetID) []columns.AssetID { return r.children[of] },
	} {
		seen := map[columns.AssetID]bool{id: true}
		for pending := slices.Clone(next(id)); len(pending) > 0; pending = pending[1:] {
			if relative := r.Entity(pending[0]); relative != nil && !seen[relative.ID] {
				seen[relative.ID], kin, pending = true, append(kin, relative), append(pending, next(relative.ID)...)
			}
		}
	}
	return kin
}

func (r readerships) unreadIn(entity *Entity) (found []Unread) {
	// A partition is a piece of its parent, and is judged with that.
	if parents := entity.PartitionedTables(func(columns.AssetID) *facts.Asset { return nil }); len(parents) > 0 && r.byAsset[parents[0]] != nil {
		return nil
	}
	kin := r.kin(entity.ID)
	if whole, unread := r.unreadRelation(kin); unread {
		return []Unread{whole}
	}
	for _, column := range entity.Columns {
		if column.Inherited {
			continue
		}
		if u, unread := r.unreadColumn(kin, column); unread {
			found = append(found, u)
		}
	}
	return found
}

func (r readerships) isRead(kin []*Entity) bool {
	return slices.ContainsFunc(kin, func(e *Entity) bool { return r.byAsset[e.ID] != nil && r.byAsset[e.ID].read })
}

func (r readerships) unreadRelation(kin []*Entity) (Unread, bool) {
	if r.isRead(kin) {
		return Unread{}, false
	}
	u := Unread{ID: columns.ID{Asset: kin[0].ID}}
	for _, relative := range kin {
		if state := r.byAsset[relative.ID]; state != nil {
			u.Written, u.Gaps = u.Written || state.written, slices.Concat(u.Gaps, state.published, state.passed)
		}
		u.Gaps = append(u.Gaps, r.gapsAround(columns.ID{Asset: relative.ID})...)
	}
	return r.placed(u), true
}

func (r readerships) unreadColumn(kin []*Entity, column facts.Column) (Unread, bool) {
	u := Unread{ID: columns.ID{Asset: kin[0].ID, Key: column.Key}}
	for _, relative := range kin {
		if table := r.byAsset[relative.ID]; table != nil {
			state := table.columns[column.Name]
			if state.read {
				return Unread{}, false
			}
			u.Written, u.Parts, u.Gaps = u.Written || state.written, append(u.Parts, state.parts...), append(u.Gaps, table.published...)
		}
	}
	for _, relative := range kin {
		if same, present := relative.Column(column.Name); present {
			u.Gaps = append(u.Gaps, r.gapsAround(columns.ID{Asset: relative.ID, Key: same.Key})...)
		}
	}
	return r.placed(u), true
}

func (r readerships) placed(u Unread) Unread {
	if u.At = r.DefinitionOf(u.ID); u.At.File == nil {
		u.At = r.Entity(u.ID.Asset).Definition.Locate(facts.Span{})
	}
	u.Parts, u.Gaps = slices.Compact(u.Parts), sortedGaps(u.Gaps)
	return u
}

// unreadArtifact judges a file by its root: it is in use if anything holds a part of it, or reads a table that it fills.
func (r readerships) unreadArtifact(entity *Entity) []Unread {
	if entity.Definition.Index > 0 {
		return nil
	}
	var paths []string // references cannot tell copies of one version apart
	for _, same := range r.called("", entity.Name) {
		if same.Version == entity.Version {
			paths = append(paths, same.Definition.File.Path)
		}
	}
	verdict := r.FileVerdict(paths, false)
	if len(verdict.Blockers) > 0 {
		return nil
	}
	u := Unread{ID: columns.ID{Asset: entity.ID}, Gaps: verdict.Gaps}
	for _, link := range r.filledBy(u.ID) {
		table, unread := r.unreadRelation(r.kin(link.To.Asset))
		if !unread {
			return nil
		}
		u.Gaps = append(u.Gaps, table.Gaps...)
	}
	return []Unread{r.placed(u)}
}
