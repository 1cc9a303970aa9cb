package store

import (
	"math"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"
)

// cells are the rows that wait for one table. They hold no pointer, so the collector has no work with them.
type cells struct {
	table string
	width int
	all   []cell // row after row
	// bytes has the content of the texts and blobs.
	bytes []byte
}

type cell struct {
	kind cellKind
	size uint32
	// bits is the value, or where its bytes start.
	bits uint64
}

type cellKind uint8

const (
	nullCell cellKind = iota
	textCell
	blobCell
	integerCell
	floatCell
	booleanCell
	timeCell
)

// put copies a value. Nothing here may let it escape, or each caller would allocate for each of its values.
func (c *cells) put(value any) {
	switch v := value.(type) {
	case nil:
		c.putBits(nullCell, 0)
	case string:
		c.putText(v)
	case rowID:
		c.putBytes(textCell, v[:])
	case []byte:
		c.putBytes(blobCell, v)
	case int:
		c.putBits(integerCell, uint64(v))
	case int32:
		c.putBits(integerCell, uint64(v))
	case int64:
		c.putBits(integerCell, uint64(v))
	case uint16:
		c.putBits(integerCell, uint64(v))
	case float64:
		c.putBits(floatCell, math.Float64bits(v))
	case bool:
		if c.putBits(booleanCell, 0); v {
			c.all[len(c.all)-1].bits = 1
		}
	case time.Time:
		c.putBits(timeCell, uint64(v.UnixMicro()))
	default:
		panic("no column takes a " + reflect.TypeOf(value).String())
	}
}

func (c *cells) putBits(kind cellKind, bits uint64) {
	c.all = append(doubled(c.all, 1), cell{kind: kind, bits: bits})
}

func (c *cells) putText(text string) {
	if !utf8.ValidString(text) {
		text = validText(text)
	}
	c.putBytes(textCell, unsafe.Slice(unsafe.StringData(text), len(text)))
}

func (c *cells) putBytes(kind cellKind, data []byte) {
	c.all = append(doubled(c.all, 1), cell{kind, uint32(len(data)), uint64(len(c.bytes))})
	c.bytes = append(doubled(c.bytes, len(data)), data...)
}

// doubled makes room for more. append alone would grow a large list by a quarter at a time.
func doubled[T any](list []T, more int) []T {
	if cap(list)-len(list) < more {
		return slices.Grow(list, max(len(list), more))
	}
	return list
}

// room is about what they take in DuckDB.
func (c *cells) room() int { return len(c.bytes) + len(c.all)*int(unsafe.Sizeof(cell{})) }
