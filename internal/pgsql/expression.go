package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// traits are what has been met so far in the expression that makes one column.
type traits struct {
	window, aggregate, varies bool
	inferred, unresolved      bool
	// overWindow means that an aggregate is called over a window.
	overWindow bool
}

var maskingFunctions = []string{"count", "md5", "sha224", "sha256", "sha384", "sha512", "digest", "hmac", "crypt"}

func (t traits) derivation(value tree.Node, inputs []columns.Dependency) columns.Derivation {
	derivation := columns.Derivation{Inputs: inputs, Category: columns.CategoryExpression, Aggregates: t.overWindow}
	if value.Kind() == tree.FuncCall {
		derivation.Masks = slices.Contains(maskingFunctions, value.Get(tree.Funcname).Last().Text())
	}
	readsNothing := len(inputs) == 0 && !t.unresolved
	switch {
	case t.window:
		derivation.Category = columns.CategoryWindow
	case t.aggregate:
		derivation.Category = columns.CategoryAggregate
	case readsNothing && t.varies:
		derivation.Category = columns.CategoryRuntime
	case readsNothing:
		derivation.Category = columns.CategoryConstant
	case value.Kind() == tree.ColumnRef && len(inputs) <= 1:
		derivation.Category = columns.CategoryDirect
	case value.Kind() == tree.TypeCast:
		derivation.Category = columns.CategoryCast
	case value.Kind() == tree.CaseExpr:
		derivation.Category = columns.CategoryCase
	}
	if t.unresolved {
		derivation.Status = columns.Unresolved
	} else if t.inferred {
		derivation.Status = columns.Inferred
	}
	return derivation
}

// expression binds the names in node, and pushes each column with role, or with
// the role that it has inside node if role is Value.
func (b *binder) expression(node tree.Node, in *level, role columns.Role) {
	selecting := role.Then(columns.ValueSelection)
	switch node.Kind() {
	case tree.Absent, tree.String, tree.AConst:
	case tree.ColumnRef:
		b.columnRef(b.dottedOf(node), in, role)
	case tree.ParamRef:
		b.numberedParameter(node.Int(tree.Number), b.tokens.Span(b.tokenOf(node)), role)
	case tree.SQLValueFunction, tree.SetToDefault, tree.MergeSupportFunc:
		b.traits.varies = true
	case tree.FuncCall:
		b.call(node, in, role)
	case tree.JSONObjectAgg, tree.JSONArrayAgg:
		mark := len(b.inputs)
		b.expression(node.Get(tree.Arg), in, role)
		b.aggregation(node.Get(tree.Constructor), in, role, true, mark)
	case tree.GroupingFunc:
		b.traits.aggregate = true
		b.operands(node, in, role)
	case tree.SubLink:
		b.sublink(node, in, role)
	case tree.JSONArrayQueryConstructor:
		result := b.subquery(node.Get(tree.Query), in)
		b.dependOnScope(result, role)
		b.depend(result.slot, role.Then(columns.Rows))
	case tree.CaseExpr:
		b.expression(node.Get(tree.Arg), in, selecting)
		for arm := range node.Each(tree.Args) {
			b.expression(arm.Get(tree.Expr), in, selecting)
			b.expression(arm.Get(tree.Result), in, role)
		}
		b.expression(node.Get(tree.Defresult), in, role)
	case tree.CoalesceExpr:
		b.coalesce(node.Get(tree.Args), in, role)
	case tree.AExpr:
		b.expression(node.Get(tree.Lexpr), in, role)
		if node.Str(tree.KindField) == "AEXPR_NULLIF" {
			role = selecting
		}
		b.expression(node.Get(tree.Rexpr), in, role)
	case tree.TypeCast:
		b.cast(node, in, role)
	case tree.AIndirection:
		b.indirection(node, in, role)
	case tree.XMLExpr:
		b.surveyTags(node)
		b.operands(node, in, role)
	case tree.RowExpr:
		for argument := range node.Each(tree.Args) {
			if expanded, isStar := b.expandStar(argument, in); isStar {
				b.dependOnAll(b.inputsOf(expanded), role)
			} else {
				b.expression(argument, in, role)
			}
		}
	default:
		b.operands(node, in, role)
	}
}

// operands binds every expression below a node that has no rules of its own.
func (b *binder) operands(node tree.Node, in *level, role columns.Role) {
	for child := range node.Children() {
		if !child.Is(tree.TypeNameField) { // its modifiers look like columns
			b.expression(child, in, role)
		}
	}
}

// coalesce gives each argument but the last two roles: its being null picks the next.
func (b *binder) coalesce(arguments tree.Node, in *level, role columns.Role) {
	last := arguments.Last()
	for argument := range arguments.Children() {
		mark := len(b.inputs)
		b.expression(argument, in, role)
		if argument == last || role != columns.Value {
			continue
		}
		for _, input := range b.inputs[mark:] {
			if input.Role == columns.Value {
				b.depend(input.Source, columns.ValueSelection)
			}
		}
	}
}

func (b *binder) cast(node tree.Node, in *level, role columns.Role) {
	argument, target := node.Get(tree.Arg), node.Get(tree.TypeNameField)
	b.expression(argument, in, role)
	if row := b.typeName(target); row != nil && (argument.Kind() == tree.RowExpr || constantText(argument) != "") {
		b.byPosition(b.scopeOf(b.assetOnce(row)).columns, b.nameSpan(target))
	}
	if argument.Kind() == tree.AConst && target.Get(tree.Names).Last().Text() == "regclass" {
		b.namedInString(argument)
	}
}

// indirection binds subscripts and field selection. (t).x is the column t.x.
func (b *binder) indirection(node tree.Node, in *level, role columns.Role) {
	argument, steps := node.Get(tree.Arg), node.Get(tree.Indirection)
	if row := b.rowNamedBy(argument, in); row != nil && row.has(steps.First().Text()) {
		name := steps.First().Text()
		b.mentionSource(row, b.nameSpan(argument))
		b.columnOf(row, name, b.tokens.Span(b.seek(b.tokenOf(argument)+1, name)), role)
	} else if of := b.variableNamedBy(argument, in); of != nil && steps.First().Kind() == tree.String {
		token, field := b.tokenOf(argument), steps.First().Text()
		b.read(place{of, field}, b.tokens.Span(token), b.tokens.Span(b.seek(token+1, field)), role)
	} else {
		mark := len(b.inputs)
		b.expression(argument, in, role)
		b.pickResult(argument, steps.First().Text(), mark)
		b.fields(argument, steps, in)
	}
	b.expression(steps, in, role.Then(columns.ValueSelection))
}

// pickResult keeps, of the results that a call has pushed since mark, the one that is selected from it.
func (b *binder) pickResult(call tree.Node, name string, mark int) {
	if call.Kind() != tree.FuncCall {
		return
	}
	for _, callee := range b.callees(call) {
		if picked, present := callee.Column(name); present {
			b.inputs = b.inputs[:mark+len(slices.DeleteFunc(b.inputs[mark:], func(input columns.Dependency) bool {
				id := b.out.Symbols[input.Source].ID
				return id.Asset == callee.ID && id.Key != picked.Key
			}))]
		}
	}
}

// variableNamedBy returns the variable that an expression such as $1 or r is.
func (b *binder) variableNamedBy(node tree.Node, in *level) *variable {
	if number := node.Int(tree.Number); node.Kind() == tree.ParamRef && b.routine != nil && number > 0 && number <= len(b.routine.numbered) {
		return b.routine.numbered[number-1]
	}
	if fields := node.Get(tree.Fields); node.Kind() == tree.ColumnRef && fields.Len() == 1 && in.column("", fields.First().Text()) == nil {
		found, _ := b.placeOf(fields.First().Text())
		return found.variable
	}
	return nil
}

// compositeOf returns the composite type of a column, or of a cast.
func (b *binder) compositeOf(value tree.Node, in *level) *facts.Asset {
	if row := b.compositeNamed(b.declaredType(value, in)); row != nil {
		return row
	}
	return b.rowTypeOf(value)
}

func (b *binder) compositeNamed(declared string) *facts.Asset {
	if declared != "" && !isUsualType(declared) {
		parts := append([]string{""}, strings.Split(strings.TrimSuffix(declared, "[]"), ".")...)
		if found := b.find(parts[len(parts)-2], parts[len(parts)-1], loosely); found.defined() && len(found.asset.Columns) > 0 {
			return found.asset
		}
	}
	return nil
}

// fields refers to the attributes that are picked from a value, as far as its type is known.
func (b *binder) fields(value, steps tree.Node, in *level) {
	row, token := b.compositeOf(value, in), b.tokenAfter(value)
	if row == nil && value.Kind() == tree.FuncCall {
		result := b.resultOf(value, in)
		if row = result.row; row == nil && len(result.names) > 0 && !result.open {
			return // they are its own OUT parameters
		}
	}
	b.attributes(row, steps, token)
}

// attributes binds the names among some steps, which start at a token. row is nil if its type is not known.
func (b *binder) attributes(row *facts.Asset, steps tree.Node, token int) {
	for step := range steps.Children() {
		if step.Kind() != tree.String {
			continue
		}
		if token = b.seek(token, step.Text()); row == nil {
			b.gap(b.tokens.Span(token), "a field of a value whose type is not known", step.Text())
		} else {
			b.field(row, step.Text(), b.tokens.Span(token), facts.Read)
			row = nil
		}
	}
}

// field refers to an attribute of a table's or composite type's row.
func (b *binder) field(row *facts.Asset, name string, span facts.Span, access facts.Access) {
	if column, present := row.Column(name); present {
		b.refer(b.column(b.assetOnce(row), column.Key, name), span, access, columns.Verified)
	} else {
		b.refer(b.column(b.assetOnce(row), formerKey(row, name), name), span, access, columns.Unresolved)
	}
}

func (b *binder) sublink(node tree.Node, in *level, role columns.Role) {
	b.expression(node.Get(tree.Testexpr), in, role)
	result := b.subquery(node.Get(tree.Subselect), in)
	if node.Str(tree.SubLinkType) != "EXISTS_SUBLINK" {
		b.dependOnScope(result, role)
	}
	b.depend(result.slot, role.Then(columns.Rows))
}

func isSQLCMacro(node tree.Node, names ...string) bool {
	if node.Kind() != tree.FuncCall {
		return false
	}
	schema, local := qualified(node.Get(tree.Funcname))
	return schema == "sqlc" && slices.Contains(names, local)
}

func (b *binder) call(node tree.Node, in *level, role columns.Role) {
	if isSQLCMacro(node, "arg", "narg", "slice") {
		b.traits.varies = true
		return
	}
	schema, local := qualified(node.Get(tree.Funcname))
	function, isBuiltin := builtin.LookUpFunction(local)
	isBuiltin = isBuiltin && (schema == "" || schema == "pg_catalog")
	b.traits.varies = b.traits.varies || function.Varies || !isBuiltin

	outer := b.aggregating
	b.aggregating = outer || !node.Has(tree.Over) && (function.Aggregate || !isBuiltin && !b.callsPlainFunction(node))
	defer func() { b.aggregating = outer }()

	mark, arguments, argumentRole := len(b.inputs), node.Get(tree.Args), role
	if node.Has(tree.AggWithinGroup) {
		argumentRole = role.Then(columns.ValueSelection) // the values are those of the ORDER BY
	}
	b.arguments(node, in, argumentRole, isBuiltin)
	if first := arguments.First(); first.Kind() == tree.AConst && (local == "nextval" || local == "currval" || local == "setval") {
		b.namedInString(first)
	}
	if isBuiltin && (strings.HasPrefix(local, "pg_") || strings.HasPrefix(local, "has_") || local == "table_to_xml") && local != "pg_notify" {
		for argument := range arguments.Children() {
			if text := constantText(argument); text != "" {
				b.gap(b.tokens.Span(b.tokenOf(argument)), "a name in a string, for "+local, append(lex.Words(text), text)...)
			}
		}
	}
	if slices.Contains(sqlArguments, local) {
		for argument := range arguments.Children() {
			if words := lex.Words(template(argument)); slices.ContainsFunc(words, func(word string) bool {
				return word == "select" || word == "call" || word == "into" || word == "set" || word == "from"
			}) {
				b.gap(b.nameSpan(node), "SQL in a string that "+local+" runs", words...)
			}
		}
	}
	isAggregate := b.callRoutine(node, role, isBuiltin) || isBuiltin && function.Aggregate
	b.aggregation(node, in, role, isAggregate, mark)
}

// aggregation binds the clauses that an aggregate or window call may have.
// Its arguments have pushed their inputs since mark.
func (b *binder) aggregation(call tree.Node, in *level, role columns.Role, isAggregate bool, mark int) {
	over := call.Get(tree.Over)
	if !isAggregate && !over.Exists() && !call.Has(tree.AggStar) && !call.Has(tree.AggDistinct) && !call.Has(tree.AggFilter) && !call.Has(tree.AggOrder) {
		return
	}
	if ordering := len(b.inputs); call.Has(tree.AggWithinGroup) {
		b.expression(call.Get(tree.AggOrder), in, role)
		b.dependOnAll(b.inputs[ordering:], columns.Order)
	}
	if len(b.inputs) == mark && in != nil { // it only counts or numbers rows
		for _, s := range visible(in.sources) {
			for _, rows := range s.scopes {
				b.depend(rows.slot, role.Then(columns.Rows))
			}
		}
	}
	if !call.Has(tree.AggWithinGroup) {
		b.expression(call.Get(tree.AggOrder), in, role.Then(columns.Order))
	}
	b.expression(call.Get(tree.AggFilter), in, role.Then(columns.ValueSelection))
	if !over.Exists() {
		b.traits.aggregate = true
		return
	}
	b.traits.window, b.traits.overWindow = true, b.traits.overWindow || isAggregate
	b.dependOnAll(b.namedWindow(over.Str(tree.Name), in), role)
	b.window(over, in, role)
}

func (b *binder) window(definition tree.Node, in *level, role columns.Role) {
	b.dependOnAll(b.namedWindow(definition.Str(tree.Refname), in), role)
	b.expression(definition.Get(tree.PartitionClause), in, role.Then(columns.Partition))
	for _, field := range []tree.Field{tree.OrderClause, tree.StartOffset, tree.EndOffset} {
		b.expression(definition.Get(field), in, role.Then(columns.Order))
	}
}

func (b *binder) namedWindow(name string, in *level) []columns.Dependency {
	if in == nil || in.windows[name] == nil {
		return nil
	}
	named := in.windows[name]
	if !named.bound {
		named.bound = true
		mark := len(b.inputs)
		b.window(named.node, in, columns.Value)
		named.inputs = b.take(mark)
	}
	return named.inputs
}
