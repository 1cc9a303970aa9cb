package artifact

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
)

func (a *artifact) readSource(content *value) {
	a.refer(content.get("element"), graph.DataSourceElement, "", 0)
	connection, driver := content.get("connectionType").string(), cmp.Or(content.get("driver").string(), "postgres")
	if connection != "sql" && connection != "database" || !strings.Contains(strings.ToLower(driver), "postgres") && driver != "pgx" {
		return
	}
	a.Table = cmp.Or(literalOf(content.get("table")), literalOf(content.get("lookupTable")))
	a.Query = []literal{{Text: "SELECT "}}
	for _, column := range content.get("columns").each('[') {
		a.Query = append(a.Query, literalOf(column), literal{Text: "\n, "})
	}
	if len(a.Query) == 1 {
		a.Query = append(a.Query, literal{Text: "*"}, literal{})
	}
	a.Query = append(a.Query[:len(a.Query)-1], literal{Text: "\nFROM "}, a.Table)
	if condition := cmp.Or(literalOf(content.get("where")), literalOf(content.get("lookupKey"))); strings.TrimSpace(condition.Text) != "" {
		a.Query = append(a.Query, literal{Text: "\nWHERE "}, condition)
	}
}

// outward moves a span of the query to the document. What we put between its parts counts as the table's name.
func (b *builder) outward(span facts.Span) facts.Span {
	for _, piece := range b.Query {
		length := int32(len(piece.Text))
		if span.Start >= 0 && (span.Start < length || span.End == length) && piece.Span != (facts.Span{}) {
			return piece.part(b.text, int(span.Start), int(min(span.End, length))).Span
		}
		span = span.Shift(-length)
	}
	return b.Table.Span
}

func (a *artifact) query() string {
	var query strings.Builder
	for _, piece := range a.Query {
		query.WriteString(piece.Text)
	}
	return query.String()
}

// results returns the columns of the query, once it is bound.
func (b *builder) results() (results []columns.Slot) {
	for i, symbol := range b.out.Symbols {
		if symbol.Parent != columns.NoSlot && symbol.Kind != facts.AliasSymbol && b.out.Symbols[symbol.Parent].Kind == facts.ResultSymbol {
			results = append(results, columns.Slot(i))
		}
	}
	return results
}

// bindSource binds the query that the engine would run, and fills the Element's fields from its result.
func (b *builder) bindSource() {
	found, relations := pgsql.BindQuery(b.query(), b.env)
	b.adopt(found)
	b.begin("SOURCE")
	b.out.Operations[0].Outputs = []columns.Slot{b.out.Subject}
	for _, relation := range relations {
		if relation.Kind == facts.External {
			b.mayUseElsewhere(relation.Name.Local)
		}
	}

	results := b.results()
	row, known := b.rowOf(b.model)
	needed := map[columns.Slot]bool{}
	for ordinal, m := range row {
		result, status := b.resultFor(results, m.Name)
		if result == columns.NoSlot {
			b.missingColumn(relations, m.Name)
			continue
		}
		needed[b.out.Symbols[result].Namesake] = true
		b.refer(b.field(m), b.Table.Span, facts.WriteByPosition, status)
		b.derive(b.field(m), columns.Derivation{Inputs: []columns.Dependency{{Source: result}}, Category: columns.CategoryDirect, Status: status, Ordinal: int32(ordinal)})
	}
	// Of the columns that a star passes on, the Element says which are needed, and by what name.
	for i := range b.out.References {
		if r := &b.out.References[i]; r.Access == facts.ReadStar && needed[r.Symbol] {
			r.Access = facts.Read
		} else if r.Access == facts.ReadStar && known {
			r.Access = facts.ReadRow
		}
	}
}

// adopt takes over the facts of the query.
func (b *builder) adopt(found *facts.Facts) {
	b.out = found
	for i := range found.Symbols {
		found.Symbols[i].Definition = facts.Span{}
	}
	for i, r := range found.References {
		found.References[i].Span = b.outward(r.Span)
	}
	// The table comes first, so that it is what its name stands for.
	slices.SortStableFunc(found.References, func(x, y facts.Reference) int {
		return cmp.Compare(found.Symbols[x.Symbol].Kind, found.Symbols[y.Symbol].Kind)
	})
	for i, derivation := range found.Derivations {
		if found.Derivations[i].Expression = (facts.Span{}); derivation.Category != columns.CategoryDirect {
			found.Derivations[i].Expression = b.outward(derivation.Expression)
		}
	}
	for i, gap := range found.Gaps {
		found.Gaps[i].Span = b.outward(gap.Span)
	}
	// A source mostly reads someone else's database, which need not be like the workspace's.
	found.Diagnostics = slices.DeleteFunc(found.Diagnostics, func(d facts.Diagnostic) bool { return d.Code == facts.UnresolvedRelation })
	for i, d := range found.Diagnostics {
		found.Diagnostics[i] = facts.Diagnostic{Span: b.outward(d.Span), Severity: max(d.Severity, facts.Warning), Code: d.Code, Message: d.Message}
	}
	if len(found.Operations) == 0 {
		found.Operations = []facts.Operation{{Kind: "SELECT"}}
	}
}

func loosely(name string) string {
	return strings.ToLower(strings.ReplaceAll(lex.Clip(name, lex.MaxName), "_", ""))
}

// resultFor matches a property exactly, then ignoring case and underscores, and last to columns that are not known.
func (b *builder) resultFor(results []columns.Slot, property string) (columns.Slot, columns.Status) {
	for rank, matches := range []func(facts.Symbol) bool{
		func(s facts.Symbol) bool { return s.Name == property },
		func(s facts.Symbol) bool { return loosely(s.Name) == loosely(property) },
		func(s facts.Symbol) bool { return s.Kind == facts.WildcardSymbol },
	} {
		if i := slices.IndexFunc(results, func(at columns.Slot) bool { return matches(b.out.Symbols[at]) }); i >= 0 {
			return results[i], min(columns.Status(rank), columns.Inferred)
		}
	}
	return columns.NoSlot, columns.Unresolved
}

// missingColumn reports a field that a star does not supply. A list of columns leaves fields out on purpose.
func (b *builder) missingColumn(relations []*facts.Asset, property string) {
	if b.Query[1].Text != "*" || len(relations) == 0 {
		return
	}
	table := relations[0]
	column := facts.Column{Key: fieldKey(property), Name: property}
	for _, former := range table.Former {
		if loosely(former.Name) == loosely(property) {
			column = former
		}
	}
	b.refer(b.keyed(table, column.Key, column.Name), b.Table.Span, facts.Read, columns.Unresolved)
	b.report(b.Table.Span, facts.Warning, facts.UnresolvedField, "%s has no column for the field %q", table.Name, property)
}
