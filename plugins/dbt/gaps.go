package dbt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
)

func (b *binding) newContext() *context {
	c := newContext(b.scope, b.env, b.env)
	c.Home, c.text = b.template, b.Text
	return c
}

// render runs templates in a new context, and accounts for all that they use outside the SQL that is bound.
func (b *binding) render(run func(*context)) *context {
	c := b.newContext()
	if err := c.Within(func() { run(c) }); err != nil {
		c.failed = true
		b.report(facts.Span{}, facts.Warning, facts.NotAnalysed, err.Error()+", and is not analysed")
		b.gap(facts.Span{}, "a template that was cut off", []string{facts.AnyName})
		return c
	}
	for _, r := range c.relations {
		if r.asset != nil {
			b.refer(b.asset(r.asset), r.at, facts.Read)
			b.reads(b.asset(r.asset))
			b.relations = append(b.relations, r)
		}
		b.reportMissing(c, r)
	}
	for _, unknown := range c.opaque {
		b.mayUse(c, unknown.At, reasonOf(c, unknown), false, unknown)
	}
	for _, unknown := range c.Guessed {
		b.reportUnknown(c, unknown)
	}
	if c.skipped != nil {
		b.mayUse(c, placeOf(jinja.NewList(c.skipped...)), "a branch that runs under other variables, targets or data", false, c.skipped...)
	}
	return c
}

func (b *binding) reportMissing(c *context, r *relation) {
	switch {
	case r.missing == "" || len(c.Guessed) > 0 || c.unread || slices.ContainsFunc(c.projects(), func(p *project) bool { return c.declared(p.unreadable()) != nil }):
	case c.incomplete:
		b.report(r.at, facts.Hint, facts.UnresolvedRelation, r.missing+", unless it is in a package that is not installed")
	case c.testing:
		b.report(r.at, facts.Warning, facts.UnresolvedRelation, r.missing+", so dbt skips this test")
	default:
		b.report(r.at, facts.Error, facts.UnresolvedRelation, r.missing)
	}
}

func reasonOf(c *context, unknown *jinja.Unknown) string {
	reason := strings.ToValidUTF8(lex.Clip(unknown.Reason, 200), "?")
	if unknown.Missing && c.incomplete {
		return reason + " (a package is not installed: run dbt deps)"
	}
	return reason
}

func (b *binding) reportUnknown(c *context, unknown *jinja.Unknown) {
	if b.template == nil || len(b.template.Problems) == 0 {
		b.report(unknown.At, facts.Hint, facts.DynamicSQL, "what this uses cannot be proved, as it depends on "+reasonOf(c, unknown))
	}
}

var star = regexp.MustCompile(`(?i)(select|distinct|[,.]|^)\s*\*|natural\s`)

// reach is what some values and code may name.
type reach struct {
	*context
	names []string
	// anyColumn means that it may use any column of the relations that the template reads.
	anyColumn bool
	// anyWord means that any of the names may be that of such a relation.
	anyWord bool
	// joined means that it puts names together.
	joined bool
	seen   map[any]bool
}

// mayUse leaves a gap for the words and relations in some values. A *jinja.Node among them stands for code that was not run.
func (b *binding) mayUse(c *context, at facts.Span, reason string, anyColumn bool, values ...jinja.Value) {
	r := reach{context: c, anyColumn: anyColumn, anyWord: c.refVaries, seen: map[any]bool{}}
	if c.Within(func() { r.take(values...) }) != nil {
		r.names = []string{facts.AnyName}
	}
	if r.anyWord && r.joined {
		r.names = withJoined(r.names)
	}
	if r.anyWord {
		r.names = mapped.WithColumns(r.names)
	}
	for i := 0; (r.anyColumn || r.joined) && i < len(c.relations); i++ {
		r.names = append(r.names, facts.ColumnsOf(c.relations[i].name.Local))
	}
	b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: cmp.Or(at, c.At), Reason: reason, Names: r.names, Dynamic: true})
}

// withJoined adds the names that words make with the prefixes and suffixes among them, such as stg_.
func withJoined(words []string) (names []string) {
	const most = 2000
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	prefixes, suffixes := []string{""}, []string{""}
	for _, word := range words {
		if strings.HasSuffix(word, "_") {
			prefixes = append(prefixes, word)
		}
		if strings.HasPrefix(word, "_") {
			suffixes = append(suffixes, word)
		}
	}
	if (len(prefixes)*len(suffixes)-1)*len(words) > most {
		return []string{facts.AnyName}
	}
	for _, prefix := range prefixes {
		for _, suffix := range suffixes {
			for _, word := range words {
				names = append(names, prefix+word+suffix)
			}
		}
	}
	return names
}

func (r *reach) take(values ...jinja.Value) {
	r.Leaves(jinja.NewList(values...), func(leaf jinja.Value) {
		switch leaf := leaf.(type) {
		case jinja.String:
			r.text(leaf.Text)
		case *relation:
			r.relation(leaf)
		case *object: // such as a column
			r.text(leaf.name)
		case jinja.Joined:
			r.joined = true
		case *jinja.Node:
			if leaf.Kind == jinja.Block {
				r.code(r.Home, leaf)
			} else {
				r.call(leaf)
			}
		}
	})
}

func (r *reach) text(text string) {
	if r.seen[text] {
		return
	}
	r.Charge(len(text))
	words, starred := lex.Words(text), strings.ContainsAny(text, "*nN") && star.MatchString(text)
	if len(text) <= lex.MaxName && !strings.ContainsAny(text, " \n") && strings.ToLower(text) != text { // it may get quotes
		words = append(words, text)
	}
	r.seen[text], r.names, r.anyColumn = true, append(r.names, words...), r.anyColumn || starred
	for i := 0; starred && i < len(words); i++ {
		r.names = append(r.names, facts.ColumnsOf(words[i]))
	}
}

func (r *reach) relation(of *relation) {
	if of != nil && of != r.this {
		r.names = append(r.names, of.name.Local, facts.ColumnsOf(of.name.Local))
	}
}

func (r *reach) call(call *jinja.Node) {
	owner, name := call.Callee()
	a, spelled := literals(call)
	switch {
	case owner == "" && (name == "ref" || name == "source") && spelled:
		r.relation(r.literalRelation(name, a))
	case owner == "" && (name == "ref" || name == "source"):
		r.anyWord = true
	case owner == "" && name == "var" && len(call.Args) > 1 && call.Args[1].Kind == jinja.Literal:
		value, _ := varObject{r.context}.find(jinja.Arguments{Positional: []jinja.Value{call.Args[1].Value}})
		r.Leaves(value, func(leaf jinja.Value) { r.text(textOf(leaf)) })
	case name == "get_columns_in_relation":
		r.anyColumn = true
	}
	if found := r.calledBy(call); found != nil {
		r.code(found.Detail.(macro).template, found.Detail.(macro).block)
	}
}

func (r *reach) code(template *jinja.Template, block *jinja.Node) {
	if r.seen[block] {
		return
	}
	r.seen[block], r.joined = true, r.joined || jinja.Joins(template, block.Body)
	jinja.Walk(block.Body, func(node *jinja.Node) {
		switch node.Kind {
		case jinja.Text, jinja.Broken:
			r.text(node.Span.Of(template.Text))
		case jinja.Literal:
			r.text(textOf(node.Value))
		case jinja.Call:
			r.call(node)
		}
	})
}

// columnSettings are those whose values name columns, or are SQL over them.
var columnSettings = []string{
	"unique_key", "updated_at", "check_cols", "event_time", "merge_update_columns", "merge_exclude_columns",
	"incremental_predicates", "indexes", "column_types", "loaded_at_field", "loaded_at_query", "freshness", "where",
}

var hookSettings = []string{"pre_hook", "post_hook", "pre-hook", "post-hook", "sql_header"}

// configUses accounts for the columns and SQL in a dict of settings. of is their node's asset, or nil if they are for many.
func (b *binding) configUses(c *context, config jinja.Value, of *facts.Asset) {
	for key, value := range entries(config) {
		switch name := strings.TrimPrefix(key.Text, "+"); {
		case slices.Contains(hookSettings, name):
			b.hooks(c, value)
		case name == "indexes":
			for _, index := range oneOrMore(value) {
				b.columnsNamed(c, of, name, field(index, "columns"))
			}
		case name == "freshness":
			b.columnsNamed(c, of, name, field(value, "filter"))
		case name == "column_types":
			for column := range entries(value) {
				b.columnsNamed(c, of, name, column)
			}
		case slices.Contains(columnSettings, name):
			b.columnsNamed(c, of, name, value)
		}
	}
}

// columnsNamed refers to each string that is a column of an asset, which may be nil, and leaves a gap for the others.
func (b *binding) columnsNamed(c *context, of *facts.Asset, setting string, value jinja.Value) {
	for _, item := range oneOrMore(value) {
		if column, listed := columnIn(of, textOf(item)); listed {
			b.refer(b.column(of, column), placeOf(item), facts.Read)
		} else {
			b.mayUse(c, placeOf(item), "the setting "+setting, false, item)
		}
	}
}

var changesColumns = regexp.MustCompile(`(?is)\balter\s+table\b.*\b(add|rename)\b`)

// hooks leaves a gap for each. Their SQL may be of any kind, and its place in the run is not known.
func (b *binding) hooks(c *context, value jinja.Value) {
	for _, hook := range oneOrMore(value) {
		written := stringOf(either(field(hook, "sql"), hook))
		b.callsIn(c, written, jinja.ParseFrom)
		sql := c.Show(c.rendered(written))
		c.altered = c.altered || changesColumns.MatchString(sql.Text)
		b.mayUse(c, placeOf(written), "a hook", false, sql)
	}
}

// callsIn is calls for a template within a string.
func (b *binding) callsIn(c *context, text jinja.String, parse func(string, int32) *jinja.Template) {
	if at, spelled := text.Origin(); spelled && at.Of(b.Text) == text.Text {
		b.calls(c, parse(b.Text[:at.End], at.Start).Nodes)
	}
}
