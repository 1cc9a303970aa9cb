package lsp

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
	"forge-lsp/columns"
	"forge-lsp/graphview"
)

func (s *server) graphing() feature {
	return feature{handlers: map[string]handler{"forge/graph": decoded(s.graph), "forge/graphPage": decoded(s.graphPage)}}
}

type graphParams struct {
	TextDocument protocol.TextDocumentIdentifier `json:"textDocument"`
	Position     protocol.Position               `json:"position"`
	// Roots and Include hold IDs from an earlier answer. Unlike the position, they survive edits.
	Roots   []string `json:"roots"`
	Include []string `json:"include"`
	Up      *int     `json:"up"`
	Down    *int     `json:"down"`
}

func (p *graphParams) query() (analysis.DiagramQuery, error) {
	query := analysis.DiagramQuery{Up: graphDepth(p.Up), Down: graphDepth(p.Down)}
	for i, encoded := range slices.Concat(p.Roots, p.Include) {
		id, err := graphview.DecodeID(encoded)
		switch {
		case err != nil:
			return query, jsonrpc2.NewError(jsonrpc2.InvalidParams, "an ID does not come from this server")
		case i < len(p.Roots):
			query.Roots = append(query.Roots, id)
		default:
			query.Include = append(query.Include, id.Asset)
		}
	}
	return query, nil
}

func graphDepth(asked *int) int {
	if asked == nil {
		return graphview.DefaultDepth
	}
	return min(max(*asked, 0), analysis.AnyDepth)
}

func (s *server) graph(params *graphParams) (answer, error) {
	query, err := params.query()
	if err != nil {
		return nil, err
	}
	return s.graphAt(params, func(source graphview.Source, atCursor []columns.ID) (any, error) {
		if len(query.Roots) == 0 {
			query.Roots = atCursor
		}
		graph, err := source.Graph(query)
		if graph == nil {
			return nil, err
		}
		return jsontext.Value(graph), err
	})
}

func (s *server) graphPage(params *graphParams) (answer, error) {
	return s.graphAt(params, func(source graphview.Source, atCursor []columns.ID) (any, error) {
		html, err := source.Page(atCursor, graphDepth(params.Up), graphDepth(params.Down))
		if html == "" {
			return nil, err
		}
		return map[string]string{"html": html}, err
	})
}

// graphAt is at, for an answer that can fail.
func (s *server) graphAt(params *graphParams, respond func(graphview.Source, []columns.ID) (any, error)) (answer, error) {
	var failure error
	finish, err := s.at(params.TextDocument.URI, params.Position, func(v view) (result any) {
		uriOf := func(path string) string { return string(v.workspace.uriOf(path)) }
		result, failure = respond(graphview.Source{Snapshot: v.Snapshot, URI: uriOf, Unit: s.client.unit}, v.DiagramRoots(v.path, v.offset))
		return result
	})
	return func(ctx context.Context) (any, error) {
		result, err := finish(ctx)
		return result, cmp.Or(err, failure)
	}, err
}
