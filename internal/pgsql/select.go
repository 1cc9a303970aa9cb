package pgsql

import (
	"slices"
	"strconv"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// bareQuery binds a statement whose result is stored nowhere.
func (b *binder) bareQuery(node tree.Node, outer *level) {
	if node.Kind() == tree.SelectStmt {
		b.begin("SELECT")
	}
	b.query(node, outer, b.newScope(facts.ResultSymbol, "", facts.Span{}))
}

// subquery binds a query in an expression or a FROM clause.
func (b *binder) subquery(node tree.Node, outer *level) *scope {
	result := b.newScope(facts.QuerySymbol, "", facts.Span{})
	b.query(node, outer, result)
	return result
}

// query binds anything that yields rows, and sends its outputs into a scope.
func (b *binder) query(node tree.Node, outer *level, into *scope) {
	outerTraits, outerClause := b.traits, b.clause
	b.clause = facts.InExpression
	switch kind := node.Kind(); {
	case kind == tree.InsertStmt, kind == tree.UpdateStmt, kind == tree.DeleteStmt, kind == tree.MergeStmt:
		b.modify(node, outer, into)
	case kind == tree.ExecuteStmt: // its statement was prepared elsewhere
		b.emit(into, []output{b.unknownColumns(facts.Span{}, nil)})
	case node.Has(tree.Larg):
		b.setOperation(node, b.with(node, outer), into, nil)
	case node.Has(tree.ValuesLists):
		b.values(node, b.with(node, outer), into)
	default:
		b.plainSelect(node, b.with(node, outer), into)
	}
	b.traits, b.clause = outerTraits, outerClause
}

// with binds a statement's CTEs, and returns the level from which they are seen.
func (b *binder) with(node tree.Node, outer *level) *level {
	clause := node.Get(tree.WithClause)
	if !clause.Exists() {
		return outer
	}
	in := &level{outer: outer, ctes: map[string]*scope{}}
	b.surveyLevel(in)
	recursive := clause.Has(tree.Recursive)
	for _, cte := range inDependencyOrder(clause, recursive) {
		name, token := cte.Str(tree.Ctename), b.tokenOf(cte)
		result := b.newScope(facts.CTESymbol, name, b.tokens.Span(token))
		result.aliases = cte.Get(tree.Aliascolnames).Texts()
		result.aliasSpans = b.listSpans(token+1, result.aliases)
		if query := cte.Get(tree.Ctequery); recursive && query.Has(tree.Larg) {
			// The first arm decides the columns, and the second may read them.
			b.setOperation(query, b.with(query, in), result, func() { in.ctes[name] = b.searchAndCycle(cte, result) })
		} else {
			b.query(query, in, result)
			in.ctes[name] = result
		}
	}
	return in
}

// inDependencyOrder lets a CTE of a recursive WITH read one that is written after it.
func inDependencyOrder(clause tree.Node, recursive bool) (ordered []tree.Node) {
	if !recursive {
		return slices.Collect(clause.Each(tree.Ctes))
	}
	pending := map[string]tree.Node{}
	for cte := range clause.Each(tree.Ctes) {
		pending[cte.Str(tree.Ctename)] = cte
	}
	var visit func(name string)
	visit = func(name string) {
		cte, waiting := pending[name]
		if !waiting {
			return
		}
		delete(pending, name)
		for node := range cte.Descendants() {
			if node.Kind() == tree.RangeVar && !node.Has(tree.Schemaname) {
				visit(node.Str(tree.Relname))
			}
		}
		ordered = append(ordered, cte)
	}
	for cte := range clause.Each(tree.Ctes) {
		visit(cte.Str(tree.Ctename))
	}
	return ordered
}

// searchAndCycle returns a recursive CTE as its readers see it, with the columns that those clauses add.
func (b *binder) searchAndCycle(cte tree.Node, result *scope) *scope {
	extended := *result
	extended.columns, extended.aliases = slices.Clip(result.columns), nil
	add := func(clause tree.Node, list, target tree.Field) {
		if !clause.Exists() {
			return
		}
		mark, token := len(b.inputs), b.tokenOf(clause)
		for name := range clause.Each(list) {
			token = b.seek(token+1, name.Text())
			b.among([]*source{{columns: result.columns}}, name.Text(), b.tokens.Span(token), columns.Value)
		}
		span := b.tokens.Span(b.seek(token+1, clause.Str(target)))
		derivation := columns.Derivation{Inputs: b.take(mark), Expression: span, Category: columns.CategoryExpression}
		b.derive(b.addColumn(&extended, clause.Str(target), span, noSlot), derivation)
	}
	add(cte.Get(tree.SearchClause), tree.SearchColList, tree.SearchSeqColumn)
	add(cte.Get(tree.CycleClause), tree.CycleColList, tree.CycleMarkColumn)
	add(cte.Get(tree.CycleClause), tree.CycleColList, tree.CyclePathColumn)
	if len(extended.columns) == len(result.columns) {
		return result
	}
	return &extended
}

// setOperation pairs the outputs of its arms by position. afterFirst runs between them.
func (b *binder) setOperation(node tree.Node, outer *level, into *scope, afterFirst func()) {
	first := len(b.out.Derivations)
	if b.survey != nil && node.Has(tree.SortClause) {
		b.survey.sorted[into] = true
	}
	b.query(node.Get(tree.Larg), outer, into)
	if afterFirst != nil {
		afterFirst()
	}
	into.fixed = true
	mark := len(b.inputs)
	// What the outputs so far are made of. They may be stored columns, which cannot depend on themselves.
	dependOnOutput := func(c column, role columns.Role) {
		for _, derivation := range b.out.Derivations[first:] {
			if derivation.Target == c.slot || c.slot == noSlot && b.out.Symbols[derivation.Target].ID.Key == c.key && b.out.Symbols[derivation.Target].Parent == c.owner {
				b.dependOnAll(derivation.Inputs, role)
			}
		}
	}
	if node.Str(tree.Op) == "SETOP_UNION" {
		into.branch++
		b.query(node.Get(tree.Rarg), outer, into)
	} else {
		for _, c := range into.columns {
			if b.isPhysical(into) {
				dependOnOutput(c, columns.RowMembership)
			} else {
				b.depend(c.slot, columns.RowMembership)
			}
		}
		compared := b.subquery(node.Get(tree.Rarg), outer)
		b.dependOnScope(compared, columns.RowMembership)
		b.depend(compared.slot, columns.RowMembership)
	}
	for sort := range node.Each(tree.SortClause) {
		key := sort.Get(tree.NodeField)
		position := key.Get(tree.Ival).Int(tree.Ival) - 1
		if key.Kind() == tree.ColumnRef {
			position = slices.Index(into.labels, key.Get(tree.Fields).Last().Text())
		}
		if position >= 0 && position < len(into.columns) {
			dependOnOutput(into.columns[position], columns.Sort)
			if key.Kind() == tree.ColumnRef && into.columns[position].slot != noSlot {
				b.refer(into.columns[position].slot, b.nameSpan(key), facts.Mention, columns.Verified)
			}
		}
	}
	b.limits(node, &level{outer: outer})
	b.deriveRows(into, mark)
}

// dependOnScope depends on every column of a scope.
func (b *binder) dependOnScope(s *scope, role columns.Role) {
	for _, c := range s.columns {
		b.depend(b.slotOf(c), role)
	}
	if s.open {
		b.depend(b.wildcard(s), role)
	}
}

func (b *binder) limits(node tree.Node, in *level) {
	b.expression(node.Get(tree.LimitCount), in, columns.RowFilter)
	b.expression(node.Get(tree.LimitOffset), in, columns.RowFilter)
}

// deriveRows records what shapes a scope's rows: the inputs pushed since mark.
func (b *binder) deriveRows(s *scope, mark int) {
	if len(b.inputs) > mark {
		b.derive(s.slot, columns.Derivation{Inputs: b.take(mark), Category: columns.CategoryRowset, Branch: s.branch})
	}
}

// values gives each column one derivation for all the rows, which may be very many.
func (b *binder) values(node tree.Node, outer *level, into *scope) {
	in := &level{outer: outer}
	var merged []output
	for row := range node.Each(tree.ValuesLists) {
		for position, item := range b.rowItems(row, in, merged == nil) {
			if position == len(merged) {
				item.name, item.namesake = "column"+strconv.Itoa(position+1), noSlot
				merged = append(merged, item)
				continue
			}
			all := &merged[position].derivation
			if all.Category != item.derivation.Category && item.derivation.Category != columns.CategoryConstant {
				all.Category = columns.CategoryExpression
			}
			all.Inputs, all.Status = append(all.Inputs, item.derivation.Inputs...), max(all.Status, item.derivation.Status)
		}
	}
	b.emit(into, merged)
	mark := len(b.inputs)
	in.sources = []*source{{symbol: noSlot, columns: into.columns}}
	if !b.isPhysical(into) {
		for sort := range node.Each(tree.SortClause) {
			b.expression(sort, in, columns.Sort)
		}
	}
	b.limits(node, in)
	b.deriveRows(into, mark)
}

func (b *binder) plainSelect(node tree.Node, outer *level, into *scope) {
	in := &level{outer: outer}
	mark := len(b.inputs)
	b.from(node.Get(tree.FromClause), in)
	for definition := range node.Each(tree.WindowClause) {
		if in.windows == nil {
			in.windows = map[string]*window{}
		}
		in.windows[definition.Str(tree.Name)] = &window{node: definition}
	}
	var grouped []columns.Dependency
	watchUses := func(on bool) {
		for _, s := range in.sources {
			s.watched = on && b.storesSQL && node.Has(tree.GroupClause)
		}
	}
	watchUses(true)
	outputs := b.targets(node.Get(tree.TargetList), in)
	b.emit(into, outputs)
	watchUses(false)

	b.in(facts.InWhere, func() { b.expression(node.Get(tree.WhereClause), in, columns.RowFilter) })
	b.in(facts.InGroupBy, func() {
		grouping := len(b.inputs)
		for key := range node.Each(tree.GroupClause) {
			b.groupKey(key, in, outputs)
		}
		grouped = slices.Clone(b.inputs[grouping:])
		for key := range node.Each(tree.DistinctClause) {
			b.outputOrInput(key, in, outputs, columns.Group)
		}
	})
	watchUses(true)
	b.in(facts.InHaving, func() { b.expression(node.Get(tree.HavingClause), in, columns.RowFilter) })
	b.in(facts.InOrderBy, func() {
		for sort := range node.Each(tree.SortClause) {
			b.outputOrInput(sort.Get(tree.NodeField), in, outputs, columns.Sort)
		}
	})
	for definition := range node.Each(tree.WindowClause) {
		b.namedWindow(definition.Str(tree.Name), in) // even an unused one has its names resolved
	}
	for clause := range node.Each(tree.LockingClauseField) {
		for locked := range clause.Each(tree.LockedRels) {
			b.mentionSource(in.source("", locked.Str(tree.Relname)), b.nameSpan(locked))
		}
	}
	b.holdPrimaryKeys(grouped, in)
	b.limits(node, in)
	b.deriveRows(into, mark)
}

// groupKey prefers an input column to an output of the same name, unlike ORDER BY.
func (b *binder) groupKey(key tree.Node, in *level, outputs []output) {
	switch {
	case key.Kind() == tree.GroupingSet:
		for member := range key.Each(tree.Content) {
			b.groupKey(member, in, outputs)
		}
	case key.Kind() == tree.RowExpr && key.Str(tree.RowFormat) == "COERCE_IMPLICIT_CAST":
		for member := range key.Each(tree.Args) {
			b.groupKey(member, in, outputs)
		}
	case key.Kind() == tree.ColumnRef && slices.ContainsFunc(visible(in.sources), func(s *source) bool { return s.has(key.Get(tree.Fields).First().Text()) }):
		b.expression(key, in, columns.Group)
	default:
		b.outputOrInput(key, in, outputs, columns.Group)
	}
}

// outputOrInput binds a key that may be an output's name or number.
func (b *binder) outputOrInput(key tree.Node, in *level, outputs []output, role columns.Role) {
	if key.Kind() == tree.AConst {
		position := key.Get(tree.Ival).Int(tree.Ival) - 1
		if position >= 0 && position < len(outputs) {
			b.dependOnAll(outputs[position].derivation.Inputs, role)
		}
		return
	}
	if fields := key.Get(tree.Fields); key.Kind() == tree.ColumnRef && fields.Len() == 1 {
		name := fields.First().Text()
		if b.probe != nil && name == marker {
			b.suggestOutputs(outputs)
		}
		if i := slices.IndexFunc(outputs, func(o output) bool { return o.name == name && o.open == nil }); i >= 0 {
			b.dependOnAll(outputs[i].derivation.Inputs, role)
			b.surveyKey(key, &outputs[i])
			if outputs[i].namesake != noSlot {
				b.refer(outputs[i].namesake, b.nameSpan(key), facts.Read, outputs[i].derivation.Status)
			} else if outputs[i].slot != noSlot {
				b.refer(outputs[i].slot, b.nameSpan(key), facts.Mention, columns.Verified)
			}
			return
		}
	}
	b.expression(key, in, role)
}
