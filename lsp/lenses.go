package lsp

import (
	"fmt"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

// showDependents is a command of the editors' plugins. It takes a document and a position.
const showDependents = "forge-lsp.showDependents"

// lens is a protocol.CodeLens with typed data.
type lens struct {
	Range   protocol.Range `json:"range"`
	Command *lensCommand   `json:"command,omitzero"`
	Data    struct {
		URI uri.URI `json:"uri"`
		// Asset is bytes, since an ID need not be text. Unlike a position, it outlasts edits.
		Asset []byte `json:"asset"`
	} `json:"data"`
}

type lensCommand struct {
	Title     string                                `json:"title"`
	Command   string                                `json:"command"`
	Arguments []protocol.TextDocumentPositionParams `json:"arguments"`
}

func (s *server) codeLenses(params *protocol.CodeLensParams) (answer, error) {
	return s.within(params.TextDocument.URI, wholeFile, func(e excerpt) any {
		defined := e.DefinedIn(e.path)
		lenses := make([]lens, len(defined))
		for i, asset := range defined {
			lenses[i].Range, lenses[i].Data.URI, lenses[i].Data.Asset = e.rangeOf(asset.Span), params.TextDocument.URI, []byte(asset.ID)
		}
		return lenses
	})
}

func (s *server) resolveLens(l *lens) (answer, error) {
	if l.Data.URI == "" {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "the lens does not come from this server")
	}
	cursor := protocol.TextDocumentPositionParams{TextDocument: protocol.TextDocumentIdentifier{URI: l.Data.URI}, Position: l.Range.Start}
	return s.at(l.Data.URI, protocol.Position{}, func(v view) any {
		l.Command = &lensCommand{"no longer defined", showDependents, []protocol.TextDocumentPositionParams{cursor}}
		if census, known := v.CensusOf(columns.AssetID(l.Data.Asset)); known {
			l.Command.Title = lensTitle(census)
		}
		return l
	})
}

func lensTitle(c analysis.Census) string {
	title := plural(c.Dependents, "dependent")
	switch {
	case c.Dependents == 0 && c.Gone:
		return "dropped later"
	case c.Dependents == 0 && c.Gaps > 0:
		return "no proved dependents; " + plural(c.Gaps, "gap") + " may hide some"
	case c.Dependents == 0:
		return "no dependents"
	case c.Writers > 0:
		title += fmt.Sprintf(" (%d only writing)", c.Writers)
	}
	if c.Inferred > 0 {
		title += fmt.Sprintf(" (%d inferred)", c.Inferred)
	}
	if c.Gaps > 0 {
		title += "; " + plural(c.Gaps, "gap") + " may hide more"
	}
	return title
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
