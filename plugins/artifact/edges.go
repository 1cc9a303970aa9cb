package artifact

import (
	"net/url"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/graph"
)

// reference is a place where an artifact names another.
type reference struct {
	graph.Edge
	Span facts.Span
	// Repeat marks a target that an Element has named before: it is a use, but no second edge.
	Repeat bool `json:",omitzero"`
	// Member is, for "#/$defs/key", one more than the target's index in the same file.
	Member int `json:",omitzero"`
	// Titled is the kind of artifact that To may be the package name of.
	Titled string `json:",omitzero"`
	// File means that To is a path, relative to the document. That makes a dependency, but no edge.
	File bool `json:",omitzero"`
	// Remote means that the target is not expected to be in the workspace.
	Remote bool `json:",omitzero"`
}

var memberArrays = []struct{ key, kind string }{
	{"datastructureRefs", kindDataStructure}, {"dataStructureRefs", kindDataStructure}, {"mappingRefs", kindMapping},
	{"pipelineRefs", kindPipeline}, {"dataSourceRefs", kindDataSource}, {"dataSinkRefs", kindDataSink}, {"dashboardRefs", kindDashboard},
}

func isReference(target string) bool {
	return strings.HasPrefix(target, graph.URNPrefix) && !graph.IsCategory(target)
}

func (a *artifact) refer(target *value, edgeType graph.EdgeType, name string, order int) {
	// What is neither a URN nor a URL is kept too, to be reported as malformed.
	if text := target.string(); text != "" && !graph.IsCategory(text) && !strings.Contains(text, "://") {
		a.References = append(a.References, reference{Type: edgeType, Name: name, Order: order, To: target.text, Span: target.span})
	}
}

func (a *artifact) referToFile(location string, span facts.Span) {
	if parsed, err := url.Parse(location); err == nil && parsed.Scheme == "" && parsed.Host == "" && parsed.Path != "" {
		a.References = append(a.References, reference{To: parsed.Path, Span: span, File: true, Repeat: true})
	}
}

// extract returns the artifacts of one document, with their references.
func extract(content *value, a artifact) []artifact {
	a.require(content, a.Span, requiredKeys[a.Kind]...)
	switch a.Kind {
	case kindElement, kindDataStructure:
		return splitSchema(content, a)
	case kindMapping:
		a.readMapping(content)
	case kindDataSource:
		a.readSource(content)
	case kindDataSink:
		a.readSink(content)
	case kindDataSet:
		for _, array := range memberArrays {
			for _, member := range content.get(array.key).each('[') {
				a.refer(member, graph.DataSetRef, array.kind, len(a.References))
			}
		}
	case kindPipeline:
		a.readPipeline(content)
	}
	return []artifact{a}
}

// splitSchema makes an Element of each top-level $defs entry, as an import does.
func splitSchema(content *value, root artifact) []artifact {
	artifacts, bodies := []artifact{root}, []*value{content}
	members := map[string]int{}
	for position, entry := range content.get("$defs").each('{') {
		if target := entry.get("$ref"); root.Kind == kindDataStructure && isReference(target.string()) {
			artifacts[0].refer(target, graph.DataStructureRef, kindElement, position)
			artifacts[0].Definitions = append(artifacts[0].Definitions, readField(entry))
			continue
		}
		member := artifact{Kind: kindElement, Name: root.Name + "#/$defs/" + entry.key, Version: root.Version, Span: entry.keySpan, Title: entry.key, Key: entry.key}
		member.identify(entry.get("$id"))
		if title := entry.get("title").string(); title != "" {
			member.Title = title
		}
		member.Description = entry.get("description").string()
		members[entry.key] = len(artifacts)
		artifacts, bodies = append(artifacts, member), append(bodies, entry)
	}
	for i, body := range bodies {
		walk := schemaWalk{element: &artifacts[i], members: members, seen: map[graph.Edge]bool{}, counts: map[graph.EdgeType]int{}}
		artifacts[i].Shape = readShape(body)
		for _, child := range body.each('{') {
			if child.key == "definitions" || child.key == "$defs" && i > 0 {
				for _, entry := range child.each('{') {
					artifacts[i].Definitions = append(artifacts[i].Definitions, readField(entry))
				}
			}
			// A DataStructure's root $ref only picks its entry member.
			if i > 0 || child.key != "$defs" && (child.key != "$ref" || root.Kind != kindDataStructure) {
				walk.keyword(child)
			}
		}
	}
	return artifacts
}

// schemaWalk finds the references of one Element, at any depth.
type schemaWalk struct {
	element *artifact
	members map[string]int
	seen    map[graph.Edge]bool
	counts  map[graph.EdgeType]int
}

func (w *schemaWalk) keyword(v *value) {
	switch v.key {
	case "$ref":
		w.add(v, graph.SchemaRef)
	case "x-core-ref":
		w.add(v.get("type"), graph.AssociationRef)
	}
	for _, child := range v.children {
		w.keyword(child)
	}
}

func (w *schemaWalk) add(target *value, edgeType graph.EdgeType) {
	found := reference{Type: edgeType, To: target.string()}
	if key, local := strings.CutPrefix(found.To, "#/$defs/"); local && edgeType == graph.SchemaRef && !strings.Contains(key, "/") {
		if index, known := w.members[unescapePointer(key)]; known {
			found.Member = index + 1
		}
	}
	malformed := edgeType == graph.AssociationRef && found.To != "" && !strings.HasPrefix(found.To, graph.URNPrefix)
	if found.Member == 0 && !isReference(found.To) && !malformed {
		if edgeType == graph.SchemaRef && target.is('"') {
			w.element.referToFile(found.To, target.span)
		}
		return
	}
	found.Repeat, w.seen[found.Edge] = w.seen[found.Edge], true
	if found.Span, found.Order = target.span, w.counts[edgeType]; !found.Repeat {
		w.counts[edgeType]++
	}
	w.element.References = append(w.element.References, found)
}
