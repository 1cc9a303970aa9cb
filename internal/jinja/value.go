package jinja

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Value is nil, a bool, an int, a float64, a String, a *List, a *Dict, Undefined, an *Unknown, a Function or an Object.
type Value = any

// Undefined is what a name or attribute has that nothing gives a value.
type Undefined struct{ Name string }

// Unknown is a value that cannot be told without running the real thing.
type Unknown struct {
	// Reason is a noun phrase.
	Reason string
	// At is the call, in the template that is being rendered, that led to it.
	At Span
	// Inputs are what it may have been made from.
	Inputs []Value
	// Missing means that it is code, and not data, that is not there.
	Missing bool
	// Unlikely means that a test of it is taken to fail. What is not known is taken to be there, and to equal nothing.
	Unlikely bool
}

// List is a list or a tuple.
type List struct {
	Items []Value
	Tuple bool
}

// NewList returns a list of some values.
func NewList(items ...Value) *List { return &List{Items: items} }

// Dict keeps its keys in order. A namespace is one too.
type Dict struct {
	Keys, Values []Value
	index        map[any]int
}

// NewDict takes string keys and their values in turn. A Go string stands for a String.
func NewDict(pairs ...any) *Dict {
	dict := &Dict{}
	for i := 0; i < len(pairs); i += 2 {
		if text, plain := pairs[i+1].(string); plain {
			pairs[i+1] = Plain(text)
		}
		dict.Set(Plain(pairs[i].(string)), pairs[i+1])
	}
	return dict
}

// hashed returns a key in a form that Go can compare.
func hashed(key Value) any {
	switch key := key.(type) {
	case String:
		return key.Text
	case nil, bool, int, float64, *Unknown:
		return key
	case *List:
		var joined strings.Builder
		for _, item := range key.Items[:min(len(key.Items), 16)] {
			text, _ := item.(String)
			number, _ := item.(int)
			joined.WriteString(text.Text[:min(len(text.Text), 256)] + "\x00" + strconv.Itoa(number))
		}
		return Undefined{joined.String()}
	case Object:
		return Undefined{key.String().Text}
	default:
		return Undefined{}
	}
}

// Get returns the value of a key. d may be nil.
func (d *Dict) Get(key Value) (Value, bool) {
	if d != nil {
		if i, present := d.index[hashed(key)]; present {
			return d.Values[i], true
		}
	}
	return nil, false
}

// Field returns the value of a string key, or nil. d may be nil.
func (d *Dict) Field(key string) Value {
	value, _ := d.named(key)
	return value
}

// named is Get for a string, and allocates nothing.
func (d *Dict) named(key string) (Value, bool) {
	if d != nil {
		if i, present := d.index[key]; present {
			return d.Values[i], true
		}
	}
	return nil, false
}

// Set gives a key a value.
func (d *Dict) Set(key, value Value) {
	if i, present := d.index[hashed(key)]; present {
		d.Values[i] = value
		return
	}
	if d.index == nil {
		d.index = map[any]int{}
	}
	d.index[hashed(key)], d.Keys, d.Values = len(d.Keys), append(d.Keys, key), append(d.Values, value)
}

// Update copies another's entries. That may be nil.
func (d *Dict) Update(from *Dict) *Dict {
	for i := 0; from != nil && i < len(from.Keys); i++ {
		d.Set(from.Keys[i], from.Values[i])
	}
	return d
}

func (d *Dict) remove(key Value) {
	if i, present := d.index[hashed(key)]; present {
		*d = *(&Dict{}).Update(&Dict{Keys: slices.Delete(d.Keys, i, i+1), Values: slices.Delete(d.Values, i, i+1)})
	}
}

// Object is a value of the host's. It passes for a mapping.
type Object interface {
	Attribute(name string) Value
	String() String
}

// Callable is an Object that can also be called.
type Callable interface {
	Call(Arguments) Value
}

// Function is something that a template can call.
type Function func(Arguments) Value

// Arguments are those of one call.
type Arguments struct {
	Positional []Value
	Named      *Dict // may be nil
}

// Get returns an argument by position or name, or else a fallback.
func (a Arguments) Get(position int, name string, fallback Value) Value {
	if position >= 0 && position < len(a.Positional) {
		return a.Positional[position]
	}
	if value, given := a.Named.named(name); given {
		return value
	}
	return fallback
}

// Text returns an argument if it is a String, and else "".
func (a Arguments) Text(position int, name string) string {
	text, _ := a.Get(position, name, nil).(String)
	return text.Text
}

// All returns their values.
func (a Arguments) All() []Value {
	if a.Named == nil {
		return a.Positional
	}
	return slices.Concat(a.Positional, a.Named.Values)
}

func (a Arguments) integer(position int, name string, fallback int) int {
	if number, given := a.Get(position, name, nil).(int); given {
		return number
	}
	return fallback
}

// Truth returns what Python makes of a value in a test. An Unknown is true.
func Truth(value Value) bool {
	switch value := value.(type) {
	case nil, Undefined:
		return false
	case String:
		return value.Text != ""
	case *List:
		return len(value.Items) > 0
	case *Dict:
		return len(value.Keys) > 0
	default:
		number, isNumber := asNumber(value)
		return !isNumber || number != 0
	}
}

func asNumber(value Value) (float64, bool) {
	if fraction, is := value.(float64); is {
		return fraction, true
	}
	whole, is := asInteger(value)
	return float64(whole), is
}

func asInteger(value Value) (int, bool) {
	if truth, is := value.(bool); is && truth {
		return 1, true
	} else if is {
		return 0, true
	}
	whole, is := value.(int)
	return whole, is
}

func formatFloat(number float64) string {
	if size := math.Abs(number); size >= 1e16 || size < 1e-4 && size > 0 {
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// An Unknown stands in text as its number between two characters that Unicode keeps for such use.
// That way it survives whatever is done to the text.
const (
	HoleStart = "\ufdd0"
	holeEnd   = "\ufdd1"
)

// Hole is an Unknown within a text.
type Hole struct {
	*Unknown
	Span Span
}

// Holes returns those in a text, in order.
func (r *Renderer) Holes(text string) (holes []Hole) {
	for rest := text; ; {
		before, after, found := strings.Cut(rest, HoleStart)
		if !found {
			return holes
		}
		start, length := len(text)-len(rest)+len(before), len(after)-len(strings.TrimLeft(after, "0123456789"))
		number, err := strconv.Atoi(after[:length])
		if rest = after; err == nil && number < len(r.holes) && strings.HasPrefix(after[length:], holeEnd) {
			holes = append(holes, Hole{r.holes[number], Span{Start: int32(start), End: int32(start + len(HoleStart) + length + len(holeEnd))}})
		}
	}
}

// Unsure returns the Unknown that one of some values is, or has in its text.
func (r *Renderer) Unsure(values ...Value) *Unknown {
	for _, value := range values {
		switch value := value.(type) {
		case *Unknown:
			return value
		case String:
			if len(r.holes) == 0 {
				continue
			}
			r.allocate(len(value.Text) / scansPerByte)
			for _, hole := range r.Holes(value.Text) {
				return hole.Unknown
			}
		}
	}
	return nil
}

// Show returns a value as a template puts it out.
func (r *Renderer) Show(value Value) String {
	switch value := value.(type) {
	case String:
		return value
	case Undefined:
		return String{}
	case Object:
		return value.String()
	default:
		var text Builder
		r.represent(&text, value)
		return text.String()
	}
}

// represent writes a value as Python's repr does.
func (r *Renderer) represent(to *Builder, value Value) {
	defer r.descend()()
	r.allocate(valueBytes)
	switch value := value.(type) {
	case nil:
		to.AddText("None")
	case Undefined:
		to.AddText("Undefined")
	case bool:
		to.AddText(map[bool]string{true: "True", false: "False"}[value])
	case int:
		to.AddText(strconv.Itoa(value))
	case float64:
		to.AddText(formatFloat(value))
	case String:
		quote := "'"
		if strings.Contains(value.Text, "'") && !strings.Contains(value.Text, `"`) {
			quote = `"`
		}
		for _, escape := range [][2]string{{`\`, `\\`}, {quote, `\` + quote}, {"\n", `\n`}} {
			value = r.replace(value, escape[0], Plain(escape[1]), -1)
		}
		to.Add(r.Concat(Plain(quote), value, Plain(quote)))
	case *Unknown:
		r.holes = append(r.holes, value)
		to.AddText(HoleStart + strconv.Itoa(len(r.holes)-1) + holeEnd)
	case *List:
		brackets := map[bool]string{false: "[]", true: "()"}[value.Tuple]
		to.AddText(brackets[:1])
		for i, item := range value.Items {
			to.AddText(", "[:min(i, 1)*2])
			r.represent(to, item)
		}
		if value.Tuple && len(value.Items) == 1 {
			to.AddText(",")
		}
		to.AddText(brackets[1:])
	case *Dict:
		to.AddText("{")
		for i, key := range value.Keys {
			to.AddText(", "[:min(i, 1)*2])
			r.represent(to, key)
			to.AddText(": ")
			r.represent(to, value.Values[i])
		}
		to.AddText("}")
	case Object:
		to.Add(r.Concat(value))
	case Function:
		r.represent(to, r.Unknown("a macro that is named and not called"))
	}
}

// Leaves visits the strings and objects within a value, and within what an Unknown is made from.
func (r *Renderer) Leaves(value Value, visit func(Value)) {
	seen := map[any]bool{}
	for pending := []Value{value}; len(pending) > 0; pending = pending[1:] {
		var within []Value
		switch next := pending[0].(type) {
		case *List:
			within = next.Items
		case *Dict:
			within = slices.Concat(next.Keys, next.Values)
		case *Unknown:
			within = next.Inputs
		case String:
			for _, hole := range r.Holes(next.Text) {
				pending = append(pending, hole.Unknown)
			}
			visit(next)
			continue
		default:
			visit(next)
			continue
		}
		if !seen[pending[0]] {
			if _, isUnknown := pending[0].(*Unknown); isUnknown {
				visit(pending[0])
			}
			seen[pending[0]], pending = true, append(pending, within...)
		}
	}
}
