package artifact

import (
	"regexp"
	"slices"
	"strings"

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
		return []graph.Record{root.xsdRecord(at.Text, env)}, nil
	}
	document, _ := detach(at.Text)
	content := unwrap(document, &artifact{})
	if root.XSD {
		return []graph.Record{root.xsdRecord(content.text, env)}, nil
	}
	if !content.is('{') {
		return nil, plugin.Refuse(root.Span, "the document has no content")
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

func (m *model) xsdRecord(text string, env plugin.Env) graph.Record {
	record := m.record()
	record.Content, record.XSD, record.Namespace = text, true, m.Namespace
	for _, r := range m.References {
		if target := modelOf(m.resolve(r, env).asset); target != nil && !isURN(r.To) {
			r.To = target.logical()
		}
		if !r.Repeat {
			record.Edges = append(record.Edges, r.Edge)
		}
	}
	return record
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

// splitOff takes the other artifacts out of the root's $defs, and returns the body of each.
func (u *unit) splitOff(content *value) []*value {
	bodies, definitions, members := []*value{content}, content.get("$defs"), objectValue(graph.MembersKey)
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
	if len(members.children) > 0 {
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
	return record
}

var (
	secretKey   = regexp.MustCompile(`(?i)(password|passwd|pwd|passphrase|secret|token|api[-_]?key|private[-_]?key|authorization)$`)
	secretInURL = regexp.MustCompile(`(?i)://[^/@:\s]*:([^/\s]+)@|[?&;\s](?:password|pwd)\s*=\s*([^&;\s]+)`)
	placeholder = regexp.MustCompile(`^(\w+ )?(\$\{[^}]*\}|\{\{.*\}\}|#\{[^}]*\}|\$[A-Z_][A-Z0-9_]*|)$`)
)

// secretIn returns the key of the first literal password in a document, or "".
func secretIn(document *value) (key string) {
	var search func(v *value, within string)
	search = func(v *value, within string) {
		if v.key != "" {
			within = v.key
		}
		match := secretInURL.FindStringSubmatch(" " + v.string())
		if key == "" && (secretKey.MatchString(within) && !placeholder.MatchString(v.string()) || match != nil && !placeholder.MatchString(match[1]+match[2])) {
			key = within
		}
		for _, child := range v.children {
			if v.key != "fields" { // a Mapping's keys are paths
				search(child, within)
			}
		}
	}
	search(document, "")
	return key
}
