// Package redact finds the secrets in SQL. It goes by patterns, and would rather hide too much.
package redact

import (
	"fmt"
	"regexp"
	"slices"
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
	secretName = `[\w."]*(?:` + secretWord + `|_pass\b|_pw\b|\.pass\b|\.pw\b)[\w."]*`
	// looseValue is in double quotes or bare. The first choice passes over what is no value, or is a literal.
	looseValue = `(?:(?:null|default)\b|(?:e|u&)'|(?:u&)?"((?:[^"]|"")+)"|([^\s'"%$:;,()|][^\s'";,)]*))`
	// program is the first word of a command line.
	program = `(?:[\w./-]+ +)?`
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
		pattern(`(?i)(?:--[^\n]*?` + secretWord + `\w*\s*(?:is\b|[:=])|\\set(?:env)?\s+\w*(?:` + secretWord + `|pass|pw|key)\w*)[ \t]*([^\r\n]+)`),
		pattern(`(?i)'[^'\n]*\b(?:password|pwd)\s*=\s*([^\s'"%$:][^\s']*)`),
		// A literal right after such a word, at the first or second depth of quoting.
		pattern(`(?i)` + secretWord + `\w*(?:\s+(?:constant\s+)?(?:text|varchar(?:\(\d+\))?))?\s*(?::?=>?|default|to)?\s*e?(?:''([^']+)''|'([^'\s|,)](?:[^']|'')*)'|\$\$([^$]+)\$\$)`),
		pattern(`(?i)` + secretWord + `\w*(?:\s+(?:constant\s+)?text)?\s*:=\s*"([^"]+)"`),
		// A setting, unlike a column of an UPDATE, has a dot or a TO, or starts its statement.
		pattern(`(?i)\bset\s+(?:(?:local|session)\s+)?(?:[\w"]+\.` + secretName + `\s*=|` + secretName + `\s+to\b)\s*` + looseValue),
		pattern(`(?i)(?:\A|;|\bbegin|\balter\s+(?:system|(?:database|role|user)\s+\S+))\s*set\s+(?:(?:local|session)\s+)?` + secretName + `\s*=\s*` + looseValue),
		// Each program has its own flags, so all the arguments go.
		pattern(`(?is)\b(?:from|to)\s+program\s+(?:e?'\s?` + program + `([^'\s|,)](?:\\.|[^']|'')*)'|\$\w*\$` + program + `(.*?)\$\w*\$)`),
		pattern(`\\! *` + program + `([^\r\n]+)`),
		// The best-known flags, for a command line that stands anywhere else.
		pattern(`(?i)\b(?:curl\b[^\n]*?\s(?:-u|--user)[ =]*[^\s:]*:|(?:mysql|mariadb|sshpass)\w*\s(?:[^\n]*?\s)??-(?-i:p) ?)(?:'+([^']+)'|"([^"]+)"|([^\s']+))`),
		pattern(`(?i)\S +--[\w-]*` + secretWord + `[\w-]* +([^\s'-][^\s']*)`),
	}
	// Elsewhere than in such a clause, what follows the word is a type or an alias.
	clauses = []struct{ clause, shape func() *regexp.Regexp }{
		{pattern(`(?i)\b(?:create|alter)\s+(?:role|user|group)\s(?:"[^"\n]*"|[^;])*`), pattern(`(?i)\bpassword\b\s*` + looseValue)},
		{pattern(`(?i)\boptions\s*\((?:"[^"\n]*"|[^;)])*`), pattern(`(?i)[(,]\s*(?:(?:add|set)\s+)?` + secretName + `\s+` + looseValue)},
	}
	remark     = pattern(`(?i)` + secretName + `'?\s*(?:is\b|:?=>?|:)\s*([^\r\n]*?)[ \t]*(?:\*/|[\r\n]|\z)`)
	comparison = pattern(`(?i)\b(?:where|on|and|or|not|when|if)[\s(]+[a-z_"][\w"]*\.[\w."]+\s*=\s*[a-z_"][\w"]*\.[a-z_"]`)
	sensitive  = pattern(`(?i)` + secretWord + `|crypt|hmac|pgp_|authorization|\bpass\b|_pass\b|\bpw\b|_pw\b|\bcopy\s.*\sprogram\b|\b(?:from|to)\s+program\s+['%]`)
	code       = pattern(`(?i)(?:^|[\s(])(?:select|insert|update|delete|merge|create|alter|from|join|where|values|set|and|begin|execute|truncate|(?:order|group)\s+by|on\s+conflict|union\s+all|returning)\s|^\s*copy\s.*\s(?:to|program)\s|^\s+limit\s`)
	// joint is what stands between the names in a template or a list.
	joint = pattern(`%(?:\d+\$)?[ILs]|[\s(){},;=|"]+`)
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
	end := min(int(part.End)+margin, len(sql))
	if len(key) >= shortestKey {
		for _, match := range spellings(key).FindAllStringIndex(sql[start:end], -1) {
			f.add(start+match[0], start+match[1])
		}
	}
	// With another operator, a comparison of two columns does not look like a word and its value.
	near := comparison().ReplaceAllStringFunc(sql[start:end], func(found string) string { return strings.Replace(found, "=", "<", 1) })
	for _, shape := range shapes {
		f.groups(shape(), near, start)
	}
	for _, c := range clauses {
		for _, match := range c.clause().FindAllStringIndex(near, -1) {
			f.groups(c.shape(), near[match[0]:match[1]], start+match[0])
		}
	}
	f.statements(sql[:start]+near+sql[end:], 0, 0, false)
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

func (f *finder) groups(shape *regexp.Regexp, text string, offset int) {
	for _, match := range shape.FindAllStringSubmatchIndex(text, -1) {
		for group := 2; group < len(match); group += 2 {
			f.add(offset+match[group], offset+match[group+1])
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
	} else if raw[0] == '"' {
		start, raw = 1, raw[:max(len(strings.TrimSuffix(raw, `"`)), 1)]
	}
	unknown := func(piece string) bool { return strings.Trim(piece, "._") != "" && !f.isName(piece) }
	for stretch := range strings.SplitSeq(raw[start:], "'") {
		if !code().MatchString(stretch) && !f.isName(stretch) && slices.ContainsFunc(joint().Split(stretch, -1), unknown) {
			f.add(offset+start, offset+start+len(stretch))
		}
		start += len(stretch) + 1
	}
}
