package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/tree"
)

// result is the columns that a function returns. With no names it returns a plain value.
type result struct {
	names []string
	// slots holds the function's own columns, if the workspace defines it. One may be noSlot.
	slots []slot
	// row is the table or composite type that the columns are those of, if there is one.
	row  *facts.Asset
	open bool
}

func (b *binder) resultOf(call tree.Node, in *level) result {
	if call.Kind() != tree.FuncCall {
		return result{open: call.Kind() != tree.SQLValueFunction}
	}
	schema, local := qualified(call.Get(tree.Funcname))
	if function, known := builtin.LookUpFunction(local); known && (schema == "" || schema == "pg_catalog") {
		first := call.Get(tree.Args).First()
		if !function.Open {
			return result{names: strings.Fields(function.Outputs)}
		}
		if row := b.compositeOf(first, in); row != nil {
			return result{names: columnNames(row), open: row.Open, row: row}
		}
		if b.declaredType(first, in) == "tsvector" || label(first) == "to_tsvector" || first.Get(tree.TypeNameField).Get(tree.Names).Last().Text() == "tsvector" {
			return result{names: strings.Fields("lexeme positions weights")}
		}
		return result{names: strings.Fields(function.Outputs), open: !b.hasBuiltinType(first, in)}
	}
	candidates := b.callees(call)
	if len(candidates) != 1 {
		return result{open: true}
	}
	function := candidates[0]
	detail, _ := function.Detail.(signature)
	found, layout := result{open: function.Open}, function
	if detail.row.Local != "" { // the row type may have changed since the function was made
		if row, alive := b.follow(detail.row); alive && len(row.Columns) == 0 && !row.Open {
			found.open = false // an enum or a domain
		} else if alive {
			found.row, found.open, layout = row, row.Open, row
		}
	}
	if !detail.scalar || found.row != nil {
		found.names = columnNames(layout)
	}
	for _, c := range layout.Columns {
		at := noSlot
		if own, present := function.ColumnByKey(c.Key); present {
			at = b.column(b.assetOnce(function), own.Key, own.Name)
		}
		found.slots = append(found.slots, at)
	}
	return found
}

func columnNames(asset *facts.Asset) (names []string) {
	for _, c := range asset.Columns {
		names = append(names, c.Name)
	}
	return names
}

// rowTypeOf returns the table or composite type that a value is cast to.
func (b *binder) rowTypeOf(value tree.Node) *facts.Asset {
	schema, local := qualified(value.Get(tree.TypeNameField).Get(tree.Names))
	if value.Kind() != tree.TypeCast || isBuiltinType(schema, local) {
		return nil
	}
	if found := b.find(schema, local, exactly); found.defined() && len(found.asset.Columns) > 0 {
		return found.asset
	}
	return nil
}

// hasBuiltinType reports whether a value is known not to be a row, or an array of rows.
func (b *binder) hasBuiltinType(value tree.Node, in *level) bool {
	switch value.Kind() {
	case tree.AConst:
		return true
	case tree.TypeCast:
		return isBuiltinType(qualified(value.Get(tree.TypeNameField).Get(tree.Names)))
	case tree.AArrayExpr:
		return b.hasBuiltinType(value.Get(tree.Elements).First(), in)
	case tree.FuncCall:
		_, local := qualified(value.Get(tree.Funcname))
		return strings.HasSuffix(local, "_to_array")
	case tree.ColumnRef:
		return isUsualType(b.declaredType(value, in))
	}
	return false
}

// declaredType returns the type of a value that is a stored column, or "".
func (b *binder) declaredType(value tree.Node, in *level) string {
	if value.Kind() != tree.ColumnRef {
		return ""
	}
	d := b.dottedOf(value)
	if c := in.column(d.qualifier, d.name); c != nil && c.key != "" {
		declared, _ := b.assets[c.owner].ColumnByKey(c.key)
		return declared.Type
	}
	return ""
}

// isUsualType reports whether a type, as typeText spells it, is built in.
func isUsualType(text string) bool {
	base, _, _ := strings.Cut(strings.TrimSuffix(text, "[]"), "(")
	return builtin.IsType(base) || slices.Contains(usualTypeNames, base)
}

// functionSource binds functions in FROM, which always see the items before them.
func (b *binder) functionSource(item tree.Node, in *level) *source {
	functions := item.Get(tree.Functions)
	name := label(functions.First().First())
	into := b.aliasedScope(item, functions, name)
	if item.Has(tree.Alias) {
		name = item.Get(tree.Alias).Str(tree.Aliasname)
	}
	var outputs []output
	for function := range functions.Children() {
		call, definitions := function.At(0), function.At(1)
		if item.Has(tree.Coldeflist) {
			definitions = item.Get(tree.Coldeflist)
		}
		if arguments := call.Get(tree.Args); label(call) == "unnest" && arguments.Len() > 1 {
			for argument := range arguments.Children() { // one column for each array
				element := b.item(argument, in)
				element.name, element.namesake, element.derivation.Category = "unnest", noSlot, columns.CategoryExpression
				outputs = append(outputs, element)
			}
			continue
		}
		scalarName := label(call)
		if functions.Len() == 1 {
			scalarName = name
		}
		outputs = append(outputs, b.functionOutputs(call, definitions, scalarName, len(into.aliases)-item.Int(tree.Ordinality), functions.Len() == 1, in)...)
	}
	mark := len(b.inputs)
	b.dependOnAll(b.inputsOf(outputs), columns.Rows)
	if item.Has(tree.Ordinality) {
		outputs = append(outputs, b.counter("ordinality", facts.Span{}, into))
	}
	b.emit(into, outputs)
	for _, item := range outputs {
		if item.attribute != 0 {
			if b.behind == nil {
				b.behind = map[slot]slot{}
			}
			b.behind[item.slot] = item.attribute - 1
			if into.starred == nil {
				into.starred = []*scope{b.scopeOf(b.out.Symbols[item.attribute-1].Parent)}
			}
		}
	}
	b.deriveRows(into, mark)
	return sourceOf(into, name)
}

// functionOutputs binds one function of a FROM item. aliases is how many columns
// the item's alias names; if the function is alone, those tell its width.
func (b *binder) functionOutputs(call, definitions tree.Node, scalarName string, aliases int, alone bool, in *level) (outputs []output) {
	value := b.item(call, in)
	value.namesake, value.derivation.Expression = noSlot, b.tokens.Range(b.tokenOf(call), b.tokens.Over(b.nameToken(call)+1))
	returns := b.resultOf(call, in)
	// Each column rests on the arguments, and on its own part of the function's result.
	arguments := slices.DeleteFunc(slices.Clone(value.derivation.Inputs), func(d columns.Dependency) bool { return slices.Contains(returns.slots, d.Source) })
	add := func(name string, definition facts.Span) {
		item := value
		item.name, item.definition = name, definition
		if position := len(outputs); position < len(returns.slots) && returns.slots[position] != noSlot {
			item.derivation.Inputs = append(slices.Clip(arguments), columns.Dependency{Source: returns.slots[position]})
			if len(returns.names) > 0 {
				item.namesake = returns.slots[position]
			}
		}
		if position := len(outputs); returns.row != nil && position < len(returns.row.Columns) {
			attribute := returns.row.Columns[position]
			item.attribute, item.keyed = b.column(b.assetOnce(returns.row), attribute.Key, attribute.Name)+1, strings.Contains(label(call), "populate_record")
		}
		outputs = append(outputs, item)
	}
	if definitions.Len() > 0 {
		returns.slots, returns.row = nil, nil
		for definition := range definitions.Children() {
			b.typeName(definition.Get(tree.TypeNameField))
			add(definition.Str(tree.Colname), b.nameSpan(definition))
			outputs[len(outputs)-1].keyed = strings.Contains(label(call), "record")
		}
		return outputs
	}
	for _, name := range returns.names {
		add(name, facts.Span{})
	}
	if len(returns.names) == 0 {
		add(scalarName, facts.Span{})
	}
	for returns.open && alone && len(outputs) < aliases {
		add("", facts.Span{})
	}
	if returns.open && (aliases <= 0 || len(returns.names) > 0) {
		outputs = append(outputs, b.unknownColumns(value.derivation.Expression, value.derivation.Inputs))
	}
	return outputs
}

// counter is a column that numbers the rows of a scope.
func (b *binder) counter(name string, definition facts.Span, of *scope) output {
	return output{name: name, definition: definition, namesake: noSlot, derivation: columns.Derivation{
		Inputs: []columns.Dependency{{Source: of.slot, Role: columns.Rows}}, Expression: definition, Category: columns.CategoryRuntime,
	}}
}

// documentTable binds XMLTABLE and JSON_TABLE, whose columns all come out of one document.
func (b *binder) documentTable(item tree.Node, in *level) *source {
	name := "xmltable"
	if item.Kind() == tree.JSONTable {
		name = "json_table"
	}
	into := b.aliasedScope(item, item, name)
	mark := len(b.inputs)
	for _, field := range []tree.Field{tree.Docexpr, tree.ContextItem, tree.Passing, tree.Rowexpr, tree.Namespaces} {
		b.expression(item.Get(field), in, columns.Value)
	}
	document := b.take(mark)

	var outputs []output
	var addColumns func(list tree.Node)
	addColumns = func(list tree.Node) {
		for definition := range list.Children() {
			columnName := definition.Str(tree.Colname) + definition.Str(tree.Name)
			switch span := b.nameSpan(definition); {
			case definition.Str(tree.Coltype) == "JTC_NESTED":
			case definition.Has(tree.ForOrdinality) || definition.Str(tree.Coltype) == "JTC_FOR_ORDINALITY":
				outputs = append(outputs, b.counter(columnName, span, into))
			default:
				b.dependOnAll(document, columns.Value)
				b.operands(definition, in, columns.Value)
				derivation := columns.Derivation{Inputs: b.take(mark), Expression: b.expressionSpan(definition), Category: columns.CategoryExpression}
				outputs = append(outputs, output{
					name: columnName, definition: span, namesake: noSlot, derivation: derivation, keyed: !definition.Has(tree.Pathspec) && !definition.Has(tree.Colexpr),
				})
			}
		}
		for definition := range list.Children() { // nested columns come after their siblings
			addColumns(definition.Get(tree.Columns))
		}
	}
	addColumns(item.Get(tree.Columns))
	b.emit(into, outputs)
	b.dependOnAll(document, columns.Rows)
	b.deriveRows(into, mark)
	return sourceOf(into, b.out.Symbols[into.slot].Name)
}
