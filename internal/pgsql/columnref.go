package pgsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/tree"
)

// dotted is a column reference: [[schema.]qualifier.]name, where name may be a star.
type dotted struct {
	schema, qualifier, name string
	star                    bool
	token                   int // of the last part
}

func (b *binder) dottedOf(node tree.Node) dotted {
	d := dotted{token: b.tokenOf(node) - 2}
	for field := range node.Each(tree.Fields) {
		d.schema, d.qualifier, d.name = d.qualifier, d.name, field.Text()
		d.star, d.token = field.Kind() == tree.AStar, d.token+2
	}
	return d
}

// columnRef binds a column reference. It returns the column, or noSlot for
// anything else: a whole row, a parameter, or a name that is not there.
func (b *binder) columnRef(d dotted, in *level, role columns.Role) slot {
	span := b.tokens.Span(d.token)
	if b.reaches(d.name, d.qualifier) {
		b.suggestValue(d, in)
	}
	if d.qualifier == "" {
		return b.unqualified(d, in, role)
	}
	if of, rest := b.placeOf(d.schema, d.qualifier, d.name); of.variable != nil && !d.star {
		if table := in.source(d.schema, d.qualifier); table == nil || !table.has(d.name) && len(openScopes([]*source{table})) == 0 {
			return b.read(of, b.tokens.Span(d.token-2*rest), b.tokens.Span(d.token-2*max(rest-1, 0)), role)
		}
	}
	from := b.qualifier(d, in)
	switch {
	case from == nil:
		return noSlot
	case d.star:
		return b.wholeRow(from, span, role)
	}
	if !from.has(d.name) && b.isRowFunction(d.name) && len(openScopes([]*source{from})) == 0 {
		for _, function := range b.overloads("", d.name) {
			b.refer(b.assetOnce(function), span, facts.Read, columns.Inferred)
		}
		return b.wholeRow(from, span, role) // t.f is another way to write f(t)
	}
	return b.columnOf(from, d.name, span, role)
}

// columnOf binds a column of one source.
func (b *binder) columnOf(from *source, name string, span facts.Span, role columns.Role) slot {
	only := []*source{from}
	if b.reaches(name) {
		b.suggestColumns(only, 0)
	}
	if at, settled := b.among(only, name, span, role); settled {
		return at
	}
	if open := openScopes(only); len(open) > 0 {
		return b.guessAmong(open, name, span, role)
	}
	b.unresolved(only, name, span, role)
	return noSlot
}

// qualifier binds the part before the last dot, or reports that nothing has that name.
func (b *binder) qualifier(d dotted, in *level) *source {
	span := b.tokens.Span(d.token - 2)
	from := in.source(d.schema, d.qualifier)
	if from == nil && d.schema != "" {
		from = in.source("", d.qualifier) // the schema may be one that we guessed differently
	}
	if record, _ := b.placeOf(d.schema, d.qualifier); from == nil && record.variable != nil {
		b.refer(b.valueIn(b.routine.current, record), span, facts.Mention, columns.Verified)
		return b.rowOf(record.variable, b.tokens.Span(d.token))
	}
	if from == nil {
		b.traits.unresolved = true
		b.report(span, facts.Error, facts.UnresolvedColumn, "missing FROM-clause entry for table %q", d.qualifier)
		b.gap(span, "a column whose table is not in the FROM clause", d.name)
		return nil
	}
	b.mentionSource(from, span)
	return from
}

// mentionSource records the name of a FROM item, which may be nil.
func (b *binder) mentionSource(from *source, span facts.Span) {
	if from != nil && from.symbol != noSlot {
		b.refer(from.symbol, span, facts.Mention, columns.Verified)
	}
}

// unqualified seeks a name one level at a time, nearest first.
func (b *binder) unqualified(d dotted, in *level, role columns.Role) slot {
	span := b.tokens.Span(d.token)
	if b.isNamedParameter(d.token) {
		b.traits.varies = true
		return noSlot
	}
	if of, _ := b.placeOf(d.name); of.variable != nil && !b.columnWins(d.name, span, in) {
		return b.read(of, span, span, role)
	}
	var open []*scope
	for l := in; l != nil; l = l.outer {
		sources := visible(l.sources)
		if len(open) > 0 && slices.ContainsFunc(sources, func(s *source) bool { return s.has(d.name) }) {
			// The nearer, open relation would win if it had such a column.
			b.gap(span, "a column that may also belong to a relation whose columns are not known", d.name)
			b.traits.inferred = true
		}
		if at, settled := b.among(sources, d.name, span, role); settled {
			return at
		}
		open = append(open, openScopes(sources)...)
	}
	if row := in.source("", d.name); row != nil {
		b.mentionSource(row, span)
		return b.wholeRow(row, span, role)
	}
	if len(open) > 0 {
		return b.guessAmong(open, d.name, span, role)
	}
	var all []*source
	for l := in; l != nil; l = l.outer {
		all = append(all, visible(l.sources)...)
	}
	b.unresolved(all, d.name, span, role)
	return noSlot
}

// columnWins reports whether a name that is a variable's means a column here. By
// default PL/pgSQL refuses such a name, when it gets to it.
func (b *binder) columnWins(name string, span facts.Span, in *level) bool {
	body := b.routine.body
	wins := body.Conflict != "use_variable" && in.column("", name) != nil
	if wins && body.Procedural && body.Conflict != "use_column" {
		b.report(span, facts.Warning, facts.AmbiguousColumn, "column reference %q is ambiguous: it could be a variable or a column", name)
	}
	return wins
}

// isNamedParameter recognises sqlc's @name, which PostgreSQL reads as an absolute value.
func (b *binder) isNamedParameter(token int) bool {
	start := b.tokens.At(token).Start
	before := b.tokens.Text[max(0, start-2):start]
	return !b.storesSQL && strings.HasSuffix(before, "@") && before != "<@" && before != "@@" && before != "^@"
}

func (s *source) has(name string) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.name == name })
}

// among looks for a listed column.
func (b *binder) among(sources []*source, name string, span facts.Span, role columns.Role) (at slot, settled bool) {
	var (
		first   column
		from    *source
		matches int
	)
	for _, s := range sources {
		candidates := s.candidates(name)
		for i := range candidates {
			if candidates[i].name != name {
				continue
			}
			c := candidates[i]
			if matches++; matches == 1 {
				first, from = c, s
			} else {
				b.use(b.slotOf(c), span, role, columns.Inferred)
			}
		}
	}
	if matches == 0 {
		return noSlot, b.systemColumn(sources, name, role)
	}
	at = b.slotOf(first)
	if from.proposed {
		b.refer(at, span, facts.Read, columns.Verified)
		b.proposedValue(at, role)
		return noSlot, true
	}
	b.use(at, span, role, columns.Verified)
	b.noteUse(from, at)
	if matches > 1 {
		b.traits.unresolved = true
		b.report(span, facts.Error, facts.AmbiguousColumn, "column reference %q is ambiguous%s", name, qualifiedSpellings(sources, name))
		return noSlot, true
	}
	return at, true
}

func qualifiedSpellings(sources []*source, name string) string {
	var spellings []string
	for _, s := range sources {
		if s.name != "" && s.has(name) && len(sources) > 1 {
			spellings = append(spellings, s.name+"."+name)
		}
	}
	if len(spellings) < 2 {
		return ""
	}
	return ": it could be " + strings.Join(spellings, " or ")
}

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}

func (b *binder) systemColumn(sources []*source, name string, role columns.Role) bool {
	if !slices.Contains(systemColumns, name) {
		return false
	}
	for _, s := range sources {
		if len(s.scopes) == 1 && b.isPhysical(s.scopes[0]) && b.assets[s.scopes[0].slot].Kind != facts.View {
			b.depend(s.scopes[0].slot, role.Then(columns.Rows))
			b.traits.varies = true
			return true
		}
	}
	return false
}

func (b *binder) use(at slot, span facts.Span, role columns.Role, status columns.Status) {
	b.refer(at, span, facts.Read, status)
	b.depend(at, role)
}

func openScopes(sources []*source) (open []*scope) {
	for _, s := range sources {
		for _, candidate := range s.scopes {
			if candidate.open {
				open = append(open, candidate)
			}
		}
	}
	return open
}

func (b *binder) guessAmong(open []*scope, name string, span facts.Span, role columns.Role) slot {
	if !slices.ContainsFunc(open, func(s *scope) bool { return s.slot != open[0].slot }) {
		at := b.guess(open[0], name, span)
		b.traits.inferred = true
		b.use(at, span, role, columns.Inferred)
		return at
	}
	b.traits.unresolved = true
	for _, s := range open {
		b.depend(b.wildcard(s), role)
	}
	b.gap(span, "a column that may come from several relations whose columns are not known", name)
	return noSlot
}

// wholeRow binds a row used as a value, which is no column: it returns noSlot.
func (b *binder) wholeRow(from *source, span facts.Span, role columns.Role) slot {
	for _, c := range from.columns {
		at := b.slotOf(c)
		b.refer(at, span, facts.ReadRow, columns.Verified)
		b.noteUse(from, at)
		b.depend(at, role)
	}
	for _, s := range openScopes([]*source{from}) {
		b.depend(b.wildcard(s), role)
	}
	return noSlot
}

// byPosition records columns whose places matter, though nothing names them. A view has no such need, as it keeps what they meant.
func (b *binder) byPosition(list []column, span facts.Span) {
	for _, c := range list {
		if !b.storesSQL || b.job == jobBody {
			b.refer(b.slotOf(c), span, facts.ReadRow, columns.Verified)
		}
	}
}

func (b *binder) isRowFunction(name string) bool {
	switch name {
	case "row_to_json", "to_json", "to_jsonb", "count", "array_agg", "json_agg", "jsonb_agg", "pg_typeof", "pg_column_size":
		return true
	}
	_, known := builtin.LookUpFunction(name)
	return !known && len(b.overloads("", name)) > 0
}

// unresolved handles a name that no source lists, though all their columns are
// known. It leaves a broken reference on each relation that could have had it,
// so that whoever removed the column can be told.
func (b *binder) unresolved(sources []*source, name string, span facts.Span, role columns.Role) {
	var suspects []*scope
	seen := map[*scope]bool{}
	for _, s := range sources {
		suspects = append(suspects, s.scopes...)
	}
	var blamed []slot
	excused, dropped := false, false
	for i := 0; i < len(suspects); i++ {
		s := suspects[i]
		if seen[s] {
			continue
		}
		if seen[s] = true; !b.isPhysical(s) {
			suspects = append(suspects, s.starred...)
			continue
		}
		asset := b.assets[s.slot]
		if key, renamed := b.renamedElsewhere(asset, name); renamed {
			b.use(b.column(s.slot, key, name), span, role, columns.Inferred)
			return
		}
		// The system catalogs differ from one release to the next.
		if excused = excused || asset.Kind == facts.External; !excused {
			if _, present := asset.Column(name); !present {
				dropped = dropped || slices.ContainsFunc(asset.Former, func(c facts.Column) bool { return c.Name == name })
				blamed = append(blamed, b.column(s.slot, formerKey(asset, name), name))
			}
		}
	}
	if b.traits.unresolved = true; excused || b.inHole(span) {
		return
	}
	if !dropped && b.mayBeMadeAtRunTime(name) {
		b.gap(span, "a column that may be added at run time", name)
		return
	}
	for _, at := range blamed {
		b.refer(at, span, facts.Read, columns.Unresolved)
	}
	b.report(span, facts.Error, facts.UnresolvedColumn, "column %q does not exist%s%s", name, b.whereSought(sources), suggestion(sources, name))
}

// renamedElsewhere reports whether a loose script gives a column this name. Such
// a rename is not applied, as nothing says when it runs, but both names may be right.
func (b *binder) renamedElsewhere(asset *facts.Asset, name string) (columns.Key, bool) {
	for _, addition := range b.additionsTo(asset, asset.Name) {
		for _, column := range slices.Concat(addition.Columns, addition.Former) {
			if column.Name == name {
				return column.Key, true
			}
		}
	}
	return "", false
}

func formerKey(asset *facts.Asset, name string) columns.Key {
	for _, former := range slices.Backward(asset.Former) {
		if former.Name == name {
			return former.Key
		}
	}
	return columns.Key(name)
}

func (b *binder) whereSought(sources []*source) string {
	if len(sources) != 1 || len(sources[0].scopes) != 1 {
		return ""
	}
	if name := b.out.Symbols[sources[0].scopes[0].slot].Name; name != "" {
		return " in " + name
	}
	return ""
}

// suggestion offers the one column whose name is close, if there is just one.
func suggestion(sources []*source, name string) string {
	best, rivals, closest := "", 0, min(3, len(name)/2)+1
	for _, s := range sources {
		for _, c := range s.columns {
			distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(c.name))
			if distance < closest {
				best, rivals, closest = c.name, 0, distance
			} else if distance == closest && c.name != best {
				rivals++
			}
		}
	}
	if best == "" || rivals > 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
