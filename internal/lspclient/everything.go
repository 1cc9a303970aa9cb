package lspclient

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"strings"

	"go.lsp.dev/jsonrpc2"
)

// AskEverything has around carry out each request that the server has about a cursor, and then two keystrokes there.
// A rename may be refused.
func (c *Client) AskEverything(path, cursor string, around func(name string, ask func(answer *jsontext.Value) error) error) (err error) {
	at, err := c.At(path, cursor)
	if err == nil {
		err = c.Open(path, c.Text(path).Content)
	}
	if err == nil {
		_, err = c.Diagnostics(path)
	}
	if err != nil {
		return err
	}
	start := at["position"].(Position)
	at["range"] = Range{start, Position{Line: start.Line + 60}}
	ask := func(method string, more Object) (answer jsontext.Value) {
		params := maps.Clone(at)
		maps.Copy(params, more)
		failure := around(strings.TrimPrefix(method, "textDocument/"), func(into *jsontext.Value) error {
			defer func() { answer = *into }()
			return c.Call(method, params, into)
		})
		if _, refused := errors.AsType[*jsonrpc2.Error](failure); failure != nil && (!refused || !strings.Contains(failure.Error(), "Cannot rename")) {
			err = errors.Join(err, fmt.Errorf("%s: %w", method, failure))
		}
		return answer
	}
	first := func(answer jsontext.Value) Object {
		var items []Object
		_ = json.Unmarshal(answer, &items) // a failure is noted already
		return append(items, nil)[0]
	}
	for _, method := range []string{
		"hover", "definition", "references", "documentHighlight", "documentSymbol", "semanticTokens/full", "semanticTokens/range", "inlayHint",
		"completion", "signatureHelp", "prepareRename",
	} {
		ask("textDocument/"+method, nil)
	}
	ask("textDocument/codeAction", Object{"range": Range{start, start}, "context": Object{"diagnostics": []Object{}}})
	ask("textDocument/rename", Object{"newName": "renamed"})
	if lens := first(ask("textDocument/codeLens", nil)); lens != nil {
		ask("codeLens/resolve", lens)
	}
	if item := first(ask("textDocument/prepareCallHierarchy", nil)); item != nil {
		ask("callHierarchy/incomingCalls", Object{"item": item})
		ask("callHierarchy/outgoingCalls", Object{"item": item})
	}
	ask("workspace/symbol", Object{"query": "amnt"})
	ask("workspace/willDeleteFiles", Object{"files": []Object{c.document(path)}})
	ask("forge/graph", nil)
	ask("forge/deletePlan", Object{"cascade": true})

	before, after, _ := strings.Cut(cursor, "|")
	for _, key := range []struct{ name, old, new string }{{"a keystroke in the name", before + after, before + "x" + after}, {"undoing it", before + "x" + after, before + after}} {
		err = errors.Join(err, around(key.name, func(*jsontext.Value) error {
			failure := c.Replace(path, key.old, key.new)
			if failure == nil {
				_, failure = c.Diagnostics(path)
			}
			return failure
		}))
	}
	return err
}
