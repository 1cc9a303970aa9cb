package lspclient

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
)

// Show draws a location as its line, with the range between « and ».
func (c *Client) Show(location Location) string {
	path := c.Path(location.URI)
	in := c.Text(path)
	offset := func(line, column int) int32 { return in.Offset(text.Position{Line: line, Column: column}, c.unit) }
	from, to := location.Range.Start, location.Range.End
	start, end := offset(from.Line, from.Character), offset(to.Line, to.Character)
	line := in.Content[offset(from.Line, 0):start] + "«" + in.Content[start:end] + "»" + in.Content[end:offset(to.Line, 1<<30)]
	return fmt.Sprintf("%s:%d: %s", path, from.Line+1, strings.Join(strings.Fields(line), " "))
}

// Run carries out one command, and returns what an editor would show:
//
//	definition|references|hover|callers|callees|fixes FILE CURSOR
//	diagnostics
//	edit FILE OLD => NEW
//	act FILE CURSOR => TITLE
//	complete|signature FILE [OLD => ]TEXT WITH A CURSOR
//	rename|applyRename FILE CURSOR => NAME
//	request FILE CURSOR => METHOD [JSON with more parameters]
//	save|close|willDelete FILE
func (c *Client) Run(command string) (string, error) {
	verb, rest, _ := strings.Cut(command, " ")
	path, argument, _ := strings.Cut(rest, " ")
	argument = strings.ReplaceAll(argument, `\n`, "\n")
	switch verb {
	case "definition", "references":
		var locations []Location
		err := c.Ask("textDocument/"+verb, path, argument, &locations)
		var lines []string
		for _, location := range locations {
			lines = append(lines, c.Show(location))
		}
		return strings.Join(lines, "\n"), err
	case "hover":
		var hover struct {
			Contents struct {
				Value string `json:"value"`
			} `json:"contents"`
		}
		err := c.Ask("textDocument/hover", path, argument, &hover)
		return strings.ReplaceAll(hover.Contents.Value, c.URI(".")+"/", ""), err
	case "callers":
		return c.hierarchy(path, argument, "callHierarchy/incomingCalls", "from")
	case "callees":
		return c.hierarchy(path, argument, "callHierarchy/outgoingCalls", "to")
	case "fixes":
		return c.fixes(path, argument)
	case "act":
		cursor, title, _ := strings.Cut(argument, " => ")
		return c.act(path, cursor, title)
	case "complete", "signature":
		return c.typing(verb, path, argument)
	case "rename", "applyRename":
		cursor, name, _ := strings.Cut(argument, " => ")
		return c.rename(path, cursor, name, verb == "applyRename")
	case "request":
		return c.request(path, argument)
	case "willDelete":
		return c.messagesOf("workspace/willDeleteFiles", Object{"files": []Object{{"uri": c.URI(path)}}})
	case "diagnostics":
		return c.showDiagnostics()
	case "edit":
		old, replacement, _ := strings.Cut(argument+" ", " => ")
		return "", c.Replace(path, old, strings.TrimSuffix(replacement, " "))
	case "save":
		return "", c.Save(path)
	case "close":
		return "", c.Discard(path)
	default:
		return c.read(verb, path, argument)
	}
}

// request shows the answer to any request about a cursor, as JSON.
func (c *Client) request(path, argument string) (string, error) {
	cursor, call, _ := strings.Cut(argument, " => ")
	method, more, _ := strings.Cut(call, " ")
	params, err := c.At(path, cursor)
	if err == nil && more != "" {
		err = json.Unmarshal([]byte(more), &params)
	}
	var result any
	if err == nil {
		err = c.Call(method, params, &result)
	}
	shown, _ := json.Marshal(result, json.Deterministic(true)) // it came from JSON
	return strings.ReplaceAll(string(shown), c.URI(".")+"/", ""), err
}

func (c *Client) showDiagnostics() (string, error) {
	published, err := c.Diagnostics(".")
	var lines []string
	for _, document := range slices.Sorted(maps.Keys(published)) {
		for _, d := range published[document] {
			lines = append(lines, c.Show(Location{document, d.Range}), fmt.Sprintf("  %s %s: %s", facts.Severity(d.Severity), d.Code, d.Message))
			for _, related := range d.Related {
				lines = append(lines, "    "+related.Message+" @ "+c.Show(related.Location))
			}
		}
	}
	return strings.Join(lines, "\n"), err
}

// hierarchy unfolds the call hierarchy all the way, each item once.
func (c *Client) hierarchy(path, cursor, method, end string) (string, error) {
	var (
		roots []Object
		lines []string
		seen  = map[any]bool{}
	)
	var unfold func(item Object, depth int) error
	unfold = func(item Object, depth int) error {
		line := fmt.Sprint(strings.Repeat("  ", depth), item["name"])
		if detail, has := item["detail"]; has {
			line += fmt.Sprintf(" (%s)", detail)
		}
		if lines = append(lines, line); seen[item["name"]] {
			return nil
		}
		seen[item["name"]] = true
		var calls []Object
		err := c.Call(method, Object{"item": item}, &calls)
		for i := 0; i < len(calls) && err == nil; i++ {
			err = unfold(calls[i][end].(Object), depth+1)
		}
		return err
	}
	err := c.Ask("textDocument/prepareCallHierarchy", path, cursor, &roots)
	if err == nil && len(roots) > 0 {
		err = unfold(roots[0], 0)
	}
	return strings.Join(lines, "\n"), err
}
