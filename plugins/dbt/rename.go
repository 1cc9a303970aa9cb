package dbt

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/mapped"
)

// browsing is answering for a catalog.
type browsing struct {
	plugin.Catalog
	answering answering
}

func (b browsing) Resolve(name facts.Name) []plugin.Answer { return b.answering.Resolve(name) }
func (b browsing) Locate(name facts.Name) []plugin.Answer  { return b.answering.Locate(name) }

// cursor returns one in the query's SQL.
func (q *query) cursor(path string, offset int32, catalog plugin.Catalog, documented bool) plugin.Cursor {
	seen := browsing{catalog, answering{catalog, q.context.answers(documented)}}
	return plugin.Cursor{
		Path: path, Text: q.compiled.Script.Text, Offset: offset,
		See: func(int, plugin.Phase) plugin.Catalog { return seen },
	}
}

// ReadName implements plugin.Renamer.
func (*file) ReadName(typed string) string { return new(pgsql.Unit).ReadName(typed) }

// SpellName implements plugin.Renamer.
func (*file) SpellName(name string) string { return pgsql.Quote(name) }

// Rename implements plugin.Renamer.
func (f *file) Rename(at plugin.Cursor, _ int, renaming plugin.Renaming) (all plugin.Rewrite, err error) {
	for i, each := range f.steps {
		catalog := at.See(i, each.Phase)
		b := each.Binder.(*step).run(catalog)
		err = cmp.Or(err, b.renameRelations(renaming), b.renameSpelled(renaming, &all))
		made := make([]edits, len(b.queries))
		for n, q := range b.queries {
			made[n] = edits{}
			err = cmp.Or(err, b.renameIn(q, catalog, renaming, &all, made[n]))
		}
		err = cmp.Or(err, b.checkCopies(all.Edits, made))
	}
	if err == nil && len(all.Edits) > 0 && f.installed() {
		err = plugin.Refuse(all.Edits[0].Span, "an installed package uses that name")
	}
	return all, err
}

// isPlain reports whether a text means the same in a string of Jinja, in YAML and in CSV.
func isPlain(text string) bool {
	return strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ .") == ""
}

const needsQuotes = "%s would need quotes, which a template or YAML may read otherwise; choose a name that needs none"

// renameRelations refuses, as dbt takes their names from files and settings.
func (b *binding) renameRelations(renaming plugin.Renaming) error {
	for _, r := range b.relations {
		switch _, renamed := renaming.Stored[columns.ID{Asset: r.asset.ID}]; {
		case !renamed:
		case r.of.kind == "source":
			return plugin.Refuse(r.at, "a dbt source names %s; give it an identifier, and change that", r.name)
		default:
			return plugin.Refuse(r.at, "dbt names %s after its file and its settings; change those", r.name)
		}
	}
	return nil
}

func (b *binding) renameSpelled(renaming plugin.Renaming, all *plugin.Rewrite) error {
	for _, r := range b.spelled {
		symbol := b.out.Symbols[r.Symbol]
		switch _, renamed := renaming.Stored[symbol.ID]; {
		case !renamed || symbol.Kind != facts.ColumnSymbol:
		case !strings.EqualFold(r.Span.Of(b.Text), symbol.Name):
			return plugin.Refuse(r.Span, "a template puts the name %s together", symbol.Name)
		case slices.Contains(b.fixed, r.Span):
			return plugin.Refuse(r.Span, "a semantic model takes a name from %s; give that an expr first", symbol.Name)
		case pgsql.Quote(renaming.New) != renaming.New || !isPlain(renaming.New):
			return plugin.Refuse(r.Span, needsQuotes, renaming.New)
		default:
			all.Edits = append(all.Edits, plugin.Edit{Span: r.Span, Text: renaming.New})
		}
	}
	return nil
}

// edits counts how often a query asks for each.
type edits map[plugin.Edit]int

func (b *binding) renameIn(q *query, catalog plugin.Catalog, renaming plugin.Renaming, all *plugin.Rewrite, made edits) error {
	if q.problem != nil {
		return nil // it is a gap for the names in it
	}
	if renaming.Typed != renaming.New && pgsql.Quote(renaming.New) == renaming.New && b.template == nil {
		renaming.Typed = renaming.New // as renameSpelled writes it
	}
	first, local := q.compiled.Steps[0].Span, renaming.Local
	if renaming.Local = (facts.Span{}); local != (facts.Span{}) {
		span, within := q.Inward(local)
		if !within {
			return nil
		}
		renaming.Local = span.Shift(-first.Start)
	}
	rewrite, err := q.compiled.Rename(q.cursor(b.Path, 0, catalog, false), 0, renaming)
	if refusal, placed := err.(*plugin.Refusal); placed { //nolint:errorlint // it is never wrapped, and is replaced
		return &plugin.Refusal{Span: q.Outward(refusal.Span.Shift(first.Start)), Reason: refusal.Reason}
	} else if err != nil {
		return err
	}
	all.Also = append(all.Also, rewrite.Also...)
	for _, edit := range rewrite.Edits {
		edit.Span = edit.Span.Shift(first.Start)
		if inner := q.unquoted(edit.Span); inner != edit.Span && edit.Text == renaming.New {
			edit.Span = inner
		}
		within, place := q.Edited(edit)
		switch {
		case len(within) > 1 || !within[0].Editable:
			return plugin.Refuse(q.Outward(edit.Span), "a template or a macro puts this name together")
		case !isPlain(edit.Text) && !b.isVerbatim(place):
			return plugin.Refuse(place, needsQuotes, strings.TrimSpace(edit.Text))
		}
		made[plugin.Edit{Span: place, Text: edit.Text}]++
		all.Edits = append(all.Edits, plugin.Edit{Span: place, Text: edit.Text})
	}
	return nil
}

// checkCopies refuses if text that is edited is also put out where it must stay, by a loop, a macro or the other branch.
func (b *binding) checkCopies(all []plugin.Edit, made []edits) error {
	for _, edit := range all {
		for i, q := range b.queries {
			if q.copiesOf(edit.Span) > made[i][edit] && q.problem == nil {
				return plugin.Refuse(edit.Span, "a template uses this text more than once, and not each time for that name")
			}
		}
	}
	return nil
}

// copiesOf counts how often some text of the file is in the SQL.
func (q *query) copiesOf(span facts.Span) (copies int) {
	for _, s := range q.Stretches {
		if s.Same && mapped.Contains(s.Outer, span) {
			copies++
		}
	}
	return copies
}
