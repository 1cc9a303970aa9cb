package lsp

import (
	"unicode/utf16"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
)

// ruler converts many offsets of one text. It counts on from the last, since counting each
// from the start of its line takes quadratic time in a file that is all one line.
type ruler struct {
	text *text.Text
	unit text.Unit
	last int32
	at   text.Position
}

func (r *ruler) position(offset int32) protocol.Position {
	offset = min(offset, int32(len(r.text.Content)))
	switch {
	case r.unit != text.UTF16 || r.text.Line(offset)-1 != r.at.Line:
		r.at = r.text.Position(offset, r.unit)
	case offset >= r.last:
		r.at.Column += utf16Length(r.text.Content[r.last:offset])
	default:
		r.at.Column -= utf16Length(r.text.Content[offset:r.last])
	}
	r.last = offset
	return protocol.Position{Line: uint32(r.at.Line), Character: uint32(r.at.Column)}
}

func (r *ruler) rangeOf(span facts.Span) protocol.Range {
	return protocol.Range{Start: r.position(span.Start), End: r.position(span.End)}
}

func utf16Length(text string) (length int) {
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}
