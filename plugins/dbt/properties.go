package dbt

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
)

// sourceTables yields each table with the source that it is in.
func sourceTables(root jinja.Value) iter.Seq2[jinja.Value, jinja.Value] {
	return func(yield func(source, table jinja.Value) bool) {
		for _, source := range oneOrMore(field(root, "sources")) {
			for _, table := range oneOrMore(field(source, "tables")) {
				if textOf(field(table, "name")) != "" && !yield(source, table) {
					return
				}
			}
		}
	}
}

// snapshotsIn returns those that YAML defines, and does not only describe.
func snapshotsIn(root jinja.Value) []jinja.Value {
	return slices.DeleteFunc(slices.Clone(oneOrMore(field(root, "snapshots"))), func(entry jinja.Value) bool {
		return field(entry, "relation") == nil || textOf(field(entry, "name")) == ""
	})
}

func (f *file) addProperties() {
	root, nodes := f.yaml.root, f.nodes.all()
	// An edit is in before its plan is, so there may be other nodes than entries for a moment.
	next := func(kind string) (n node, there bool) {
		if there = len(nodes) > 0 && nodes[0].kind == kind; there {
			n, nodes = nodes[0], nodes[1:]
		}
		return n, there
	}
	for source, table := range sourceTables(root) {
		if n, there := next("source"); there {
			f.addSource(n, source, table)
		}
	}
	for _, entry := range snapshotsIn(root) {
		if n, there := next("snapshot"); there {
			f.addNode(n, placeOf(field(entry, "name")), func(b *binding, asset *facts.Asset) {
				b.build(asset, func(c *context) jinja.String {
					c.configured.Update(c.placed(field(entry, "config")).(*jinja.Dict))
					return c.Concat(jinja.Plain("SELECT * FROM "), b.relationIn(c, field(entry, "relation")))
				})
			})
		}
	}
	for key, section := range entries(root) {
		for _, entry := range oneOrMore(section) {
			if job := sections[key.Text]; job != nil && isDict(entry) {
				var declares []plugin.Declaration
				if field(entry, "config") != nil && slices.Contains(nodeSections, key.Text) {
					declares = append(declares, carrying(f.own.properties(textOf(field(entry, "name"))), entry))
				}
				f.add(plugin.Late, declares, func(b *binding) { job(b, entry) })
			}
		}
	}
}

var sections = map[string]func(*binding, jinja.Value){
	"models": (*binding).describeNode, "seeds": (*binding).describeNode, "snapshots": (*binding).describeNode, "macros": (*binding).describeMacro,
	"exposures": (*binding).exposure, "semantic_models": (*binding).semanticModel, "unit_tests": (*binding).unitTest, "metrics": (*binding).metric,
}

// placed is expand for a dict of the file that is being bound, whose strings keep their places.
func (c *context) placed(dict jinja.Value) jinja.Value {
	given, _ := dict.(*jinja.Dict)
	return c.eachString((&jinja.Dict{}).Update(given), c.rendered)
}

// relationIn evaluates a string such as ref('orders'), which may also be in braces.
func (b *binding) relationIn(c *context, value jinja.Value) jinja.Value {
	text, parse := stringOf(value), jinja.ParseExpression
	if strings.Contains(text.Text, "{{") {
		parse = jinja.ParseFrom
	}
	b.callsIn(c, text, parse)
	return c.within(text, parse)
}

func (f *file) addSource(n node, source, table jinja.Value) {
	of, at := built{node: n}, placeOf(field(table, "name"))
	for _, column := range oneOrMore(field(table, "columns")) {
		of.documented += storedColumn(column) + "\x00"
	}
	if n.rival == "" {
		outline := &facts.Asset{ID: columns.AssetID(f.Path + "\x00" + n.key()), Name: f.own.node(n.key()), Kind: "source", Detail: of}
		f.add(plugin.Define, []plugin.Declaration{{Name: outline.Name, Outline: outline}}, func(b *binding) {
			b.define(outline, at)
			b.render(func(c *context) {
				b.note(b.out.Subject, c.setText(either(field(table, "description"), field(source, "description"))))
			})
		})
	}
	f.add(plugin.Late, nil, func(b *binding) {
		b.quiet = n.disabled
		var r *relation
		b.render(func(c *context) {
			if r = c.sourced(of); r.asset != nil {
				r.at = at
				b.configUses(c, table, r.asset)
				b.configUses(c, source, nil)
				b.configUses(c, field(source, "config"), nil)
			}
		})
		if r != nil && r.asset != nil {
			b.describe(r, table, false)
			b.otherMeanings(r, at)
		}
	})
}

// otherMeanings leaves a gap if a source may be another relation than the one that it is taken for.
func (b *binding) otherMeanings(source *relation, at facts.Span) {
	names := []string{source.of.alias, facts.ColumnsOf(source.of.alias)}
	ofAnotherProject := func(model plugin.Answer) bool {
		of, _ := model.Asset.Detail.(built)
		return !slices.ContainsFunc(b.newContext().projects(), func(p *project) bool { return strings.HasPrefix(of.fqn, p.name+"/") })
	}
	namesake := func(other plugin.Answer) bool {
		_, isNode := other.Asset.Detail.(built)
		return !isNode && other.Asset.Name.Schema != source.of.schema
	}
	switch {
	case source.of.unsureAlias:
		b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: at, Reason: "a source whose identifier is not known", Names: []string{facts.AnyName}, Dynamic: true})
	case source.of.unsureSchema:
		b.gap(at, "a source whose schema is not known", names)
	case source.of.movable && slices.ContainsFunc(b.env.Locate(facts.Name{Schema: plugin.Any, Local: source.of.alias}), namesake):
		b.gap(at, "a source whose schema depends on the variables, the target or the environment", names)
	case source.asset.Kind == facts.External && slices.ContainsFunc(b.env.Declared(facts.Name{Space: facts.Node, Local: source.of.alias}), ofAnotherProject):
		b.gap(at, "a source that may be a model of another project", names)
	}
}

func storedColumn(entry jinja.Value) string {
	name := textOf(field(entry, "name"))
	if quote := field(entry, "quote"); jinja.Truth(quote) && !isOff(quote) {
		return stored(name, nil)
	} else if name == "" {
		return ""
	}
	return lex.Fold(name)
}

// columnIn takes a name as SQL would, and else as dbt's documentation does, in any case. of may be nil.
func columnIn(of *facts.Asset, name string) (facts.Column, bool) {
	if of == nil || name == "" {
		return facts.Column{}, false
	}
	if column, listed := of.Column(lex.Fold(name)); listed {
		return column, true
	}
	if i := slices.IndexFunc(of.Columns, func(c facts.Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return of.Columns[i], true
	}
	return facts.Column{}, false
}

func (b *binding) describeNode(entry jinja.Value) {
	name := field(entry, "name")
	each := func(key string, entries ...jinja.Value) {
		answers := b.env.Resolve(b.own.node(key))
		if len(answers) != 1 {
			b.refer(b.external(b.own.node(key)), placeOf(name), facts.Describe)
			b.report(placeOf(name), facts.Warning, facts.UnresolvedRelation, "no model, seed or snapshot is called "+key)
			return
		}
		r := &relation{name: answers[0].Asset.Name, asset: answers[0].Asset, at: placeOf(name)}
		r.of, _ = r.asset.Detail.(built)
		b.quiet = r.of.disabled
		for _, described := range entries {
			b.describe(r, described, len(entries) > 1)
		}
	}
	versions := oneOrMore(field(entry, "versions"))
	for _, version := range versions {
		each(textOf(name)+".v"+textOf(field(version, "v")), entry, version)
	}
	if versions == nil && textOf(name) != "" && !strings.Contains(textOf(name), "{{") {
		each(textOf(name), entry)
	}
}

// describe binds what an entry says of a relation and its columns. If lenient, it may list columns that the relation lacks.
func (b *binding) describe(r *relation, entry jinja.Value, lenient bool) {
	outside := r.asset.Kind == facts.External
	b.relations = append(b.relations, r)
	mention := func(c *context, slot columns.Slot, described jinja.Value, status columns.Status) {
		at, access := placeOf(field(described, "name")), facts.Describe
		if testsOf(described) != nil {
			access = facts.Check
		}
		b.addReference(facts.Reference{Span: cmp.Or(at, r.at), Symbol: slot, Access: access, Status: status})
		if text := c.setText(field(described, "description")); text != "" || outside {
			b.note(slot, text)
		}
		if outside { // YAML is as near to a definition as the workspace has
			b.out.Symbols[slot].Definition = at
		}
	}
	type tested struct {
		entry  jinja.Value
		column jinja.Value
	}
	tests := []tested{{entry, nil}}
	b.render(func(c *context) {
		mention(c, b.asset(r.asset), entry, columns.Verified)
		c.this = &relation{c: c, name: r.name, asset: r.asset, of: r.of}
		b.configUses(c, field(entry, "config"), r.asset)
		b.semantics(c, r.asset, entry)
		for _, described := range oneOrMore(field(entry, "columns")) {
			name := textOf(field(described, "name"))
			column, listed := columnIn(r.asset, name)
			switch {
			case name == "":
				continue
			case listed:
				mention(c, b.column(r.asset, column), described, columns.Verified)
			case strings.ContainsAny(name, "(|{"): // an expression to test
			case r.asset.Open || outside:
				mention(c, b.column(r.asset, plainColumn(storedColumn(described))), described, columns.Inferred)
			case lenient || r.of.varies:
				continue
			default:
				mention(c, b.column(r.asset, plainColumn(storedColumn(described))), described, columns.Unresolved)
				if b.foreign == "" {
					b.report(placeOf(field(described, "name")), facts.Warning, facts.UnresolvedColumn, "column "+quoted(name)+" does not exist in "+r.name.String())
				}
				continue
			}
			b.semantics(c, r.asset, described)
			tests = append(tests, tested{described, field(described, "name")})
		}
	})
	for _, each := range tests {
		for _, test := range testsOf(each.entry) {
			b.test(r, each.entry, each.column, test)
		}
	}
}

// semantics covers an entry's constraints, and the metrics that are declared within it.
func (b *binding) semantics(c *context, of *facts.Asset, entry jinja.Value) {
	for _, constraint := range oneOrMore(field(entry, "constraints")) {
		b.columnsNamed(c, of, "constraints", field(constraint, "columns"))
		b.columnsNamed(c, of, "constraints", field(constraint, "expression"))
		if to := field(constraint, "to"); to != nil {
			if other, is := b.relationIn(c, to).(*relation); is {
				b.columnsNamed(c, other.asset, "constraints", field(constraint, "to_columns"))
			}
		}
	}
	b.columnsNamed(c, of, "time_spine", field(entry, "time_spine", "standard_granularity_column"))
	for _, granularity := range oneOrMore(field(entry, "time_spine", "custom_granularities")) {
		b.columnsNamed(c, of, "time_spine", either(field(granularity, "column_name"), field(granularity, "name")))
	}
	derived := field(entry, "derived_semantics")
	for _, item := range slices.Concat(oneOrMore(field(entry, "metrics")), oneOrMore(field(derived, "dimensions")), oneOrMore(field(derived, "entities"))) {
		b.columnsNamed(c, of, "metrics", either(field(item, "expr"), field(item, "name")))
	}
}

func (b *binding) describeMacro(entry jinja.Value) {
	b.render(func(c *context) {
		if found := c.declared(b.own.macro(textOf(field(entry, "name")))); found != nil {
			b.refer(b.asset(found), placeOf(field(entry, "name")), facts.Describe)
			if text := c.setText(field(entry, "description")); text != "" {
				b.note(b.asset(found), text)
			}
		}
	})
}

func (b *binding) exposure(entry jinja.Value) {
	b.render(func(c *context) {
		for _, dependency := range oneOrMore(field(entry, "depends_on")) {
			if r, is := b.relationIn(c, dependency).(*relation); is {
				b.gap(r.at, "the exposure "+textOf(field(entry, "name")), []string{facts.ColumnsOf(r.name.Local)})
			}
		}
	})
}

// metric is for the older kind, which reads a model itself.
func (b *binding) metric(entry jinja.Value) {
	if model := field(entry, "model"); model != nil {
		b.render(func(c *context) { b.relationIn(c, model); b.mayUse(c, placeOf(model), "a metric", false, entry) })
	}
}

func (b *binding) semanticModel(entry jinja.Value) {
	const spine = "metricflow_time_spine"
	b.gap(placeOf(field(entry, "name")), "the semantic layer, which finds its time spine by that name", []string{spine, facts.ColumnsOf(spine)})
	b.render(func(c *context) {
		model := b.relationIn(c, field(entry, "model"))
		for _, kind := range []string{"entities", "dimensions", "measures"} {
			for _, item := range oneOrMore(field(entry, kind)) {
				if expression := field(item, "expr"); expression != nil {
					b.over(c, model, c.rendered(stringOf(expression)), facts.Read)
				} else if r, is := model.(*relation); is {
					b.namedAfter(r.asset, field(item, "name"))
				}
			}
		}
	})
}

// namedAfter refers to the column that gives something its name. A rename cannot follow, as other things use that name.
func (b *binding) namedAfter(of *facts.Asset, name jinja.Value) {
	if of != nil && textOf(name) != "" {
		b.mentionColumn(of, stringOf(name), facts.Read)
		b.fixed = append(b.fixed, placeOf(name))
	}
}

func (b *binding) mentionColumn(of *facts.Asset, name jinja.String, access facts.Access) {
	column, listed := columnIn(of, name.Text)
	r := facts.Reference{Span: placeOf(name), Access: access}
	if !listed {
		if column, r.Status = plainColumn(lex.Fold(name.Text)), columns.Unresolved; of.Open {
			r.Status = columns.Inferred
		}
	}
	r.Symbol = b.column(of, column)
	b.addReference(r)
}
