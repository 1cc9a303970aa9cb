package artifact

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/graph"
)

// Records implements plugin.Publisher.
func (u *unit) Records(at plugin.Cursor) ([]graph.Record, error) {
	if u.Problem != nil && !u.Doubtful {
		return nil, plugin.Refuse(u.Problem.Span, "%s", u.Problem.Message)
	}
	if len(u.models) == 0 {
		return nil, nil
	}
	root, env := u.models[0], at.See(0, plugin.Read)
	for _, m := range u.models {
		if m.Version == "latest" {
			return nil, plugin.Refuse(m.Span, "an identity cannot end in :latest")
		}
	}
	if isXSD(at.Path) {
		return root.xsdRecords(at.Text, env)
	}
	document, _ := detach(at.Text)
	content := unwrap(document, &artifact{})
	if root.XSD {
		return root.xsdRecords(content.text, env)
	}
	if !content.is('{') {
		return nil, plugin.Refuse(root.Span, "the document has no content")
	}
	if id := content.get("$id"); isReference(id.string()) && !isURN(id.text) {
		return nil, plugin.Refuse(id.span, malformedURN, id.text)
	}
	if err := u.spellOutReferences(content, env); err != nil {
		return nil, err
	}
	bodies := u.splitOff(content)
	records := make([]graph.Record, len(u.models))
	for i, m := range u.models {
		if records[i] = m.jsonRecord(bodies[i]); strings.Contains(strings.ReplaceAll(records[i].Content, `\\`, ""), `\u0000`) {
			return nil, plugin.Refuse(m.Span, `PostgreSQL cannot store \u0000 in JSON`)
		}
	}
	return records, nil
}

func (m *model) record() graph.Record {
	return graph.Record{Logical: m.logical(), Version: m.Version, Kind: m.Kind, Title: m.Title}
}

func (m *model) xsdRecords(text string, env plugin.Env) ([]graph.Record, error) {
	record, readable := m.record(), false
	record.XSD, record.Namespace = true, m.Namespace
	if record.Content, readable = plainXML(text); !readable {
		return nil, plugin.Refuse(facts.Span{}, "this is not UTF-8, and does not declare an encoding that is known")
	}
	for _, r := range m.References {
		target := modelOf(m.resolve(r, env).asset)
		if target != nil && r.File && (target.Namespace == "" || target.Namespace == m.Namespace) {
			return nil, plugin.Refuse(r.Span, "a registry has no files to include; merge the two, or give %s a namespace of its own and import that", r.To)
		}
		if target != nil && !isURN(r.To) {
			r.To = target.logical()
		}
		if !r.Repeat {
			record.Edges = append(record.Edges, r.Edge)
		}
	}
	return []graph.Record{record}, nil
}

var declaredEncoding = regexp.MustCompile(`^(<\?xml[^>]*\sencoding\s*=\s*["'])([^"']*)`)

// plainXML returns a document in UTF-8 and with LF, however it was saved.
func plainXML(text string) (plain string, readable bool) {
	if declared := declaredEncoding.FindStringSubmatch(text); declared != nil && !strings.EqualFold(declared[2], "UTF-8") {
		if encoding, _ := ianaindex.IANA.Encoding(declared[2]); encoding != nil && !utf8.ValidString(text) {
			text, _ = encoding.NewDecoder().String(text) // it replaces what it cannot read
		}
		text = declaredEncoding.ReplaceAllString(text, "${1}UTF-8")
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), utf8.ValidString(text)
}

// spellOutReferences puts a URN in place of each reference by title, by file or to an entry of $defs.
func (u *unit) spellOutReferences(content *value, env plugin.Env) error {
	urns := map[facts.Span]func(written string) string{}
	for _, m := range u.models {
		for _, r := range m.References {
			if r.Titled == "" && !r.File && r.Member == 0 {
				continue
			}
			found := m.resolve(r, env)
			target := modelOf(found.asset)
			if target == nil && r.Titled != "" {
				return plugin.Refuse(r.Span, "%s", found.message)
			}
			if target != nil {
				urns[r.Span] = func(written string) string {
					if _, pointer, _ := strings.Cut(written, "#"); r.File && pointer != "" {
						if inner := target.at(pointer).owner; inner != nil && inner != target && strings.Count(pointer, "/") == 2 {
							return inner.urn()
						}
						return target.urn() + "#" + pointer
					}
					return target.urn()
				}
			}
		}
	}
	content.walk(func(v *value) {
		if urn := urns[v.span]; urn != nil && v.is('"') {
			v.text = urn(v.text)
		}
	})
	return nil
}

// membersKey lists, in a root's content, the entries that were split off its $defs and that no $ref tells from other Elements.
const membersKey = "x-forge-lsp-members"

// splitOff takes the other artifacts out of the root's $defs, and returns the body of each.
func (u *unit) splitOff(content *value) []*value {
	bodies, definitions, members := []*value{content}, content.get("$defs"), objectValue(membersKey, content.get(membersKey).each('{')...)
	for _, m := range u.models[1:] {
		i := slices.IndexFunc(definitions.children, func(entry *value) bool { return entry.key == m.Key })
		body := definitions.children[i]
		if !body.is('{') { // true or false
			body = objectValue(m.Key, &value{kind: '[', key: "allOf", children: []*value{body}})
		}
		bodies, definitions.children[i] = append(bodies, body), objectValue(m.Key, stringValue("$ref", m.urn()))
		if root := u.models[0]; root.Kind != kindDataStructure || m.logical() != memberURN(root.logical(), m.Key) {
			members.children = append(members.children, stringValue(m.Key, m.urn()))
		}
	}
	if content.remove(membersKey); len(members.children) > 0 {
		content.children = append(content.children, members)
	}
	if len(u.models) > 1 && u.models[0].Kind != kindDataStructure {
		content.remove("$defs")
	}
	return bodies
}

func identityKey(kind string) string {
	if kind == kindElement || kind == kindDataStructure {
		return "$id"
	}
	return "id"
}

func (m *model) jsonRecord(body *value) graph.Record {
	record := m.record()
	if body.get("title") == nil && m.Title != "" {
		body.set(stringValue("title", m.Title))
	}
	body.set(stringValue(identityKey(m.Kind), record.URN()))
	if slices.Contains([]string{kindMapping, kindPipeline, kindDataSource, kindDataSink}, m.Kind) {
		body.set(stringValue("$schema", coreHost+"/core/"+m.Kind+"/v1"))
	}
	if record.Content = body.compact(); identityKey(m.Kind) == "id" {
		record.Secret = secretIn(body)
	}
	for _, part := range extract(body, artifact{Kind: m.Kind}) { // a member's own $defs stay within it
		for _, r := range part.References {
			if !r.Repeat && isURN(r.To) && (len(record.Edges) == 0 || m.Kind != kindElement || !slices.ContainsFunc(record.Edges, func(e graph.Edge) bool { return e.Type == r.Type && e.To == r.To })) {
				record.Edges = append(record.Edges, r.Edge)
			}
		}
	}
	for _, member := range body.get(membersKey).each('{') { // a root holds its entries, used or not
		if !slices.ContainsFunc(record.Edges, func(e graph.Edge) bool { return e.To == member.string() }) {
			record.Edges = append(record.Edges, graph.Edge{Type: graph.SchemaRef, Order: len(record.Edges), To: member.string()})
		}
	}
	return record
}
