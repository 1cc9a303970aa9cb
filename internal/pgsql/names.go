package pgsql

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// qualified splits a list of name parts into its last two.
func qualified(parts tree.Node) (schema, local string) {
	for part := range parts.Children() {
		schema, local = local, part.Text()
	}
	return schema, local
}

// splitNames reads identifiers from the inside of a string, such as 'public."T"'.
func splitNames(text, separator string) (names []string) {
	for part := range strings.SplitSeq(text, separator) {
		names = append(names, lex.Fold(strings.TrimSpace(part)))
	}
	return names
}

// search says how a name is looked up.
type search uint8

const (
	// loosely also takes the only relation of that name in any schema, since the
	// search path may be set outside the files.
	loosely search = iota
	exactly
	// byIdentity is exact too, and binds no other script.
	byIdentity
)

// meaning is the result of looking up a relation or type.
type meaning struct {
	// asset is never nil: for a name that nothing defines it is external and open.
	asset  *facts.Asset
	origin plugin.Origin
	status columns.Status
	// missing means that nothing has the name. Then former is what last had it,
	// and rivals are the assets with an equal claim.
	missing bool
	former  *facts.Asset
	rivals  []*facts.Asset
}

// defined reports whether the workspace defines the asset at this point.
func (m meaning) defined() bool {
	return !m.missing && m.asset.Kind != facts.External && m.origin != plugin.OwnLater
}

func (b *binder) answers(name facts.Name, how search) []plugin.Answer {
	if own, changed := b.changed[name]; changed {
		return []plugin.Answer{own}
	}
	if how == byIdentity {
		return b.env.Locate(name)
	}
	return b.env.Resolve(name)
}

// existing returns what the step's own sequence already has under a name.
func (b *binder) existing(name facts.Name) *facts.Asset {
	if found := b.answers(name, byIdentity); len(found) == 1 && found[0].Origin == plugin.Own && !found[0].Gone {
		return found[0].Asset
	}
	return nil
}

// located returns the one asset that has a name, wherever that comes from.
func (b *binder) located(name facts.Name) *facts.Asset {
	if found := b.answers(name, byIdentity); len(found) == 1 && !found[0].Gone {
		return found[0].Asset
	}
	return nil
}

// find looks a relation up as PostgreSQL does: temporary, built in, then along the search path.
func (b *binder) find(schema, local string, how search) meaning {
	if b.reaches(local) {
		b.suggestRelations(schema)
	} else if b.reaches(schema) {
		b.suggestRelations("")
	}
	schemas := b.searchPath.candidates(schema)
	name := facts.Name{Schema: schemas[0], Local: local}
	miss := meaning{missing: true, status: columns.Inferred}
	if schema == "" || schema == "pg_temp" {
		if found := b.existing(temporary(local)); found != nil {
			return meaning{asset: found}
		}
		if found := builtin.Relation("pg_catalog", local); found != nil {
			return meaning{asset: found}
		}
	}
	var later *facts.Asset
	for _, candidate := range schemas {
		if found := builtin.Relation(candidate, local); found != nil {
			return meaning{asset: found}
		}
		switch answers := b.answers(facts.Name{Schema: candidate, Local: local}, how); {
		case len(answers) == 0:
		case len(answers) > 1:
			for _, answer := range answers {
				miss.rivals = append(miss.rivals, answer.Asset)
			}
			return miss.as(name, b.env)
		case answers[0].Gone:
			miss.former = answers[0].Asset
		case answers[0].Origin == plugin.OwnLater:
			later = answers[0].Asset
		default:
			return b.found(answers[0], columns.Verified)
		}
	}
	if later != nil {
		return meaning{asset: later, origin: plugin.OwnLater, status: columns.Inferred}
	}
	if schema == "" && how == loosely && miss.former == nil {
		candidates := b.namesakes(local)
		if len(candidates) == 1 {
			return b.found(b.answers(candidates[0].Name, how)[0], columns.Inferred)
		}
		miss.rivals = candidates
	}
	if found, declared := b.sinkTable(name.Schema, local, how); declared {
		return found
	}
	return miss.as(name, b.env)
}

func (m meaning) as(name facts.Name, env plugin.Env) meaning {
	m.asset = &facts.Asset{ID: name.ExternalID(env.Database()), Name: name, Kind: facts.External, Open: true}
	return m
}

// namesakes returns the relations called local in any schema.
func (b *binder) namesakes(local string) (found []*facts.Asset) {
	asked := map[facts.Name]bool{}
	for _, declared := range b.env.Declared(facts.Name{Schema: plugin.Any, Local: local}) {
		if name := declared.Asset.Name; !asked[name] && declared.Asset.ID != b.id {
			asked[name] = true
			for _, answer := range b.answers(name, byIdentity) {
				if !answer.Gone && answer.Origin != plugin.OwnLater {
					found = append(found, answer.Asset)
				}
			}
		}
	}
	// An outline may promise a name that its script takes back.
	if len(found) == 1 {
		if bound := b.answers(found[0].Name, exactly); len(bound) != 1 || bound[0].Gone {
			return nil
		}
	}
	return found
}

// found completes an answer with what other scripts add to the relation.
func (b *binder) found(answer plugin.Answer, status columns.Status) meaning {
	asset := answer.Asset
	if answer.Origin == plugin.Own {
		return meaning{asset: asset, status: status}
	}
	return meaning{asset: b.withAdditions(asset, asset.Name), origin: answer.Origin, status: status}
}

func (b *binder) withAdditions(asset *facts.Asset, name facts.Name) *facts.Asset {
	for _, addition := range b.additionsTo(asset, name) {
		extended := *asset
		extended.Open = asset.Open || addition.Open
		for _, column := range addition.Columns {
			if _, present := extended.Column(column.Name); !present {
				extended.Columns = append(slices.Clip(extended.Columns), column)
			}
		}
		asset = &extended
	}
	return asset
}

func (b *binder) additionsTo(asset *facts.Asset, name facts.Name) (additions []*facts.Asset) {
	name.Space = facts.Addition
	for _, declared := range b.env.Declared(name) {
		if declared.Origin == plugin.Elsewhere || asset.Name.Space == facts.SinkTable {
			additions = append(additions, declared.Asset)
		}
	}
	return additions
}

// relation binds a RangeVar.
func (b *binder) relation(node tree.Node, how search, access facts.Access, optional bool) (slot, meaning) {
	found := b.find(node.Str(tree.Schemaname), node.Str(tree.Relname), how)
	span := b.nameSpan(node)
	if found.missing && !b.inHole(span) && b.inHole(b.tokens.Span(b.tokenOf(node))) { // a variable names only its schema
		found, optional = b.find("", node.Str(tree.Relname), how), true
		found.status = columns.Inferred
	}
	return b.mention(found, span, access, optional), found
}

// mention records a use of a relation, and says so if it is missing and not optional.
func (b *binder) mention(found meaning, span facts.Span, access facts.Access, optional bool) slot {
	at := b.asset(found.asset)
	if !found.missing {
		b.refer(at, span, access, found.status)
		return at
	}
	for _, rival := range found.rivals {
		b.refer(b.asset(rival), span, access, columns.Inferred)
	}
	if found.former != nil {
		b.refer(b.asset(found.former), span, access, columns.Unresolved)
	}
	b.refer(at, span, access, columns.Inferred)
	b.maySerial(found.asset.Name.Local, span)
	if local := found.asset.Name.Local; b.env.Populated(facts.Name{Space: facts.SinkTable, Local: local}) {
		b.gap(span, "a relation that is not defined, and may be a sink's", local)
	} else if b.env.Populated(facts.Name{Space: facts.Node, Local: local}) {
		b.gap(span, "a relation that is not defined, and may be a model as another target builds it", local, facts.ColumnsOf(local))
	}
	if b.inHole(span) {
		b.gap(span, "a relation that a variable names", facts.AnyName)
	} else if !optional {
		b.reportMissing(found, span)
	}
	return at
}

func (b *binder) reportMissing(found meaning, span facts.Span) {
	name := found.asset.Name
	switch {
	case len(found.rivals) > 1:
		b.report(span, facts.Warning, facts.UnresolvedRelation, "relation %q is ambiguous: the workspace defines it %d times, none nearer than the others", name.Local, len(found.rivals))
		b.gap(span, "a statement whose relation is ambiguous", lex.Words(b.tokens.Text)...)
	case found.former != nil:
		fate := "dropped"
		if now := found.former.Name; now.Local != name.Local || now.Schema != name.Schema && now.Space == facts.Relation {
			fate = "renamed to " + now.String()
		}
		if !b.mayBeMadeAtRunTime(name.Local) {
			b.report(span, facts.Warning, facts.UnresolvedRelation, "relation %q has been %s", name.Local, fate)
		}
	case madeByTools(name.Local), b.mayBeMadeAtRunTime(name.Local):
	case b.env.Populated(facts.Name{Schema: name.Schema, Local: plugin.Any}):
		b.report(span, facts.Warning, facts.UnresolvedRelation, "relation %q is not defined in the workspace", name.String())
	default:
		b.report(span, facts.Hint, facts.UnresolvedRelation, "relation %q is not defined in the workspace, nor is anything else in its schema", name.String())
	}
}

// madeByTools reports whether a relation comes from PostgreSQL, an extension or a migration tool.
func madeByTools(local string) bool {
	return strings.HasPrefix(local, "pg_") || strings.HasSuffix(local, "_seq") || slices.Contains([]string{
		"spatial_ref_sys", "geometry_columns", "geography_columns", "raster_columns",
		"schema_migrations", "__diesel_schema_migrations", "flyway_schema_history", "goose_db_version", "_prisma_migrations",
		"_sqlx_migrations", "gorp_migrations", "alembic_version", "ar_internal_metadata", "databasechangelog", "schema_version",
	}, local)
}

// typeNames holds the usual spelling of the types that the grammar rewrites.
var typeNames = map[string]string{
	"int2": "smallint", "int4": "integer", "int8": "bigint", "float4": "real", "float8": "double precision", "bool": "boolean", "bpchar": "char",
}

var usualTypeNames = slices.Collect(maps.Values(typeNames))

// typeText spells a TypeName.
func typeText(node tree.Node) string {
	schema, text := qualified(node.Get(tree.Names))
	if usual, rewritten := typeNames[text]; rewritten {
		text = usual
	} else if schema != "" && schema != "pg_catalog" {
		text = schema + "." + text
	}
	var modifiers []string
	for modifier := range node.Each(tree.Typmods) {
		if modifier.Kind() == tree.ColumnRef {
			modifiers = append(modifiers, modifier.Get(tree.Fields).Last().Text())
		} else if text != "interval" { // whose modifier is a bit mask
			modifiers = append(modifiers, strconv.Itoa(modifier.Get(tree.Ival).Int(tree.Ival)))
		}
	}
	if modifiers != nil {
		text += "(" + strings.Join(modifiers, ",") + ")"
	}
	if node.Has(tree.ArrayBounds) {
		text += "[]"
	}
	return text
}

func isBuiltinType(schema, local string) bool {
	return schema == "pg_catalog" || schema == "" && (builtin.IsType(local) || strings.HasSuffix(strings.TrimRight(local, "248"), "serial"))
}

// typeName binds a TypeName, and returns the workspace's type or table that it
// means, if any. An unknown type may come from an extension, so it is no problem.
func (b *binder) typeName(node tree.Node) *facts.Asset {
	schema, local := qualified(node.Get(tree.Names))
	if b.reaches(local) {
		b.suggestTypes(schema)
	}
	if parts := append([]string{""}, node.Get(tree.Names).Texts()...); node.Has(tree.PctType) && len(parts) > 2 {
		found := b.find(parts[len(parts)-3], schema, byIdentity)
		column, _ := found.asset.Column(local)
		b.mentionColumn(found, column, b.nameToken(node))
	}
	if local == "" || node.Has(tree.PctType) || isBuiltinType(schema, local) {
		return nil
	}
	found := b.find(schema, local, byIdentity)
	if found.former != nil {
		b.refer(b.asset(found.former), b.nameSpan(node), facts.Read, columns.Unresolved)
	}
	if !found.defined() {
		return nil
	}
	b.refer(b.assetOnce(found.asset), b.nameSpan(node), facts.Read, found.status)
	return found.asset
}

// mentionColumn records table.column, which ends at a token, as far as both are there.
func (b *binder) mentionColumn(table meaning, column facts.Column, token int) {
	if !table.defined() {
		return
	}
	owner := b.assetOnce(table.asset)
	if b.refer(owner, b.tokens.Span(token-2), facts.Mention, table.status); column.Name != "" {
		b.refer(b.column(owner, column.Key, column.Name), b.tokens.Span(token), facts.Mention, table.status)
	}
}

// assetOnce is asset for an outline, which must not displace a bound state.
func (b *binder) assetOnce(asset *facts.Asset) slot {
	if at, known := b.physical[columns.ID{Asset: asset.ID}]; known {
		return at
	}
	return b.asset(asset)
}

// namedInString binds a constant such as 'public.orders'::regclass.
func (b *binder) namedInString(constant tree.Node) {
	parts := append([]string{""}, splitNames(constantText(constant), ".")...)
	found := b.find(parts[len(parts)-2], parts[len(parts)-1], byIdentity)
	if span := b.tokens.Span(b.tokenOf(constant)); found.former != nil {
		b.refer(b.assetOnce(found.former), span, facts.Read, columns.Unresolved)
	} else if found.defined() {
		b.refer(b.assetOnce(found.asset), span, facts.Read, found.status)
	} else {
		b.maySerial(parts[len(parts)-1], span)
	}
}

// maySerial leaves a gap for a relation that is not defined, if it is named like table_column_seq.
func (b *binder) maySerial(local string, span facts.Span) {
	stem, serial := strings.CutSuffix(local, "_seq")
	gap := facts.Gap{Span: span, Reason: "the sequence of a serial column", Generated: true}
	for i := 0; serial && i < len(stem); i++ {
		if stem[i] == '_' { // either name may have underscores
			gap.Names = append(gap.Names, stem[:i], stem[i+1:])
		}
	}
	if gap.Names != nil {
		b.out.Gaps = append(b.out.Gaps, gap)
	}
}

// namesObjects reports whether an expression may name a function, type or sequence of the workspace.
func namesObjects(expression tree.Node) bool {
	for node := range expression.Descendants() {
		switch node.Kind() {
		case tree.FuncCall:
			_, local := qualified(node.Get(tree.Funcname))
			if _, known := builtin.LookUpFunction(local); !known || local == "nextval" {
				return true
			}
		case tree.TypeCast:
			if !isBuiltinType(qualified(node.Get(tree.TypeNameField).Get(tree.Names))) {
				return true
			}
		}
	}
	return false
}
