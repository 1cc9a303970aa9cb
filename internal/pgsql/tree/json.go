package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// decoder flattens libpg_query's JSON, which is its fastest output by far. That
// JSON is compact and always well formed, so nothing here validates it.
type decoder struct {
	json    string
	at      int
	cells   []cell
	strings []byte
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func fromJSON(json string) (*Tree, *Error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	*d = decoder{json: json, cells: d.cells[:0], strings: d.strings[:0]}
	ok := d.value(unnamed, 0)
	d.json = "" // it is C memory, about to be freed
	if !ok {
		return nil, &Error{Message: fmt.Sprintf("the statement nests more than %d levels deep", MaxDepth), Limit: true}
	}
	return newTree(slices.Clone(d.cells), string(d.strings)), nil
}

// value reads any value, and reports whether it stayed within MaxDepth. Scalars
// of fields that have no name in this package are dropped.
func (d *decoder) value(field Field, depth int) bool {
	switch d.json[d.at] {
	case '{':
		return depth < MaxDepth && d.object(field, depth+1)
	case '[':
		return d.list(field, depth)
	case '"':
		d.text(field, field != unnamed)
	default:
		if value := d.scalar(); field != unnamed {
			d.cells = append(d.cells, cell{kind: scalar, field: field, a: value})
		}
	}
	return true
}

func (d *decoder) list(field Field, depth int) bool {
	start := d.open(List, field)
	for d.at++; d.json[d.at] != ']'; d.skipComma() {
		if !d.value(unnamed, depth) {
			return false
		}
	}
	d.close(start)
	return true
}

// object reads {"Kind":{fields}}, or the bare {fields} of a fixed type.
func (d *decoder) object(field Field, depth int) bool {
	const stringNode, listNode = `{"String":{"sval":`, `{"List":{"items":`
	rest := d.json[d.at:]
	if rest[1] != '"' || rest[2] < 'A' || rest[2] > 'Z' {
		return d.fields(Other, field, depth)
	}
	ok := true
	switch {
	case strings.HasPrefix(rest, stringNode):
		d.at += len(stringNode)
		d.text(field, true)
		d.at++
	case strings.HasPrefix(rest, listNode):
		d.at += len(listNode)
		ok = d.list(field, depth)
		d.at++
	default:
		d.at++
		kind, known := kinds[d.key()]
		if !known {
			kind = Other
		}
		ok = d.fields(kind, field, depth)
	}
	d.at++
	return ok
}

func (d *decoder) fields(kind Kind, field Field, depth int) bool {
	start := d.open(kind, field)
	for d.at++; d.json[d.at] != '}'; d.skipComma() {
		if key := d.key(); key == "location" && d.json[d.at] != '"' {
			d.cells[start].a = d.scalar()
		} else if !d.value(fields[key], depth) {
			return false
		}
	}
	d.close(start)
	return true
}

func (d *decoder) open(kind Kind, field Field) int {
	d.cells = append(d.cells, cell{kind: kind, field: field, a: -1})
	return len(d.cells) - 1
}

func (d *decoder) close(start int) {
	d.cells[start].b = int32(len(d.cells) - start)
	d.at++
}

func (d *decoder) skipComma() {
	if d.json[d.at] == ',' {
		d.at++
	}
}

func (d *decoder) key() string {
	start := d.at + 1
	end := start + strings.IndexByte(d.json[start:], '"')
	d.at = end + len(`":`)
	return d.json[start:end]
}

// scalar reads a number, true (as 1), false or null.
func (d *decoder) scalar() int32 {
	start, value := d.at, int32(0)
	for c := d.json[d.at]; c != ',' && c != '}' && c != ']'; c = d.json[d.at] {
		if c >= '0' && c <= '9' {
			value = value*10 + int32(c-'0')
		}
		d.at++
	}
	switch d.json[start] {
	case '-':
		return -value
	case 't':
		return 1
	default:
		return value
	}
}

func (d *decoder) text(field Field, keep bool) {
	start := len(d.strings)
	for d.at++; d.json[d.at] != '"'; d.at++ {
		c := d.json[d.at]
		if c == '\\' {
			c = d.escape()
		}
		d.strings = append(d.strings, c)
	}
	d.at++
	if keep {
		d.cells = append(d.cells, cell{kind: String, field: field, a: int32(start), b: int32(len(d.strings) - start)})
	} else {
		d.strings = d.strings[:start]
	}
}

// escape reads an escape, stopping on its last byte. libpg_query uses \u only for ASCII.
func (d *decoder) escape() byte {
	d.at++
	c := d.json[d.at]
	if c == 'u' {
		code, _ := strconv.ParseUint(d.json[d.at+1:d.at+5], 16, 8)
		d.at += 4
		return byte(code)
	}
	if i := strings.IndexByte("bfnrt", c); i >= 0 {
		return "\b\f\n\r\t"[i]
	}
	return c
}
