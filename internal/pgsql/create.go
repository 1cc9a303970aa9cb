package pgsql

import (
	"slices"
	"strconv"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// freshKey returns a key that no column of the asset has or has had.
func freshKey(asset *facts.Asset, name string) columns.Key {
	key := columns.Key(name)
	for n := len(asset.Former); ; n++ {
		if used, _ := asset.ColumnByKey(key); used.Name == "" {
			return key
		}
		key = columns.Key(name + "\x00" + strconv.Itoa(n))
	}
}

// schemaHold ties an asset to its schema, so that dropping or renaming the schema finds it.
func schemaHold(schema string) facts.Hold {
	return facts.Hold{On: columns.ID{Asset: schemaID(schema)}, Container: true}
}

func schemaID(schema string) columns.AssetID { return columns.AssetID("\x01schema\x00" + schema) }

var sequenceColumns = []facts.Column{
	{Key: "last_value", Name: "last_value", Type: "bigint"}, {Key: "log_cnt", Name: "log_cnt", Type: "bigint"}, {Key: "is_called", Name: "is_called", Type: "boolean"},
}

// create binds a statement that makes a relation or type.
func (b *binder) create(node tree.Node, created creation) {
	span := b.nameSpan(created.at)
	if !created.at.Exists() {
		span = b.tokens.Span(b.seekName(2, created.name.Local))
	}
	asset := &facts.Asset{ID: b.id, Name: created.name, Kind: created.kind}
	if existing := b.existing(created.name); existing != nil {
		if tableDefinition(node).Has(tree.IfNotExists) || b.conditional && !node.Has(tree.Replace) {
			if b.refer(b.asset(existing), span, facts.Mention, columns.Verified); b.reconnected {
				b.publish(existing.Opened()) // this may be another database, with no such table yet
			}
			return
		}
		if node.Has(tree.Replace) {
			asset.ID, asset.Columns, asset.Former = existing.ID, existing.Columns, existing.Former
			// Its columns keep their types.
			asset.Holds = slices.DeleteFunc(slices.Clone(existing.Holds), func(h facts.Hold) bool { return !h.Doubtful })
		}
	}
	subject := b.define(asset, span)
	b.storesSQL = created.kind != facts.Table
	if b.begin("CREATE", subject); node.Kind() == tree.SelectStmt {
		b.out.Operations[b.operation].Kind = "SELECT_INTO"
	}
	switch node.Kind() {
	case tree.CreateStmt, tree.CreateForeignTableStmt:
		b.createTable(tableDefinition(node), asset)
	case tree.CompositeTypeStmt:
		for definition := range node.Each(tree.Coldeflist) {
			b.defineColumn(asset, definition, declaredColumn(definition))
		}
	case tree.ViewStmt:
		b.createFromQuery(asset, node.Get(tree.Query), node.Get(tree.Aliases), created.at)
	case tree.CreateTableAsStmt:
		b.createFromQuery(asset, node.Get(tree.Query), node.Get(tree.Into).Get(tree.ColNames), created.at)
	case tree.SelectStmt:
		b.createFromQuery(asset, node, tree.Node{}, created.at)
	case tree.CreateSeqStmt:
		asset.Columns = sequenceColumns
		b.ownedBy(asset, node)
	case tree.CreateDomainStmt:
		if base := b.typeName(node.Get(tree.TypeNameField)); base != nil {
			asset.Holds = append(asset.Holds, facts.Hold{On: columns.ID{Asset: base.ID}})
		}
	}
	if node.Kind() == tree.CreateDomainStmt && namesObjects(node.Get(tree.Constraints)) {
		b.untracked(node.Get(tree.Constraints))
	} else if node.Kind() == tree.CreateRangeStmt {
		b.untracked(node.Get(tree.Params))
	}
	asset.Holds = append(asset.Holds, schemaHold(asset.Name.Schema))
	b.publish(asset)
}

func (b *binder) createFromQuery(asset *facts.Asset, query, aliases, name tree.Node) {
	into := &scope{slot: b.out.Subject, aliases: aliases.Texts()}
	into.aliasSpans = b.listSpans(b.nameToken(name)+1, into.aliases)
	b.query(query, nil, into)

	asset.Columns, asset.Open = make([]facts.Column, len(into.columns)), into.open
	for i, c := range into.columns {
		asset.Columns[i] = facts.Column{Key: b.out.Symbols[c.slot].ID.Key, Name: c.name}
	}
	if asset.Holds = b.possibleTypes(asset.Holds); asset.Kind == facts.Table {
		return
	}
	asset.Holds = append(asset.Holds, slices.DeleteFunc(b.holdsSince(0, facts.Hold{Pins: true}), func(h facts.Hold) bool { return h.On.Asset == asset.ID })...)
	// A view of a temporary table is temporary itself.
	for _, input := range b.out.Operations[0].Inputs {
		if b.assets[input].Name.Space == facts.Temporary {
			asset.Name = temporary(asset.Name.Local)
		}
	}
}

// possibleTypes appends the workspace's types that a query's outputs may have,
// since types are not inferred: those that it casts to, and those of what it reads.
func (b *binder) possibleTypes(holds []facts.Hold) []facts.Hold {
	add := func(id columns.ID) {
		if hold := (facts.Hold{On: id, Doubtful: true}); !slices.Contains(holds, hold) {
			holds = append(holds, hold)
		}
	}
	for i, symbol := range b.out.Symbols {
		used := b.assets[slot(i)]
		if used == nil || slot(i) == b.out.Subject {
			continue
		}
		if used.Kind == kindType {
			add(symbol.ID)
		}
		for _, hold := range used.Holds {
			_, read := b.physical[columns.ID{Asset: used.ID, Key: hold.By}]
			if hold.Doubtful || read && hold.By != columns.Rowset && !hold.Pins {
				add(hold.On)
			}
		}
	}
	return holds
}

func (b *binder) createTable(node tree.Node, asset *facts.Asset) {
	for parent := range node.Each(tree.InhRelations) {
		_, found := b.relation(parent, loosely, facts.Read, false)
		b.copyColumns(asset, found.asset, b.nameSpan(parent), true)
		adopt(asset, found.asset, node.Has(tree.Partbound))
	}
	if typeName := node.Get(tree.OfTypename); typeName.Exists() {
		schema, local := qualified(typeName.Get(tree.Names))
		found := b.find(schema, local, loosely)
		b.mention(found, b.nameSpan(typeName), facts.Read, true)
		b.copyColumns(asset, found.asset, b.nameSpan(typeName), true)
		adopt(asset, found.asset, false)
	}
	declared := declaredColumns(node.Get(tree.TableElts))
	for element := range node.Each(tree.TableElts) {
		switch element.Kind() {
		case tree.ColumnDef:
			b.defineColumn(asset, element, declared[0])
			declared = declared[1:]
		case tree.TableLikeClause:
			_, found := b.relation(element.Get(tree.Relation), loosely, facts.Read, false)
			b.copyColumns(asset, found.asset, b.nameSpan(element.Get(tree.Relation)), false)
		}
	}
	for element := range node.Each(tree.TableElts) {
		b.generated(asset, element)
	}
	if key := node.Get(tree.Partspec); key.Exists() {
		mark := len(b.out.References)
		b.indexElements(key.Get(tree.PartParams), b.tokenOf(key), b.levelOf(b.out.Subject), columns.Value)
		for _, hold := range b.holdsSince(mark, facts.Hold{Pins: true}) {
			hold.Firm = hold.On.Asset == asset.ID
			asset.Holds = append(asset.Holds, hold)
		}
	}
}

// adopt makes child inherit from parent. A partition is dropped with its parent.
func adopt(child, parent *facts.Asset, partition bool) {
	child.Parents = append(slices.Clip(child.Parents), parent.ID)
	child.Holds = append(slices.Clip(child.Holds), facts.Hold{On: columns.ID{Asset: parent.ID}, Follows: partition})
}

func (b *binder) copyColumns(asset, from *facts.Asset, at facts.Span, inherited bool) {
	asset.Open = asset.Open || from.Open
	for _, hold := range from.Holds {
		if hold.Doubtful {
			asset.Holds = append(asset.Holds, hold)
		}
	}
	for _, c := range from.Columns {
		if _, present := asset.Column(c.Name); present {
			continue
		}
		original := b.column(b.asset(from), c.Key, c.Name)
		copied := b.column(b.out.Subject, columns.Key(c.Name), c.Name)
		if b.defineAt(copied, at); !inherited {
			b.refer(original, at, facts.ReadRow, columns.Verified)
		}
		b.out.Symbols[copied].Namesake = original
		asset.Columns = append(asset.Columns, facts.Column{Key: columns.Key(c.Name), Name: c.Name, Type: c.Type, Inherited: inherited})
		for _, hold := range from.Holds {
			// Its type, and for a child the expression that generates it.
			if hold.By != c.Key || hold.Pins && !inherited {
				continue
			}
			if input, _ := from.ColumnByKey(hold.On.Key); hold.On.Asset == from.ID {
				hold.On = columns.ID{Asset: asset.ID, Key: columns.Key(input.Name)}
			}
			hold.By = columns.Key(c.Name)
			asset.Holds = append(asset.Holds, hold)
		}
	}
}

// defineColumn adds a column to an asset that this step is building, or merges it into an inherited one.
func (b *binder) defineColumn(asset *facts.Asset, definition tree.Node, column facts.Column) {
	owner := b.asset(asset)
	if _, repeated := b.physical[columns.ID{Asset: asset.ID, Key: column.Key}]; !repeated {
		asset.Columns = append(asset.Columns, column)
	} else if i := slices.IndexFunc(asset.Columns, func(c facts.Column) bool { return c.Key == column.Key }); i < 0 {
		asset.Columns = append(asset.Columns, column)
	} else if definition.Has(tree.TypeNameField) {
		asset.Columns[i] = column
	}
	at := b.column(owner, column.Key, column.Name)
	b.defineAt(at, b.tokens.Span(b.tokenOf(definition)))
	b.out.Symbols[at].Namesake = noSlot
	b.holdType(asset, column.Key, definition)
}

func (b *binder) holdType(asset *facts.Asset, key columns.Key, definition tree.Node) {
	if declared := b.typeName(definition.Get(tree.TypeNameField)); declared != nil {
		asset.Holds = append(asset.Holds, facts.Hold{On: columns.ID{Asset: declared.ID}, By: key})
	}
}

// generated binds the expression of a generated column.
func (b *binder) generated(asset *facts.Asset, definition tree.Node) {
	for constraint := range definition.Each(tree.Constraints) {
		if isGenerated(constraint) {
			column, _ := asset.Column(definition.Str(tree.Colname))
			b.generate(asset, column, constraint.Get(tree.RawExpr))
		}
	}
}

func (b *binder) generate(asset *facts.Asset, column facts.Column, expression tree.Node) {
	owner, mark := b.asset(asset), len(b.out.References)
	item := b.item(expression, b.levelOf(owner))
	item.derivation.Expression = b.expressionSpan(expression)
	b.derive(b.column(owner, column.Key, column.Name), item.derivation)
	asset.Holds = append(asset.Holds, b.holdsSince(mark, facts.Hold{By: column.Key, Pins: true})...)
}

// isGenerated also knows a virtual column, which reaches us as a default that reads columns.
func isGenerated(constraint tree.Node) bool {
	if constraint.Str(tree.Contype) != "CONSTR_DEFAULT" {
		return constraint.Str(tree.Contype) == "CONSTR_GENERATED"
	}
	for node := range constraint.Descendants() {
		if node.Kind() == tree.ColumnRef {
			return true
		}
	}
	return false
}

// levelOf returns a namespace that holds just one table.
func (b *binder) levelOf(table slot) *level {
	asset := b.assets[table]
	only := sourceOf(b.scopeOf(table), asset.Name.Local)
	only.schema = asset.Name.Schema
	return &level{sources: []*source{only}}
}

// ownedBy makes a sequence go along with the column that an OWNED BY option names.
func (b *binder) ownedBy(sequence *facts.Asset, statement tree.Node) {
	for option := range statement.Each(tree.Options) {
		if option.Str(tree.Defname) != "owned_by" {
			continue
		}
		sequence.Holds = slices.DeleteFunc(slices.Clone(sequence.Holds), func(h facts.Hold) bool { return h.Follows })
		if parts := append([]string{""}, option.Get(tree.Arg).Texts()...); len(parts) >= 3 {
			found := b.find(parts[len(parts)-3], parts[len(parts)-2], byIdentity)
			table := found.asset
			column, _ := table.Column(parts[len(parts)-1])
			b.mentionColumn(found, column, b.tokens.LastPart(b.tokenOf(option)+2))
			sequence.Holds = append(sequence.Holds, facts.Hold{On: columns.ID{Asset: table.ID, Key: column.Key}, Follows: true})
		}
	}
}
