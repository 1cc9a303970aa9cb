package lspclient

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"

	"forge-lsp/analysis/text"
)

// Completion is one item of a completion list.
type Completion struct {
	Label  string   `json:"label"`
	Detail string   `json:"detail"`
	Edit   textEdit `json:"textEdit"`
}

// Complete returns the list at a cursor, in its order.
func (c *Client) Complete(path, cursor string) ([]Completion, error) {
	var list struct {
		Items []Completion `json:"items"`
	}
	err := c.Ask("textDocument/completion", path, cursor, &list)
	return list.Items, err
}

const shownCompletions = 8

// typing asks for help after some text is typed, in place of other text or else at the end of the file. It then takes that back.
func (c *Client) typing(verb, path, argument string) (shown string, err error) {
	before := c.Text(path).Content
	old, cursor, replaces := strings.Cut(argument, " => ")
	if !replaces {
		old, cursor = before, before+argument
	}
	if err := c.Replace(path, old, strings.Replace(cursor, "|", "", 1)); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, c.Replace(path, c.Text(path).Content, before)) }()
	cursor = before[:strings.Index(before, old)] + cursor
	if verb == "signature" {
		return c.signature(path, cursor)
	}
	items, err := c.Complete(path, cursor)
	var lines []string
	for _, item := range items[:min(len(items), shownCompletions)] {
		line := c.Show(Location{c.URI(path), item.Edit.Range})
		if line = line[strings.Index(line, "«"):strings.Index(line, "»")] + "» " + item.Edit.NewText; item.Label != item.Edit.NewText {
			line += " [" + item.Label + "]"
		}
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(line, "«» ")+"  "+item.Detail))
	}
	if len(items) > shownCompletions {
		lines = append(lines, "…")
	}
	return strings.Join(lines, "\n"), err
}

func (c *Client) signature(path, cursor string) (string, error) {
	var help struct {
		Signatures []struct {
			Label      string `json:"label"`
			Parameters []struct {
				Label string `json:"label"`
			} `json:"parameters"`
		} `json:"signatures"`
		Signature int `json:"activeSignature"`
		Parameter int `json:"activeParameter"`
	}
	if err := c.Ask("textDocument/signatureHelp", path, cursor, &help); err != nil || help.Signatures == nil {
		return "", err
	}
	active := help.Signatures[help.Signature]
	shown := fmt.Sprintf("%d of %d: %s", help.Signature+1, len(help.Signatures), active.Label)
	if help.Parameter < len(active.Parameters) {
		shown += fmt.Sprintf(", at %d: %s", help.Parameter+1, active.Parameters[help.Parameter].Label)
	}
	return shown, nil
}

func (c *Client) rename(path, cursor, name string, apply bool) (string, error) {
	params, err := c.At(path, cursor)
	if err != nil {
		return "", err
	}
	var edit workspaceEdit
	if err = c.Call("textDocument/prepareRename", params, nil); err == nil {
		params["newName"] = name
		err = c.Call("textDocument/rename", params, &edit)
	}
	if refusal, refused := errors.AsType[*jsonrpc2.Error](err); refused {
		return refusal.Message, nil
	} else if err != nil {
		return "", err
	}
	return c.preview(edit, apply)
}

// preview shows the lines that an edit changes or adds. With apply it makes and saves the edit too.
func (c *Client) preview(edit workspaceEdit, apply bool) (shown string, err error) {
	changes := map[string][]textEdit{}
	maps.Copy(changes, edit.Changes)
	for _, change := range edit.DocumentChanges {
		if change.Kind == "" {
			changes[change.Document.URI] = change.Edits
		}
	}
	var lines []string
	for _, document := range slices.Sorted(maps.Keys(changes)) {
		path := c.Path(document)
		before := c.Text(path)
		after := before.Content
		for _, change := range slices.Backward(changes[document]) {
			offset := func(at Position) int32 {
				return before.Offset(text.Position{Line: at.Line, Column: at.Character}, c.unit)
			}
			after = after[:offset(change.Range.Start)] + change.NewText + after[offset(change.Range.End):]
		}
		lines = append(lines, path)
		for line := range strings.Lines(after) {
			if !slices.Contains(slices.Collect(strings.Lines(before.Content)), line) && strings.TrimSpace(line) != "" {
				lines = append(lines, "  "+strings.TrimSpace(line))
			}
		}
		if apply {
			err = cmp.Or(err, c.Replace(path, before.Content, after), c.Save(path))
		}
	}
	return strings.Join(lines, "\n"), err
}
