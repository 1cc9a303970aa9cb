package shapes

const (
	element = "urn:core:c:o:element:d:E"
	start   = `{"$id": "` + element + `0:1.0.0", "properties": {"amount": {"type": "integer"}}}`
)

// onElement is a shape whose questions are about a field of one small Element.
func onElement(name, title string, size int, files func(size int) map[string]string) Shape {
	return Shape{name, title, size, func(size int) map[string]string {
		all := files(size)
		if all["start.json"] == "" {
			all["start.json"] = start
		}
		return all
	}, element + "0#amount", "start.json", `"|amount`, ""}
}

func copying(from, fields string) string {
	return `{"id": "urn:core:c:o:mapping:d:M", "source": "` + from + `", "target": "` + element + `0", "fields": {` + fields + `}}`
}

// Artifacts are the shapes of JSON and XSD.
var Artifacts = []Shape{
	onElement("mappings", "a chain of %d Mappings", 5000, func(size int) map[string]string {
		files := spread(map[string]string{}, size, "e/[1].json", `{"$id": "`+element+`[1]", "properties": {"amount": {"type": "integer"}}}`)
		return spread(files, size, "m/[1].json", `{"id": "urn:core:c:o:mapping:d:M[1]", "source": "`+element+`[2]", "target": "`+element+`[1]", "fields": {"$.amount": "$.amount"}}`)
	}),
	onElement("shared", "an Element that %d others use", 10_000, func(size int) map[string]string {
		return spread(map[string]string{}, size, "e/[1].json", `{"$id": "`+element+`[1]", "properties": {"part": {"$ref": "`+element+`0"}}}`)
	}).at(element+"0", "start.json", `"|urn`),
	onElement("fields", "an Element of %d fields, all mapped", 20_000, func(size int) map[string]string {
		return map[string]string{
			"start.json": `{"$id": "` + element + `0", "properties": {"amount": {},` + series(size, `"f[1]": {"type": "string"}`, ",\n") + `}}`,
			"m.json":     copying(element+"0", series(size, `"$.f[1]": "$.amount"`, ",\n")),
		}
	}),
	onElement("schemas", "schemas that double at each of %d levels", Levels, func(size int) map[string]string {
		top := fill(element+"[1]", size)
		return spread(map[string]string{
			"m.json":    copying(top, `"$.amount": "$.`+series(size, "a", ".")+`.amount"`),
			"sink.json": `{"id": "urn:core:c:o:datasink:d:S", "connectionType": "postgis", "tableName": "t", "element": "` + top + `"}`,
		}, size, "e/[1].json", `{"$id": "`+element+`[1]", "allOf": [{"$ref": "`+element+`[2]"}, {"$ref": "`+element+`[2]"}],
			"properties": {"a": {"$ref": "`+element+`[2]"}, "b": {"$ref": "`+element+`[2]"}}}`)
	}),
	onElement("refs", "a cycle of %d $refs", 5000, func(size int) map[string]string {
		return spread(map[string]string{
			"start.json": fill(`{"$id": "`+element+`0", "$ref": "`+element+`[1]", "properties": {"amount": {}}}`, size),
			"m.json":     copying(element+"2", `"$.amount": "$.amount"`),
		}, size, "e/[1].json", `{"$id": "`+element+`[1]", "$ref": "`+element+`[2]"}`)
	}),
	onElement("json", "JSON nested %d deep", 1_000_000, func(size int) map[string]string {
		return map[string]string{"deep.json": `{"$id": "` + element + `1", "properties": {"a": ` + nested(`{"items": `, "{}", "}", size) + "}}"}
	}).gets("not-analysed"),
	onElement("xml", "XML nested %d deep", 1_000_000, func(size int) map[string]string {
		return map[string]string{"deep.xsd": `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="` + element + `1">` +
			nested(`<element name="a"><complexType><sequence>`, "", "</sequence></complexType></element>", size/3) + "</schema>"}
	}).gets("not-analysed"),
}
