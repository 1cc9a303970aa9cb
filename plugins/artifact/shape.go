package artifact

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
)

// shape is what a JSON Schema or an XSD type says about the fields of a value.
type shape struct {
	Fields []*field `json:",omitzero"`
	// Ref is a $ref. An XSD's reads "namespace#/definitions/Type".
	Ref string `json:",omitzero"`
	// Pointer is where a $ref is written that points into properties.
	Pointer facts.Span `json:",omitzero"`
	Parents []*shape   `json:",omitzero"`
	// Variants are an array's items, and the branches of oneOf and anyOf.
	Variants []*shape `json:",omitzero"`
	// Open means that it invites fields that it does not list.
	Open bool `json:",omitzero"`
	// Closed means that it forbids them.
	Closed bool `json:",omitzero"`
}

// field is a property, or a named definition.
type field struct {
	Name        string
	Span        facts.Span
	Type        string `json:",omitzero"`
	Description string `json:",omitzero"`
	// Column is the type that a PostGIS sink gives it, unless that is text.
	Column string `json:",omitzero"`
	Shape  *shape `json:",omitzero"`

	// path is the dotted path to it within its artifact, which is its name and key as a column.
	path string
}

// readShape returns nil for a schema that says nothing about fields.
func readShape(schema *value) *shape {
	var found shape
	for _, keyword := range schema.each('{') {
		switch keyword.key {
		case "properties":
			found.Fields = slices.Grow(found.Fields, len(keyword.each('{')))
			for _, property := range keyword.each('{') {
				found.Fields = append(found.Fields, readField(property))
			}
		case "$ref":
			if found.Ref = keyword.string(); strings.Contains(found.Ref, "/properties/") {
				found.Pointer = keyword.span
			}
		case "allOf":
			found.Parents = appendShapes(found.Parents, keyword.each('[')...)
		case "oneOf", "anyOf", "prefixItems":
			found.Variants = appendShapes(found.Variants, keyword.each('[')...)
		case "items", "then", "else":
			found.Variants = appendShapes(appendShapes(found.Variants, keyword), keyword.each('[')...)
		case "additionalProperties", "patternProperties", "unevaluatedProperties":
			found.Open, found.Closed = found.Open || !keyword.is('f'), found.Closed || keyword.is('f')
		}
	}
	if found.Fields == nil && found.Ref == "" && found.Parents == nil && found.Variants == nil && !found.Open {
		return nil
	}
	return new(found)
}

func appendShapes(shapes []*shape, schemas ...*value) []*shape {
	for _, schema := range schemas {
		if found := readShape(schema); found != nil {
			shapes = append(shapes, found)
		}
	}
	return shapes
}

func readField(schema *value) *field {
	return &field{
		Name: schema.key, Span: schema.keySpan, Type: schema.get("type").string(), Description: schema.get("description").string(),
		Column: columnType(schema), Shape: readShape(schema),
	}
}

var (
	typesByFormat = map[string]string{"date-time": "timestamptz", "date": "date", "time": "time", "uuid": "uuid"}
	typesByType   = map[string]string{"integer": "bigint", "number": "double precision", "boolean": "boolean", "object": "jsonb", "array": "jsonb"}
)

func columnType(schema *value) string {
	ref, declared := schema.get("$ref").string(), schema.get("type").string()
	switch geometry, isGeoJSON := strings.CutPrefix(ref, "https://geojson.org/schema/"); {
	case isGeoJSON:
		system := cmp.Or(schema.get("crs").string(), "4326")
		return "geometry(" + strings.TrimSuffix(geometry, ".json") + "," + system[strings.LastIndexByte(system, ':')+1:] + ")"
	case ref != "":
		return "jsonb"
	case declared == "string":
		return typesByFormat[schema.get("format").string()]
	default:
		return typesByType[declared]
	}
}

// each visits the fields within a shape's own text, at any depth, each with the path of what holds it.
func (s *shape) each(prefix string, visit func(f *field, prefix string)) {
	if s == nil {
		return
	}
	for _, parent := range s.Parents {
		parent.each(prefix, visit)
	}
	for _, f := range s.Fields {
		visit(f, prefix)
		if f.Shape != nil && len(f.Shape.Fields)+len(f.Shape.Parents)+len(f.Shape.Variants) > 0 {
			f.Shape.each(prefix+f.Name+".", visit)
		}
	}
	for _, variant := range s.Variants {
		variant.each(prefix, visit)
	}
}

func (a *artifact) eachField(visit func(f *field, prefix string)) {
	a.Shape.each("", visit)
	for _, definition := range a.Definitions {
		definition.Shape.each(definition.Name+".", visit)
	}
}
