package dbt

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
	"forge-lsp/internal/pgsql/script"
)

// query is what a template has put out, made into a statement that parses.
type query struct {
	mapped.Text
	context  *context
	compiled *pgsql.Unit
	holes    []hole
	// extent is the greatest of its holes', and problem what keeps it from parsing.
	extent  extent
	problem *script.Problem
}

// Another stand-in is tried until this many attempts are spent, or this many bytes are parsed.
const (
	mostAttempts = 24
	mostReparsed = 1 << 20
)

// prepare puts SQL between some words of our own. Text with no place of its own stands at fallback.
func (b *binding) prepare(c *context, before, sql jinja.String, after string, fallback facts.Span) *query {
	q := &query{context: c, holes: holesIn(c, sql.Text)}
	for _, h := range q.holes {
		q.extent = max(q.extent, h.extent)
	}
	write := func() (parsed *script.Script, starts []int32) {
		q.Text = mapped.Text{SQL: make([]byte, 0, len(before.Text)+len(sql.Text)+len(after)), Stretches: make([]mapped.Stretch, 0, len(before.Parts)+len(sql.Parts)+len(q.holes)+2)}
		b.addString(q, before, fallback)
		done := 0
		for _, h := range q.holes {
			b.addString(q, sql.Slice(done, int(h.Span.Start)), fallback)
			starts, done = append(starts, int32(len(q.SQL))), int(h.Span.End)
			q.Add(cmp.Or(h.standIns[h.chosen], " "), mapped.Stretch{Outer: cmp.Or(placeOf(sql.Slice(int(h.Span.Start), done)), fallback), Hole: true})
		}
		b.addString(q, sql.Slice(done, len(sql.Text)), fallback)
		q.Add(after, mapped.Stretch{Outer: fallback})
		return script.Parse(string(q.SQL), nil), starts
	}
	parsed, starts := write()
	first, firstText := parsed, q.Text
	for attempt := 1; attempt < mostAttempts && attempt*len(q.SQL) < mostReparsed; attempt++ {
		problem := problemIn(parsed)
		if problem == nil {
			break
		}
		i := len(starts) - 1
		for i >= 0 && (starts[i] > problem.Span.End || q.holes[i].chosen+1 == len(q.holes[i].standIns)) {
			i--
		}
		if i < 0 {
			break
		}
		q.holes[i].chosen++
		parsed, starts = write()
	}
	if problemIn(parsed) != nil {
		parsed, q.Text = first, firstText
	}
	q.problem, q.compiled = problemIn(parsed), pgsql.Compile(parsed, pgsql.Options{Path: b.Path}, nil)
	return q
}

// problemIn returns the first, with its span in the whole text.
func problemIn(parsed *script.Script) *script.Problem {
	for _, statement := range parsed.Statements {
		if statement.Problem != nil {
			problem := *statement.Problem
			problem.Span = problem.Span.Shift(statement.Span.Start)
			return &problem
		}
	}
	return nil
}

func (b *binding) addString(q *query, text jinja.String, fallback facts.Span) {
	start := int32(0)
	for _, part := range text.Parts {
		piece, from := text.Text[start:part.End], mapped.Stretch{Outer: cmp.Or(part.Tag, fallback)}
		if start = part.End; part.Source != jinja.Nowhere {
			at := facts.Span{Start: part.Source, End: part.Source + int32(len(piece))}
			from = mapped.Stretch{Outer: at, Via: part.Tag, Same: true, Editable: at.Of(b.Text) == piece}
		}
		q.Add(piece, from)
	}
	q.Add(text.Text[start:], mapped.Stretch{Outer: fallback})
}

// unquoted leaves the quotes out of a name's span if they come from somewhere else than the name.
func (q *query) unquoted(span facts.Span) facts.Span {
	inner := facts.Span{Start: span.Start + 1, End: span.End - 1}
	if inner.Start < inner.End && q.SQL[span.Start] == '"' && q.SQL[inner.End] == '"' && len(q.Covering(span)) > 1 && len(q.Covering(inner)) == 1 {
		return inner
	}
	return span
}

// placeName puts a name that a tag makes up on its opening braces, which leaves the rest of the tag to the names that it spells out.
func (b *binding) placeName(q *query, span facts.Span) facts.Span {
	at := q.Outward(q.unquoted(span))
	if text := at.Of(b.Text); strings.HasPrefix(text, "{{") && strings.Index(text, "}}") == len(text)-2 {
		at.End = at.Start + 2
	}
	return at
}

// bind adds a query's facts. makes is the ID of what it creates, if anything, and the result that asset, if it was made.
func (b *binding) bind(q *query, makes columns.AssetID, adjust func(*facts.Facts)) (made *facts.Asset) {
	b.queries = append(b.queries, q)
	c := q.context
	env := answering{b.env, c.answers(false)}
	for _, inner := range q.compiled.Steps {
		sql := inner.Span.Of(q.compiled.Script.Text)
		if inner.Phase != plugin.Read && (len(inner.Declares) == 0 || inner.Declares[0].Outline.ID != makes) {
			b.gap(q.Outward(inner.Span), "a statement that is no query", mapped.WithColumns(lex.Words(sql)))
			continue
		}
		found := inner.Binder.Bind(sql, env)
		moved := func(place func(facts.Span) facts.Span) func(facts.Span) facts.Span {
			return func(span facts.Span) facts.Span {
				if span == (facts.Span{}) {
					return span
				}
				return place(span.Shift(inner.Span.Start))
			}
		}
		for _, d := range found.Diagnostics {
			if b.trusts(q, d.Code, d.Span.Shift(inner.Span.Start)) && !strings.Contains(d.Message, someName) {
				b.report(moved(q.Outward)(d.Span), d.Severity, d.Code, d.Message)
			}
		}
		mapped.Move(found, moved(func(span facts.Span) facts.Span { return b.placeName(q, span) }), moved(q.Outward))
		b.reportUncatalogued(q, found)
		if blurStandIns(found); adjust != nil {
			adjust(found)
		}
		if b.merge(found); len(found.Effects) > 0 {
			made = found.Effects[0].Asset
		}
	}
	b.holeGaps(q)
	return made
}

// reportUncatalogued only warns, as the catalog may be out of date.
func (b *binding) reportUncatalogued(q *query, found *facts.Facts) {
	for _, r := range found.References {
		if column := found.Symbols[r.Symbol]; r.Status == columns.Inferred && column.Kind == facts.ColumnSymbol && b.trusts(q, facts.UnresolvedColumn, r.Span) {
			for _, source := range q.context.relations {
				if source.asset != nil && source.asset.ID == column.ID.Asset && source.asset.Kind == facts.External && source.asset.Columns != nil {
					b.report(r.Span, facts.Warning, facts.UnresolvedColumn, "catalog.json has no column "+quoted(column.Name)+" in "+source.name.String()+"; if it is new, run dbt docs generate")
					break
				}
			}
		}
	}
}

// sure reports whether the SQL is what dbt would run, but for single values.
func (b *binding) sure(q *query) bool {
	return q.extent <= oneValue && len(q.context.Guessed) == 0 && !q.context.failed && (b.template == nil || len(b.template.Problems) == 0)
}

func (b *binding) trusts(q *query, code facts.Code, at facts.Span) bool {
	if code == facts.AmbiguousColumn && slices.ContainsFunc(q.context.relations, func(r *relation) bool { return r.of.guessed }) {
		return false
	}
	if q.context.node.hasOwnMaterialization() && bytes.Contains(q.SQL, []byte("__")) { // as in __PERIOD_FILTER__
		return false
	}
	traits, _ := b.traits.(templateTraits)
	return b.sure(q) && b.foreign == "" && (!traits.foreign || b.target.adapter != "") && (code != facts.Syntax || !q.BesideHole(at))
}

func (b *binding) holeGaps(q *query) {
	c, said := q.context, map[facts.Span]extent{}
	for _, h := range q.holes {
		if h.extent <= said[h.At] && len(q.holes) > mostAttempts || h.extent == harmless {
			continue
		}
		said[h.At] = h.extent
		b.reportUnknown(c, h.Unknown)
		if b.mayUse(c, h.At, reasonOf(c, h.Unknown), true, h.Unknown); h.extent == anyQuery && !onlyColumns(c, h.Unknown) {
			b.out.Gaps[len(b.out.Gaps)-1].Names = []string{facts.AnyName}
		}
	}
	if q.problem != nil {
		at := q.Outward(q.problem.Span)
		if b.mayUse(c, at, "SQL that could not be parsed", true); !b.trusts(q, facts.Syntax, q.problem.Span) && b.foreign == "" && q.holes == nil && b.sure(q) {
			b.report(at, facts.Hint, facts.OtherDialect, "this looks like SQL for another database than PostgreSQL, and is not analysed")
		}
	}
}

// onlyColumns reports whether a query that is not known was given the relations that it reads.
func onlyColumns(c *context, unknown *jinja.Unknown) (given bool) {
	c.Leaves(unknown, func(leaf jinja.Value) {
		_, is := leaf.(*relation)
		given = given || is
	})
	return given && unknown.Missing
}

// blurStandIns makes each column that is named after a hole one of those that cannot be listed.
func blurStandIns(found *facts.Facts) {
	for i, s := range found.Symbols {
		if s.Kind == facts.ColumnSymbol && s.ID.Asset != "" && strings.Contains(s.Name, someName) {
			found.Symbols[i] = facts.Symbol{ID: columns.ID{Asset: s.ID.Asset, Key: columns.Wildcard}, Name: "*", Kind: facts.WildcardSymbol, Parent: s.Parent, Namesake: columns.NoSlot}
		} else {
			found.Symbols[i].Name = strings.ReplaceAll(s.Name, someName, "…")
		}
	}
	for _, effect := range found.Effects {
		effect.Asset.Columns = slices.DeleteFunc(effect.Asset.Columns, func(c facts.Column) bool { return strings.Contains(c.Name, someName) })
	}
}
