package pgsql

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

type slot = columns.Slot

const noSlot = columns.NoSlot

// binder holds the state of binding one step.
type binder struct {
	task
	env plugin.Env
	out facts.Facts

	tokens   lex.Tokens
	tokensOf *script.Parsed // the steps of one statement share its tokens

	physical map[columns.ID]slot
	assets   map[slot]*facts.Asset
	// changed holds the step's own effects so far, which env does not know yet.
	changed map[facts.Name]plugin.Answer
	// usedUsing marks the USING tokens that a join has claimed.
	usedUsing map[int]bool

	// inputs is a stack of the dependencies of the expressions being bound.
	inputs  []columns.Dependency
	arena   []columns.Dependency
	outputs scratch[output]
	columns scratch[column]
	traits  traits
	clause  facts.Clause
	// operation indexes the innermost operation in out.
	operation uint16
	// storesSQL means that the database keeps the text, so it holds no driver's parameters.
	storesSQL bool

	// behind holds the attribute of a row type that a function's column stands for. Naming the one names the other.
	behind map[slot]slot
	// groupingKeys are holds on the primary keys that let a query select columns that it does not group by.
	groupingKeys []facts.Hold
	// aggregating means that the expression being bound may be within an aggregate call.
	aggregating bool

	// routine is set inside a body, and method says how its operations come to run.
	routine *routineState
	method  string
	// defined logs the symbols that get a definition, so that those of a fragment can be moved to its place.
	defined []slot

	// probe is set while a name is completed, and survey while a statement is rewritten.
	probe  *probe
	survey *survey
}

// scratch lends short lists that are needed only until the binder is reset.
type scratch[T any] []T

// take returns an empty list with room for count items.
func (s *scratch[T]) take(count int) []T {
	const most = 2048
	if len(*s)+count > cap(*s) {
		*s = make([]T, 0, max(count, min(2*cap(*s), most)))
	}
	start := len(*s)
	*s = (*s)[:start+count]
	return (*s)[start:start:len(*s)]
}

var binders = sync.Pool{New: func() any { return newBinder() }}

func newBinder() *binder {
	return &binder{
		physical: map[columns.ID]slot{}, assets: map[slot]*facts.Asset{},
		changed: map[facts.Name]plugin.Answer{}, usedUsing: map[int]bool{},
	}
}

// Bind implements plugin.Binder.
func (t *task) Bind(text string, env plugin.Env) *facts.Facts {
	b := binders.Get().(*binder)
	b.reset(t, text, env)
	b.bind()
	found := b.finish()
	binders.Put(b)
	return found
}

func (b *binder) bind() {
	if b.overruled() {
		return
	}
	if b.fragment == nil {
		b.do()
	} else {
		b.withinBlock()
	}
	b.noteDrift()
}

func (b *binder) do() {
	switch b.job {
	case jobBroken:
		b.broken()
	case jobConstraint:
		b.constraint(b.node)
	case jobPublished:
		b.published(b.node)
	case jobBody:
		b.body(b.node)
	case jobVariable:
		b.gap(b.tokens.Span(0), "a psql variable that may hold SQL", lex.Words(b.tokens.Text)...)
	case jobStatement:
		b.statement(b.node)
	}
	if b.runsResult {
		b.dynamicGap(b.tokens.Span(0), template(b.node.Get(tree.TargetList).First().Get(tree.Val)))
	}
	if b.uncertain && slices.ContainsFunc(b.out.Deletions, func(d facts.Deletion) bool { return d.Loss != facts.Typing }) {
		b.out.Effects, b.out.Opaque = nil, true // what it takes away may well stay
	}
	if b.conditional {
		// Its test or handler is most likely there because a name may be missing.
		b.out.Diagnostics = slices.DeleteFunc(b.out.Diagnostics, isAboutNames)
		for i := range b.out.Deletions {
			b.out.Deletions[i].Conditional = true
		}
	}
}

// withinBlock binds DDL that is inside a DO block, whose variables it may read.
func (b *binder) withinBlock() {
	b.routine = &routineState{body: b.parsed.Body, current: values{}, first: map[place]slot{}, last: map[place]uint16{}}
	b.enterFrame("")
	if created := createdBy(b.node, b.searchPath); created.kind == facts.Table && b.node.Kind() != tree.CreateStmt {
		b.parsed.Body.Each(func(instruction *script.Instruction, _ bool) {
			for _, declared := range instruction.Variables {
				b.declare(script.Name{Text: declared.Text}, knownWhenRun)
			}
			for _, target := range instruction.Targets {
				b.declare(script.Name{Text: target[0].Text}, knownWhenRun)
			}
		})
	}
	b.within(b.fragment, func(tree.Node) { b.do() })
}

func (b *binder) reset(t *task, text string, env plugin.Env) {
	if b.tokensOf != t.parsed {
		b.tokens.Reset(text)
	}
	clear(b.physical)
	clear(b.assets)
	clear(b.changed)
	clear(b.usedUsing)
	*b = binder{
		task: *t, env: env, tokens: b.tokens, tokensOf: t.parsed,
		physical: b.physical, assets: b.assets, changed: b.changed, usedUsing: b.usedUsing,
		inputs: b.inputs[:0], arena: b.arena[:0], defined: b.defined[:0], outputs: b.outputs[:0], columns: b.columns[:0],
		out: facts.Facts{Subject: noSlot, Symbols: b.out.Symbols[:0], References: b.out.References[:0], Derivations: b.out.Derivations[:0]},
	}
}

// finish copies the facts out of the binder's reused memory, at their exact size.
func (b *binder) finish() *facts.Facts {
	found := b.out
	found.Symbols, found.References, found.Derivations = exact(found.Symbols), exact(found.References), exact(found.Derivations)
	sortByTarget(found.Derivations)
	inputs := make([]columns.Dependency, 0, len(b.arena))
	for i := range found.Derivations {
		start := len(inputs)
		inputs = append(inputs, found.Derivations[i].Inputs...)
		found.Derivations[i].Inputs = inputs[start:len(inputs):len(inputs)]
	}
	return &found
}

func sortByTarget(derivations columns.Derivations) {
	slices.SortStableFunc(derivations, func(x, y columns.Derivation) int { return cmp.Compare(x.Target, y.Target) })
}

func exact[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return slices.Clone(items)
}

func (b *binder) statement(node tree.Node) {
	if created := createdBy(node, b.searchPath); created.kind != "" {
		b.create(node, created)
		return
	}
	if !isQuery(node) {
		b.argumentTypes(node)
	}
	switch node.Kind() {
	case tree.SelectStmt, tree.InsertStmt, tree.UpdateStmt, tree.DeleteStmt, tree.MergeStmt:
		b.bareQuery(node, nil)
	case tree.ExplainStmt, tree.PrepareStmt, tree.DeclareCursorStmt:
		if query := node.Get(tree.Query); query.Kind() == tree.CreateTableAsStmt {
			b.bareQuery(query.Get(tree.Query), nil)
		} else {
			b.bareQuery(query, nil)
		}
	case tree.CopyStmt:
		b.copyRows(node)
	case tree.AlterTableStmt:
		b.alterTable(node)
	case tree.RenameStmt, tree.AlterObjectSchemaStmt:
		b.rename(node)
	case tree.DropStmt:
		b.drop(node)
	case tree.IndexStmt, tree.CreateTrigStmt, tree.CreatePolicyStmt, tree.RuleStmt, tree.CreateStatsStmt, tree.AlterPolicyStmt:
		b.part(node)
	case tree.CreateFunctionStmt, tree.DefineStmt:
		if isRoutine(node) {
			b.createRoutine(node)
		} else {
			b.utility(node)
		}
	case tree.AlterFunctionStmt:
		b.alterRoutine(node)
	case tree.CallStmt:
		b.begin("SELECT")
		b.call(node.Get(tree.Funccall), nil, columns.Value)
	case tree.CreatePublicationStmt, tree.AlterPublicationStmt:
		b.publication(node)
	case tree.CommentStmt:
		b.comment(node)
	default:
		b.utility(node)
	}
}

func (b *binder) symbol(s facts.Symbol) slot {
	b.out.Symbols = append(b.out.Symbols, s)
	return slot(len(b.out.Symbols) - 1)
}

// local adds a symbol that exists only in this statement.
func (b *binder) local(kind facts.SymbolKind, name string, definition facts.Span, parent slot) slot {
	at := b.symbol(facts.Symbol{Kind: kind, Name: name, Parent: parent, Namesake: noSlot})
	b.defineAt(at, definition)
	return at
}

func (b *binder) defineAt(at slot, definition facts.Span) {
	b.out.Symbols[at].Definition, b.defined = definition, append(b.defined, at)
}

// asset returns the symbol of an asset.
func (b *binder) asset(asset *facts.Asset) slot {
	id := columns.ID{Asset: asset.ID}
	at, known := b.physical[id]
	if !known {
		at = b.symbol(facts.Symbol{ID: id, Kind: facts.AssetSymbol, Name: asset.Name.String(), Parent: noSlot, Namesake: noSlot})
		b.physical[id] = at
	}
	b.assets[at] = asset
	return at
}

// column returns the symbol of an asset's column or wildcard.
func (b *binder) column(owner slot, key columns.Key, name string) slot {
	id := columns.ID{Asset: b.out.Symbols[owner].ID.Asset, Key: key}
	at, known := b.physical[id]
	if !known {
		kind := facts.ColumnSymbol
		if key == columns.Wildcard {
			kind = facts.WildcardSymbol
		}
		at = b.symbol(facts.Symbol{ID: id, Kind: kind, Name: name, Parent: owner, Namesake: noSlot})
		b.physical[id] = at
	}
	return at
}

// define makes asset the subject of the step.
func (b *binder) define(asset *facts.Asset, at facts.Span) slot {
	b.out.Subject = b.asset(asset)
	b.defineAt(b.out.Subject, at)
	return b.out.Subject
}

func (b *binder) refer(to slot, span facts.Span, access facts.Access, status columns.Status) {
	b.out.References = append(b.out.References, facts.Reference{
		Span: span, Symbol: to, Operation: b.operation, Clause: b.clause, Access: access, Status: status,
	})
	if attribute, stands := b.behind[to]; stands && access != facts.ReadRow {
		b.refer(attribute, span, access, status)
	}
}

// in binds something within a clause.
func (b *binder) in(clause facts.Clause, bind func()) {
	outer := b.clause
	b.clause = clause
	bind()
	b.clause = outer
}

// begin starts an operation, and returns the one to go back to after it.
func (b *binder) begin(kind string, outputs ...slot) (outer uint16) {
	outer, b.operation = b.operation, uint16(len(b.out.Operations))
	b.out.Operations = append(b.out.Operations, facts.Operation{Kind: kind, Method: b.method, Outputs: outputs})
	return outer
}

// reads notes an input of the current operation.
func (b *binder) reads(asset slot) {
	if int(b.operation) < len(b.out.Operations) {
		if operation := &b.out.Operations[b.operation]; !slices.Contains(operation.Inputs, asset) {
			operation.Inputs = append(operation.Inputs, asset)
		}
	}
}

func (b *binder) depend(on slot, role columns.Role) {
	b.inputs = append(b.inputs, columns.Dependency{Source: on, Role: role})
}

// dependOnAll repeats the inputs of another expression, as seen through role.
func (b *binder) dependOnAll(inputs []columns.Dependency, role columns.Role) {
	for _, input := range inputs {
		b.depend(input.Source, role.Then(input.Role))
	}
}

// take pops the inputs pushed since mark, without repeats.
func (b *binder) take(mark int) []columns.Dependency {
	inputs := b.inputs[mark:]
	if len(inputs) > 1 {
		slices.SortFunc(inputs, func(x, y columns.Dependency) int {
			return cmp.Or(cmp.Compare(x.Role, y.Role), cmp.Compare(x.Source, y.Source))
		})
	}
	start := len(b.arena)
	b.arena, b.inputs = append(b.arena, slices.Compact(inputs)...), b.inputs[:mark]
	return b.arena[start:len(b.arena):len(b.arena)]
}

func (b *binder) derive(target slot, derivation columns.Derivation) {
	derivation.Target, derivation.Operation = target, b.operation
	b.out.Derivations = append(b.out.Derivations, derivation)
}

// report adds a diagnostic, unless it is about text that a placeholder stands for.
func (b *binder) report(span facts.Span, severity facts.Severity, code facts.Code, format string, arguments ...any) {
	if code == facts.Syntax || code == facts.NotAnalysed || !b.inHole(span) {
		b.out.Diagnostics = append(b.out.Diagnostics, facts.Diagnostic{Span: span, Severity: severity, Code: code, Message: fmt.Sprintf(format, arguments...)})
	}
}

func (b *binder) inHole(span facts.Span) bool {
	return slices.ContainsFunc(b.parsed.Holes, func(hole facts.Span) bool { return hole.Start <= span.End && span.Start <= hole.End })
}

func (b *binder) gap(span facts.Span, reason string, names ...string) {
	b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: span, Reason: reason, Names: names})
}

// publish makes the asset's name stand for it from now on.
func (b *binder) publish(asset *facts.Asset) { b.effect(asset.Name, asset, false) }

// retire ends the asset's claim to its name.
func (b *binder) retire(asset *facts.Asset) { b.effect(asset.Name, asset, true) }

func (b *binder) effect(name facts.Name, asset *facts.Asset, gone bool) {
	b.changed[name] = plugin.Answer{Asset: asset, Gone: gone}
	if name.Space != facts.SinkTable { // its sink would make it again
		b.out.Effects = append(b.out.Effects, facts.Effect{Name: name, Asset: asset, Gone: gone})
	}
}

// holdsSince returns what PostgreSQL records as the dependencies of the text
// that was bound since there were mark references.
func (b *binder) holdsSince(mark int, hold facts.Hold) (holds []facts.Hold) {
	seen := map[slot]bool{}
	for _, reference := range b.out.References[mark:] {
		symbol := &b.out.Symbols[reference.Symbol]
		if symbol.ID.Asset == "" || symbol.Kind == facts.WildcardSymbol || seen[reference.Symbol] || reference.Status == columns.Unresolved ||
			reference.Access == facts.Mention || reference.Access == facts.ReadRow {
			continue
		}
		seen[reference.Symbol] = true
		hold.On = symbol.ID
		holds = append(holds, hold)
	}
	return append(holds, b.groupingKeys...)
}
