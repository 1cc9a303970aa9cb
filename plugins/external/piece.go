package external

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/script"
)

// piece is some SQL, with the way back from each of its bytes to the file.
type piece struct {
	sql       []byte
	stretches []stretch
	script    *script.Script
	compiled  *pgsql.Unit
	// reports tells the diagnostics that can be trusted.
	reports func(code facts.Code, at facts.Span) bool
	// gap is what its holes may use, if they may use anything.
	gap *facts.Gap
	// declared is set if we wrote the SQL, to say what a plugin declares.
	declared *declared
}

// stretch ties a span of the SQL to one of the file.
type stretch struct {
	inner, outer facts.Span
	// same means that both hold the same text, and editable that the plugin lets us change it.
	same, editable, hole bool
}

func (p *piece) add(text string, from stretch) {
	if text != "" {
		from.inner = facts.Span{Start: int32(len(p.sql)), End: int32(len(p.sql) + len(text))}
		p.sql, p.stretches = append(p.sql, text...), append(p.stretches, from)
	}
}

// indexAt returns the stretch that holds a byte of the SQL, or else the last.
func (p *piece) indexAt(offset int32) int {
	return sort.Search(len(p.stretches)-1, func(i int) bool { return p.stretches[i].inner.End > offset })
}

// covering returns the stretches that a span of the SQL has bytes of, and at least one.
func (p *piece) covering(span facts.Span) []stretch {
	return p.stretches[p.indexAt(span.Start) : p.indexAt(max(span.Start, span.End-1))+1]
}

// place returns where the stretch's share of a span is in the file.
func (s stretch) place(span facts.Span) facts.Span {
	if !s.same {
		return s.outer
	}
	clamp := func(offset int32) int32 { return min(max(offset, s.inner.Start), s.inner.End) }
	return facts.Span{Start: clamp(span.Start), End: clamp(span.End)}.Shift(s.outer.Start - s.inner.Start)
}

// farApart is the distance past which two stretches do not read as one text.
const farApart = 200

// outward moves a span of the SQL to the file. It ends early where the text goes on somewhere else.
func (p *piece) outward(span facts.Span) facts.Span {
	covering := p.covering(span)
	at := covering[0].place(span)
	for _, s := range covering[1:] {
		next := s.place(span)
		if next.Start < at.End || next.Start > at.End+farApart {
			break
		}
		at.End = next.End
	}
	return at
}

// hull returns the span of the file that holds all of a span of the SQL.
func (p *piece) hull(span facts.Span) facts.Span {
	covering := p.covering(span)
	all := covering[0].place(span)
	for _, s := range covering[1:] {
		all = union(all, s.place(span))
	}
	return all
}

func union(a, b facts.Span) facts.Span {
	return facts.Span{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
}

func contains(outer, inner facts.Span) bool {
	return outer.Start <= inner.Start && inner.End <= outer.End
}

// inward moves a span of the file to the SQL, if one editable stretch holds it.
func (p *piece) inward(span facts.Span) (facts.Span, bool) {
	for _, s := range p.stretches {
		if s.editable && contains(s.outer, span) {
			return span.Shift(s.inner.Start - s.outer.Start), true
		}
	}
	return facts.Span{}, false
}

// besideHole reports whether a span of the SQL is in a hole, or a blank away from one.
func (p *piece) besideHole(span facts.Span) bool {
	return slices.ContainsFunc(p.covering(facts.Span{Start: span.Start - 2, End: span.End + 2}), func(s stretch) bool { return s.hole })
}

// silence is an ignore comment, with the part of the file that it is about.
type silence struct {
	facts.Span
	codes []facts.Code
}

var ignoreComment = regexp.MustCompile(`forge-lsp:[ \t]*ignore[ \t]+([a-z, \t-]+)`)

// silencesIn knows no language's comments. One is about its own line, and about the next too if no word stands before it.
func silencesIn(text string) (found []silence) {
	lineEnd := func(from int) int {
		if length := strings.IndexByte(text[from:], '\n'); length >= 0 {
			return from + length
		}
		return len(text)
	}
	for end := 0; ; {
		match := ignoreComment.FindStringSubmatchIndex(text[end:])
		if match == nil {
			return found
		}
		at, codes := end+match[0], text[end+match[2]:end+match[3]]
		start := strings.LastIndexByte(text[:at], '\n') + 1
		end = lineEnd(at)
		next := silence{Span: facts.Span{Start: int32(start), End: int32(end)}}
		if alone := strings.Trim(text[start:at], " \t#/*-;%<!(") == ""; alone && start == 0 {
			next.End = int32(len(text))
		} else if alone {
			next.End = int32(lineEnd(min(end+1, len(text))))
		}
		for code := range strings.FieldsSeq(strings.ReplaceAll(codes, ",", " ")) {
			next.codes = append(next.codes, facts.Code(code))
		}
		found = append(found, next)
	}
}

// ignoredAt returns the codes that are silenced in any of some spans of the file.
func ignoredAt(silences []silence, spans ...facts.Span) (codes []facts.Code) {
	for _, s := range silences {
		if slices.ContainsFunc(spans, func(at facts.Span) bool { return at.Start <= s.End && s.Start <= at.End }) {
			codes = append(codes, s.codes...)
		}
	}
	return codes
}
