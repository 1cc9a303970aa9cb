package pgsql

import (
	"maps"
	"regexp"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

func (w *walk) instructions(list []*script.Instruction) {
	for _, instruction := range list {
		if w.passed > w.stretch {
			return
		}
		w.instruction(instruction)
		w.dead = w.dead || instruction.Ends
	}
}

func (w *walk) instruction(i *script.Instruction) {
	switch i.Op {
	case script.OpBlock:
		w.block(i)
	case script.OpChoose:
		w.choose(i)
	case script.OpLoop:
		w.loop(i)
	case script.OpEvaluate:
		w.value(i.Values...)
	case script.OpAssign:
		text := someText
		if len(i.Values) == 1 && len(i.Others) == 0 {
			text = w.routine.templateOf(i.Values[0])
		}
		assigned := len(w.routine.assigned)
		if w.store(i, w.rowOrValue(i.Values)); len(w.routine.assigned) == assigned+1 {
			w.routine.noteTemplate(w.routine.assigned[assigned].version, text)
		}
	case script.OpRun:
		if i.Targets == nil && i.Dynamic == nil {
			w.run(i.Query, w.sql)
		} else {
			w.store(i, w.rows(i))
		}
	case script.OpOpen:
		result := w.rows(i)
		if cursor, _ := w.placeOf(i.Cursor[0].Text); cursor.variable != nil {
			cursor.result = result.scope
		}
	case script.OpReturn:
		switch {
		case i.Query != nil || i.Dynamic != nil:
			w.returnRow(w.rows(i).outputs(w))
		case i.Values != nil:
			mark := len(w.out.References)
			if w.returnRow(w.rowOrValue(i.Values).outputs(w)); w.tables != nil && i.Values[0] != nil && w.variableNamedBy(rootOf(i.Values[0].Parsed).Get(tree.TargetList).First().Get(tree.Val), nil) != nil {
				// A trigger hands its row back whatever columns that has.
				w.out.References = w.out.References[:mark+len(slices.DeleteFunc(w.out.References[mark:], func(r facts.Reference) bool { return r.Access == facts.ReadRow }))]
			}
		default:
			w.returnOutputs()
		}
	}
}

// yield is what an expression or query gives: the columns of a scope, or else one opaque value.
type yield struct {
	scope *scope
	value columns.Derivation
}

func (y yield) outputs(w *walk) []output {
	if y.scope != nil {
		return w.outputsOf(y.scope)
	}
	return []output{{namesake: noSlot, slot: noSlot, derivation: y.value}}
}

var notEstablished = yield{value: columns.Derivation{Category: columns.CategoryExpression, Status: columns.Unresolved}}

// value binds expressions, and returns them as one.
func (w *walk) value(fragments ...*script.Fragment) columns.Derivation {
	all := knownWhenRun
	for n, fragment := range fragments {
		one := notEstablished.value
		w.run(fragment, func(root tree.Node) {
			if targets := root.Get(tree.TargetList); targets.Len() == 1 && !root.Has(tree.FromClause) && !root.Has(tree.WhereClause) {
				one = w.item(targets.First().Get(tree.Val), w.tables).derivation
			} else {
				one = columns.Derivation{Inputs: w.inputsOf(w.outputsOf(w.queryOf(root))), Category: columns.CategoryExpression}
			}
		})
		if fragment != nil {
			one.Expression = fragment.Span()
		}
		if n > 0 {
			one.Inputs, one.Status, one.Category = slices.Concat(all.Inputs, one.Inputs), max(all.Status, one.Status), columns.CategoryExpression
		}
		all = one
	}
	return all
}

// rowOrValue is value, except that a bare record or ROW(…) keeps its fields apart.
func (w *walk) rowOrValue(fragments []*script.Fragment) (found yield) {
	if len(fragments) != 1 || fragments[0] == nil || fragments[0].Tree == nil || !w.active() {
		return yield{value: w.value(fragments...)}
	}
	root := fragments[0].Tree.Root()
	expression := root.Get(tree.TargetList).First().Get(tree.Val)
	bare, _ := w.placeOf(expression.Get(tree.Fields).Texts()...)
	switch {
	case root.Has(tree.FromClause):
	case expression.Kind() == tree.ColumnRef && bare.variable != nil && bare.field == "" && !bare.fromTrigger && len(bare.shapes)+len(bare.rows) > 0:
		w.run(fragments[0], func(tree.Node) {
			span := w.nameSpan(expression)
			w.refer(w.valueIn(w.routine.current, bare), span, facts.Read, columns.Verified)
			references := len(w.out.References)
			found.scope = w.rowOf(bare.variable, span).scopes[0]
			w.out.References = w.out.References[:references] // its fields are not named here
		})
	case expression.Kind() == tree.RowExpr:
		w.run(fragments[0], func(tree.Node) {
			found.scope = w.newScope(facts.QuerySymbol, "", facts.Span{})
			items := w.rowItems(expression.Get(tree.Args), &level{outer: w.tables}, true)
			for n := range items {
				items[n].name, items[n].definition, items[n].namesake = "f"+numberedName(n + 1)[1:], facts.Span{}, noSlot
			}
			w.emit(found.scope, items)
		})
	}
	if found.scope == nil {
		found.value = w.value(fragments...)
	}
	return found
}

// rows binds an instruction's query, EXECUTE or cursor.
func (w *walk) rows(i *script.Instruction) yield {
	found := notEstablished
	bind := func(root tree.Node) {
		if isQuery(root) {
			found.scope = w.queryOf(root)
		} else {
			w.sql(root)
		}
	}
	switch {
	case i.Query != nil:
		w.run(i.Query, bind)
	case i.Dynamic != nil:
		w.execute(i, bind)
	case i.Cursor != nil:
		w.cursor(i, &found)
	}
	return found
}

func (w *walk) cursor(i *script.Instruction, found *yield) {
	cursor, _ := w.placeOf(i.Cursor[0].Text)
	if cursor.variable == nil {
		w.value(i.Others...)
		return
	}
	w.mentionVariable(cursor, i.Cursor[0].Span, facts.Read)
	for n, argument := range i.Others {
		if value := w.value(argument); n < len(cursor.parameters) {
			w.derive(w.routine.first[place{variable: cursor.parameters[n]}], value)
		}
	}
	found.scope = cursor.result
}

func (w *walk) mentionVariable(of place, span facts.Span, access facts.Access) {
	if w.active() {
		w.refer(w.valueIn(w.routine.current, place{variable: of.variable}), span, access, columns.Verified)
	}
}

// execute binds the string of an EXECUTE if that is constant, and else leaves a gap.
func (w *walk) execute(i *script.Instruction, bind func(tree.Node)) {
	var arguments []*variable
	w.enterFrame("")
	for n, argument := range i.Dynamic.Using {
		arguments = append(arguments, w.declare(script.Name{Text: numberedName(n + 1)}, w.value(argument)))
	}
	w.leaveFrame()
	if i.Dynamic.Constant == nil {
		if w.value(i.Dynamic.Text); w.active() && i.Dynamic.Text != nil {
			w.dynamicGap(i.Span, w.routine.templateOf(i.Dynamic.Text))
		}
		return
	}
	numbered, method := w.routine.numbered, w.method
	w.routine.numbered, w.routine.hidden, w.method = arguments, true, "sql-literal"
	for _, statement := range i.Dynamic.Constant {
		diagnostics := len(w.out.Diagnostics)
		w.run(statement, bind)
		for n := range w.out.Diagnostics[diagnostics:] { // even its syntax is checked only when it runs
			w.out.Diagnostics[diagnostics+n].Severity = max(w.out.Diagnostics[diagnostics+n].Severity, facts.Warning)
		}
	}
	w.routine.numbered, w.routine.hidden, w.method = numbered, false, method
}

func (w *walk) targetOf(target script.Dotted) (found place, name, field facts.Span) {
	parts := make([]string, len(target))
	for n, part := range target {
		parts[n] = part.Text
	}
	found, rest := w.placeOf(parts...)
	if len(parts) == 1 && w.reaches(parts[0]) {
		w.suggestVariables()
	}
	if name = target[len(target)-1-rest].Span; rest > 0 {
		field = target[len(target)-rest].Span
	}
	return found, name, field
}

// store puts what was yielded into an instruction's targets.
func (w *walk) store(i *script.Instruction, from yield) {
	outputs := from.outputs(w)
	for n, target := range i.Targets {
		to, name, field := w.targetOf(target)
		if to.variable == nil {
			continue
		}
		value := notEstablished.value
		if len(outputs) > 0 {
			value = outputs[min(n, len(outputs)-1)].derivation
		}
		if to.field != "" {
			w.storeField(to, value, field)
		} else if w.set(to, value); len(i.Targets) == 1 {
			w.storeRow(to.variable, from)
		}
		w.mentionVariable(to, name, facts.Write)
	}
}

func (w *walk) storeField(to place, value columns.Derivation, span facts.Span) {
	to.opaque = to.opaque || len(to.shapes)+len(to.rows) == 0
	if w.set(to, value); !w.active() {
		return
	}
	// What a trigger puts into NEW is written to its table.
	for _, stored := range w.checkField(to, span, facts.Write) {
		if table := w.out.Symbols[stored].Parent; to.fromTrigger && to.name == "new" && slices.Contains(w.rewritable, table) {
			enclosing, own := w.begin("ASSIGN", table), value
			own.Inputs = slices.DeleteFunc(slices.Clone(value.Inputs), func(input columns.Dependency) bool {
				from := w.out.Symbols[input.Source].Parent // each run has the row of one table
				return from != table && slices.ContainsFunc(to.rows, func(row *scope) bool { return row.slot == from })
			})
			w.derive(stored, own)
			w.operation = enclosing
		}
	}
}

// storeRow gives a record a query's columns by name, and a row variable by position.
func (w *walk) storeRow(v *variable, from yield) {
	if from.scope == nil {
		v.opaque = true
		return
	}
	if len(v.rows) == 0 && !v.record {
		return
	}
	fields := from.scope.columns
	if v.record {
		v.shapes = append(v.shapes, from.scope)
	} else {
		fields = fields[:min(from.scope.positional, v.rows[0].positional)]
	}
	whole := columns.Derivation{Inputs: []columns.Dependency{{Source: from.scope.slot, Role: columns.Rows}}, Category: columns.CategoryExpression}
	if from.scope.open {
		whole.Inputs, whole.Status = append(whole.Inputs, columns.Dependency{Source: w.wildcard(from.scope)}), columns.Unresolved
	}
	last := &w.out.Derivations[len(w.out.Derivations)-1] // that of the variable as a whole
	last.Inputs, last.Category, last.Status = whole.Inputs, whole.Category, whole.Status
	for n, c := range fields {
		name := c.name
		if !v.record {
			name = v.rows[0].columns[n].name
		}
		source := w.slotOf(c)
		at := w.set(place{v, name}, columns.Derivation{Inputs: []columns.Dependency{{Source: source}, whole.Inputs[0]}, Category: columns.CategoryDirect})
		if v.record {
			w.out.Symbols[at].Namesake = source
		}
	}
}

func (w *walk) block(i *script.Instruction) {
	w.enterFrame(i.Label)
	for _, declared := range i.Variables {
		w.declaration(declared)
	}
	entry, log := maps.Clone(w.routine.current), len(w.routine.assigned)
	probing := w.probing
	w.probing = probing || len(i.Arms) > 0
	w.instructions(i.Steps)
	w.probing = probing
	if len(i.Arms) > 0 {
		// A handler may start after any of the block's assignments.
		paths, start := w.livePath(nil), []values{entry}
		for _, made := range w.routine.assigned[log:] {
			for n := 1; ; n++ {
				if n == len(start) {
					start = append(start, maps.Clone(entry))
				}
				if start[n][made.place] == entry[made.place] {
					start[n][made.place] = made.version
					break
				}
			}
		}
		w.joinPaths(start, nil)
		w.branches(i.Arms, paths, nil)
	}
	w.leaveFrame()
}

func (w *walk) declaration(declared script.Variable) {
	switch declared.Suffix {
	case "alias":
		if original, _, _ := w.targetOf(declared.Type); original.variable != nil {
			w.routine.frame.variables[declared.Text] = original.variable
		}
		return
	case "cursor":
		cursor := w.declare(w.ownName(declared.Name), knownWhenRun)
		w.enterFrame(declared.Text)
		for _, parameter := range declared.Parameters {
			cursor.parameters = append(cursor.parameters, w.declare(w.ownName(parameter), knownWhenRun))
		}
		w.run(declared.Initial, func(root tree.Node) { cursor.result = w.queryOf(root) })
		w.leaveFrame()
		return
	}
	initial := columns.Derivation{Category: columns.CategoryConstant}
	if declared.Initial != nil || w.stretch > 0 {
		initial = w.value(declared.Initial)
	}
	typed := &variable{}
	w.declaredType(typed, declared)
	text := w.routine.templateOf(declared.Initial)
	v := w.declare(w.ownName(declared.Name), initial)
	if w.routine.noteTemplate(w.routine.current[place{variable: v}], text); declared.Suffix == "" && len(declared.Type) == 1 {
		v.template = templateOfType(declared.Type[0].Text)
	}
	v.rows, v.record, v.opaque = typed.rows, typed.record, declared.Initial != nil || w.stretch > 0
}

// ownName leaves a variable's definition to the step whose stretch it is in.
func (w *walk) ownName(name script.Name) script.Name {
	if !w.active() {
		name.Span = facts.Span{}
	}
	return name
}

func (w *walk) declaredType(v *variable, declared script.Variable) {
	parts := append(script.Dotted{{}, {}}, declared.Type...)
	last := len(parts) - 1
	if declared.Suffix == "type" {
		if other, _, _ := w.targetOf(declared.Type); other.variable == nil && last > 2 && w.active() {
			table := w.mention(w.find(parts[last-2].Text, parts[last-1].Text, loosely), parts[last-1].Span, facts.Read, false)
			mark := len(w.inputs)
			w.columnOf(sourceOf(w.scopeOf(table), ""), parts[last].Text, parts[last].Span, columns.Value)
			w.inputs = w.inputs[:mark]
		}
		return
	}
	found := w.typeVariable(v, parts[last-1].Text, parts[last].Text)
	if declared.Suffix == "[" {
		v.rows = nil
	}
	if found.asset != nil && w.active() && (declared.Suffix == "rowtype" || !found.missing || found.former != nil) {
		w.mention(found, parts[last].Span, facts.Read, false)
	}
}

func (w *walk) livePath(paths []values) []values {
	if w.dead {
		return paths
	}
	return append(paths, w.routine.current)
}

// branches runs each arm from the current state, and joins the paths that go on.
func (w *walk) branches(arms []script.Arm, paths []values, tests []columns.Dependency) {
	entry, outerTests, probing := w.routine.current, w.tests, w.probing
	for _, arm := range arms {
		w.routine.current, w.dead = maps.Clone(entry), false
		if arm.Test != nil {
			tests = slices.Concat(tests, w.value(arm.Test).Inputs)
			w.probing = w.probing || asksCatalog.MatchString(arm.Test.SQL)
		}
		w.tests = slices.Concat(outerTests, tests)
		w.instructions(arm.Steps)
		paths = w.livePath(paths)
	}
	w.routine.current, w.tests, w.probing, w.dead = entry, outerTests, probing, len(paths) == 0
	w.joinPaths(paths, tests)
}

var asksCatalog = regexp.MustCompile(`(?i)\b(information_schema|pg_[a-z]+|to_reg[a-z]+)\b`)

func (w *walk) choose(i *script.Instruction) {
	var paths []values
	if len(i.Arms) > 0 && i.Arms[len(i.Arms)-1].Test != nil {
		paths = []values{w.routine.current} // no arm may run at all
	}
	w.branches(i.Arms, paths, w.value(i.Others...).Inputs)
}

// loop gives each place that its body assigns one version at its head, which
// the value before the loop and every assignment in it flow into.
func (w *walk) loop(i *script.Instruction) {
	from := yield{value: w.value(i.Values...)}
	if i.Values == nil {
		from = w.rows(i)
	}
	w.enterFrame(i.Label)
	if i.Declares {
		w.declare(w.ownName(i.Targets[0][0]), knownWhenRun).record = i.Cursor != nil
	}
	heads := values{}
	i.Each(func(inner *script.Instruction, _ bool) {
		for _, target := range inner.Targets {
			to, _, _ := w.targetOf(target)
			if _, known := heads[to]; to.variable == nil || known {
				continue
			}
			before := w.valueIn(w.routine.current, to)
			heads[to] = w.version(to)
			w.routine.current[to] = heads[to]
			w.flowInto(heads[to], before, nil)
		}
	})
	log, outerTests, atHead := len(w.routine.assigned), w.tests, maps.Clone(w.routine.current)
	if i.Targets != nil {
		w.store(i, from)
	} else {
		w.tests = slices.Concat(outerTests, w.value(i.Others...).Inputs)
	}
	w.instructions(i.Steps)
	for _, made := range w.routine.assigned[log:] {
		if head, known := heads[made.place]; known {
			w.flowInto(head, made.version, w.tests[len(outerTests):])
		}
	}
	// A record keeps the fields of its last row.
	for p, version := range w.routine.current {
		if _, known := heads[p]; !known && p.field != "" {
			atHead[p] = version
		}
	}
	w.routine.current, w.tests, w.dead = atHead, outerTests, false
	w.leaveFrame()
}
