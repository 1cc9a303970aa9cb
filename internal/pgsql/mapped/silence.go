package mapped

import (
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
)

// Silence is an ignore comment, with the part of the file that it is about.
type Silence struct {
	facts.Span
	codes []facts.Code
}

var ignoreComment = regexp.MustCompile(`forge-lsp:[ \t]*ignore[ \t]+([a-z, \t-]+)`)

// SilencesIn knows no language's comments. One is about its own line, and about the next too if no word stands before it.
func SilencesIn(text string) (found []Silence) {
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
		next := Silence{Start: int32(start), End: int32(end)}
		if alone := strings.Trim(text[start:at], " \t#/*-;%<!({") == ""; alone && start == 0 {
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

// IgnoredAt returns the codes that are silenced in any of some spans of the file.
func IgnoredAt(silences []Silence, spans ...facts.Span) (codes []facts.Code) {
	for _, s := range silences {
		if slices.ContainsFunc(spans, func(at facts.Span) bool { return at.Start <= s.End && s.Start <= at.End }) {
			codes = append(codes, s.codes...)
		}
	}
	return codes
}
