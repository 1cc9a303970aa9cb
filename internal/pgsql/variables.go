package pgsql

import (
	"maps"
	"slices"
	"strconv"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/script"
)

// variable is a parameter or variable of a routine.
type variable struct {
	name  string
	block slot
	// rows holds the tables or types whose row it is: one if it is declared so,
	// and for NEW and OLD that of each trigger.
	rows []*scope
	// A record takes its fields from what fills it. shapes holds the queries that have, and opaque means that something else has too.
	record bool
	shapes []*scope
	opaque bool
	// fromTrigger marks NEW and OLD.
	fromTrigger bool
	// template is set if its type bounds what it can add to dynamic SQL.
	template string

	parameters []*variable // a cursor's
	result     *scope      // what a cursor yields
}

// layouts returns the rows that a variable may hold.
func (v *variable) layouts() []*scope {
	if len(v.rows) == 0 {
		return v.shapes
	}
	return v.rows
}

// place is a variable, or one field of it.
type place struct {
	*variable
	field string
}

// values says which version of each place reaches a point of the body. A field
// that is not listed has the value that the whole variable gives it.
type values map[place]slot

// frame is a block's variables.
type frame struct {
	outer     *frame
	label     string
	slot      slot
	variables map[string]*variable
}

// routineState is what the binder knows while it is inside a body.
type routineState struct {
	body    *script.Body
	frame   *frame
	current values
	// first and last hold each place's first symbol, and its latest version.
	first map[place]slot
	last  map[place]uint16
	// assigned logs every new version, for the loops and handlers that they may reach.
	assigned []assignment
	// numbered holds what $1, $2 and so on stand for.
	numbered []*variable
	// hidden means that variables cannot be named, as in the string of an EXECUTE.
	hidden bool
	// templates holds the text of the versions whose text is known in part.
	templates map[slot]string
}

func (r *routineState) noteTemplate(version slot, text string) {
	if text == someText {
		return
	}
	if r.templates == nil {
		r.templates = map[slot]string{}
	}
	r.templates[version] = text
}

type assignment struct {
	place
	version slot
}

func (b *binder) enterFrame(label string) {
	b.routine.frame = &frame{b.routine.frame, label, b.local(facts.BlockSymbol, "", facts.Span{}, noSlot), map[string]*variable{}}
}

func (b *binder) leaveFrame() { b.routine.frame = b.routine.frame.outer }

// declare adds a variable, whose version 0 has the given derivation.
func (b *binder) declare(name script.Name, initial columns.Derivation) *variable {
	v := &variable{name: name.Text, block: b.routine.frame.slot}
	b.routine.frame.variables[name.Text] = v
	at := b.version(place{variable: v})
	b.defineAt(at, name.Span)
	b.derive(at, initial)
	b.routine.current[place{variable: v}] = at
	return v
}

var knownWhenRun = columns.Derivation{Category: columns.CategoryRuntime}

// version makes the next symbol of a place.
func (b *binder) version(of place) slot {
	name := of.name
	if of.field != "" {
		name += "." + of.field
	}
	at := b.local(facts.ColumnSymbol, name, facts.Span{}, of.block)
	if first, known := b.routine.first[of]; known {
		b.routine.last[of]++
		if b.out.Symbols[at].Version = b.routine.last[of]; of.field == "" {
			b.out.Symbols[at].Namesake = first
		}
	} else {
		b.routine.first[of] = at
	}
	return at
}

// set gives a place a new version.
func (b *binder) set(of place, derivation columns.Derivation) slot {
	at := b.version(of)
	b.derive(at, derivation)
	if of.field == "" {
		maps.DeleteFunc(b.routine.current, func(p place, _ slot) bool { return p.variable == of.variable })
	}
	b.routine.current[of], b.routine.assigned = at, append(b.routine.assigned, assignment{of, at})
	return at
}

func (f *frame) find(label, name string) *variable {
	for ; f != nil; f = f.outer {
		if found := f.variables[name]; found != nil && (label == "" || label == f.label) {
			return found
		}
	}
	return nil
}

// placeOf reads a dotted name as [label.]variable[.field]. It returns how many parts are left over after the variable's.
func (b *binder) placeOf(parts ...string) (found place, rest int) {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if b.routine == nil || b.routine.hidden || len(parts) == 0 {
		return found, 0
	}
	if len(parts) > 1 {
		found.variable, rest = b.routine.frame.find(parts[0], parts[1]), len(parts)-2
	}
	if found.variable == nil {
		found.variable, rest = b.routine.frame.find("", parts[0]), len(parts)-1
	}
	if rest > 0 {
		found.field = parts[len(parts)-rest]
	}
	return found, rest
}

// numberedParameter binds $n.
func (b *binder) numberedParameter(number int, span facts.Span, role columns.Role) {
	if b.routine == nil || number < 1 || number > len(b.routine.numbered) {
		b.traits.varies = true
		return
	}
	b.read(place{variable: b.routine.numbered[number-1]}, span, span, role)
}

func numberedName(position int) string { return "$" + strconv.Itoa(position) }

// read binds a use of a variable, whose name is at whole, or of its field at span.
func (b *binder) read(of place, whole, span facts.Span, role columns.Role) slot {
	current := b.routine.current
	at, known := current[place{variable: of.variable}]
	if !known {
		at = b.routine.first[place{variable: of.variable}]
	}
	if of.field == "" {
		b.use(at, whole, role, columns.Verified)
		for _, field := range b.fieldsOf(of.variable) {
			b.depend(current[place{of.variable, field}], role)
		}
		for _, row := range of.rows {
			if of.fromTrigger {
				b.wholeRow(sourceOf(row, ""), whole, role)
			}
		}
		return noSlot
	}
	b.refer(at, whole, facts.Mention, columns.Verified)
	stored := b.checkField(of, span, facts.Read)
	if version, set := current[of]; set {
		b.use(version, span, role, columns.Verified)
	} else if of.fromTrigger && len(stored) > 0 {
		for _, column := range stored {
			b.depend(column, role)
		}
	} else {
		b.depend(at, role)
	}
	return noSlot
}

// fieldsOf returns, sorted, the fields of a variable that have a version of their own.
func (b *binder) fieldsOf(v *variable) (fields []string) {
	if len(v.shapes) == 0 && len(v.rows) == 0 && !v.opaque {
		return nil
	}
	for p := range b.routine.current {
		if p.variable == v && p.field != "" {
			fields = append(fields, p.field)
		}
	}
	slices.Sort(fields)
	return fields
}

// checkField refers to the stored columns that a field is, and reports one that cannot be there.
func (b *binder) checkField(of place, span facts.Span, access facts.Access) (stored []slot) {
	if b.reaches(of.field) {
		b.suggestFields(of.variable)
	}
	candidates, lacking := of.layouts(), []*source{}
	present := of.opaque && len(of.rows) == 0 || len(candidates) == 0
	for _, s := range candidates {
		i := slices.IndexFunc(s.columns, func(c column) bool { return c.name == of.field })
		switch {
		case i < 0 && !s.open:
			lacking = append(lacking, sourceOf(s, ""))
			continue
		case len(of.rows) == 0 && i < 0:
			b.guess(s, of.field, span)
		case len(of.rows) == 0:
			shown := s.columns[i]
			if version, set := b.routine.current[of]; set && b.out.Symbols[version].Namesake != noSlot { // several queries may have filled it
				shown.slot = b.out.Symbols[version].Namesake
			}
			b.surveyField(shown, span)
		case i < 0:
			stored = append(stored, b.guess(s, of.field, span))
		default:
			stored = append(stored, b.slotOf(s.columns[i]))
		}
		present = true
	}
	for _, column := range stored {
		b.refer(column, span, access, columns.Verified)
	}
	if !present {
		b.unresolved(lacking, of.field, span, columns.Value)
		return nil
	}
	// A function that several tables share may ask first which one it runs for.
	for _, table := range lacking {
		if asset := b.assets[table.scopes[0].slot]; of.fromTrigger && slices.ContainsFunc(asset.Former, func(c facts.Column) bool { return c.Name == of.field }) {
			b.refer(b.column(table.scopes[0].slot, formerKey(asset, of.field), of.field), span, access, columns.Unresolved)
		}
	}
	if of.fromTrigger && len(of.rows) == 0 {
		b.gap(span, "a field of NEW or OLD in a function that no known trigger runs", of.field)
	} else if len(of.rows) == 0 && (of.opaque || len(of.shapes) == 0) {
		b.gap(span, "a field of a value whose type is not known", of.field)
	}
	return stored
}

// rowOf returns a record or row variable as a source of columns, for r.*.
func (b *binder) rowOf(v *variable, span facts.Span) *source {
	row := b.newScope(facts.QuerySymbol, v.name, facts.Span{})
	layouts := slices.Concat(v.shapes, v.rows)
	if row.open = len(layouts) == 0 || len(v.rows) == 0 && v.opaque || layouts[len(layouts)-1].open; row.open {
		mark := len(b.inputs)
		b.read(place{variable: v}, span, span, columns.Value)
		row.arguments = b.take(mark)
		b.derive(b.wildcard(row), columns.Derivation{Inputs: row.arguments, Category: columns.CategoryWildcard, Status: columns.Unresolved})
		return sourceOf(row, v.name)
	}
	for _, c := range layouts[len(layouts)-1].columns {
		mark, references, diagnostics := len(b.inputs), len(b.out.References), len(b.out.Diagnostics)
		b.read(place{v, c.name}, facts.Span{}, span, columns.Value)
		b.out.Diagnostics = b.out.Diagnostics[:diagnostics]
		for i := range b.out.References[references:] {
			if reference := &b.out.References[references+i]; reference.Access == facts.Read {
				reference.Access = facts.ReadStar
			}
		}
		b.derive(b.addColumn(row, c.name, facts.Span{}, noSlot), columns.Derivation{Inputs: b.take(mark), Category: columns.CategoryDirect})
	}
	return sourceOf(row, v.name)
}

// joinPaths gives each place that differs between some paths a version with one branch for each.
func (b *binder) joinPaths(paths []values, tests []columns.Dependency) {
	if len(paths) == 0 {
		return
	}
	merged := maps.Clone(paths[0])
	for _, path := range paths[1:] {
		maps.Copy(merged, path)
	}
	places := slices.SortedFunc(maps.Keys(merged), func(x, y place) int { return int(b.routine.first[x] - b.routine.first[y]) })
	for _, p := range places {
		var incoming []slot
		for _, path := range paths {
			if version := b.valueIn(path, p); !slices.Contains(incoming, version) {
				incoming = append(incoming, version)
			}
		}
		if len(incoming) > 1 {
			merged[p] = b.version(p)
			for _, version := range incoming {
				b.flowInto(merged[p], version, tests)
			}
		}
	}
	b.routine.current = merged
}

// valueIn returns the version of a place on one path.
func (b *binder) valueIn(path values, p place) slot {
	if version, set := path[p]; set {
		return version
	}
	for _, row := range p.rows {
		if i := slices.IndexFunc(row.columns, func(c column) bool { return c.name == p.field }); i >= 0 && p.fromTrigger {
			return b.slotOf(row.columns[i])
		}
	}
	if version, set := path[place{variable: p.variable}]; set {
		return version
	}
	return b.routine.first[place{variable: p.variable}]
}

// flowInto adds one incoming branch to a version where paths meet.
func (b *binder) flowInto(meeting, version slot, tests []columns.Dependency) {
	branch := int32(0)
	if n := len(b.out.Derivations); n > 0 && b.out.Derivations[n-1].Target == meeting {
		branch = b.out.Derivations[n-1].Branch + 1
	}
	mark := len(b.inputs)
	b.depend(version, columns.Value)
	b.dependOnAll(tests, columns.ValueSelection)
	b.derive(meeting, columns.Derivation{Inputs: b.take(mark), Category: columns.CategoryDirect, Branch: branch})
}
