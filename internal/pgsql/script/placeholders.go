package script

import (
	"unicode"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
)

// placeholder is a psql variable or a driver's parameter. What it stands for
// shows only in what the grammar takes there, so it is tried in several forms.
type placeholder struct {
	first, end int // tokens
	span       facts.Span
	forms      []form // those not tried yet
	form       form
	// textual means that any text at all may be put in its place.
	textual bool
}

type form uint8

const (
	asValue form = iota
	asName
	asString
	asList // in brackets, as drivers expand one after IN or VALUES
	asNothing
)

// advance writes the next form into the draft, and reports whether there was one.
func (p *placeholder) advance(d *draft) bool {
	if len(p.forms) == 0 {
		return false
	}
	p.form, p.forms = p.forms[0], p.forms[1:]
	switch width := int(p.span.End - p.span.Start); {
	case p.form == asNothing:
		d.overwrite(p.span, "")
	case p.form == asList:
		d.overwrite(facts.Span{Start: d.At(p.first - 1).End, End: p.span.End}, "(0)")
	case p.form == asName:
		d.overwrite(p.span, standIn(p.span.Of(d.Text)))
	case width == 1:
		d.overwrite(p.span, "0")
	case p.form == asString:
		d.overwrite(p.span, "''")
	default:
		d.overwrite(p.span, "$1")
	}
	return true
}

// standIn returns an identifier as long as a placeholder.
func standIn(placeholder string) string {
	name := []byte(placeholder)
	for i, c := range name {
		if c < 0x80 && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c)) {
			name[i] = '_'
		}
	}
	return string(name)
}

func (d *draft) findPlaceholders() []placeholder {
	var found []placeholder
	subscriptsEnd := 0
	for i := 0; i < d.Len(); i++ {
		if d.Is(i, "[") && !d.Is(i-1, "array") {
			subscriptsEnd = max(subscriptsEnd, d.Over(i))
		}
		p := d.placeholderAt(i, i < subscriptsEnd)
		if p.end == 0 {
			continue
		}
		p.first, p.span = i, d.Range(i, p.end)
		glued := d.touches(i) && d.IsName(i-1) || d.touches(p.end) && d.IsName(p.end)
		if p.textual && (glued || d.Is(i-1, ".") || d.Is(p.end, ".") || d.Is(i-1, "table", "into", "join", "exists", "schema", "update")) {
			p.forms = []form{asName, asValue, asString}
		}
		if d.Is(0, "set") && (d.Is(1, "search_path") || d.Is(2, "search_path")) { // our parser takes $1 here, which PostgreSQL does not
			p.forms = []form{asName}
		}
		if d.Is(i-1, "in", "values") && d.Raw(i) != "$" {
			if p.textual = true; p.span.End-d.At(i-1).End >= int32(len("(0)")) {
				p.forms = append([]form{asList}, p.forms...)
			}
		}
		found = append(found, p)
		i = p.end - 1
	}
	return found
}

// touches reports whether token i follows the one before it with no space.
func (d *draft) touches(i int) bool { return i > 0 && i < d.Len() && d.At(i-1).End == d.At(i).Start }

// continues reports whether token i is the rest of an operator that starts with one of the marks.
func (d *draft) continues(i int, marks ...string) bool { return d.touches(i) && d.Is(i-1, marks...) }

var anyForm = []form{asValue, asName, asString, asNothing}

func (d *draft) placeholderAt(i int, inSubscript bool) placeholder {
	if !d.Is(i, ":", "$", "?", "@", "%") {
		return placeholder{}
	}
	next := d.At(i + 1).Kind
	if !d.touches(i + 1) {
		next = lex.End
	}
	switch raw := d.Raw(i); {
	case raw == ":" && inSubscript && !d.expectsOperand(i), raw == ":" && d.Is(i-1, "[") && next != lex.Word:
	case raw == ":" && d.Is(i+1, "{") && d.Is(i+2, "?") && d.Is(i+4, "}"):
		return placeholder{end: i + 5, forms: []form{asValue}}
	case raw == ":" && next == lex.String:
		return placeholder{end: i + 2, forms: []form{asValue, asString}}
	case raw == ":" && next == lex.QuotedName:
		return placeholder{end: i + 2, forms: []form{asName}}
	case raw == ":" && (next == lex.Word || next == lex.Number):
		return placeholder{end: i + 2, forms: anyForm, textual: true}
	case raw == "$" && d.Is(i+1, "{") && d.Find(i, "}") < min(i+8, d.Len()):
		return placeholder{end: d.Find(i, "}") + 1, forms: anyForm, textual: true}
	case !d.expectsOperand(i):
	case raw == "?":
		return placeholder{end: i + 1, forms: []form{asValue}}
	case raw == "@" && next == lex.Word && !d.continues(i, "<", "@", "^"):
		return placeholder{end: i + 2, forms: []form{asValue}}
	case raw == "%" && next == lex.Word && d.Is(i+1, "s"):
		return placeholder{end: i + 2, forms: []form{asValue, asString}}
	case raw == "%" && d.Is(i+1, "(") && d.IsName(i+2) && d.Is(i+3, ")") && d.Is(i+4, "s"):
		return placeholder{end: i + 5, forms: []form{asValue, asString}}
	}
	return placeholder{}
}

// expectsOperand reports whether token i stands where a value does, and not an operator.
func (d *draft) expectsOperand(i int) bool {
	return d.At(i-1).Kind == lex.Operator && !d.continues(i, "@") || d.Is(i-1, "(", "[", ",") || d.Is(i-1,
		"select", "where", "and", "or", "not", "when", "then", "else", "case", "like", "ilike", "between", "in",
		"limit", "offset", "first", "next", "by", "on", "having", "from", "to", "zone", "interval", "escape", "returning", "values")
}

// nearest returns the placeholder that the parser stopped at, or just after.
func nearest(placeholders []placeholder, at int) *placeholder {
	var found *placeholder
	for i := range placeholders {
		if p := &placeholders[i]; p.first <= at && at <= p.end {
			found = p
		}
	}
	return found
}

func holesOf(placeholders []placeholder) (holes []facts.Span) {
	for _, p := range placeholders {
		if p.form == asName || p.form == asNothing {
			holes = append(holes, p.span)
		}
	}
	return holes
}
