package dynamic

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"forge-lsp/analysis/facts"
)

// Piece is some text that comes from one literal. Literal is empty if none spells it out.
type Piece struct {
	Text    string
	Literal facts.Span
}

// text is a string that remembers where its parts were written.
type text []Piece

// holeName is part of every name that has a part which is known only at run time.
const holeName = "at_run_time"

// hole reads as a psql variable, which the parser tries as a value, a name and nothing.
var hole = plain(":" + holeName)

func plain(s string) text { return text{{Text: s}} }

func (t text) String() string {
	var joined strings.Builder
	for _, piece := range t {
		joined.WriteString(piece.Text)
	}
	return joined.String()
}

func (t text) size() (bytes int) {
	for _, piece := range t {
		bytes += len(piece.Text)
	}
	return bytes
}

// These stop a variable that is doubled again and again.
const (
	longestText = 1 << 16
	mostPieces  = 1 << 10
)

func join(parts []text, separator text) (joined text) {
	size := 0
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, separator...)
		}
		if joined, size = append(joined, part...), size+part.size()+separator.size(); size > longestText || len(joined) > mostPieces {
			return hole
		}
	}
	return joined
}

// slice returns the bytes from start up to end.
func (t text) slice(start, end int) (part text) {
	for _, piece := range t {
		if from, to := max(start, 0), min(end, len(piece.Text)); from < to {
			part = append(part, Piece{piece.Text[from:to], piece.Literal})
		}
		start, end = start-len(piece.Text), end-len(piece.Text)
	}
	return part
}

func (t text) split(separator string) (parts []text) {
	if separator == "" {
		return []text{t}
	}
	at := 0
	for part := range strings.SplitSeq(t.String(), separator) {
		parts, at = append(parts, t.slice(at, at+len(part))), at+len(part)+len(separator)
	}
	return parts
}

func (t text) trim(cutset string) text {
	whole := t.String()
	return t.slice(len(whole)-len(strings.TrimLeft(whole, cutset)), len(strings.TrimRight(whole, cutset)))
}

func (t text) asName() text {
	if slices.Equal(t, hole) {
		return t
	}
	return slices.Concat(plain(`"`), join(t.split(`"`), plain(`""`)), plain(`"`))
}

// someData is what is left of a quoted value: it is data, so no name in it counts.
var someData = plain("''")

var specifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%(?:(\d+)\$)?-?\d*([sIL%])`) })

// format does what PostgreSQL's does.
func format(template text, arguments []text) text {
	var parts []text
	whole, done, next := template.String(), 0, 0
	for _, match := range specifier().FindAllStringSubmatchIndex(whole, -1) {
		parts, done = append(parts, template.slice(done, match[0])), match[1]
		kind := whole[match[4]]
		if match[2] >= 0 {
			position, _ := strconv.Atoi(whole[match[2]:match[3]]) // too large a one is out of range all the same
			next = position - 1
		}
		switch {
		case kind == '%':
			parts = append(parts, plain("%"))
			continue
		case kind == 'L':
			parts = append(parts, someData)
		case next < 0 || next >= len(arguments):
			return hole
		case kind == 'I':
			parts = append(parts, arguments[next].asName())
		default:
			parts = append(parts, arguments[next])
		}
		next++
	}
	return join(append(parts, template.slice(done, len(whole))), nil)
}
