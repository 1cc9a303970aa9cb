package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// A part is what belongs to a table and goes with it: a constraint, default,
// index, trigger, policy or rule. Each is an asset, so that it can hold others.

const (
	kindPrimaryKey  facts.Kind = "primary key"
	kindUnique      facts.Kind = "unique constraint"
	kindForeignKey  facts.Kind = "foreign key"
	kindDefault     facts.Kind = "default"
	kindIndex       facts.Kind = "index"
	kindStatistics  facts.Kind = "statistics"
	kindTrigger     facts.Kind = "trigger"
	kindPolicy      facts.Kind = "policy"
	kindPublication facts.Kind = "publication"
	kindRule        facts.Kind = "rule"
)

// constraintKinds also has the suffix of the name that PostgreSQL gives an unnamed constraint.
var constraintKinds = map[string]struct {
	kind   facts.Kind
	suffix string
}{
	"CONSTR_PRIMARY": {kindPrimaryKey, "pkey"}, "CONSTR_UNIQUE": {kindUnique, "key"}, "CONSTR_FOREIGN": {kindForeignKey, "fkey"},
	"CONSTR_CHECK": {"check constraint", "check"}, "CONSTR_EXCLUSION": {"exclusion constraint", "excl"}, "CONSTR_DEFAULT": {kindDefault, ""},
}

// uniqueIndex is the Detail of an index that a foreign key can rest on.
type uniqueIndex struct{}

// triggerDetail is the Detail of a trigger.
type triggerDetail struct{ function string }

// triggerOutline is the Detail under which a trigger is declared to its function, whose body needs the table.
type triggerOutline struct {
	name, schema, table string
	path                SearchPath
	transitions         string // the names of its transition tables, each ended by a NUL
	after               bool
}

func declareTrigger(t *task) []plugin.Declaration {
	if t.node.Kind() != tree.CreateTrigStmt {
		return nil
	}
	table := t.node.Get(tree.Relation)
	outline := triggerOutline{name: partName(t.node), schema: table.Str(tree.Schemaname), table: table.Str(tree.Relname), path: t.searchPath, after: !t.node.Has(tree.Timing)}
	for transition := range t.node.Each(tree.TransitionRels) {
		outline.transitions += transition.Str(tree.Name) + "\x00"
	}
	return []plugin.Declaration{{Name: facts.Name{Space: facts.Trigger, Local: t.node.Get(tree.Funcname).Last().Text()}, Outline: &facts.Asset{Detail: outline}}}
}

// partKey returns the name of a part. Indexes share their schema's namespace;
// the others have one per table and sort, which survives the table's renames.
func partKey(table *facts.Asset, kind facts.Kind, local string) facts.Name {
	switch kind {
	case kindIndex:
		return facts.Name{Space: facts.Part, Schema: table.Name.Schema, Local: local}
	case kindStatistics:
		return facts.Name{Space: facts.Part, Schema: table.Name.Schema + "\x00statistics", Local: local}
	case kindTrigger, kindPolicy, kindRule, kindDefault, kindPublication:
		return facts.Name{Space: facts.Part, Schema: string(table.ID) + "\x00" + string(kind), Local: local}
	default:
		return facts.Name{Space: facts.Part, Schema: string(table.ID), Local: local}
	}
}

func partName(node tree.Node) string {
	return node.Str(tree.Idxname) + node.Str(tree.Trigname) + node.Str(tree.PolicyName) + node.Str(tree.Rulename) + node.Get(tree.Defnames).Last().Text()
}

// chooseName builds a name as PostgreSQL does for an unnamed constraint or index.
func (b *binder) chooseName(table *facts.Asset, kind facts.Kind, columnNames []string, suffix string) facts.Name {
	for attempt := 0; ; attempt++ {
		first, second, ending := table.Name.Local, strings.Join(columnNames, "_"), "_"+suffix
		if attempt > 0 {
			ending += strconv.Itoa(attempt)
		}
		if second != "" {
			second = "_" + second
		}
		for len(first)+len(second)+len(ending) > lex.MaxName {
			if len(first) >= len(second) {
				first = lex.Clip(first, len(first)-1)
			} else {
				second = lex.Clip(second, len(second)-1)
			}
		}
		if name := partKey(table, kind, first+second+ending); b.existing(name) == nil {
			return name
		}
	}
}

// newPart starts a part. Its name may wait until its columns are known.
func (b *binder) newPart(table *facts.Asset, kind facts.Kind) *facts.Asset {
	b.storesSQL = true
	b.begin("ALTER")
	return &facts.Asset{ID: b.id, Kind: kind, Owner: table.ID, Holds: []facts.Hold{{On: columns.ID{Asset: table.ID}, Follows: true}}}
}

// holdAll makes a part hold whatever was referred to since mark. With follows it
// goes along with its own table's columns; other things always block.
func (b *binder) holdAll(part *facts.Asset, mark int, follows bool) {
	for _, hold := range b.holdsSince(mark, facts.Hold{Pins: !follows && part.Kind != kindForeignKey}) {
		hold.Follows = follows && hold.On.Asset == part.Owner
		part.Holds = append(part.Holds, hold)
	}
}

// namesSince returns the distinct columns that were referred to since mark.
func (b *binder) namesSince(mark int) (names []string) {
	for _, reference := range b.out.References[mark:] {
		if symbol := b.out.Symbols[reference.Symbol]; symbol.Kind == facts.ColumnSymbol && !slices.Contains(names, symbol.Name) {
			names = append(names, symbol.Name)
		}
	}
	return names
}

// constraint binds a Constraint, or the SET DEFAULT command that stands for one.
func (b *binder) constraint(node tree.Node) {
	inCreate := !b.tokens.Is(0, "alter")
	found := b.find(b.table.Str(tree.Schemaname), b.table.Str(tree.Relname), exactly)
	if !found.defined() && found.asset.Kind != facts.External || found.missing && (inCreate || found.former != nil) || isGenerated(node) {
		return
	}
	table := found.asset
	sort := constraintKinds[node.Str(tree.Contype)]
	if node.Kind() != tree.Constraint {
		sort.kind = kindDefault
	}
	part := b.newPart(table, sort.kind)
	owner := b.asset(table)
	b.refer(owner, facts.Span{}, facts.Read, found.status)
	in, token, mark := b.levelOf(owner), b.tokenOf(node), len(b.out.References)
	definition := b.tokens.Span(token)

	if sort.kind == kindDefault {
		column, _ := table.Column(b.columnDef.Str(tree.Colname) + node.Str(tree.Name))
		b.expression(node, in, columns.Value)
		b.holdAll(part, mark, false)
		part.Holds = append(part.Holds, facts.Hold{On: columns.ID{Asset: table.ID, Key: column.Key}, Follows: true})
		part.Name = partKey(table, kindDefault, string(column.Key))
		if first, _ := node.Extent(); token == b.tokens.Len() {
			definition = b.tokens.Span(b.tokens.Index(first))
		}
		b.define(part, definition)
		b.publish(part)
		return
	}

	keys := slices.Concat(node.Get(tree.Keys).Texts(), node.Get(tree.FkAttrs).Texts())
	if keys == nil && b.columnDef.Exists() && !node.Has(tree.RawExpr) {
		b.columnOf(in.sources[0], b.columnDef.Str(tree.Colname), facts.Span{}, columns.Value)
		for i := range b.out.References[mark:] {
			b.out.References[mark+i].Span, b.out.References[mark+i].Access = definition, facts.ReadStar
		}
	}
	token = b.listedColumns(in.sources[0], token, keys)
	token = b.listedColumns(in.sources[0], token, node.Get(tree.Including).Texts())
	b.mayArbitrate(node.Get(tree.Including).Texts())
	for exclusion := range node.Each(tree.Exclusions) {
		token = b.indexElement(exclusion.First(), token, in, columns.Value)
	}
	b.expression(node.Get(tree.RawExpr), in, columns.Value)
	named := b.namesSince(mark)
	b.expression(node.Get(tree.WhereClause), in, columns.Value)
	b.holdAll(part, mark, true)
	if index := b.existing(partKey(table, kindIndex, node.Str(tree.Indexname))); index != nil { // USING INDEX
		part.Holds = index.Holds
		b.retire(index)
	}
	if sort.kind == kindForeignKey {
		b.references(part, node)
		b.listedColumns(in.sources[0], b.seek(b.tokenOf(node.Get(tree.Pktable)), "set"), node.Get(tree.FkDelSetCols).Texts())
	}

	switch written := node.Str(tree.Conname); {
	case written != "":
		part.Name, definition = partKey(table, sort.kind, written), b.tokens.Span(b.tokenOf(node)+1)
	case node.Has(tree.Indexname):
		part.Name = partKey(table, sort.kind, node.Str(tree.Indexname))
	case sort.kind == kindPrimaryKey, sort.suffix == "check" && len(named) != 1:
		part.Name = b.chooseName(table, sort.kind, nil, sort.suffix)
	default:
		part.Name = b.chooseName(table, sort.kind, named, sort.suffix)
	}
	b.define(part, definition)
	b.publish(part)
}

// mayArbitrate leaves a gap for the INCLUDE columns of a unique index. An ON CONFLICT needs them, but does not name them.
func (b *binder) mayArbitrate(included []string) {
	if len(included) > 0 {
		b.out.Gaps = append(b.out.Gaps, facts.Gap{
			Span: b.tokens.Span(b.tokens.Find(0, "include")), Reason: "an ON CONFLICT that needs this index", Names: included, Lasting: true,
		})
	}
}

// listedColumns binds a bracketed list of a table's columns, and returns the token after the last.
func (b *binder) listedColumns(table *source, from int, names []string) int {
	for i, span := range b.listSpans(from, names) {
		b.columnOf(table, names[i], span, columns.Value)
		from = b.tokens.Index(span.End)
	}
	return from
}

// references binds the target of a foreign key, which holds the columns and the index that make them unique.
func (b *binder) references(key *facts.Asset, node tree.Node) {
	mark, name := len(b.out.References), node.Get(tree.Pktable)
	found := b.find(name.Str(tree.Schemaname), name.Str(tree.Relname), byIdentity)
	if found.missing && found.former == nil {
		found = b.find(name.Str(tree.Schemaname), name.Str(tree.Relname), loosely)
	}
	at := b.mention(found, b.nameSpan(name), facts.Read, false)
	listed := node.Get(tree.PkAttrs).Texts()
	b.listedColumns(b.levelOf(at).sources[0], b.nameToken(name)+1, listed)

	index, covered := b.uniqueKey(found.asset, listed)
	if index != nil {
		key.Holds = append(key.Holds, facts.Hold{On: columns.ID{Asset: index.ID}})
	}
	for _, c := range found.asset.Columns {
		if index == nil && c.Primary {
			covered = append(covered, c.Name)
		}
	}
	for _, column := range covered { // in the key's order, which pairs them with the referring columns
		if c, present := found.asset.Column(column); present && listed == nil {
			b.refer(b.column(at, c.Key, c.Name), b.nameSpan(name), facts.ReadStar, found.status)
		}
	}
	b.holdAll(key, mark, false)
	key.Holds = append(key.Holds, facts.Hold{On: columns.ID{Asset: found.asset.ID}, Partitions: true})
}

// uniqueKey returns what makes the listed columns unique, or with none listed the primary key.
func (b *binder) uniqueKey(table *facts.Asset, listed []string) (index *facts.Asset, covered []string) {
	index, covered = b.ownUniqueKey(table, listed)
	for _, id := range table.PartitionedTables(b.env.Table) { // a partition has its parent's keys
		if parent := b.env.Table(id); parent != nil && index == nil {
			index, covered = b.ownUniqueKey(parent, listed)
		}
	}
	return index, covered
}

func (b *binder) ownUniqueKey(table *facts.Asset, listed []string) (index *facts.Asset, covered []string) {
	for _, part := range b.asChanged(b.env.Parts(table.ID)) {
		covered = nil
		for _, id := range heldColumns(part) {
			column, _ := table.ColumnByKey(id.Key)
			covered = append(covered, column.Name)
		}
		unique := part.Kind == kindPrimaryKey || part.Kind == kindUnique || part.Detail == uniqueIndex{}
		sameColumns := len(covered) == len(listed) && !slices.ContainsFunc(covered, func(name string) bool { return !slices.Contains(listed, name) })
		if part.Owner == table.ID && (listed == nil && part.Kind == kindPrimaryKey || listed != nil && unique && sameColumns) {
			return part, covered
		}
	}
	return nil, nil
}

func heldColumns(part *facts.Asset) (held []columns.ID) {
	for _, hold := range part.Holds {
		if hold.On.Asset == part.Owner && hold.On.IsColumn() {
			held = append(held, hold.On)
		}
	}
	return held
}

// indexElements binds the columns and expressions of an index or a partition key.
func (b *binder) indexElements(list tree.Node, from int, in *level, role columns.Role) int {
	for element := range list.Children() {
		from = b.indexElement(element, from, in, role)
	}
	return from
}

func (b *binder) indexElement(element tree.Node, from int, in *level, role columns.Role) (next int) {
	name := element.Str(tree.Name)
	if name == "" {
		b.expression(element.Get(tree.Expr), in, role)
		return max(from, b.tokenAfter(element))
	}
	token := b.seek(from, name)
	for token < b.tokens.Len() && !b.tokens.Is(token-1, "(", ",", "on") {
		token = b.seek(token+1, name)
	}
	b.columnOf(in.sources[0], name, b.tokens.Span(token), role)
	return token + 1
}

var partKinds = map[tree.Kind]facts.Kind{
	tree.IndexStmt: kindIndex, tree.CreateStatsStmt: kindStatistics, tree.CreateTrigStmt: kindTrigger,
	tree.CreatePolicyStmt: kindPolicy, tree.AlterPolicyStmt: kindPolicy, tree.RuleStmt: kindRule,
}

// part binds a statement that makes an index, trigger, policy or rule.
func (b *binder) part(node tree.Node) {
	relation := tableOfPart(node)
	owner, found := b.relation(relation, loosely, facts.Read, false)
	part, mark := b.newPart(found.asset, partKinds[node.Kind()]), len(b.out.References)
	part.Name = partKey(found.asset, part.Kind, partName(node))
	existing := b.existing(part.Name)
	if existing != nil {
		if node.Has(tree.IfNotExists) || b.conditional && node.Kind() != tree.AlterPolicyStmt && !node.Has(tree.Replace) {
			return
		}
		part.ID = existing.ID
	}
	in, after := b.levelOf(owner), b.nameToken(relation)+1
	switch part.Kind {
	case kindIndex:
		after = b.indexElements(node.Get(tree.IndexParams), after, in, columns.Value)
		b.indexElements(node.Get(tree.IndexIncludingParams), after, in, columns.Value)
		if part.Name.Local == "" {
			part.Name = b.chooseName(found.asset, kindIndex, indexColumnNames(node), "idx")
		}
		if node.Has(tree.Unique) && !node.Has(tree.WhereClause) {
			part.Detail = uniqueIndex{}
			b.mayArbitrate(indexColumnNames(node)[node.Get(tree.IndexParams).Len():])
		}
		b.expression(node.Get(tree.WhereClause), in, columns.Value)
	case kindStatistics:
		b.indexElements(node.Get(tree.Exprs), 2, in, columns.Value)
	case kindPolicy:
		b.policy(node, part, existing, in)
		mark = len(b.out.References)
	default:
		part.Detail = triggerDetail{node.Get(tree.Funcname).Last().Text()}
		b.triggerOrRule(node, in.sources[0])
	}
	b.holdAll(part, mark, part.Kind == kindIndex || part.Kind == kindStatistics)
	if part.ID == "" {
		return // ALTER POLICY of a policy that another file makes
	}
	token := b.seekName(2, part.Name.Local)
	if partName(node) == "" {
		token = b.tokens.Find(0, "index", "statistics")
	}
	b.define(part, b.tokens.Span(token))
	b.publish(part)
}

// policyDetail is the Detail of a policy: the index in its Holds at which those of WITH CHECK begin.
type policyDetail int

// policy binds both expressions. One that ALTER POLICY leaves out keeps its holds.
func (b *binder) policy(node tree.Node, policy, existing *facts.Asset, in *level) {
	var kept [2][]facts.Hold
	if existing != nil && node.Kind() == tree.AlterPolicyStmt {
		split := existing.Detail.(policyDetail)
		kept = [2][]facts.Hold{existing.Holds[1:split], existing.Holds[split:]}
	}
	for i, field := range []tree.Field{tree.Qual, tree.WithCheck} {
		policy.Detail = policyDetail(len(policy.Holds))
		if mark := len(b.out.References); node.Has(field) {
			b.expression(node.Get(field), in, columns.Value)
			b.holdAll(policy, mark, false)
		} else {
			policy.Holds = append(policy.Holds, kept[i]...)
		}
	}
}

func indexColumnNames(index tree.Node) (names []string) {
	for _, field := range []tree.Field{tree.IndexParams, tree.IndexIncludingParams} {
		for element := range index.Each(field) {
			name, _ := labelOf(element.Get(tree.Expr))
			if name += element.Str(tree.Name); name == "" {
				name = "expr"
			}
			unique := name
			for n := 1; slices.Contains(names, unique); n++ {
				unique = name + strconv.Itoa(n)
			}
			names = append(names, unique)
		}
	}
	return names
}

func (b *binder) triggerOrRule(node tree.Node, table *source) {
	in := &level{sources: []*source{rowVariable(table, "old"), rowVariable(table, "new")}}
	if node.Kind() == tree.RuleStmt {
		// Its condition may leave out NEW or OLD when the event has only one of them.
		condition := &level{outer: in, sources: []*source{table}}
		b.expression(node.Get(tree.WhereClause), condition, columns.Value)
		for action := range node.Each(tree.Actions) {
			b.bareQuery(action, in)
		}
		return
	}
	token := b.tokens.Find(0, "of")
	for name := range node.Each(tree.Columns) {
		token = b.seek(token+1, name.Text())
		b.columnOf(table, name.Text(), b.tokens.Span(token), columns.Value)
	}
	b.expression(node.Get(tree.WhenClause), in, columns.Value)
	schema, local := qualified(node.Get(tree.Funcname))
	for argument := range node.Each(tree.Args) { // as for tsvector_update_trigger
		if table.has(argument.Text()) {
			b.gap(b.tokens.Span(b.tokens.Len()-1), "a trigger's argument that may name a column", argument.Text())
		}
	}
	span := b.tokens.Span(b.tokens.LastPart(b.tokens.Find(b.tokenOf(node.Get(tree.Relation)), "execute") + 2))
	for _, function := range b.overloadsAt(schema, local, span) {
		if detail, _ := function.Detail.(signature); detail.accepts(0) {
			b.refer(b.asset(function), span, facts.Read, columns.Verified)
			break
		}
	}
}

// holders returns the assets that hold the given one, as the step's own effects have left them.
func (b *binder) holders(id columns.AssetID) []*facts.Asset { return b.asChanged(b.env.Holders(id)) }

// asChanged returns what the statement has so far left of some answers.
func (b *binder) asChanged(answers []plugin.Answer) (found []*facts.Asset) {
	for _, answer := range answers {
		if own, changed := b.changed[answer.Asset.Name]; changed {
			answer = own
		}
		if !answer.Gone && answer.Origin == plugin.Own {
			found = append(found, answer.Asset)
		}
	}
	return found
}
