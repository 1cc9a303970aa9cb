package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// column is one column that a FROM item offers.
type column struct {
	name string
	// slot is its symbol. A physical column has none until it is used, and is
	// given by owner and key. place is where its owner listed it.
	slot, owner slot
	key         columns.Key
	place       int
}

func (b *binder) slotOf(c column) slot {
	if c.slot != noSlot {
		return c.slot
	}
	if listed := b.assets[c.owner].Columns; c.place < len(listed) && listed[c.place].Key == c.key {
		return b.column(c.owner, c.key, listed[c.place].Name)
	}
	declared, _ := b.assets[c.owner].ColumnByKey(c.key)
	return b.column(c.owner, c.key, declared.Name)
}

// scope is a list of columns: those of a physical relation, or the outputs of a
// query, which fills it as it is bound.
type scope struct {
	slot    slot // the asset, CTE or subquery, which is also its rowset marker
	columns []column
	// open means that there may be more columns. Those of a query come from the
	// open scopes behind its stars, or for a function from its arguments.
	open      bool
	behind    []*scope
	arguments []columns.Dependency
	// positional counts the leading columns whose position is known.
	positional int
	// starred holds every scope that a star in this one expands.
	starred []*scope
	// guessed holds the columns that were read from an open scope without being listed.
	guessed map[string]slot

	// The fields below matter while a query is bound into the scope.

	// fixed means that the columns are decided, and outputs go into them by position.
	fixed  bool
	branch int32
	// aliases replace the names of the leading outputs; labels keeps those names.
	aliases    []string
	aliasSpans []facts.Span
	labels     []string
}

func (b *binder) isPhysical(s *scope) bool { return b.out.Physical(s.slot) }

// scopeOf returns the columns of a relation.
func (b *binder) scopeOf(owner slot) *scope {
	asset := b.assets[owner]
	s := &scope{slot: owner, columns: b.columns.take(len(asset.Columns))[:len(asset.Columns)], open: asset.Open}
	for i, c := range asset.Columns {
		s.columns[i] = column{name: c.Name, slot: noSlot, owner: owner, key: c.Key, place: i}
	}
	if !asset.Open {
		s.positional = len(s.columns)
	}
	return s
}

func (b *binder) newScope(kind facts.SymbolKind, name string, definition facts.Span) *scope {
	return &scope{slot: b.local(kind, name, definition, noSlot)}
}

// addColumn appends a column to a query's outputs.
func (b *binder) addColumn(s *scope, name string, definition facts.Span, namesake slot) slot {
	s.labels = append(s.labels, name)
	if position := len(s.columns); position < len(s.aliases) && !s.open {
		name, definition, namesake = s.aliases[position], s.aliasSpans[position], noSlot
	}
	var at slot
	if b.isPhysical(s) {
		at = b.column(s.slot, b.keyFor(s, name), name)
		b.defineAt(at, definition)
		if definition.Of(b.tokens.Text) != "*" {
			namesake = noSlot // a stored column that is spelled out is a definition of its own
		}
	} else {
		at = b.local(facts.ColumnSymbol, name, definition, s.slot)
	}
	b.out.Symbols[at].Namesake = namesake
	s.columns = append(s.columns, column{name: name, slot: at})
	if !s.open {
		s.positional++
	}
	return at
}

// keyFor keeps the key that a column had before its view was replaced.
func (b *binder) keyFor(s *scope, name string) columns.Key {
	if old, present := b.assets[s.slot].Column(name); present {
		return old.Key
	}
	return freshKey(b.assets[s.slot], name)
}

// wildcard returns the marker for the columns of s that are not listed.
func (b *binder) wildcard(s *scope) slot {
	if b.isPhysical(s) {
		return b.column(s.slot, columns.Wildcard, "*")
	}
	const key = string(columns.Wildcard)
	if _, known := s.guessed[key]; !known {
		s.remember(key, b.local(facts.WildcardSymbol, "*", facts.Span{}, s.slot))
	}
	return s.guessed[key]
}

func (s *scope) remember(name string, at slot) {
	if s.guessed == nil {
		s.guessed = map[string]slot{}
	}
	s.guessed[name] = at
}

// guess returns the column called name of an open scope that does not list it.
func (b *binder) guess(s *scope, name string, span facts.Span) slot {
	if b.isPhysical(s) {
		return b.column(s.slot, columns.Key(name), name)
	}
	if at, known := s.guessed[name]; known {
		return at
	}
	at := b.local(facts.ColumnSymbol, name, facts.Span{}, s.slot)
	s.remember(name, at)
	mark := len(b.inputs)
	derivation := columns.Derivation{Expression: span, Category: columns.CategoryExpression, Status: columns.Inferred}
	switch {
	case len(s.behind) == 0:
		b.dependOnAll(s.arguments, columns.Value)
		b.gap(span, "a field of a value whose type is not known", name)
	case len(s.behind) == 1 && s.branch == 0:
		source := b.guess(s.behind[0], name, span)
		if b.out.Symbols[at].Namesake = source; b.out.Physical(source) {
			b.refer(source, span, facts.ReadStar, columns.Inferred)
		}
		derivation.Category = columns.CategoryDirect
		b.depend(source, columns.Value)
	default:
		derivation.Status = columns.Unresolved
		b.depend(b.wildcard(s), columns.Value)
		b.gap(span, "a column that may come from several relations whose columns are not known", name)
	}
	derivation.Inputs = b.take(mark)
	b.derive(at, derivation)
	return at
}

// source is an entry of a query's namespace, as in PostgreSQL's parser: it says
// separately whether its name can be seen and whether its columns can.
type source struct {
	name, schema string // name is empty when it cannot be used as a qualifier
	symbol       slot   // what the name refers to
	columns      []column
	hidesColumns bool
	// scopes holds where the columns come from: one scope, or several for a join.
	scopes []*scope
	// proposed marks the EXCLUDED row of an INSERT.
	proposed bool
	// While it is watched, unaggregated gathers its columns that are used outside any aggregate.
	watched      bool
	unaggregated []slot
	// sought counts the searches of its columns. After many, places shortens them.
	sought int
	places map[string]int
}

// candidates returns a run of its columns that holds all those with a name.
func (s *source) candidates(name string) []column {
	const many = 64
	if s.sought++; s.sought == many && len(s.columns) > many {
		s.places = make(map[string]int, len(s.columns))
		for i, c := range s.columns {
			s.places[c.name] = i
		}
	}
	switch place, has := s.places[name]; {
	case len(s.places) != len(s.columns): // there is no index, or a name is there twice
		return s.columns
	case has:
		return s.columns[place : place+1]
	default:
		return nil
	}
}

func (b *binder) noteUse(from *source, at slot) {
	if from.watched && !b.aggregating && !slices.Contains(from.unaggregated, at) {
		from.unaggregated = append(from.unaggregated, at)
	}
}

// level is one query's namespace. A WITH clause is a level of its own.
type level struct {
	outer   *level
	sources []*source
	ctes    map[string]*scope
	windows map[string]*window
}

// window is a named window, bound when it is first used.
type window struct {
	node   tree.Node
	bound  bool
	inputs []columns.Dependency
}

func (l *level) cte(name string) *scope {
	for ; l != nil; l = l.outer {
		if found := l.ctes[name]; found != nil {
			return found
		}
	}
	return nil
}

// source returns the nearest FROM item with the given name.
func (l *level) source(schema, name string) *source {
	for ; l != nil; l = l.outer {
		for _, candidate := range l.sources {
			if candidate.name == name && (schema == "" || candidate.schema == schema) {
				return candidate
			}
		}
	}
	return nil
}

// column returns the nearest listed column with a name, or nil. qualifier may be empty.
func (l *level) column(qualifier, name string) *column {
	for ; l != nil; l = l.outer {
		for _, s := range l.sources {
			i := slices.IndexFunc(s.columns, func(c column) bool { return c.name == name })
			if i >= 0 && (qualifier == "" && !s.hidesColumns || qualifier != "" && qualifier == s.name) {
				return &s.columns[i]
			}
		}
	}
	return nil
}

// visible returns the sources whose columns can be named without a qualifier. The result may be sources itself.
func visible(sources []*source) []*source {
	hidden := func(s *source) bool { return s.hidesColumns }
	if !slices.ContainsFunc(sources, hidden) {
		return sources
	}
	return slices.DeleteFunc(slices.Clone(sources), hidden)
}
