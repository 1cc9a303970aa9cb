package lsp

import (
	"reflect"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// fixedDiagnostics bounds the work for a range with very many.
const fixedDiagnostics = 20

// codeAction offers the fixes of the diagnostics on the lines of a range, and what can be done at its start.
func (s *server) codeAction(params *protocol.CodeActionParams) (answer, error) {
	return s.borrowing(params.TextDocument.URI, params.Range.Start, func(v view, session *analysis.Session) (any, error) {
		actions := []map[string]any{}
		offer := func(title string, edit map[string]any, settled ...analysis.Diagnostic) {
			if !slices.ContainsFunc(actions, func(other map[string]any) bool { return reflect.DeepEqual(other["edit"], edit) }) {
				actions = append(actions, map[string]any{
					"title": oneLine(title, 100), "kind": protocol.CodeActionKindQuickFix, "diagnostics": v.workspace.diagnostics(settled), "edit": edit,
				})
			}
		}
		change := func(action plugin.Action) map[string]any {
			return map[string]any{"changes": map[uri.URI][]protocol.TextEdit{params.TextDocument.URI: s.client.textEdits(v.File(v.path), action.Edit)}}
		}
		within := slices.DeleteFunc(v.Diagnostics(v.path), func(d analysis.Diagnostic) bool { return !overlaps(s.client.rangeOf(d.Location), params.Range) })
		for _, d := range within[:min(len(within), fixedDiagnostics)] {
			if d.Excludes != nil && v.workspace.root != "" {
				offer("Exclude "+oneLine(strings.Join(d.Excludes, ", "), 60)+" in "+config.FileName, map[string]any{"documentChanges": v.exclusion(d.Excludes)}, d)
			}
			for _, fix := range session.Fixes(d) {
				offer(fix.Title, change(fix), d)
			}
		}
		for _, action := range session.Actions(v.path, v.offset) {
			offer(action.Title, change(action))
		}
		return append(append(actions, v.deleteActions(params.Range)...), v.modelActions(within, params.Range)...), nil
	})
}

func (c client) textEdits(file *analysis.File, edits ...plugin.Edit) []protocol.TextEdit {
	converted := make([]protocol.TextEdit, len(edits))
	for i, edit := range edits {
		converted[i] = protocol.TextEdit{Range: c.rangeOf(analysis.Location{File: file, Span: edit.Span}), NewText: edit.Text}
	}
	return converted
}

// overlaps reports whether two ranges share a line.
func overlaps(a, b protocol.Range) bool {
	return a.Start.Line <= b.End.Line && b.Start.Line <= a.End.Line
}

// exclusion returns the changes that add paths to the settings, making the file if there is none.
func (v view) exclusion(paths []string) (changes []map[string]any) {
	target, at := v.workspace.uriOf(config.FileName), protocol.Range{}
	_, insertion := config.Excluding("", paths)
	if file := v.File(config.FileName); file != nil {
		var offset int32
		offset, insertion = config.Excluding(file.Text.Content, paths)
		at = v.workspace.server.client.rangeOf(analysis.Location{File: file, Span: facts.Span{Start: offset, End: offset}})
	} else {
		changes = append(changes, map[string]any{"kind": "create", "uri": target, "options": map[string]bool{"ignoreIfExists": true}})
	}
	return append(changes, map[string]any{
		"textDocument": map[string]any{"uri": target, "version": nil}, "edits": []protocol.TextEdit{{Range: at, NewText: insertion}},
	})
}
