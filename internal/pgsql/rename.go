package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// renamed returns what a RENAME or SET SCHEMA makes of a name.
func renamed(statement tree.Node, name facts.Name) facts.Name {
	if schema := statement.Str(tree.Newschema); schema != "" {
		name.Schema = schema
		return name
	}
	name.Local = statement.Str(tree.Newname) + strings.TrimPrefix(name.Local, name.Word())
	return name
}

// rename binds RENAME and SET SCHEMA. The object keeps its identity, so whatever holds it still does.
func (b *binder) rename(node tree.Node) {
	o := objectOf(node)
	span := b.tokens.Span(b.seekName(2, o.local))
	if relation := node.Get(tree.Relation); relation.Exists() {
		span = b.nameSpan(relation)
	}
	switch {
	case o.class == classSchema:
		for _, member := range b.holders(schemaID(o.local)) {
			b.move(member, facts.Name{Space: member.Name.Space, Schema: node.Str(tree.Newname), Local: member.Name.Local}, span)
		}
	case o.class == classPublication:
		for _, part := range b.holders(publicationAsset(o.local).ID) {
			moved := *part
			moved.Holds = append(slices.Clone(part.Holds[:len(part.Holds)-1]), publicationHold(node.Str(tree.Newname)))
			b.move(&moved, renamed(node, part.Name), facts.Span{})
		}
	case o.class == classRoutine:
		if function := b.namedRoutine(o); function != nil {
			b.refer(b.asset(function), span, facts.Mention, columns.Verified)
			b.move(function, renamed(node, function.Name), span)
		}
	case o.class == classPart && !o.perTable():
		b.renameIndex(node, o)
	case o.class != classOther:
		found := b.find(o.schema, o.local, exactly)
		if index := (object{class: classPart, part: kindIndex, schema: o.schema, local: o.local}); found.missing && b.renameIndex(node, index) {
			return
		}
		table := b.mention(found, span, facts.Mention, o.incidental || node.Has(tree.MissingOk))
		b.begin("ALTER", table)
		switch {
		case o.class == classColumn:
			b.renameColumn(node, table, found.defined())
		case o.class == classPart:
			if part, known := b.partOf(o, found.asset); known {
				b.move(part, renamed(node, part.Name), facts.Span{})
			}
		case found.defined():
			b.move(found.asset, renamed(node, found.asset.Name), span)
		case !o.incidental && !node.Has(tree.MissingOk):
			// The table comes from outside the workspace, but its new name is known from here on.
			asset := &facts.Asset{ID: b.id, Name: renamed(node, found.asset.Name), Kind: facts.Table, Open: true}
			b.define(asset, b.tokens.Span(b.tokens.Len()-1))
			b.publish(asset)
		}
	}
}

// renameIndex reports whether it knew the index. That of a constraint shares the constraint's name.
func (b *binder) renameIndex(node tree.Node, o object) bool {
	if index, known := b.partOf(o, nil); known {
		b.move(index, renamed(node, index.Name), facts.Span{})
		return true
	}
	for _, schema := range b.searchPath.candidates(o.schema) {
		for _, table := range b.holders(schemaID(schema)) {
			if constraint := b.existing(partKey(table, kindUnique, o.local)); table.Kind == facts.Table && constraint != nil {
				b.move(constraint, renamed(node, constraint.Name), facts.Span{})
				return true
			}
		}
	}
	return false
}

// move gives an asset another name. span, unless empty, is where the old one is given up.
func (b *binder) move(asset *facts.Asset, name facts.Name, span facts.Span) {
	at := b.asset(asset)
	if asset.Name.Space == facts.SinkTable {
		name.Space, name.Schema = facts.Relation, b.searchPath.home(name.Schema)
		moved := &facts.Asset{ID: b.id, Name: name, Kind: facts.Table, Open: true}
		b.define(moved, b.tokens.Span(b.tokens.Len()-1))
		b.publish(moved)
		return
	}
	if span != (facts.Span{}) {
		b.out.Deletions = append(b.out.Deletions, facts.Deletion{Span: span, Target: at, Loss: facts.Naming})
	}
	moved := *asset
	if moved.Name = name; name.Local != asset.Name.Local {
		b.defineAt(at, b.tokens.Span(b.tokens.Len()-1))
	}
	b.effect(asset.Name, &moved, true)
	if name.Schema != asset.Name.Schema && asset.Owner == "" {
		moved.Holds = slices.DeleteFunc(slices.Clone(asset.Holds), func(h facts.Hold) bool { return h == schemaHold(asset.Name.Schema) })
		moved.Holds = append(moved.Holds, schemaHold(name.Schema))
		for _, part := range b.holders(asset.ID) {
			if part.Kind == kindIndex && part.Owner == asset.ID {
				b.move(part, partKey(&moved, kindIndex, part.Name.Local), facts.Span{})
			}
		}
	}
	b.publish(&moved)
}

func (b *binder) renameColumn(node tree.Node, table slot, defined bool) {
	oldName, newName := node.Str(tree.Subname), node.Str(tree.Newname)
	last := b.tokens.Len() - 1
	if b.tokens.Is(last, "cascade", "restrict") && !b.tokens.Is(last-1, "to") {
		last--
	}
	span := b.tokens.Span(last - 2)
	if _, at := b.namedColumn(table, oldName, span, false); at == noSlot {
		return
	}
	only := !node.Get(tree.Relation).Has(tree.Inh) && node.Str(tree.RenameType) == "OBJECT_COLUMN"
	for _, member := range b.family(b.assets[table], only) {
		column, present := member.Column(oldName)
		if !present {
			column = facts.Column{Key: columns.Key(oldName), Name: oldName}
		}
		at := b.column(b.assetOnce(member), column.Key, oldName)
		b.out.Deletions = append(b.out.Deletions, facts.Deletion{Span: span, Target: at, Loss: facts.Naming})
		if !defined {
			return
		}
		b.defineAt(at, b.tokens.Span(last))
		edited := b.edit(member)
		edited.Former = append(edited.Former, column)
		if i := slices.Index(edited.Columns, column); i >= 0 {
			edited.Columns[i].Name = newName
		} else {
			edited.Columns = append(edited.Columns, facts.Column{Key: column.Key, Name: newName})
		}
	}
}
