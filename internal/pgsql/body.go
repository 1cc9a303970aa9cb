package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// within binds a fragment of a body as if it were the statement, and then moves
// all that it found to the fragment's place.
func (b *binder) within(fragment *script.Fragment, bind func(root tree.Node)) {
	if fragment == nil {
		return
	}
	outerTokens, outerParsed, outerUsing, before := b.tokens, b.parsed, b.usedUsing, b.out
	b.tokens, b.parsed, b.usedUsing = lex.Tokens{}, fragment.Parsed, map[int]bool{}
	b.tokens.Reset(fragment.SQL)
	defined := len(b.defined)
	if b.survey != nil {
		outer := b.survey.place
		b.survey.place = fragment.Place
		defer func() { b.survey.place = outer }()
	}
	if fragment.Tree != nil {
		bind(fragment.Tree.Root())
	} else if fragment.Problem != nil {
		b.traits.unresolved = true
		b.reportProblem(fragment.Problem)
		b.gap(fragment.Problem.Span, "a statement that could not be parsed", lex.Words(fragment.SQL)...)
	}
	b.tokens, b.parsed, b.usedUsing = outerTokens, outerParsed, outerUsing

	move := func(span *facts.Span) {
		if *span != (facts.Span{}) {
			*span = facts.Span{Start: fragment.Place(span.Start), End: fragment.Place(span.End)}
		}
	}
	slices.Sort(b.defined[defined:])
	b.defined = b.defined[:defined+len(slices.Compact(b.defined[defined:]))]
	for _, at := range b.defined[defined:] {
		move(&b.out.Symbols[at].Definition)
	}
	for i := len(before.References); i < len(b.out.References); i++ {
		move(&b.out.References[i].Span)
	}
	for i := len(before.Derivations); i < len(b.out.Derivations); i++ {
		move(&b.out.Derivations[i].Expression)
	}
	for i := len(before.Deletions); i < len(b.out.Deletions); i++ {
		move(&b.out.Deletions[i].Span)
	}
	for i := len(before.Gaps); i < len(b.out.Gaps); i++ {
		move(&b.out.Gaps[i].Span)
	}
	for i := len(before.Diagnostics); i < len(b.out.Diagnostics); i++ {
		move(&b.out.Diagnostics[i].Span)
	}
}

// body binds the body of a function, or a stretch of a DO block.
func (b *binder) body(node tree.Node) {
	var function *facts.Asset
	current := !b.undone
	if node.Kind() == tree.CreateFunctionStmt {
		alive, altered := false, SearchPath("")
		if standing := b.env.Holders(definitionID(b.id)); len(standing) > 0 {
			function, alive = standing[0].Asset, true
		} else {
			function, alive = b.follow(b.routineOutline().Name)
		}
		if function != nil {
			b.out.Subject = b.asset(function)
			detail, _ := function.Detail.(signature)
			current, altered = current && alive && detail.definition == b.id, detail.path
			// It returns that row's columns by position.
			if row, alive := b.follow(detail.row); alive && detail.row.Local != "" {
				b.byPosition(b.scopeOf(b.asset(row)).columns, b.nameSpan(node.Get(tree.ReturnType)))
			}
		}
		b.searchPath = cmp.Or(altered, pathOfRoutine(node, b.searchPath))
	}
	if b.parsed.Body != nil {
		b.code(node, function)
	} else if language, definition := script.Language(node); language != "c" && language != "internal" {
		b.gap(b.tokens.Span(b.tokenOf(definition)), "code in "+language+", which is not analysed", lex.Words(definition.Str(tree.Arg)+definition.Get(tree.Arg).First().Text())...)
	}
	// PostgreSQL checks the names in such a body only when it runs, and a replaced one never will.
	b.out.Diagnostics = slices.DeleteFunc(b.out.Diagnostics, func(d facts.Diagnostic) bool { return !current && d.Code != facts.Syntax })
	for i := range b.out.Diagnostics {
		if d := &b.out.Diagnostics[i]; d.Code != facts.Syntax {
			d.Severity = max(d.Severity, facts.Warning)
		}
	}
}

// follow returns what became of the asset that had a name, and whether it is still there.
func (b *binder) follow(name facts.Name) (asset *facts.Asset, alive bool) {
	for seen := map[facts.Name]bool{}; !seen[name]; name = asset.Name {
		seen[name] = true
		answers := b.answers(name, exactly)
		if len(answers) != 1 || asset != nil && answers[0].Asset.ID != asset.ID {
			break
		}
		if asset = answers[0].Asset; !answers[0].Gone {
			return b.found(answers[0], columns.Verified).asset, true
		}
	}
	return asset, false
}

// pathOfRoutine returns the search path of a function's SET option.
func pathOfRoutine(node tree.Node, otherwise SearchPath) SearchPath {
	for option := range node.Each(tree.Options) {
		if path, sets := searchPathSetBy(option.Get(tree.Arg)); sets {
			return path
		}
	}
	return otherwise
}

// walk is the state of going through a body's instructions.
type walk struct {
	*binder
	// result holds the columns that the function returns.
	result  *scope
	outputs []*variable
	// passedIn holds the first version of each parameter that a call passes.
	passedIn []slot
	// rewritable holds the tables for which what the trigger puts into NEW is stored.
	rewritable []slot
	// tables holds a trigger's transition tables.
	tables *level
	// tests are the conditions under which the current instruction runs.
	tests []columns.Dependency
	// dead means that the current path has returned.
	dead bool
	// passed counts the DDL statements of a DO block so far, each of which is a step of its own.
	passed int
	// probing means that a test around the instruction asks the catalog what exists.
	probing bool
}

// code binds a body in SQL or PL/pgSQL. function is nil for a DO block.
func (b *binder) code(node tree.Node, function *facts.Asset) {
	body := b.parsed.Body
	if node.Has(tree.SQLBody) {
		body = &script.Body{}
	}
	b.routine = &routineState{body: body, current: values{}, first: map[place]slot{}, last: map[place]uint16{}}
	b.storesSQL = true
	w := walk{binder: b, result: &scope{slot: noSlot}}
	if function != nil {
		b.method = "sql-procedure-body"
		b.begin("ASSIGN", b.asset(function))
		w.result = b.scopeOf(b.asset(function))
		w.result.fixed = true
		b.enterFrame(node.Get(tree.Funcname).Last().Text())
		w.parameters(node)
	} else {
		b.begin("ASSIGN")
		b.enterFrame("")
	}
	switch {
	case node.Has(tree.SQLBody):
		w.atomic(node.Get(tree.SQLBody))
	case body.Procedural:
		w.specialVariables(node)
		w.instructions(body.Steps)
		w.returnOutputs()
	default:
		for i, instruction := range body.Steps {
			w.run(instruction.Query, func(root tree.Node) { w.statementOfFunction(root, i == len(body.Steps)-1) })
		}
	}
	if body.Problem != nil && b.stretch == 0 {
		b.reportProblem(body.Problem)
		b.gap(body.Problem.Span, "a body that could not be read to its end", lex.Words(b.tokens.Text)...)
	}
	if function != nil {
		w.storeParameters(function)
	}
	b.carrySources()
}

func (w *walk) parameters(node tree.Node) {
	token := w.tokens.Find(0, "(")
	for parameter := range parametersOf(node).Children() {
		// A name comes right before its type, or before its mode.
		name := script.Name{Text: parameter.Str(tree.Name), Span: w.tokens.Span(w.tokenOf(parameter.Get(tree.ArgType)))}
		if name.Text != "" {
			token = w.seek(token+1, name.Text)
			name.Span, token = w.tokens.Span(token), max(token, w.tokenOf(parameter.Get(tree.ArgType)))
		}
		position := len(w.routine.numbered) + 1
		passed := isInput(parameter) || node.Has(tree.IsProcedure)
		if !isInput(parameter) && !w.routine.body.Procedural {
			if passed {
				w.passedIn = append(w.passedIn, noSlot)
			}
			continue
		}
		if name.Text == "" {
			name.Text = numberedName(position)
		}
		initial := knownWhenRun
		if parameter.Has(tree.Defexpr) {
			initial.Inputs = w.item(parameter.Get(tree.Defexpr), nil).derivation.Inputs
		}
		v := w.declare(name, initial)
		if passed {
			w.passedIn = append(w.passedIn, w.routine.first[place{variable: v}])
		}
		w.routine.frame.variables[numberedName(position)], w.routine.numbered = v, append(w.routine.numbered, v)
		if isOutput(parameter) {
			w.outputs = append(w.outputs, v)
		}
		typeName := parameter.Get(tree.ArgType)
		if v.template = templateOfType(typeText(typeName)); typeText(typeName) == "regclass" && !parameter.Has(tree.Defexpr) {
			w.routine.noteTemplate(w.routine.first[place{variable: v}], givenRelation)
		}
		if schema, local := qualified(typeName.Get(tree.Names)); !typeName.Has(tree.ArrayBounds) {
			w.typeVariable(v, schema, local)
		}
	}
}

// typeVariable makes a variable a row of a table or composite type, if the name is one.
func (w *walk) typeVariable(v *variable, schema, local string) meaning {
	if v.record = local == "record"; v.record || isBuiltinType(schema, local) {
		return meaning{missing: true}
	}
	found := w.find(schema, local, loosely)
	if !found.missing && (len(found.asset.Columns) > 0 || found.asset.Open) {
		v.rows = []*scope{w.scopeOf(w.asset(found.asset))}
	}
	return found
}

// specialVariables declares what PL/pgSQL gives every body, and what it gives a trigger's.
func (w *walk) specialVariables(node tree.Node) {
	names := []string{"found", "sqlstate", "sqlerrm"}
	_, returns := qualified(node.Get(tree.ReturnType).Get(tree.Names))
	if strings.HasSuffix(returns, "trigger") {
		names = append(names, "new", "old", "tg_name", "tg_when", "tg_level", "tg_op", "tg_relid", "tg_relname",
			"tg_table_name", "tg_table_schema", "tg_nargs", "tg_argv", "tg_event", "tg_tag")
	}
	if strings.HasPrefix(returns, "any") {
		names = append(names, "$0")
	}
	lower := strings.ToLower(w.tokens.Text)
	for _, name := range names {
		if strings.Contains(lower, name) && w.routine.frame.variables[name] == nil {
			w.declare(script.Name{Text: name}, knownWhenRun)
		}
	}
	if returns != "trigger" {
		return
	}
	var rows []*scope
	w.tables = &level{ctes: map[string]*scope{}}
	for _, fired := range w.triggersOf(w.routine.frame.label) {
		row := w.scopeOf(w.asset(fired.table))
		if !fired.after {
			w.rewritable = append(w.rewritable, row.slot)
		}
		if !slices.ContainsFunc(rows, func(s *scope) bool { return s.slot == row.slot }) {
			rows = append(rows, row)
		}
		for name := range strings.FieldsFuncSeq(fired.transitions, func(r rune) bool { return r == 0 }) {
			if other := w.tables.ctes[name]; other != nil && other.slot != row.slot {
				row = w.anyOf(name, other, row)
			}
			w.tables.ctes[name] = row
		}
	}
	for _, name := range []string{"new", "old"} {
		if v := w.routine.frame.variables[name]; v != nil {
			v.rows, v.fromTrigger = rows, true
		}
	}
}

// anyOf returns a relation that may be either of two.
func (w *walk) anyOf(name string, a, b *scope) *scope {
	either := w.newScope(facts.QuerySymbol, name, facts.Span{})
	either.open, either.behind = true, []*scope{a, b}
	return either
}

type firing struct {
	table       *facts.Asset
	transitions string
	after       bool
}

// triggersOf returns the tables that run a function, in the final state.
func (b *binder) triggersOf(function string) (found []firing) {
	for _, declared := range b.env.Declared(facts.Name{Space: facts.Trigger, Local: function}) {
		written := declared.Asset.Detail.(triggerOutline)
		for _, schema := range written.path.candidates(written.schema) {
			table, alive := b.follow(facts.Name{Schema: schema, Local: written.table})
			if table == nil {
				continue
			}
			// Another script's triggers cannot be looked up, and are taken to last.
			trigger, stands := b.follow(partKey(table, kindTrigger, written.name))
			if trigger == nil && declared.Origin == plugin.Elsewhere || stands && trigger.Detail == any(triggerDetail{function}) {
				if alive {
					found = append(found, firing{b.found(plugin.Answer{Asset: table, Origin: plugin.Elsewhere}, columns.Verified).asset, written.transitions, written.after})
				}
			}
			break
		}
	}
	return found
}

// atomic binds a body in standard SQL, which is part of the statement's own tree.
func (w *walk) atomic(body tree.Node) {
	statements := body.First()
	if body.Kind() != tree.List {
		w.statementOfFunction(body, true)
		return
	}
	for statement := range statements.Children() {
		w.statementOfFunction(statement, statement == statements.Last())
	}
}

// statementOfFunction binds a statement of an SQL function. The last one gives the result.
func (w *walk) statementOfFunction(root tree.Node, last bool) {
	switch {
	case root.Kind() == tree.ReturnStmt:
		item := w.item(root.Get(tree.Returnval), nil)
		item.derivation.Expression = w.expressionSpan(root.Get(tree.Returnval))
		w.returnRow([]output{item})
	case last && isQuery(root):
		w.returnRow(w.outputsOf(w.queryOf(root)))
	default:
		w.sql(root)
	}
}

func isQuery(root tree.Node) bool {
	return operationKinds[root.Kind()] != "" || root.Kind() == tree.SelectStmt && !intoClause(root).Exists()
}

// isDDL reports whether a statement in a DO block is a step of its own.
func isDDL(fragment *script.Fragment) bool {
	root := rootOf(fragment.Parsed)
	return root.Exists() && !isQuery(root) && root.Kind() != tree.CallStmt && root.Kind() != tree.DoStmt
}

// run binds a statement of the body, unless it is another step's.
func (w *walk) run(fragment *script.Fragment, bind func(root tree.Node)) {
	if fragment != nil && w.out.Subject == noSlot && isDDL(fragment) {
		w.passed++
	} else if w.active() {
		diagnostics := len(w.out.Diagnostics)
		if w.within(fragment, bind); w.probing {
			w.out.Diagnostics = slices.Concat(w.out.Diagnostics[:diagnostics], slices.DeleteFunc(w.out.Diagnostics[diagnostics:], isAboutNames))
		}
	}
}

func isAboutNames(d facts.Diagnostic) bool {
	return d.Code == facts.UnresolvedColumn || d.Code == facts.UnresolvedRelation
}

// active reports whether the walk is in the step's own stretch of the body.
func (w *walk) active() bool { return w.passed == w.stretch }

// queryOf binds a query, and returns its outputs.
func (w *walk) queryOf(root tree.Node) *scope {
	result := w.newScope(facts.ResultSymbol, "", facts.Span{})
	enclosing := w.operation
	if root.Kind() == tree.SelectStmt {
		w.begin("SELECT")
	}
	w.query(root, w.tables, result)
	w.operation = enclosing
	return result
}

// sql binds a statement whose result is not used. What a function creates or
// alters counts only for the rest of that function.
func (w *walk) sql(root tree.Node) {
	if path, sets := searchPathSetBy(root); sets {
		w.searchPath = path
	}
	if isQuery(root) {
		w.queryOf(root)
		return
	}
	outer, before, operation := w.task, w.out, w.operation
	w.id += columns.AssetID("\x00" + numberedName(len(w.out.References)))
	switch root.Kind() {
	case tree.DoStmt, tree.CreateFunctionStmt:
		w.gap(w.tokens.Span(0), "code within code, which is not analysed", lex.Words(w.tokens.Text)...)
	default:
		w.statement(root)
	}
	for i := len(before.References); i < len(w.out.References) && root.Kind() != tree.CallStmt; i++ {
		if reference := &w.out.References[i]; reference.Access == facts.Mention && w.out.Physical(reference.Symbol) && root.Kind() != tree.DropStmt {
			reference.Access = facts.Write
		}
	}
	if w.task, w.operation = outer, operation; root.Kind() == tree.CallStmt {
		w.receiveOutputs(root.Get(tree.Funccall))
	}
	w.out.Subject, w.out.Effects, w.out.Deletions, w.out.Notes = before.Subject, before.Effects, before.Deletions, before.Notes
}

// outputsOf returns a query's columns as values to pass on.
func (w *walk) outputsOf(result *scope) (outputs []output) {
	pass := func(at slot) output {
		inputs := []columns.Dependency{{Source: at}, {Source: result.slot, Role: columns.Rows}}
		return output{namesake: at, slot: noSlot, derivation: columns.Derivation{Inputs: inputs, Category: columns.CategoryDirect}}
	}
	for _, c := range result.columns[:result.positional] {
		outputs = append(outputs, pass(w.slotOf(c)))
	}
	if result.open {
		rest := pass(w.wildcard(result))
		for _, c := range result.columns[result.positional:] {
			rest.derivation.Inputs = append(rest.derivation.Inputs, columns.Dependency{Source: w.slotOf(c)})
		}
		rest.open, rest.derivation.Category, rest.derivation.Status = result, columns.CategoryWildcard, columns.Unresolved
		outputs = append(outputs, rest)
	}
	return outputs
}

// returnRow sends values to the function's result. One value for several columns is a row, and may reach any.
func (w *walk) returnRow(outputs []output) {
	if w.result.slot == noSlot || len(w.result.columns) == 0 || len(outputs) == 0 {
		return
	}
	for i := range outputs {
		mark := len(w.inputs)
		w.dependOnAll(outputs[i].derivation.Inputs, columns.Value)
		w.dependOnAll(w.tests, columns.ValueSelection)
		outputs[i].derivation.Inputs = w.take(mark)
	}
	if len(w.result.columns) == 1 && len(outputs) > 1 {
		outputs = []output{{derivation: columns.Derivation{Inputs: w.inputsOf(outputs), Category: columns.CategoryExpression}}}
	}
	if len(outputs) == 1 {
		outputs = slices.Repeat(outputs, len(w.result.columns))
	}
	enclosing := w.operation
	w.operation, w.result.open, w.result.positional = 0, false, len(w.result.columns)
	w.emit(w.result, outputs)
	w.operation = enclosing
	w.result.branch++
}

// returnOutputs returns the OUT parameters as they stand.
func (w *walk) returnOutputs() {
	var outputs []output
	for _, v := range w.outputs {
		mark, references := len(w.inputs), len(w.out.References)
		w.read(place{variable: v}, facts.Span{}, facts.Span{}, columns.Value)
		w.out.References = w.out.References[:references]
		outputs = append(outputs, output{derivation: columns.Derivation{Inputs: w.take(mark), Category: columns.CategoryDirect}})
	}
	if !w.dead {
		w.returnRow(outputs)
	}
}

// carrySources makes the tables behind a variable inputs of each write that reads it.
func (b *binder) carrySources() {
	sortByTarget(b.out.Derivations)
	for i, derivation := range b.out.Derivations {
		if !b.out.Physical(derivation.Target) || i > 0 && b.out.Derivations[i-1].Target == derivation.Target {
			continue
		}
		inputs, _ := b.out.Derivations.Collapse(derivation.Target, b.out.Physical)
		for _, same := range b.out.Derivations.Of(derivation.Target) {
			b.operation = same.Operation
			for _, input := range inputs {
				b.reads(b.physical[b.out.Symbols[input.Source].ID.Whole()])
			}
		}
	}
}
