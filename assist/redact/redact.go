// Package redact finds the secrets in SQL. It goes by patterns, and would rather hide too much.
package redact

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const (
	secretWord = `(?:pass(?:word|wd|phrase|code)|pwd|secret|token|credential|(?:api|access|private|account|auth|license|encryption|signing)[_ -]?key)`
	tokenShape = `\b(?:[sr]k[-_][\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:hf|gsk)_\w{20,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}` +
		`|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|md5[0-9a-f]{32}|SCRAM-SHA-256\$[\w$:+/=]+)`
)

var (
	token = pattern(tokenShape)
	// In each of these, the secret is the group that matched. They also hold in comments.
	shapes = []func() *regexp.Regexp{
		pattern(`(` + tokenShape + `)`),
		pattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\z)`),
		pattern(`(?i)[a-z][a-z0-9+.-]*://[^\s/:@']*:([^\s']+)@`),
		pattern(`(?i)\b(?:bearer|authorization\W{1,6}basic)\s+([\w.~+/=-]{8,})`),
		pattern(`(?i)` + secretWord + `\w*(?:=|"\s*:\s*"|: +)([^\s'"%$:][^\s'"]*)`),
		pattern(`(?i)(?:--[^\n]*` + secretWord + `\w*\s*(?:is\b|[:=])|\\set(?:env)?\s+\w*(?:` + secretWord + `|pass|pw|key)\w*)[ \t]*([^\r\n]+)`),
		pattern(`(?i)'[^'\n]*\b(?:password|pwd)\s*=\s*([^\s'"%$:][^\s']*)`),
		// A literal right after such a word, at the first or second depth of quoting.
		pattern(`(?i)` + secretWord + `\w*(?:\s+(?:constant\s+)?(?:text|varchar(?:\(\d+\))?))?\s*(?::?=>?|default|to)?\s*e?(?:''([^']+)''|'([^'\s|,)](?:[^']|'')*)'|\$\$([^$]+)\$\$)`),
	}
	sensitive = pattern(`(?i)` + secretWord + `|crypt|hmac|pgp_|authorization|\bpass\b|_pass\b|\bpw\b|_pw\b`)
	code      = pattern(`(?i)(?:^|[\s(])(?:select|insert|update|delete|merge|create|alter|from|join|where|values|set|and|begin|execute)\s`)
)

// HasToken reports whether text holds what looks like some service's key.
func HasToken(text string) bool { return token().MatchString(text) }

// shortestKey keeps a placeholder such as "x" or "none", which local servers take, from hiding ordinary words.
const shortestKey = 8

// Key hides a known key.
func Key(text, key string) string {
	if len(key) < shortestKey {
		return text
	}
	return spellings(key).ReplaceAllLiteralString(text, Mark)
}

// spellings matches a key with any of JSON's escapes, which a later decoding would undo.
func spellings(key string) *regexp.Regexp {
	var all strings.Builder
	for _, r := range key {
		all.WriteString(`(?:`)
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&all, `\\+u(?i:%04x)`, unit)
		}
		if at := strings.IndexRune("\"\\/\t", r); at >= 0 {
			all.WriteString(`|\\+` + regexp.QuoteMeta(`"\/t`[at:at+1]))
		}
		all.WriteString(`|` + regexp.QuoteMeta(string(r)) + `)`)
	}
	return regexp.MustCompile(all.String())
}

// margin is how far around the wanted part a pattern may start or end.
const margin = 16 << 10

// Secrets returns the secrets that are in or near a part of some statements, in no order.
// key is one that is known. isName accepts the strings that only name something in the workspace.
func Secrets(sql string, part facts.Span, key string, isName func(string) bool) []facts.Span {
	f := finder{isName: isName}
	start := max(int(part.Start)-margin, 0)
	near := sql[start:min(int(part.End)+margin, len(sql))]
	for _, shape := range shapes {
		for _, match := range shape().FindAllStringSubmatchIndex(near, -1) {
			for group := 2; group < len(match); group += 2 {
				f.add(start+match[group], start+match[group+1])
			}
		}
	}
	if len(key) >= shortestKey {
		for _, match := range spellings(key).FindAllStringIndex(near, -1) {
			f.add(start+match[0], start+match[1])
		}
	}
	f.statements(sql, 0, 0)
	return f.found
}

type finder struct {
	isName func(string) bool
	found  []facts.Span
}

func (f *finder) add(start, end int) {
	if start < end {
		f.found = append(f.found, facts.Span{Start: int32(start), End: int32(end)})
	}
}

// deepestBody bounds the bodies within bodies that are read as code. A deeper one is a value.
const deepestBody = 8

// statements hides the rows of a COPY, and the values of each statement that speaks of a secret: which of them it is, only a binder could say.
func (f *finder) statements(sql string, offset, depth int) {
	var (
		values                 []lex.Token
		speaks, copies, inRows bool
	)
	for at := 0; ; {
		next := lex.Next(sql, at)
		raw := sql[next.Start:next.End]
		switch at = int(next.End); {
		case next.Kind == lex.DollarString && depth < deepestBody && code().MatchString(inside(raw)):
			f.statements(inside(raw), offset+int(next.Start)+(len(raw)-len(inside(raw)))/2, depth+1)
			speaks = speaks || depth > 0 && sensitive().MatchString(raw) // it may be a template for the values beside it
		case next.Kind == lex.End || raw == ";":
			for _, value := range values {
				if speaks {
					f.value(sql[value.Start:value.End], offset+int(value.Start))
				}
			}
			if inRows {
				rows, _, _ := strings.Cut(sql[at:], "\n\\.")
				f.add(offset+at, offset+at+len(rows))
				at += len(rows)
			}
			if values, speaks, copies, inRows = nil, false, false, false; next.Kind == lex.End {
				return
			}
		default:
			if next.Kind == lex.String || next.Kind == lex.DollarString || next.Kind == lex.Unclosed {
				values = append(values, next)
			}
			speaks = speaks || len(raw) > 1 && next.Kind != lex.Number && sensitive().MatchString(raw)
			copies, inRows = copies || strings.EqualFold(raw, "copy"), inRows || copies && strings.EqualFold(raw, "stdin")
		}
	}
}

func inside(dollarString string) string {
	tag := strings.IndexByte(dollarString[1:], '$') + 2
	return dollarString[tag : len(dollarString)-tag]
}

// value hides a literal, but for the stretches between its quotes that are SQL, marks or names.
func (f *finder) value(raw string, offset int) {
	start := strings.IndexByte(raw, '\'') + 1
	if raw[0] == '$' && lex.Next(raw, 0).Kind == lex.DollarString {
		start, raw = (len(raw)-len(inside(raw)))/2, raw[:(len(raw)+len(inside(raw)))/2]
	}
	for stretch := range strings.SplitSeq(raw[start:], "'") {
		if strings.Trim(stretch, " \t\r\n(),;=|") != "" && !code().MatchString(stretch) && !f.isName(stretch) {
			f.add(offset+start, offset+start+len(stretch))
		}
		start += len(stretch) + 1
	}
}
