package lspclient

import (
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis/text"
)

// read carries out the commands that help to read a file. With a cursor, tokens and hints keep to its line.
//
//	symbols|lenses FILE
//	search QUERY
//	highlights FILE CURSOR
//	tokens|hints FILE [CURSOR]
func (c *Client) read(verb, path, argument string) (string, error) {
	var (
		lines []string
		err   error
	)
	switch verb {
	case "symbols":
		lines, err = c.symbols(path, "textDocument/documentSymbol", Object{"textDocument": c.document(path)})
	case "search":
		lines, err = c.symbols("", "workspace/symbol", Object{"query": strings.TrimSpace(path + " " + argument)})
	case "highlights":
		lines, err = c.highlights(path, argument)
	case "tokens":
		lines, err = c.tokens(path, argument)
	case "lenses":
		lines, err = c.lenses(path)
	case "hints":
		lines, err = c.hints(path, argument)
	default:
		err = fmt.Errorf("unknown command %q", verb)
	}
	return strings.Join(lines, "\n"), err
}

func (c *Client) offset(in *text.Text, at Position) int32 {
	return in.Offset(text.Position{Line: at.Line, Column: at.Character}, c.unit)
}

// symbol is either form that the protocol has.
type symbol struct {
	Name      string   `json:"name"`
	Kind      int      `json:"kind"`
	Container string   `json:"containerName"`
	Location  Location `json:"location"`
	Detail    string   `json:"detail"`
	Range     Range    `json:"range"`
	Selection Range    `json:"selectionRange"`
	Children  []symbol `json:"children"`
}

var symbolKinds = map[int]string{3: "namespace", 5: "class", 8: "field", 10: "enum", 11: "interface", 12: "function", 13: "variable", 20: "key", 23: "struct"}

func (c *Client) symbols(path, method string, params Object) (lines []string, err error) {
	var symbols []symbol
	if err := c.Call(method, params, &symbols); err != nil {
		return nil, err
	}
	if len(symbols) > 0 && symbols[0].Location.URI == "" {
		return c.outline(c.Text(path), symbols, "", Range{End: Position{Line: 1 << 30}})
	}
	for _, s := range symbols {
		if s.Container != "" {
			s.Name += " in " + s.Container
		}
		lines = append(lines, fmt.Sprintf("%s %s @ %s:%d", symbolKinds[s.Kind], s.Name, c.Path(s.Location.URI), s.Location.Range.Start.Line+1))
	}
	return lines, nil
}

// outline shows each symbol's lines and selection. It fails, as editors do, on ranges that do not nest.
func (c *Client) outline(in *text.Text, symbols []symbol, indent string, outer Range) (lines []string, err error) {
	for _, s := range symbols {
		var offsets []int32
		for _, at := range []Position{outer.Start, s.Range.Start, s.Selection.Start, s.Selection.End, s.Range.End, outer.End} {
			offsets = append(offsets, c.offset(in, at))
		}
		children, err := c.outline(in, s.Children, indent+"  ", s.Range)
		if err != nil || !slices.IsSorted(offsets) {
			return nil, fmt.Errorf("the ranges in %s do not nest", s.Name)
		}
		if s.Detail != "" {
			s.Name += " (" + s.Detail + ")"
		}
		line := fmt.Sprintf("%s%s %s %d-%d «%s»", indent, symbolKinds[s.Kind], s.Name, s.Range.Start.Line+1, s.Range.End.Line+1, in.Content[offsets[2]:offsets[3]])
		lines = append(append(lines, line), children...)
	}
	return lines, nil
}

func (c *Client) highlights(path, cursor string) (lines []string, err error) {
	var highlights []struct {
		Range Range `json:"range"`
		Kind  int   `json:"kind"`
	}
	err = c.Ask("textDocument/documentHighlight", path, cursor, &highlights)
	for _, h := range highlights {
		lines = append(lines, [...]string{"", "text ", "read ", "write"}[h.Kind]+" "+c.Show(Location{c.URI(path), h.Range}))
	}
	return lines, err
}

func (c *Client) lenses(path string) (lines []string, err error) {
	var lenses []Object
	err = c.Call("textDocument/codeLens", Object{"textDocument": c.document(path)}, &lenses)
	for i := 0; i < len(lenses) && err == nil; i++ {
		var resolved struct {
			Range   Range `json:"range"`
			Command struct {
				Title string `json:"title"`
			} `json:"command"`
		}
		err = c.Call("codeLens/resolve", lenses[i], &resolved)
		lines = append(lines, c.Show(Location{c.URI(path), resolved.Range}), "  "+resolved.Command.Title)
	}
	return lines, err
}

// ranged returns request parameters for the line of a cursor, or with none for the whole file.
func (c *Client) ranged(path, cursor string) (Object, error) {
	if cursor == "" {
		return Object{"textDocument": c.document(path), "range": Range{End: Position{Line: 1 << 30}}}, nil
	}
	params, err := c.At(path, cursor)
	if err != nil {
		return nil, err
	}
	line := params["position"].(Position).Line
	params["range"] = Range{Position{Line: line}, Position{Line: line, Character: 1 << 30}}
	return params, nil
}

// insertion is something to draw into a file.
type insertion struct {
	at   Position
	text string
}

// drawn returns the lines that have insertions, which are in order.
func (c *Client) drawn(path string, insertions []insertion) (lines []string) {
	in := c.Text(path)
	for len(insertions) > 0 {
		number := insertions[0].at.Line
		line, from := "", c.offset(in, Position{Line: number})
		for ; len(insertions) > 0 && insertions[0].at.Line == number; insertions = insertions[1:] {
			to := c.offset(in, insertions[0].at)
			line, from = line+in.Content[from:to]+insertions[0].text, to
		}
		line += in.Content[from:c.offset(in, Position{number, 1 << 30})]
		lines = append(lines, fmt.Sprintf("%d: %s", number+1, strings.TrimSpace(line)))
	}
	return lines
}

// The legend, in the words of its classes.
var (
	tokenTypes     = []string{"table", "view", "type", "function", "part", "artifact", "cte", "alias", "column", "variable"}
	tokenModifiers = []string{"+", "="} // defined and written
)

func (c *Client) tokens(path, cursor string) ([]string, error) {
	params, err := c.ranged(path, cursor)
	if err != nil {
		return nil, err
	}
	method := "textDocument/semanticTokens/range"
	if cursor == "" {
		method = "textDocument/semanticTokens/full"
	}
	var (
		result struct {
			Data []int `json:"data"`
		}
		insertions []insertion
		at         Position
	)
	err = c.Call(method, params, &result)
	for token := range slices.Chunk(result.Data, 5) {
		if token[0] > 0 {
			at.Character = 0
		}
		at = Position{at.Line + token[0], at.Character + token[1]}
		if n := len(insertions); n > 0 && insertions[n-1].at.Line == at.Line && insertions[n-1].at.Character > at.Character {
			return nil, fmt.Errorf("tokens overlap on line %d", at.Line+1)
		}
		label := tokenTypes[token[3]]
		for bit, sign := range tokenModifiers {
			label += strings.Repeat(sign, token[4]>>bit&1)
		}
		insertions = append(insertions, insertion{at, "«"}, insertion{Position{at.Line, at.Character + token[2]}, " " + label + "»"})
	}
	return c.drawn(path, insertions), err
}

func (c *Client) hints(path, cursor string) ([]string, error) {
	params, err := c.ranged(path, cursor)
	if err != nil {
		return nil, err
	}
	var hints []struct {
		Position Position `json:"position"`
		Label    string   `json:"label"`
		Tooltip  struct {
			Value string `json:"value"`
		} `json:"tooltip"`
	}
	err = c.Call("textDocument/inlayHint", params, &hints)
	insertions := make([]insertion, len(hints))
	for i, hint := range hints {
		if hint.Tooltip.Value != "" {
			hint.Label += " | " + hint.Tooltip.Value
		}
		insertions[i] = insertion{hint.Position, "«" + hint.Label + "»"}
	}
	return c.drawn(path, insertions), err
}
