package pgsql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// A template is the constant text of dynamic SQL, with a mark for each part
// that is put in at run time. The marks are letters to the lexer.
const (
	someName = "\u0080name"
	someText = "\u0080text"
	someData = " \u0080data "
	// someNumber names nothing, unless it is joined to a word.
	someNumber = "\u0080number"
	// givenRelation is a parameter of the type regclass, so it is the caller that names the relation.
	givenRelation = "\u0080given"
)

var (
	formatSpecifier = regexp.MustCompile(`%(\d+\$)?-?(\d+|\*(\d+\$)?)?[sIL%]`)
	anyMark         = regexp.MustCompile("\u0080(name|text|data|number|given)")
	joinedNumber    = regexp.MustCompile(`([\pL\pN_"])` + someNumber + "|" + someNumber + `([\pL_"])`)
	stringRunners   = []string{"function", "procedure", "regclass", "regtype", "regproc", "regprocedure", "to_regclass", "nextval", "currval", "setval"}
)

// longestTemplate stops a variable that is doubled again and again.
const longestTemplate = 1 << 16

// templateOf is template for an expression of a body.
func (r *routineState) templateOf(fragment *script.Fragment) string {
	if fragment == nil || fragment.Tree == nil {
		return someText
	}
	query := fragment.Tree.Root()
	if text := r.template(query.Get(tree.TargetList).First().Get(tree.Val)); len(text) < longestTemplate && !query.Has(tree.FromClause) {
		return text
	}
	return someText
}

func template(node tree.Node) string { return (*routineState)(nil).template(node) }

// templateOfType returns what a value of a type can add to SQL, or "" if it may be anything.
func templateOfType(declared string) string {
	if base, _, _ := strings.Cut(declared, "("); slices.Contains([]string{"int", "int2", "int4", "int8", "smallint", "integer", "bigint", "numeric", "decimal", "real", "boolean"}, base) {
		return someNumber
	}
	return ""
}

// template follows variables, unless r is nil.
func (r *routineState) template(node tree.Node) string {
	template := r.template
	switch _, function := qualified(node.Get(tree.Funcname)); {
	case r != nil && node.Kind() == tree.ColumnRef && node.Get(tree.Fields).Len() == 1:
		v := r.frame.find("", node.Get(tree.Fields).First().Text())
		if version, set := r.current[place{variable: v}]; set {
			return cmp.Or(v.template, r.templates[version], someText)
		}
		return someText
	case node.Kind() == tree.AConst && !node.Has(tree.Sval):
		return someNumber
	case node.Kind() == tree.AConst:
		return constantText(node)
	case node.Kind() == tree.AExpr && node.Get(tree.Name).Last().Text() == "||":
		return template(node.Get(tree.Lexpr)) + template(node.Get(tree.Rexpr))
	case function == "concat":
		var text strings.Builder
		for argument := range node.Each(tree.Args) {
			text.WriteString(template(argument))
		}
		return text.String()
	case function == "quote_ident", node.Get(tree.TypeNameField).Get(tree.Names).Last().Text() == "regclass":
		return someName
	case function == "quote_literal", function == "quote_nullable":
		return someData
	case function == "format":
		next := 0
		return formatSpecifier.ReplaceAllStringFunc(template(node.Get(tree.Args).First()), func(specifier string) string {
			kind := specifier[len(specifier)-1]
			if kind != '%' {
				next++
			}
			if kind == 's' && len(specifier) == 2 && next > 0 {
				return template(node.Get(tree.Args).At(next))
			}
			if len(specifier) > 2 {
				next = -1 << 30 // from here on, which argument is meant is not followed
			}
			return map[byte]string{'%': "%", 'I': someName, 'L': someData, 's': someText}[kind]
		})
	default:
		return someText
	}
}

// dynamicGap records what a template may use, which is anything unless its constant text rules that out.
func (b *binder) dynamicGap(span facts.Span, template string) {
	var tokens lex.Tokens
	tokens.Reset(joinedNumber.ReplaceAllString(template, "${1}"+someName+"${2}"))
	words := lex.Words(anyMark.ReplaceAllString(template, " "))
	// A quoted value is data, unless it is the body of a routine or the name that a function looks up.
	runsStrings := tokens.Is(0, "do") || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(stringRunners, word) || slices.Contains(sqlArguments, word) || strings.HasPrefix(word, "pg_") || strings.HasPrefix(word, "has_")
	})
	anything, anyRelation, anyColumn, given := false, false, false, false
	for i := range tokens.Len() {
		switch raw := tokens.Raw(i); {
		case strings.Contains(raw, someText), runsStrings && raw == strings.TrimSpace(someData), strings.Contains(raw, someName) && tokens.Is(i-1, ".") && tokens.Is(i-2, ")"):
			anything = true
		case raw == givenRelation:
			given = true
		case strings.Contains(raw, givenRelation): // another name is made of it
			anything = true
		case strings.Contains(raw, someName) && tokens.Is(i+1, "."):
			anyRelation = anyRelation || strings.Contains(tokens.Raw(i+2), someName)
		case strings.Contains(raw, someName):
			first := i
			for tokens.Is(first-1, ".") {
				first -= 2
			}
			if tokens.Is(first-1, "from", "join", "into", "update", "table", "truncate", "view", "only", "exists", "references", "of",
				"analyze", "vacuum", "index", "sequence", "trigger", "function", "procedure", "call", "concurrently") ||
				tokens.Is(first-1, "on") && !tokens.Is(0, "select", "with", "insert", "update", "delete", "merge") {
				anyRelation = true
			} else {
				anyColumn = true
			}
		case tokens.Is(i, "insert"):
			list := tokens.LastPart(i+2) + 1
			anyColumn = anyColumn || !tokens.Is(list, "(") || tokens.Is(list+1, "select", "with", "values", "table", "(")
		case raw == "*" && !tokens.Is(i-1, "("), tokens.Is(i, "natural", "copy"):
			anyColumn = true
		}
	}
	if usesNoRelations(&tokens) {
		anything, anyRelation, anyColumn = false, false, false
	}
	names := slices.Clone(words)
	switch {
	case anything || (anyRelation || given) && anyColumn:
		names = []string{facts.AnyName}
	case anyRelation:
		names = append(names, facts.AnyAsset)
	case anyColumn:
		for _, word := range words {
			names = append(names, facts.ColumnsOf(word))
		}
	}
	b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: span, Reason: "SQL that is put together at run time", Names: names, Dynamic: true})
	b.out.Opaque = b.out.Opaque || anything || slices.Contains(words, "drop")
	b.report(span, facts.Hint, facts.DynamicSQL, "this SQL is put together at run time, so what it uses cannot be proved")
}

// usesNoRelations recognises a single statement that cannot name a table, whatever is put into it.
func usesNoRelations(tokens *lex.Tokens) bool {
	return tokens.Find(0, ";") >= tokens.Len()-1 && (tokens.Is(0, "set", "reset", "notify", "listen", "unlisten") ||
		tokens.Is(0, "create", "alter", "drop") && tokens.Is(1, "role", "user", "database", "system") || tokens.Accept(0, "create", "schema") > 0)
}

// sqlArguments holds the functions that run a string as SQL.
var sqlArguments = []string{"crosstab", "dblink", "dblink_exec", "query_to_xml", "ts_stat", "ts_rewrite", "schedule", "schedule_in_database"}

// runtimeNames declares the relations and columns that some SQL would create if
// it ran. They are not in the catalog, but a use of them is no mistake either.
func runtimeNames(sql string) (declarations []plugin.Declaration) {
	var tokens lex.Tokens
	tokens.Reset(sql)
	creating := false
	for i := range tokens.Len() {
		creating = tokens.Is(i, "create") || creating && !tokens.Is(i, ";", "(")
		if !tokens.Is(i, "add") && (!creating || !tokens.Is(i, "table", "view")) && (!tokens.Is(i, "to") || !tokens.Is(0, "alter")) {
			continue
		}
		name := tokens.LastPart(tokens.Accept(tokens.Accept(i+1, "column"), "if", "not", "exists"))
		if tokens.IsName(name) {
			declarations = append(declarations, plugin.Declaration{Name: facts.Name{Space: facts.Runtime, Local: tokens.Name(name)}, Outline: noOutline})
		}
	}
	return declarations
}

var noOutline = &facts.Asset{}

// mayBeMadeAtRunTime reports whether a routine or dynamic SQL creates something with this name.
func (b *binder) mayBeMadeAtRunTime(name string) bool {
	return b.env.Populated(facts.Name{Space: facts.Runtime, Local: name})
}

// runsDDL reports whether a body has DDL or dynamic SQL. body may be nil.
func runsDDL(body *script.Body) (found bool) {
	if body != nil {
		body.Each(func(instruction *script.Instruction, _ bool) {
			found = found || instruction.Dynamic != nil || slices.ContainsFunc(instruction.Statements(), isDDL)
		})
	}
	return found
}

// declareRuntimeNames covers a body's dynamic SQL and, if that is not applied, its DDL.
func declareRuntimeNames(body *script.Body, withDDL bool) (declarations []plugin.Declaration) {
	if body == nil {
		return nil
	}
	body.Each(func(instruction *script.Instruction, _ bool) {
		for _, statement := range instruction.Statements() {
			if withDDL && isDDL(statement) {
				declarations = append(declarations, runtimeNames(statement.SQL)...)
			}
		}
		if dynamic := instruction.Dynamic; dynamic != nil && dynamic.Constant == nil && dynamic.Text != nil {
			declarations = append(declarations, runtimeNames((*routineState)(nil).templateOf(dynamic.Text))...)
		}
	})
	return declarations
}
