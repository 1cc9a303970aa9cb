package dbt

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/jinja"
)

// macro is the Detail of a macro's asset.
type macro struct {
	template *jinja.Template
	block    *jinja.Node
}

//go:embed builtin.jinja
var builtinText string

// builtins holds our PostgreSQL versions of dbt's macros, by the names that are dispatched.
var builtins = sync.OnceValue(func() map[string]macro {
	all, template := map[string]macro{}, jinja.Parse(builtinText)
	for _, block := range blocksIn(template, "macro") {
		all[block.Args[0].Name] = macro{template, block}
	}
	return all
})

// blocksIn takes a template that may be nil.
func blocksIn(template *jinja.Template, tags ...string) (blocks []*jinja.Node) {
	for i := 0; template != nil && i < len(template.Nodes); i++ {
		if node := template.Nodes[i]; node.Kind == jinja.Block && slices.Contains(tags, node.Name) {
			blocks = append(blocks, node)
		}
	}
	return blocks
}

var macroTags = []string{"macro", "test", "data_test", "materialization"}

var macroPrefixes = map[string]string{"test": "test_", "data_test": "test_", "materialization": "materialization_"}

func macrosIn(owner *project, file string, template *jinja.Template) (outlines []*facts.Asset) {
	count := map[string]int{}
	for _, block := range blocksIn(template, macroTags...) {
		name := macroPrefixes[block.Name] + block.Args[0].Name
		count[name]++
		id := columns.AssetID(file + "\x00macro " + name + "\x00" + strconv.Itoa(count[name]))
		outlines = append(outlines, &facts.Asset{ID: id, Name: owner.macro(name), Kind: "macro", Detail: macro{template, block}})
	}
	return outlines
}

// macroFor finds a macro of a package. With no package, it looks in the node's own and then in the root project.
func (c *context) macroFor(inPackage, name string) *facts.Asset {
	projects := []*project{c.own, c.root}
	if inPackage != "" {
		projects = []*project{c.packageNamed(inPackage)}
	}
	for _, candidate := range slices.Compact(projects) {
		if candidate == nil {
			continue
		}
		if found := c.declared(candidate.macro(name)); found != nil {
			return found
		}
	}
	return nil
}

func (c *context) callable(found *facts.Asset) jinja.Value {
	m := found.Detail.(macro)
	return c.Macro(m.template, m.block)
}

// dispatchPrefixes begin with the target's adapter, and the one that it builds on.
func (c *context) dispatchPrefixes() []string {
	switch c.target.adapter {
	case "", "postgres":
		return postgresPrefixes
	case "redshift":
		return append([]string{"redshift__"}, postgresPrefixes...)
	case "databricks":
		return []string{"databricks__", "spark__", "default__"}
	default:
		return []string{c.target.adapter + "__", "default__"}
	}
}

var postgresPrefixes = []string{"postgres__", "default__"}

// builtinMacro returns nil if dbt has none by that name that we know.
func (c *context) builtinMacro(name string) jinja.Value {
	for _, prefix := range postgresPrefixes {
		if plain, prefixed := strings.CutPrefix(name, prefix); prefixed && builtins()[plain].block != nil {
			return c.Macro(builtins()[plain].template, builtins()[plain].block)
		}
	}
	own, known := builtins()[name]
	if !known {
		return nil
	}
	override := c.dispatched(name, "dbt")
	if override == nil {
		return c.Macro(own.template, own.block)
	}
	// dbt passes each argument on by position, so an override may call its parameters anything.
	return jinja.Function(func(a jinja.Arguments) jinja.Value {
		var passed jinja.Arguments
		for i, parameter := range own.block.Args[1:] {
			var fallback jinja.Value = jinja.Undefined{Name: parameter.Name}
			if len(parameter.Args) > 0 {
				fallback = c.Evaluate(own.template, parameter.Args[0])
			}
			passed.Positional = append(passed.Positional, a.Get(i, parameter.Name, fallback))
		}
		return c.Call(c.callable(override), passed)
	})
}

func (c *context) namespace(inPackage string) jinja.Value {
	return &object{inPackage, func(name string) jinja.Value {
		if inPackage == "dbt" {
			return either(c.builtinMacro(name), c.provided(name))
		} else if found := c.macroFor(inPackage, name); found != nil {
			return c.callable(found)
		}
		return nil
	}}
}

// searchOrder returns the packages in which adapter.dispatch looks. "" stands for the names that need no package.
func (c *context) searchOrder(namespace string) (order []string) {
	for _, entry := range oneOrMore(field(c.root.root, "dispatch")) {
		if textOf(field(entry, "macro_namespace")) == namespace && order == nil {
			for _, name := range oneOrMore(field(entry, "search_order")) {
				order = append(order, textOf(name))
			}
		}
	}
	switch {
	case order != nil:
		return order
	case namespace == "dbt" || namespace != "" && c.packageNamed(namespace) != nil:
		return []string{c.root.name, namespace}
	default:
		return []string{""}
	}
}

// dispatched returns nil if the search finds nothing before it gets to dbt's own macro.
func (c *context) dispatched(name, namespace string) *facts.Asset {
	for _, inPackage := range c.searchOrder(namespace) {
		if inPackage == "dbt" && builtins()[name].block != nil {
			return nil
		}
		for _, prefix := range c.dispatchPrefixes() {
			if found := c.macroFor(inPackage, prefix+name); found != nil {
				return found
			}
		}
	}
	return nil
}

func (c *context) dispatch(a jinja.Arguments) jinja.Value {
	name := a.Text(0, "macro_name")
	if found := c.dispatched(name, a.Text(1, "macro_namespace")); found != nil {
		return c.callable(found)
	}
	return either(c.builtinMacro("default__"+name), jinja.Undefined{Name: "default__" + name})
}

func (m macro) signature() (parameters []string) {
	for _, parameter := range m.block.Args[1:] {
		parameters = append(parameters, parameter.Span.Of(m.template.Text))
	}
	return parameters
}

func (m macro) shape() string { return "(" + strings.Join(m.signature(), ", ") + ")" }

// keepMacros takes over those that an edit has left alone, so that their callers are not rendered again.
func (f *file) keepMacros(previous plugin.Unit) {
	var kept map[string]macro
	if before, is := previous.(*file); is {
		kept = before.macros
	}
	for _, block := range blocksIn(f.template, macroTags...) {
		if f.macros == nil {
			f.macros = map[string]macro{}
		}
		text := block.Span.Of(f.Text)
		f.macros[text] = cmp.Or(kept[text], macro{f.template, block})
	}
}

func (f *file) addMacros() {
	outlines := macrosIn(f.own, f.Path, f.template)
	f.add(plugin.Read, nil, func(b *binding) {
		b.reportSyntax()
		for i, block := range blocksIn(f.template, macroTags...) {
			b.unseenCallers(outlines[i].Name.Local, block)
		}
	})
	for _, outline := range outlines {
		m := outline.Detail.(macro)
		outline.Detail = f.macros[m.block.Span.Of(f.Text)]
		f.add(plugin.Define, []plugin.Declaration{{Name: outline.Name, Outline: outline}}, func(b *binding) {
			b.define(outline, m.block.Args[0].Span)
			b.note(b.out.Subject, outline.Name.Local+m.shape())
			c := b.newContext()
			if b.calls(c, m.block.Body); !f.installed() && c.runsSQL(m.block) {
				b.mayUse(c, m.block.Args[0].Span, "a macro that runs SQL of its own", false, m.block)
			}
		})
	}
}

// unseenCallers leaves a gap for a macro that dbt, a package or an operator may call with no file saying so.
func (b *binding) unseenCallers(name string, block *jinja.Node) {
	var reason string
	switch {
	case strings.Contains(name, "__"), block.Name == "materialization", b.newContext().provided(name) != nil, builtins()[name].block != nil, strings.HasPrefix(name, "generate_"):
		reason = "dbt, which calls macros by such names"
	case !b.installed() && b.newContext().runsSQL(block):
		reason = "dbt run-operation"
	default:
		return
	}
	b.gap(block.Args[0].Span, reason, []string{name})
}

// runsSQL follows the macros that one calls.
func (c *context) runsSQL(block *jinja.Node) (runs bool) {
	seen := map[*jinja.Node]bool{block: true}
	for pending := []*jinja.Node{block}; len(pending) > 0 && !runs; pending = pending[1:] {
		jinja.Walk(pending[0].Body, func(node *jinja.Node) {
			_, name := node.Callee()
			runs = runs || name == "run_query" || name == "statement" || name == "execute"
			if called := c.calledBy(node); called != nil && !seen[called.Detail.(macro).block] {
				pending = append(pending, called.Detail.(macro).block)
				seen[pending[len(pending)-1]] = true
			}
		})
	}
	return runs
}

// calledBy returns the macro that a node calls or dispatches to, or nil.
func (c *context) calledBy(node *jinja.Node) *facts.Asset {
	owner, name := node.Callee()
	if name == "" {
		return nil
	} else if a, spelled := literals(node); name == "dispatch" && spelled {
		return c.dispatched(a.Text(0, "macro_name"), a.Text(1, "macro_namespace"))
	}
	return c.macroFor(owner, name)
}

// literals returns the arguments of a call, if they are all spelled out.
func literals(call *jinja.Node) (a jinja.Arguments, all bool) {
	a.Named = &jinja.Dict{}
	for _, argument := range call.Args[1:] {
		switch {
		case argument.Kind == jinja.Literal:
			a.Positional = append(a.Positional, argument.Value)
		case argument.Kind == jinja.Keyword && argument.Args[0].Kind == jinja.Literal:
			a.Named.Set(jinja.Plain(argument.Name), argument.Args[0].Value)
		default:
			return a, false
		}
	}
	return a, len(call.Args) > 1
}

// calls refers to the macros and nodes that some code names, whether or not it runs.
func (b *binding) calls(c *context, nodes []*jinja.Node) {
	jinja.Walk(nodes, func(call *jinja.Node) {
		owner, name := call.Callee()
		if name == "" {
			return
		}
		at := call.Args[0].NameSpan()
		if found := c.macroFor(owner, name); found != nil {
			b.refer(b.asset(found), at, facts.Read)
		} else if home := c.packageNamed(owner); home != nil {
			b.refer(b.external(home.macro(name)), at, facts.Read)
		} else if owner == "" && !isJinjas(name) && !c.knows(name) {
			b.refer(b.external(c.own.macro(name)), at, facts.Read)
		}
		if a, spelled := literals(call); spelled {
			b.named(c, owner+"."+name, a)
		}
	})
}

func isJinjas(name string) bool {
	return slices.Contains([]string{"range", "dict", "namespace", "joiner", "cycler", "caller"}, name)
}

// named refers to what the arguments of a function name.
func (b *binding) named(c *context, function string, a jinja.Arguments) {
	switch function {
	case "adapter.dispatch":
		if found := c.dispatched(a.Text(0, "macro_name"), a.Text(1, "macro_namespace")); found != nil {
			b.refer(b.asset(found), placeOf(a.Get(0, "macro_name", nil)), facts.Read)
		}
	case ".ref", ".source":
		if r := c.literalRelation(function[1:], a); r != nil && r.asset != nil {
			b.refer(b.asset(r.asset), r.at, facts.Read)
		}
		if function == ".ref" {
			return
		}
		if _, declared := c.firstOf(c.projects(), sourceKey(a.Text(0, ""), a.Text(1, "")), c.directory.Declared); declared != nil {
			b.refer(b.asset(declared), placeOf(a.Get(0, "", nil)), facts.Read)
		}
	}
}

// literalRelation is ref or source for a call that may not run. It binds no other file, and so makes no cycle. It may return nil.
func (c *context) literalRelation(function string, a jinja.Arguments) (found *relation) {
	idle := newContext(c.scope, c.directory, locating{c.env})
	idle.node, idle.this = c.node, c.this
	found, _ = idle.Call(idle.provided(function), a).(*relation)
	return found
}

type locating struct{ plugin.Env }

func (l locating) Resolve(name facts.Name) []plugin.Answer { return l.Locate(name) }

func (f *file) addDocs() {
	var declares []plugin.Declaration
	for _, block := range blocksIn(f.template, "docs") {
		var text strings.Builder
		for _, node := range block.Body {
			text.WriteString(node.Span.Of(f.Text))
		}
		declares = append(declares, carrying(f.own.doc(block.Args[0].Name), strings.TrimSpace(text.String())))
	}
	f.declare(declares)
}
