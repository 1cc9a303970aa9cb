package dbt

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/mapped"
)

// isVerbatim reports whether a span is in a template's text, and not in a tag.
func (f *file) isVerbatim(span facts.Span) (is bool) {
	if f.template != nil {
		jinja.Walk(f.template.Nodes, func(node *jinja.Node) { is = is || node.Kind == jinja.Text && mapped.Contains(node.Span, span) })
	}
	return is
}

// queryAt returns the SQL that a cursor is in, and the cursor within that.
func (f *file) queryAt(at plugin.Cursor) (*query, plugin.Cursor) {
	for i, each := range f.steps {
		if f.role != roleModel && f.role != roleTest && f.role != roleAnalysis {
			break
		}
		catalog := at.See(i, each.Phase)
		for _, q := range each.Binder.(*step).run(catalog).queries {
			if span, within := q.Inward(facts.Span{Start: at.Offset, End: at.Offset}); within {
				return q, q.cursor(at.Path, span.Start, catalog, true)
			}
		}
	}
	return nil, at
}

// lookBehind is how much text before a cursor is searched for the call that it is in.
const lookBehind = 2000

var (
	inArgument  = regexp.MustCompile(`\b(ref|source|var|doc)\(\s*(?:['"]([^'"\n]*)['"]\s*,\s*)?(['"]?)([\w:-]*)$`)
	inName      = regexp.MustCompile(`(?:^|[^\w.'"])(?:(\w+)\.)?(\w*)$`)
	inEntryName = regexp.MustCompile(`\bname: +['"]?(\w*)$`)
	restOfName  = regexp.MustCompile(`^\w*`)
)

// tagBefore returns the part of a tag that comes before a cursor in it.
func tagBefore(at plugin.Cursor) (text string, inTag bool) {
	text = at.Text[max(0, at.Offset-lookBehind):at.Offset]
	start := max(strings.LastIndex(text, "{{"), strings.LastIndex(text, "{%"))
	if start < 0 || strings.Contains(text[start:], "}}") || strings.Contains(text[start:], "%}") {
		return text, false
	}
	return text[start+2:], true
}

// Complete implements plugin.Assistant.
func (f *file) Complete(at plugin.Cursor, offered *plugin.Suggestions) {
	if f.own == nil || len(f.steps) == 0 {
		return
	}
	catalog := at.See(len(f.steps), plugin.Late)
	c := newContext(f.scope, catalog, catalog)
	replaces := func(typed string) {
		offered.Typed = typed
		offered.Span = facts.Span{Start: at.Offset - int32(len(typed)), End: at.Offset + int32(len(restOfName.FindString(at.Text[at.Offset:])))}
	}
	before, inTag := tagBefore(at)
	if match := inArgument.FindStringSubmatch(before); match != nil && (inTag || f.yaml != nil) {
		replaces(match[4])
		for name, detail := range c.arguments(catalog, match[1], match[2]) {
			suggestion := plugin.Suggestion{Text: name, Name: name, Detail: detail, Kind: plugin.SuggestRelation}
			if match[3] == "" {
				suggestion.Text = "'" + name + "'"
			}
			offered.Add(suggestion)
		}
	} else if match := inEntryName.FindStringSubmatch(before); match != nil && f.role == roleProperties {
		replaces(match[1])
		c.suggestEntries(catalog, readYAML(at.Text[:offered.Span.Start]+cursorName+at.Text[offered.Span.End:]).root, offered)
	} else if q, inner := f.queryAt(at); q != nil {
		q.Complete(q.compiled, inner, at.Offset, offered, func(text string) bool { return !inTag || isPlain(text) })
	} else if match := inName.FindStringSubmatch(before); match != nil && inTag && strings.Count(before, "'")%2+strings.Count(before, `"`)%2 == 0 {
		replaces(match[2])
		c.suggestMacros(catalog, match[1], offered)
	}
}

// cursorName stands in YAML for the name that is being typed.
const cursorName = "forge_lsp_cursor"

// suggestEntries offers the nodes or columns that the list with cursorName in it does not describe yet.
func (c *context) suggestEntries(catalog plugin.Catalog, root jinja.Value, offered *plugin.Suggestions) {
	namesIn := func(list jinja.Value) map[string]bool {
		names := map[string]bool{}
		for _, entry := range oneOrMore(list) {
			names[textOf(field(entry, "name"))] = true
		}
		return names
	}
	columnsOf := func(entry jinja.Value, function jinja.Function, arguments ...jinja.Value) {
		listed := namesIn(field(entry, "columns"))
		if !listed[cursorName] {
			return
		}
		_ = c.Within(func() { // what is cut off offers nothing
			if r, is := function(jinja.Arguments{Positional: arguments}).(*relation); is && r.asset != nil {
				for _, column := range r.asset.Columns {
					if !listed[column.Name] && isPlain(column.Name) {
						offered.Add(plugin.Suggestion{Text: column.Name, Detail: r.name.String(), Kind: plugin.SuggestColumn})
					}
				}
			}
		})
	}
	for source, table := range sourceTables(root) {
		columnsOf(table, c.source, field(source, "name"), field(table, "name"))
	}
	for _, kind := range []string{"model", "seed", "snapshot"} {
		for _, entry := range oneOrMore(field(root, kind+"s")) {
			columnsOf(entry, c.ref, field(entry, "name"))
		}
		if listed := namesIn(field(root, kind+"s")); listed[cursorName] {
			for name, detail := range c.arguments(catalog, "ref", c.own.name) {
				if !listed[name] && strings.HasPrefix(detail, kind) {
					offered.Add(plugin.Suggestion{Text: name, Detail: detail, Kind: plugin.SuggestRelation})
				}
			}
		}
	}
}

// arguments returns what may come next in a call of a function, after the first argument if that is given.
func (c *context) arguments(catalog plugin.Catalog, function, first string) func(func(name, detail string) bool) {
	found, projects := map[string]string{}, c.projects()
	for outline := range catalog.Outlines(facts.Node, "") {
		i := slices.IndexFunc(projects, func(p *project) bool { return p.folder == outline.Name.Schema })
		of, _ := outline.Detail.(built)
		if of.kind != "source" && of.kind != "" {
			i = slices.IndexFunc(projects, func(p *project) bool {
				return strings.HasPrefix(of.fqn, p.name+"/") && (first == "" || first == p.name)
			})
		}
		switch doc, isDoc := strings.CutPrefix(outline.Name.Local, c.own.doc("").Local); {
		case i < 0:
		case function == "doc" && isDoc:
			found[doc] = "docs"
		case function == "source" && of.kind == "source" && first == "":
			found[of.source] = "source"
		case function == "source" && of.kind == "source" && first == of.source:
			found[of.name] = of.relation().String()
		case function == "ref" && of.kind != "source" && of.kind != "":
			found[of.name] = of.kind + " " + of.relation().String()
		}
	}
	for _, p := range []*project{c.root, c.own} {
		for _, variables := range []jinja.Value{field(p.root, "vars"), field(p.root, "vars", c.own.name)} {
			for name := range entries(variables) {
				if function == "var" && first == "" && c.packageNamed(name.Text) == nil {
					found[name.Text] = "variable"
				}
			}
		}
	}
	return func(yield func(name, detail string) bool) {
		for _, name := range slices.Sorted(maps.Keys(found)) {
			if !yield(name, found[name]) {
				return
			}
		}
	}
}

func (c *context) suggestMacros(catalog plugin.Catalog, inPackage string, offered *plugin.Suggestions) {
	found := map[string]string{}
	if inPackage == "" {
		for _, name := range []string{"ref", "source", "config", "var", "env_var", "this", "is_incremental", "adapter", "target", "dbt"} {
			found[name] = "dbt"
		}
		for _, other := range c.packages.all() {
			found[other.name] = "package"
		}
	}
	for name, own := range builtins() {
		if inPackage == "dbt" && !strings.HasPrefix(name, "test_") {
			found[name] = own.shape()
		}
	}
	for outline := range catalog.Outlines(facts.Macro, "") {
		if name := outline.Name.Local; offered.Fits(name) && !strings.Contains(name, "__") && c.macroFor(inPackage, name) == outline {
			found[name] = outline.Detail.(macro).shape()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		offered.Add(plugin.Suggestion{Text: name, Detail: found[name], Kind: plugin.SuggestFunction})
	}
}

// openCall returns the text up to the bracket of the innermost call that is not closed, and the argument that it ends in.
func openCall(text string) (head string, argument int) {
	type bracket struct{ at, commas int }
	var open []bracket
	var quote rune
	for at, c := range text {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case strings.ContainsRune("([{", c):
			open = append(open, bracket{at: at})
		case len(open) == 0:
		case strings.ContainsRune(")]}", c):
			open = open[:len(open)-1]
		case c == ',':
			open[len(open)-1].commas++
		}
	}
	for _, last := range slices.Backward(open) {
		if text[last.at] == '(' {
			return text[:last.at], last.commas
		}
	}
	return "", 0
}

// Signatures implements plugin.Assistant.
func (f *file) Signatures(at plugin.Cursor) plugin.Call {
	before, inTag := tagBefore(at)
	if !inTag || len(f.steps) == 0 {
		if q, inner := f.queryAt(at); q != nil {
			return q.compiled.Signatures(inner)
		}
		return plugin.Call{}
	}
	head, argument := openCall(before)
	match := inName.FindStringSubmatch(head)
	if match == nil {
		return plugin.Call{}
	}
	catalog, called := at.See(len(f.steps), plugin.Late), builtins()[match[2]]
	if found := newContext(f.scope, catalog, catalog).macroFor(match[1], match[2]); found != nil {
		called = found.Detail.(macro)
	} else if called.block == nil || match[1] != "" && match[1] != "dbt" {
		return plugin.Call{}
	}
	parameters := called.signature()
	return plugin.Call{Signatures: []plugin.Signature{{Name: match[2], Parameters: parameters, Active: min(argument, len(parameters))}}}
}

// Actions implements plugin.Assistant. It offers those of SQL that change only text outside the tags.
func (f *file) Actions(at plugin.Cursor) (actions []plugin.Action) {
	if !strings.Contains(at.Text[max(at.Offset-1, 0):min(int(at.Offset)+lookBehind/10, len(at.Text))], "*") {
		return nil
	}
	q, inner := f.queryAt(at)
	if q == nil || q.holes != nil || q.context.Branched || q.context.branches {
		return nil
	}
	for _, action := range q.compiled.Actions(q.cursor(at.Path, inner.Offset, inner.See(0, plugin.Read).(browsing).Catalog, false)) {
		if within, place := q.Edited(action.Edit); len(within) == 1 && f.isVerbatim(place) && q.copiesOf(place) == 1 {
			action.Span = place
			actions = append(actions, action)
		}
	}
	return actions
}

// Silence implements plugin.Assistant.
func (f *file) Silence(at plugin.Cursor, code facts.Code) []plugin.Action {
	start := int32(strings.LastIndexByte(at.Text[:at.Offset], '\n') + 1)
	line, comment := facts.Span{Start: start, End: start}, "{# forge-lsp: ignore "+string(code)+" #}"
	if _, inTag := tagBefore(plugin.Cursor{Source: at.Source, Offset: start}); inTag || f.template == nil && f.yaml == nil {
		return nil
	} else if f.yaml != nil {
		comment = "# forge-lsp: ignore " + string(code)
	}
	rest, ending := at.Text[start:], "\n"
	if strings.Contains(at.Text, "\r\n") {
		ending = "\r\n"
	}
	indent := rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
	return []plugin.Action{{Title: "Ignore " + string(code) + " here", Span: line, Text: indent + comment + ending}}
}
