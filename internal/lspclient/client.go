// Package lspclient is a small editor without a screen. The demo, the tests and
// the benchmarks drive the language server through it.
package lspclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"forge-lsp/analysis/text"
)

// Position is a place in a document, as the protocol counts.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is a part of a document.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Location is a range in a named document.
type Location struct {
	URI   string `json:"uri"`
	Range Range  `json:"range"`
}

// Diagnostic is a published problem.
type Diagnostic struct {
	Range    Range  `json:"range"`
	Severity int    `json:"severity"`
	Code     string `json:"code"`
	Message  string `json:"message"`
	Related  []struct {
		Location Location `json:"location"`
		Message  string   `json:"message"`
	} `json:"relatedInformation"`
}

// Object is a JSON object.
type Object = map[string]any

// Client is a session with a server. Paths are relative to Root.
type Client struct {
	Root       string
	Process    *os.Process
	connection jsonrpc2.Conn
	wait       func() error
	unit       text.Unit
	buffers    map[string]*text.Text
	version    int

	mu                sync.Mutex
	diagnostics       map[string][]Diagnostic // by URI
	notices, messages []string
	declines          bool
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// Start runs a server, and initializes it with params or else for root alone.
func Start(server *exec.Cmd, root string, params Object) (*Client, error) {
	input, inputErr := server.StdinPipe()
	output, outputErr := server.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	c := &Client{
		Root: root, Process: server.Process, wait: server.Wait, buffers: map[string]*text.Text{}, diagnostics: map[string][]Diagnostic{},
		connection: jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(pipes{output, input})),
	}
	c.connection.Go(context.Background(), c.receive)
	if params == nil {
		edits := Object{"resourceOperations": []string{"create", "delete"}}
		params = Object{"rootUri": c.URI("."), "capabilities": Object{"workspace": Object{"workspaceEdit": edits}}}
	}
	var result struct {
		Capabilities struct {
			PositionEncoding string `json:"positionEncoding"`
		} `json:"capabilities"`
	}
	if err := c.Call("initialize", params, &result); err != nil {
		return nil, err
	}
	if result.Capabilities.PositionEncoding == "utf-8" {
		c.unit = text.Bytes
	}
	return c, c.Notify("initialized", Object{})
}

func (c *Client) receive(_ context.Context, request *jsonrpc2.Request) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if request.Method() != "textDocument/publishDiagnostics" {
		c.notices = append(c.notices, request.Method()+" "+string(request.Params()))
		return c.agree(request)
	}
	var params struct {
		URI         string       `json:"uri"`
		Diagnostics []Diagnostic `json:"diagnostics"`
	}
	if err := jsonrpc2.DefaultCodec.Unmarshal(request.Params(), &params); err != nil {
		return nil, err
	}
	if c.diagnostics[params.URI] = params.Diagnostics; len(params.Diagnostics) == 0 {
		delete(c.diagnostics, params.URI)
	}
	return nil, nil
}

// Close shuts the server down, and waits for it to exit.
func (c *Client) Close() error {
	return errors.Join(c.Call("shutdown", nil, nil), c.Notify("exit", nil), c.wait())
}

// Call sends a request.
func (c *Client) Call(method string, params, result any) error {
	_, err := c.connection.Call(context.Background(), method, params, result)
	return err
}

// Notify sends a notification.
func (c *Client) Notify(method string, params any) error {
	return c.connection.Notify(context.Background(), method, params)
}

// Diagnostics returns what is published, by URI, once the edits so far to path's workspace are analysed.
func (c *Client) Diagnostics(path string) (map[string][]Diagnostic, error) {
	err := c.Call("textDocument/definition", Object{"textDocument": c.document(path), "position": Position{Line: 1 << 30}}, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.diagnostics), err
}

// Notices returns the method and parameters of every other message that the server has sent.
func (c *Client) Notices() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.notices
}

func (c *Client) file(path string) string { return filepath.Join(c.Root, filepath.FromSlash(path)) }

// URI returns the URI of a path.
func (c *Client) URI(path string) string { return string(uri.File(c.file(path))) }

// Path undoes URI.
func (c *Client) Path(document string) string {
	path, err := filepath.Rel(c.Root, uri.URI(document).FsPath())
	if err != nil {
		return document
	}
	return filepath.ToSlash(path)
}

func (c *Client) document(path string) Object { return Object{"uri": c.URI(path)} }

// Text returns a buffer or, if it is not open, the file; one that is missing is empty.
func (c *Client) Text(path string) *text.Text {
	if buffer := c.buffers[path]; buffer != nil {
		return buffer
	}
	data, _ := os.ReadFile(c.file(path))
	return text.New(string(data))
}

// Open opens a buffer with some content.
func (c *Client) Open(path, content string) error {
	c.buffers[path] = text.New(content)
	return c.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": c.URI(path), "languageId": "sql", "version": c.version, "text": content}})
}

func (c *Client) position(in *text.Text, offset int) Position {
	at := in.Position(int32(offset), c.unit)
	return Position{at.Line, at.Column}
}

// Replace changes the first occurrence of old in a buffer, opening it if need be.
func (c *Client) Replace(path, old, replacement string) error {
	buffer := c.Text(path)
	start := strings.Index(buffer.Content, old)
	if start < 0 {
		return fmt.Errorf("%s does not hold %q", path, old)
	}
	if c.buffers[path] == nil {
		if err := c.Open(path, buffer.Content); err != nil {
			return err
		}
	}
	c.version++
	c.buffers[path] = text.New(buffer.Content[:start] + replacement + buffer.Content[start+len(old):])
	return c.Notify("textDocument/didChange", Object{
		"textDocument":   Object{"uri": c.URI(path), "version": c.version},
		"contentChanges": []Object{{"range": Range{c.position(buffer, start), c.position(buffer, start+len(old))}, "text": replacement}},
	})
}

// Save writes a buffer to its file.
func (c *Client) Save(path string) error {
	if err := os.WriteFile(c.file(path), []byte(c.Text(path).Content), 0o600); err != nil {
		return err
	}
	return c.Notify("textDocument/didSave", Object{"textDocument": c.document(path)})
}

// Discard closes a buffer without saving it.
func (c *Client) Discard(path string) error {
	delete(c.buffers, path)
	return c.Notify("textDocument/didClose", Object{"textDocument": c.document(path)})
}

// At returns request parameters for a cursor, given as some text of the file with a | in it.
func (c *Client) At(path, cursor string) (Object, error) {
	buffer := c.Text(path)
	bar := max(strings.LastIndex(cursor, "|"), 0)
	before, after := cursor[:bar], strings.TrimPrefix(cursor[bar:], "|")
	start := strings.Index(buffer.Content, before+after)
	if start < 0 {
		return nil, fmt.Errorf("%s does not hold %q", path, before+after)
	}
	return Object{"textDocument": c.document(path), "position": c.position(buffer, start+len(before)), "context": Object{"includeDeclaration": false}}, nil
}

// Ask sends a request about a cursor.
func (c *Client) Ask(method, path, cursor string, result any) error {
	params, err := c.At(path, cursor)
	if err != nil {
		return err
	}
	return c.Call(method, params, result)
}
