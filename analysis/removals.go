package analysis

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Removals reports what is defined in one snapshot of a session but not in another, and that others use.
func Removals(before, after *Snapshot) (diagnostics []Diagnostic) {
	for _, file := range before.Files() {
		if now := after.File(file.Path); now == nil || now.Document != file.Document {
			diagnostics = append(diagnostics, removalsIn(before, after, file.Path)...)
		}
	}
	return after.withSeverities(diagnostics)
}

// removalsIn reports the assets and columns that a file defines in saved,
// that it no longer does in current, and that others use.
func removalsIn(saved, current *Snapshot, path string) []Diagnostic {
	before, after := saved.File(path), current.File(path)
	if before == nil {
		return nil
	}
	kept := map[*Bound]bool{}
	anchor := Location{File: before}
	if after != nil {
		anchor.File = after
		for _, step := range after.Steps {
			kept[step.Bound] = true
		}
	}
	var diagnostics []Diagnostic
	checked := map[columns.AssetID]bool{}
	for _, step := range before.Steps {
		for _, effect := range step.Effects {
			if kept[step.Bound] || checked[effect.Asset.ID] {
				continue
			}
			checked[effect.Asset.ID] = true
			if was := saved.Entity(effect.Asset.ID); was != nil && was.Defined() && !was.Gone {
				diagnostics = append(diagnostics, removalsFrom(was, saved, current, anchor)...)
			}
		}
	}
	return diagnostics
}

func removalsFrom(was *Entity, saved, current *Snapshot, anchor Location) (diagnostics []Diagnostic) {
	database := was.Definition.File.Database
	report := func(id columns.ID, stillMissed []use) {
		// A file that did not change still has the uses that it had on disk, even
		// those whose names now bind, wrongly, to something else.
		var related []Related
		for _, lost := range saved.withNamesakes(id) {
			for _, u := range saved.uses(lost, func(u use) bool { return !u.broken() && u.Access != facts.ReadRow }) {
				if now := current.File(u.File.Path); now != nil && now.Document == u.File.Document && saved.standing(u.Site) {
					related = append(related, saved.describeUse(u))
				}
			}
		}
		for _, link := range saved.holding(id, nil) {
			now := current.File(link.At.File.Path)
			if now != nil && now.Document == link.At.File.Document && !slices.ContainsFunc(related, func(r Related) bool { return r.ID.Asset == link.To.Asset }) {
				related = append(related, saved.describeHold(link.To, id))
			}
		}
		for _, u := range stillMissed {
			if then := saved.File(u.File.Path); then == nil || then.Document != u.File.Document {
				related = append(related, current.describeUse(u))
			}
		}
		if related != nil {
			related = append(related, saved.fedBy(id)...)
		}
		diagnostics = append(diagnostics, breakage(anchor, "this change removes "+saved.Phrase(id), related)...)
	}

	successors := current.called(database, was.Name)
	if len(successors) == 0 {
		// A DROP or RENAME in the buffer has a diagnostic of its own.
		if now := current.Entity(was.ID); now == nil || !now.Defined() {
			anchor.Span = survivingSpan(saved.DefinitionOf(columns.ID{Asset: was.ID}), anchor.File)
			report(columns.ID{Asset: was.ID}, current.misses(database, was.Name))
		}
		return diagnostics
	}
	if !slices.ContainsFunc(successors, func(e *Entity) bool { return e.Version == was.Version }) {
		var pinned []Related
		for _, u := range current.misses(database, was.Name) {
			if slices.Contains(saved.index.get(indexKey{string(was.ID), mentions}), u.File.Path) {
				pinned = append(pinned, current.describeUse(u))
			}
		}
		at := current.DefinitionOf(columns.ID{Asset: successors[0].ID})
		if at.File != anchor.File {
			at = anchor
		}
		return breakage(at, "this change removes version "+was.Version+" of "+saved.Phrase(columns.ID{Asset: was.ID}), pinned)
	}
	successors = slices.DeleteFunc(successors, func(e *Entity) bool { return e.Version != was.Version })
	now := successors[max(0, slices.IndexFunc(successors, func(e *Entity) bool { return e.ID == was.ID }))]
	// Text that cannot be read has not removed anything yet.
	if now.Name.Space == facts.URN && len(now.Definition.File.Steps[0].Gaps) > 0 {
		return nil
	}
	if name := current.DefinitionOf(columns.ID{Asset: now.ID}); name.File == anchor.File {
		anchor = name
	}
	for _, column := range was.Columns {
		_, present := now.Column(column.Name)
		if present || now.Open || slices.Contains(now.Former, column) {
			continue
		}
		missed := current.uses(columns.ID{Asset: now.ID, Key: columns.Key(column.Name)}, use.broken)
		report(columns.ID{Asset: was.ID, Key: column.Key}, missed)
	}
	return diagnostics
}

// survivingSpan returns the word that now stands where a name was, or where the edits begin if they come first.
func survivingSpan(name Location, now *File) facts.Span {
	if name.File == nil || name.File.Path != now.Path {
		return facts.Span{}
	}
	before, after := name.File.Text.Content, now.Text.Content
	start := 0
	for start < min(int(name.Span.Start), len(after)) && before[start] == after[start] {
		start++
	}
	for start > 0 && start < len(after) && !utf8.RuneStart(after[start]) {
		start--
	}
	length := strings.IndexAny(after[start:]+" ", " \t\r\n(;\"")
	return facts.Span{Start: int32(start), End: int32(start + length)}
}

// misses returns the standing uses of a name that nothing defines.
func (s *Snapshot) misses(database string, name facts.Name) []use {
	return s.uses(columns.ID{Asset: name.ExternalID(database)}, func(u use) bool { return s.standing(u.Site) })
}

func (d departure) diagnostics(current *Snapshot) (diagnostics []Diagnostic) {
	for _, asset := range d.assets {
		var related []Related
		for _, name := range d.namesOf(asset) {
			for _, u := range current.misses(d.file.Database, name) {
				related = append(related, current.describeUse(u))
			}
		}
		what := fmt.Sprintf("this file is gone from the workspace, and with it %s %s", asset.Kind.Prose(), asset.Name)
		diagnostics = append(diagnostics, breakage(Location{File: d.file}, what, related)...)
	}
	return diagnostics
}

// namesOf returns every name under which the file declared an asset.
func (d departure) namesOf(asset *facts.Asset) []facts.Name {
	found := []facts.Name{asset.Name}
	for _, step := range d.file.Steps {
		for _, declaration := range step.Declares {
			if declaration.Outline.ID == asset.ID && declaration.Name != asset.Name {
				found = append(found, declaration.Name)
			}
		}
	}
	return found
}

func breakage(at Location, what string, related []Related) []Diagnostic {
	if len(related) == 0 {
		return nil
	}
	related = uniqueRelated(related)
	return []Diagnostic{{at, facts.Warning, facts.DeleteBreaks, what + ", which breaks " + summarise(related), related, nil, nil}}
}
