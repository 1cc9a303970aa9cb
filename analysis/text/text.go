// Package text converts between byte offsets and lines and columns.
package text

import (
	"sort"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Unit is what a column counts.
type Unit uint8

// The units.
const (
	UTF16 Unit = iota
	Bytes
	Characters
)

// Position is a line and column, both counted from 0.
type Position struct{ Line, Column int }

// Text is an immutable document.
type Text struct {
	Content string

	indexed    sync.Once
	lineStarts []int32
}

// New wraps content.
func New(content string) *Text { return &Text{Content: content} }

func (t *Text) lines() []int32 {
	t.indexed.Do(func() {
		t.lineStarts = []int32{0}
		for i := range len(t.Content) {
			c := t.Content[i]
			if c == '\n' || c == '\r' && (i+1 == len(t.Content) || t.Content[i+1] != '\n') {
				t.lineStarts = append(t.lineStarts, int32(i+1))
			}
		}
	})
	return t.lineStarts
}

// Line returns the line that holds offset, counted from 1 as people do.
func (t *Text) Line(offset int32) int {
	starts := t.lines()
	return sort.Search(len(starts), func(i int) bool { return starts[i] > offset })
}

// Position returns the place of offset.
func (t *Text) Position(offset int32, unit Unit) Position {
	offset = min(offset, int32(len(t.Content)))
	line := t.Line(offset) - 1
	before := t.Content[t.lines()[line]:offset]
	if unit == Bytes {
		return Position{line, len(before)}
	}
	column := 0
	for _, r := range before {
		column += unit.width(r, 0)
	}
	return Position{line, column}
}

// Offset returns the byte at a position. One past the end of its line, or of
// the text, means that end.
func (t *Text) Offset(at Position, unit Unit) int32 {
	starts := t.lines()
	if at.Line >= len(starts) {
		return int32(len(t.Content))
	}
	offset := int(starts[at.Line])
	for column := 0; column < at.Column && offset < len(t.Content); {
		r, size := utf8.DecodeRuneInString(t.Content[offset:])
		if r == '\n' || r == '\r' {
			break
		}
		column += unit.width(r, size)
		offset += size
	}
	return int32(offset)
}

func (u Unit) width(r rune, size int) int {
	switch u {
	case UTF16:
		return utf16.RuneLen(r)
	case Bytes:
		return size
	default:
		return 1
	}
}
