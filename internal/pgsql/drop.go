package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// target is an asset, or one of its columns, that a statement drops.
type target struct {
	asset *facts.Asset
	key   columns.Key
	span  facts.Span
}

func (t target) id() columns.ID { return columns.ID{Asset: t.asset.ID, Key: t.key} }

func (b *binder) drop(node tree.Node) {
	var targets []target
	cascade, token := node.Str(tree.Behavior) == "DROP_CASCADE", 2
	b.begin("DROP")
	for name := range node.Each(tree.Objects) {
		o := droppedObject(node, name)
		if o.perTable() {
			token = b.tokens.Find(token, "on") + 1
		}
		token = b.seekName(token, o.local)
		span := b.tokens.Span(token)
		token = b.tokens.Find(token, ",")
		optional := o.incidental || node.Has(tree.MissingOk)

		switch o.class {
		case classRelation:
			found := b.find(o.schema, o.local, byIdentity)
			if found.former != nil && optional {
				continue
			}
			at := b.mention(found, span, facts.Mention, optional)
			if found.defined() {
				targets = append(targets, target{found.asset, columns.Rowset, span})
				b.out.Operations[0].Outputs = append(b.out.Operations[0].Outputs, at)
			} else if found.missing && !b.quiet {
				b.out.Deletions = append(b.out.Deletions, facts.Deletion{Span: span, Target: at, Cascade: cascade})
			}
		case classRoutine:
			if function := b.namedRoutine(o); function != nil {
				b.refer(b.asset(function), span, facts.Mention, columns.Verified)
				targets = append(targets, target{function, columns.Rowset, span})
			}
		case classSchema:
			targets = append(targets, b.schemaTargets(o.local, span, cascade)...)
		case classPublication:
			targets = append(targets, target{publicationAsset(o.local), columns.Rowset, span})
		case classPart:
			var table meaning
			if o.perTable() {
				table = b.find(o.schema, o.local, byIdentity)
				b.mention(table, span, facts.Mention, optional)
			}
			if part, known := b.partOf(o, table.asset); known {
				targets = append(targets, target{part, columns.Rowset, span})
			} else {
				b.retire(part)
			}
		}
	}
	b.remove(cascade, targets...)
}

// schemaTargets returns a schema as a target and, for a cascade, what other files put into it.
func (b *binder) schemaTargets(schema string, span facts.Span, cascade bool) []target {
	targets := []target{{&facts.Asset{ID: schemaID(schema), Name: facts.Name{Local: schema}, Kind: kindContainer}, columns.Rowset, span}}
	if b.quiet || !cascade {
		return targets
	}
	for _, declared := range b.env.Declared(facts.Name{Schema: schema, Local: plugin.Any}) {
		if found := b.find(schema, declared.Asset.Name.Local, byIdentity); found.defined() && found.origin != plugin.Own {
			targets = append(targets, target{found.asset, columns.Rowset, span})
		}
	}
	return targets
}

// casualty is something that a drop reaches.
type casualty struct {
	target
	// follows means that some hold makes it go along with no need for CASCADE.
	follows bool
	cause   int // the casualty through which it was reached
	root    int // the statement's own target behind it
}

// reach returns the targets, then everything that holds them, to any depth.
func (b *binder) reach(targets []target) []casualty {
	var all []casualty
	index := map[columns.ID]int{}
	for _, t := range targets {
		if _, repeated := index[t.id()]; !repeated {
			index[t.id()] = len(all)
			all = append(all, casualty{t, true, len(all), len(all)})
		}
	}
	for i := 0; i < len(all); i++ {
		lost := all[i].id()
		holders, partitioned := b.holders(lost.Asset), all[i].asset.PartitionedTables(b.env.Table)
		for _, table := range partitioned {
			holders = append(holders, b.holders(table)...)
		}
		for _, holder := range holders {
			for _, hold := range holder.HoldsOn(lost, partitioned) {
				reached := target{holder, hold.By, all[i].span}
				if at, known := index[reached.id()]; known {
					all[at].follows = all[at].follows || hold.Follows
				} else {
					index[reached.id()] = len(all)
					all = append(all, casualty{reached, hold.Follows, i, all[i].root})
				}
			}
		}
	}
	// A column of a table that goes as a whole is no separate loss.
	for i := range all {
		if _, whole := index[all[i].id().Whole()]; whole && all[i].key != columns.Rowset {
			all[i].follows = true
		}
	}
	return all
}

// remove drops targets. Where PostgreSQL would refuse, it drops them all the
// same and leaves what blocks them, as the statements that follow were written
// on the belief that it worked.
func (b *binder) remove(cascade bool, targets ...target) {
	all := b.reach(targets)
	deletions := map[int]*facts.Deletion{}
	goes := make([]bool, len(all))
	for i, c := range all {
		goes[i] = cascade || c.root == i || c.follows && goes[c.cause]
		switch {
		case c.root == i:
			at := b.assetOnce(c.asset)
			if c.key != columns.Rowset {
				column, _ := c.asset.ColumnByKey(c.key)
				at = b.column(at, c.key, column.Name)
			}
			deletions[i] = &facts.Deletion{Span: c.span, Target: at, Cascade: cascade}
		case !c.follows:
			deletions[c.root].Holders = append(deletions[c.root].Holders, c.id())
		case goes[i] && c.asset.Owner == "":
			deletions[c.root].Followers = append(deletions[c.root].Followers, c.id())
		}
	}
	for i, c := range all {
		if deletion := deletions[i]; deletion != nil && (!b.quiet || !cascade && len(deletion.Holders) > 0) {
			b.out.Deletions = append(b.out.Deletions, *deletion)
		}
		if goes[i] && c.key != columns.Rowset {
			b.dropColumn(c.target)
		}
	}
	for i, c := range all {
		if goes[i] && c.key == columns.Rowset && c.asset.Kind != kindContainer {
			b.retire(c.asset)
		}
	}
}

func (b *binder) dropColumn(t target) {
	edited := b.edit(t.asset)
	if column, present := edited.ColumnByKey(t.key); present {
		edited.Former = append(edited.Former, column)
		edited.Columns = slices.DeleteFunc(edited.Columns, func(c facts.Column) bool { return c.Key == t.key })
	}
	edited.Holds = slices.DeleteFunc(edited.Holds, func(h facts.Hold) bool { return h.By == t.key })
}
