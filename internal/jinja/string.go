package jinja

import (
	"sort"
	"strings"
)

// String is a text that knows which parts of it the author wrote, and where.
type String struct {
	Text string
	// Parts cover all of Text, unless there are none.
	Parts []Part
}

// Part is a stretch of a String with one origin, in the template that is being rendered.
type Part struct {
	// End is where it ends in the String.
	End int32
	// Source is where the same bytes begin in the template, or Nowhere.
	Source int32
	// Tag is the tag that put it out. It is empty for text between tags, which is Verbatim.
	Tag      Span
	Verbatim bool
}

// Nowhere is the Source of text that the template does not spell out.
const Nowhere = -1

// Plain returns a String with no origin.
func Plain(text string) String { return String{Text: text} }

// Written returns a String that is spelled out at an offset.
func Written(text string, at int32) String {
	return String{text, []Part{{End: int32(len(text)), Source: at}}}
}

// PartAt returns the index of the part that holds a byte, and where that part starts.
func (s String) PartAt(offset int32) (index int, start int32) {
	index = sort.Search(len(s.Parts), func(i int) bool { return s.Parts[i].End > offset })
	if index > 0 {
		start = s.Parts[index-1].End
	}
	return index, start
}

// Origin returns where all of the string is spelled out, if it is in one place.
func (s String) Origin() (Span, bool) {
	if len(s.Parts) != 1 || s.Parts[0].Source == Nowhere {
		return Span{}, false
	}
	return Span{Start: s.Parts[0].Source, End: s.Parts[0].Source + int32(len(s.Text))}, true
}

// Slice returns some of its bytes.
func (s String) Slice(from, to int) String {
	slice := Plain(s.Text[from:to])
	first, start := s.PartAt(int32(from))
	for _, part := range s.Parts[first:] {
		if start >= int32(to) || from == to {
			break
		}
		if part.Source != Nowhere {
			part.Source += max(int32(from)-start, 0)
		}
		start, part.End = part.End, min(part.End, int32(to))-int32(from)
		slice.Parts = append(slice.Parts, part)
	}
	return slice
}

// recased keeps the origins through a change of case, unless that changes the length.
func (s String) recased(change func(string) string) String {
	changed := String{change(s.Text), s.Parts}
	if len(changed.Text) != len(s.Text) {
		changed.Parts = nil
	}
	return changed
}

// Trim takes some characters off either end, or both.
func (s String) Trim(cutset string, left, right bool) String {
	from, to := 0, len(s.Text)
	if left {
		from = to - len(strings.TrimLeft(s.Text, cutset))
	}
	if right {
		to = from + len(strings.TrimRight(s.Text[from:], cutset))
	}
	return s.Slice(from, to)
}

// Builder joins Strings.
type Builder struct {
	text  strings.Builder
	parts []Part
}

// AddText appends text with no origin.
func (b *Builder) AddText(text string) { b.addTagged(Plain(text), Span{}) }

// Add appends a String.
func (b *Builder) Add(s String) { b.addTagged(s, Span{}) }

// addTagged gives a tag to the parts that have none.
func (b *Builder) addTagged(s String, tag Span) {
	base := int32(b.text.Len())
	if s.Parts == nil && s.Text != "" && (b.parts != nil || tag != Span{}) {
		b.addPart(Part{End: base + int32(len(s.Text)), Source: Nowhere, Tag: tag})
	}
	for _, part := range s.Parts {
		if part.End += base; !part.Verbatim && part.Tag == (Span{}) {
			part.Tag = tag
		}
		b.addPart(part)
	}
	b.text.WriteString(s.Text)
}

// addPart comes before its text is written.
func (b *Builder) addPart(part Part) {
	if b.parts == nil && b.text.Len() > 0 {
		b.parts = append(b.parts, Part{End: int32(b.text.Len()), Source: Nowhere})
	}
	if last := len(b.parts) - 1; last >= 0 && part.Source == Nowhere && b.parts[last].Source == Nowhere && b.parts[last].Tag == part.Tag {
		b.parts[last].End = part.End
	} else {
		b.parts = append(b.parts, part)
	}
}

// String returns what has been added.
func (b *Builder) String() String { return String{b.text.String(), b.parts} }
