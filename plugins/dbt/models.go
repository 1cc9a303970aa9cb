package dbt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
)

var kinds = map[string]facts.Kind{"view": facts.View, "ephemeral": facts.View, "materialized_view": facts.MaterializedView}

// hasOwnMaterialization means that a macro builds it, which may read any setting and fill in placeholders.
func (n node) hasOwnMaterialization() bool {
	return n.kind == "model" && kinds[n.materialized] == "" && !slices.Contains([]string{"", "table", "incremental"}, n.materialized)
}

// addNode adds the step that builds one. job fills in the asset, which begins as an outline.
func (f *file) addNode(n node, at facts.Span, job func(*binding, *facts.Asset)) {
	outline := &facts.Asset{ID: pgsql.Identity(f.Path, n.relation(), 1), Name: n.relation(), Kind: facts.Table, Open: true, Detail: built{node: n}}
	if n.kind == "model" {
		outline.Kind = cmp.Or(kinds[cmp.Or(n.materialized, "view")], facts.Table)
	}
	var names []facts.Name
	if n.rival == "" {
		if names = append(names, f.own.node(n.key())); n.latest {
			names = append(names, f.own.node(n.name))
		}
	}
	declared := slices.Clone(names)
	if !n.unbuilt && n.rival == "" {
		// Another target builds it in another schema, so SQL that reads that name there may mean it.
		declared = append(declared, n.relation(), facts.Name{Space: facts.Node, Local: n.alias})
	}
	declares := make([]plugin.Declaration, len(declared))
	for i, name := range declared {
		declares[i] = plugin.Declaration{Name: name, Outline: outline}
	}
	f.add(plugin.Define, declares, func(b *binding) {
		asset := new(*outline)
		b.quiet, b.relations = n.disabled, []*relation{{name: asset.Name, asset: asset, of: built{node: n}, at: at}}
		if b.define(asset, at, names...); n.rival != "" {
			b.report(at, facts.Error, facts.DuplicateIdentity, n.rival+" has the name "+n.key()+" already")
		}
		b.out.Operations = []facts.Operation{{Kind: "CREATE", Outputs: []columns.Slot{b.out.Subject}}}
		job(b, asset)
	})
}

func (f *file) addModels() {
	blocks := blocksIn(f.template, "snapshot")
	for i, n := range f.nodes.all() {
		switch {
		case f.template == nil:
			f.addNode(n, facts.Span{}, (*binding).python)
		case n.kind == "model":
			f.addNode(n, facts.Span{}, func(b *binding, asset *facts.Asset) { b.buildFrom(asset, f.template.Nodes) })
		case i < len(blocks): // an edit is in before its plan is
			f.addNode(n, blocks[i].Args[0].Span, func(b *binding, asset *facts.Asset) { b.buildFrom(asset, blocks[i].Body) })
		}
	}
	if len(f.steps) == 0 && f.template != nil {
		f.add(plugin.Read, nil, (*binding).reportSyntax)
	}
}

func (b *binding) buildFrom(asset *facts.Asset, body []*jinja.Node) {
	b.reportSyntax()
	b.calls(b.build(asset, func(c *context) jinja.String { return c.Render(b.template, body) }), body)
}

// build binds a node's first run and, if it has another, an incremental one. That adds rows by the names of their columns.
func (b *binding) build(asset *facts.Asset, render func(*context) jinja.String) *context {
	of, sure := asset.Detail.(built), true
	run := func(incremental bool) (made *facts.Asset, c *context) {
		c = b.render(func(c *context) {
			c.node, c.incremental = of.node, incremental
			c.this = &relation{c: c, name: asset.Name, asset: new(*asset), of: of}
			sql := render(c)
			if lex.Next(sql.Text, 0).Kind == lex.End {
				return
			}
			before, after := jinja.Plain("CREATE TABLE "+c.this.String().Text+" AS "), ""
			if of.kind == "snapshot" {
				before, after = c.Concat(before, b.snapshotColumns(c)), "\n) AS snapshotted"
			}
			q := b.prepare(c, before, sql, after, facts.Span{})
			sure = sure && b.sure(q)
			if made = b.bind(q, asset.ID, nil); made != nil && !incremental {
				if asset.Columns, asset.Open = made.Columns, made.Open || !b.sure(q); !b.sure(q) {
					asset.Columns = withoutRepeats(asset.Columns)
				}
			}
			if b.configUses(c, c.configured, asset); of.hasOwnMaterialization() {
				b.mayUse(c, facts.Span{}, "the materialization "+of.materialized, false, c.configured, field(c.carried(c.own.properties(of.name)), "config"))
			}
		})
		return made, c
	}
	_, c := run(false)
	if asset.Open = asset.Open || c.altered; c.branches {
		if later, _ := run(true); later != nil {
			b.addLaterColumns(c, asset, later)
		}
	}
	starred := slices.ContainsFunc(b.out.Symbols, func(s facts.Symbol) bool { return s.Parent == b.out.Subject && s.Namesake != columns.NoSlot })
	of.guessed = !sure || starred && slices.ContainsFunc(c.relations, func(r *relation) bool { return r.of.guessed })
	of.root, of.varies = b.root.folder, c.Branched || starred && slices.ContainsFunc(c.relations, func(r *relation) bool { return r.of.varies })
	asset.Detail = of
	return c
}

// withoutRepeats drops the columns that a stand-in has added a second time.
func withoutRepeats(all []facts.Column) []facts.Column {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(all), func(column facts.Column) (repeated bool) {
		repeated, seen[column.Name] = seen[column.Name], true
		return repeated
	})
}

// addLaterColumns keeps those that only an incremental run has, if the node is set to take them.
func (b *binding) addLaterColumns(c *context, asset, later *facts.Asset) {
	for _, column := range later.Columns {
		if _, present := asset.Column(column.Name); !present {
			_ = c.Within(func() { // a setting that is cut off is not set
				if change := c.sureText(c.setting("on_schema_change")); change == "append_new_columns" || change == "sync_all_columns" {
					asset.Columns = append(asset.Columns, column)
				}
			})
		}
	}
}

// snapshotColumns returns the start of a query that adds a snapshot's own columns to those of a subquery.
func (b *binding) snapshotColumns(c *context) jinja.String {
	known := func(key string) (values []jinja.Value) {
		for _, value := range oneOrMore(c.setting(key)) {
			if c.sureText(value) != "" {
				values = append(values, value)
			}
		}
		return values
	}
	changed := jinja.Plain("now()")
	if times := known("updated_at"); times != nil {
		changed = stringOf(times[0])
	}
	add := func(parts []jinja.Value, name string, expression ...jinja.Value) []jinja.Value {
		name = cmp.Or(c.sureText(field(c.setting("snapshot_meta_column_names"), name)), name)
		return slices.Concat(parts, []jinja.Value{jinja.Plain(", ")}, expression, []jinja.Value{jinja.Plain(" AS " + name)})
	}
	identity := []jinja.Value{jinja.Plain("md5(concat(")}
	for _, key := range known("unique_key") {
		identity = append(identity, key, jinja.Plain(", "))
	}
	parts := add([]jinja.Value{jinja.Plain("SELECT *")}, "dbt_scd_id", append(identity, changed, jinja.Plain("))"))...)
	for _, name := range []string{"dbt_updated_at", "dbt_valid_from", "dbt_valid_to"} {
		parts = add(parts, name, changed)
	}
	if c.sureText(c.setting("hard_deletes")) == "new_record" {
		parts = add(parts, "dbt_is_deleted", jinja.Plain("'False'"))
	}
	return c.Concat(append(parts, jinja.Plain(" FROM (\n"))...)
}

var pythonCall = regexp.MustCompile(`\bdbt\.((?:ref|source)\([^()]*\))`)

// python knows only which relations such a model reads.
func (b *binding) python(*facts.Asset) {
	b.render(func(c *context) {
		for _, match := range pythonCall.FindAllStringSubmatchIndex(b.Text, -1) {
			call := jinja.Written(b.Text[match[2]:match[3]], int32(match[2]))
			b.mayUse(c, placeOf(call), "a model in Python", true, c.within(call, jinja.ParseExpression))
		}
	})
}

// addQuery is for a singular test or an analysis.
func (f *file) addQuery() {
	f.add(plugin.Read, nil, func(b *binding) {
		b.reportSyntax()
		b.calls(b.render(func(c *context) {
			c.testing = f.role == roleTest
			sql := c.Render(f.template, f.template.Nodes)
			if b.quiet = isOff(c.configured.Field("enabled")); lex.Next(sql.Text, 0).Kind != lex.End {
				b.bind(b.prepare(c, jinja.String{}, sql, "", facts.Span{}), "", nil)
			}
		}), f.template.Nodes)
	})
}

// addFunction leaves a gap for the body of one, whose parameters are in YAML.
func (f *file) addFunction() {
	f.add(plugin.Read, nil, func(b *binding) {
		b.reportSyntax()
		b.calls(b.render(func(c *context) {
			b.mayUse(c, facts.Span{}, "a function of dbt's", false, c.Render(f.template, f.template.Nodes))
		}), f.template.Nodes)
	})
}

func headerOf(text string) string {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}
