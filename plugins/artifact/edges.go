package artifact

import (
	"net/url"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/graph"
)

// reference is a place where an artifact names another.
type reference struct {
	graph.Edge
	Span facts.Span
	// Titled is the kind of artifact that To may be the package name of.
	Titled string `json:",omitzero"`
	// Member is, for "#/$defs/key", one more than the target's index in the same file.
	Member int32 `json:",omitzero"`
	// Repeat marks a use that is no edge, as of a target that an Element has named before.
	Repeat bool `json:",omitzero"`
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
	// A DataStructure depends on these, but they are none of its edges.
	var others []*value
	if entry := content.get("$ref"); root.Kind == kindDataStructure && entry != nil && !strings.HasPrefix(entry.string(), "#") {
		others = append(others, entry)
	}
	for position, entry := range content.get("$defs").each('{') {
		if target := entry.get("$ref"); root.Kind == kindDataStructure && isReference(target.string()) {
			artifacts[0].refer(target, graph.DataStructureRef, kindElement, position)
			artifacts[0].Definitions = append(artifacts[0].Definitions, readField(entry))
			for _, beside := range entry.children {
				if beside != target {
					others = beside.appendReferences(others)
				}
			}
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
		found := make([]*value, 0, 32)
		artifacts[i].Shape = readShape(body)
		for _, child := range body.each('{') {
			if child.key == "definitions" || child.key == "$defs" && i > 0 {
				for _, entry := range child.each('{') {
					artifacts[i].Definitions = append(artifacts[i].Definitions, readField(entry))
				}
			}
			// A DataStructure's root $ref picks its entry member, and makes no edge.
			if i > 0 || child.key != "$defs" && (child.key != "$ref" || root.Kind != kindDataStructure) {
				found = child.appendReferences(found)
			}
		}
		artifacts[i].referFromSchema(found, members)
	}
	edges := len(artifacts[0].References)
	artifacts[0].referFromSchema(others, members)
	for i := range artifacts[0].References[edges:] {
		artifacts[0].References[edges+i].Repeat = true
	}
	return artifacts
}

// appendReferences appends each $ref and x-core-ref within a schema's keyword, at any depth.
func (v *value) appendReferences(found []*value) []*value {
	if v.key == "$ref" || v.key == "x-core-ref" {
		found = append(found, v)
	}
	for _, child := range v.children {
		found = child.appendReferences(found)
	}
	return found
}

// referFromSchema adds the references that some keywords make. members has the places of the file's $defs.
func (a *artifact) referFromSchema(keywords []*value, members map[string]int) {
	schemas, associations := map[string]bool{}, map[string]bool{}
	a.References = slices.Grow(a.References, len(keywords))
	for _, target := range keywords {
		found, named := reference{Type: graph.SchemaRef}, schemas
		if target.key != "$ref" {
			target, found.Type, named = target.get("type"), graph.AssociationRef, associations
		}
		found.To = target.string()
		if key, local := strings.CutPrefix(found.To, "#/$defs/"); local && found.Type == graph.SchemaRef && !strings.Contains(key, "/") {
			if index, known := members[unescapePointer(key)]; known {
				found.Member = int32(index + 1)
			}
		}
		malformed := found.Type == graph.AssociationRef && found.To != "" && !strings.HasPrefix(found.To, graph.URNPrefix)
		if found.Member != 0 || isReference(found.To) || malformed {
			found.Span, found.Order, found.Repeat = target.span, len(named), named[found.To]
			named[found.To], a.References = true, append(a.References, found)
		} else if found.Type == graph.SchemaRef && target.is('"') {
			a.referToFile(found.To, target.span)
		}
	}
}
