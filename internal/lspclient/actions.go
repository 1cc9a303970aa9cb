package lspclient

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

type textEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

type workspaceEdit struct {
	Changes         map[string][]textEdit `json:"changes"`
	DocumentChanges []struct {
		Kind     string     `json:"kind"`
		URI      uri.URI    `json:"uri"`
		Edits    []textEdit `json:"edits"`
		Document struct {
			URI string `json:"uri"`
		} `json:"textDocument"`
	} `json:"documentChanges"`
}

type codeAction struct {
	Title   string        `json:"title"`
	Edit    workspaceEdit `json:"edit"`
	Command Object        `json:"command"`
}

// agree plays a user who confirms every question, and an editor that deletes the files that it is told to.
func (c *Client) agree(request *jsonrpc2.Request) (any, error) {
	var params struct {
		Message string        `json:"message"`
		Actions []Object      `json:"actions"`
		Edit    workspaceEdit `json:"edit"`
	}
	if !strings.HasPrefix(request.Method(), "window/showMessage") && request.Method() != "workspace/applyEdit" {
		return nil, nil
	}
	err := jsonrpc2.DefaultCodec.Unmarshal(request.Params(), &params)
	for _, change := range params.Edit.DocumentChanges {
		if change.Kind == "delete" {
			err = errors.Join(err, os.Remove(change.URI.FsPath()))
		}
	}
	if params.Message == "" {
		return Object{"applied": err == nil}, err
	}
	if c.messages = append(c.messages, params.Message); len(params.Actions) > 0 && !c.declines {
		return params.Actions[0], err
	}
	return nil, err
}

// Decline makes the user close every question from now on.
func (c *Client) Decline() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.declines = true
}

var trashPath = regexp.MustCompile(`(Copies are in ).*`)

// messagesOf sends a request, and returns what the user is told meanwhile.
func (c *Client) messagesOf(method string, params any) (string, error) {
	err := c.Call(method, params, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := strings.Join(c.messages, "\n")
	c.messages = nil
	return trashPath.ReplaceAllString(messages, "${1}…"), err
}

func (c *Client) codeActions(path, cursor string) (actions []codeAction, err error) {
	params, err := c.At(path, cursor)
	if err != nil {
		return nil, err
	}
	params["range"], params["context"] = Object{"start": params["position"], "end": params["position"]}, Object{"diagnostics": []any{}}
	err = c.Call("textDocument/codeAction", params, &actions)
	return actions, err
}

// fixes lists the code actions at a cursor, each with the text that it would insert.
func (c *Client) fixes(path, cursor string) (string, error) {
	actions, err := c.codeActions(path, cursor)
	var lines []string
	for _, action := range actions {
		lines = append(lines, action.Title)
		edits := action.Edit.Changes[c.URI(path)]
		for _, change := range action.Edit.DocumentChanges {
			edits = append(edits, change.Edits...)
		}
		for _, edit := range edits {
			lines = append(lines, "  "+strings.TrimSpace(edit.NewText))
		}
	}
	return strings.Join(lines, "\n"), err
}

// act carries out the code action with a title.
func (c *Client) act(path, cursor, title string) (string, error) {
	actions, err := c.codeActions(path, cursor)
	for _, action := range actions {
		if action.Title == title && action.Command == nil {
			return c.preview(action.Edit, true)
		} else if action.Title == title {
			return c.messagesOf("workspace/executeCommand", action.Command)
		}
	}
	return "no such action", err
}
