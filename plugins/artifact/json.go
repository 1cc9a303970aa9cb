package artifact

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
)

// value is a JSON value with its place. A nil *value is an absent one, so look-ups chain.
type value struct {
	kind jsontext.Kind
	// span is that of a string's content, or of any other value's first token.
	span     facts.Span
	end      int32 // of an object or array
	text     string
	children []*value
	// key is its name in its object.
	key     string
	keySpan facts.Span
}

// get returns an object's member. Of repeated keys the last counts, as in most readers.
func (v *value) get(key string) (found *value) {
	if v.is('{') {
		for _, child := range v.children {
			if child.key == key {
				found = child
			}
		}
	}
	return found
}

// extent returns the span of the whole value.
func (v *value) extent() facts.Span {
	return facts.Span{Start: v.span.Start, End: max(v.span.End, v.end)}
}

func (v *value) is(kind jsontext.Kind) bool { return v != nil && v.kind == kind }

func (v *value) string() string {
	if v.is('"') {
		return v.text
	}
	return ""
}

func (v *value) each(kind jsontext.Kind) []*value {
	if v.is(kind) {
		return v.children
	}
	return nil
}

// problem is why a document cannot be read to its end.
type problem struct {
	Span    facts.Span
	Message string
	// Limit means that the document may well be valid.
	Limit bool `json:",omitzero"`
}

// maxNesting bounds the length of a field's path, and how deep all that walks a tree has to go.
const maxNesting = 1000

func tooDeep(text string, offset int) *problem {
	failure := problemAt(text, offset, fmt.Sprintf("this is nested more than %d levels deep, and is not analysed", maxNesting))
	failure.Limit = true
	return failure
}

// jsonParser reuses its memory, so a tree is good only until the parser's next text.
type jsonParser struct {
	reader  strings.Reader
	decoder jsontext.Decoder
	values  []*value
	used    int
}

var jsonParsers = sync.Pool{New: func() any { return new(jsonParser) }}

func (p *jsonParser) newValue(kind jsontext.Kind, span facts.Span) *value {
	if p.used == len(p.values) {
		p.values = append(p.values, new(value))
	}
	v := p.values[p.used]
	*v, p.used = value{kind: kind, span: span, children: v.children[:0]}, p.used+1
	return v
}

// parse returns all that comes before any error.
func (p *jsonParser) parse(text string) (root *value, failure *problem) {
	p.used = 0
	p.reader.Reset(text)
	decoder := &p.decoder
	decoder.Reset(&p.reader, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	open, plain := make([]*value, 0, 16), !strings.Contains(text, `\`) && utf8.ValidString(text)
	var key *value
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if root != nil && len(open) == 0 {
			if errors.Is(err, io.EOF) {
				return root, nil
			}
			err = errors.New("text after the end of the document")
		}
		if err != nil {
			return root, jsonProblem(text, before, err)
		}
		kind, end := token.Kind(), int(decoder.InputOffset())
		if kind == '}' || kind == ']' {
			open[len(open)-1].end, open = int32(end), open[:len(open)-1]
			continue
		}
		start := before
		for text[start] <= ' ' || text[start] == ',' || text[start] == ':' {
			start++
		}
		v := p.newValue(kind, facts.Span{Start: int32(start), End: int32(end)})
		if kind == '"' {
			v.span.Start++
			v.span.End--
			// Most strings mean what they spell, and need no copy.
			if v.text = v.span.Of(text); !plain && (strings.Contains(v.text, `\`) || !utf8.ValidString(v.text)) {
				v.text = token.String()
			}
		}
		switch {
		case root == nil:
			root = v
		case open[len(open)-1].kind == '{' && key == nil:
			key = v
		default:
			if key != nil {
				v.key, v.keySpan, key = key.text, key.span, nil
			}
			open[len(open)-1].children = append(open[len(open)-1].children, v)
		}
		if kind == '{' || kind == '[' {
			if open = append(open, v); len(open) > maxNesting {
				return root, tooDeep(text, end-1)
			}
		}
	}
}

func jsonProblem(text string, offset int, err error) *problem {
	offset = len(text) - len(strings.TrimLeft(text[offset:], " \t\r\n"))
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntactic.ByteOffset), syntactic.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("the document ends too soon")
	}
	return problemAt(text, offset, "invalid JSON: "+err.Error())
}

func problemAt(text string, offset int, message string) *problem {
	offset = min(offset, len(text))
	_, size := utf8.DecodeRuneInString(text[offset:])
	return &problem{facts.Span{Start: int32(offset), End: int32(offset + size)}, message, false}
}

// rawOffset maps an offset in a string's value to one in its escaped spelling.
func rawOffset(raw string, offset int32) int32 {
	at := 0
	for decoded := int32(0); decoded < offset && at < len(raw); {
		switch {
		case raw[at] != '\\':
			at, decoded = at+1, decoded+1
		case raw[at+1] != 'u':
			at, decoded = at+2, decoded+1
		default:
			code, _ := strconv.ParseUint(raw[at+2:at+6], 16, 16)
			size := utf8.RuneLen(rune(code))
			if utf16.IsSurrogate(rune(code)) {
				size = 2 // each half of a four-byte character
			}
			at, decoded = at+6, decoded+int32(size)
		}
	}
	return int32(at)
}
