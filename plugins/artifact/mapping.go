package artifact

import (
	"maps"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// assignment is one entry of a Mapping's fields.
type assignment struct {
	Target     literal
	Inputs     []literal `json:",omitzero"`
	Expression facts.Span
	Category   columns.Category
	Status     columns.Status `json:",omitzero"`
}

// name is what the Mapping's output is called as a column.
func (a assignment) name() string {
	if name := withoutRoot(a.Target.Text); name != "" {
		return name
	}
	return "$"
}

func (a *artifact) assignmentsByFirstName() map[string][]assignment {
	grouped := map[string][]assignment{}
	for _, assigned := range a.Assignments {
		first, _, _ := strings.Cut(plainPath(assigned.Target.Text), ".")
		grouped[first] = append(grouped[first], assigned)
	}
	return grouped
}

// operations holds each operation's category, and the keys that it needs.
var operations = map[string]struct {
	category columns.Category
	keys     []string
}{
	"copy": {columns.CategoryDirect, nil}, "const": {columns.CategoryConstant, []string{"value"}},
	"concat": {columns.CategoryExpression, []string{"inputs"}}, "geoPoint": {columns.CategoryExpression, []string{"lon", "lat"}},
	"toString": {columns.CategoryCast, []string{"input"}}, "toInt": {columns.CategoryCast, []string{"input"}},
	"toFloat": {columns.CategoryCast, []string{"input"}}, "toUuid": {columns.CategoryCast, []string{"input"}},
	"toDate": {columns.CategoryCast, []string{"input"}}, "toDateTime": {columns.CategoryCast, []string{"input"}},
	"format": {columns.CategoryExpression, []string{"input"}},
}

// inputKeys are the keys of an operation that hold one value.
var inputKeys = []string{"input", "sourcePath", "lon", "lat"}

func (a *artifact) readMapping(content *value) {
	a.refer(content.get("source"), graph.MappingSource, "", 0)
	a.refer(content.get("target"), graph.MappingTarget, "", 1)
	for _, entry := range content.get("fields").each('{') {
		found := assignment{Target: literal{entry.key, entry.keySpan}, Expression: entry.extent()}
		if found.Category = a.readValue(entry, &found); found.Inputs == nil && found.Status == columns.Verified {
			found.Category = columns.CategoryConstant
		}
		a.Assignments = append(a.Assignments, found)
	}
}

// readValue gathers the paths in a value, and returns its category.
func (a *artifact) readValue(v *value, into *assignment) columns.Category {
	if v.is('"') {
		into.Inputs = append(into.Inputs, literalOf(v))
		return columns.CategoryDirect
	}
	name := v.get("op")
	operation, known := operations[name.string()]
	switch {
	case name == nil:
		a.flaw(v.span, facts.Error, facts.InvalidMapping, `a value is a path, or an object with "op"`)
	case !known:
		a.flaw(name.span, facts.Error, facts.InvalidMapping, "unknown operation %q; the operations are %s", name.text, strings.Join(slices.Sorted(maps.Keys(operations)), ", "))
	case name.text == "copy" && v.get("sourcePath") == nil:
		a.require(v, name.span, "input")
	default:
		a.require(v, name.span, operation.keys...)
	}
	if !known {
		into.Status, operation.category = columns.Unresolved, columns.CategoryExpression
	}
	for _, argument := range v.each('{') {
		if slices.Contains(inputKeys, argument.key) || !known && strings.HasPrefix(argument.string(), "$") {
			a.readValue(argument, into)
		} else if argument.key == "inputs" {
			for _, item := range argument.each('[') {
				a.readValue(item, into)
			}
		}
	}
	return operation.category
}

// bindMapping derives each output from the source's fields, and the target's fields from the outputs.
func (b *builder) bindMapping() {
	b.begin("MAPPING")
	source, target := b.referent(b.model, graph.MappingSource), b.referent(b.model, graph.MappingTarget)
	for ordinal, a := range b.Assignments {
		derivation := columns.Derivation{Expression: a.Expression, Category: a.Category, Status: a.Status, Ordinal: int32(ordinal)}
		for _, path := range a.Inputs {
			inputs, status := b.readInput(path, source)
			derivation.Inputs, derivation.Status = append(derivation.Inputs, inputs...), max(derivation.Status, status)
		}
		// The names in the key stand for the target's fields, which leaves its start for the output.
		start := a.Target.part(b.text, 0, len(a.Target.Text)-len(withoutRoot(a.Target.Text))).Span
		start.Start--
		output := b.column(b.asset, a.name())
		b.out.Symbols[output].Definition = start
		b.derive(output, derivation)
		if names, ok := b.path(a.Target); ok && target != nil {
			b.refer(output, start, facts.ReadStar, columns.Verified)
			b.fill(b.trails(names, target), output, derivation)
		}
	}
}

func (b *builder) path(written literal) ([]literal, bool) {
	names, ok := segments(b.text, written)
	if !ok {
		b.report(written.Span, facts.Error, facts.InvalidMapping, "%q is not a path: names with dots between them, such as $.items[0].name", written.Text)
	}
	return names, ok
}

// readInput looks in the Mapping's source and, failing that, in what its Pipelines feed it.
func (b *builder) readInput(path literal, source *model) ([]columns.Dependency, columns.Status) {
	names, ok := b.path(path)
	if !ok {
		return nil, columns.Unresolved
	}
	var elements []*model
	var trails []trail
	if source != nil {
		elements, trails = []*model{source}, b.trails(names, source)
	}
	if source == nil || len(trails[0].steps) == 0 && len(names) > 0 {
		fed, complete := b.fedElements(source == nil)
		if trails = b.trails(names, append(elements, fed...)...); trails != nil && !complete {
			trails[0].open = true
		}
	}
	if trails == nil && len(names) > 0 {
		b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: path.Span, Reason: "a Mapping whose source is not known", Names: strings.Split(plainPath(path.Text), ".")})
	}
	return b.read(trails, columns.Value)
}

// fill makes an output a writer of the fields that its path leads to. It leaves
// out those of a shared definition, whose other users do not get this value.
func (b *builder) fill(trails []trail, output columns.Slot, from columns.Derivation) {
	for i, t := range trails { // it is common, and valid, to add keys to an inner object
		if n := len(t.steps); n > 0 && !t.steps[n-1].owner.XSD && (t.steps[n-1].Shape == nil || !t.steps[n-1].Shape.Closed) {
			trails[i].open = true
		}
	}
	status := min(b.mention(trails, facts.Write), columns.Inferred)
	for _, t := range trails {
		own := t.own()
		if len(own) == 0 || t.start.Ref == "" && own[0].owner != t.start.owner {
			continue
		}
		filled := make([]member, len(own))
		for i, s := range own {
			filled[i] = s.member
		}
		if last := own[len(own)-1]; len(own) == len(t.steps) && len(t.rest) == 0 {
			last.Shape.each("", func(f *field, _ string) { filled = append(filled, member{f, last.owner}) })
		}
		for _, m := range filled {
			if target := b.field(m); !slices.Contains(from.Inputs, columns.Dependency{Source: target}) {
				b.derive(target, columns.Derivation{Inputs: []columns.Dependency{{Source: output}}, Category: columns.CategoryDirect, Status: status})
			}
		}
	}
}
