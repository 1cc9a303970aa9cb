package dbt

import (
	"cmp"
	"path"
	"strings"

	"forge-lsp/internal/jinja"
)

const needsDatabase = ", which needs a database"

// provided returns one of the functions and values of dbt's context, or nil.
func (c *context) provided(name string) jinja.Value {
	switch name {
	case "ref":
		return jinja.Function(c.ref)
	case "source":
		return jinja.Function(c.source)
	case "this":
		if c.this == nil {
			return c.Unknown("this, outside a model")
		}
		return c.this
	case "config":
		return configObject{c}
	case "var":
		return varObject{c}
	case "env_var":
		return jinja.Function(c.environment)
	case "doc":
		return jinja.Function(c.doc)
	case "is_incremental", "should_full_refresh":
		return jinja.Function(func(jinja.Arguments) jinja.Value { return c.isIncremental() == (name == "is_incremental") })
	case "execute":
		return true
	case "return":
		return jinja.Function(func(a jinja.Arguments) jinja.Value { c.Return(a.Get(0, "data", nil)); return nil })
	case "log", "print", "debug":
		return constant(jinja.String{})
	case "project_name":
		return jinja.Plain(c.root.name)
	case "dbt_version":
		return jinja.Plain("1.10.0")
	case "schema":
		return jinja.Plain(cmp.Or(c.node.schema, c.target.schema))
	case "database":
		return jinja.Plain(database)
	case "load_relation", "load_cached_relation":
		return jinja.Function(func(a jinja.Arguments) jinja.Value { return c.existing(a.Get(0, "relation", nil)) })
	case "get_columns_in_relation":
		return jinja.Function(c.columnsIn)
	case "statement": // it puts nothing out
		return jinja.Function(func(a jinja.Arguments) jinja.Value {
			c.Call(c.Unknown(name+needsDatabase), a)
			return jinja.String{}
		})
	case "run_query", "load_result", "get_columns_in_query":
		return c.Unknown(name + needsDatabase)
	case "graph", "run_started_at", "invocation_id", "selected_resources", "thread_id", "results", "schemas", "toyaml":
		return c.Unknown(name + ", which is known only when dbt runs")
	}
	if attribute := c.attributesOf(name); attribute != nil {
		return &object{name, attribute}
	}
	return c.utility(name)
}

// database stands for the one that the target connects to.
const database = "database"

func (c *context) attributesOf(name string) func(string) jinja.Value {
	switch name {
	case "builtins":
		return c.provided
	case "context":
		return func(name string) jinja.Value { value, _ := c.Global(name); return value }
	case "adapter":
		return c.adapter
	case "api":
		return c.api
	case "target":
		return c.targetAttribute
	case "model":
		return c.modelAttribute
	case "flags", "invocation_args_dict":
		return c.flag
	case "modules":
		return c.module
	case "exceptions":
		return func(name string) jinja.Value {
			return jinja.Function(func(jinja.Arguments) jinja.Value {
				c.failed = c.failed || !strings.HasPrefix(name, "warn")
				return jinja.String{}
			})
		}
	default:
		return nil
	}
}

// flag answers as for a plain dbt build.
func (c *context) flag(name string) jinja.Value {
	switch strings.ToLower(name) {
	case "full_refresh":
		return !c.isIncremental()
	case "which":
		c.Vary()
		return jinja.Plain("build")
	case "empty":
		c.Vary()
		return false
	default:
		return c.Unknown("a flag of the command")
	}
}

// isIncremental is false for any model that is not incremental. One that is gets rendered once for each answer.
func (c *context) isIncremental() bool {
	if c.node.kind == "model" && c.node.materialized != "view" && c.node.materialized != "table" && c.node.materialized != "ephemeral" {
		c.branches = true
	} else {
		c.Vary() // it may be incremental for another target
	}
	return c.incremental
}

// environment never reads the real one.
func (c *context) environment(a jinja.Arguments) jinja.Value {
	if c.Vary(); a.Get(1, "default", nil) != nil {
		return a.Get(1, "default", nil)
	}
	return c.Unknown("the environment variable " + a.Text(0, "var"))
}

func (c *context) doc(a jinja.Arguments) jinja.Value {
	for _, candidate := range c.projects() {
		if text, found := c.carried(candidate.doc(a.Text(len(a.Positional)-1, ""))).(string); found && (len(a.Positional) == 1 || candidate.name == a.Text(0, "")) {
			return jinja.Plain(text)
		}
	}
	return jinja.String{}
}

// adapterType is only assumed if no profile is at hand.
func (c *context) adapterType() jinja.Value {
	if c.target.adapter == "" {
		c.Vary()
	}
	return jinja.Plain(cmp.Or(c.target.adapter, "postgres"))
}

func (c *context) targetAttribute(name string) jinja.Value {
	switch name {
	case "type":
		return c.adapterType()
	case "name":
		c.Vary()
		return jinja.Plain(c.target.name)
	case "schema":
		if c.node.kind == "source" { // a model in another target's schema has a gap of its own
			c.Vary()
		}
		return jinja.Plain(c.target.schema)
	case "database", "dbname":
		c.Vary()
		return jinja.Plain(database)
	default:
		return c.Unknown("target." + name + ", which is in a profile")
	}
}

func (c *context) modelAttribute(name string) jinja.Value {
	switch n := c.node; name {
	case "name":
		return jinja.Plain(n.name)
	case "alias":
		return jinja.Plain(n.alias)
	case "schema", "database", "config":
		return c.provided(name)
	case "resource_type":
		return jinja.Plain(n.kind)
	case "package_name":
		return jinja.Plain(c.own.name)
	case "unique_id":
		return jinja.Plain(n.id)
	case "version":
		return jinja.Plain(n.version)
	case "fqn":
		return c.Call(c.Method(jinja.Plain(n.fqn), "split"), jinja.Arguments{Positional: []jinja.Value{jinja.Plain("/")}})
	case "path":
		_, within, _ := strings.Cut(n.fqn, "/")
		return jinja.Plain(path.Clean(within) + map[bool]string{true: ".csv", false: ".sql"}[n.kind == "seed"])
	case "tags":
		return jinja.NewList(oneOrMore(c.setting(name))...)
	case "meta":
		return either(c.setting(name), &jinja.Dict{})
	default:
		return c.Unknown("model." + name + ", which is known only when dbt runs")
	}
}

// configObject sets a node's settings when called, and has them as attributes.
type configObject struct{ *context }

func (configObject) String() jinja.String { return jinja.String{} }

func (c configObject) Call(a jinja.Arguments) jinja.Value {
	given, _ := a.Get(0, "", nil).(*jinja.Dict)
	c.configured.Update(given).Update(a.Named)
	return jinja.String{}
}

func (c configObject) Attribute(name string) jinja.Value {
	switch name {
	case "require":
		name = "get"
	case "meta_get", "meta_require":
		return attributeOf("config", "get", func(key string) jinja.Value { return field(c.setting("meta"), key) })
	case "meta", "tags":
		return c.modelAttribute(name)
	}
	if value := attributeOf("config", name, c.setting); name == "get" || jinja.Truth(value) {
		return value
	}
	return c.setting(name)
}

// varObject gives a variable's value: the root project's, the node's own project's, or else the default.
type varObject struct{ *context }

func (varObject) String() jinja.String { return jinja.String{} }

func (c varObject) find(a jinja.Arguments) (jinja.Value, bool) {
	c.Vary()
	if value, set := c.root.variable(c.own.name, a.Text(0, "var_name")); set {
		return value, true
	}
	return c.own.variable(c.own.name, a.Text(0, "var_name"))
}

func (c varObject) Call(a jinja.Arguments) jinja.Value {
	if unknown := c.Unsure(a.Get(0, "var_name", nil)); unknown != nil {
		return c.Unknown(unknown.Reason, a.All()...)
	}
	if value, set := c.find(a); set {
		return c.expand(value)
	}
	return a.Get(1, "default", c.Unknown("the variable "+a.Text(0, "var_name")+", which the project does not set"))
}

func (c varObject) Attribute(name string) jinja.Value {
	if name != "has_var" {
		return jinja.Undefined{Name: "var." + name}
	}
	return jinja.Function(func(a jinja.Arguments) jinja.Value { _, set := c.find(a); return set })
}
