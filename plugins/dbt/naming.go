package dbt

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
)

// node is a model, seed, snapshot or source table, with the names that its settings give it.
type node struct {
	kind, name string
	// source is the one that a source table is in.
	source string
	// id is dbt's own, and fqn the path to it in a tree of settings.
	id, fqn       string
	version       string
	latest        bool
	schema, alias string
	materialized  string
	delimiter     string
	disabled      bool
	// unsureSchema and unsureAlias mean that a source's is not known, and is taken from its name.
	unsureSchema, unsureAlias bool
	// movable means that a source is in another schema under other variables, targets or environments.
	movable bool
	// rival is the file that has its name already, and unbuilt means that no SQL outside dbt can read it.
	rival   string
	unbuilt bool
}

// key is its name within its project.
func (n node) key() string {
	switch {
	case n.kind == "source":
		return sourceKey(n.source, n.name)
	case n.version != "":
		return n.name + ".v" + n.version
	default:
		return n.name
	}
}

func (n node) relation() facts.Name { return facts.Name{Schema: n.schema, Local: n.alias} }

// version says which model a file is a version of.
type version struct {
	model, number string
	latest        bool
	config        jinja.Value
}

// namingEntries returns the entries of a YAML file that may bear on a node's names.
func namingEntries(root jinja.Value) (found []jinja.Value) {
	for _, section := range nodeSections {
		for _, entry := range oneOrMore(field(root, section)) {
			if field(entry, "config") != nil || field(entry, "versions") != nil {
				found = append(found, entry)
			}
		}
	}
	return found
}

var nodeSections = []string{"models", "seeds", "snapshots"}

func (m *member) takeProperties(properties *document) {
	for _, entry := range properties.naming {
		name, latest := textOf(field(entry, "name")), textOf(field(entry, "latest_version"))
		m.configs[name] = dictOf(field(entry, "config"))
		versions := oneOrMore(field(entry, "versions"))
		for i := 0; field(entry, "latest_version") == nil && i < len(versions); i++ {
			if number := textOf(field(versions[i], "v")); latest == "" || isLater(number, latest) {
				latest = number
			}
		}
		for _, each := range versions {
			number := textOf(field(each, "v"))
			v := version{name, number, number == latest, field(each, "config")}
			if m.versions[cmp.Or(textOf(field(each, "defined_in")), name+"_v"+number)] = v; v.latest && field(each, "defined_in") == nil {
				m.versions[name] = v
			}
		}
	}
}

func isLater(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX != nil || errY != nil {
		return a > b
	}
	return x > y
}

// nodesIn returns a file's, in the order of its text.
func (p *planner) nodesIn(m *member, f placedFile) (nodes []node) {
	folders, base := path.Split(strings.TrimPrefix(f.Path, f.holder.path+"/"))
	stem, prefix := strings.TrimSuffix(base, path.Ext(base)), m.own.name+"/"+folders
	switch traits, _ := f.Traits.(templateTraits); {
	case f.role == roleProperties:
		root := f.Traits.(*document).root
		for source, table := range sourceTables(root) {
			asked := question{fqn: prefix, inner: dictOf(table), outer: dictOf(source)}
			nodes = append(nodes, m.answer(asked, func() node { return p.sourceNode(m, prefix, source, table) }))
		}
		for _, entry := range snapshotsIn(root) {
			name := textOf(field(entry, "name"))
			nodes = append(nodes, p.named(m, node{kind: "snapshot", name: name, fqn: prefix + name}, "", nil))
		}
	case f.role == roleModel && f.holder.holds == "snapshot":
		for _, block := range blocksIn(traits.withBlocks, "snapshot") {
			name := block.Args[0].Name
			nodes = append(nodes, p.named(m, node{kind: "snapshot", name: name, fqn: prefix + stem + "/" + name}, configIn(traits.withBlocks, block.Body), nil))
		}
	case f.role == roleModel, f.role == roleSeed:
		n := node{kind: f.holder.holds, name: stem, fqn: prefix + stem}
		v, versioned := m.versions[stem]
		if versioned {
			n.name, n.version, n.latest, n.fqn = v.model, v.number, v.latest, prefix+v.model+"/v"+v.number
		}
		nodes = append(nodes, p.named(m, n, traits.config, v.config))
	}
	return nodes
}

// named fills in what a node's settings decide. calls is the template that calls config.
func (p *planner) named(m *member, n node, calls string, ofVersion jinja.Value) node {
	asked := question{n.kind, n.fqn, n.version, n.latest, calls, dictOf(ofVersion), m.configs[n.name]}
	return m.answer(asked, func() node { return p.workOut(m, n, asked) })
}

func (p *planner) workOut(m *member, n node, asked question) node {
	n.id = n.kind + "." + m.own.name + "." + n.key()
	n.schema, n.alias = m.target.schema, n.name
	c := newContext(m.scope, p, nil)
	c.node, c.described = n, []jinja.Value{asked.inner, asked.outer}
	// A template that is cut off keeps the usual names. Binding it says so.
	_ = c.Within(func() {
		if asked.calls != "" {
			template := jinja.Parse(asked.calls)
			c.Render(template, template.Nodes)
		}
		n.disabled, n.materialized = isOff(c.setting("enabled")), c.sureText(c.setting("materialized"))
		if delimiter := c.setting("delimiter"); c.Unsure(delimiter) == nil {
			n.delimiter = textOf(delimiter) // it may be a blank
		}
		n.schema, n.alias = cmp.Or(c.generated("schema"), n.schema), cmp.Or(c.generated("alias"), n.alias)
		if n.kind == "snapshot" {
			n.schema = cmp.Or(c.sureText(c.setting("target_schema")), n.schema)
		}
	})
	n.schema, n.alias = stored(n.schema, field(m.root.root, "quoting", "schema")), stored(n.alias, field(m.root.root, "quoting", "identifier"))
	return n
}

// generated calls the macro that names a node's schema or alias: its package's, the root project's, or dbt's.
func (c *context) generated(component string) string {
	custom := c.setting(component)
	if c.Unsure(custom) != nil {
		custom = nil
	}
	return c.sureText(c.Call(c.global("generate_"+component+"_name"), jinja.Arguments{Positional: []jinja.Value{custom, c.global("model")}}))
}

// stored returns the name that PostgreSQL keeps. dbt quotes names for it unless told not to.
func stored(name string, quoting jinja.Value) string {
	if isOff(quoting) {
		return lex.Fold(name)
	}
	return lex.Fold(quoted(name))
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// fromOutside finds a template that reads what the project does not set.
var fromOutside = regexp.MustCompile(`(?s)\{[{%].*\b(target|env_var)\b`)

func (p *planner) sourceNode(m *member, prefix string, source, table jinja.Value) node {
	c := newContext(m.scope, p, nil)
	n := node{kind: "source", source: textOf(field(source, "name")), name: textOf(field(table, "name"))}
	n.schema, n.alias = n.source, n.name
	_ = c.Within(func() { // as for a model
		n.source, n.name = c.setText(field(source, "name")), c.setText(field(table, "name"))
		n.id, n.fqn = "source."+m.own.name+"."+n.source+"."+n.name, prefix+n.source+"/"+n.name
		c.node, c.described = n, []jinja.Value{field(table, "config"), field(source, "config")}
		quoting := func(part string) jinja.Value {
			return c.expand(either(field(table, "quoting", part), field(source, "quoting", part)))
		}
		var schema jinja.Value
		n.movable = c.Varies(func() { schema = c.expand(field(source, "schema")) })
		n.schema, n.unsureSchema = stored(cmp.Or(c.sureText(schema), n.source), quoting("schema")), c.Unsure(schema) != nil
		identifier := c.expand(field(table, "identifier"))
		n.alias = stored(cmp.Or(c.sureText(identifier), n.name), quoting("identifier"))
		n.unsureAlias = c.Unsure(identifier) != nil || fromOutside.MatchString(textOf(field(table, "identifier")))
		n.disabled = isOff(c.setting("enabled"))
	})
	return n
}

// setting returns one of the node's, or nil. The root project has the last word on a package's nodes.
func (c *context) setting(key string) jinja.Value {
	if c.installed() {
		if value := c.root.configured(c.node.kind, c.node.fqn, key); value != nil {
			return c.expand(value)
		}
	}
	if value := c.configured.Field(key); value != nil {
		return value
	}
	if c.described == nil {
		properties, _ := c.carried(c.own.properties(c.node.name)).(*jinja.Dict)
		c.described = []jinja.Value{properties.Field("config")}
	}
	for _, config := range c.described {
		if value := field(config, key); value != nil {
			return c.expand(value)
		}
	}
	return c.expand(c.own.configured(c.node.kind, c.node.fqn, key))
}
