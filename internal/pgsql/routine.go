package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// A routine's name includes its argument types, as in "total(integer)". It is
// also declared under its bare name, which is how a call finds the overloads.

// signature is the Detail of a routine.
type signature struct {
	required, optional int
	variadic           bool
	// scalar means that its one column is a plain value and not a field of a row.
	scalar bool
	// opaque means that a call may create or drop things.
	opaque bool
	// stores means that it may write tables.
	stores bool
	// parameters and types are of those that a call passes, each ended by a NUL. modes has an 'o' for each that is an output too.
	parameters, types, modes string
	// path is the search path that an ALTER has given it.
	path SearchPath
	// row names the table or composite type that it returns, if it does.
	row facts.Name
	// definition tells this definition from those that it replaced, or that replace it.
	definition columns.AssetID
}

func (s signature) accepts(arguments int) bool {
	return arguments >= s.required && (s.variadic || arguments <= s.required+s.optional)
}

func overloadName(bare facts.Name, types string) facts.Name {
	return facts.Name{Space: facts.Routine, Schema: bare.Schema, Local: bare.Local + types}
}

func declareRoutine(outline *facts.Asset) []plugin.Declaration {
	bare := outline.Name
	bare.Local = bare.Word()
	return []plugin.Declaration{{Name: outline.Name, Outline: outline}, {Name: bare, Outline: outline}}
}

func parametersOf(node tree.Node) tree.Node {
	if node.Kind() == tree.DefineStmt {
		return node.Get(tree.Args).First()
	}
	return node.Get(tree.Parameters)
}

func isInput(parameter tree.Node) bool {
	mode := parameter.Str(tree.Mode)
	return mode != "FUNC_PARAM_OUT" && mode != "FUNC_PARAM_TABLE"
}

func isOutput(parameter tree.Node) bool {
	return !isInput(parameter) || parameter.Str(tree.Mode) == "FUNC_PARAM_INOUT"
}

// routineOutline returns all of a routine but the columns of a named row type that it returns.
func (t *task) routineOutline() *facts.Asset {
	node, path, id := t.node, t.searchPath, t.id
	schema, local := qualified(node.Get(tree.Funcname))
	asset := &facts.Asset{ID: id, Kind: kindFunction}
	if node.Has(tree.IsProcedure) {
		asset.Kind = kindProcedure
	} else if node.Kind() == tree.DefineStmt {
		asset.Kind = kindAggregate
		schema, local = qualified(node.Get(tree.Defnames))
	}
	var (
		types  []tree.Node
		detail = signature{definition: id, opaque: runsDDL(t.own().Body), stores: storesRows(t.own().Body, node)}
	)
	for parameter := range parametersOf(node).Children() {
		if isInput(parameter) {
			types = append(types, parameter.Get(tree.ArgType))
		}
		switch {
		case !isInput(parameter) && asset.Kind != kindProcedure:
		case parameter.Has(tree.Defexpr):
			detail.optional++
		default:
			detail.required++
		}
		if isInput(parameter) || asset.Kind == kindProcedure {
			detail.types += typeText(parameter.Get(tree.ArgType)) + "\x00"
			detail.parameters, detail.modes = detail.parameters+parameter.Str(tree.Name)+"\x00", detail.modes+map[bool]string{true: "o", false: "i"}[isOutput(parameter)]
		}
		detail.variadic = detail.variadic || parameter.Str(tree.Mode) == "FUNC_PARAM_VARIADIC"
		if name := parameter.Str(tree.Name); isOutput(parameter) {
			if name == "" {
				name = "column" + strconv.Itoa(len(asset.Columns)+1)
			}
			asset.Columns = append(asset.Columns, facts.Column{Key: columns.Key(name), Name: name, Type: typeText(parameter.Get(tree.ArgType))})
		}
	}
	if returns := node.Get(tree.ReturnType); len(asset.Columns) == 0 && asset.Kind != kindProcedure {
		typeSchema, typeLocal := qualified(returns.Get(tree.Names))
		detail.scalar = true
		asset.Open = !returns.Has(tree.ArrayBounds) && (typeLocal == "record" || strings.HasPrefix(typeLocal, "any") || !isBuiltinType(typeSchema, typeLocal))
		if typeLocal != "trigger" && typeLocal != "void" {
			asset.Columns = []facts.Column{{Key: "result", Name: "result", Type: typeText(returns)}}
		}
		if asset.Open && !isBuiltinType(typeSchema, typeLocal) { // until it is bound
			detail.row = facts.Name{Schema: path.home(typeSchema), Local: typeLocal}
		}
	}
	detail.variadic = detail.variadic || node.Has(tree.Oldstyle)
	asset.Name, asset.Detail = overloadName(facts.Name{Schema: path.home(schema), Local: local}, signatureText(types)), detail
	return asset
}

func isRoutine(node tree.Node) bool {
	return node.Kind() != tree.DefineStmt || node.Str(tree.KindField) == "OBJECT_AGGREGATE"
}

// pathAlteredBy returns the search path that an ALTER FUNCTION sets, if it does.
func pathAlteredBy(node tree.Node) (path SearchPath, sets bool) {
	for action := range node.Each(tree.Actions) {
		if set, found := searchPathSetBy(action.Get(tree.Arg)); found {
			path, sets = set, true
		}
	}
	return path, sets
}

// alterRoutine follows a change of the search path, which decides what the body's names mean.
func (b *binder) alterRoutine(node tree.Node) {
	o := newObject(node.Str(tree.Objtype), node.Get(tree.Func))
	function, span := b.namedRoutine(o), b.tokens.Span(b.seekName(2, o.local))
	if function == nil {
		return
	}
	b.refer(b.asset(function), span, facts.Mention, columns.Verified)
	detail, known := function.Detail.(signature)
	switch path, sets := pathAlteredBy(node); {
	case !sets || path == "" || path == reset:
	case known && b.existing(function.Name) != nil:
		detail.path = path
		b.edit(function).Detail = detail
	case path != b.searchPath && path.home("") != function.Name.Schema:
		b.gap(span, "a function whose search path another file changes", facts.AnyName)
	}
}

func (c *compiler) routine(node tree.Node) {
	if !isRoutine(node) {
		c.add(task{node: node}, plugin.Read, nil)
		return
	}
	id := c.identity((&task{parsed: c.parsed, fragment: c.fragment, node: node, searchPath: c.searchPath}).routineOutline().Name)
	c.add(task{node: node, id: id}, plugin.Define, func(t *task) []plugin.Declaration {
		return declareRoutine(t.routineOutline())
	})
	if node.Kind() == tree.CreateFunctionStmt && !node.Has(tree.SQLBody) {
		c.add(task{job: jobBody, node: node, id: id, undone: c.undone}, plugin.Late, func(t *task) []plugin.Declaration {
			return declareRuntimeNames(t.own().Body, true)
		})
	}
}

func (b *binder) createRoutine(node tree.Node) {
	asset := b.routineOutline()
	if existing := b.existing(asset.Name); existing != nil {
		asset.ID = existing.ID
	}
	name := b.tokens.LastPart(b.tokens.Find(0, "function", "procedure", "aggregate") + 1)
	subject := b.define(asset, b.tokens.Span(name))
	b.storesSQL = true
	b.begin("CREATE", subject)
	for parameter := range parametersOf(node).Children() {
		b.typeName(parameter.Get(tree.ArgType))
		b.expression(parameter.Get(tree.Defexpr), nil, columns.Value)
	}
	if returns := node.Get(tree.ReturnType); b.typeName(returns) != nil && asset.Open {
		schema, local := qualified(returns.Get(tree.Names))
		row := b.find(schema, local, exactly).asset
		if asset.Open = row.Open; len(row.Columns) > 0 {
			detail := asset.Detail.(signature)
			detail.scalar, detail.row, asset.Columns = false, row.Name, nil
			asset.Detail = detail
			for _, c := range row.Columns {
				asset.Columns = append(asset.Columns, facts.Column{Key: c.Key, Name: c.Name, Type: c.Type})
				b.defineAt(b.column(subject, c.Key, c.Name), b.nameSpan(returns))
			}
		}
	}
	for _, c := range asset.Columns {
		if at := b.column(subject, c.Key, c.Name); !b.out.Symbols[at].Defined() {
			token := b.seek(name+1, c.Name)
			if detail := asset.Detail.(signature); detail.scalar || token == b.tokens.Len() {
				token = b.tokens.Find(name, "returns")
			}
			b.defineAt(at, b.tokens.Span(token))
		}
	}
	if node.Has(tree.SQLBody) {
		b.code(node, asset)
	}
	for option := range node.Each(tree.Definition) { // the functions that an aggregate is made of
		if schema, local := qualified(option.Get(tree.Arg).Get(tree.Names)); strings.HasSuffix(option.Str(tree.Defname), "func") {
			if functions := b.overloads(schema, local); len(functions) == 1 {
				b.refer(b.assetOnce(functions[0]), b.nameSpan(option.Get(tree.Arg)), facts.Read, columns.Verified)
			} else if len(functions) > 1 {
				b.gap(b.nameSpan(option.Get(tree.Arg)), "a call that fits several overloads", local)
			}
		}
	}
	asset.Holds = slices.DeleteFunc(b.holdsSince(0, facts.Hold{Pins: true}), func(h facts.Hold) bool { return h.On.Asset == asset.ID })
	asset.Holds = append(asset.Holds, schemaHold(asset.Name.Schema), facts.Hold{On: columns.ID{Asset: definitionID(b.id)}, Container: true})
	b.publish(asset)
}

// definitionID is held by a routine for as long as it has one definition, so that the body finds it under any later name.
func definitionID(step columns.AssetID) columns.AssetID { return "\x01definition\x00" + step }

// allOverloads returns the routines that a bare name may mean, and those that it used to.
func (b *binder) allOverloads(schema, local string) (present, former []*facts.Asset) {
	if b.reaches(local) {
		b.suggestFunctions(schema, false)
	}
	for _, candidate := range b.searchPath.candidates(schema) {
		if !b.env.Populated(facts.Name{Space: facts.Routine, Schema: candidate, Local: plugin.Any}) {
			continue
		}
		var asked []facts.Name
		for _, declared := range b.env.Declared(facts.Name{Space: facts.Routine, Schema: candidate, Local: local}) {
			if name := declared.Asset.Name; !slices.Contains(asked, name) {
				asked = append(asked, name)
				for _, answer := range b.answers(name, byIdentity) {
					if answer.Gone {
						former = append(former, answer.Asset)
					} else if answer.Origin != plugin.OwnLater {
						present = append(present, answer.Asset)
					}
				}
			}
		}
	}
	return present, former
}

func (b *binder) overloads(schema, local string) []*facts.Asset {
	present, _ := b.allOverloads(schema, local)
	return present
}

// overloadsAt is overloads for a name in the text. If none is left, it records a broken reference to those that were.
func (b *binder) overloadsAt(schema, local string, span facts.Span) []*facts.Asset {
	present, former := b.allOverloads(schema, local)
	if len(present) == 0 {
		for _, function := range former {
			b.refer(b.assetOnce(function), span, facts.Read, columns.Unresolved)
		}
	}
	return present
}

// namedRoutine returns the routine that a DROP, ALTER or COMMENT means, or nil.
func (b *binder) namedRoutine(o object) *facts.Asset {
	for _, function := range b.overloads(o.schema, o.local) {
		if o.signature == "" || function.Name.Local == o.local+o.signature {
			return function
		}
	}
	return nil
}

// callees returns the workspace's routines that take as many arguments as a call has.
func (b *binder) callees(call tree.Node) []*facts.Asset {
	schema, local := qualified(call.Get(tree.Funcname))
	return fitting(b.overloads(schema, local), call)
}

// callsPlainFunction reports whether a call is known not to be of an aggregate.
func (b *binder) callsPlainFunction(call tree.Node) bool {
	callees := b.callees(call)
	return len(callees) > 0 && !slices.ContainsFunc(callees, func(callee *facts.Asset) bool { return callee.Kind == kindAggregate })
}

func fitting(overloads []*facts.Asset, call tree.Node) []*facts.Asset {
	count := call.Get(tree.Args).Len()
	if call.Has(tree.AggWithinGroup) {
		count += call.Get(tree.AggOrder).Len()
	}
	return slices.DeleteFunc(overloads, func(function *facts.Asset) bool {
		detail, known := function.Detail.(signature)
		return known && !detail.accepts(count)
	})
}

// callRoutine binds a call to a routine of the workspace, and reports whether that is an aggregate.
// Types are not inferred, so a call that fits several overloads is a gap for each.
func (b *binder) callRoutine(call tree.Node, role columns.Role, alsoBuiltin bool) (aggregate bool) {
	schema, local := qualified(call.Get(tree.Funcname))
	if schema == "pg_catalog" {
		return false
	}
	span := b.nameSpan(call)
	candidates := fitting(b.overloadsAt(schema, local, span), call)
	for _, function := range candidates {
		detail, _ := function.Detail.(signature)
		b.out.Opaque = b.out.Opaque || detail.opaque
	}
	if len(candidates) == 1 && !alsoBuiltin {
		at := b.assetOnce(candidates[0])
		b.refer(at, span, facts.Read, columns.Verified)
		b.reads(at)
		for _, c := range candidates[0].Columns {
			b.depend(b.column(at, c.Key, c.Name), role)
		}
		return candidates[0].Kind == kindAggregate
	}
	for _, function := range candidates {
		b.refer(b.assetOnce(function), span, facts.Mention, columns.Inferred)
		b.gap(span, "a call that fits several overloads", function.Name.Word())
		aggregate = aggregate || function.Kind == kindAggregate
	}
	return aggregate
}
