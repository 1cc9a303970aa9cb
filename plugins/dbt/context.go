package dbt

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
)

// directory is the part of the workspace that is known before anything is bound.
type directory interface {
	Declared(facts.Name) []plugin.Answer
}

// context is what a template sees, and keeps what the template has used.
type context struct {
	*jinja.Renderer
	scope
	directory directory
	// env is nil while the plan is made, and text is that of the file that is being bound.
	env  plugin.Env
	text string

	node node
	// this is the relation that the node builds.
	this *relation
	// configured holds the arguments of config, and described the settings in YAML, strongest first.
	configured *jinja.Dict
	described  []jinja.Value
	// incremental is the answer of is_incremental, and branches means that it was asked for.
	incremental, branches bool
	globals               map[string]jinja.Value

	relations []*relation
	opaque    []*jinja.Unknown
	skipped   []jinja.Value
	// failed means that it has raised an error, so dbt would not have got to its SQL.
	failed bool
	// testing means that it is a test, which dbt only skips if a node is missing.
	testing bool
	// refVaries means that a ref or source may name another node under other circumstances.
	refVaries bool
	// altered means that a hook may add columns.
	altered bool
}

func newContext(in scope, directory directory, env plugin.Env) *context {
	c := &context{scope: in, directory: directory, env: env, configured: &jinja.Dict{}, globals: map[string]jinja.Value{}}
	c.Renderer = &jinja.Renderer{Host: c}
	return c
}

// Skipped implements jinja.Host.
func (c *context) Skipped(value jinja.Value) { c.skipped = append(c.skipped, value) }

// Opaque implements jinja.Host.
func (c *context) Opaque(unknown *jinja.Unknown) { c.opaque = append(c.opaque, unknown) }

// Filter implements jinja.Host. Those of dbt only say how a setting is to be read.
func (c *context) Filter(name string, value jinja.Value) (jinja.Value, bool) {
	return value, slices.Contains([]string{"as_text", "as_native", "as_number", "as_bool"}, name)
}

// Global implements jinja.Host. A macro hides a package, and both hide what dbt provides.
func (c *context) Global(name string) (jinja.Value, bool) {
	value, known := c.globals[name]
	if !known {
		if found := c.macroFor("", name); found != nil {
			value = c.callable(found)
		} else if c.packageNamed(name) != nil || name == "dbt" {
			value = c.namespace(name)
		} else if value = c.builtinMacro(name); value == nil {
			value = c.provided(name)
		}
		c.globals[name] = value
	}
	return value, value != nil
}

func (c *context) global(name string) jinja.Value {
	if value, known := c.Global(name); known {
		return value
	}
	return jinja.Undefined{Name: name}
}

func (c *context) declared(name facts.Name) *facts.Asset {
	for _, answer := range c.directory.Declared(name) {
		return answer.Asset
	}
	return nil
}

func (c *context) carried(name facts.Name) any {
	if outline := c.declared(name); outline != nil {
		return outline.Detail
	}
	return nil
}

// projects returns those in which a node is sought, in dbt's order.
func (c *context) projects() []*project {
	first := []*project{c.root, c.own}
	if flag := field(c.root.root, "flags", "require_ref_searches_node_package_before_root"); jinja.Truth(flag) && !isOff(flag) {
		slices.Reverse(first)
	}
	return slices.Compact(append(first, c.packages.all()...))
}

func (c *context) packageNamed(name string) *project {
	for _, candidate := range c.projects() {
		if candidate.name == name {
			return candidate
		}
	}
	return nil
}

// object is a value whose attributes a function gives. It returns nil for one that is not defined.
type object struct {
	name      string
	attribute func(name string) jinja.Value
}

func (o *object) String() jinja.String { return jinja.Plain(o.name) }

func (o *object) Attribute(name string) jinja.Value { return attributeOf(o.name, name, o.attribute) }

// attributeOf also gives the owner a dict's get.
func attributeOf(owner, name string, attribute func(string) jinja.Value) jinja.Value {
	if name == "get" {
		return jinja.Function(func(a jinja.Arguments) jinja.Value {
			return either(attribute(a.Text(0, "name")), a.Get(1, "default", nil))
		})
	}
	return either(attribute(name), jinja.Undefined{Name: owner + "." + name})
}

func constant(value jinja.Value) jinja.Function {
	return func(jinja.Arguments) jinja.Value { return value }
}

// expand returns a copy of a value from YAML, with the templates in its strings rendered and no places.
func (c *context) expand(value jinja.Value) jinja.Value {
	return c.eachString(value, func(text jinja.String) jinja.Value { return c.rendered(jinja.Plain(text.Text)) })
}

func (c *context) eachString(value jinja.Value, change func(jinja.String) jinja.Value) jinja.Value {
	const bytesEach = 32
	c.Charge(bytesEach)
	switch value := value.(type) {
	case jinja.String:
		return change(value)
	case *jinja.List:
		items := jinja.NewList()
		for _, item := range value.Items {
			items.Items = append(items.Items, c.eachString(item, change))
		}
		return items
	case *jinja.Dict:
		dict := &jinja.Dict{}
		for key, item := range entries(value) {
			dict.Set(jinja.Plain(key.Text), c.eachString(item, change))
		}
		return dict
	default:
		return value
	}
}

// rendered treats a string as a template. If that is one expression, its value keeps its type.
func (c *context) rendered(text jinja.String) jinja.Value {
	if !strings.Contains(text.Text, "{{") && !strings.Contains(text.Text, "{%") {
		return text
	}
	return c.within(text, jinja.ParseFrom)
}

// within runs a string as a template of its own, which keeps its places if the file spells it out.
func (c *context) within(text jinja.String, parse func(text string, start int32) *jinja.Template) jinja.Value {
	const costPerByte = 16
	c.Charge(costPerByte * len(text.Text))
	var template *jinja.Template
	if at, spelled := text.Origin(); spelled && int(at.End) <= len(c.text) && at.Of(c.text) == text.Text {
		template = parse(c.text[:at.End], at.Start)
		defer func(home *jinja.Template) { c.Home = home }(c.Home)
		c.Home = template
	} else {
		template = parse(text.Text, 0)
	}
	if len(template.Nodes) == 1 && template.Nodes[0].Kind == jinja.Output {
		return c.Evaluate(template, template.Nodes[0].Args[0])
	}
	return c.Render(template, template.Nodes)
}

// sureText returns a scalar without the blanks around it, or "" if it is not known.
func (c *context) sureText(value jinja.Value) string {
	if c.Unsure(value) != nil {
		return ""
	}
	return strings.TrimSpace(textOf(value))
}

// setText is sureText for a value from YAML.
func (c *context) setText(value jinja.Value) string { return c.sureText(c.expand(value)) }

func (c *context) knows(name string) bool {
	_, known := c.Global(name)
	return known
}
