package artifact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql"
)

// ReadName implements plugin.Renamer.
func (*unit) ReadName(typed string) string { return typed }

// SpellName implements plugin.Renamer.
func (*unit) SpellName(name string) string { return name }

// renamer rewrites one document.
type renamer struct {
	*builder
	plugin.Renaming
	plugin.Rewrite
	fieldsAt map[facts.Span]member
}

// Rename implements plugin.Renamer.
func (u *unit) Rename(at plugin.Cursor, _ int, renaming plugin.Renaming) (plugin.Rewrite, error) {
	r := renamer{Renaming: renaming}
	var err error
	for i, step := range u.steps {
		t := step.Binder.(*task)
		r.builder = newBuilder(t.model, at.Text, at.See(i, step.Phase))
		t.run(r.builder)
		r.paths()
		err = cmp.Or(err, r.checkCopies())
		if t.artifact == nil || i+1 < len(u.steps) && u.steps[i+1].Binder.(*task).model == t.model {
			continue // the rest is done once for each artifact
		}
		switch {
		case t.XSD:
			err = cmp.Or(err, r.checkXSD())
		case t.Table.Text != "" && t.Kind == kindDataSource:
			err = cmp.Or(err, r.source())
		case t.Table.Text != "":
			r.sink()
		}
		r.pointers(t.Shape)
		for _, entry := range t.Definitions {
			r.pointers(entry.Shape)
		}
	}
	if len(u.models) > 0 && !u.models[0].XSD && (u.models[0].Kind == kindElement || u.models[0].Kind == kindDataStructure) {
		r.builder, r.fieldsAt = newBuilder(u.models[0], at.Text, r.env), u.fieldsBySpan()
		root, _ := new(jsonParser).parse(at.Text)
		r.schemas(root)
	}
	return r.Rewrite, err
}

func (r *renamer) respell(span facts.Span) {
	r.Edits = append(r.Edits, plugin.Edit{Span: span, Text: escaped(r.New)})
}

func idOf(m member) columns.ID { return columns.ID{Asset: m.owner.asset.ID, Key: fieldKey(m.path)} }

func (r *renamer) renames(id columns.ID) bool {
	_, renamed := r.Stored[id]
	return renamed
}

// tie makes two things keep the same name.
func (r *renamer) tie(a, b columns.ID) {
	if r.renames(a) || r.renames(b) {
		r.Also = append(r.Also, a, b)
	}
}

// paths rewrites the step's fields, and its names for those of others.
func (r *renamer) paths() {
	if r.artifact == nil {
		return
	}
	r.eachField(func(f *field, _ string) {
		if r.renames(idOf(member{f, r.model})) {
			r.respell(f.Span)
		}
	})
	for _, reference := range r.out.References {
		if r.Table.Text == "" && reference.Access.Named() && r.renames(r.out.Symbols[reference.Symbol].ID) {
			r.respell(reference.Span)
		}
	}
}

// checkCopies refuses a field that a Mapping passes on within a whole object, since its target would get the new name.
func (r *renamer) checkCopies() error {
	for _, reference := range r.out.References {
		if r.Kind == kindMapping && reference.Access == facts.ReadRow && r.renames(r.out.Symbols[reference.Symbol].ID) {
			return plugin.Refuse(reference.Span, "a Mapping copies the object that the field is in")
		}
	}
	return nil
}

// pointers rewrites each $ref that goes through a renamed field.
func (r *renamer) pointers(s *shape) {
	r.eachPointer(s, func(pointer *shape, holder placed, name string, end int) {
		if i := slices.IndexFunc(holder.Fields, func(f *field) bool { return f.Name == name }); i >= 0 && r.renames(idOf(member{holder.Fields[i], holder.owner})) {
			start := strings.LastIndexByte(pointer.Ref[:end], '/') + 1
			r.Edits = append(r.Edits, plugin.Edit{Span: literal{pointer.Ref, pointer.Pointer}.part(r.text, start, end).Span, Text: escaped(pointerToken(r.New))})
		}
	})
}

// sameInstance holds the keywords whose schemas are about the same object as the one that has them.
var sameInstance = []string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}

// schemas finds every object that a schema describes.
func (r *renamer) schemas(v *value) {
	if v == nil {
		return
	}
	if v.is('{') {
		r.object(v)
	}
	r.within(v)
}

func (r *renamer) within(schema *value) {
	for _, child := range schema.children {
		switch {
		case slices.Contains([]string{"properties", "patternProperties", "$defs", "definitions"}, child.key):
			for _, inner := range child.children {
				r.schemas(inner)
			}
		case slices.Contains(sameInstance, child.key):
			for _, branch := range branches(child) {
				r.within(branch)
			}
		case !slices.Contains([]string{"examples", "default", "const", "enum"}, child.key):
			r.schemas(child)
		}
	}
}

func branches(keyword *value) []*value {
	if keyword.is('[') {
		return keyword.children
	}
	return []*value{keyword}
}

// object ties the declarations of one property, and rewrites the keywords that list it.
func (r *renamer) object(schema *value) {
	if !slices.ContainsFunc(schema.children, func(v *value) bool {
		return slices.Contains(sameInstance, v.key) || v.key == "properties" || v.key == "required" || v.key == "dependentRequired"
	}) {
		return
	}
	declared := map[string][]columns.ID{}
	r.declarations(placed{readShape(schema), r.model}, true, map[*shape]bool{}, declared)
	for name, ids := range declared {
		if slices.ContainsFunc(ids, r.renames) {
			r.Also = append(r.Also, ids...)
			r.listings(schema, name)
		}
	}
}

// declarations gathers an object's fields by name: its own, and those that they override. fresh means that the shape was read again, and has no paths.
func (r *renamer) declarations(at placed, fresh bool, seen map[*shape]bool, into map[string][]columns.ID) {
	if at.shape == nil || at.owner == nil || seen[at.shape] {
		return
	}
	if seen[at.shape] = true; at.Ref != "" {
		r.declarations(r.follow(at.owner, at.Ref), false, seen, into)
	}
	for _, parent := range at.Parents {
		r.declarations(placed{parent, at.owner}, fresh, seen, into)
	}
	for _, variant := range at.Variants {
		if variant.Ref == "" {
			r.declarations(placed{variant, at.owner}, fresh, seen, into)
		}
	}
	for _, f := range at.Fields {
		m := member{f, at.owner}
		if fresh {
			m = r.fieldsAt[f.Span]
		}
		if m.field != nil {
			into[f.Name] = append(into[f.Name], idOf(m))
		}
	}
}

func (u *unit) fieldsBySpan() map[facts.Span]member {
	found := map[facts.Span]member{}
	for _, m := range u.models {
		m.eachField(func(f *field, _ string) { found[f.Span] = member{f, m} })
	}
	return found
}

func (r *renamer) listings(schema *value, name string) {
	lists := []*value{schema.get("required")}
	for _, keyword := range []string{"properties", "dependentRequired", "dependentSchemas", "dependencies", "default", "const"} {
		for _, entry := range schema.get(keyword).each('{') {
			if entry.key == name {
				r.respell(entry.keySpan)
			}
			if strings.HasPrefix(keyword, "depend") {
				lists = append(lists, entry)
				r.listings(entry, name)
			}
		}
	}
	for _, list := range lists {
		for _, item := range list.each('[') {
			if item.string() == name {
				r.respell(item.span)
			}
		}
	}
	for _, example := range schema.get("examples").each('[') {
		if entry := example.get(name); entry != nil {
			r.respell(entry.keySpan)
		}
	}
	for _, keyword := range schema.each('{') {
		for _, branch := range branches(keyword) {
			if slices.Contains(sameInstance, keyword.key) {
				r.listings(branch, name)
			}
		}
	}
}

var (
	xmlName    = regexp.MustCompile(`^[\pL_][\pL\pN._-]*$`)
	xmlMention = regexp.MustCompile(`\s(?:ref|xpath|substitutionGroup)\s*=\s*\\?["']([^"']*)`)
)

// checkXSD refuses what a schema names in ways that are not followed.
func (r *renamer) checkXSD() error {
	if len(r.Edits) > 0 && !xmlName.MatchString(r.New) {
		return plugin.Refuse(r.Edits[0].Span, "XML does not allow the name %s", r.New)
	}
	for path, ids := range r.Called {
		name := path[strings.LastIndexByte(path, '.')+1:]
		for _, match := range xmlMention.FindAllStringSubmatchIndex(r.text, -1) {
			if words := strings.FieldsFunc(r.text[match[2]:match[3]], func(c rune) bool { return strings.ContainsRune(`:/@| \`, c) }); slices.Contains(words, name) && slices.ContainsFunc(ids, columns.ID.IsColumn) {
				return plugin.Refuse(facts.Span{Start: int32(match[2]), End: int32(match[3])}, "an XSD has %s in a ref or an XPath, which is not rewritten", name)
			}
		}
	}
	return nil
}

// sink ties each field to the column that it fills, since the engine matches them by name.
func (r *renamer) sink() {
	tables, _, _ := r.tablesOf(r.model)
	row, _ := r.rowOf(r.model)
	for _, table := range tables {
		if r.renames(columns.ID{Asset: table.ID}) {
			r.respell(r.Table.Span)
		}
		columnFor := columnsOf(table)
		for _, m := range row {
			if column, present := columnFor(m.Name); present {
				r.tie(idOf(m), columns.ID{Asset: table.ID, Key: column.Key})
			}
		}
	}
}

// source keeps each field matched to its column: by an alias in a list of columns, and else by a tie.
func (r *renamer) source() error {
	row, _ := r.rowOf(r.model)
	results, request := r.results(), r.Renaming
	for _, m := range row {
		result, _ := r.resultFor(results, m.Name)
		if result == columns.NoSlot {
			continue
		}
		symbol := r.out.Symbols[result]
		switch {
		case symbol.Kind == facts.WildcardSymbol && r.renames(idOf(m)):
			return plugin.Refuse(r.Table.Span, "a source fills the field from a table that the workspace does not define")
		case symbol.Kind == facts.WildcardSymbol, loosely(symbol.Name) == loosely(r.New):
		case r.Query[1].Text == "*":
			r.tie(idOf(m), r.out.Symbols[symbol.Namesake].ID)
		case r.renames(idOf(m)):
			bound, _ := pgsql.BindQuery(r.query(), r.env)
			request.Local = bound.Symbols[result].Definition
		}
	}
	rewrite, err := pgsql.RenameInQuery(r.query(), r.env.(plugin.Catalog), request)
	for _, edit := range rewrite.Edits {
		r.Edits = append(r.Edits, plugin.Edit{Span: r.outward(edit.Span), Text: escaped(edit.Text)})
	}
	if r.Also = append(r.Also, rewrite.Also...); err != nil {
		return plugin.Refuse(r.Table.Span, "%s", err)
	}
	return nil
}
