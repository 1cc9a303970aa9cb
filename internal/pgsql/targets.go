package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// output is one item of a select list, with stars expanded.
type output struct {
	name       string
	definition facts.Span
	derivation columns.Derivation
	// namesake is the column that it passes on under the same name.
	namesake slot
	// starred is the source of the star that it comes from.
	starred *source
	// open is set when it stands for the unlisted columns of that scope.
	open *scope
	// attribute is one more than the attribute of a row type that it stands for.
	attribute slot
	// slot is the column that it defines, once it is emitted.
	slot slot
	// unnamed means that it is an expression with no alias.
	unnamed bool
	// keyed means that its name may pick its value out of a document.
	keyed bool
}

func (b *binder) targets(list tree.Node, in *level) []output {
	outputs := b.outputs.take(list.Len())
	outer := b.clause
	b.clause = facts.InSelect
	for target := range list.Children() {
		value, first := target.Get(tree.Val), b.tokenOf(target)
		if expanded, isStar := b.expandStar(value, in); isStar {
			if len(outputs) == 0 {
				outputs = expanded
			} else {
				outputs = append(outputs, expanded...)
			}
			continue
		}
		item := b.item(value, in)
		end := b.itemEnd(first)
		switch item.name = target.Str(tree.Name); {
		case item.name != "":
			if end--; item.namesake != noSlot && item.name != b.out.Symbols[item.namesake].Name {
				item.namesake = noSlot
			}
			if item.definition = b.tokens.Span(end); b.tokens.Is(end-1, "as") {
				end--
			}
		case value.Kind() == tree.ColumnRef:
			item.name, item.definition = label(value), b.nameSpan(value)
		default:
			item.name, item.definition = label(value), b.tokens.Span(first)
		}
		item.derivation.Expression, item.unnamed = b.tokens.Range(first, end), !target.Has(tree.Name)
		outputs = append(outputs, item)
	}
	b.clause = outer
	return outputs
}

// rowItems binds the items of a VALUES row or a ROW(…), where a star expands too.
func (b *binder) rowItems(list tree.Node, in *level, withSpans bool) (items []output) {
	for value := range list.Children() {
		if expanded, isStar := b.expandStar(value, in); isStar {
			items = append(items, expanded...)
			continue
		}
		item := b.item(value, in)
		if withSpans {
			item.derivation.Expression = b.expressionSpan(value)
		}
		items = append(items, item)
	}
	return items
}

// item binds an expression that makes one column.
func (b *binder) item(value tree.Node, in *level) output {
	outer, mark := b.traits, len(b.inputs)
	b.traits = traits{}
	item := output{namesake: noSlot, slot: noSlot}
	if value.Kind() == tree.ColumnRef {
		item.namesake = b.columnRef(b.dottedOf(value), in, columns.Value)
	} else {
		b.expression(value, in, columns.Value)
	}
	item.derivation = b.traits.derivation(value, b.take(mark))
	b.traits = outer
	return item
}

// expandStar expands *, t.* and (expression).*.
func (b *binder) expandStar(value tree.Node, in *level) (outputs []output, isStar bool) {
	var d dotted
	switch {
	case value.Kind() == tree.ColumnRef && value.Get(tree.Fields).Last().Kind() == tree.AStar:
		d = b.dottedOf(value)
	case value.Kind() == tree.AIndirection && value.Get(tree.Indirection).Last().Kind() == tree.AStar:
		return b.expandComposite(value, in), true
	case isSQLCMacro(value, "embed"):
		d = dotted{qualifier: value.Get(tree.Args).First().Get(tree.Fields).Last().Text(), token: b.nameToken(value.Get(tree.Args).First()) + 2}
	default:
		return nil, false
	}
	sources := visible(in.sources)
	if d.qualifier != "" {
		from := b.qualifier(d, in)
		if from == nil {
			return []output{b.unknownColumns(b.tokens.Span(d.token), nil)}, true
		}
		sources = []*source{from}
	}
	return b.expand(sources, b.tokens.Span(d.token), b.tokens.Range(b.tokenOf(value), d.token+1)), true
}

// maxOutputs is PostgreSQL's limit on a query's columns. Stars could else double them at each level.
const maxOutputs = 1664

func (b *binder) expand(sources []*source, star, expression facts.Span) (outputs []output) {
	count := 0
	for _, s := range sources {
		count += len(s.columns)
	}
	if count > maxOutputs {
		b.report(star, facts.Warning, facts.NotAnalysed, "this star has more than the %d columns that PostgreSQL allows, and is not analysed", maxOutputs)
		b.gap(star, "a star with too many columns", facts.AnyName)
		return []output{b.unknownColumns(star, nil)}
	}
	outputs = b.outputs.take(count + 1)
	add := func(item output, from slot, category columns.Category, status columns.Status) {
		b.refer(from, star, facts.ReadStar, columns.Verified)
		mark := len(b.inputs)
		b.depend(from, columns.Value)
		item.definition, item.slot = star, noSlot
		item.derivation = columns.Derivation{Inputs: b.take(mark), Expression: expression, Category: category, Status: status}
		outputs = append(outputs, item)
	}
	for _, s := range sources {
		for _, c := range s.columns {
			at := b.slotOf(c)
			b.noteUse(s, at)
			add(output{name: c.name, namesake: at, starred: s}, at, columns.CategoryDirect, columns.Verified)
		}
		for _, open := range openScopes([]*source{s}) {
			add(output{namesake: noSlot, starred: s, open: open}, b.wildcard(open), columns.CategoryWildcard, columns.Unresolved)
		}
	}
	return outputs
}

// expandComposite expands (value).*, whose columns are known if the value is a row of the query.
func (b *binder) expandComposite(value tree.Node, in *level) []output {
	argument, span := value.Get(tree.Arg), b.expressionSpan(value)
	last := b.tokenAfter(argument)
	for last < b.tokens.Len() && (!b.tokens.Is(last, "*") || !b.tokens.Is(last-1, ".") || b.tokens.Is(last-2, "*") || b.tokens.IsName(last-2) && value.Get(tree.Indirection).Len() == 1) {
		last++
	}
	star := b.tokens.Span(last)
	if first := b.tokens.Index(span.Start); span.End < star.End { // the bracket around the value leaves no node
		span = b.tokens.Range(first-1, last+1)
	}
	if row := b.rowNamedBy(argument, in); row != nil && value.Get(tree.Indirection).Len() == 1 {
		b.mentionSource(row, b.nameSpan(argument))
		return b.expand([]*source{row}, star, span)
	}
	if record := b.variableNamedBy(argument, in); record != nil && value.Get(tree.Indirection).Len() == 1 {
		return b.expand([]*source{b.rowOf(record, star)}, star, span)
	}
	item := b.item(argument, in)
	if value.Get(tree.Indirection).Len() != 1 {
		return []output{b.unknownColumns(star, item.derivation.Inputs)}
	}
	var outputs []output
	result := b.resultOf(argument, in)
	if row := b.compositeOf(argument, in); row != nil {
		result.names, result.open, result.row = columnNames(row), row.Open, row
	}
	item.namesake = noSlot
	for _, name := range result.names {
		item.name, item.definition, item.derivation.Expression = name, star, span
		if outputs = append(outputs, item); result.row != nil {
			b.field(result.row, name, star, facts.ReadStar)
		}
	}
	if result.open || len(result.names) == 0 {
		outputs = append(outputs, b.unknownColumns(star, item.derivation.Inputs))
	}
	return outputs
}

// rowNamedBy returns the FROM item that an expression such as t or t.* is the whole row of.
func (b *binder) rowNamedBy(node tree.Node, in *level) *source {
	if node.Kind() != tree.ColumnRef {
		return nil
	}
	d := b.dottedOf(node)
	if d.star {
		return in.source(d.schema, d.qualifier)
	}
	if d.qualifier != "" || in.column("", d.name) != nil {
		return nil
	}
	return in.source("", d.name)
}

// unknownColumns stands for any number of columns made from inputs.
func (b *binder) unknownColumns(span facts.Span, inputs []columns.Dependency) output {
	open := b.newScope(facts.QuerySymbol, "", facts.Span{})
	open.open, open.arguments = true, inputs
	return output{
		definition: span, namesake: noSlot, slot: noSlot, open: open,
		derivation: columns.Derivation{Inputs: inputs, Expression: span, Category: columns.CategoryWildcard, Status: columns.Unresolved},
	}
}

// emit sends outputs into a scope: as its columns, or by position into those it has.
func (b *binder) emit(into *scope, outputs []output) {
	b.surveyOutputs(into, outputs)
	if !into.fixed {
		if into.columns == nil {
			into.columns = b.columns.take(len(outputs))
		}
		into.columns, into.labels = slices.Grow(into.columns, len(outputs)), slices.Grow(into.labels, len(outputs))
	}
	adrift := false // an unexpanded star has made the positions unknown
	for position := range outputs {
		item := &outputs[position]
		item.derivation.Ordinal, item.derivation.Branch = int32(position), into.branch
		item.slot = noSlot
		if item.starred != nil && (position == 0 || outputs[position-1].starred != item.starred) {
			into.starred = append(into.starred, item.starred.scopes...)
		}
		switch {
		case !into.fixed && item.open == nil:
			item.slot = b.addColumn(into, item.name, item.definition, item.namesake)
			b.derive(item.slot, item.derivation)
		case !into.fixed:
			b.openUp(into, item)
		case !adrift && item.open == nil && position < into.positional:
			b.derive(b.slotOf(into.columns[position]), item.derivation)
		default:
			// Any of the remaining columns may get this value.
			item.derivation.Status = columns.Unresolved
			for _, c := range into.columns[min(position, into.positional):] {
				if !adrift {
					b.derive(b.slotOf(c), columns.Derivation{
						Inputs:     b.inputsOf(outputs[position:]),
						Expression: item.derivation.Expression, Category: columns.CategoryWildcard, Status: columns.Unresolved, Branch: into.branch,
					})
				}
			}
			if adrift = true; into.open {
				b.derive(b.wildcard(into), item.derivation)
			}
		}
	}
}

func (b *binder) inputsOf(outputs []output) []columns.Dependency {
	mark := len(b.inputs)
	for _, item := range outputs {
		b.dependOnAll(item.derivation.Inputs, columns.Value)
	}
	return b.take(mark)
}

// openUp adds an unexpanded star to a scope. Aliases that are left over name some of its columns.
func (b *binder) openUp(into *scope, star *output) {
	for !into.open && len(into.columns) < len(into.aliases) {
		b.derive(b.addColumn(into, "", star.definition, noSlot), star.derivation)
	}
	into.open, into.behind = true, append(into.behind, star.open)
	b.derive(b.wildcard(into), star.derivation)
}

// label returns the name that PostgreSQL gives an output with no alias.
func label(value tree.Node) string {
	if name, _ := labelOf(value); name != "" {
		return name
	}
	return "?column?"
}

// labelOf also says whether the name is strong: a cast or CASE names its result only if nothing inside does.
func labelOf(value tree.Node) (name string, strong bool) {
	lastName := func(list tree.Field) {
		for part := range value.Each(list) {
			if part.Kind() == tree.String {
				name = part.Text()
			}
		}
	}
	enum := func(field tree.Field, prefix, suffix string) string {
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(value.Str(field), prefix), suffix))
	}
	switch kind := value.Kind(); kind {
	case tree.ColumnRef:
		lastName(tree.Fields)
	case tree.AIndirection:
		if lastName(tree.Indirection); name == "" {
			return labelOf(value.Get(tree.Arg))
		}
	case tree.FuncCall:
		lastName(tree.Funcname)
	case tree.AExpr:
		if value.Str(tree.KindField) == "AEXPR_NULLIF" {
			name = "nullif"
		}
	case tree.TypeCast:
		if name, strong = labelOf(value.Get(tree.Arg)); !strong {
			return value.Get(tree.TypeNameField).Get(tree.Names).Last().Text(), false
		}
	case tree.CaseExpr:
		if name, strong = labelOf(value.Get(tree.Defresult)); !strong {
			return "case", false
		}
	case tree.CollateClause:
		return labelOf(value.Get(tree.Arg))
	case tree.SubLink:
		name = subqueryLabel(value)
	case tree.MinMaxExpr, tree.XMLExpr:
		if name = enum(tree.Op, "IS_", ""); name == "document" {
			name = ""
		}
	case tree.SQLValueFunction:
		name = enum(tree.Op, "SVFOP_", "_N")
	case tree.JSONFuncExpr:
		name = enum(tree.Op, "", "_OP")
	default:
		name = fixedLabels[kind]
	}
	return name, name != ""
}

var fixedLabels = map[tree.Kind]string{
	tree.AArrayExpr: "array", tree.RowExpr: "row", tree.CoalesceExpr: "coalesce", tree.GroupingFunc: "grouping",
	tree.MergeSupportFunc: "merge_action", tree.XMLSerialize: "xmlserialize",
	tree.JSONParseExpr: "json", tree.JSONScalarExpr: "json_scalar", tree.JSONSerializeExpr: "json_serialize",
	tree.JSONObjectConstructor: "json_object", tree.JSONArrayConstructor: "json_array", tree.JSONArrayQueryConstructor: "json_array",
	tree.JSONObjectAgg: "json_objectagg", tree.JSONArrayAgg: "json_arrayagg",
}

func subqueryLabel(link tree.Node) string {
	switch link.Str(tree.SubLinkType) {
	case "EXISTS_SUBLINK":
		return "exists"
	case "ARRAY_SUBLINK":
		return "array"
	case "EXPR_SUBLINK":
		query := link.Get(tree.Subselect)
		for query.Has(tree.Larg) {
			query = query.Get(tree.Larg)
		}
		first := query.Get(tree.TargetList).First()
		switch {
		case query.Has(tree.ValuesLists):
			return "column1"
		case first.Has(tree.Name):
			return first.Str(tree.Name)
		default:
			return label(first.Get(tree.Val))
		}
	default:
		return ""
	}
}
