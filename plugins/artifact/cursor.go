package artifact

import (
	"encoding/json/jsontext"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// marker stands for the string that is being typed.
const marker = "\u2038cursor"

// typing is the JSON string that a cursor is in, or would begin.
type typing struct {
	// content is what is between its quotes, and bare means that it has none yet.
	content facts.Span
	bare    bool
	// text is the document with marker for the string, mended as far as needed to read on past it.
	text string
	// path leads from the root to the string or, if it is a key, to its value.
	path  []*value
	isKey bool
}

func typingAt(at plugin.Cursor) (t typing, ok bool) {
	t.content, t.bare = stringAround(at.Text, at.Offset)
	before, after := at.Text[:t.content.Start], at.Text[t.content.End:]
	if !t.bare {
		before, after = before[:len(before)-1], strings.TrimPrefix(after, `"`)
	}
	const blank = " \t\r\n"
	if before = strings.TrimRight(before, blank); before != "" && !strings.ContainsAny(before[len(before)-1:], "{[:,") {
		if t.bare {
			return t, false
		}
		before += ","
	}
	if strings.HasPrefix(strings.TrimLeft(after, blank), `"`) {
		after = "," + after
	}
	for _, rest := range []string{"", ": null"} {
		t.text = before + `"` + marker + `"` + rest + after
		root, _ := new(jsonParser).parse(t.text)
		if t.path = pathToMarker(root); t.path != nil {
			t.isKey = t.path[len(t.path)-1].key == marker
			return t, true
		}
	}
	return t, false
}

// stringAround returns the content of the string at an offset or, outside any, the word there. A string that is not closed ends at the offset.
func stringAround(text string, offset int32) (content facts.Span, bare bool) {
	var quotes []int32
	for i := int32(strings.LastIndexAny(text[:offset], "\r\n") + 1); int(i) < len(text) && text[i] != '\n' && text[i] != '\r'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			quotes = append(quotes, i)
		}
	}
	for i := 0; i < len(quotes) && quotes[i] < offset; i += 2 {
		if i+1 < len(quotes) && quotes[i+1] < offset {
			continue
		}
		if len(quotes)%2 == 0 {
			return facts.Span{Start: quotes[i] + 1, End: quotes[i+1]}, false
		}
		return facts.Span{Start: quotes[i] + 1, End: offset}, false
	}
	return facts.Span{Start: int32(strings.LastIndexAny(text[:offset], " \t\r\n{}[],:\"") + 1), End: offset}, true
}

func pathToMarker(v *value) []*value {
	if v == nil {
		return nil
	}
	if v.key == marker || v.text == marker {
		return []*value{v}
	}
	for _, child := range v.children {
		if path := pathToMarker(child); path != nil {
			return append([]*value{v}, path...)
		}
	}
	return nil
}

// up returns the value some levels above the string, or an empty one.
func (t *typing) up(levels int) *value {
	if levels < len(t.path) {
		return t.path[len(t.path)-1-levels]
	}
	return &value{}
}

// escaped spells text for the inside of a JSON string.
func escaped(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // it mends invalid UTF-8 as it reports it
	return string(quoted[1 : len(quoted)-1])
}
