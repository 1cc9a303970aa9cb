package lsp

import (
	"errors"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
)

const requestFailed jsonrpc2.Code = -32803

func (s *server) renaming() feature {
	return feature{
		handlers: map[string]handler{"textDocument/prepareRename": decoded(s.prepareRename), "textDocument/rename": decoded(s.rename)},
		advertise: func(offered *protocol.ServerCapabilities) {
			if offered.RenameProvider = protocol.Boolean(true); s.client.capability("textDocument", "rename", "prepareSupport") == true {
				offered.RenameProvider = &protocol.RenameOptions{PrepareProvider: new(true)}
			}
		},
	}
}

func refusal(err error) error {
	return jsonrpc2.NewError(requestFailed, "Cannot rename: "+inert(err.Error()))
}

func (s *server) prepareRename(params *protocol.PrepareRenameParams) (answer, error) {
	return s.borrowing(params.TextDocument.URI, params.Position, func(v view, _ *analysis.Session) (any, error) {
		at, name, err := v.PrepareRename(v.path, v.offset)
		if err != nil {
			return nil, refusal(err)
		}
		return map[string]any{"range": s.client.rangeOf(at), "placeholder": name}, nil
	})
}

func (s *server) rename(params *protocol.RenameParams) (answer, error) {
	return s.borrowing(params.TextDocument.URI, params.Position, func(v view, session *analysis.Session) (any, error) {
		edits, err := session.Rename(v.path, v.offset, params.NewName, time.Now().UTC())
		if err != nil {
			return nil, refusal(err)
		}
		return v.workspace.workspaceEdit(edits)
	})
}

// workspaceEdit uses the plain form, which every editor takes, unless a file has to be made.
func (w *workspace) workspaceEdit(files []analysis.FileEdit) (map[string]any, error) {
	var ordered []map[string]any
	plain, creates := map[string][]protocol.TextEdit{}, false
	for _, file := range files {
		target, edits := w.uriOf(file.Path), []protocol.TextEdit{{NewText: file.Text()}}
		if file.File == nil {
			creates, ordered = true, append(ordered, map[string]any{"kind": "create", "uri": target})
		} else {
			edits = w.server.client.textEdits(file.File, file.Edits...)
		}
		plain[string(target)] = edits
		ordered = append(ordered, map[string]any{"textDocument": map[string]any{"uri": target, "version": nil}, "edits": edits})
	}
	switch {
	case !creates:
		return map[string]any{"changes": plain}, nil
	case !w.server.client.offers("create", "workspace", "workspaceEdit", "resourceOperations"):
		return nil, refusal(errors.New("it takes a new migration, and this editor does not let a server make files"))
	default:
		return map[string]any{"documentChanges": ordered}, nil
	}
}
