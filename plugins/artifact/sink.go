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
	fields := b.recordOf(b.row(element))
	return fields.members, !fields.open
}

func (b *builder) definedInSQL() bool {
	return b.env.Populated(facts.Name{Schema: plugin.Any, Local: b.Table.Text})
}

// declareTable defines the table, if no SQL does and this is the first sink to name it.
func (b *builder) declareTable() {
	table := tableOutline(b.model)
	sinks := b.env.Declared(table.Name)
	if len(sinks) == 0 || modelOf(sinks[0].Asset) != b.model || b.definedInSQL() {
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

// columnsOf returns a look-up from a field's name to the table's column, present or not.
func columnsOf(table *facts.Asset) func(property string) (column facts.Column, present bool) {
	all, positions := slices.Concat(table.Former, table.Columns), map[string]int{}
	for i, column := range all {
		positions[column.Name] = i
	}
	return func(property string) (facts.Column, bool) {
		name := lex.Clip(property, lex.MaxName)
		if i, known := positions[name]; known {
			return all[i], i >= len(table.Former)
		}
		return facts.Column{Key: fieldKey(name), Name: name}, table.Open
	}
}

// bindSink records that the sink needs a column for each field of its row.
func (b *builder) bindSink() {
	b.begin("SINK")
	tables, former, status := b.tablesOf(b.model)
	for _, table := range former {
		b.refer(b.symbol(table), b.Table.Span, facts.Write, columns.Unresolved)
	}
	if !b.definedInSQL() {
		b.mayUseElsewhere(b.Table.Text)
	}
	row, known := b.rowOf(b.model)
	carried := map[*field]bool{}
	for _, m := range row {
		b.refer(b.field(m), b.Table.Span, facts.ReadStar, columns.Verified)
		b.carries(placed{m.Shape, m.owner}, b.Table.Span, carried)
	}
	for _, table := range tables {
		b.refer(b.symbol(table), b.Table.Span, facts.Write, status)
		if operation := &b.out.Operations[0]; table.Name.Space != facts.SinkTable {
			operation.Outputs, operation.Inputs = []columns.Slot{b.out.Subject}, append(operation.Inputs, b.symbol(table))
		}
		if !known {
			b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: b.Table.Span, Reason: "a sink whose fields are not all known", Names: []string{facts.ColumnsOf(b.Table.Text)}})
		}
		columnFor := columnsOf(table)
		for _, m := range row {
			column, present := columnFor(m.Name)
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
