// Package pgsql gives PostgreSQL's SQL its meaning: it turns a parsed script
// into steps, and binds each one by PostgreSQL's own scoping rules.
package pgsql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// Options are what a file's name and place say about its statements.
type Options struct {
	Path string
	// Undo means that the whole file is the down part of a migration.
	Undo bool
	// Repeats means that the file is run again and again, and not once as a migration.
	Repeats bool
	// Teardown means that the file is named as one that removes everything.
	Teardown bool
	// Yields is set for a database's catalog, as for a plugin.Step.
	Yields uint8
	// Ignores are silenced throughout.
	Ignores []facts.Code
	// Start is the search path that the file starts with, and After the one that
	// each of its includes leaves. Where there is none, the path stays as it is.
	Start *SearchPath
	After map[int]SearchPath
	// Default is the path that RESET goes back to, or empty for PostgreSQL's.
	Default SearchPath
}

// Unit is a script cut into steps.
type Unit struct {
	Script *script.Script
	Steps  []plugin.Step
	// Defines and Alters say whether the script creates relations, and whether
	// it changes or drops any that it did not create.
	Defines, Alters bool
	// Includes are its \i commands, numbered from 1.
	Includes []Include
	// Leaves is the search path that it sets after its last include, if it does.
	Leaves *SearchPath
}

// Include is a psql command that runs another file.
type Include struct {
	File string
	// Beside means that File is relative to the including file, and not to where psql runs.
	Beside bool
	// Set is the search path that the script has set since its last include, if it has.
	Set *SearchPath
}

// job is what one step does with its node.
type job uint8

const (
	jobStatement job = iota // whatever the statement's kind calls for
	jobBroken
	jobConstraint
	jobPublished
	jobBody
	jobVariable // a psql variable that may hold SQL
)

// task is a step's binder. Equal tasks bind alike, so a new version of a file
// takes over the tasks that it shares with the old one.
type task struct {
	parsed *script.Parsed
	job    job
	// node is the statement, or the part of it that the step is about. For a
	// constraint, table is the name of its table and columnDef its column's definition.
	node, table, columnDef tree.Node
	searchPath             SearchPath
	// id is the identity of the asset that the step brings into being.
	id columns.AssetID
	// quiet means that whatever the step drops is meant to go with all its users.
	quiet bool
	// foreign means that the script does not itself create the relation that the step alters.
	foreign bool

	// fragment is the statement within a DO block that node is of, if it is in one.
	fragment *script.Fragment
	// stretch counts the DDL statements before the part of a DO block that the step binds.
	stretch int
	// conditional means that it may not run, and undone that it is in a down part.
	conditional, undone bool
	// uncertain means that it runs on a condition that the catalog does not decide.
	uncertain bool
	// reconnected means that the script has made relations, and then gone to another connection.
	reconnected bool
	// runsResult means that psql runs its rows as SQL.
	runsResult bool
	// guard is what a statement of a catalog is about. The step does nothing if the workspace defines that itself.
	guard facts.Name
}

// own returns the parse that the task's node is in.
func (t *task) own() *script.Parsed {
	if t.fragment != nil {
		return t.fragment.Parsed
	}
	return t.parsed
}

// SearchPath is a list of schemas, each ended by a NUL, so that it is comparable.
type SearchPath string

const (
	defaultSearchPath SearchPath = "public\x00"
	// reset stands for whatever the default is.
	reset SearchPath = "\x00"
)

// NewSearchPath keeps the schemas that can hold what a workspace defines.
func NewSearchPath(schemas []string) (path SearchPath) {
	for _, schema := range schemas {
		if schema != "" && schema != "$user" && schema != "pg_temp" && schema != "pg_catalog" {
			path += SearchPath(schema + "\x00")
		}
	}
	return path
}

// candidates returns the schemas in which a name is sought, given the one it was written with.
func (p SearchPath) candidates(written string) []string {
	if written != "" {
		return []string{written}
	}
	if p == "" || p == reset {
		p = defaultSearchPath
	}
	return strings.Split(string(p[:len(p)-1]), "\x00")
}

// home returns the schema in which a name is created.
func (p SearchPath) home(written string) string { return p.candidates(written)[0] }

// compiler walks a script from top to bottom, with the state that PostgreSQL's
// session would have.
type compiler struct {
	Unit
	options    Options
	reusable   map[task]*plugin.Step
	statement  script.Statement
	ignores    []facts.Code
	searchPath SearchPath
	// afterTransaction is the path that a SET LOCAL gives way to. With no BEGIN in sight, a migration tool has begun the transaction.
	afterTransaction *SearchPath
	// created counts how often each name has been created so far.
	created map[facts.Name]int
	// savepoints holds where the open transaction and each of its savepoints began.
	savepoints []savepoint
	// lastCreated holds, for each schema, the index of the last statement that creates it.
	lastCreated map[string]int
	index       int
	// parsed is the current statement with the psql variables that are known put in.
	parsed                                      *script.Parsed
	variables                                   map[string]string
	fragment                                    *script.Fragment
	conditional, uncertain, undone, reconnected bool
	// branches counts the \if commands that are open.
	branches int
}

type savepoint struct {
	name       string
	step       int
	searchPath SearchPath
}

// Compile cuts a script into steps. previous may be nil.
func Compile(parsed *script.Script, options Options, previous *Unit) *Unit {
	c := compiler{
		Script: parsed, options: options,
		reusable: map[task]*plugin.Step{}, created: map[facts.Name]int{}, lastCreated: map[string]int{}, variables: map[string]string{},
	}
	if c.searchPath = cmp.Or(options.Default, defaultSearchPath); options.Start != nil {
		c.searchPath = *options.Start
	}
	if previous != nil {
		for i := range previous.Steps {
			c.reusable[*previous.Steps[i].Binder.(*task)] = &previous.Steps[i]
		}
	}
	for i, statement := range parsed.Statements {
		root := rootOf(statement.Parsed)
		if root.Kind() == tree.CreateSchemaStmt {
			c.lastCreated[root.Str(tree.Schemaname)] = i
		}
		c.options.Teardown = c.options.Teardown && (root.Kind() == tree.DropStmt || root.Kind() == tree.VariableSetStmt || root.Kind() == tree.TransactionStmt)
	}
	down := -1
	for c.index, c.statement = range parsed.Statements {
		if down < 0 && (options.Undo || parsed.StartsDown(c.index)) {
			down = len(c.Steps)
		}
		c.ignores, c.parsed = append(parsed.Ignores(c.index), options.Ignores...), parsed.Substituted(c.index, c.variables)
		c.undone, c.conditional = down >= 0, c.branches > 0
		if c.parsed.Problem != nil {
			c.broken()
		}
		if c.parsed.Tree != nil {
			c.compile(c.parsed.Tree.Root())
		}
		if words := parsed.Command(c.index); words != nil {
			c.command(words)
		}
	}
	if down >= 0 {
		c.forget(down)
	}
	unit := c.Unit
	unit.Steps = slices.Clone(c.Steps)
	return &unit
}

func (c *compiler) setSearchPath(path SearchPath) {
	if path == reset {
		path = cmp.Or(c.options.Default, defaultSearchPath)
	}
	c.searchPath, c.Leaves = path, &path
}

// command carries out a psql command.
func (c *compiler) command(words []string) {
	switch words = append(words, "", ""); words[0] {
	case "set":
		if c.variables[words[1]] = words[2]; strings.ContainsAny(words[2], " \t") || len(words) > 5 {
			c.add(task{job: jobVariable}, plugin.Read, nil)
		}
	case "c", "connect":
		c.setSearchPath(reset)
		c.reconnected = len(c.created) > 0
	case "if":
		c.branches++
	case "endif":
		c.branches = max(c.branches-1, 0)
	default:
		c.Includes = append(c.Includes, Include{words[1], words[0] == "ir" || words[0] == "include_relative", c.Leaves})
		c.add(task{job: jobBroken}, plugin.Read, nil)
		c.Steps[len(c.Steps)-1].Include, c.Leaves = len(c.Includes), nil
		if path, known := c.options.After[len(c.Includes)]; known {
			c.searchPath = path
		}
	}
}

func rootOf(parsed *script.Parsed) tree.Node {
	if parsed.Tree == nil {
		return tree.Node{}
	}
	return parsed.Tree.Root()
}

// add appends a step. declare is called only for a task that is new.
func (c *compiler) add(t task, phase plugin.Phase, declare func(*task) []plugin.Declaration) {
	t.parsed, t.searchPath, t.fragment, t.conditional = c.parsed, c.searchPath, c.fragment, c.conditional
	t.uncertain, t.reconnected = c.uncertain && c.conditional, c.reconnected
	step := plugin.Step{Span: c.statement.Span, Phase: phase, Ignores: c.ignores, Repeats: c.options.Repeats, Yields: c.options.Yields}
	if c.options.Yields > 0 {
		t.guard = c.subject()
	}
	if old := c.reusable[t]; old != nil {
		step.Binder, step.Declares = old.Binder, old.Declares
	} else {
		binder := new(t)
		if step.Binder = binder; declare != nil {
			step.Declares = declare(binder)
		}
	}
	c.Steps = append(c.Steps, step)
}

// identity returns a new asset's ID: its file, its first name, and how often
// the file has used that name before.
func (c *compiler) identity(name facts.Name) columns.AssetID {
	c.created[name]++
	return Identity(c.options.Path, name, c.created[name])
}

// Identity returns the ID of what a file makes under a name, the count-th time that it uses that name.
func Identity(path string, name facts.Name, count int) columns.AssetID {
	return columns.AssetID(path + "\x00" + strconv.Itoa(int(name.Space)) + name.Schema + "\x00" + name.Local + "\x00" + strconv.Itoa(count))
}

// forget makes the effects of the steps from first on end here.
func (c *compiler) forget(first int) {
	for i := first; i < len(c.Steps); i++ {
		if c.Steps[i].Until == 0 {
			c.Steps[i].Until = len(c.Steps)
		}
	}
}

func (c *compiler) transaction(node tree.Node) {
	name := node.Str(tree.SavepointName)
	last := len(c.savepoints) - 1
	for last > 0 && c.savepoints[last].name != name {
		last--
	}
	switch kind := node.Str(tree.KindField); {
	case kind == "TRANS_STMT_SAVEPOINT", last < 0 && (kind == "TRANS_STMT_BEGIN" || kind == "TRANS_STMT_START"):
		c.savepoints = append(c.savepoints, savepoint{name, len(c.Steps), c.searchPath})
	case last < 0 || kind == "TRANS_STMT_BEGIN" || kind == "TRANS_STMT_START":
	case kind == "TRANS_STMT_ROLLBACK_TO":
		c.forget(c.savepoints[last].step)
		c.searchPath, c.savepoints = c.savepoints[last].searchPath, c.savepoints[:last+1]
	case kind == "TRANS_STMT_RELEASE":
		c.savepoints = c.savepoints[:max(last, 1)]
	default:
		if c.afterTransaction != nil {
			c.setSearchPath(*c.afterTransaction)
			c.afterTransaction = nil
		}
		if kind == "TRANS_STMT_ROLLBACK" {
			c.forget(c.savepoints[0].step)
			c.searchPath = c.savepoints[0].searchPath
		}
		if c.savepoints = nil; node.Has(tree.Chain) {
			c.savepoints = []savepoint{{"", len(c.Steps), c.searchPath}}
		}
	}
}

// searchPathSetBy returns the path that a SET, RESET or set_config call leaves.
func searchPathSetBy(node tree.Node) (SearchPath, bool) {
	if node.Kind() == tree.VariableSetStmt {
		switch kind := node.Str(tree.KindField); {
		case kind == "VAR_RESET_ALL":
			return reset, true
		case node.Str(tree.Name) != "search_path" || kind == "VAR_SET_CURRENT":
			return "", false
		case kind != "VAR_SET_VALUE":
			return reset, true
		}
		var schemas []string
		for argument := range node.Each(tree.Args) {
			schemas = append(schemas, constantText(argument))
		}
		return NewSearchPath(schemas), true
	}
	call := node.Get(tree.TargetList).First().Get(tree.Val)
	arguments := call.Get(tree.Args)
	if call.Get(tree.Funcname).Last().Text() != "set_config" || constantText(arguments.At(0)) != "search_path" || arguments.At(1).Kind() != tree.AConst {
		return "", false
	}
	return NewSearchPath(splitNames(constantText(arguments.At(1)), ",")), true
}

func constantText(node tree.Node) string { return node.Get(tree.Sval).Str(tree.Sval) }
