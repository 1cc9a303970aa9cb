package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// A database's catalog is a script whose statements give way to the workspace's own.

// subject returns the name by which the workspace would overrule the current statement.
func (c *compiler) subject() facts.Name {
	root := rootOf(c.parsed)
	if created := createdBy(root, c.searchPath); created.kind != "" {
		return created.name
	}
	if name, is := attachment(root); is {
		return name
	}
	if root.Kind() == tree.CreateFunctionStmt {
		return (&task{parsed: c.parsed, node: root, searchPath: c.searchPath}).routineOutline().Name
	}
	about := objectOf(root)
	if root.Kind() == tree.CommentStmt {
		about = newObject(root.Str(tree.Objtype), root.Get(tree.Object))
	}
	if about.local == "" {
		return facts.Name{}
	}
	return facts.Name{Schema: c.searchPath.home(about.schema), Local: about.local}
}

func tableOfPart(node tree.Node) tree.Node {
	switch {
	case node.Has(tree.Table):
		return node.Get(tree.Table)
	case node.Has(tree.Relations):
		return node.Get(tree.Relations).First()
	default:
		return node.Get(tree.Relation)
	}
}

// attachment returns the name that a trigger, policy or rule is declared under. These count even on a table of the workspace.
func attachment(node tree.Node) (facts.Name, bool) {
	kind := partKinds[node.Kind()]
	if kind != kindTrigger && kind != kindPolicy && kind != kindRule {
		return facts.Name{}, false
	}
	return facts.Name{Space: facts.Part, Schema: "\x00" + string(kind) + "\x00" + tableOfPart(node).Str(tree.Relname), Local: partName(node)}, true
}

func declarePart(t *task) []plugin.Declaration {
	name, is := attachment(t.node)
	if !is {
		return nil
	}
	return append(declareTrigger(t), plugin.Declaration{Name: name, Outline: &facts.Asset{Name: name}})
}

func (b *binder) overruled() bool {
	if b.guard == (facts.Name{}) {
		return false
	}
	if table := tableOfPart(b.node); b.guard.Space == facts.Part && b.find(table.Str(tree.Schemaname), table.Str(tree.Relname), exactly).missing {
		return true
	}
	return !slices.ContainsFunc(b.env.Declared(b.guard), func(a plugin.Answer) bool { return a.Origin == plugin.Own || a.Origin == plugin.OwnLater })
}

// noteDrift leaves a gap in what the database has accepted but the workspace's definitions do not explain.
func (b *binder) noteDrift() {
	if b.guard != (facts.Name{}) && b.job != jobBody && slices.ContainsFunc(b.out.Diagnostics, isAboutNames) {
		b.gap(b.tokens.Span(0), "something in the database that rests on another state than the workspace's", lex.Words(b.tokens.Text)...)
	}
}
