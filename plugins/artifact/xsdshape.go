package artifact

import (
	"cmp"
	"encoding/xml"
	"strings"

	"forge-lsp/analysis/facts"
)

// xsdShapes gathers an XSD's elements and attributes as fields, tag by tag.
type xsdShapes struct {
	element  *artifact
	prefixes map[string]string
	// open holds, for each open tag, the shape that its content adds to.
	open []*shape
}

func (x *xsdShapes) end() { x.open = x.open[:len(x.open)-1] }

func (x *xsdShapes) start(token xml.StartElement, text string, tag facts.Span) {
	values := map[string]string{}
	for _, attr := range token.Attr {
		if attr.Name.Space == "xmlns" {
			x.prefixes[attr.Name.Local] = attr.Value
		} else if attr.Name == (xml.Name{Local: "xmlns"}) {
			x.prefixes[""] = attr.Value
		} else if attr.Name.Space == "" {
			values[attr.Name.Local] = attr.Value
		}
	}
	if len(x.open) == 0 {
		x.element.Shape = &shape{}
		x.open = append(x.open, x.element.Shape)
		return
	}
	within := x.open[len(x.open)-1]
	name, span := attribute(token, text, tag, "name")
	switch local := token.Name.Local; {
	case token.Name.Space != xsdNamespace || local == "annotation":
		within = &shape{}
	case local == "element" || local == "attribute":
		f := &field{Name: name, Span: span, Type: values["type"], Shape: &shape{Ref: x.pointer(values["type"], "definitions")}}
		if name == "" {
			name, f.Span = attribute(token, text, tag, "ref")
			f.Name, f.Shape.Ref = name[strings.IndexByte(name, ':')+1:], x.pointer(name, "properties")
		}
		within.Fields, within = append(within.Fields, f), f.Shape
	case local == "any" || local == "anyAttribute":
		within.Open = true
	case name != "": // a type or a group
		within = &shape{}
		x.element.Definitions = append(x.element.Definitions, &field{Name: name, Span: span, Shape: within})
	default:
		if parent := x.pointer(cmp.Or(values["base"], values["ref"]), "definitions"); parent != "" {
			within.Parents = append(within.Parents, &shape{Ref: parent})
		}
	}
	x.open = append(x.open, within)
}

// pointer turns a qualified name into a Ref, or into "" if it is a built-in type.
func (x *xsdShapes) pointer(name, section string) string {
	prefix, local, qualified := strings.Cut(name, ":")
	if !qualified {
		prefix, local = "", name
	}
	if name == "" || x.prefixes[prefix] == xsdNamespace {
		return ""
	}
	return x.prefixes[prefix] + "#/" + section + "/" + local
}
