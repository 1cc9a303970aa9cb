package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
)

// codeAction offers the fixes of the diagnostics on the lines of a range, and to delete an artifact.
func (s *server) codeAction(params *protocol.CodeActionParams) (answer, error) {
	return s.at(params.TextDocument.URI, params.Range.Start, func(v view) any {
		actions := []map[string]any{}
		for _, d := range v.Diagnostics(v.path) {
			at := s.client.rangeOf(d.Location)
			fix := func(title string, edit map[string]any) {
				actions = append(actions, map[string]any{
					"title": oneLine(title, 100), "kind": protocol.CodeActionKindQuickFix, "diagnostics": v.workspace.diagnostics([]analysis.Diagnostic{d}), "edit": edit,
				})
			}
			switch {
			case !overlaps(at, params.Range):
			case d.Fix != nil:
				fix(d.Fix.Title, map[string]any{"changes": map[string][]protocol.TextEdit{string(params.TextDocument.URI): {{Range: at, NewText: d.Fix.Text}}}})
			case d.Excludes != nil && v.workspace.root != "":
				fix("Exclude "+oneLine(strings.Join(d.Excludes, ", "), 60)+" in "+config.FileName, map[string]any{"documentChanges": v.exclusion(d.Excludes)})
			}
		}
		return append(actions, v.deleteActions(params.Range)...)
	})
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
