package artifact

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/graph"
)

const xsdNamespace = "http://www.w3.org/2001/XMLSchema"

var (
	attributePattern = regexp.MustCompile(`([^\s=<]+)\s*=\s*(?:"([^"]*)"|'([^']*)')`)
	entityPattern    = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"&%]*)"|'([^'&%]*)')?`)
	version11        = regexp.MustCompile(`^(<\?xml\s+version\s*=\s*["']1\.)1`)
)

// readXSD fills in an XSD Element's namespace and imports. It reports false if
// the root is not an XML Schema. Nothing that the text points to is ever fetched.
func readXSD(text string, element *artifact) (isSchema bool, failure *problem) {
	decoder := xml.NewDecoder(strings.NewReader(version11.ReplaceAllString(sameLengthUTF8(text), "${1}0")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // it is text by now
	decoder.Entity = map[string]string{}
	seen, shapes := map[string]bool{}, xsdShapes{element: element, prefixes: map[string]string{}}
	element.XSD = true
	for depth := 0; ; {
		start := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return isSchema, nil
		}
		if err != nil {
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = errors.New(syntax.Msg)
			}
			return isSchema || strings.Contains(text, xsdNamespace), problemAt(text, max(start, int(decoder.InputOffset())-1), "invalid XML: "+err.Error())
		}
		switch token := token.(type) {
		case xml.Directive:
			for _, match := range entityPattern.FindAllStringSubmatch(string(token), -1) {
				decoder.Entity[match[1]] = match[2] + match[3]
			}
		case xml.EndElement:
			depth--
			shapes.end()
		case xml.StartElement:
			tag := facts.Span{Start: int32(start), End: int32(decoder.InputOffset())}
			shapes.start(token, text, tag)
			switch depth++; {
			case depth > maxNesting:
				return isSchema, tooDeep(text, start)
			case depth == 1 && token.Name != xml.Name{Space: xsdNamespace, Local: "schema"}:
				return false, nil
			case depth == 1:
				isSchema = true
				element.Namespace, element.Span = attribute(token, text, tag, "targetNamespace")
			case depth == 2 && token.Name.Space == xsdNamespace && slices.Contains([]string{"include", "redefine", "override"}, token.Name.Local):
				element.referToFile(attribute(token, text, tag, "schemaLocation"))
			case depth == 2 && token.Name == xml.Name{Space: xsdNamespace, Local: "import"}:
				location, at := attribute(token, text, tag, "schemaLocation")
				element.referToFile(location, at)
				if namespace, span := attribute(token, text, tag, "namespace"); namespace != "" {
					element.References = append(element.References, reference{
						Type: graph.XSDImport, Order: len(seen), To: namespace, Span: span, Repeat: seen[namespace],
						Remote: strings.Contains(location, "://") || strings.HasPrefix(namespace, "http://www.w3.org/"),
					})
					seen[namespace] = true
				}
			}
		}
	}
}

// attribute returns an attribute's value and its span, or else the start of the tag.
func attribute(element xml.StartElement, text string, tag facts.Span, name string) (string, facts.Span) {
	for _, attr := range element.Attr {
		if attr.Name != (xml.Name{Local: name}) {
			continue
		}
		raw := tag.Of(text)
		for _, match := range attributePattern.FindAllStringSubmatchIndex(raw, -1) {
			if raw[match[2]:match[3]] == name {
				return attr.Value, facts.Span{Start: int32(max(match[4], match[6])), End: int32(max(match[5], match[7]))}.Shift(tag.Start)
			}
		}
	}
	return "", facts.Span{Start: tag.Start, End: tag.Start + 1}
}

// sameLengthUTF8 replaces each stray byte, such as Latin-1 in a comment, without moving anything.
func sameLengthUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	cleaned := []byte(text)
	for at, r := range text {
		if _, size := utf8.DecodeRuneInString(text[at:]); r == utf8.RuneError && size == 1 {
			cleaned[at] = '_'
		}
	}
	return string(cleaned)
}
