package artifact

import (
	"cmp"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/graph"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
)

func (a *artifact) readSink(content *value) {
	a.refer(content.get("element"), graph.DataSinkElement, "", 0)
	if content.get("connectionType").string() == "postgis" {
		a.require(content, a.Span, "tableName", "element")
		a.Table = literalOf(content.get("tableName"))
		a.Table.Text = lex.Clip(a.Table.Text, lex.MaxName)
	}
}

// tableOutline is the table that a sink would declare. Sinks with one table name share it.
func tableOutline(sink *model) *facts.Asset {
	name := facts.Name{Space: facts.SinkTable, Local: sink.Table.Text}
	return &facts.Asset{ID: columns.AssetID("\x01" + name.Local), Name: name, Kind: facts.Table, Open: true, Detail: sink}
}

// rowOf returns the fields that a sink or source has a column for. known is false if there may be more.
func (b *builder) rowOf(connector *model) (row []member, known bool) {
	element := cmp.Or(b.referent(connector, graph.DataSinkElement), b.referent(connector, graph.DataSourceElement))
	if element == nil {
		return nil, false
	}
	row, open := b.members(b.row(element))
	return row, !open
}

func (b *builder) definedInSQL(sink *model) bool {
	return b.env.Populated(facts.Name{Schema: plugin.Any, Local: sink.Table.Text})
}

// declareTable defines the table, if no SQL does and this is the first sink to name it.
func (b *builder) declareTable() {
	table := tableOutline(b.model)
	sinks := b.env.Declared(table.Name)
	if len(sinks) == 0 || modelOf(sinks[0].Asset) != b.model || b.definedInSQL(b.model) {
		return
	}
	table.Open, table.Detail = false, nil
	b.out.Subject = b.symbol(table)
	b.out.Symbols[b.out.Subject].Definition = b.Table.Span
	for _, declared := range sinks {
		sink := modelOf(declared.Asset)
		row, known := b.rowOf(sink)
		table.Open = table.Open || !known
		table.Holds = append(table.Holds, facts.Hold{On: columns.ID{Asset: sink.asset.ID}, Follows: true})
		for _, m := range row {
			name := lex.Clip(m.Name, lex.MaxName)
			if at, origin := b.column(table, name), b.field(m); !b.out.Symbols[at].Defined() {
				b.out.Symbols[at].Definition, b.out.Symbols[at].Namesake = b.Table.Span, origin
				table.Columns = append(table.Columns, facts.Column{Key: fieldKey(name), Name: name, Type: cmp.Or(m.Column, "text")})
			}
		}
	}
	b.out.Effects = []facts.Effect{{Name: table.Name, Asset: table}}
}

// tablesOf returns the tables that a sink may write, since its schema is not in the document, and those that had the name.
func (b *builder) tablesOf(sink *model) (tables, former []*facts.Asset, status columns.Status) {
	if tables, former = pgsql.Tables(b.env, sink.Table.Text); len(tables) > 1 {
		status = columns.Inferred
	}
	return tables, former, status
}

func columnFor(table *facts.Asset, property string) (facts.Column, bool) {
	name := lex.Clip(property, lex.MaxName)
	if column, present := table.Column(name); present {
		return column, true
	}
	for _, column := range slices.Backward(table.Former) {
		if column.Name == name {
			return column, false
		}
	}
	return facts.Column{Key: fieldKey(name), Name: name}, table.Open
}

// bindSink records that the sink needs a column for each field of its row.
func (b *builder) bindSink() {
	b.begin("SINK")
	tables, former, status := b.tablesOf(b.model)
	for _, table := range former {
		b.refer(b.symbol(table), b.Table.Span, facts.Write, columns.Unresolved)
	}
	if !b.definedInSQL(b.model) {
		b.mayUseElsewhere(b.Table.Text)
	}
	row, known := b.rowOf(b.model)
	for _, m := range row {
		b.refer(b.field(m), b.Table.Span, facts.ReadStar, columns.Verified)
	}
	for _, table := range tables {
		if table.Name.Space == facts.SinkTable {
			continue
		}
		b.refer(b.symbol(table), b.Table.Span, facts.Write, status)
		b.out.Operations[0] = facts.Operation{Kind: "SINK", Outputs: []columns.Slot{b.out.Subject}, Inputs: append(b.out.Operations[0].Inputs, b.symbol(table))}
		if !known {
			b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: b.Table.Span, Reason: "a sink whose fields are not all known", Names: []string{facts.ColumnsOf(b.Table.Text)}})
		}
		for _, m := range row {
			column, present := columnFor(table, m.Name)
			if at := b.keyed(table, column.Key, column.Name); present {
				b.refer(at, b.Table.Span, facts.Write, status)
			} else if b.refer(at, b.Table.Span, facts.Write, columns.Unresolved); len(tables) == 1 {
				b.report(b.Table.Span, facts.Warning, facts.UnresolvedField, "table %s has no column %q, which this sink writes", table.Name, m.Name)
			}
		}
	}
}

// mayUseElsewhere notes a table that the nearest database lacks. It may be another database's.
func (b *builder) mayUseElsewhere(table string) {
	b.out.Gaps = append(b.out.Gaps, facts.Gap{
		Span: b.Table.Span, Reason: "an artifact that names such a table, but no database", Names: []string{table, facts.ColumnsOf(table)}, Foreign: true,
	})
}
