package pgsql

import (
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// The kinds of asset that only SQL has.
const (
	kindSequence  facts.Kind = "sequence"
	kindType      facts.Kind = "type"
	kindFunction  facts.Kind = "function"
	kindProcedure facts.Kind = "procedure"
	kindAggregate facts.Kind = "aggregate"
	// kindContainer is a schema or publication, which exists only as something that assets hold.
	kindContainer facts.Kind = "container"
)

// compile adds the steps of one statement.
func (c *compiler) compile(node tree.Node) {
	if path, sets := searchPathSetBy(node); sets {
		local := node.Has(tree.IsLocal) || node.Get(tree.TargetList).First().Get(tree.Val).Get(tree.Args).At(2).Get(tree.Boolval).Has(tree.Boolval)
		if !local {
			c.afterTransaction = nil
		} else if c.afterTransaction == nil {
			c.afterTransaction = new(c.searchPath)
		}
		c.setSearchPath(path)
	}
	switch node.Kind() {
	case tree.TransactionStmt:
		c.transaction(node)
	case tree.VariableSetStmt:
	case tree.CreateSchemaStmt:
		c.schemaElements(node)
	case tree.AlterTableStmt:
		c.alterTable(node)
	case tree.RenameStmt, tree.AlterObjectSchemaStmt:
		c.rename(node)
	case tree.DropStmt:
		c.drop(node)
	case tree.IndexStmt, tree.CreateTrigStmt, tree.CreatePolicyStmt, tree.RuleStmt, tree.CreateStatsStmt:
		c.add(task{node: node, id: c.identity(facts.Name{Space: facts.Part, Local: partName(node)})}, plugin.Define, declarePart)
	case tree.AlterPolicyStmt, tree.AlterSeqStmt:
		c.add(task{node: node}, plugin.Alter, nil)
	case tree.CreateFunctionStmt, tree.DefineStmt:
		c.routine(node)
	case tree.CreatePublicationStmt, tree.AlterPublicationStmt:
		c.publication(node)
	case tree.AlterFunctionStmt:
		phase := plugin.Read
		if _, sets := pathAlteredBy(node); sets {
			phase = plugin.Alter
		}
		c.add(task{node: node}, phase, nil)
	case tree.DoStmt:
		c.doBlock(node)
	default:
		if created := createdBy(node, c.searchPath); created.kind != "" {
			c.create(node, created)
		} else {
			c.add(task{node: node, runsResult: c.fragment == nil && c.Script.RunsItsResult(c.index)}, plugin.Read, func(t *task) []plugin.Declaration {
				if !t.runsResult {
					return nil
				}
				return runtimeNames(template(node.Get(tree.TargetList).First().Get(tree.Val)))
			})
		}
	}
}

// doBlock makes a step of each DDL statement in the block, and of each stretch of code between them.
func (c *compiler) doBlock(node tree.Node) {
	stretch, conditional := 0, c.conditional
	// A test of the catalog, or a handler, is there to make a change that is meant in any case.
	uncertain := c.parsed.Body != nil && hasTests(c.parsed.Body) && !asksCatalog.MatchString(c.statement.Span.Of(c.Script.Text))
	c.add(task{job: jobBody, node: node, undone: c.undone}, plugin.Read, func(t *task) []plugin.Declaration {
		return declareRuntimeNames(t.parsed.Body, uncertain)
	})
	if c.parsed.Body == nil {
		return
	}
	c.uncertain = uncertain
	defer func() { c.uncertain = false }()
	codeFollows := false
	flush := func() {
		if codeFollows && stretch > 0 {
			c.add(task{job: jobBody, node: node, stretch: stretch, undone: c.undone}, plugin.Read, nil)
		}
		codeFollows = false
	}
	c.parsed.Body.Each(func(instruction *script.Instruction, guarded bool) {
		statements := instruction.Statements()
		codeFollows = codeFollows || len(statements) == 0
		for _, fragment := range statements {
			if !isDDL(fragment) {
				codeFollows = true
				continue
			}
			flush()
			c.fragment, c.conditional = fragment, conditional || guarded
			c.compile(fragment.Tree.Root())
			c.fragment, c.conditional, codeFollows = nil, conditional, guarded // the test of a later arm may come next
			stretch++
		}
	})
	flush()
}

func hasTests(body *script.Body) (tests bool) {
	body.Each(func(instruction *script.Instruction, _ bool) { tests = tests || instruction.Op == script.OpChoose })
	return tests
}

// creation is the relation or type that a statement makes.
type creation struct {
	name facts.Name
	kind facts.Kind
	// at is the RangeVar that names it, if there is one.
	at tree.Node
}

func createdBy(node tree.Node, path SearchPath) creation {
	named := func(at tree.Node, kind facts.Kind) creation {
		name := facts.Name{Schema: path.home(at.Str(tree.Schemaname)), Local: at.Str(tree.Relname)}
		if at.Str(tree.Relpersistence) == "t" || name.Schema == "pg_temp" {
			name = temporary(name.Local)
		}
		return creation{name, kind, at}
	}
	switch node.Kind() {
	case tree.CreateStmt, tree.CreateForeignTableStmt:
		return named(tableDefinition(node).Get(tree.Relation), facts.Table)
	case tree.ViewStmt:
		return named(node.Get(tree.View), facts.View)
	case tree.CreateTableAsStmt:
		if node.Str(tree.Objtype) == "OBJECT_MATVIEW" {
			return named(node.Get(tree.Into).Get(tree.Rel), facts.MaterializedView)
		}
		return named(node.Get(tree.Into).Get(tree.Rel), facts.Table)
	case tree.SelectStmt:
		if into := intoClause(node); into.Exists() {
			return named(into.Get(tree.Rel), facts.Table)
		}
	case tree.CreateSeqStmt:
		return named(node.Get(tree.Sequence), kindSequence)
	case tree.CompositeTypeStmt:
		return named(node.Get(tree.Typevar), kindType)
	case tree.CreateEnumStmt, tree.CreateRangeStmt, tree.CreateDomainStmt:
		names := node.Get(tree.TypeNameField)
		if node.Kind() == tree.CreateDomainStmt {
			names = node.Get(tree.Domainname)
		}
		schema, local := qualified(names)
		return creation{name: facts.Name{Schema: path.home(schema), Local: local}, kind: kindType}
	}
	return creation{}
}

func temporary(local string) facts.Name {
	return facts.Name{Space: facts.Temporary, Schema: "pg_temp", Local: local}
}

func tableDefinition(node tree.Node) tree.Node {
	if node.Kind() == tree.CreateForeignTableStmt {
		return node.Get(tree.Base)
	}
	return node
}

// intoClause finds the INTO of a SELECT, which a set operation keeps in its first arm.
func intoClause(node tree.Node) tree.Node {
	for node.Has(tree.Larg) {
		node = node.Get(tree.Larg)
	}
	return node.Get(tree.IntoClause)
}

func (c *compiler) create(node tree.Node, created creation) {
	c.Defines = c.Defines || created.name.Space == facts.Relation
	phase := plugin.Define
	if node.Has(tree.Replace) && c.created[created.name] > 0 {
		phase = plugin.Alter
	}
	c.add(task{node: node, id: c.identity(created.name)}, phase, func(t *task) []plugin.Declaration {
		outline := &facts.Asset{ID: t.id, Name: created.name, Kind: created.kind, Open: created.kind != kindType}
		if definition := tableDefinition(node); node.Kind() == tree.CreateStmt || node.Kind() == tree.CreateForeignTableStmt {
			outline.Open = definition.Has(tree.InhRelations) || definition.Has(tree.OfTypename)
			for element := range definition.Each(tree.TableElts) {
				outline.Open = outline.Open || element.Kind() == tree.TableLikeClause
			}
			outline.Columns = declaredColumns(definition.Get(tree.TableElts))
		} else if node.Kind() == tree.CompositeTypeStmt {
			outline.Columns = declaredColumns(node.Get(tree.Coldeflist))
		}
		return declaration(outline)
	})
	for element := range tableDefinition(node).Each(tree.TableElts) {
		c.constraints(created.at, element)
	}
}

func declaration(outline *facts.Asset) []plugin.Declaration {
	if outline.Name.Space == facts.Temporary {
		return nil
	}
	return []plugin.Declaration{{Name: outline.Name, Outline: outline}}
}

func declaredColumns(elements tree.Node) (declared []facts.Column) {
	primary := map[string]bool{}
	for element := range elements.Children() {
		if element.Kind() == tree.ColumnDef {
			declared = append(declared, declaredColumn(element))
		} else if element.Str(tree.Contype) == "CONSTR_PRIMARY" {
			for key := range element.Each(tree.Keys) {
				primary[key.Text()] = true
			}
		}
	}
	for i := range declared {
		declared[i].Primary = declared[i].Primary || primary[declared[i].Name]
	}
	return declared
}

func declaredColumn(definition tree.Node) facts.Column {
	name := definition.Str(tree.Colname)
	column := facts.Column{Key: columns.Key(name), Name: name, Type: typeText(definition.Get(tree.TypeNameField))}
	for constraint := range definition.Each(tree.Constraints) {
		column.Primary = column.Primary || constraint.Str(tree.Contype) == "CONSTR_PRIMARY"
	}
	return column
}

// constraints adds a step for each constraint in a column or table constraint
// that can depend on something. Apart from their table's own step, they cannot
// put two tables that refer to each other into a cycle.
func (c *compiler) constraints(table, element tree.Node) {
	add := func(constraint, column tree.Node) {
		if constraintKinds[constraint.Str(tree.Contype)].kind != "" && (constraint.Str(tree.Contype) != "CONSTR_DEFAULT" || namesObjects(constraint)) {
			id := c.identity(facts.Name{Space: facts.Part, Schema: table.Str(tree.Relname), Local: constraint.Str(tree.Conname)})
			c.add(task{job: jobConstraint, node: constraint, table: table, columnDef: column, id: id}, plugin.Define, nil)
		}
	}
	if element.Kind() == tree.Constraint {
		add(element, tree.Node{})
	}
	for constraint := range element.Each(tree.Constraints) {
		add(constraint, element)
	}
}

// schemaElements compiles the objects inside CREATE SCHEMA in the order in which PostgreSQL makes them.
func (c *compiler) schemaElements(node tree.Node) {
	schema := node.Str(tree.Schemaname)
	if schema == "" {
		schema = node.Get(tree.Authrole).Str(tree.Rolename)
	}
	outer := c.searchPath
	c.searchPath = NewSearchPath([]string{schema}) + outer
	for _, kind := range []tree.Kind{tree.CreateSeqStmt, tree.CreateStmt, tree.ViewStmt, tree.IndexStmt, tree.CreateTrigStmt} {
		for element := range node.Each(tree.SchemaElts) {
			if element.Kind() == kind {
				c.compile(element)
			}
		}
	}
	c.searchPath = outer
}

// owns reports whether the script has so far created a relation that the name can mean.
func (c *compiler) owns(schema, local string) bool {
	for _, candidate := range c.searchPath.candidates(schema) {
		if c.created[facts.Name{Schema: candidate, Local: local}] > 0 {
			return true
		}
	}
	return c.created[temporary(local)] > 0
}

// additions declares what a script adds to a relation of another file.
func (t *task) additions(schema, local string, added *facts.Asset) (declarations []plugin.Declaration) {
	if !t.foreign || len(added.Columns) == 0 && len(added.Former) == 0 && !added.Open {
		return nil
	}
	for _, candidate := range t.searchPath.candidates(schema) {
		declarations = append(declarations, plugin.Declaration{Name: facts.Name{Space: facts.Addition, Schema: candidate, Local: local}, Outline: added})
	}
	return declarations
}

func (c *compiler) alterTable(node tree.Node) {
	table := node.Get(tree.Relation)
	schema, local := table.Str(tree.Schemaname), table.Str(tree.Relname)
	phase, foreign := plugin.Read, !c.owns(schema, local)
	for command := range node.Each(tree.Cmds) {
		if _, alters := alterations[command.Str(tree.Subtype)]; alters {
			phase, c.Alters = plugin.Alter, c.Alters || foreign
		}
	}
	c.add(task{node: node, foreign: foreign}, phase, func(t *task) []plugin.Declaration {
		added := &facts.Asset{}
		for command := range node.Each(tree.Cmds) {
			if command.Str(tree.Subtype) == "AT_AddColumn" {
				added.Columns = append(added.Columns, declaredColumn(command.Get(tree.Def)))
			}
		}
		return t.additions(schema, local, added)
	})
	for command := range node.Each(tree.Cmds) {
		if subtype, definition := command.Str(tree.Subtype), command.Get(tree.Def); subtype == "AT_AddColumn" || subtype == "AT_AddConstraint" {
			c.constraints(table, definition)
		} else if subtype == "AT_ColumnDefault" && namesObjects(definition) {
			id := c.identity(facts.Name{Space: facts.Part, Schema: local})
			c.add(task{job: jobConstraint, node: command, table: table, id: id}, plugin.Define, nil)
		}
	}
}

func (c *compiler) rename(node tree.Node) {
	object := objectOf(node)
	if object.class == classOther {
		c.add(task{node: node}, plugin.Read, nil)
		return
	}
	t := task{node: node, foreign: !c.owns(object.schema, object.local)}
	c.Alters = c.Alters || t.foreign
	var names []facts.Name
	if object.class == classRelation || object.class == classRoutine {
		for _, schema := range c.searchPath.candidates(object.schema) {
			names = append(names, renamed(node, facts.Name{Space: object.space(), Schema: schema, Local: object.local}))
		}
		t.id = c.identity(names[0])
	}
	c.add(t, plugin.Alter, func(t *task) (declarations []plugin.Declaration) {
		if object.class == classColumn {
			alias := facts.Column{Key: columns.Key(node.Str(tree.Subname)), Name: node.Str(tree.Newname)}
			return t.additions(object.schema, object.local, &facts.Asset{Former: []facts.Column{alias}})
		}
		for _, name := range names {
			if name.Space == facts.Routine {
				declarations = append(declarations, declareRoutine(&facts.Asset{ID: t.id, Name: overloadName(name, object.signature), Kind: kindFunction, Open: true})...)
			} else {
				declarations = append(declarations, declaration(&facts.Asset{ID: t.id, Name: name, Kind: facts.Table, Open: true})...)
			}
		}
		return declarations
	})
}

func (c *compiler) drop(node tree.Node) {
	quiet := c.options.Teardown
	for item := range node.Each(tree.Objects) {
		object := droppedObject(node, item)
		if object.class == classSchema {
			quiet = quiet || c.lastCreated[object.local] > c.index
		}
		c.Alters = c.Alters || object.class == classRelation && !node.Has(tree.MissingOk) && !c.owns(object.schema, object.local)
	}
	c.add(task{node: node, quiet: quiet}, plugin.Alter, nil)
}

// broken adds the step of a statement that has a problem. A half-typed CREATE
// still declares its name and a half-typed ALTER may add anything, so that
// neither makes errors elsewhere.
func (c *compiler) broken() {
	if c.parsed.Tree != nil {
		c.add(task{job: jobBroken}, plugin.Read, nil)
		return
	}
	text := c.statement.Span.Of(c.Script.Text)
	tokens := lex.Borrow(text[:min(len(text), brokenHeadBytes)])
	defer tokens.Return()
	head := readBrokenHead(tokens, c.searchPath)
	switch {
	case head.kind != "":
		c.Defines = true
		c.add(task{job: jobBroken, id: c.identity(head.name)}, plugin.Define, func(t *task) []plugin.Declaration {
			return declaration(&facts.Asset{ID: t.id, Name: head.name, Kind: head.kind, Open: true})
		})
	case head.alters:
		t := task{job: jobBroken, foreign: !c.owns(head.schema, head.name.Local)}
		c.Alters = c.Alters || t.foreign
		c.add(t, plugin.Alter, func(t *task) []plugin.Declaration {
			return t.additions(head.schema, head.name.Local, &facts.Asset{Open: true})
		})
	default:
		c.add(task{job: jobBroken}, plugin.Read, nil)
	}
}
