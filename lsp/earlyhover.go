package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
)

// earlyBytes is the size of the largest buffer that is analysed a second time, for an early answer.
const earlyBytes = 1 << 20

// hoverEarly answers from the buffer alone while a large workspace is first indexed, and otherwise in full.
func (s *server) hoverEarly(params *protocol.HoverParams, full answer) answer {
	d := s.documents[keyOf(params.TextDocument.URI)]
	if d == nil || len(d.text.Content) > earlyBytes {
		return full
	}
	v, content := view{workspace: d.workspace, path: d.path, alone: true}, d.text.Content
	return func(ctx context.Context) (any, error) {
		if !v.workspace.LongIndexing(ctx) {
			return full(ctx)
		}
		v.Snapshot = analysis.NewSession(s.Plugins).Apply(analysis.Changes{Disk: map[string]*analysis.Input{v.path: {Text: content}}})
		v.offset = v.offsetOf(params.Position)
		if description := v.Describe(v.path, v.offset); description != nil && saysSomething(description) {
			return s.hoverOf(v, description), nil
		}
		return full(ctx)
	}
}

// saysSomething reports whether a description from one file tells more than the name under the cursor does.
func saysSomething(d *analysis.Description) bool {
	return d.Entity == nil || d.Entity.Defined() || d.Entity.Name.Space == facts.Relation
}
