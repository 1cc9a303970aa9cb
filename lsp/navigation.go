package lsp

import (
	"context"
	"slices"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// view is the snapshot that a request reads, and its cursor there.
type view struct {
	*analysis.Snapshot
	workspace *workspace
	path      string
	offset    int32
	// alone means that the snapshot has that file only, as the workspace is still being indexed.
	alone bool
}

func await(ctx context.Context, pending <-chan *analysis.Snapshot) (*analysis.Snapshot, error) {
	select {
	case snapshot := <-pending:
		return snapshot, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// at answers a request from the snapshot that has every edit before it and none after.
func (s *server) at(file uri.URI, position protocol.Position, respond func(view) any) (answer, error) {
	v := s.viewOf(file)
	if v.workspace == nil {
		return noAnswer, nil
	}
	pending := v.workspace.Snapshot()
	return func(ctx context.Context) (any, error) {
		var err error
		if v.Snapshot, err = await(ctx, pending); err != nil {
			return nil, err
		}
		v.Snapshot, v.offset = v.workspace.assistance.withClaims(v.Snapshot), v.offsetOf(position)
		return respond(v), nil
	}, nil
}

// borrowing is at for a request that needs the session. respond holds up the analysis while it runs.
func (s *server) borrowing(file uri.URI, position protocol.Position, respond func(view, *analysis.Session) (any, error)) (answer, error) {
	v := s.viewOf(file)
	if v.workspace == nil {
		return noAnswer, nil
	}
	var (
		result    any
		err       error
		abandoned atomic.Bool
		done      = make(chan struct{})
	)
	v.workspace.Borrow(func(session *analysis.Session) {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = internalError(s.Log, cause)
			}
		}()
		if v.Snapshot = session.Current(); v.File(v.path) != nil && !abandoned.Load() {
			v.offset = v.offsetOf(position)
			result, err = respond(v, session)
		}
	})
	return func(ctx context.Context) (any, error) {
		select {
		case <-done:
			return result, err
		case <-ctx.Done():
			abandoned.Store(true)
			return nil, ctx.Err()
		}
	}, nil
}

func noAnswer(context.Context) (any, error) { return nil, nil }

// viewOf has no workspace if the file is in none.
func (s *server) viewOf(file uri.URI) (v view) {
	if d := s.documents[keyOf(file)]; d != nil {
		return view{workspace: d.workspace, path: d.path}
	}
	v.workspace, v.path = s.locate(filePath(file))
	return v
}

func (v view) offsetOf(position protocol.Position) int32 {
	if file := v.File(v.path); file != nil {
		return v.workspace.server.client.offset(file.Text, position)
	}
	return 0
}

func (s *server) definition(params *protocol.DefinitionParams) (answer, error) {
	return s.at(params.TextDocument.URI, params.Position, func(v view) any {
		return v.workspace.locations(v.Definition(v.path, v.offset))
	})
}

func (s *server) references(params *protocol.ReferenceParams) (answer, error) {
	return s.at(params.TextDocument.URI, params.Position, func(v view) any {
		return v.workspace.locations(v.References(v.path, v.offset, params.Context.IncludeDeclaration))
	})
}

func (s *server) hover(params *protocol.HoverParams) (answer, error) {
	full, err := s.at(params.TextDocument.URI, params.Position, func(v view) any {
		if description := v.Describe(v.path, v.offset); description != nil {
			return s.hoverOf(v, description)
		}
		return nil
	})
	return s.hoverEarly(params, full), err
}

func (s *server) hoverOf(v view, description *analysis.Description) *protocol.Hover {
	content := &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: renderHover(v, description)}
	if s.client.markdown {
		content.Kind = protocol.MarkupKindMarkdown
	}
	return &protocol.Hover{Contents: content, Range: new(s.client.rangeOf(description.At))}
}

// In the call hierarchy, the callers of a table, column or artifact are its
// dependents, and what it calls are its dependencies.

func (s *server) prepareCallHierarchy(params *protocol.CallHierarchyPrepareParams) (answer, error) {
	return s.at(params.TextDocument.URI, params.Position, func(v view) any {
		ids := v.Identify(v.path, v.offset)
		if len(ids) == 0 {
			return nil
		}
		cursor := analysis.Location{File: v.File(v.path), Span: facts.Span{Start: v.offset, End: v.offset}}
		// Editors show the first item alone, or make the user choose.
		return []protocol.CallHierarchyItem{v.item(ids[0], cursor)}
	})
}

// item describes a column or asset. fallback is its place if the workspace does not define it.
func (v view) item(id columns.ID, fallback analysis.Location) protocol.CallHierarchyItem {
	place := v.DefinitionOf(id)
	if place.File == nil {
		place = fallback
	}
	location := v.workspace.location(place)
	item := protocol.CallHierarchyItem{Name: place.File.Path, Kind: protocol.SymbolKindFile, URI: location.URI, Range: location.Range, SelectionRange: location.Range}
	if id.Asset == "" {
		return item
	}
	item.Name, item.Kind = v.Label(id), protocol.SymbolKindStruct
	if id.Key != columns.Rowset {
		item.Kind = protocol.SymbolKindField
	}
	item.Data, _ = protocol.Marshal([][]byte{[]byte(id.Asset), []byte(id.Key)}) // as bytes, since IDs need not be text
	return item
}

// call is one neighbour, with all the ways and places in which it is one.
type call struct {
	item   protocol.CallHierarchyItem
	ranges []protocol.Range
}

func (s *server) calls(item protocol.CallHierarchyItem, direction analysis.Direction, convert func([]call) any) (answer, error) {
	var data [2][]byte
	if len(item.Data) > 0 {
		if err := protocol.Unmarshal(item.Data, &data); err != nil {
			return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "the item does not come from this server")
		}
	}
	id := columns.ID{Asset: columns.AssetID(data[0]), Key: columns.Key(data[1])}
	return s.at(item.URI, item.Range.Start, func(v view) any {
		calls := []call{}
		if v.Entity(id.Asset) == nil {
			return convert(calls)
		}
		positions := map[columns.ID]int{}
		for _, link := range v.Neighbours(id, direction) {
			i, known := positions[link.To]
			if !known || link.To.Asset == "" {
				i, positions[link.To] = len(calls), len(calls)
				calls = append(calls, call{item: v.item(link.To, link.At), ranges: []protocol.Range{}})
				if calls[i].item.Detail = new(link.Via); link.Via == analysis.ViaModel {
					calls[i].item.Detail = new("inferred by a model")
				}
			}
			// The protocol takes ranges to be in the file of the caller.
			caller := calls[i].item.URI
			if direction == analysis.Upstream {
				caller = item.URI
			}
			if at := v.workspace.location(link.At); keyOf(at.URI) == keyOf(caller) && !slices.Contains(calls[i].ranges, at.Range) {
				calls[i].ranges = append(calls[i].ranges, at.Range)
			}
		}
		return convert(calls)
	})
}

func (s *server) incomingCalls(params *protocol.CallHierarchyIncomingCallsParams) (answer, error) {
	return s.calls(params.Item, analysis.Downstream, func(calls []call) any {
		incoming := make([]protocol.CallHierarchyIncomingCall, len(calls))
		for i, c := range calls {
			// Neovim lists a caller once for each range, and so not at all with none.
			if incoming[i] = (protocol.CallHierarchyIncomingCall{From: c.item, FromRanges: c.ranges}); len(c.ranges) == 0 {
				incoming[i].FromRanges = []protocol.Range{c.item.SelectionRange}
			}
		}
		return incoming
	})
}

func (s *server) outgoingCalls(params *protocol.CallHierarchyOutgoingCallsParams) (answer, error) {
	return s.calls(params.Item, analysis.Upstream, func(calls []call) any {
		outgoing := make([]protocol.CallHierarchyOutgoingCall, len(calls))
		for i, c := range calls {
			if outgoing[i] = (protocol.CallHierarchyOutgoingCall{To: c.item, FromRanges: c.ranges}); len(c.ranges) == 0 {
				outgoing[i].FromRanges = []protocol.Range{params.Item.SelectionRange}
			}
		}
		return outgoing
	})
}
