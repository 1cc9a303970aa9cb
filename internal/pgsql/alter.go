package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// alteration is one command of an ALTER TABLE.
type alteration struct {
	tree.Node
	table slot
	// span is that of the column or constraint that it names.
	span facts.Span
	// only means that the table's children are left alone.
	only bool
}

// alterations holds the commands that change what names mean, each with the
// pass in which PostgreSQL runs it: drops come first, wherever they are written.
var alterations = map[string]int{
	"AT_DropColumn": 0, "AT_DropConstraint": 0, "AT_DropExpression": 0, "AT_DropInherit": 0, "AT_DetachPartition": 0,
	"AT_AlterColumnType": 1, "AT_AddColumn": 2,
	"AT_ColumnDefault": 3, "AT_SetExpression": 3, "AT_AddInherit": 3, "AT_AttachPartition": 3,
}

const lastPass = 3

func (b *binder) alterTable(node tree.Node) {
	relation, objectType := node.Get(tree.Relation), node.Str(tree.Objtype)
	if objectType == "OBJECT_INDEX" {
		return
	}
	b.storesSQL = true
	// ALTER TABLE may name an index or a sequence, for the sake of its owner or options.
	_, isIndex := b.partOf(object{class: classPart, part: kindIndex, schema: relation.Str(tree.Schemaname), local: relation.Str(tree.Relname)}, nil)
	table, found := b.relation(relation, exactly, facts.Mention, isIndex || node.Has(tree.MissingOk) || objectType == "OBJECT_SEQUENCE" || objectType == "OBJECT_TYPE")
	b.begin("ALTER", table)

	var commands []alteration
	token := b.nameToken(relation) + 1
	for command := range node.Each(tree.Cmds) {
		// The first word is the command's own, whatever the column is called.
		name := b.tokens.Accept(b.tokens.Accept(b.tokens.Accept(token+1, "column"), "constraint"), "if", "exists")
		commands = append(commands, alteration{command, table, b.tokens.Span(b.seek(name, command.Str(tree.Name))), !relation.Has(tree.Inh) && objectType != "OBJECT_TYPE"})
		token = b.tokens.Find(token, ",") + 1
	}
	passOf := func(a alteration) int {
		if pass, alters := alterations[a.Str(tree.Subtype)]; alters {
			return pass
		}
		return lastPass
	}
	slices.SortStableFunc(commands, func(x, y alteration) int { return passOf(x) - passOf(y) })
	for _, command := range commands {
		if found.defined() {
			b.alter(command)
		} else if command.Str(tree.Subtype) == "AT_DropColumn" {
			_, at := b.namedColumn(table, command.Str(tree.Name), command.span, true)
			b.out.Deletions = append(b.out.Deletions, facts.Deletion{Span: command.span, Target: at})
		}
	}
}

// edit returns a copy of an asset to change, and makes that the asset's new state.
func (b *binder) edit(asset *facts.Asset) *facts.Asset {
	if own, changed := b.changed[asset.Name]; changed && own.Asset.ID == asset.ID {
		return own.Asset
	}
	copied := *asset
	copied.Columns, copied.Former, copied.Holds = slices.Clone(asset.Columns), slices.Clone(asset.Former), slices.Clone(asset.Holds)
	b.asset(&copied)
	b.publish(&copied)
	return &copied
}

// family returns a table with its descendants.
func (b *binder) family(table *facts.Asset, only bool) []*facts.Asset {
	members := []*facts.Asset{table}
	seen := map[columns.AssetID]bool{table.ID: true}
	for i := 0; i < len(members) && !only; i++ {
		for _, holder := range b.holders(members[i].ID) {
			if slices.Contains(holder.Parents, members[i].ID) && !seen[holder.ID] {
				seen[holder.ID] = true
				members = append(members, holder)
			}
		}
	}
	return members
}

func (b *binder) alter(command alteration) {
	table, name, definition := b.assets[command.table], command.Str(tree.Name), command.Get(tree.Def)
	cascade := command.Str(tree.Behavior) == "DROP_CASCADE"
	switch subtype := command.Str(tree.Subtype); subtype {
	case "AT_AddColumn":
		b.addTableColumn(table, definition)
	case "AT_DropConstraint":
		if part, known := b.partOf(object{class: classPart, part: kindUnique, member: name}, table); known {
			b.remove(cascade, target{part, columns.Rowset, command.span})
		} else {
			b.retire(part)
		}
	case "AT_AddInherit", "AT_DropInherit":
		_, parent := b.relation(definition, loosely, facts.Mention, false)
		b.relate(table, parent.asset, subtype == "AT_AddInherit", false)
	case "AT_AttachPartition", "AT_DetachPartition":
		if _, child := b.relation(definition.Get(tree.Name), loosely, facts.Mention, false); child.defined() {
			b.relate(child.asset, table, subtype == "AT_AttachPartition", true)
		}
	case "AT_DropColumn", "AT_AlterColumnType", "AT_ColumnDefault", "AT_SetExpression", "AT_DropExpression", "AT_SetNotNull", "AT_DropNotNull",
		"AT_SetStatistics", "AT_SetOptions", "AT_ResetOptions", "AT_SetStorage", "AT_SetCompression", "AT_AddIdentity", "AT_SetIdentity", "AT_DropIdentity":
		if name == "" {
			return
		}
		if column, at := b.namedColumn(command.table, name, command.span, command.Has(tree.MissingOk)); at != noSlot {
			b.alterColumn(command, column, cascade)
		}
	}
}

func (b *binder) alterColumn(command alteration, column facts.Column, cascade bool) {
	table, definition := b.assets[command.table], command.Get(tree.Def)
	switch command.Str(tree.Subtype) {
	case "AT_DropColumn":
		targets := b.withInherited(target{table, column.Key, command.span}, column.Name, command.only)
		firm := slices.ContainsFunc(table.Holds, func(h facts.Hold) bool { return h.Firm && h.On.Key == column.Key })
		b.remove(cascade && !firm, targets...)
	case "AT_AlterColumnType":
		b.expression(definition.Get(tree.RawDefault), b.levelOf(command.table), columns.Value)
		for _, member := range b.family(table, command.only) {
			b.retype(member, column.Name, definition, command.span)
		}
	case "AT_ColumnDefault":
		if old := b.existing(partKey(table, kindDefault, string(column.Key))); old != nil {
			b.retire(old)
		}
	case "AT_SetExpression", "AT_DropExpression":
		edited := b.edit(table)
		edited.Holds = slices.DeleteFunc(edited.Holds, func(h facts.Hold) bool { return h.By == column.Key && h.Pins })
		if definition.Exists() {
			b.generate(edited, column, definition)
		}
	}
}

// withInherited returns a column with the copies that go along with it. A child
// keeps its copy if it declares the column too, if another parent still has it, or after ONLY.
func (b *binder) withInherited(dropped target, name string, only bool) []target {
	targets, members := []target{dropped}, b.family(dropped.asset, false)
	losing := func(id columns.AssetID) bool {
		return slices.ContainsFunc(targets, func(t target) bool { return t.asset.ID == id })
	}
	for grew := true; grew; {
		grew = false
		for _, child := range members[1:] {
			i := slices.IndexFunc(child.Columns, func(c facts.Column) bool { return c.Name == name && c.Inherited })
			if i < 0 || losing(child.ID) || !slices.ContainsFunc(child.Parents, losing) {
				continue
			}
			if only {
				b.edit(child).Columns[i].Inherited = false
			} else if !slices.ContainsFunc(child.Parents, func(parent columns.AssetID) bool { return !losing(parent) && b.parentHas(parent, name) }) {
				targets, grew = append(targets, target{child, child.Columns[i].Key, dropped.span}), true
			}
		}
	}
	return targets
}

func (b *binder) parentHas(parent columns.AssetID, name string) bool {
	table := b.env.Table(parent)
	return table == nil || slices.ContainsFunc(table.Columns, func(c facts.Column) bool { return c.Name == name })
}

func (b *binder) addTableColumn(table *facts.Asset, definition tree.Node) {
	column := declaredColumn(definition)
	if existing, present := table.Column(column.Name); present {
		b.refer(b.column(b.asset(table), existing.Key, existing.Name), b.tokens.Span(b.tokenOf(definition)), facts.Mention, columns.Verified)
		if table.Name.Space == facts.SinkTable { // which has all that is added to it from the start
			b.generated(b.edit(table), definition)
		}
		return
	}
	for i, member := range b.family(table, false) {
		if _, present := member.Column(column.Name); present {
			continue
		}
		edited := b.edit(member)
		column.Key, column.Inherited = freshKey(member, column.Name), i > 0
		b.defineColumn(edited, definition, column)
		b.generated(edited, definition)
	}
}

func (b *binder) retype(table *facts.Asset, name string, definition tree.Node, span facts.Span) {
	i := slices.IndexFunc(table.Columns, func(c facts.Column) bool { return c.Name == name })
	if i < 0 {
		return
	}
	id := columns.ID{Asset: table.ID, Key: table.Columns[i].Key}
	deletion := facts.Deletion{Span: span, Target: b.column(b.assetOnce(table), id.Key, name), Loss: facts.Typing}
	for _, holder := range b.holders(table.ID) {
		for _, hold := range holder.Holds {
			if hold.On == id && hold.Pins {
				deletion.Holders = append(deletion.Holders, columns.ID{Asset: holder.ID, Key: hold.By})
			}
		}
	}
	b.out.Deletions = append(b.out.Deletions, deletion)
	edited := b.edit(table)
	edited.Columns[i].Type = typeText(definition.Get(tree.TypeNameField))
	edited.Holds = slices.DeleteFunc(edited.Holds, func(h facts.Hold) bool { return h.By == id.Key && !h.Pins })
	b.holdType(edited, id.Key, definition)
}

// relate starts or ends inheritance.
func (b *binder) relate(child, parent *facts.Asset, attach, partition bool) {
	edited := b.edit(child)
	edited.Parents = slices.DeleteFunc(slices.Clone(edited.Parents), func(id columns.AssetID) bool { return id == parent.ID })
	edited.Holds = slices.DeleteFunc(edited.Holds, func(h facts.Hold) bool { return h.On == columns.ID{Asset: parent.ID} && h.By == columns.Rowset })
	if attach {
		adopt(edited, parent, partition)
	}
	for i := range edited.Columns {
		if _, shared := parent.Column(edited.Columns[i].Name); shared && len(edited.Parents) <= 1 {
			edited.Columns[i].Inherited = attach && partition || !attach && len(edited.Parents) == 1 && edited.Columns[i].Inherited
		}
	}
}
