package lex

import (
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
)

// Tokens are the tokens of one statement. An index out of range reads as an
// End token, so callers can look around freely.
type Tokens struct {
	Text string
	list []Token
}

// Reset tokenizes text, reusing the memory of an earlier statement. psql
// commands in the middle of a statement are left out.
func (t *Tokens) Reset(text string) {
	const bytesPerToken, usualMost = 6, 8192
	t.Text, t.list = text, slices.Grow(t.list[:0], min(len(text)/bytesPerToken, usualMost))
	// Until it is closed, a bracket's Partner is the open bracket around it.
	open := int32(-1)
	for token := Next(text, 0); token.Kind != End; token = Next(text, int(token.End)) {
		if token.Kind == Command {
			continue
		}
		index := int32(len(t.list))
		if token.Kind == Punctuation {
			switch c := text[token.Start]; {
			case c == '(' || c == '[':
				token.Partner, open = open, index
			case (c == ')' || c == ']') && open >= 0:
				t.list[open].Partner, open = index, t.list[open].Partner
			}
		}
		t.list = append(t.list, token)
	}
	for open >= 0 {
		t.list[open].Partner, open = int32(len(t.list)), t.list[open].Partner
	}
}

var spareTokens = sync.Pool{New: func() any { return new(Tokens) }}

// Borrow tokenizes text in memory that Return gives back for reuse.
func Borrow(text string) *Tokens {
	t := spareTokens.Get().(*Tokens)
	t.Reset(text)
	return t
}

// Return ends the use of borrowed tokens.
func (t *Tokens) Return() { spareTokens.Put(t) }

// Len returns the number of tokens.
func (t *Tokens) Len() int { return len(t.list) }

// At returns token i.
func (t *Tokens) At(i int) Token {
	if i < 0 || i >= len(t.list) {
		return Token{Start: int32(len(t.Text)), End: int32(len(t.Text))}
	}
	return t.list[i]
}

// Index returns the token that holds offset, or else the next one.
func (t *Tokens) Index(offset int32) int {
	return sort.Search(len(t.list), func(i int) bool { return t.list[i].End > offset })
}

// Span returns the range of token i.
func (t *Tokens) Span(i int) facts.Span {
	token := t.At(i)
	return facts.Span{Start: token.Start, End: token.End}
}

// Range returns the range from token first up to, but without, token end.
func (t *Tokens) Range(first, end int) facts.Span {
	start := t.At(first).Start
	if end <= first {
		return facts.Span{Start: start, End: start}
	}
	return facts.Span{Start: start, End: t.At(end - 1).End}
}

// Raw returns token i as written.
func (t *Tokens) Raw(i int) string { return t.Span(i).Of(t.Text) }

// Is reports whether token i is one of the given keywords or marks.
func (t *Tokens) Is(i int, choices ...string) bool { return isOneOf(t.Raw(i), choices...) }

func isOneOf(raw string, choices ...string) bool {
	for _, choice := range choices {
		if len(raw) == len(choice) && strings.EqualFold(raw, choice) {
			return true
		}
	}
	return false
}

// Accept returns the index after the given run of keywords if they start at i, and else i.
func (t *Tokens) Accept(i int, run ...string) int {
	for n, keyword := range run {
		if !t.Is(i+n, keyword) {
			return i
		}
	}
	return i + len(run)
}

// Over returns the index after token i, or after the brackets that it opens.
func (t *Tokens) Over(i int) int { return max(i, int(t.At(i).Partner)) + 1 }

// Find returns the first of the given keywords from i on, outside any brackets
// opened on the way, or Len if there is none.
func (t *Tokens) Find(i int, keywords ...string) int {
	for i < len(t.list) && !t.Is(i, keywords...) {
		i = t.Over(i)
	}
	return min(i, len(t.list))
}

// IsName reports whether token i could be an identifier.
func (t *Tokens) IsName(i int) bool {
	kind := t.At(i).Kind
	return kind == Word || kind == QuotedName
}

// LastPart returns the last token of the dotted name that starts at i.
func (t *Tokens) LastPart(i int) int {
	for t.Is(i+1, ".") && t.IsName(i+2) {
		i += 2
	}
	return i
}

// Name returns identifier i as PostgreSQL stores it, in memory of its own.
func (t *Tokens) Name(i int) string { return Fold(t.Raw(i)) }

// Spells reports whether token i is an identifier for name.
func (t *Tokens) Spells(i int, name string) bool {
	raw := t.Raw(i)
	return t.IsName(i) && len(raw) >= len(name) && (raw == name || (len(raw) > len(name) || strings.EqualFold(raw, name)) && Fold(raw) == name)
}

// MaxName is the most bytes that PostgreSQL keeps of a name.
const MaxName = 63

// Fold turns an identifier as written into the name that PostgreSQL stores.
func Fold(written string) string {
	var name []byte
	if len(written) >= 2 && written[0] == '"' && written[len(written)-1] == '"' {
		name = []byte(strings.ReplaceAll(written[1:len(written)-1], `""`, `"`))
	} else {
		name = []byte(written)
		for i, c := range name {
			if c >= 'A' && c <= 'Z' {
				name[i] = c | 0x20
			}
		}
	}
	return Clip(string(name), MaxName)
}

// Clip cuts name to at most limit bytes, between characters.
func Clip(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	for limit > 0 && !utf8.RuneStart(name[limit]) {
		limit--
	}
	return name[:limit]
}

// Words returns, sorted, everything in text that could be a name, whether it
// is in code, a string or a comment.
func Words(text string) []string {
	seen := map[string]bool{}
	for at := 0; at < len(text); {
		end := at + 1
		switch {
		case classes[text[at]] == letter:
			end = skip(text, at, letter|digit|dollar)
			seen[Fold(text[at:end])] = true
			// The dollar may instead close the string that the word is in.
			seen[Fold(text[at:skip(text, at, letter|digit)])] = true
		case text[at] == '"':
			if kind, closing := quoted(text[:min(len(text), at+4*MaxName)], at, QuotedName, false); kind == QuotedName {
				seen[Fold(text[at:closing])] = true
			}
		}
		at = end
	}
	words := make([]string, 0, len(seen))
	for word := range seen {
		words = append(words, word)
	}
	slices.Sort(words)
	return words
}
