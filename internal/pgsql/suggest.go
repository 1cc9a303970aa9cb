package pgsql

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/tree"
)

// The ranks of suggestions. Columns of an outer query come one rank later for each level.
const (
	rankLikeliest = -1
	rankNear      = 100 + iota
	rankSchema
	rankFar
	rankKeyword
	rankBuiltin
)

func (b *binder) offer(name string, suggestion plugin.Suggestion) {
	if offered := b.probe.offered; name != marker && name != "" && offered.Fits(name) {
		suggestion.Name, suggestion.Text = name, suggestion.Text+Quote(name)
		offered.Add(suggestion)
	}
}

// suggestValue completes a name in an expression.
func (b *binder) suggestValue(d dotted, in *level) {
	if d.qualifier != "" && d.qualifier != marker {
		b.suggestQualified(d, in)
		return
	}
	for l, depth := in, 0; l != nil; l, depth = l.outer, depth+1 {
		if d.name == marker {
			b.suggestUnqualified(l, depth)
		}
		for _, s := range l.sources {
			b.offer(s.name, plugin.Suggestion{Kind: plugin.SuggestLocal, Detail: b.whatIs(s), Rank: depth})
		}
	}
	b.suggestVariables()
	if d.name == marker {
		b.suggestConditions(d.token, in)
	}
	if d.name == marker && b.probe.offered.Typed != "" && !b.probe.offered.Near {
		b.suggestFunctions("", false)
	}
}

func (b *binder) suggestVariables() {
	if b.routine == nil || b.routine.hidden {
		return
	}
	for f := b.routine.frame; f != nil; f = f.outer {
		for name := range f.variables {
			if isWord(name) {
				b.offer(name, plugin.Suggestion{Kind: plugin.SuggestVariable, Rank: rankNear})
			}
		}
	}
}

func (b *binder) whatIs(s *source) string {
	if len(s.scopes) != 1 {
		return ""
	}
	return b.out.Symbols[s.scopes[0].slot].Name
}

// suggestUnqualified offers one level's columns, each with its qualifier if it needs one.
func (b *binder) suggestUnqualified(l *level, rank int) {
	count := map[string]int{}
	for _, s := range visible(l.sources) {
		for _, c := range s.columns {
			count[c.name]++
		}
	}
	for _, s := range l.sources {
		b.eachColumn(s, func(name, detail string) {
			suggestion := plugin.Suggestion{Detail: detail, Rank: rank}
			if count[name] > 1 && s.name != "" {
				suggestion.Text = Quote(s.name) + "."
			} else if count[name] != 1 {
				return
			}
			b.offer(name, suggestion)
		})
	}
}

func (b *binder) eachColumn(s *source, visit func(name, detail string)) {
	types := map[columns.Key]string{}
	if len(s.scopes) == 1 && b.isPhysical(s.scopes[0]) {
		for _, c := range b.assets[s.scopes[0].slot].Columns {
			types[c.Key] = c.Type
		}
	}
	for _, c := range s.columns {
		if c.name != "?column?" {
			visit(c.name, strings.Trim(types[c.key]+" · "+b.whatIs(s), " ·"))
		}
	}
}

func (b *binder) suggestColumns(sources []*source, rank int) {
	for _, s := range sources {
		b.eachColumn(s, func(name, detail string) { b.offer(name, plugin.Suggestion{Detail: detail, Rank: rank}) })
	}
}

func (b *binder) suggestFields(of *variable) {
	for _, layout := range of.layouts() {
		b.suggestColumns([]*source{sourceOf(layout, "")}, 0)
	}
}

func (b *binder) suggestOutputs(outputs []output) {
	for _, item := range outputs {
		if item.name != "?column?" && item.namesake == noSlot {
			b.offer(item.name, plugin.Suggestion{Detail: "output", Rank: rankLikeliest})
		}
	}
}

func (b *binder) suggestQualified(d dotted, in *level) {
	if from := cmp.Or(in.source(d.schema, d.qualifier), in.source("", d.qualifier)); from != nil {
		b.suggestColumns([]*source{from}, 0)
	} else if of, _ := b.placeOf(d.qualifier); of.variable != nil {
		b.suggestFields(of.variable)
	} else if b.suggestFunctions(d.qualifier, false); !b.probe.offered.Near {
		b.suggestAbbreviated(d.qualifier, in)
	}
}

// guessedTables is how many may be taken for an alias that FROM does not have yet.
const guessedTables = 3

// suggestAbbreviated offers the columns of the relations that an alias is most likely short for.
func (b *binder) suggestAbbreviated(alias string, in *level) {
	type candidate struct {
		name   facts.Name
		misfit int
	}
	var candidates []candidate
	short := strings.TrimRight(alias, "0123456789_")
	for l := in; l != nil; l = l.outer {
		for name := range l.ctes {
			candidates = append(candidates, candidate{facts.Name{Local: name}, abbreviates(short, name)})
		}
	}
	for local := range b.probe.catalog.Locals(facts.Relation) {
		misfit := abbreviates(short, local.Local)
		if misfit < 0 {
			continue
		}
		var first *facts.Asset
		for outline := range b.probe.catalog.Matching(local) {
			if holdsRows(outline) && (first == nil || outline.Name.Schema < first.Name.Schema) {
				first = outline
			}
		}
		if first != nil {
			candidates = append(candidates, candidate{first.Name, misfit})
		}
	}
	slices.SortFunc(candidates, func(x, y candidate) int {
		return cmp.Or(x.misfit-y.misfit, len(x.name.Local)-len(y.name.Local), strings.Compare(x.name.Local, y.name.Local), strings.Compare(x.name.Schema, y.name.Schema))
	})
	candidates = slices.CompactFunc(slices.DeleteFunc(candidates, func(c candidate) bool { return c.misfit < 0 }), func(x, y candidate) bool { return x.name.Local == y.name.Local })
	for rank, c := range candidates[:min(len(candidates), guessedTables)] {
		if cte := in.cte(c.name.Local); cte != nil {
			b.suggestColumns([]*source{sourceOf(cte, "")}, rank)
		} else if found := b.find(c.name.Schema, c.name.Local, exactly); found.defined() {
			b.suggestColumns(b.levelOf(b.asset(found.asset)).sources, rank)
		}
	}
}

// abbreviates ranks the ways in which people shorten a name, or returns -1.
func abbreviates(alias, name string) int {
	if alias == "" || name == "" || alias[0] != name[0] {
		return -1
	}
	initials := ""
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		initials += word[:1]
	}
	switch fit := plugin.Match(alias, name); {
	case alias == name:
		return 0
	case alias == initials:
		return 1
	case fit < 0:
		return -1
	case strings.HasSuffix(alias, initials[len(initials)-1:]) || fit == 0:
		return 2
	default:
		return 3
	}
}

func holdsRows(outline *facts.Asset) bool {
	return outline.Kind != kindType && outline.Kind != kindSequence
}

// suggestSource completes a name in FROM.
func (b *binder) suggestSource(node tree.Node, in *level) {
	if b.suggestRelations(node.Str(tree.Schemaname)); node.Has(tree.Schemaname) {
		return
	}
	for l := in; l != nil; l = l.outer {
		for name := range l.ctes {
			b.offer(name, plugin.Suggestion{Kind: plugin.SuggestLocal, Detail: "CTE"})
		}
	}
	b.suggestJoins(node, in)
	if b.probe.offered.Typed != "" && !b.probe.offered.Near {
		b.suggestFunctions("", true)
	}
}

func (b *binder) suggestRelations(schema string) {
	b.suggestDeclared(facts.Relation, schema, plugin.SuggestRelation, holdsRows)
	if schema == "" {
		b.suggestDeclared(facts.SinkTable, "", plugin.SuggestRelation, holdsRows)
		for _, temporary := range b.env.Holders(schemaID("pg_temp")) {
			b.offer(temporary.Asset.Name.Local, plugin.Suggestion{Kind: plugin.SuggestRelation, Detail: "temporary", Rank: rankNear})
		}
	}
	if schema != "" || strings.HasPrefix(b.probe.offered.Typed, "pg_") {
		for _, name := range builtin.Relations(cmp.Or(schema, "pg_catalog")) {
			b.offer(name, plugin.Suggestion{Kind: plugin.SuggestRelation, Rank: rankBuiltin})
		}
	}
}

const usualTypes = "text,integer,bigint,smallint,boolean,numeric,real,double precision,varchar,char,date,time,timestamp,timestamptz,interval,uuid,json,jsonb,bytea,inet,tsvector,regclass"

func (b *binder) suggestTypes(schema string) {
	b.suggestDeclared(facts.Relation, schema, plugin.SuggestType, func(outline *facts.Asset) bool { return outline.Kind == kindType })
	for name := range strings.SplitSeq(usualTypes, ",") {
		if schema == "" {
			b.probe.offered.Add(plugin.Suggestion{Text: name, Kind: plugin.SuggestType, Rank: rankNear})
		}
	}
}

// suggestFunctions is sparing with the built-in ones, which are many. In FROM it offers only those that yield rows.
func (b *binder) suggestFunctions(schema string, yieldsRows bool) {
	b.suggestDeclared(facts.Routine, schema, plugin.SuggestFunction, func(*facts.Asset) bool { return true })
	if schema != "" && schema != "pg_catalog" {
		return
	}
	for name, overloads := range builtin.Signatures() {
		fit, typed := plugin.Match(b.probe.offered.Typed, name), b.probe.offered.Typed
		if fit == 0 && (!strings.HasPrefix(name, "pg_") || len(typed) != 1) || fit == 1 && len(typed) > 2 && !strings.HasPrefix(name, "pg_") {
			if yieldsRows && !strings.HasPrefix(overloads[0].Result, "SETOF") {
				continue
			}
			detail := "(" + strings.Join(overloads[0].Parameters, ", ") + ") → " + overloads[0].Result
			if len(overloads) > 1 {
				detail += ", and others"
			}
			// The short names are the ones in daily use.
			b.probe.offered.Add(plugin.Suggestion{Text: name, Detail: detail, Kind: plugin.SuggestFunction, Rank: rankBuiltin + len(name)})
		}
	}
}

// suggestDeclared offers what the workspace has in a schema. With none, it offers the
// schemas too, and puts its schema before what the search path does not reach.
func (b *binder) suggestDeclared(space facts.Space, schema string, kind plugin.SuggestionKind, wanted func(*facts.Asset) bool) {
	path, env, catalog := b.searchPath.candidates(schema), b.env, b.probe.catalog
	offerAll := func(outlines iter.Seq[*facts.Asset]) {
		for outline := range outlines {
			name := &outline.Name
			if !wanted(outline) || !b.probe.offered.Fits(name.Word()) {
				continue
			}
			suggestion := plugin.Suggestion{Kind: kind, Detail: outline.Kind.Prose() + name.Local[len(name.Word()):], Rank: rankNear, Exists: func() bool {
				return slices.ContainsFunc(env.Locate(*name), func(a plugin.Answer) bool { return !a.Gone && a.Origin != plugin.OwnLater })
			}}
			if name.Schema != "" && !slices.Contains(path, name.Schema) {
				suggestion.Text, suggestion.Rank = Quote(name.Schema)+".", rankFar
			}
			b.offer(name.Word(), suggestion)
		}
	}
	if schema != "" {
		offerAll(catalog.Outlines(space, schema))
		return
	}
	for local := range catalog.Locals(space) {
		if b.probe.offered.Fits(local.Word()) {
			offerAll(catalog.Matching(local))
		}
	}
	for whole := range catalog.Schemas(space) {
		if !b.probe.offered.Fits(whole.Schema) {
			continue
		}
		for outline := range catalog.Matching(whole) {
			if wanted(outline) {
				b.offer(whole.Schema, plugin.Suggestion{Kind: plugin.SuggestSchema, Detail: "schema", Rank: rankSchema})
				break
			}
		}
	}
}
