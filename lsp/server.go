// Package lsp speaks the Language Server Protocol, and does nothing else: a
// handler converts a position, asks one snapshot, and converts the answer.
package lsp

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/live"
	"forge-lsp/analysis/text"
)

// Options are what the server is made of.
type Options struct {
	Version string
	Plugins analysis.Plugins
	Store   live.Store // may be nil
	Log     *slog.Logger
	// Outside, if set, returns what the user's settings connect a folder to.
	Outside func(root string) (Outside, error)
	// Languages, if set, returns the plugins of a folder, in place of Plugins. It may warn the user, then or later.
	Languages func(root string, warn func(message string)) Languages
	// Assistant, if set, gives a folder its model assistance.
	Assistant func(root string) Assistant
	// NewTrash makes a place for copies of the files that are about to be deleted.
	NewTrash func() (disk.Trash, error)
}

type lifecycle uint8

const (
	starting lifecycle = iota
	running
	shutDown
)

// server's fields belong to the read loop, except where noted.
type server struct {
	Options
	connection jsonrpc2.Conn
	handlers   map[string]handler
	state      lifecycle
	exited     chan lifecycle

	// client is set by initialize, before any other goroutine starts.
	client     client
	roots      []string
	workspaces []*workspace
	documents  map[string]*document
	// registered holds the patterns of files that the client has been asked for.
	registered sync.Map
	// closing counts the workspaces that are still writing to the store.
	closing sync.WaitGroup
	// reported holds the failures that the user has been told of. Any goroutine may use it.
	reported sync.Map
}

// client is what the editor can do.
type client struct {
	unit         text.Unit
	progress     bool
	markdown     bool
	deletesFiles bool
	// hidesLinks means that link targets take up room in a hover although they are not shown.
	hidesLinks bool
	// initializeParams answers any other question about it.
	*initializeParams
}

// feature is a group of requests, with what tells the client of them.
type feature struct {
	handlers  map[string]handler
	advertise func(*protocol.ServerCapabilities) // may be nil
}

func (s *server) features() []feature {
	return []feature{s.deleting(), s.reading(), s.graphing(), s.writing(), s.renaming(), s.assisting()}
}

// ErrNoShutdown means that the client left without asking the server to shut down.
var ErrNoShutdown = errors.New("the client exited without a shutdown request")

// Serve runs a session over transport until the client leaves or ctx ends.
func Serve(ctx context.Context, transport io.ReadWriteCloser, options Options) error {
	s := &server{Options: options, connection: newConnection(transport), documents: map[string]*document{}, exited: make(chan lifecycle, 1)}
	d := &dispatcher{route: s.route, log: options.Log}
	s.handlers = map[string]handler{
		"initialize":                          s.initialize,
		"initialized":                         notification(s.initialized),
		"shutdown":                            s.shutdown,
		"exit":                                s.exit,
		"$/cancelRequest":                     notification(d.cancel),
		"textDocument/didOpen":                notification(s.didOpen),
		"textDocument/didChange":              notification(s.didChange),
		"textDocument/didSave":                notification(s.didSave),
		"textDocument/didClose":               notification(s.didClose),
		"workspace/didChangeWatchedFiles":     notification(s.didChangeWatchedFiles),
		"workspace/didChangeWorkspaceFolders": notification(s.didChangeWorkspaceFolders),
		"textDocument/definition":             decoded(s.definition),
		"textDocument/references":             decoded(s.references),
		"textDocument/hover":                  decoded(s.hover),
		"textDocument/prepareCallHierarchy":   decoded(s.prepareCallHierarchy),
		"callHierarchy/incomingCalls":         decoded(s.incomingCalls),
		"callHierarchy/outgoingCalls":         decoded(s.outgoingCalls),
	}
	for _, f := range s.features() {
		maps.Copy(s.handlers, f.handlers)
	}
	s.connection.Go(context.WithoutCancel(ctx), d.handle)

	var err error
	select {
	case state := <-s.exited:
		if state != shutDown {
			err = ErrNoShutdown
		}
	case <-s.connection.Done():
		err = s.connection.Err()
	case <-ctx.Done():
	}
	d.handling.Lock()
	s.closeAll()
	d.handling.Unlock()
	s.closing.Wait()
	return err
}

func (s *server) route(method string) (handler, error) {
	switch handle := s.handlers[method]; {
	case method == "exit":
		return handle, nil
	case s.state == starting && method != "initialize":
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the server has not been initialized")
	case s.state == shutDown, s.state == running && method == "initialize":
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, method+" comes too late")
	case handle == nil:
		return nil, jsonrpc2.NewError(jsonrpc2.MethodNotFound, "unknown method "+method)
	default:
		return handle, nil
	}
}

// initializeParams holds only what the server reads, so that a mistake in any
// other capability cannot fail the request.
type initializeParams struct {
	RootURI          string `json:"rootUri"`
	RootPath         string `json:"rootPath"`
	WorkspaceFolders []struct {
		URI string `json:"uri"`
	} `json:"workspaceFolders"`
	ClientInfo struct {
		Name string `json:"name"`
	} `json:"clientInfo"`
	Capabilities map[string]any `json:"capabilities"`
}

// capability returns the value at a path, or nil.
func (p *initializeParams) capability(path ...string) any {
	var value any = p.Capabilities
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (p *initializeParams) offers(choice string, path ...string) bool {
	list, _ := p.capability(path...).([]any)
	return slices.Contains(list, any(choice))
}

func (s *server) initialize(raw []byte) (answer, error) {
	var params initializeParams
	if err := json.Unmarshal(raw, &params); err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	s.state = running
	formats := []string{"textDocument", "hover", "contentFormat"}
	s.client = client{
		progress:         params.capability("window", "workDoneProgress") == true,
		markdown:         params.offers("markdown", formats...) || params.capability(formats...) == nil,
		deletesFiles:     params.offers("delete", "workspace", "workspaceEdit", "resourceOperations"),
		initializeParams: &params,
		hidesLinks:       params.ClientInfo.Name == "Neovim",
	}
	encoding := protocol.PositionEncodingKindUTF16
	if params.offers("utf-8", "general", "positionEncodings") {
		s.client.unit, encoding = text.Bytes, protocol.PositionEncodingKindUTF8
	}
	for _, folder := range params.WorkspaceFolders {
		s.roots = append(s.roots, filePath(uri.URI(folder.URI)))
	}
	if len(s.roots) == 0 && params.RootURI != "" {
		s.roots = []string{filePath(uri.URI(params.RootURI))}
	} else if len(s.roots) == 0 {
		s.roots = []string{params.RootPath}
	}
	result := &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "forge-lsp", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
			},
			HoverProvider:         protocol.Boolean(true),
			DefinitionProvider:    protocol.Boolean(true),
			ReferencesProvider:    protocol.Boolean(true),
			CallHierarchyProvider: protocol.Boolean(true),
			Workspace: &protocol.WorkspaceOptions{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
			},
		},
	}
	for _, f := range s.features() {
		if f.advertise != nil {
			f.advertise(&result.Capabilities)
		}
	}
	return func(context.Context) (any, error) { return result, nil }, nil
}

// initialized starts the work, since until now the server may send nothing.
func (s *server) initialized(*struct{}) { s.arrange() }

func (s *server) shutdown([]byte) (answer, error) {
	s.closeAll()
	return func(context.Context) (any, error) {
		s.closing.Wait()
		return nil, nil
	}, nil
}

func (s *server) exit([]byte) (answer, error) {
	select {
	case s.exited <- s.state:
	default:
	}
	return nil, nil
}

func (s *server) closeAll() {
	s.state = shutDown
	for _, w := range s.workspaces {
		s.closing.Go(w.Close)
	}
	for _, d := range s.documents {
		if d.workspace.Root == "" {
			s.closing.Go(d.workspace.Close)
		}
	}
	s.workspaces, s.documents = nil, nil
}

func (s *server) notify(method string, params any) {
	if err := s.connection.Notify(context.Background(), method, params); err != nil && !errors.Is(err, jsonrpc2.ErrClientClosing) {
		s.Log.Warn("cannot notify the client", "method", method, "error", err)
	}
}
