package pgsql

import (
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// A table's membership of a publication is a part of the table, since its column list and row filter hold columns.

func publicationAsset(name string) *facts.Asset {
	return &facts.Asset{ID: columns.AssetID("\x01publication\x00" + name), Name: facts.Name{Local: name}, Kind: kindContainer}
}

func publicationHold(name string) facts.Hold {
	return facts.Hold{On: columns.ID{Asset: publicationAsset(name).ID}, Follows: true, Container: true}
}

func (c *compiler) publication(node tree.Node) {
	action := node.Str(tree.Action)
	if action == "AP_SetObjects" || action == "AP_DropObjects" {
		c.add(task{node: node}, plugin.Alter, nil)
	}
	for object := range node.Each(tree.Pubobjects) {
		if table := object.Get(tree.Pubtable); table.Exists() && action != "AP_DropObjects" {
			id := c.identity(facts.Name{Space: facts.Part, Local: node.Str(tree.Pubname)})
			c.add(task{job: jobPublished, node: node, table: table, id: id}, plugin.Define, nil)
		}
	}
}

// publication takes out the tables that an ALTER PUBLICATION drops or replaces.
func (b *binder) publication(node tree.Node) {
	dropped := map[columns.AssetID]bool{}
	for object := range node.Each(tree.Pubobjects) {
		if table := object.Get(tree.Pubtable); table.Exists() {
			_, found := b.relation(table.Get(tree.Relation), loosely, facts.Mention, false)
			dropped[found.asset.ID] = true
		}
	}
	for _, part := range b.holders(publicationAsset(node.Str(tree.Pubname)).ID) {
		if dropped[part.Owner] || node.Str(tree.Action) == "AP_SetObjects" {
			b.retire(part)
		}
	}
}

// published binds one table of a publication.
func (b *binder) published(node tree.Node) {
	relation, name := b.table.Get(tree.Relation), node.Str(tree.Pubname)
	owner, found := b.relation(relation, loosely, facts.Read, false)
	part, in, mark := b.newPart(found.asset, kindPublication), b.levelOf(owner), len(b.out.References)
	b.listedColumns(in.sources[0], b.nameToken(relation)+1, b.table.Get(tree.Columns).Texts())
	b.expression(b.table.Get(tree.WhereClause), in, columns.Value)
	b.holdAll(part, mark, false)
	part.Name = partKey(found.asset, kindPublication, name)
	part.Holds = append(part.Holds, publicationHold(name))
	b.define(part, b.tokens.Span(2))
	b.publish(part)
}
