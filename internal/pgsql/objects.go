package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// class groups the object types of DROP, RENAME and COMMENT by how their names resolve.
type class uint8

const (
	classOther class = iota
	classRelation
	classColumn
	classRoutine
	classSchema
	classPublication
	classPart
)

var objectClasses = map[string]struct {
	class class
	part  facts.Kind
}{
	"OBJECT_TABLE": {class: classRelation}, "OBJECT_VIEW": {class: classRelation}, "OBJECT_MATVIEW": {class: classRelation},
	"OBJECT_FOREIGN_TABLE": {class: classRelation}, "OBJECT_SEQUENCE": {class: classRelation},
	"OBJECT_TYPE": {class: classRelation}, "OBJECT_DOMAIN": {class: classRelation},
	"OBJECT_COLUMN": {class: classColumn}, "OBJECT_ATTRIBUTE": {class: classColumn},
	"OBJECT_FUNCTION": {class: classRoutine}, "OBJECT_PROCEDURE": {class: classRoutine},
	"OBJECT_ROUTINE": {class: classRoutine}, "OBJECT_AGGREGATE": {class: classRoutine},
	"OBJECT_SCHEMA": {class: classSchema}, "OBJECT_PUBLICATION": {class: classPublication},
	"OBJECT_INDEX": {classPart, kindIndex}, "OBJECT_STATISTIC_EXT": {classPart, kindStatistics},
	"OBJECT_TABCONSTRAINT": {classPart, kindUnique}, "OBJECT_TRIGGER": {classPart, kindTrigger},
	"OBJECT_POLICY": {classPart, kindPolicy}, "OBJECT_RULE": {classPart, kindRule},
}

// object is what a DROP, RENAME or COMMENT names. For a column, or a part that
// is named per table, schema and local are the table's and member is its own name.
type object struct {
	class                 class
	part                  facts.Kind
	schema, local, member string
	// signature is a routine's argument types in brackets, or empty if they are left out.
	signature string
	// incidental means that it may be made by something that we do not follow, so its absence is no news.
	incidental bool
}

func (o object) space() facts.Space {
	if o.class == classRoutine {
		return facts.Routine
	}
	return facts.Relation
}

func (o object) perTable() bool {
	return o.class == classColumn || o.class == classPart && o.part != kindIndex && o.part != kindStatistics
}

func newObject(objectType string, name tree.Node) object {
	sort := objectClasses[objectType]
	o := object{class: sort.class, part: sort.part}
	o.incidental = objectType == "OBJECT_SEQUENCE" || objectType == "OBJECT_TYPE" || objectType == "OBJECT_DOMAIN" || objectType == "OBJECT_ATTRIBUTE"
	switch {
	case name.Kind() == tree.String:
		o.local = name.Text()
		return o
	case name.Kind() == tree.TypeName:
		name = name.Get(tree.Names)
	case name.Has(tree.Objname):
		if !name.Has(tree.ArgsUnspecified) {
			o.signature = signatureText(slices.Collect(name.Each(tree.Objargs)))
		}
		name = name.Get(tree.Objname)
	}
	parts := append([]string{"", "", ""}, name.Texts()...)
	if o.perTable() {
		o.member, parts = parts[len(parts)-1], parts[:len(parts)-1]
	}
	o.schema, o.local = parts[len(parts)-2], parts[len(parts)-1]
	return o
}

func droppedObject(statement, name tree.Node) object {
	return newObject(statement.Str(tree.RemoveType), name)
}

// objectOf returns the subject of a RENAME or SET SCHEMA.
func objectOf(statement tree.Node) object {
	o := newObject(statement.Str(tree.RenameType)+statement.Str(tree.ObjectType), statement.Get(tree.Object))
	if relation := statement.Get(tree.Relation); relation.Exists() {
		o.schema, o.local, o.member = relation.Str(tree.Schemaname), relation.Str(tree.Relname), statement.Str(tree.Subname)
	} else if o.class == classSchema {
		o.local = statement.Str(tree.Subname)
	}
	return o
}

// partOf returns a part if the step's own sequence or the history made it, and else a stand-in with its name.
func (b *binder) partOf(o object, table *facts.Asset) (part *facts.Asset, known bool) {
	var name facts.Name
	if o.perTable() {
		name = partKey(table, o.part, o.member)
		part = b.located(name)
	} else {
		for _, schema := range slices.Backward(append([]string{"pg_temp"}, b.searchPath.candidates(o.schema)...)) {
			name = partKey(&facts.Asset{Name: facts.Name{Schema: schema}}, o.part, o.local)
			if found := b.located(name); found != nil {
				part = found
			}
		}
	}
	if part == nil {
		return &facts.Asset{ID: name.ExternalID(b.env.Database()), Name: name, Kind: o.part}, false
	}
	return part, true
}

// namedColumn binds a column that a statement is about.
func (b *binder) namedColumn(table slot, name string, span facts.Span, optional bool) (facts.Column, slot) {
	if b.reaches(name) {
		b.suggestColumns(b.levelOf(table).sources, 0)
	}
	asset := b.assets[table]
	column, present := asset.Column(name)
	switch {
	case present:
	case asset.Open:
		column = facts.Column{Key: columns.Key(name), Name: name}
	case optional, slices.Contains(systemColumns, name):
		return column, noSlot
	default:
		mark := len(b.out.References)
		b.unresolved(b.levelOf(table).sources, name, span, columns.Value)
		b.out.References = b.out.References[:mark]
		return column, noSlot
	}
	at := b.column(table, column.Key, name)
	b.refer(at, span, facts.Mention, columns.Verified)
	return column, at
}

func (b *binder) comment(node tree.Node) {
	o := newObject(node.Str(tree.Objtype), node.Get(tree.Object))
	first := 3
	if o.class == classPart && o.perTable() {
		first = b.tokens.Find(2, "on") + 1
	}
	token := b.seek(first, o.local)
	if o.class != classColumn {
		token = b.seekName(first, o.local)
	} else if b.tokens.Is(token+3, ".") && o.schema == o.local {
		token += 2
	}
	at := noSlot
	switch {
	case o.class == classRoutine:
		if function := b.namedRoutine(o); function != nil {
			at = b.asset(function)
			b.refer(at, b.tokens.Span(token), facts.Mention, columns.Verified)
		}
	case o.class == classRelation || o.perTable():
		found := b.find(o.schema, o.local, loosely)
		table := b.mention(found, b.tokens.Span(token), facts.Mention, o.incidental)
		switch o.class {
		case classRelation:
			at = table
		case classColumn:
			_, at = b.namedColumn(table, o.member, b.tokens.Span(token+2), false)
		}
	}
	if at != noSlot {
		b.out.Notes = append(b.out.Notes, facts.Note{Symbol: at, Comment: node.Str(tree.Comment)})
	}
}

// untracked leaves a gap for the functions and types in an object whose dependencies are not followed, such as a cast or an operator.
func (b *binder) untracked(node tree.Node) {
	var names []string
	for child := range node.Descendants() {
		if child.Kind() == tree.String && !slices.Contains(names, child.Text()) {
			names = append(names, child.Text())
		}
	}
	b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: b.tokens.Span(1), Reason: "an object whose dependencies are not followed", Names: names, Lasting: true})
}

// utility binds the relations in any other statement, such as GRANT, TRUNCATE or LOCK.
func (b *binder) utility(node tree.Node) {
	access := facts.Read
	switch node.Kind() {
	case tree.CreateEventTrigStmt, tree.CreateCastStmt, tree.DefineStmt, tree.AlterDomainStmt, tree.CreateTransformStmt, tree.CreateOpClassStmt,
		tree.AlterOpFamilyStmt, tree.AlterOperatorStmt, tree.AlterTypeStmt, tree.CreateFdwStmt, tree.AlterFdwStmt, tree.CreateConversionStmt, tree.CreateAmStmt, tree.CreatePLangStmt:
		b.untracked(node)
	case tree.GrantStmt, tree.AlterSeqStmt, tree.AlterObjectDependsStmt:
		access = facts.Mention
	case tree.TruncateStmt:
		access = facts.Write
		b.begin("DELETE")
	}
	for child := range node.Descendants() {
		if !child.Has(tree.Relname) {
			continue
		}
		// These statements may name an index or a sequence as well.
		optional := node.Kind() == tree.ReindexStmt || node.Kind() == tree.AlterSeqStmt || node.Str(tree.Objtype) == "OBJECT_SEQUENCE"
		found := b.find(child.Str(tree.Schemaname), child.Str(tree.Relname), loosely)
		if found.missing && optional {
			b.maySerial(child.Str(tree.Relname), b.nameSpan(child))
			continue
		}
		at := b.mention(found, b.nameSpan(child), access, false)
		if access == facts.Write {
			b.out.Operations[0].Outputs = append(b.out.Operations[0].Outputs, at)
		}
		if node.Kind() == tree.AlterSeqStmt && found.defined() {
			sequence := *found.asset
			b.ownedBy(&sequence, node)
			b.publish(&sequence)
		}
		token := 0
		for list := range node.Descendants() {
			if !list.Is(tree.Cols) && (!list.Has(tree.VaCols) || list.Get(tree.Relation) != child) {
				continue
			}
			names := list.Texts()
			if list.Has(tree.VaCols) {
				names, token = list.Get(tree.VaCols).Texts(), b.nameToken(child)+1
			}
			for i, span := range b.listSpans(token, names) {
				b.namedColumn(at, names[i], span, false)
				token = b.tokens.Index(span.End)
			}
		}
	}
}

// argumentTypes records the types by which a statement tells which routine it is about.
func (b *binder) argumentTypes(statement tree.Node) {
	mark := len(b.out.References)
	for node := range statement.Descendants() {
		if node.Is(tree.Objargs) {
			for typeName := range node.Children() {
				b.typeName(typeName)
			}
		}
	}
	for i := range b.out.References[mark:] {
		b.out.References[mark+i].Access = facts.Mention
	}
}

// signatureText spells argument types as they tell overloads apart: with no modifiers or schema.
func signatureText(types []tree.Node) string {
	texts := make([]string, len(types))
	for i, typeName := range types {
		text, _, _ := strings.Cut(strings.TrimSuffix(typeText(typeName), "[]"), "(")
		if texts[i] = text[strings.LastIndexByte(text, '.')+1:]; typeName.Has(tree.ArrayBounds) {
			texts[i] += "[]"
		}
	}
	return "(" + strings.Join(texts, ", ") + ")"
}
