package artifact

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/graph"
	"forge-lsp/internal/pgsql"
)

// Signatures implements plugin.Assistant.
func (*unit) Signatures(plugin.Cursor) plugin.Call { return plugin.Call{} }

// Actions implements plugin.Assistant.
func (*unit) Actions(plugin.Cursor) []plugin.Action { return nil }

// Silence implements plugin.Assistant. JSON has no comments.
func (*unit) Silence(plugin.Cursor, facts.Code) []plugin.Action { return nil }

// completer works on the document as typing mends it.
type completer struct {
	*builder
	typing
	catalog plugin.Catalog
	offered *plugin.Suggestions
	// known is the artifact as the workspace has it, or nil.
	known *model
}

// Complete implements plugin.Assistant.
func (u *unit) Complete(at plugin.Cursor, offered *plugin.Suggestions) {
	if isXSD(at.Path) {
		return
	}
	t, ok := typingAt(at)
	if !ok {
		return
	}
	mended, _ := Plugin{}.Parse(plugin.Source{Path: at.Path, Text: t.text}, nil).(*unit)
	if mended == nil || len(mended.models) == 0 {
		return
	}
	c := completer{typing: t, catalog: at.See(0, plugin.Read), offered: offered}
	if c.builder = newBuilder(mended.models[0], t.text, c.catalog); len(u.models) > 0 {
		c.known = u.models[0]
	}
	offered.Span, offered.Typed = t.content, at.Text[t.content.Start:at.Offset]
	c.complete(at.Text[at.Offset:t.content.End])
}

func (c *completer) offer(suggestion plugin.Suggestion) {
	suggestion.Name, suggestion.Label = cmp.Or(suggestion.Name, suggestion.Text), cmp.Or(suggestion.Label, suggestion.Text)
	if suggestion.Text = escaped(suggestion.Text); c.bare {
		suggestion.Text = `"` + suggestion.Text + `"`
	}
	c.offered.Add(suggestion)
}

func (c *completer) offerAll(names []string, kind plugin.SuggestionKind) {
	for _, name := range names {
		c.offer(plugin.Suggestion{Text: name, Kind: kind})
	}
}

// complete goes by the string's place in the document. rest is what follows the cursor in it.
func (c *completer) complete(rest string) {
	key, parent := c.up(0).key, c.up(1)
	inFields := c.Kind == kindMapping && slices.ContainsFunc(c.typing.path, func(v *value) bool { return v.key == "fields" })
	switch {
	case c.isKey && inFields && parent.key == "fields":
		c.paths(rest, c.referent(c.model, graph.MappingTarget))
	case c.isKey:
	case inFields && key == "op":
		c.offerAll(slices.Sorted(maps.Keys(operations)), plugin.SuggestValue)
	case inFields && (parent.key == "fields" || parent.key == "inputs" || slices.Contains(inputKeys, key)):
		elements := []*model{c.referent(c.model, graph.MappingSource)}
		if c.known != nil {
			fed, _ := newBuilder(c.known, "", c.env).fedElements(elements[0] == nil)
			elements = append(elements, fed...)
		}
		c.paths(rest, elements...)
	case c.Kind == kindPipeline && c.up(2).key == "nodes":
		c.inNode(key, rest)
	case c.Kind == kindPipeline && c.up(2).key == "edges" && (key == "source" || key == "target"):
		for _, n := range c.up(3).get("nodes").each('[') {
			if id := n.get("id").string(); id != "" {
				c.offer(plugin.Suggestion{Text: id, Detail: n.get("kind").string(), Kind: plugin.SuggestValue})
			}
		}
	case c.Kind == kindDataSink && key == "tableName", c.Kind == kindDataSource && (key == "table" || key == "lookupTable"):
		c.tables()
	case c.Kind == kindDataSet:
		for _, array := range memberArrays {
			if array.key == parent.key {
				c.artifacts(array.kind)
			}
		}
	case key == "$ref", key == "type" && parent.key == "x-core-ref",
		c.Kind == kindMapping && (key == "source" || key == "target"), (c.Kind == kindDataSource || c.Kind == kindDataSink) && key == "element":
		c.artifacts(kindElement, kindDataStructure)
	}
}

func (c *completer) inNode(key, rest string) {
	for _, field := range nodeReferences {
		if field.key == key {
			c.artifacts(field.kind)
			return
		}
	}
	switch key {
	case "kind":
		c.offerAll([]string{"start", "source", "filter", "enrich", "mapping", "sink", "end"}, plugin.SuggestValue)
	case "lookupKey", "expression":
		var elements []*model
		for _, i := range c.upstream(min(slices.Index(c.up(2).children, c.up(1)), len(c.Nodes)-1), true) {
			if addsFields(c.Nodes[i]) {
				elements = append(elements, c.elementAt(c.model, c.Nodes[i]))
			}
		}
		if start := strings.LastIndexByte(c.offered.Typed, '$'); start >= 0 || key == "lookupKey" {
			c.narrow(max(start, 0))
			c.paths(rest, elements...)
		}
	}
}

// narrow leaves the first bytes of what is typed as they are.
func (c *completer) narrow(kept int) {
	c.offered.Span.Start, c.offered.Typed = c.offered.Span.Start+int32(kept), c.offered.Typed[kept:]
}

// paths offers the next name of a path. Elements may be nil.
func (c *completer) paths(rest string, elements ...*model) {
	if end := strings.IndexAny(rest, ".[ "); end >= 0 {
		c.offered.Span.End -= int32(len(rest) - end)
	}
	var names []literal
	root := ""
	if dot := strings.LastIndexByte(c.offered.Typed, '.'); dot >= 0 {
		for name := range strings.FieldsFuncSeq(plainPath(c.offered.Typed[:dot]), func(r rune) bool { return r == '.' }) {
			names = append(names, literal{Text: name})
		}
		c.narrow(dot + 1)
	} else if c.offered.Typed = strings.TrimPrefix(c.offered.Typed, "$"); !c.offered.Near {
		root = "$."
	}
	for _, t := range c.trails(names, slices.DeleteFunc(elements, func(m *model) bool { return m == nil })...) {
		record := t.start
		if len(t.rest) > 0 {
			continue
		} else if n := len(t.steps); n > 0 {
			record = placed{t.steps[n-1].Shape, t.steps[n-1].owner}
		}
		for _, m := range c.recordOf(record).members {
			c.offer(plugin.Suggestion{Text: root + m.Name, Name: m.Name, Detail: strings.Trim(m.Type+" · "+m.Description, " ·")})
		}
	}
}

// artifacts offers those of some kinds by title or, after a URN and a colon, its versions.
func (c *completer) artifacts(kinds ...string) {
	if colon := strings.LastIndexByte(c.offered.Typed, ':'); colon >= 0 && c.env.Populated(urnName(c.offered.Typed[:colon])) {
		declared := c.env.Declared(urnName(c.offered.Typed[:colon]))
		slices.SortStableFunc(declared, func(a, b plugin.Answer) int { return graph.CompareVersions(b.Asset.Version, a.Asset.Version) })
		c.narrow(colon + 1)
		for _, answer := range declared {
			if answer.Asset.Version != "" {
				c.offer(plugin.Suggestion{Text: answer.Asset.Version, Detail: modelOf(answer.Asset).Title, Kind: plugin.SuggestValue})
			}
		}
		c.offer(plugin.Suggestion{Text: "latest", Kind: plugin.SuggestValue})
		return
	}
	byURN := strings.HasPrefix(c.offered.Typed, "urn:")
	for outline := range c.catalog.Outlines(facts.URN, "") {
		found := modelOf(outline)
		if !slices.Contains(kinds, found.Kind) || !strings.HasPrefix(found.Name, graph.URNPrefix) || strings.Contains(found.Name, "#") {
			continue
		}
		urn := strings.TrimSuffix(found.Name+":"+found.Version, ":")
		name := cmp.Or(found.Title, urn)
		if byURN {
			name = urn
		}
		if c.offered.Fits(name) {
			c.offer(plugin.Suggestion{Text: urn, Name: name, Label: cmp.Or(found.Title, urn), Detail: urn, Kind: plugin.SuggestArtifact, Exists: func() bool {
				return pick(c.env.Declared(outline.Name), graph.URN{}) == outline
			}})
		}
	}
}

func (c *completer) tables() {
	for outline := range c.catalog.Outlines(facts.Relation, "") {
		name := outline.Name
		if outline.Kind != facts.Table && (c.Kind == kindDataSink || outline.Kind != facts.View && outline.Kind != facts.MaterializedView) {
			continue
		}
		written := name.Local
		if c.Kind == kindDataSource { // it goes into a query
			written = strings.TrimPrefix(pgsql.Quote(name.Schema)+"."+pgsql.Quote(name.Local), "public.")
		}
		c.offer(plugin.Suggestion{Text: written, Name: name.Local, Detail: name.String(), Kind: plugin.SuggestRelation, Exists: func() bool {
			return slices.ContainsFunc(c.env.Locate(name), func(a plugin.Answer) bool { return !a.Gone })
		}})
	}
}
