package analysis

import (
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
)

// Relation is the name of a table or view, as PostgreSQL stores it.
type Relation struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

// RelationOf returns an asset's name.
func RelationOf(entity *Entity) Relation { return Relation{entity.Name.Schema, entity.Name.Word()} }

func (r Relation) String() string { return facts.Name{Schema: r.Schema, Local: r.Name}.String() }

// RelationIn returns the one relation that has a name in a file's job, or nil. Of several, it is the one that the file itself uses.
func (s *Snapshot) RelationIn(file *File, relation Relation) *Entity {
	name := facts.Name{Schema: relation.Schema, Local: relation.Name}
	found := slices.DeleteFunc(s.called(file.Database, name), s.shadowed)
	if len(found) == 0 {
		found = s.called(file.Database, facts.Name{Space: facts.SinkTable, Schema: name.Schema, Local: name.Local})
	}
	temporary := facts.Name{Space: facts.Temporary, Schema: name.Schema, Local: name.Local}
	for _, site := range file.sites(indexKey{string(temporary.ExternalID(file.Database)), names}, nil) {
		if subject := s.subjectOf(site); subject != nil && subject.Name == temporary && !slices.Contains(found, subject) {
			found = append(found, subject)
		}
	}
	if len(found) == 0 {
		if external := s.Entity(name.ExternalID(file.Database)); external != nil && s.fromOutside(external) {
			return external
		}
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(e *Entity) bool { return file.sites(indexKey{string(e.ID), mentions}, nil) == nil })
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// Known is the names of the relations and routines in one file's job.
type Known struct {
	Relations, Routines []Relation
}

// KnownIn returns them, sorted.
func (s *Snapshot) KnownIn(file *File) (known Known) {
	for _, entity := range s.Entities() {
		switch space := entity.Name.Space; {
		case space == facts.SinkTable, space == facts.Relation && entity.Database() == file.Database && (entity.Defined() || s.fromOutside(entity)):
			known.Relations = append(known.Relations, RelationOf(entity))
		case space == facts.Routine && entity.Defined() && entity.Database() == file.Database:
			known.Routines = append(known.Routines, RelationOf(entity))
		}
	}
	for i := range file.Steps {
		if subject := s.subjectOf(Site{file, i}); subject != nil && subject.Name.Space == facts.Temporary && !slices.Contains(known.Relations, RelationOf(subject)) {
			known.Relations = append(known.Relations, RelationOf(subject))
		}
	}
	return Known{slices.Compact(known.Relations), slices.Compact(known.Routines)}
}

// FindAmong returns the one of some names that a written one means, with or without its schema.
func FindAmong(names []Relation, written string) (Relation, error) {
	for _, spelling := range []string{written, foldTyped(written)} {
		var candidates []string
		var found Relation
		for _, name := range names {
			if (name.Name == spelling || strings.HasSuffix(spelling, name.Name) && name.String() == spelling) && name != found {
				found, candidates = name, append(candidates, name.String())
			}
		}
		if len(candidates) == 1 {
			return found, nil
		} else if len(candidates) > 1 {
			return Relation{}, fmt.Errorf("%.80q is ambiguous: it may be %s or %s", written, candidates[0], candidates[1])
		}
	}
	return Relation{}, fmt.Errorf("%.80q is not known in the file's database", written)
}
