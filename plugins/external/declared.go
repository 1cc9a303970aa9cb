package external

import (
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
)

// A plugin's symbols, references and derivations are written out as the SQL that means
// the same, so that their names are resolved by the same rules as all others.

// declared is what such SQL cannot say.
type declared struct {
	// at stands for the whole piece, and for the words that we put between the names.
	at     facts.Span
	symbol *symbol
}

// noType stands for the type of a column that has none.
const noType = "\u0080"

func declare(at extent) *piece {
	return &piece{declared: &declared{at: at.span()}, reports: func(facts.Code, facts.Span) bool { return true }}
}

func (p *piece) words(sql string) {
	p.Add(sql, mapped.Stretch{Outer: facts.Span{Start: p.declared.at.Start, End: p.declared.at.Start}})
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (p *piece) name(name string, at extent) { p.Add(quoted(name), mapped.Stretch{Outer: at.span()}) }

// table leaves the range to the column, if the target is one.
func (p *piece) table(t target) {
	if t.Schema != "" {
		p.words(quoted(t.Schema) + ".")
	}
	if t.Column != "" && t.Column != "*" {
		t.Range = extent{t.Range[0], t.Range[0]}
	}
	p.name(t.Table, t.Range)
}

func declareSymbol(s *symbol) *piece {
	p := declare(s.Range)
	p.declared.symbol = s
	p.words("CREATE TABLE ")
	p.table(target{Range: s.Range, Schema: s.Schema, Table: s.Table})
	p.words(" (")
	for i, c := range s.Columns {
		if i > 0 {
			p.words(", ")
		}
		p.name(c.Name, c.Range)
		p.words(" " + quoted(noType))
	}
	p.words(")")
	return p
}

func declareReference(r reference) *piece {
	p := declare(r.Range)
	switch named := r.Column != "" && r.Column != "*"; {
	case r.Write:
		p.words("INSERT INTO ")
		if p.table(r.target); named {
			p.words(" (")
			p.name(r.Column, r.Range)
			p.words(") VALUES ($1)")
		} else {
			p.words(" DEFAULT VALUES")
		}
	default:
		if p.words("SELECT "); named {
			p.name(r.Column, r.Range)
		} else {
			p.words(r.Column)
		}
		p.words(" FROM ")
		p.table(r.target)
	}
	return p
}

func declareDerivation(d derivation) *piece {
	p := declare(d.Range)
	p.words("INSERT INTO ")
	p.table(d.To)
	p.words(" (")
	p.name(d.To.Column, d.To.Range)
	p.words(") SELECT concat($1")
	var tables []target
	for _, from := range d.From {
		i := slices.IndexFunc(tables, func(t target) bool { return t.Schema == from.Schema && t.Table == from.Table })
		if i < 0 {
			i, tables = len(tables), append(tables, from)
		}
		p.words(", t" + strconv.Itoa(i) + ".")
		p.name(from.Column, from.Range)
	}
	separator := ") FROM "
	for i, table := range tables {
		p.words(separator)
		p.table(table)
		p.words(" AS t" + strconv.Itoa(i))
		separator = ", "
	}
	if tables == nil {
		p.words(")")
	}
	return p
}

// complete gives a table that the piece has just made what its symbol says.
func (d *declared) complete(table *facts.Asset) {
	table.Open = d.symbol.Columns == nil
	described := d.columns()
	for i, c := range table.Columns {
		table.Columns[i].Type = described[c.Name].Type
	}
}

func (d *declared) columns() map[string]column {
	byName := make(map[string]column, len(d.symbol.Columns))
	for _, c := range d.symbol.Columns {
		byName[lex.Fold(quoted(c.Name))] = c
	}
	return byName
}

// amend takes the traces of our own words out of the facts, whose spans count from origin.
func (d *declared) amend(found *facts.Facts, origin int32) {
	for i := range found.Symbols {
		if !found.Physical(columns.Slot(i)) {
			found.Symbols[i].Definition = facts.Span{}
		}
	}
	found.References = slices.DeleteFunc(found.References, func(r facts.Reference) bool { return !found.Physical(r.Symbol) })
	for i, derivation := range found.Derivations {
		if found.Derivations[i].Expression = (facts.Span{}); derivation.Category > columns.CategoryRowset {
			found.Derivations[i].Expression = d.at.Shift(-origin)
		}
	}
	for i, problem := range found.Diagnostics {
		if problem.Span.Start == problem.Span.End {
			found.Diagnostics[i].Span = d.at.Shift(-origin)
		}
	}
	if d.symbol == nil {
		return
	}
	for _, effect := range found.Effects {
		d.complete(effect.Asset)
	}
	described := d.columns()
	for i, s := range found.Symbols {
		doc := described[s.Name].Doc
		if columns.Slot(i) == found.Subject {
			doc = d.symbol.Doc
		}
		if doc != "" && s.Defined() {
			found.Notes = append(found.Notes, facts.Note{Symbol: columns.Slot(i), Comment: doc})
		}
	}
}
