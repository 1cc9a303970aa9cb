package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

var operationKinds = map[tree.Kind]string{
	tree.InsertStmt: "INSERT", tree.UpdateStmt: "UPDATE", tree.DeleteStmt: "DELETE", tree.MergeStmt: "MERGE",
}

// modify binds INSERT, UPDATE, DELETE and MERGE. What they return goes into returning.
func (b *binder) modify(node tree.Node, outer *level, returning *scope) {
	nested := len(b.out.Operations) > 0
	enclosing := b.begin(operationKinds[node.Kind()])
	outer = b.with(node, outer)
	target := b.relationSource(node.Get(tree.Relation), facts.Write)
	table := target.scopes[0]
	b.out.Operations[b.operation].Outputs = []slot{table.slot}
	in := &level{outer: outer, sources: []*source{target}}

	mark := len(b.inputs)
	switch node.Kind() {
	case tree.InsertStmt:
		into := b.insertInto(target, node.Get(tree.Cols))
		if query := node.Get(tree.SelectStmtField); query.Exists() {
			b.fill(into, node.Get(tree.Cols), node.Get(tree.Relation), func() { b.query(query, outer, into) })
		}
		b.onConflict(node.Get(tree.OnConflictClause), target, outer, into.branch+1)
	case tree.MergeStmt:
		b.mergeInto(node, target, in)
	default:
		b.from(node.Get(tree.FromClause), in)
		b.from(node.Get(tree.UsingClause), in)
		b.in(facts.InWhere, func() { b.expression(node.Get(tree.WhereClause), in, columns.RowFilter) })
		b.in(facts.InUpdate, func() { b.assign(node.Get(tree.TargetList), target, in, 0) })
	}
	rows := b.take(mark)
	if node.Kind() != tree.DeleteStmt {
		b.dependOnAll(rows, columns.Value)
		b.deriveRows(table, mark)
	}
	if node.Has(tree.ReturningList) {
		if node.Kind() == tree.MergeStmt {
			slices.Reverse(in.sources) // its star lists the source's columns first
		}
		b.emit(returning, b.targets(node.Get(tree.ReturningList), b.withRowVersions(node, target, in)))
		b.dependOnAll(rows, columns.Value)
		b.depend(table.slot, columns.Rows)
		b.deriveRows(returning, mark)
	}
	if !nested {
		return
	}
	// Rows that it returns may reach the enclosing operation's output.
	inner := b.out.Operations[b.operation]
	if b.operation = enclosing; node.Has(tree.ReturningList) {
		for _, asset := range slices.Concat(inner.Inputs, inner.Outputs) {
			b.reads(asset)
		}
	}
}

// withRowVersions adds PostgreSQL 18's old and new, or the names that RETURNING WITH gives them.
func (b *binder) withRowVersions(node tree.Node, target *source, in *level) *level {
	names := []string{"old", "new"}
	if before := b.tokenOf(node.Get(tree.ReturningList).First()) - 1; b.tokens.Is(before, ")") {
		for ; before > 0 && !b.tokens.Is(before, "("); before-- {
			if b.tokens.Is(before-1, "as") {
				names = append(names, b.tokens.Name(before))
			}
		}
	}
	versions := &level{outer: in.outer, sources: slices.Clone(in.sources)}
	for _, name := range names {
		if in.source("", name) == nil {
			versions.sources = append(versions.sources, rowVariable(target, name))
		}
	}
	return versions
}

// rowVariable is another name for a table's row, such as NEW or EXCLUDED.
func rowVariable(table *source, name string) *source {
	return &source{name: name, symbol: noSlot, columns: table.columns, scopes: table.scopes, hidesColumns: true}
}

// written binds the name of a column that is stored into.
func (b *binder) written(table *source, name string, span facts.Span) slot {
	inputs, references, outer := len(b.inputs), len(b.out.References), b.traits
	at := b.columnOf(table, name, span, columns.Value)
	b.inputs, b.traits = b.inputs[:inputs], outer
	for i := range b.out.References[references:] {
		b.out.References[references+i].Access = facts.Write
	}
	return at
}

// writtenTarget is written for a column that may be followed by the attribute of it that is set.
func (b *binder) writtenTarget(table *source, target tree.Node) slot {
	at := b.written(table, target.Str(tree.Name), b.tokens.Span(b.tokenOf(target)))
	if steps := target.Get(tree.Indirection); at != noSlot && steps.Exists() && b.out.Physical(at) {
		declared, _ := b.assets[b.out.Symbols[at].Parent].ColumnByKey(b.out.Symbols[at].ID.Key)
		b.attributes(b.compositeNamed(declared.Type), steps, b.tokenOf(target)+1)
	}
	return at
}

// insertInto returns the columns that an INSERT fills, in order.
func (b *binder) insertInto(table *source, listed tree.Node) *scope {
	into := *table.scopes[0]
	if into.fixed = true; !listed.Exists() {
		return &into
	}
	into.columns, into.open = nil, false
	for target := range listed.Children() {
		name := target.Str(tree.Name)
		at := b.writtenTarget(table, target)
		if at == noSlot {
			at = b.local(facts.ColumnSymbol, name, facts.Span{}, b.local(facts.QuerySymbol, "", facts.Span{}, noSlot))
		}
		into.columns = append(into.columns, column{name: name, slot: at})
	}
	into.positional = len(into.columns)
	return &into
}

// fill runs bind and, if no columns are listed, records those that it filled by position.
func (b *binder) fill(into *scope, listed, relation tree.Node, bind func()) {
	first := len(b.out.Derivations)
	if bind(); listed.Exists() {
		return
	}
	filled := map[slot]bool{}
	for _, derivation := range b.out.Derivations[first:] {
		if symbol := b.out.Symbols[derivation.Target]; symbol.Parent == into.slot && !filled[derivation.Target] {
			filled[derivation.Target] = true
			b.refer(derivation.Target, b.nameSpan(relation), facts.WriteByPosition, columns.Verified)
		}
	}
}

// assign binds a SET list.
func (b *binder) assign(list tree.Node, table *source, in *level, branch int32) {
	var row []output // of the (a, b) = … that is being taken apart
	ordinal := int32(0)
	for target := range list.Children() {
		value := target.Get(tree.Val)
		item := output{derivation: columns.Derivation{Category: columns.CategoryExpression, Status: columns.Unresolved}}
		if value.Kind() != tree.MultiAssignRef {
			item = b.item(value, in)
			item.derivation.Expression = b.expressionSpan(value)
		} else {
			position := value.Int(tree.Colno) - 1
			if position == 0 {
				row = b.rowValue(value.Get(tree.Source), in)
			}
			if position < len(row) {
				item = row[position]
			}
		}
		mark := len(b.inputs)
		b.dependOnAll(item.derivation.Inputs, columns.Value)
		b.expression(target.Get(tree.Indirection), in, columns.ValueSelection)
		item.derivation.Inputs, item.derivation.Branch, item.derivation.Ordinal = b.take(mark), branch, ordinal
		if at := b.writtenTarget(table, target); at != noSlot {
			b.derive(at, item.derivation)
		}
		ordinal++
	}
}

func (b *binder) rowValue(value tree.Node, in *level) (items []output) {
	if value.Kind() != tree.SubLink {
		return b.rowItems(value.Get(tree.Args), in, true)
	}
	result := b.subquery(value.Get(tree.Subselect), in)
	for _, c := range result.columns[:result.positional] {
		items = append(items, output{derivation: columns.Derivation{
			Inputs:     []columns.Dependency{{Source: c.slot}, {Source: result.slot, Role: columns.Rows}},
			Expression: b.expressionSpan(value), Category: columns.CategoryExpression,
		}})
	}
	return items
}

func (b *binder) onConflict(clause tree.Node, table *source, outer *level, branch int32) {
	in := &level{outer: outer, sources: []*source{table}}
	arbiter := clause.Get(tree.Infer)
	b.indexElements(arbiter.Get(tree.IndexElems), b.tokenOf(arbiter), in, columns.RowFilter)
	b.expression(arbiter.Get(tree.WhereClause), in, columns.RowFilter)
	if name, owner := arbiter.Str(tree.Conname), b.assets[table.scopes[0].slot]; name != "" && owner != nil {
		span := b.tokens.Span(b.seek(b.tokenOf(arbiter), name))
		if found := b.answers(partKey(owner, kindUnique, name), byIdentity); len(found) != 1 {
			b.gap(span, "a constraint whose columns are not known", facts.ColumnsOf(owner.Name.Local))
		} else if found[0].Gone {
			b.refer(b.assetOnce(found[0].Asset), span, facts.Read, columns.Unresolved)
		} else {
			b.refer(b.assetOnce(found[0].Asset), span, facts.Read, columns.Verified)
		}
	}

	excluded := rowVariable(table, "excluded")
	excluded.proposed = true
	in.sources = append(in.sources, excluded)
	b.surveyLevel(in)
	b.in(facts.InUpdate, func() { b.assign(clause.Get(tree.TargetList), table, in, branch) })
	b.in(facts.InWhere, func() { b.expression(clause.Get(tree.WhereClause), in, columns.RowFilter) })
}

// proposedValue depends on what the INSERT tried to put into a column.
func (b *binder) proposedValue(target slot, role columns.Role) {
	b.traits.varies = true
	for _, derivation := range b.out.Derivations {
		if derivation.Target == target && derivation.Operation == b.operation {
			b.dependOnAll(derivation.Inputs, role)
		}
	}
}

func (b *binder) mergeInto(node tree.Node, table *source, in *level) {
	incoming := &level{outer: in.outer}
	b.fromItem(node.Get(tree.SourceRelation), incoming)
	in.sources = append(in.sources, incoming.sources...)
	b.surveyLevel(in)
	b.in(facts.InJoin, func() { b.expression(node.Get(tree.JoinCondition), in, columns.Join) })

	outer, branch := b.clause, int32(0)
	b.clause = facts.InMerge
	for action := range node.Each(tree.MergeWhenClauses) {
		sees := in
		switch action.Str(tree.MatchKind) {
		case "MERGE_WHEN_NOT_MATCHED_BY_TARGET":
			sees = incoming
		case "MERGE_WHEN_NOT_MATCHED_BY_SOURCE":
			sees = &level{outer: in.outer, sources: []*source{table}}
		}
		b.expression(action.Get(tree.Condition), sees, columns.RowFilter)
		if listed := action.Get(tree.TargetList); action.Str(tree.CommandType) == "CMD_INSERT" {
			into := b.insertInto(table, listed)
			into.branch = branch
			b.fill(into, listed, node.Get(tree.Relation), func() { b.emit(into, b.rowItems(action.Get(tree.Values), sees, true)) })
		} else {
			b.assign(listed, table, sees, branch)
		}
		branch++
	}
	b.clause = outer
}

// copyRows binds COPY. Rows that come from a file are known only when it runs.
func (b *binder) copyRows(node tree.Node) {
	if query := node.Get(tree.Query); query.Exists() {
		b.bareQuery(query, nil)
		return
	}
	relation, loads := node.Get(tree.Relation), node.Has(tree.IsFrom)
	named, unnamed := facts.Read, facts.ReadStar
	if b.begin("SELECT"); loads {
		named, unnamed, b.out.Operations[b.operation].Kind = facts.Write, facts.WriteByPosition, "INSERT"
	}
	table := b.relationSource(relation, named)
	var copied []slot
	names := node.Get(tree.Attlist).Texts()
	for i, span := range b.listSpans(b.nameToken(relation)+1, names) {
		if loads {
			copied = append(copied, b.written(table, names[i], span))
		} else {
			b.columnOf(table, names[i], span, columns.Value)
		}
	}
	if names == nil {
		for _, c := range table.columns {
			copied = append(copied, b.slotOf(c))
			b.refer(b.slotOf(c), b.nameSpan(relation), unnamed, columns.Verified)
		}
	}
	b.in(facts.InWhere, func() { b.expression(node.Get(tree.WhereClause), &level{sources: []*source{table}}, columns.RowFilter) })
	if !loads {
		b.reads(table.scopes[0].slot)
		return
	}
	b.out.Operations[b.operation].Outputs = []slot{table.scopes[0].slot}
	for position, at := range copied {
		if at != noSlot {
			b.derive(at, columns.Derivation{Expression: b.tokens.Range(0, b.tokens.Find(0, "from")+2), Category: columns.CategoryRuntime, Ordinal: int32(position)})
		}
	}
}
