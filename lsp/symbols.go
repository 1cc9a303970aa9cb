package lsp

import (
	"cmp"
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
)

// shownMatches bounds a search. Editors ask again at each keystroke.
const shownMatches = 100

var symbolKinds = [...]protocol.SymbolKind{
	analysis.TableClass:    protocol.SymbolKindStruct,
	analysis.ViewClass:     protocol.SymbolKindInterface,
	analysis.TypeClass:     protocol.SymbolKindEnum,
	analysis.RoutineClass:  protocol.SymbolKindFunction,
	analysis.PartClass:     protocol.SymbolKindKey,
	analysis.ArtifactClass: protocol.SymbolKindClass,
	analysis.CTEClass:      protocol.SymbolKindNamespace,
	analysis.AliasClass:    protocol.SymbolKindVariable,
	analysis.ColumnClass:   protocol.SymbolKindField,
	analysis.VariableClass: protocol.SymbolKindVariable,
}

// symbolName is never blank, which would make VS Code drop the whole answer.
func symbolName(name string) string { return cmp.Or(oneLine(name, longestName), `""`) }

func (s *server) documentSymbols(params *protocol.DocumentSymbolParams) (answer, error) {
	return s.within(params.TextDocument.URI, wholeFile, func(e excerpt) any {
		symbols := e.nested(e.Outline(e.path))
		if s.client.capability("textDocument", "documentSymbol", "hierarchicalDocumentSymbolSupport") == true {
			return symbols
		}
		return flattened([]protocol.SymbolInformation{}, symbols, protocol.Location{URI: params.TextDocument.URI}, nil)
	})
}

func (e excerpt) nested(headings []*analysis.Heading) []protocol.DocumentSymbol {
	symbols := make([]protocol.DocumentSymbol, len(headings))
	for i, heading := range headings {
		symbol := &symbols[i]
		symbol.Name, symbol.Kind = symbolName(heading.Name), symbolKinds[heading.Class]
		symbol.Range.Start, symbol.SelectionRange = e.position(heading.Extent.Start), e.rangeOf(heading.Span)
		if heading.Detail != "" {
			symbol.Detail = new(oneLine(heading.Detail, longestName))
		}
		if len(heading.Children) > 0 {
			symbol.Children = e.nested(heading.Children)
		}
		symbol.Range.End = e.position(heading.Extent.End)
	}
	return symbols
}

func flattened(flat []protocol.SymbolInformation, symbols []protocol.DocumentSymbol, in protocol.Location, container *string) []protocol.SymbolInformation {
	for i := range symbols {
		symbol := &symbols[i]
		in.Range = symbol.Range
		flat = append(flat, protocol.SymbolInformation{
			Name: symbol.Name, Kind: symbol.Kind, ContainerName: container, Location: in,
		})
		flat = flattened(flat, symbol.Children, in, &symbol.Name)
	}
	return flat
}

// workspaceSymbols searches every folder, and every document that is in none.
func (s *server) workspaceSymbols(params *protocol.WorkspaceSymbolParams) (answer, error) {
	workspaces := slices.Clone(s.workspaces)
	for _, d := range s.documents {
		if d.workspace.root == "" {
			workspaces = append(workspaces, d.workspace)
		}
	}
	pending := make([]<-chan *analysis.Snapshot, len(workspaces))
	for i, w := range workspaces {
		pending[i] = w.Snapshot()
	}
	type hit struct {
		analysis.Match
		in view
	}
	return func(ctx context.Context) (any, error) {
		var hits []hit
		for i, w := range workspaces {
			snapshot, err := await(ctx, pending[i])
			if err != nil {
				return nil, err
			}
			for _, match := range w.names.Search(snapshot, params.Query, shownMatches) {
				hits = append(hits, hit{match, view{Snapshot: snapshot, workspace: w}})
			}
		}
		slices.SortStableFunc(hits, func(a, b hit) int { return analysis.CompareMatches(a.Match, b.Match) })
		symbols := []protocol.SymbolInformation{}
		for _, h := range hits[:min(len(hits), shownMatches)] {
			if place := h.in.DefinitionOf(h.ID); place.File != nil {
				symbols = append(symbols, protocol.SymbolInformation{
					Name: symbolName(h.in.Label(h.ID)), Kind: symbolKinds[h.Class],
					Location: h.in.workspace.location(place),
				})
			}
		}
		return symbols, nil
	}, nil
}
