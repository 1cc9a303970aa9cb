package analysis

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Entity is an asset as the whole workspace leaves it.
type Entity struct {
	*facts.Asset
	// Definition is the step that last defined it; zero for an external asset.
	Definition Site
	// Gone means that it was dropped, or never outlived its file.
	Gone bool

	indexed sync.Once
	byName  map[string]int
	byKey   map[columns.Key]int
}

// narrow is how many columns an asset can have and still be searched one by one.
const narrow = 64

func (e *Entity) index() {
	e.byName, e.byKey = make(map[string]int, len(e.Columns)), make(map[columns.Key]int, len(e.Columns))
	for i, column := range slices.Backward(e.Columns) {
		e.byName[column.Name], e.byKey[column.Key] = i, i
	}
}

// Column is Asset.Column, with an index for a wide asset.
func (e *Entity) Column(name string) (facts.Column, bool) {
	if len(e.Columns) <= narrow {
		return e.Asset.Column(name)
	}
	e.indexed.Do(e.index)
	if i, listed := e.byName[name]; listed {
		return e.Columns[i], true
	}
	return facts.Column{}, false
}

// ColumnByKey is Asset.ColumnByKey, likewise.
func (e *Entity) ColumnByKey(key columns.Key) (column facts.Column, present bool) {
	if len(e.Columns) <= narrow {
		return e.Asset.ColumnByKey(key)
	}
	e.indexed.Do(e.index)
	if i, listed := e.byKey[key]; listed {
		return e.Columns[i], true
	}
	return (&facts.Asset{Former: e.Former}).ColumnByKey(key)
}

// Defined reports whether the workspace defines the asset.
func (e *Entity) Defined() bool { return e.Definition.File != nil }

// Database returns the database that the asset is in, or "" if it is in none.
func (e *Entity) Database() string {
	if e.Defined() && e.Name.Space.PerDatabase() {
		return e.Definition.File.Database
	}
	database, _, _ := facts.SplitExternalID(e.ID)
	return database
}

// Entity returns the final state of an asset, or nil if no step mentions it.
func (s *Snapshot) Entity(id columns.AssetID) *Entity {
	if cached, ok := s.entities.Load(id); ok {
		return cached.(*Entity)
	}
	entity := s.fold(id)
	s.entities.Store(id, entity)
	return entity
}

func (s *Snapshot) makers(id columns.AssetID) []Site {
	sites := s.sites(makes, string(id))
	slices.SortFunc(sites, compareSites)
	return sites
}

// fold replays the effects on an asset. Its own script and any history decide
// its state; other scripts can only add columns.
func (s *Snapshot) fold(id columns.AssetID) *Entity {
	sites := s.makers(id)
	entity := &Entity{}
	for _, site := range sites {
		step := site.Step()
		defines := step.Subject != columns.NoSlot && step.Symbols[step.Subject].ID.Asset == id && len(step.Effects) > 0
		if defines && (step.Until == 0 || !entity.Defined()) {
			entity.Definition = site
		}
	}
	if !entity.Defined() {
		return s.external(id)
	}
	home := entity.Definition
	// sites has histories first, but they act on what the home script made.
	for _, inHistory := range []bool{false, true} {
		for _, site := range sites {
			step := site.Step()
			if site.File.History != inHistory || !inHistory && !site.File.sameSequence(home.File) || step.Until != 0 && site != home {
				continue
			}
			for _, effect := range step.Effects {
				if effect.Asset.ID == id {
					entity.Asset = effect.Asset
					entity.Gone = effect.Gone || step.Until != 0 || effect.Name.Space == facts.Temporary
				}
			}
		}
	}
	for _, site := range sites {
		if !site.File.History && !site.File.sameSequence(home.File) && !site.File.Guest && site.Step().Until == 0 {
			entity.addColumns(site.Step())
		}
	}
	return entity
}

func (e *Entity) addColumns(step Step) {
	for _, declaration := range step.Declares {
		if declaration.Name.Space != facts.Addition {
			continue
		}
		for _, column := range declaration.Outline.Columns {
			if _, present := e.Asset.Column(column.Name); !present {
				extended := *e.Asset
				extended.Columns = append(slices.Clip(e.Columns), column)
				e.Asset = &extended
			}
		}
	}
}

func (s *Snapshot) external(id columns.AssetID) *Entity {
	paths := s.index.get(indexKey{string(id), mentions})
	if len(paths) == 0 {
		return nil
	}
	_, name, named := facts.SplitExternalID(id)
	// Otherwise it is the outline of something that its own step did not go on to define.
	for i := 0; !named; i++ {
		step := s.File(paths[0]).Steps[i]
		if slot := step.slotOf(columns.ID{Asset: id}); slot != columns.NoSlot {
			name.Local, named = step.Symbols[slot].Name, true
		}
	}
	return &Entity{Asset: &facts.Asset{ID: id, Name: name, Kind: facts.External, Open: true}}
}

// called returns the assets that go by a name in the final state.
func (s *Snapshot) called(database string, name facts.Name) []*Entity {
	var found []*Entity
	for _, site := range s.sites(names, string(name.ExternalID(database))) {
		for _, effect := range site.Step().Effects {
			if effect.Name != name || site.File.Guest {
				continue
			}
			if entity := s.Entity(effect.Asset.ID); entity != nil && entity.Defined() && !entity.Gone &&
				entity.Name == name && !slices.Contains(found, entity) {
				found = append(found, entity)
			}
		}
	}
	return found
}

// Entities returns the assets of the final state, external ones included, by name.
func (s *Snapshot) Entities() []*Entity {
	return sortedByName(s.UnsortedEntities(), func(e *Entity) string { return e.Name.String() }, func(a, b *Entity) int { return cmp.Compare(a.ID, b.ID) })
}

// UnsortedEntities is Entities in no order.
func (s *Snapshot) UnsortedEntities() []*Entity {
	migrated := slices.ContainsFunc(slices.Collect(s.files.values()), func(file *File) bool { return file.History })
	ids := s.index.values(mentions)
	entities := make([]*Entity, len(ids))
	Parallel(len(ids), func(i int) {
		if entity := s.Entity(columns.AssetID(ids[i])); !entity.Gone && (!migrated || !s.shadowed(entity)) {
			entities[i] = entity
		}
	})
	return slices.DeleteFunc(entities, func(e *Entity) bool { return e == nil })
}

// shadowed reports whether an asset is a dump's copy of one that migrations make.
func (s *Snapshot) shadowed(entity *Entity) bool {
	if entity.Owner != "" {
		owner := s.Entity(entity.Owner)
		return owner != nil && s.shadowed(owner)
	}
	return entity.Defined() && !entity.Definition.File.History &&
		slices.ContainsFunc(s.called(entity.Definition.File.Database, entity.Name), func(other *Entity) bool {
			return other.Definition.File.History
		})
}

// subjectOf returns the asset that a step defines, or nil.
func (s *Snapshot) subjectOf(site Site) *Entity {
	step := site.Step()
	if step.Subject == columns.NoSlot {
		return nil
	}
	return s.Entity(step.Symbols[step.Subject].ID.Asset)
}

// Name returns what users call a column, a marker or an asset.
func (s *Snapshot) Name(id columns.ID) string {
	entity := s.Entity(id.Asset)
	if entity == nil {
		return ""
	}
	if id.Key == columns.Rowset {
		return s.NameOf(entity)
	}
	return entity.Name.String() + entity.separator() + entity.ColumnName(id.Key)
}

// separator is what stands between an asset's name and a column's.
func (e *Entity) separator() string {
	if e.Name.Space == facts.URN && !strings.Contains(e.Name.Local, "#") {
		return "#"
	}
	return "."
}

// Label is Name, except that an artifact goes by its title: a URN may have no readable part.
func (s *Snapshot) Label(id columns.ID) string {
	if entity := s.Entity(id.Asset); entity != nil && entity.Name.Space == facts.URN {
		if title := s.Note(id.Whole()).Title; title != "" && id.Key != columns.Rowset {
			return title + "#" + entity.ColumnName(id.Key)
		} else if title != "" {
			return title
		}
	}
	return s.Name(id)
}

// NameOf is Name for an asset that is at hand.
func (s *Snapshot) NameOf(entity *Entity) string {
	if entity.Owner != "" {
		return entity.Kind.Prose() + " " + entity.Name.String() + " on " + s.Name(columns.ID{Asset: entity.Owner})
	}
	return entity.Name.String()
}

// ColumnName returns the name of a column in the final state, or the last that it had.
func (e *Entity) ColumnName(key columns.Key) string {
	if key == columns.Wildcard {
		return "*"
	}
	if column, _ := e.ColumnByKey(key); column.Name != "" {
		return column.Name
	}
	return string(key) // an open asset's column is keyed by its name
}

// exists reports whether id is part of the final state, as far as is known.
func (s *Snapshot) exists(id columns.ID) bool {
	entity := s.Entity(id.Asset)
	if entity == nil || entity.Gone {
		return false
	}
	_, present := entity.ColumnByKey(id.Key)
	return present || !id.IsColumn() || entity.Open || entity.Name.Space == facts.Routine // whose parameters are not listed
}
