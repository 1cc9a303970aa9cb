package script

import (
	"sort"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// Body is the code of a function or DO block. Its spans count from the start of
// the statement that holds it.
type Body struct {
	// Procedural tells PL/pgSQL from a plain list of SQL statements.
	Procedural bool
	Steps      []*Instruction
	// Conflict is the argument of #variable_conflict.
	Conflict string
	// Problem says why the rest of the body could not be read.
	Problem *Problem
}

// Fragment is a statement, or an expression with SELECT put before it.
type Fragment struct {
	*Parsed
	SQL string
	// Place maps an offset in SQL to one in the enclosing statement.
	Place func(int32) int32
}

// Span returns the whole fragment's place in the enclosing statement.
func (f *Fragment) Span() facts.Span {
	return facts.Span{Start: f.Place(0), End: f.Place(int32(len(f.SQL)))}
}

// Op is the sort of an instruction.
type Op uint8

// The ops. What has no bearing on names or values, such as COMMIT, is left out.
const (
	OpBlock    Op = iota // Variables, then Steps, with Arms as its handlers
	OpChoose             // IF or CASE over Arms; one with no Test is the ELSE
	OpLoop               // Steps, after filling Targets from Query, Values, Cursor or Dynamic if it has Targets
	OpAssign             // Targets from Values; from something known only at run time if there are none
	OpRun                // Query, Dynamic or Cursor, perhaps INTO Targets
	OpOpen               // Cursor, for Query or Dynamic
	OpEvaluate           // Values, for their side effects
	OpReturn             // RETURN or RETURN NEXT, with a Value or without; RETURN QUERY, with Query or Dynamic
)

// Instruction is one statement of PL/pgSQL.
type Instruction struct {
	Op        Op
	Span      facts.Span // of its first word
	Label     string
	Variables []Variable
	Steps     []*Instruction
	Arms      []Arm
	Targets   []Dotted
	Cursor    Dotted
	Query     *Fragment
	Dynamic   *Dynamic
	// Values are what an assignment, a loop or a RETURN takes. Others are all its further expressions.
	Values, Others []*Fragment
	// Ends means that nothing after it in its block runs.
	Ends bool
	// Declares means that a loop's target is a new variable.
	Declares bool
}

// Arm is one way through an IF or CASE, or an exception handler.
type Arm struct {
	Test  *Fragment
	Steps []*Instruction
}

// Name is an identifier and its place.
type Name struct {
	Text string
	Span facts.Span
}

// Dotted is a name in parts.
type Dotted []Name

// Variable is a declaration.
type Variable struct {
	Name
	// Type is the type's name, or for ALIAS FOR the other variable's. Suffix is
	// "type" or "rowtype" after a %, "[" for an array, "alias" or "cursor".
	Type    Dotted
	Suffix  string
	Initial *Fragment // a cursor's query
	// Parameters are a cursor's.
	Parameters []Name
}

// Dynamic is the argument of an EXECUTE.
type Dynamic struct {
	Text *Fragment
	// Constant holds the statements, if Text is a single string.
	Constant []*Fragment
	Using    []*Fragment
}

// parser parses one piece of a body's SQL, or takes it from the cache.
type parser func(sql string, tokens int) *Parsed

// code is text within a statement, as it reads with its quoting taken off.
type code struct {
	text  string
	place func(int32) int32
	parse parser
}

// Language returns the language of a function or DO block, and its code if that is in a string.
func Language(statement tree.Node) (language string, definition tree.Node) {
	options := statement.Get(tree.Options)
	if statement.Kind() == tree.DoStmt {
		language, options = "plpgsql", statement.Get(tree.Args)
	}
	for option := range options.Children() {
		switch option.Str(tree.Defname) {
		case "language":
			language = strings.ToLower(option.Str(tree.Arg))
		case "as":
			definition = option
		}
	}
	return language, definition
}

func (p *Parsed) readBody(statement string, parse parser) {
	if p.Tree == nil {
		return
	}
	root := p.Tree.Root()
	if root.Kind() != tree.CreateFunctionStmt && root.Kind() != tree.DoStmt {
		return
	}
	language, definition := Language(root)
	if !definition.Exists() || language != "sql" && language != "plpgsql" {
		return
	}
	whole := code{statement, func(at int32) int32 { return at }, func(sql string, tokens int) *Parsed {
		inner := parse(sql, tokens)
		if p.nested = append(p.nested, inner); root.Kind() == tree.DoStmt && inner.Tree != nil && inner.Tree.Root().Kind() == tree.CreateFunctionStmt {
			inner.readBody(sql, parse)
		}
		return inner
	}}
	literal := lex.Next(statement, int(max(definition.Location(), 0)))
	if literal.Kind == lex.Word {
		literal = lex.Next(statement, int(literal.End))
	}
	if literal.Kind != lex.String && literal.Kind != lex.DollarString { // a psql variable
		return
	}
	inner := whole.unquote(literal, definition.Str(tree.Arg)+definition.Get(tree.Arg).First().Text())
	if language == "plpgsql" {
		p.Body = walkProcedural(inner)
		return
	}
	p.Body = &Body{}
	for _, fragment := range inner.statements() {
		p.Body.Steps = append(p.Body.Steps, &Instruction{Op: OpRun, Span: fragment.Span(), Query: fragment})
	}
}

// unquote returns the inside of a string token, whose value the parser has worked out.
func (c code) unquote(literal lex.Token, value string) code {
	raw := c.text[literal.Start:literal.End]
	start := int32(strings.IndexByte(raw, '\'') + 1)
	// shifts holds each offset in value at which the two have drifted one more byte apart.
	var shifts []int32
	if literal.Kind == lex.DollarString {
		start = int32(strings.IndexByte(raw[1:], '$') + 2)
	} else {
		for at := int(start); at+1 < len(raw)-1; at++ {
			if raw[at] == '\'' && raw[at+1] == '\'' || raw[at] == '\\' && raw[0]|0x20 == 'e' {
				shifts = append(shifts, int32(at)-start-int32(len(shifts))+1)
				at++
			}
		}
	}
	return code{value, func(at int32) int32 {
		drift := sort.Search(len(shifts), func(i int) bool { return shifts[i] > at })
		return c.place(min(literal.Start+start+at+int32(drift), literal.End))
	}, c.parse}
}

func (c code) statements() (fragments []*Fragment) {
	splitter := lex.Splitter{Text: c.text}
	for piece, more := splitter.Next(); more; piece, more = splitter.Next() {
		fragments = append(fragments, c.fragment("", piece.Span.Of(c.text), piece.Span.Start, piece.Tokens))
	}
	return fragments
}

// fragment parses sql, which stands at start, with prefix before it.
func (c code) fragment(prefix, sql string, start int32, tokens int) *Fragment {
	skipped := int32(len(prefix))
	return &Fragment{c.parse(prefix+sql, tokens+1), prefix + sql, func(at int32) int32 { return c.place(start + max(at-skipped, 0)) }}
}

func (c code) span(within facts.Span) facts.Span {
	return facts.Span{Start: c.place(within.Start), End: c.place(within.End)}
}

// Each calls visit for every instruction, in the order of the text. guarded says
// that the instruction runs only if a test allows it, or that its errors are caught.
func (b *Body) Each(visit func(instruction *Instruction, guarded bool)) { each(b.Steps, false, visit) }

func each(steps []*Instruction, guarded bool, visit func(*Instruction, bool)) {
	for _, instruction := range steps {
		visit(instruction, guarded)
		each(instruction.Steps, guarded || instruction.Op == OpLoop || len(instruction.Arms) > 0, visit)
		for _, arm := range instruction.Arms {
			each(arm.Steps, true, visit)
		}
	}
}

// Statements returns the SQL that an instruction runs, if that is known.
func (i *Instruction) Statements() []*Fragment {
	if i.Query != nil {
		return []*Fragment{i.Query}
	}
	if i.Dynamic != nil {
		return i.Dynamic.Constant
	}
	return nil
}

// Each is Body.Each for what is inside one instruction, itself included.
func (i *Instruction) Each(visit func(instruction *Instruction, guarded bool)) {
	each([]*Instruction{i}, false, visit)
}
