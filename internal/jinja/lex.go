package jinja

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota // of the tag, or of the text
	nameToken
	numberToken
	stringToken
	operatorToken
)

type token struct {
	kind tokenKind
	span Span
	word string
}

// lexer reads the tokens within a tag.
type lexer struct {
	text string
	token
	// last is where the token before ends, and closer what ends the tag.
	last   int32
	closer string
	// brackets counts those that are open, within which a brace ends no tag.
	brackets int
}

const blanks = " \t\r\n\f\v"

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool { return c == '_' || c >= utf8.RuneSelf || c|0x20 >= 'a' && c|0x20 <= 'z' }

// fail ends the reading of a tag.
func fail(at Span, format string, arguments ...any) {
	panic(Problem{at, fmt.Sprintf(format, arguments...)})
}

// advance reads the next token, and returns the one before.
func (l *lexer) advance() token {
	previous := l.token
	rest := strings.TrimLeft(l.text[l.span.End:], blanks)
	start := int32(len(l.text) - len(rest))
	kind, length := l.scan(rest, start)
	l.last, l.token = previous.span.End, token{kind, Span{Start: start, End: start + int32(length)}, rest[:length]}
	return previous
}

func (l *lexer) scan(rest string, start int32) (kind tokenKind, length int) {
	if rest == "" {
		return endToken, 0
	}
	if c := rest[0]; c == '-' || c == '+' && l.closer == "%}" {
		length = 1
	}
	if (l.brackets <= 0 || l.closer == "%}") && strings.HasPrefix(rest[length:], l.closer) {
		return endToken, length + len(l.closer)
	}
	switch c := rest[0]; {
	case isLetter(c):
		for length = 1; length < len(rest) && (isLetter(rest[length]) || isDigit(rest[length])); length++ {
		}
		return nameToken, length
	case isDigit(c):
		return numberToken, numberLength(rest, l.word == ".")
	case c == '\'' || c == '"':
		for length = 1; length < len(rest) && rest[length] != c; length++ {
			if rest[length] == '\\' {
				length++
			}
		}
		if length >= len(rest) {
			fail(Span{Start: start, End: start + 1}, "this string is never closed")
		}
		return stringToken, length + 1
	case c == '(' || c == '[' || c == '{':
		l.brackets++
	case c == ')' || c == ']' || c == '}':
		l.brackets--
	case len(rest) > 1 && (rest[1] == '=' && strings.IndexByte("=!<>", c) >= 0 || rest[1] == c && (c == '*' || c == '/')):
		return operatorToken, 2
	}
	return operatorToken, 1
}

// numberLength stops at a dot if the number is itself an attribute, as in row.0.1.
func numberLength(text string, attribute bool) int {
	digitAt := func(i int) bool { return i < len(text) && isDigit(text[i]) }
	length := 1
	for ; length < len(text); length++ {
		c := text[length]
		exponent := (c == '+' || c == '-') && text[length-1]|0x20 == 'e' && digitAt(length+1)
		if !isDigit(c) && !exponent && (c != '.' || attribute || !digitAt(length+1)) && !strings.ContainsRune("_eExXabcdfABCDF", rune(c)) {
			break
		}
	}
	return length
}

func (t token) number() Value {
	if whole, err := strconv.ParseInt(t.word, 0, 64); err == nil {
		return int(whole)
	}
	fraction, err := strconv.ParseFloat(strings.ReplaceAll(t.word, "_", ""), 64)
	if err != nil {
		fail(t.span, "this is not a number")
	}
	return fraction
}

// literal returns a string token's value, with its place in the template.
func (t token) literal() String {
	var value Builder
	inner, at := t.word[1:len(t.word)-1], t.span.Start+1
	for {
		plain, _, escapes := strings.Cut(inner, `\`)
		if value.Add(Written(plain, at)); !escapes {
			return value.String()
		}
		inner, at = inner[len(plain):], at+int32(len(plain))
		r, _, rest, err := strconv.UnquoteChar(inner, 0)
		switch {
		case err == nil:
			value.AddText(string(r))
		case inner[1] == '\'' || inner[1] == '"':
			value.AddText(inner[1:2])
			fallthrough
		case inner[1] == '\n':
			rest = inner[2:]
		default: // Python keeps the backslash
			value.AddText(`\`)
			rest = inner[1:]
		}
		inner, at = rest, at+int32(len(inner)-len(rest))
	}
}
