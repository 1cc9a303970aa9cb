package dynamic

import (
	"maps"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// Flow is one statement's reading of a relation to write another.
type Flow struct {
	// Operation is INSERT, UPDATE, DELETE, MERGE or CREATE.
	Operation      string
	Source, Target Name
	// At is the first word of the instruction that runs it.
	At facts.Span
}

// Name is a relation as dynamic SQL writes it.
type Name struct {
	// Schema is empty if none is written, and AnySchema if it is known only at run time.
	Schema, Local string
	// Pieces spell Local.
	Pieces []Piece
}

// AnySchema is no schema's name.
const AnySchema = "\x00"

// finder looks at one statement of the SQL that is run.
type finder struct {
	sql    text
	start  int
	tokens lex.Tokens
}

// commonTables maps the name of each CTE in scope to the relations that it reads.
type commonTables map[string][]Name

func flowsOf(sql text, at facts.Span) (flows []Flow) {
	sql = withAssignments(sql)
	whole := sql.String()
	for _, statement := range script.Parse(whole, nil).Statements {
		if statement.Tree == nil {
			continue
		}
		f := finder{sql: sql, start: int(statement.Span.Start)}
		f.tokens.Reset(statement.Span.Of(whole))
		f.reads(statement.Tree.Root(), nil, func(operation string, target Name, sources []Name) {
			for _, source := range sources {
				flows = append(flows, Flow{operation, source, target, at})
			}
		})
	}
	return flows
}

// withAssignments lets a hole stand for the whole SET list of an UPDATE, which no one word can.
func withAssignments(sql text) text {
	var tokens lex.Tokens
	tokens.Reset(sql.String())
	for i := tokens.Len() - 3; i >= 0; i-- {
		if end := int(tokens.At(i + 2).End); tokens.Is(i, "set") && tokens.Is(i+2, holeName) && !tokens.Is(i+3, "=") {
			sql = slices.Concat(sql.slice(0, end), plain(" = NULL"), sql.slice(end, sql.size()))
		}
	}
	return sql
}

// writer returns the operation and the relation of a statement that writes.
func writer(node tree.Node) (operation string, relation tree.Node) {
	switch node.Kind() {
	case tree.InsertStmt:
		return "INSERT", node.Get(tree.Relation)
	case tree.UpdateStmt:
		return "UPDATE", node.Get(tree.Relation)
	case tree.DeleteStmt:
		return "DELETE", node.Get(tree.Relation)
	case tree.MergeStmt:
		return "MERGE", node.Get(tree.Relation)
	case tree.CreateTableAsStmt:
		return "CREATE", node.Get(tree.Into).Get(tree.Rel)
	case tree.ViewStmt:
		return "CREATE", node.Get(tree.View)
	default:
		return "", tree.Node{}
	}
}

// reads returns the relations that the rows of a node come from, and tells wrote of each write within it.
func (f *finder) reads(node tree.Node, scope commonTables, wrote func(operation string, target Name, sources []Name)) (sources []Name) {
	switch node.Kind() {
	case tree.RangeVar:
		if behind, common := scope[node.Str(tree.Relname)]; common && !node.Has(tree.Schemaname) {
			return behind
		}
		return f.name(node)
	case tree.ExplainStmt, tree.PrepareStmt, tree.RuleStmt, tree.CreateFunctionStmt: // which do not run what they hold
		return nil
	}
	if with := node.Get(tree.WithClause); with.Exists() {
		outer := scope
		scope = commonTables{}
		maps.Copy(scope, outer)
		for table := range with.Each(tree.Ctes) {
			if with.Has(tree.Recursive) {
				scope[table.Str(tree.Ctename)] = nil
			}
		}
		for table := range with.Each(tree.Ctes) {
			scope[table.Str(tree.Ctename)] = f.reads(table.Get(tree.Ctequery), scope, wrote)
		}
	}
	for child := range node.Children() {
		if child.Is(tree.WithClause) || child.Is(tree.LockingClauseField) {
			continue
		}
		for _, source := range f.reads(child, scope, wrote) {
			if !slices.ContainsFunc(sources, source.equal) {
				sources = append(sources, source)
			}
		}
	}
	if operation, relation := writer(node); operation != "" {
		for _, target := range f.name(relation) {
			wrote(operation, target, sources)
			sources = append(sources, target) // for RETURNING
		}
	}
	return sources
}

func (n Name) equal(other Name) bool {
	return n.Schema == other.Schema && n.Local == other.Local && slices.Equal(n.Pieces, other.Pieces)
}

// name returns a relation's name, unless a part of that is unknown.
func (f *finder) name(relation tree.Node) []Name {
	name := Name{Schema: relation.Str(tree.Schemaname), Local: relation.Str(tree.Relname)}
	if strings.Contains(name.Schema, holeName) {
		name.Schema = AnySchema
	}
	for i := f.tokens.Index(relation.Location()); i < f.tokens.Len() && !strings.Contains(name.Local, holeName); i++ {
		if span := f.tokens.Span(i); f.tokens.Spells(i, name.Local) && !f.tokens.Is(i+1, ".") {
			name.Pieces = f.sql.slice(f.start+int(span.Start), f.start+int(span.End))
			return []Name{name}
		}
	}
	return nil
}
