// Package lex cuts SQL into tokens and statements. Unlike PostgreSQL's own
// scanner it accepts any text, and it knows what psql adds around SQL.
package lex

import "strings"

// Kind is the sort of a token.
type Kind uint8

// The token kinds.
const (
	End Kind = iota
	Word
	QuotedName
	String
	DollarString
	Number
	Parameter   // $1
	Punctuation // one of ( ) [ ] , ; . : { } or a stray byte; also ::
	Operator
	Command // a psql backslash command, to the end of its line
	// Unclosed is a string, name or comment that runs to the end of the text.
	Unclosed
)

// Token is a range of bytes.
type Token struct {
	Start, End int32
	// Partner is, for an opening bracket, the index of its closing one.
	Partner int32
	Kind    Kind
}

type class uint8

const (
	space class = 1 << iota
	letter
	digit
	operator
	dollar
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case strings.IndexByte(" \t\n\r\f\v", byte(c)) >= 0:
			table[c] = space
		case c >= 0x80 || c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z':
			table[c] = letter
		case c >= '0' && c <= '9':
			table[c] = digit
		case strings.IndexByte("+-*/<>=~!@#%^&|`?", byte(c)) >= 0:
			table[c] = operator
		case c == '$':
			table[c] = dollar
		}
	}
	return table
}()

// Next returns the first token at or after offset.
func Next(text string, offset int) Token {
	start, closed := skipBlanks(text, offset)
	kind, end := Unclosed, len(text)
	switch {
	case !closed:
	case start == len(text):
		kind = End
	default:
		kind, end = scan(text, start)
	}
	return Token{Start: int32(start), End: int32(end), Kind: kind}
}

// skipBlanks passes white space and comments. It stops at a comment that never closes.
func skipBlanks(text string, at int) (next int, closed bool) {
	for at < len(text) {
		switch c := text[at]; {
		case classes[c] == space:
			at++
		case c == '-' && peek(text, at+1) == '-':
			at = lineEnd(text, at)
		case c == '/' && peek(text, at+1) == '*':
			end := commentEnd(text, at)
			if end < 0 {
				return at, false
			}
			at = end
		default:
			return at, true
		}
	}
	return len(text), true
}

func scan(text string, start int) (Kind, int) {
	c, next := text[start], peek(text, start+1)
	switch {
	case c == '\'':
		return quoted(text, start, String, false)
	case c == '"':
		return quoted(text, start, QuotedName, false)
	case classes[c] == letter:
		return word(text, start)
	case classes[c] == digit || c == '.' && classes[next] == digit:
		return Number, number(text, start)
	case c == '$':
		return afterDollar(text, start)
	case classes[c] == operator:
		return Operator, operatorEnd(text, start)
	case c == ':' && next == ':':
		return Punctuation, start + 2
	case c == '\\' && next == ';':
		return Command, start + 2
	case c == '\\':
		return Command, lineEnd(text, start)
	default:
		return Punctuation, start + 1
	}
}

func word(text string, start int) (Kind, int) {
	initial, next := text[start]|0x20, peek(text, start+1)
	if next == '\'' && strings.IndexByte("ebxn", initial) >= 0 {
		return quoted(text, start+1, String, initial == 'e')
	}
	if initial == 'u' && next == '&' {
		switch peek(text, start+2) {
		case '\'':
			return quoted(text, start+2, String, false)
		case '"':
			return quoted(text, start+2, QuotedName, false)
		}
	}
	return Word, skip(text, start, letter|digit|dollar)
}

func number(text string, start int) int {
	end := skip(text, start, digit|letter)
	if peek(text, end) == '.' && peek(text, end+1) != '.' {
		end = skip(text, end+1, digit|letter)
	}
	if sign := peek(text, end); text[end-1]|0x20 == 'e' && (sign == '+' || sign == '-') && classes[peek(text, end+1)] == digit {
		end = skip(text, end+1, digit)
	}
	return max(end, start+1)
}

func quoted(text string, open int, kind Kind, backslashEscapes bool) (Kind, int) {
	quote := text[open]
	for at := open + 1; at < len(text); at++ {
		switch {
		case text[at] == '\\' && backslashEscapes, text[at] == quote && peek(text, at+1) == quote:
			at++
		case text[at] == quote:
			return kind, at + 1
		}
	}
	return Unclosed, len(text)
}

func afterDollar(text string, start int) (Kind, int) {
	if classes[peek(text, start+1)] == digit {
		return Parameter, skip(text, start+1, digit)
	}
	tagEnd := skip(text, start+1, letter|digit)
	if peek(text, tagEnd) != '$' {
		return Punctuation, start + 1
	}
	tag := text[start : tagEnd+1]
	length := strings.Index(text[tagEnd+1:], tag)
	if length < 0 {
		return Unclosed, len(text)
	}
	return DollarString, tagEnd + 1 + length + len(tag)
}

// operatorEnd keeps ?, % and @ apart from the characters before them, since in
// a=? and a=%s they begin a driver's parameter.
func operatorEnd(text string, start int) int {
	end := start + 1
	for end < len(text) && classes[text[end]] == operator && strings.IndexByte("?%@", text[end]) < 0 &&
		!strings.HasPrefix(text[end:], "--") && !strings.HasPrefix(text[end:], "/*") {
		end++
	}
	return end
}

func commentEnd(text string, start int) int {
	depth := 0
	for at := start; at+1 < len(text); at++ {
		switch {
		case text[at] == '/' && text[at+1] == '*':
			depth++
			at++
		case text[at] == '*' && text[at+1] == '/':
			if depth--; depth == 0 {
				return at + 2
			}
			at++
		}
	}
	return -1
}

func lineEnd(text string, at int) int {
	for at < len(text) && text[at] != '\n' && text[at] != '\r' {
		at++
	}
	return at
}

func skip(text string, at int, wanted class) int {
	for at < len(text) && classes[text[at]]&wanted != 0 {
		at++
	}
	return at
}

func peek(text string, at int) byte {
	if at < len(text) {
		return text[at]
	}
	return 0
}
