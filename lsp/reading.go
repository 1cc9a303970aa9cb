package lsp

import (
	"math"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis/facts"
)

// reading is the requests that help to read a file: its symbols, colours, lenses and hints.
func (s *server) reading() feature {
	return feature{
		handlers: map[string]handler{
			"textDocument/documentSymbol":       decoded(s.documentSymbols),
			"workspace/symbol":                  decoded(s.workspaceSymbols),
			"textDocument/documentHighlight":    decoded(s.highlights),
			"textDocument/semanticTokens/full":  decoded(s.allTokens),
			"textDocument/semanticTokens/range": decoded(s.tokensInRange),
			"textDocument/codeLens":             decoded(s.codeLenses),
			"codeLens/resolve":                  decoded(s.resolveLens),
			"textDocument/inlayHint":            decoded(s.inlayHints),
		},
		advertise: func(offered *protocol.ServerCapabilities) {
			offered.DocumentSymbolProvider = protocol.Boolean(true)
			offered.WorkspaceSymbolProvider = protocol.Boolean(true)
			offered.DocumentHighlightProvider = protocol.Boolean(true)
			offered.SemanticTokensProvider = &protocol.SemanticTokensOptions{Legend: tokenLegend(), Full: protocol.Boolean(true), Range: protocol.Boolean(true)}
			offered.CodeLensProvider = &protocol.CodeLensOptions{ResolveProvider: new(true)}
			offered.InlayHintProvider = protocol.Boolean(true)
		},
	}
}

var wholeFile = protocol.Range{End: protocol.Position{Line: math.MaxInt32}}

// excerpt is a view of a range of a file that is analysed.
type excerpt struct {
	view
	*ruler
	span facts.Span
}

// within is at for a range. The answer is null for a file that no plugin reads.
func (s *server) within(file uri.URI, wanted protocol.Range, respond func(excerpt) any) (answer, error) {
	return s.at(file, wanted.Start, func(v view) any {
		analysed := v.File(v.path)
		if analysed == nil {
			return nil
		}
		return respond(excerpt{v, &ruler{text: analysed.Text, unit: s.client.unit}, facts.Span{Start: v.offset, End: s.client.offset(analysed.Text, wanted.End)}})
	})
}

func (s *server) highlights(params *protocol.DocumentHighlightParams) (answer, error) {
	return s.within(params.TextDocument.URI, protocol.Range{Start: params.Position, End: params.Position}, func(e excerpt) any {
		found := e.Highlights(e.path, e.offset)
		highlights := make([]protocol.DocumentHighlight, len(found))
		for i, occurrence := range found {
			highlights[i] = protocol.DocumentHighlight{Range: e.rangeOf(occurrence.Span), Kind: protocol.DocumentHighlightKindText}
			if occurrence.Defines || occurrence.Access.Writes() {
				highlights[i].Kind = protocol.DocumentHighlightKindWrite
			} else if occurrence.Access == facts.Read {
				highlights[i].Kind = protocol.DocumentHighlightKindRead
			}
		}
		return highlights
	})
}
