package artifact

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"forge-lsp/graph"
)

// placed is a shape, with the artifact in whose text it is.
type placed struct {
	*shape
	owner *model
}

// member is a field of a record.
type member struct {
	*field
	owner *model
}

var pointerToken = strings.NewReplacer("~", "~0", "/", "~1", "%", "%25", " ", "%20").Replace

func unescapePointer(token string) string {
	if unescaped, err := url.PathUnescape(token); err == nil {
		token = unescaped
	}
	return strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
}

// follow returns what a Ref points at. It has no owner if that is not in the workspace.
func (b *builder) follow(from *model, ref string) placed {
	base, pointer := ref, ""
	if hash := strings.LastIndexByte(ref, '#'); hash >= 0 {
		base, pointer = ref[:hash], ref[hash+1:]
	}
	var candidates []*model
	if base == "" || base == from.Namespace {
		candidates = []*model{from, from.file.models[0]}
		if strings.Contains(from.Name, "#") { // with no $id of its own, # is the root
			slices.Reverse(candidates)
		}
	}
	if urn, isURN := graph.ParseURN(base); isURN {
		candidates = append(candidates, modelOf(pick(b.env.Declared(urnName(urn.Logical)), urn)))
	} else if location, err := url.Parse(base); err == nil && location.Scheme == "" && base != "" {
		candidates = append(candidates, modelOf(pick(b.env.Declared(fileName(path.Join(from.file.folder, location.Path))), graph.URN{})))
	}
	if base != "" && from.XSD {
		for _, declared := range b.env.Declared(namespaceName(base)) {
			candidates = append(candidates, modelOf(declared.Asset))
		}
	}
	for _, candidate := range candidates {
		if found := candidate.at(pointer); found.owner != nil {
			return found
		}
	}
	return placed{}
}

// at follows a JSON pointer. m may be nil.
func (m *model) at(pointer string) placed {
	if m == nil {
		return placed{}
	}
	found := placed{m.Shape, m}
	for tokens := strings.Split(pointer, "/")[1:]; len(tokens) > 0 && found.owner != nil; tokens = tokens[min(2, len(tokens)):] {
		name, next := unescapePointer(tokens[min(1, len(tokens)-1)]), placed{}
		if tokens[0] == "$defs" || tokens[0] == "definitions" {
			next = found.owner.definition(name)
		} else if tokens[0] == "properties" && found.shape != nil {
			if i := slices.IndexFunc(found.Fields, func(f *field) bool { return f.Name == name }); i >= 0 {
				next = placed{found.Fields[i].Shape, found.owner}
			}
		}
		found = next
	}
	return found
}

func (m *model) definition(name string) placed {
	if i, defined := m.definitionIndex[name]; defined {
		return m.definitions[i].placed
	}
	return placed{}
}

// record is all the fields that a shape has, those of its parents first.
type record struct {
	members []member
	byName  map[string][]member
	// dots is the most that a name has.
	dots int
	// open means that it may have other fields.
	open bool
}

func (b *builder) recordOf(at placed) *record {
	return remembered(&b.records, at.shape, func() *record {
		found := &record{byName: map[string][]member{}}
		found.members, found.open = b.gatherMembers(at)
		for _, m := range found.members {
			found.byName[m.Name], found.dots = append(found.byName[m.Name], m), max(found.dots, strings.Count(m.Name, "."))
		}
		return found
	})
}

func (b *builder) gatherMembers(record placed) (list []member, open bool) {
	seen, positions := map[*shape]bool{}, map[string]int{}
	var gather func(at placed, overrides bool)
	gather = func(at placed, overrides bool) {
		if open = open || at.owner == nil; at.shape == nil || seen[at.shape] {
			return
		}
		seen[at.shape], open = true, open || at.Open || at.owner.file.Problem != nil
		if at.Ref != "" {
			gather(b.follow(at.owner, at.Ref), overrides)
		}
		for _, parent := range at.Parents {
			gather(placed{parent, at.owner}, overrides)
		}
		for _, f := range at.Fields {
			if i, known := positions[f.Name]; !known {
				positions[f.Name], list = len(list), append(list, member{f, at.owner})
			} else if overrides {
				list[i] = member{f, at.owner}
			} else {
				list = append(list, member{f, at.owner}) // each branch keeps its own
			}
		}
		for _, variant := range at.Variants {
			gather(placed{variant, at.owner}, false)
		}
	}
	gather(record, true)
	return list, open || len(list) == 0
}

// row returns the definition whose fields are those of one record. It has no owner if none stands out.
func (b *builder) row(element *model) placed {
	root := placed{element.Shape, element}
	if root.shape != nil {
		if len(root.Fields) == 1 && root.Ref == "" && root.Parents == nil {
			only := root.Fields[0]
			if inner := (placed{only.Shape, element}); only.Shape != nil && (element.XSD || only.Type == "" && strings.HasPrefix(inner.Ref, "#") && inner.Fields == nil) {
				return inner
			}
		}
		if root.Ref != "" || root.Fields != nil || root.Parents != nil || len(element.definitions) == 0 {
			return root
		}
	}
	var withFields []placed
	for _, entry := range element.definitions {
		if len(element.definitions) == 1 || entry.name == element.Title {
			return entry.placed
		}
		if entry.shape != nil && entry.Fields != nil {
			withFields = append(withFields, entry.placed)
		}
	}
	if len(withFields) == 1 {
		return withFields[0]
	}
	return placed{}
}

// starts returns the records that a path may start in, in groups, the likeliest first.
func (b *builder) starts(element *model) [][]placed {
	var others []placed
	if element.XSD && element.Shape != nil {
		for _, f := range element.Shape.Fields {
			others = append(others, placed{f.Shape, element})
		}
	}
	root := []placed{{element.Shape, element}}
	if row := b.row(element); row.owner != nil {
		return [][]placed{{row}, root, others}
	}
	for _, entry := range element.definitions {
		others = append(others, entry.placed)
	}
	if others == nil {
		return [][]placed{root}
	}
	return [][]placed{others}
}
