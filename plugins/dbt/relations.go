package dbt

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
)

// built is the Detail of a node's asset.
type built struct {
	node
	// documented holds the columns that YAML lists for a source, each ended by a NUL.
	documented string
	// guessed means that some of its columns may not be there.
	guessed bool
	// varies means that it may have other columns under other variables or targets than those of the project in the folder root.
	varies bool
	root   string
}

// relation is what ref and source return.
type relation struct {
	c    *context
	name facts.Name
	// asset is what the name is to mean in the SQL, or nil to leave that to the usual rules.
	asset *facts.Asset
	of    built
	// at is where the file names it.
	at facts.Span
	// missing says that nothing has the name, if so.
	missing string
	// bare leaves the schema out of its text.
	bare bool
}

// nowhere is the schema of a node that is not there.
const nowhere = "(missing)"

func (c *context) use(r *relation, named jinja.Value) *relation {
	const cost = 512
	c.Charge(cost)
	r.c, r.at = c, c.At
	if at, spelled := stringOf(named).Origin(); spelled {
		r.at = at
	}
	c.relations = append(c.relations, r)
	return r
}

// nodeFor finds what ref means by some arguments. If that is nothing, it returns the name that such a node would have.
func (c *context) nodeFor(a jinja.Arguments, ask func(facts.Name) []plugin.Answer) (facts.Name, *facts.Asset) {
	key, projects := a.Text(len(a.Positional)-1, ""), c.projects()
	if number := textOf(a.Get(-1, "version", a.Get(-1, "v", nil))); number != "" {
		key += ".v" + number
	}
	if len(a.Positional) > 1 {
		projects = slices.DeleteFunc(projects, func(p *project) bool { return p.name != a.Text(0, "") })
	}
	return c.firstOf(projects, key, ask)
}

// firstOf takes a disabled node only if no project has one that is not.
func (c *context) firstOf(projects []*project, key string, ask func(facts.Name) []plugin.Answer) (name facts.Name, found *facts.Asset) {
	name = c.own.node(key)
	for _, candidate := range projects {
		for _, answer := range ask(candidate.node(key)) {
			if of, _ := answer.Asset.Detail.(built); !of.disabled {
				return candidate.node(key), answer.Asset
			}
			found = cmp.Or(found, answer.Asset)
		}
	}
	return name, found
}

func (c *context) absent(name facts.Name, what string) *relation {
	outside := &facts.Asset{ID: name.ExternalID(""), Name: name, Kind: facts.External, Open: true}
	return &relation{name: facts.Name{Schema: nowhere, Local: stored(name.Local, nil)}, asset: outside, missing: what}
}

// undecided returns what keeps ref or source from naming a node.
func (c *context) undecided(a jinja.Arguments, least int) *jinja.Unknown {
	c.refVaries = c.refVaries || c.ArgumentsVary()
	if unknown := c.Unsure(a.All()...); unknown != nil {
		return c.Unknown("a relation whose name comes from "+unknown.Reason, a.All()...)
	} else if c.env == nil || len(a.Positional) < least || a.Text(len(a.Positional)-1, "") == "" {
		return c.Unknown("a relation with no name")
	}
	return nil
}

func (c *context) ref(a jinja.Arguments) jinja.Value {
	if unknown := c.undecided(a, 1); unknown != nil {
		return unknown
	}
	name, asset := c.nodeFor(a, c.env.Resolve)
	if asset == nil && c.this != nil && name.Local == c.node.key() {
		asset = c.this.asset
	}
	named := a.Positional[len(a.Positional)-1]
	if asset == nil {
		return c.use(c.absent(name, "no model, seed or snapshot is called "+name.Local), named)
	}
	of, _ := asset.Detail.(built)
	if of.varies && of.root != c.root.folder { // it was rendered with its own project's variables, and not with ours
		asset = asset.Opened()
	}
	return c.use(&relation{name: asset.Name, asset: asset, of: of}, named)
}

func (c *context) source(a jinja.Arguments) jinja.Value {
	a = jinja.Arguments{Positional: []jinja.Value{a.Get(0, "source_name", nil), a.Get(1, "table_name", nil)}}
	if unknown := c.undecided(a, 2); unknown != nil {
		return unknown
	}
	name, declared := c.firstOf(c.projects(), sourceKey(a.Text(0, ""), a.Text(1, "")), c.directory.Declared)
	if declared == nil {
		return c.use(c.absent(name, "no YAML declares "+name.Local), a.Positional[1])
	}
	return c.use(c.sourced(declared.Detail.(built)), a.Positional[1])
}

// sourced returns a relation that dbt only reads. The workspace may define it, and else the catalog may know its columns.
func (c *context) sourced(of built) *relation {
	r := &relation{name: of.relation(), of: of}
	if answers := c.env.Resolve(r.name); len(answers) == 1 && !answers[0].Gone {
		r.asset = answers[0].Asset
	} else if len(answers) == 0 {
		r.asset = &facts.Asset{ID: r.name.ExternalID(c.env.Database()), Name: r.name, Kind: facts.External, Open: true}
		if listed := c.inCatalog(of); listed != nil {
			r.asset.Columns = listed.Columns // it stays open, as the catalog may be out of date
		}
	}
	return r
}

func (c *context) inCatalog(of built) *facts.Asset {
	if of.id == "" {
		return nil
	}
	return c.declared(c.root.catalogued(of.id))
}

// relationNamed is for one that a template names by its parts.
func (c *context) relationNamed(a jinja.Arguments) jinja.Value {
	schema, identifier := a.Get(1, "schema", nil), a.Get(2, "identifier", nil)
	if unknown := c.Unsure(schema, identifier); unknown != nil || c.env == nil || textOf(identifier) == "" {
		return c.Unknown("a relation whose name is not known", schema, identifier)
	}
	name := node{schema: stored(cmp.Or(textOf(schema), c.target.schema), nil), alias: stored(textOf(identifier), nil)}
	for _, known := range append([]*relation{c.this}, c.relations...) {
		if known != nil && known.name == name.relation() {
			return known
		}
	}
	return c.use(c.sourced(built{node: name}), identifier)
}

// existing answers whether a relation is there. A model's own is not on its first run, and any other is taken to be.
func (c *context) existing(value jinja.Value) jinja.Value {
	if r, is := value.(*relation); is && r == c.this && !c.isIncremental() {
		return nil
	}
	c.Vary()
	return value
}

func (r *relation) String() jinja.String {
	text := quoted(r.name.Local)
	if !r.bare {
		text = quoted(r.name.Schema) + "." + text
	}
	return standingAt(text, r.at)
}

func (r *relation) Attribute(name string) jinja.Value {
	return attributeOf("relation", name, r.attribute)
}

func (r *relation) attribute(name string) jinja.Value {
	switch name {
	case "name", "identifier", "table":
		return standingAt(r.name.Local, r.at)
	case "schema":
		return jinja.Plain(r.name.Schema)
	case "database":
		return jinja.Plain(database)
	case "render":
		return constant(r.String())
	case "metadata":
		return jinja.NewDict("type", "PostgresRelation")
	case "is_cte":
		return r.of.materialized == "ephemeral"
	case "quote":
		return constant(r)
	case "include":
		return jinja.Function(func(a jinja.Arguments) jinja.Value {
			part := *r
			part.bare = !jinja.Truth(a.Get(1, "schema", !r.bare))
			return &part
		})
	default:
		return r.c.Unknown("the "+name+" of a relation"+needsDatabase, r)
	}
}

// columnsIn is adapter.get_columns_in_relation, which the workspace or the catalog can often answer.
func (c *context) columnsIn(a jinja.Arguments) jinja.Value {
	r, is := a.Get(0, "relation", nil).(*relation)
	if !is || r.asset == nil {
		return c.Unknown("the columns of a relation"+needsDatabase, a.All()...)
	}
	known, listed := r.asset, c.inCatalog(r.of)
	if known.Open {
		known = listed
	}
	if known == nil {
		return c.Unknown("the columns of "+r.name.Local+needsDatabase, r)
	}
	if r.of.varies {
		c.Vary()
	}
	all := jinja.NewList()
	for i, column := range known.Columns {
		if c.Charge(len(column.Name) + 128); listed != nil && column.Type == "" && i < len(listed.Columns) && listed.Columns[i].Name == column.Name {
			column.Type = listed.Columns[i].Type
		}
		all.Items = append(all.Items, c.column(column))
	}
	return all
}

var typeFamilies = map[string][]string{
	"is_string":  {"text", "character varying", "character", "varchar", "char"},
	"is_integer": {"smallint", "integer", "bigint", "smallserial", "serial", "bigserial"},
	"is_float":   {"real", "double precision", "float"},
	"is_numeric": {"numeric", "decimal"},
}

func (c *context) column(column facts.Column) jinja.Value {
	plain, _, _ := strings.Cut(column.Type, "(")
	return &object{column.Name, func(name string) jinja.Value {
		switch {
		case name == "name", name == "column":
			return jinja.Plain(column.Name)
		case name == "quoted":
			return jinja.Plain(quoted(column.Name))
		case plain == "":
		case name == "dtype":
			return jinja.Plain(plain)
		case name == "data_type":
			return jinja.Plain(column.Type)
		case name == "is_number":
			return constant(slices.Contains(slices.Concat(typeFamilies["is_integer"], typeFamilies["is_float"], typeFamilies["is_numeric"]), plain))
		case typeFamilies[name] != nil:
			return constant(slices.Contains(typeFamilies[name], plain))
		}
		return c.Unknown("the type of a column" + needsDatabase)
	}}
}

func (c *context) adapter(name string) jinja.Value {
	var method jinja.Function
	switch name {
	case "dispatch":
		method = c.dispatch
	case "type":
		method = func(jinja.Arguments) jinja.Value { return c.adapterType() }
	case "quote":
		method = func(a jinja.Arguments) jinja.Value {
			return c.Concat(jinja.Plain(`"`), a.Get(0, "identifier", nil), jinja.Plain(`"`))
		}
	case "get_columns_in_relation":
		method = c.columnsIn
	case "get_relation":
		method = func(a jinja.Arguments) jinja.Value { return c.existing(c.relationNamed(a)) }
	default:
		return c.Unknown("adapter." + name + needsDatabase)
	}
	return method
}

func (c *context) api(name string) jinja.Value {
	return &object{"api." + name, func(method string) jinja.Value {
		switch name + "." + method {
		case "Relation.create":
			return jinja.Function(c.relationNamed)
		case "Relation.add_ephemeral_prefix":
			return jinja.Function(func(a jinja.Arguments) jinja.Value { return c.Concat(jinja.Plain("__dbt__cte__"), a.Get(0, "", nil)) })
		case "Column.translate_type":
			return jinja.Function(func(a jinja.Arguments) jinja.Value {
				if strings.EqualFold(a.Text(0, "dtype"), "string") {
					return jinja.Plain("TEXT")
				}
				return a.Get(0, "dtype", nil)
			})
		default:
			return c.Unknown("api." + name + "." + method + ", which is known only when dbt runs")
		}
	}}
}

// answering puts the relations that a template has named before the usual rules, which might find a namesake.
type answering struct {
	plugin.Env
	answers map[facts.Name][]plugin.Answer
}

// answers may list the columns that YAML documents, which is good enough for suggestions alone.
func (c *context) answers(documented bool) map[facts.Name][]plugin.Answer {
	answers := map[facts.Name][]plugin.Answer{}
	for _, r := range append([]*relation{c.this}, c.relations...) {
		if r == nil || r.asset == nil {
			continue
		}
		asset := r.asset
		if documented && asset.Kind == facts.External && asset.Columns == nil {
			asset = asset.Opened()
			for name := range strings.FieldsFuncSeq(r.of.documented, func(r rune) bool { return r == 0 }) {
				asset.Columns = append(asset.Columns, plainColumn(name))
			}
		}
		answers[r.name] = []plugin.Answer{{Asset: asset, Origin: plugin.Elsewhere}}
	}
	return answers
}

func (a answering) Resolve(name facts.Name) []plugin.Answer {
	if known := a.answers[name]; known != nil {
		return known
	}
	return a.Env.Resolve(name)
}

func (a answering) Locate(name facts.Name) []plugin.Answer {
	if known := a.answers[name]; known != nil {
		return known
	}
	return a.Env.Locate(name)
}
