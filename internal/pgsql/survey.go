package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// survey is what a rewrite has to know of a statement beyond its facts. Its
// methods on binder do nothing in an ordinary binding.
type survey struct {
	// place moves an offset in the fragment that is being bound to its statement.
	place   func(int32) int32
	levels  map[*level]bool
	entries map[slot]*entry
	outputs []*selected
	joins   []*usingJoin
	// These are the names that stand for an output: keys of ORDER BY, and fields of a record.
	keys   map[facts.Span]*output
	fields []facts.Reference
	// tags are the columns after which XML elements and attributes are named.
	tags []facts.Span
	// sorted marks the set operations with an ORDER BY, which needs the names of their first arm.
	sorted map[*scope]bool
}

// entry is a FROM item. Each has symbols of its own for its columns, so that two uses of one table can be told apart.
type entry struct {
	*source
	// list is where names for its columns are or could be put, and listed how many there are.
	list   facts.Span
	listed int
	// named means that it is a table or CTE, and aliased that it has an alias.
	named, aliased bool
}

// selected is an output, with its spans in place.
type selected struct {
	*output
	into             *scope
	name, expression facts.Span
	// first means that it is in no later arm of a set operation, and alone that its star needs no qualifier.
	first, alone bool
}

// usingJoin is a join on columns of the same name.
type usingJoin struct {
	// clause is that of USING. It is empty if ON could not take its place.
	clause facts.Span
	// shared holds the merged columns, each followed by its left and right side.
	shared  [][3]slot
	natural bool
	sides   [2]*source
}

func (s *survey) moved(span facts.Span) facts.Span {
	if s.place == nil || span == (facts.Span{}) {
		return span
	}
	return facts.Span{Start: s.place(span.Start), End: s.place(span.End)}
}

// surveyed binds a step once more.
func surveyed(t *task, text string, env plugin.Env, bind func(*binder)) *binder {
	b := newBinder()
	b.reset(t, text, env)
	b.survey = &survey{levels: map[*level]bool{}, entries: map[slot]*entry{}, keys: map[facts.Span]*output{}, sorted: map[*scope]bool{}}
	bind(b)
	return b
}

func (b *binder) surveyLevel(in *level) {
	if b.survey != nil {
		b.survey.levels[in] = true
	}
}

func (b *binder) surveySource(item tree.Node, found *source, in *level) {
	if b.surveyLevel(in); b.survey == nil {
		return
	}
	e := &entry{source: found, named: item.Kind() == tree.RangeVar, aliased: item.Has(tree.Alias), listed: item.Get(tree.Alias).Get(tree.Colnames).Len()}
	if e.named {
		last := b.nameToken(item)
		if e.aliased {
			last = b.aliasToken(last+1, found.name, true)
		}
		if e.list = (facts.Span{Start: b.tokens.At(last).End, End: b.tokens.At(last).End}); e.listed > 0 {
			e.list = b.tokens.Range(last+1, b.tokens.Over(last+1))
		}
		e.list, found.columns = b.survey.moved(e.list), slices.Clone(found.columns)
	}
	for i := range found.columns {
		if c := &found.columns[i]; e.named {
			original := b.slotOf(*c)
			if c.slot = b.local(facts.ColumnSymbol, c.name, facts.Span{}, found.scopes[0].slot); i >= e.listed {
				b.out.Symbols[c.slot].Namesake = original
			}
		}
		b.survey.entries[found.columns[i].slot] = e
	}
}

func (b *binder) surveyOutputs(into *scope, outputs []output) {
	for i := 0; b.survey != nil && i < len(outputs); i++ {
		item := &outputs[i]
		alone := item.starred != nil && len(item.starred.scopes) == 1 && !slices.ContainsFunc(outputs[max(i-1, 0):min(i+2, len(outputs))], func(other output) bool {
			return other.definition == item.definition && other.starred != item.starred
		})
		b.survey.outputs = append(b.survey.outputs, &selected{item, into, b.survey.moved(item.definition), b.survey.moved(item.derivation.Expression), into.branch == 0, alone})
	}
}

func (b *binder) surveyTags(xml tree.Node) {
	for argument := range xml.Each(tree.NamedArgs) {
		if b.survey != nil && !argument.Has(tree.Name) {
			b.survey.tags = append(b.survey.tags, b.survey.moved(b.nameSpan(argument)))
		}
	}
}

func (b *binder) surveyKey(key tree.Node, of *output) {
	if b.survey != nil {
		b.survey.keys[b.survey.moved(b.nameSpan(key))] = of
	}
}

func (b *binder) surveyField(of column, span facts.Span) {
	if b.survey != nil && of.slot != noSlot {
		b.survey.fields = append(b.survey.fields, facts.Reference{Span: b.survey.moved(span), Symbol: of.slot, Status: columns.Verified})
	}
}

func (b *binder) surveyJoin(node tree.Node, left, right *source, shared [][3]slot, spans []facts.Span) {
	if b.survey == nil {
		return
	}
	join := &usingJoin{shared: shared, natural: node.Has(tree.IsNatural), sides: [2]*source{left, right}}
	if node.Has(tree.UsingClause) && !node.Has(tree.Alias) && !node.Has(tree.JoinUsingAlias) && node.Str(tree.Jointype) != "JOIN_FULL" {
		open := b.tokens.Index(spans[0].Start) - 1
		join.clause = b.survey.moved(b.tokens.Range(open-1, b.tokens.Over(open)))
	}
	b.survey.joins = append(b.survey.joins, join)
}
