package analysis

import (
	"iter"
	"maps"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// What is being typed has no facts yet, so help with it binds a guess at the
// finished text. That takes the session, where other queries take a snapshot.

// Current returns the snapshot of what the user now sees.
func (s *Session) Current() *Snapshot { return s.current }

// catalog implements plugin.Catalog.
type catalog struct {
	env
	snapshot *Snapshot
}

func (c *catalog) Outlines(space facts.Space, schema string) iter.Seq[*facts.Asset] {
	keys := maps.Keys(c.declarations.byName)
	if len(patternsOf(facts.Name{Space: space})) > 1 {
		if keys = maps.Keys(c.declarations.schemas); schema != "" {
			keys = slices.Values([]scopedName{scoped(c.Database(), facts.Name{Space: space, Schema: schema, Local: plugin.Any})})
		}
	}
	return func(yield func(*facts.Asset) bool) {
		for name := range c.within(space, keys) {
			if schema != "" && name.Schema != schema {
				continue
			}
			for outline := range c.Matching(name) {
				if !yield(outline) {
					return
				}
			}
		}
	}
}

func (c *catalog) Schemas(space facts.Space) iter.Seq[facts.Name] {
	return c.within(space, maps.Keys(c.declarations.schemas))
}

func (c *catalog) Locals(space facts.Space) iter.Seq[facts.Name] {
	return c.within(space, maps.Keys(c.declarations.locals))
}

// within yields the names of one namespace, in the asking step's database.
func (c *catalog) within(space facts.Space, keys iter.Seq[scopedName]) iter.Seq[facts.Name] {
	database := scoped(c.Database(), facts.Name{Space: space}).database
	return func(yield func(facts.Name) bool) {
		for key := range keys {
			if key.name.Space == space && key.database == database && !yield(key.name) {
				return
			}
		}
	}
}

func (c *catalog) Matching(pattern facts.Name) iter.Seq[*facts.Asset] {
	return func(yield func(*facts.Asset) bool) {
		for _, d := range c.declarationsOf(pattern) {
			if c.knows(d) && !yield(d.outline) {
				return
			}
		}
	}
}

func (c *catalog) Final(id columns.AssetID) *facts.Asset {
	if entity := c.snapshot.Entity(id); entity != nil && entity.Defined() && !entity.Gone {
		return entity.Asset
	}
	return nil
}

func (c *catalog) AllHolders(id columns.AssetID) (holders []*facts.Asset) {
	for _, holder := range c.snapshot.holdersOf(id, c.snapshot.Entity) {
		holders = append(holders, holder.Asset)
	}
	return holders
}

func (s *Session) cursor(file *member, offset int32) plugin.Cursor {
	return plugin.Cursor{
		Path: file.Path, Text: file.Text.Content, Offset: offset,
		See: func(step int, phase plugin.Phase) plugin.Catalog {
			if phase != plugin.Late { // as a step with no effects, it leaves no mark on the workspace
				phase = plugin.Read
			}
			return &catalog{env{workspace: s.workspace, sequence: file.sequence, file: file, position: file.position(step), phase: phase}, s.current}
		},
	}
}

// assistant returns nil for a file that gives no help.
func (s *Session) assistant(path string, offset int32) (plugin.Assistant, plugin.Cursor) {
	if file := s.workspace.files[path]; file != nil {
		if assistant, helps := file.unit.(plugin.Assistant); helps {
			return assistant, s.cursor(file, offset)
		}
	}
	return nil, plugin.Cursor{}
}

// Complete returns what may stand at a cursor.
func (s *Session) Complete(path string, offset int32) *plugin.Suggestions {
	offered := &plugin.Suggestions{}
	if assistant, at := s.assistant(path, offset); assistant != nil {
		assistant.Complete(at, offered)
	}
	return offered
}

// Signatures describes the call around a cursor.
func (s *Session) Signatures(path string, offset int32) plugin.Call {
	if assistant, at := s.assistant(path, offset); assistant != nil {
		return assistant.Signatures(at)
	}
	return plugin.Call{}
}

// Actions returns the edits on offer at a cursor, apart from the fixes of diagnostics.
func (s *Session) Actions(path string, offset int32) []plugin.Action {
	if assistant, at := s.assistant(path, offset); assistant != nil {
		return assistant.Actions(at)
	}
	return nil
}

// misspellings are the diagnostics that another name would settle.
var misspellings = []facts.Code{
	facts.UnresolvedColumn, facts.AmbiguousColumn, facts.UnresolvedRelation, facts.UnresolvedReference,
	facts.UnresolvedField, facts.InvalidMapping, facts.InvalidPipeline,
}

const nearNames = 5

// Fixes returns the edits that would settle a diagnostic, the likeliest first.
func (s *Session) Fixes(d Diagnostic) (fixes []plugin.Action) {
	if d.Fix != nil {
		fixes = append(fixes, plugin.Action{Title: d.Fix.Title, Span: d.Span, Text: d.Fix.Text})
	}
	assistant, at := s.assistant(d.File.Path, d.Span.End)
	if assistant == nil || d.File.Text.Content != at.Text {
		return fixes
	}
	if slices.Contains(misspellings, d.Code) {
		offered := &plugin.Suggestions{Near: true}
		assistant.Complete(at, offered)
		for _, near := range offered.Best(nearNames) {
			if offered.Span.Start >= d.Span.Start && near.Text != offered.Span.Of(at.Text) && near.Kind != plugin.SuggestKeyword {
				fixes = append(fixes, plugin.Action{Title: "Write " + near.Text, Span: offered.Span, Text: near.Text})
			}
		}
	}
	at.Offset = d.Span.Start
	return append(fixes, assistant.Silence(at, d.Code)...)
}
