package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// What a routine stores from its parameters comes from its callers. The two
// meet at a column of the routine, "$1" for its first parameter. A result does
// not go that way, as it would then seem to come from every call's arguments.

func (b *binder) parameterColumn(routine *facts.Asset, position int) slot {
	name := numberedName(position + 1)
	return b.column(b.assetOnce(routine), columns.Key(name), name)
}

// storesRows reports whether a body may write a table, itself or through a procedure. body may be nil.
func storesRows(body *script.Body, statement tree.Node) (found bool) {
	check := func(root tree.Node) {
		found = found || operationKinds[root.Kind()] != "" || root.Kind() == tree.CallStmt
		for node := range root.Descendants() {
			found = found || operationKinds[node.Kind()] != ""
		}
	}
	if check(statement.Get(tree.SQLBody)); body != nil {
		body.Each(func(instruction *script.Instruction, _ bool) {
			for _, fragment := range instruction.Statements() {
				check(rootOf(fragment.Parsed))
			}
		})
	}
	return found
}

// position returns which parameter the nth argument of a call is for, or -1.
func (s signature) position(argument tree.Node, n int) int {
	names := strings.Split(s.parameters, "\x00")
	if argument.Kind() == tree.NamedArgExpr {
		return slices.Index(names, argument.Str(tree.Name))
	}
	return min(n, len(names)-2)
}

// arguments binds those of a call and, if the callee stores rows, hands them to its parameters.
func (b *binder) arguments(call tree.Node, in *level, role columns.Role, isBuiltin bool) {
	var storing []*facts.Asset
	if !isBuiltin {
		callees := b.callees(call)
		b.relationArguments(call, callees)
		storing = slices.DeleteFunc(callees, func(callee *facts.Asset) bool {
			detail, _ := callee.Detail.(signature)
			return !detail.stores
		})
	}
	if len(storing) == 0 {
		b.expression(call.Get(tree.Args), in, role)
		return
	}
	n := 0
	for argument := range call.Each(tree.Args) {
		mark := len(b.inputs)
		b.expression(argument, in, columns.Value)
		passed := columns.Derivation{Inputs: b.take(mark), Expression: b.expressionSpan(argument), Category: columns.CategoryExpression}
		if b.dependOnAll(passed.Inputs, role); len(storing) > 1 {
			passed.Status = columns.Inferred
		}
		for _, callee := range storing {
			if position := callee.Detail.(signature).position(argument, n); position >= 0 && len(passed.Inputs) > 0 {
				enclosing := b.begin("CALL", b.assetOnce(callee))
				b.derive(b.parameterColumn(callee, position), passed)
				b.operation = enclosing
			}
		}
		n++
	}
}

// relationArguments binds the strings that are passed as a regclass, and leaves a gap for a name that is put together.
func (b *binder) relationArguments(call tree.Node, callees []*facts.Asset) {
	for _, callee := range callees {
		detail, _ := callee.Detail.(signature)
		if !strings.Contains(detail.types, "regclass") {
			continue
		}
		for n, argument := range slices.Collect(call.Each(tree.Args)) {
			if position := detail.position(argument, n); position < 0 || strings.Split(detail.types, "\x00")[position] != "regclass" {
				continue
			}
			if argument.Kind() == tree.NamedArgExpr {
				argument = argument.Get(tree.Arg)
			}
			if argument.Kind() == tree.AConst {
				b.namedInString(argument)
			} else if argument.Kind() != tree.TypeCast || argument.Get(tree.Arg).Kind() != tree.AConst {
				b.gap(b.nameSpan(call), "a call that picks its relation at run time", facts.AnyAsset)
			}
		}
	}
}

// storeParameters makes each parameter an input of the stored columns that it reaches.
func (w *walk) storeParameters(routine *facts.Asset) {
	sortByTarget(w.out.Derivations)
	ends := func(at slot) bool { return w.out.Physical(at) || slices.Contains(w.passedIn, at) }
	for i, derivation := range w.out.Derivations {
		target := w.out.Symbols[derivation.Target].ID
		if target.Asset == "" || target.Asset == routine.ID || i > 0 && w.out.Derivations[i-1].Target == derivation.Target {
			continue
		}
		inputs, _ := w.out.Derivations.Collapse(derivation.Target, ends)
		for _, input := range inputs {
			if position := slices.Index(w.passedIn, input.Source); position >= 0 {
				column := w.parameterColumn(routine, position)
				w.refer(column, facts.Span{}, facts.ReadStar, columns.Verified)
				w.out.Derivations[i].Inputs = append(slices.Clip(w.out.Derivations[i].Inputs), columns.Dependency{Source: column, Role: input.Role})
			}
		}
	}
}

// receiveOutputs assigns a procedure's OUT parameters to the variables that a CALL passes for them.
func (w *walk) receiveOutputs(call tree.Node) {
	for _, callee := range w.callees(call) {
		detail, known := callee.Detail.(signature)
		n := 0
		for argument := range call.Each(tree.Args) {
			position, value := detail.position(argument, n), argument
			if n++; argument.Kind() == tree.NamedArgExpr {
				value = argument.Get(tree.Arg)
			}
			to := w.variableNamedBy(value, nil)
			if !known || to == nil || position < 0 || detail.modes[position] != 'o' {
				continue
			}
			output := callee.Columns[strings.Count(detail.modes[:position], "o")]
			source := w.column(w.assetOnce(callee), output.Key, output.Name)
			w.refer(source, facts.Span{}, facts.ReadStar, columns.Verified)
			w.set(place{variable: to}, columns.Derivation{Inputs: []columns.Dependency{{Source: source}}, Category: columns.CategoryDirect})
			to.opaque = true
		}
	}
}
