package external

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
	"forge-lsp/internal/pgsql/script"
)

var holeKinds = map[string]pgsql.Filling{"value": pgsql.FillValue, "name": pgsql.FillName, "sql": pgsql.FillText}

// draft is a snippet on its way to being SQL that parses. Each hole needs a stand-in that the grammar takes there.
type draft struct {
	parts []draftPart
	// dynamic means that a hole may name something, and inexact that a stand-in may change what the names around it mean.
	dynamic, inexact bool
}

type draftPart struct {
	pgsql.Stretch
	from mapped.Stretch
	// standIns are tried in turn. Those with a colon are psql variables, for which the parser tries several forms itself.
	standIns [2]string
}

const (
	anyText = ":dynamic"
	anyName = `:"dynamic"`
)

// embed makes a piece of a snippet. parse is script.Parse, with a memory.
func embed(s snippet, text string, parse func(sql string) *script.Script) *piece {
	d := newDraft(s, text)
	p := d.write(0)
	if p.script = parse(string(p.SQL)); broken(p.script) && slices.ContainsFunc(d.parts, func(part draftPart) bool { return part.from.Hole }) {
		other := d.write(1)
		if other.script = parse(string(other.SQL)); !broken(other.script) {
			p = other
		}
	}
	if d.dynamic {
		p.gap = d.gap()
	}
	p.reports = func(code facts.Code, at facts.Span) bool {
		switch {
		case d.dynamic || d.inexact:
			return false
		case s.Guess:
			return code == facts.UnresolvedColumn || code == facts.AmbiguousColumn
		default:
			return code != facts.Syntax || !p.BesideHole(at)
		}
	}
	return p
}

func broken(parsed *script.Script) bool {
	return slices.ContainsFunc(parsed.Statements, func(s script.Statement) bool { return s.Problem != nil })
}

func newDraft(s snippet, text string) *draft {
	d := &draft{parts: make([]draftPart, len(s.Parts))}
	var marked strings.Builder // with a letter for each hole
	holes := map[int]int32{}
	for i, given := range s.Parts {
		part, written := &d.parts[i], given.Range.span().Of(text)
		switch part.from.Outer = given.Range.span(); {
		case given.Hole != "":
			part.Filling, part.from.Hole, holes[i] = holeKinds[given.Hole], true, int32(marked.Len())
			marked.WriteByte('_')
		case given.Text != nil:
			part.Text, part.from.Same = *given.Text, *given.Text == written
		default:
			part.Text, part.from.Same, part.from.Editable = written, true, true
		}
		marked.WriteString(part.Text)
	}
	if len(holes) == 0 {
		return d
	}
	var tokens lex.Tokens
	tokens.Reset(marked.String())
	looksUpStrings := pgsql.LooksUpStrings(tokens.Text)
	for i, offset := range holes {
		token := tokens.Index(offset)
		if at := tokens.At(token); token >= tokens.Len() || at.Start > offset {
			token--
		}
		d.choose(&d.parts[i], &tokens, token, offset, looksUpStrings)
	}
	return d
}

// choose finds the stand-ins of the hole at an offset, which is in a token or in a comment after it.
func (d *draft) choose(hole *draftPart, tokens *lex.Tokens, token int, offset int32, looksUpStrings bool) {
	before := token - 1
	switch at := tokens.At(token); {
	case token < 0 || offset >= at.End:
		hole.Filling, hole.standIns = pgsql.FillValue, [2]string{"_", "_"}
	case at.Kind == lex.String:
		if hole.standIns = [2]string{"0", "0"}; !looksUpStrings {
			hole.Filling = pgsql.FillValue
		}
	case at.Kind == lex.QuotedName:
		hole.Filling, hole.standIns = pgsql.FillName, [2]string{"_dynamic", "_dynamic"}
	case hole.Filling == pgsql.FillValue && at.Kind == lex.Word && strings.Trim(tokens.Raw(token), "_") != "": // as in events_2024
		hole.Filling, hole.standIns = pgsql.FillName, [2]string{anyText, " $1 "}
	case hole.Filling == pgsql.FillName && at.End-at.Start == 1:
		hole.standIns = [2]string{anyName, anyText}
	case hole.Filling != pgsql.FillValue:
		if hole.standIns = [2]string{anyText, anyText}; at.End-at.Start == 1 && mapped.EndsOperand(tokens, before) {
			hole.standIns[0] = " " // as a further clause, it must not be taken for an alias
		}
	case tokens.Is(before, "values"): // drivers put whole rows here
		hole.standIns, d.inexact = [2]string{"($1)", "($1)"}, true
		d.dynamic = d.dynamic || !tokens.Is(before-1, "(", ")")
	case tokens.Is(before, "in"):
		hole.standIns = [2]string{"($1)", "''"}
	case tokens.Is(before, "is"), tokens.Is(before-1, "is") && tokens.Is(before, "not"):
		hole.standIns = [2]string{"NULL", "NULL"}
	case tokens.Is(before, "interval", "date", "timestamp", "timestamptz"):
		hole.standIns = [2]string{"''", "''"}
	default:
		hole.standIns = [2]string{" $1 ", " '' "}
	}
	d.dynamic = d.dynamic || hole.Filling != pgsql.FillValue
}

func (d *draft) write(attempt int) *piece {
	p := &piece{}
	for _, part := range d.parts {
		p.Add(part.Text+part.standIns[attempt], part.from)
	}
	return p
}

// gap has its span in the file: at the first hole that is more than a value.
func (d *draft) gap() *facts.Gap {
	stretches, first := make([]pgsql.Stretch, len(d.parts)), -1
	for i, part := range d.parts {
		if stretches[i] = part.Stretch; part.from.Hole && (first < 0 || d.parts[first].Filling == pgsql.FillValue) {
			first = i
		}
	}
	gap := pgsql.InterpolatedGap(stretches)
	gap.Span = d.parts[first].from.Outer
	return &gap
}
