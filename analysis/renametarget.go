package analysis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// renameTarget is what a user means to rename.
type renameTarget struct {
	mark
	renamer plugin.Renamer
	name    string
	// id is zero for a symbol that exists only in the statement, which defines it at definition.
	id         columns.ID
	definition facts.Span
}

// PrepareRename returns the name at a cursor, and how to write what it is called now.
func (s *Snapshot) PrepareRename(path string, offset int32) (Location, string, error) {
	target, err := s.renameTarget(path, offset)
	if err != nil {
		return Location{}, "", err
	}
	at := target.Locate(target.span)
	if target.renamer.ReadName(at.Text()) == target.name {
		return at, at.Text(), nil
	}
	return at, target.renamer.SpellName(target.name), nil
}

func (s *Snapshot) renameTarget(path string, offset int32) (target renameTarget, err error) {
	marks := slices.DeleteFunc(s.marksAt(path, offset), func(m mark) bool { return m.Locate(m.span).Text() == "*" })
	if len(marks) > 0 {
		target.renamer, _ = s.File(path).Unit.(plugin.Renamer)
	}
	if target.renamer == nil {
		return target, errors.New("there is no name here that can be renamed")
	}
	// What a name uses comes before what it defines, and what is stored before what is not.
	target.mark = marks[max(0, slices.IndexFunc(marks, func(m mark) bool { return !m.defines }))]
	if i := slices.IndexFunc(marks, func(m mark) bool {
		return m.span == target.span && m.Step().Physical(m.slot) && m.defines == target.defines
	}); i >= 0 {
		target.mark = marks[i]
	}
	step := target.Step()
	symbol := step.Symbols[step.origin(target.slot)]
	switch target.id, target.name, target.definition = symbol.ID, symbol.Name, symbol.Definition; {
	case symbol.ID.Asset != "":
		if err := s.renamable(symbol.ID); err != nil {
			return target, fmt.Errorf("%s cannot be renamed: %w", s.Label(symbol.ID), err)
		}
		if target.name = s.word(symbol.ID); s.ColumnKind(symbol.ID) == "field" {
			target.name = s.fieldName(symbol.ID)
		}
	case symbol.Kind == facts.ColumnSymbol && step.Symbols[symbol.Parent].Kind == facts.BlockSymbol:
		return target, errors.New("variables and parameters cannot be renamed")
	case !symbol.Defined():
		return target, fmt.Errorf("nothing here spells out the name %s, so there is nothing to change", symbol.Name)
	}
	if written := target.Locate(target.span).Text(); !target.File.past() && !strings.Contains(strings.ToLower(written), strings.ToLower(strings.Trim(target.renamer.SpellName(target.name), `"`))) {
		return target, fmt.Errorf("this stands for %s; rename that where it is written so", target.name)
	}
	return target, nil
}

// fieldName returns a field's name without the path to it.
func (s *Snapshot) fieldName(id columns.ID) string {
	path, entity := s.word(id), s.Entity(id.Asset)
	if written := s.DefinitionOf(id).Text(); written != "" && strings.HasSuffix(path, written) { // a name may have dots of its own
		return written
	}
	return path[strings.LastIndexByte(entity.ColumnName(id.Key), '.')+1:]
}

func (s *Snapshot) renamable(id columns.ID) error {
	entity := s.Entity(id.Asset)
	_, listed := entity.ColumnByKey(id.Key)
	switch {
	case !entity.Defined() || id.IsColumn() && !listed && s.exists(id):
		return errors.New("the workspace does not define it")
	case entity.Definition.File.reported():
		return errors.New("it is defined outside the workspace")
	case s.shadowed(entity):
		return errors.New("this is a copy of what the migrations make; rename that")
	case entity.Definition.File.past() && !s.exists(id):
		return errors.New("a later migration drops it")
	case id.IsColumn() && entity.Name.Space != facts.Routine:
		return nil
	case id.IsColumn() || !slices.Contains([]facts.Kind{facts.Table, facts.View, facts.MaterializedView}, entity.Kind):
		return errors.New("only tables, views, columns, CTEs, aliases and fields can be")
	default:
		return nil
	}
}
