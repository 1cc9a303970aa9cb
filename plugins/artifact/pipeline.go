package artifact

import (
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// node is a node of a Pipeline.
type node struct {
	Kind string
	// Reference is one more than the index of its reference, if it has one.
	Reference int `json:",omitzero"`
	// Condition is a filter's expression, or the key of an enrich node.
	Condition literal `json:",omitzero"`
	// From holds the nodes whose records it gets.
	From []int `json:",omitzero"`
}

// nodeReferences holds, for each kind of node that has one, the key and kind of its reference.
var nodeReferences = map[string]struct{ key, kind string }{
	"source": {"sourceRef", kindDataSource}, "mapping": {"mappingRef", kindMapping},
	"sink": {"sinkRef", kindDataSink}, "enrich": {"lookupSourceRef", kindDataSource},
}

var nodeKeys = map[string][]string{"filter": {"expression"}, "enrich": {"lookupSourceRef", "lookupKey"}}

func (a *artifact) readPipeline(content *value) {
	order, byID := 0, map[string]int{}
	for _, written := range content.get("nodes").each('[') {
		n, id := node{Kind: written.get("kind").string()}, written.get("id")
		a.require(written, written.span, append([]string{"id", "kind"}, nodeKeys[n.Kind]...)...)
		if _, repeated := byID[id.string()]; repeated && id != nil {
			a.flaw(id.span, facts.Error, facts.InvalidPipeline, "another node has the id %q", id.text)
		}
		if keys := nodeKeys[n.Kind]; keys != nil {
			n.Condition = literalOf(written.get(keys[len(keys)-1]))
		}
		if field, refers := nodeReferences[n.Kind]; refers {
			before := len(a.References)
			if target := written.get(field.key); strings.HasPrefix(target.string(), "urn:") {
				a.refer(target, graph.PipelineNode, n.Kind, order)
			} else if target.string() != "" {
				edge := graph.Edge{Type: graph.PipelineNode, Name: n.Kind, Order: order, To: target.text}
				a.References = append(a.References, reference{Edge: edge, Span: target.span, Titled: field.kind})
			}
			if order++; len(a.References) > before {
				n.Reference = len(a.References)
			}
		}
		byID[id.string()], a.Nodes = len(a.Nodes), append(a.Nodes, n)
	}
	a.readEdges(content.get("edges").each('['), byID)
}

func (a *artifact) readEdges(edges []*value, byID map[string]int) {
	leaving := make([][]*value, len(a.Nodes)) // the targets of each node's edges
	for _, edge := range edges {
		a.require(edge, edge.span, "source", "target")
		var ends []int
		for _, end := range []*value{edge.get("source"), edge.get("target")} {
			if i, known := byID[end.string()]; known && end != nil {
				ends = append(ends, i)
			} else if end != nil {
				a.flaw(end.span, facts.Error, facts.InvalidPipeline, "no node has the id %q", end.text)
			}
		}
		if len(ends) == 2 {
			if leaving[ends[0]] = append(leaving[ends[0]], edge.get("target")); edge.get("kind").string() != "control" {
				a.Nodes[ends[1]].From = append(a.Nodes[ends[1]].From, ends[0])
			}
		}
	}
	entered, left := make([]bool, len(a.Nodes)), make([]bool, len(a.Nodes))
	var visit func(i int)
	visit = func(i int) {
		entered[i] = true
		for _, target := range leaving[i] {
			if next := byID[target.string()]; !entered[next] {
				visit(next)
			} else if !left[next] {
				a.flaw(target.span, facts.Error, facts.InvalidPipeline, "this edge closes a cycle: %q comes before it too", target.text)
			}
		}
		left[i] = true
	}
	for i := range a.Nodes {
		if !entered[i] {
			visit(i)
		}
	}
}

// upstream returns the nodes before one. With nearest it stops at those that make records of their own.
func (a *artifact) upstream(of int, nearest bool) (found []int) {
	seen := map[int]bool{of: true}
	from := func(i int) []int { return a.Nodes[i].From }
	goesOn := func(i int) (int, bool) {
		return i, !nearest || a.Nodes[i].Kind != "mapping" && a.Nodes[i].Kind != "source"
	}
	for _, i := range graph.Walk([]int{of}, 0, from, goesOn) {
		if !seen[i] {
			seen[i], found = true, append(found, i)
		}
	}
	return found
}

// artifactAt returns what a node of a Pipeline refers to, or nil.
func (b *builder) artifactAt(pipeline *model, n node) *model {
	if n.Reference == 0 {
		return nil
	}
	found := modelOf(pipeline.resolve(pipeline.References[n.Reference-1], b.env).asset)
	if found == nil || found.Kind != nodeReferences[n.Kind].kind {
		return nil
	}
	return found
}

// elementAt returns the Element of the records that a node adds, or nil.
func (b *builder) elementAt(pipeline *model, n node) *model {
	if n.Kind == "mapping" {
		return b.referent(b.artifactAt(pipeline, n), graph.MappingTarget)
	}
	return b.referent(b.artifactAt(pipeline, n), graph.DataSourceElement)
}

func addsFields(n node) bool { return n.Kind == "source" || n.Kind == "mapping" || n.Kind == "enrich" }

// fedElements returns the Elements that enrich nodes add before this Mapping, in
// any Pipeline, or with all those of every node that feeds it.
func (b *builder) fedElements(all bool) (elements []*model, complete bool) {
	complete = true
	for _, declared := range slices.Concat(b.env.Declared(usersOf(b.asset.Name)), b.env.Declared(usersOf(b.file.packageName(b.Kind, b.PackageName)))) {
		pipeline := modelOf(declared.Asset)
		for i, n := range pipeline.Nodes {
			if n.Kind != "mapping" || b.artifactAt(pipeline, n) != b.model {
				continue
			}
			for _, before := range pipeline.upstream(i, true) {
				if feeder := pipeline.Nodes[before]; feeder.Kind == "enrich" || all && addsFields(feeder) {
					if element := b.elementAt(pipeline, feeder); element == nil {
						complete = false
					} else if !slices.Contains(elements, element) {
						elements = append(elements, element)
					}
				}
			}
		}
	}
	return elements, complete
}

// conditionPath finds the paths in a filter's expression. It matches quoted text too, so as to pass over it.
var conditionPath = regexp.MustCompile(`'[^']*'|"[^"]*"|\$(?:\.[\pL\pN_@]+(?:-[\pL\pN_]+)*(?:\[\d*\])*)+`)

// bindPipeline reads what its conditions name, and fills the tables of its sinks.
func (b *builder) bindPipeline() {
	b.out.Subject = b.symbol(b.asset)
	conditions := map[int][]columns.Dependency{}
	for i, n := range b.Nodes {
		paths, role := []literal{n.Condition}, columns.Join
		if n.Kind == "filter" {
			paths, role = nil, columns.RowFilter
			if strings.Contains(n.Condition.Text, `['`) || strings.Contains(n.Condition.Text, `["`) {
				b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: n.Condition.Span, Reason: "a path with a name in brackets", Names: []string{facts.AnyField}})
			}
			for _, at := range conditionPath.FindAllStringIndex(n.Condition.Text, -1) {
				if n.Condition.Text[at[0]] == '$' {
					paths = append(paths, n.Condition.part(b.text, at[0], at[1]))
				}
			}
		}
		for _, path := range paths {
			conditions[i] = append(conditions[i], b.readCondition(i, path, role)...)
		}
	}
	for i, n := range b.Nodes {
		if sink := b.artifactAt(b.model, n); n.Kind == "sink" && sink != nil && sink.Table.Text != "" {
			b.fillTables(i, sink, conditions)
		}
	}
}

// readCondition takes a hyphen for a minus only if no field has it in its name.
func (b *builder) readCondition(at int, path literal, role columns.Role) []columns.Dependency {
	names, ok := segments(b.text, path)
	if !ok {
		return nil
	}
	before := *b.out
	inputs, status := b.arriving(at, names, role, true)
	if hyphen := strings.LastIndexByte(path.Text, '-'); hyphen > 0 && role == columns.RowFilter && (inputs == nil || status == columns.Unresolved) {
		b.out.References, b.out.Diagnostics = before.References, before.Diagnostics
		return b.readCondition(at, path.part(b.text, 0, hyphen), role)
	}
	return inputs
}

// arriving returns the fields that supply a path of the records that reach a node. named means that the Pipeline spells the path out.
func (b *builder) arriving(at int, names []literal, role columns.Role, named bool) (inputs []columns.Dependency, status columns.Status) {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = name.Text
	}
	path := strings.Join(parts, ".") + "."
	var elements []*model
	for _, i := range remembered(&b.feeders, at, func() []int { return b.upstream(at, true) }) {
		n := b.Nodes[i]
		if mapping := b.artifactAt(b.model, n); n.Kind == "mapping" && mapping != nil {
			byFirstName := remembered(&b.outputs, mapping, mapping.assignmentsByFirstName)
			first, _, _ := strings.Cut(path, ".")
			// Its records are those of its target, which may leave out what is named here.
			if target := b.referent(mapping, graph.MappingTarget); named && target != nil {
				b.mention(slices.DeleteFunc(b.trails(names, target), func(t trail) bool { return len(t.rest) > 0 }), facts.Mention)
			}
			for _, a := range slices.Concat(byFirstName[first], byFirstName[""]) {
				if filled := plainPath(a.Target.Text) + "."; filled == "." || strings.HasPrefix(filled, path) || strings.HasPrefix(path, filled) {
					output := b.column(mapping.asset, a.name())
					b.refer(output, b.References[n.Reference-1].Span, facts.ReadStar, columns.Verified)
					inputs = append(inputs, columns.Dependency{Source: output, Role: role})
				}
			}
		} else if element := b.elementAt(b.model, n); addsFields(n) && element != nil {
			elements = append(elements, element)
		} else if addsFields(n) {
			status = columns.Unresolved
		}
	}
	trails := b.trails(names, elements...)
	if trails == nil || len(trails[0].steps) == 0 && (!named || inputs != nil || status == columns.Unresolved) {
		return inputs, status
	}
	first := len(b.out.References)
	read, certainty := b.read(trails, role)
	for i := first; i < len(b.out.References) && !named; i++ {
		b.out.References[i].Access = max(b.out.References[i].Access, facts.ReadStar)
	}
	return append(inputs, read...), max(status, certainty)
}

func (b *builder) fillTables(at int, sink *model, conditions map[int][]columns.Dependency) {
	span := b.References[b.Nodes[at].Reference-1].Span
	row, _ := b.rowOf(sink)
	tables, _, certainty := b.tablesOf(sink)
	for _, table := range tables {
		b.begin("PIPELINE")
		rows := columns.Derivation{Category: columns.CategoryRowset}
		for _, i := range b.upstream(at, false) {
			rows.Inputs = append(rows.Inputs, conditions[i]...)
		}
		b.derive(b.symbol(table), rows)
		columnFor := columnsOf(table)
		for ordinal, m := range row {
			column, present := columnFor(m.Name)
			inputs, status := b.arriving(at, []literal{{m.Name, span}}, columns.Value, false)
			if present && (inputs != nil || status == columns.Unresolved) {
				b.derive(b.keyed(table, column.Key, column.Name), columns.Derivation{
					Inputs: inputs, Category: columns.CategoryDirect, Status: max(status, certainty), Ordinal: int32(ordinal),
				})
			}
		}
		b.out.Operations[len(b.out.Operations)-1].Inputs = []columns.Slot{b.out.Subject}
	}
}
