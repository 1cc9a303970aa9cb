package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// from adds the items of a FROM clause to a level, and pushes what shapes their rows.
func (b *binder) from(items tree.Node, in *level) {
	for item := range items.Children() {
		b.fromItem(item, in)
	}
}

func (b *binder) fromItem(item tree.Node, in *level) {
	var found *source
	switch item.Kind() {
	case tree.JoinExpr:
		b.join(item, in)
		return
	case tree.RangeTableSample:
		b.fromItem(item.Get(tree.Relation), in)
		b.expression(item.Get(tree.Args), in, columns.RowFilter)
		return
	case tree.RangeVar:
		found = b.namedSource(item, in)
	case tree.RangeSubselect:
		found = b.derivedTable(item, in)
	case tree.RangeFunction:
		found = b.functionSource(item, in)
	default:
		found = b.documentTable(item, in)
	}
	b.depend(found.scopes[0].slot, columns.Rows)
	b.surveySource(item, found, in)
	in.sources = append(in.sources, found)
}

func sourceOf(s *scope, name string) *source {
	return &source{name: name, symbol: s.slot, columns: s.columns, scopes: []*scope{s}}
}

func (b *binder) namedSource(node tree.Node, in *level) *source {
	if b.reaches(node.Str(tree.Relname)) {
		b.suggestSource(node, in)
	}
	if cte := in.cte(node.Str(tree.Relname)); cte != nil && !node.Has(tree.Schemaname) {
		b.refer(cte.slot, b.nameSpan(node), facts.Read, columns.Verified)
		if b.isPhysical(cte) { // a trigger's transition table
			b.reads(cte.slot)
		}
		return b.aliased(sourceOf(cte, node.Str(tree.Relname)), node.Get(tree.Alias), b.nameToken(node)+1, true)
	}
	found := b.relationSource(node, facts.Read)
	b.reads(found.scopes[0].slot)
	return found
}

func (b *binder) relationSource(node tree.Node, access facts.Access) *source {
	at, found := b.relation(node, loosely, access, false)
	table := sourceOf(b.scopeOf(at), node.Str(tree.Relname))
	table.schema = found.asset.Name.Schema
	return b.aliased(table, node.Get(tree.Alias), b.nameToken(node)+1, true)
}

// aliased gives a source the name and column names of an alias, if there is one.
func (b *binder) aliased(s *source, alias tree.Node, from int, afterName bool) *source {
	if !alias.Exists() {
		return s
	}
	s.name, s.schema = alias.Str(tree.Aliasname), ""
	token := b.aliasToken(from, s.name, afterName)
	s.symbol = b.local(facts.AliasSymbol, s.name, b.tokens.Span(token), s.symbol)
	names := alias.Get(tree.Colnames).Texts()
	if names == nil {
		return s
	}
	s.columns = slices.Clone(s.columns)
	b.byPosition(s.columns[:min(len(names), len(s.columns))], b.tokens.Span(token))
	for i, span := range b.listSpans(token+1, names) {
		if i < len(s.columns) && (len(s.scopes) != 1 || i < s.scopes[0].positional) {
			s.columns[i].name = names[i]
		} else if open := openScopes([]*source{s}); len(open) > 0 {
			at := b.local(facts.ColumnSymbol, names[i], span, s.symbol)
			mark := len(b.inputs)
			b.depend(b.wildcard(open[0]), columns.Value)
			b.derive(at, columns.Derivation{Inputs: b.take(mark), Expression: span, Category: columns.CategoryWildcard, Status: columns.Unresolved})
			s.columns = slices.Insert(slices.DeleteFunc(s.columns, func(c column) bool { return c.name == names[i] }), 0, column{name: names[i], slot: at})
		}
	}
	return s
}

// aliasedScope returns an empty scope that is named by an alias, with its column names.
func (b *binder) aliasedScope(item tree.Node, body tree.Node, name string) *scope {
	alias := item.Get(tree.Alias)
	if !alias.Exists() {
		return b.newScope(facts.QuerySymbol, name, facts.Span{})
	}
	token := b.aliasToken(b.tokenAfter(body), alias.Str(tree.Aliasname), false)
	result := b.newScope(facts.QuerySymbol, alias.Str(tree.Aliasname), b.tokens.Span(token))
	result.aliases = alias.Get(tree.Colnames).Texts()
	result.aliasSpans = b.listSpans(token+1, result.aliases)
	return result
}

func (b *binder) derivedTable(item tree.Node, in *level) *source {
	result := b.aliasedScope(item, item.Get(tree.Subquery), "")
	if !item.Has(tree.Lateral) {
		in = in.outer
	}
	b.query(item.Get(tree.Subquery), in, result)
	return sourceOf(result, b.out.Symbols[result.slot].Name)
}

// join leaves both sides in the namespace. Only USING, NATURAL or an alias make
// it a source of its own, which then hides theirs.
func (b *binder) join(node tree.Node, in *level) {
	start := len(in.sources)
	b.fromItem(node.Get(tree.Larg), in)
	middle := len(in.sources)
	b.fromItem(node.Get(tree.Rarg), in)
	sides := in.sources[start:]
	outer := b.clause
	b.clause = facts.InJoin
	b.expression(node.Get(tree.Quals), &level{outer: in.outer, sources: sides}, columns.Join)

	if node.Has(tree.UsingClause) || node.Has(tree.IsNatural) || node.Has(tree.Alias) {
		left, right := flatten(in.sources[start:middle]), flatten(in.sources[middle:])
		joined := b.merge(node, left, right)
		for _, side := range sides {
			side.hidesColumns = true
		}
		if alias := node.Get(tree.JoinUsingAlias); alias.Exists() {
			merged := &source{symbol: noSlot, columns: joined.columns[:node.Get(tree.UsingClause).Len()], hidesColumns: true}
			in.sources = append(in.sources, b.aliased(merged, alias, b.tokenAfter(node), false))
		}
		if node.Has(tree.Alias) {
			in.sources, joined = in.sources[:start], b.aliased(joined, node.Get(tree.Alias), b.tokenAfter(node), false)
		}
		in.sources = append(in.sources, joined)
	}
	b.clause = outer
}

// flatten returns one side of a join as a single source.
func flatten(sources []*source) *source {
	side := &source{symbol: noSlot}
	for _, s := range visible(sources) {
		side.columns, side.scopes = append(side.columns, s.columns...), append(side.scopes, s.scopes...)
	}
	return side
}

// merge returns a join's columns: the shared ones first, then the rest of each side.
func (b *binder) merge(node tree.Node, left, right *source) *source {
	names, spans, access := b.joinColumns(node, left, right)
	joined := &source{symbol: noSlot, scopes: slices.Concat(left.scopes, right.scopes)}
	owner := noSlot
	if len(names) > 0 {
		owner = b.local(facts.QuerySymbol, "", facts.Span{}, noSlot)
	}
	shared := make([][3]slot, len(names))
	for i, name := range names {
		shared[i] = [3]slot{noSlot, b.joinSide(left, name, spans[i], access), b.joinSide(right, name, spans[i], access)}
		sides := shared[i][1:]
		switch node.Str(tree.Jointype) {
		case "JOIN_LEFT":
			sides = sides[:1]
		case "JOIN_RIGHT":
			sides = sides[1:]
		}
		// An inner join's sides are equal, so the value is that of both.
		at, mark := b.local(facts.ColumnSymbol, name, facts.Span{}, owner), len(b.inputs)
		derivation := columns.Derivation{Expression: spans[i], Category: columns.CategoryDirect}
		for _, side := range slices.Backward(sides) {
			if side == noSlot {
				derivation.Status = columns.Unresolved
				continue
			}
			b.depend(side, columns.Value)
			b.out.Symbols[at].Namesake = side
		}
		derivation.Inputs = b.take(mark)
		b.derive(at, derivation)
		shared[i][0], joined.columns = at, append(joined.columns, column{name: name, slot: at})
	}
	b.surveyJoin(node, left, right, shared, spans)
	merged := namesOf(joined.columns)
	for _, c := range slices.Concat(left.columns, right.columns) {
		if !merged[c.name] {
			joined.columns = append(joined.columns, c)
		}
	}
	return joined
}

func namesOf(all []column) map[string]bool {
	names := make(map[string]bool, len(all))
	for _, c := range all {
		names[c.name] = true
	}
	return names
}

func (b *binder) joinColumns(node tree.Node, left, right *source) (names []string, spans []facts.Span, access facts.Access) {
	if names = node.Get(tree.UsingClause).Texts(); names != nil {
		token := b.tokenAfter(node.Get(tree.Rarg))
		for token < b.tokens.Len() && (b.usedUsing[token] || !b.tokens.Is(token, "using") || !b.tokens.Spells(token+2, names[0])) {
			token++
		}
		b.usedUsing[token] = true
		return names, b.listSpans(token, names), facts.Read
	}
	if !node.Has(tree.IsNatural) {
		return nil, nil, facts.Read
	}
	first, _ := node.Get(tree.Rarg).Extent()
	token := b.tokens.Index(first)
	for token > 0 && !b.tokens.Is(token, "natural") {
		token--
	}
	theirs := namesOf(right.columns)
	for _, c := range left.columns {
		if theirs[c.name] {
			names, spans = append(names, c.name), append(spans, b.tokens.Span(token))
		}
	}
	if len(openScopes([]*source{left, right})) > 0 {
		var candidates []string
		for _, c := range slices.Concat(left.columns, right.columns) {
			candidates = append(candidates, c.name)
		}
		b.gap(b.tokens.Span(token), "a natural join with a relation whose columns are not known", candidates...)
	}
	return names, spans, facts.ReadStar
}

func (b *binder) joinSide(side *source, name string, span facts.Span, access facts.Access) slot {
	mark := len(b.out.References)
	at := b.columnOf(side, name, span, columns.Join)
	for i := range b.out.References[mark:] {
		b.out.References[mark+i].Access = access
	}
	return at
}
