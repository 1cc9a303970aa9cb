package dbt

import (
	"errors"
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
)

// document is a YAML file as template values, whose strings know their places. Nothing may change them.
type document struct {
	root    jinja.Value
	problem *facts.Diagnostic
	// naming holds its namingEntries, which each plan needs.
	naming []jinja.Value
}

const (
	// spareValues is how many more values than bytes a file may have by its aliases.
	spareValues  = 500_000
	deepestValue = 200
)

func readYAML(text string) *document {
	r := yamlReader{text: text, lines: []int{0}, left: len(text) + spareValues}
	for at, c := range text {
		if c == '\n' || c == '\r' && !strings.HasPrefix(text[at:], "\r\n") || c == 0x85 || c == 0x2028 || c == 0x2029 {
			r.lines = append(r.lines, at+utf8.RuneLen(c))
		}
	}
	var top yaml.Node
	if err := yaml.Unmarshal([]byte(text), &top); err != nil {
		problem, start := &facts.Diagnostic{Severity: facts.Error, Code: facts.Syntax, Message: err.Error()}, 0
		if placed, is := errors.AsType[*yaml.LoadError](err); is {
			problem.Message, start = placed.Message, r.offset(placed.Mark.Line, placed.Mark.Column)
		}
		problem.Span = facts.Span{Start: int32(start), End: int32(start + len(headerOf(text[start:])))}
		return &document{problem: problem}
	}
	if len(top.Content) == 0 {
		return &document{}
	}
	if root := r.value(top.Content[0], 0); r.left >= 0 {
		return &document{root: root, naming: namingEntries(root)}
	}
	return &document{problem: &facts.Diagnostic{Severity: facts.Warning, Code: facts.NotAnalysed, Message: "this file is not analysed: it nests too deeply, or its aliases make it too large"}}
}

type yamlReader struct {
	text  string
	lines []int
	left  int
	// line, column and at are the last place sought, from which one further along a long line is found quickly.
	line, column, at int
}

func (r *yamlReader) offset(line, column int) int {
	if line != r.line || column < r.column {
		r.line, r.column, r.at = line, 1, r.lines[min(max(line, 1), len(r.lines))-1]
	}
	for ; r.column < column && r.at < len(r.text); r.column++ {
		_, size := utf8.DecodeRuneInString(r.text[r.at:])
		if r.at += size; r.column%64 == 0 { // aliases may send us along a long line again and again
			r.left--
		}
	}
	return r.at
}

func (r *yamlReader) value(node *yaml.Node, depth int) jinja.Value {
	if r.left--; r.left < 0 || depth > deepestValue {
		r.left = -1
		return nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, depth+1)
	case yaml.SequenceNode:
		items := jinja.NewList()
		for _, item := range node.Content {
			items.Items = append(items.Items, r.value(item, depth+1))
		}
		return items
	case yaml.MappingNode:
		return r.mapping(node, depth)
	}
	var scalar any
	if tag := node.ShortTag(); tag == "!!null" || (tag == "!!bool" || tag == "!!int" || tag == "!!float") && node.Decode(&scalar) == nil {
		return scalar
	}
	return r.written(node)
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) *jinja.Dict {
	dict := &jinja.Dict{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := r.written(node.Content[i]), r.value(node.Content[i+1], depth+1)
		if node.Content[i].ShortTag() != "!!merge" {
			dict.Set(key, value)
			continue
		}
		for _, merged := range oneOrMore(value) {
			for key, value := range entries(merged) {
				if _, own := dict.Get(key); !own {
					dict.Set(key, value)
				}
			}
		}
	}
	return dict
}

// written gives a string that is folded or has escapes only a place to stand for it.
func (r *yamlReader) written(node *yaml.Node) jinja.String {
	at := r.offset(node.Line, node.Column)
	start := at
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		start = min(at+1, len(r.text))
	}
	if strings.HasPrefix(r.text[start:], node.Value) {
		return jinja.Written(node.Value, int32(start))
	}
	return standingAt(node.Value, facts.Span{Start: int32(at), End: int32(min(at+1, len(r.text)))})
}

// standingAt returns a text that the file does not spell out, but has a place for.
func standingAt(text string, at facts.Span) jinja.String {
	return jinja.String{Text: text, Parts: []jinja.Part{{End: int32(len(text)), Source: jinja.Nowhere, Tag: at}}}
}

// placeOf returns where a string, or the first one in a list, is in the file. The zero span means nowhere.
func placeOf(value jinja.Value) facts.Span {
	for _, item := range oneOrMore(value) {
		text, _ := item.(jinja.String)
		if at, spelled := text.Origin(); spelled {
			return at
		} else if len(text.Parts) > 0 {
			return text.Parts[0].Tag
		}
	}
	return facts.Span{}
}

// field follows keys through dicts, and returns nil where there is none.
func field(value jinja.Value, keys ...string) jinja.Value {
	for _, key := range keys {
		dict, _ := value.(*jinja.Dict)
		value = dict.Field(key)
	}
	return value
}

func entries(value jinja.Value) iter.Seq2[jinja.String, jinja.Value] {
	return func(yield func(jinja.String, jinja.Value) bool) {
		dict, _ := value.(*jinja.Dict)
		for i := 0; dict != nil && i < len(dict.Keys) && yield(stringOf(dict.Keys[i]), dict.Values[i]); {
			i++
		}
	}
}

func oneOrMore(value jinja.Value) []jinja.Value {
	if items, is := value.(*jinja.List); is {
		return items.Items[:len(items.Items):len(items.Items)]
	} else if value == nil {
		return nil
	}
	return []jinja.Value{value}
}

func isDict(value jinja.Value) bool {
	_, is := value.(*jinja.Dict)
	return is
}

func either(values ...jinja.Value) jinja.Value {
	for _, value := range values {
		if value != nil {
			return value
		}
	}
	return nil
}

// stringOf spells a scalar, and is empty for anything else.
func stringOf(value jinja.Value) jinja.String {
	switch value := value.(type) {
	case jinja.String:
		return value
	case bool, int, float64:
		return new(jinja.Renderer).Show(value)
	default:
		return jinja.String{}
	}
}

func textOf(value jinja.Value) string { return stringOf(value).Text }

// isOff knows the spellings of false in dbt's YAML 1.1, and those that a template puts out.
func isOff(value jinja.Value) bool {
	word := strings.ToLower(strings.TrimSpace(textOf(value)))
	return word == "false" || word == "no" || word == "off"
}

// addUnreadable tells other files that a name which they miss may be in this one.
func (f *file) addUnreadable() {
	f.add(plugin.Read, []plugin.Declaration{carrying(f.own.unreadable(), true)}, func(b *binding) {
		b.out.Diagnostics = append(b.out.Diagnostics, *f.yaml.problem)
		if f.role != roleProfiles {
			b.gap(f.yaml.problem.Span, "YAML that could not be read", mapped.WithColumns(lex.Words(f.Text)))
		}
	})
}
