package dynamic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// value is a string, an array or a row. A column of a row has a name.
type value struct {
	text     text
	elements []value
	fields   []value
	name     string
}

var unknown = value{text: hole}

func (v value) field(name string) value {
	if i := slices.IndexFunc(v.fields, func(field value) bool { return field.name == name }); i >= 0 {
		return v.fields[i]
	}
	return unknown
}

func array(items []text) value {
	made := value{text: hole, elements: make([]value, len(items))}
	for i, item := range items {
		made.elements[i].text = item
	}
	return made
}

// items returns the elements of an array, which may be written as '{a,b}'.
func (v value) items() []value {
	if v.elements != nil {
		return v.elements
	}
	if !strings.HasPrefix(v.text.String(), "{") {
		return []value{unknown}
	}
	items := v.text.trim("{}").split(",")
	for i := range items {
		items[i] = items[i].trim(` "`)
	}
	return array(items).elements
}

func textsOf(values []value) []text {
	texts := make([]text, len(values))
	for i, v := range values {
		texts[i] = v.text
	}
	return texts
}

// expression is a parsed piece of a body.
type expression struct {
	*runner
	*script.Fragment
}

// values returns each value that a node may have.
func (e expression) values(node tree.Node, at *state) (all []value) {
	if !e.spend(1 + at.length()/32) {
		return nil
	}
	switch node.Kind() {
	case tree.AConst:
		return []value{e.constant(node)}
	case tree.ColumnRef:
		names := node.Get(tree.Fields).Texts()
		if found := at.get(names[0]); len(names) == 1 {
			return []value{found}
		} else if len(names) == 2 {
			return []value{found.field(names[1])}
		}
	case tree.TypeCast:
		return e.values(node.Get(tree.Arg), at)
	case tree.CaseExpr:
		for arm := range node.Each(tree.Args) {
			all = append(all, e.values(arm.Get(tree.Result), at)...)
		}
		return sample(append(all, e.values(node.Get(tree.Defresult), at)...))
	case tree.CoalesceExpr:
		for choice := range node.Each(tree.Args) {
			all = append(all, e.values(choice, at)...)
		}
		return sample(all)
	case tree.AIndirection:
		for _, whole := range e.values(node.Get(tree.Arg), at) {
			all = append(all, whole.items()...)
		}
		return sample(all)
	case tree.AArrayExpr:
		for _, elements := range e.combinations(slices.Collect(node.Each(tree.Elements)), at) {
			all = append(all, value{text: hole, elements: append([]value{}, elements...)})
		}
		return all
	case tree.AExpr:
		return e.calls(node.Get(tree.Name).Last().Text(), []tree.Node{node.Get(tree.Lexpr), node.Get(tree.Rexpr)}, at)
	case tree.FuncCall:
		return e.calls(node.Get(tree.Funcname).Last().Text(), slices.Collect(node.Each(tree.Args)), at)
	}
	return []value{unknown}
}

func (e expression) constant(node tree.Node) value {
	if node.Has(tree.Ival) {
		return value{text: plain(strconv.Itoa(node.Get(tree.Ival).Int(tree.Ival)))}
	}
	if !node.Has(tree.Sval) {
		return unknown
	}
	token := lex.Next(e.SQL, int(max(node.Location(), 0)))
	// A string goes on in the next one, if that is on another line.
	for next := lex.Next(e.SQL, int(token.End)); next.Kind == lex.String; next = lex.Next(e.SQL, int(next.End)) {
		token.End = next.End
	}
	return value{text: text{{node.Get(tree.Sval).Str(tree.Sval), facts.Span{Start: e.Place(token.Start), End: e.Place(token.End)}}}}
}

// combinations returns each list of values that some nodes may have.
func (e expression) combinations(nodes []tree.Node, at *state) [][]value {
	lists := [][]value{nil}
	for _, node := range nodes {
		var longer [][]value
		choices := e.values(node, at)
		for _, list := range lists {
			if len(choices) > 1 {
				list = slices.Clip(list)
			}
			for _, choice := range choices {
				if e.spend(1 + len(choice.text) + min(len(choices)-1, 1)*len(list)) {
					longer = append(longer, append(list, choice))
				}
			}
		}
		lists = sample(longer)
	}
	return lists
}

func (e expression) calls(function string, arguments []tree.Node, at *state) (all []value) {
	for _, given := range e.combinations(arguments, at) {
		if function == "unnest" && len(given) == 1 {
			all = append(all, given[0].items()...)
		} else if result := call(function, given); e.spend(len(result.text) + len(result.elements) + result.text.size()/64) {
			all = append(all, result)
		}
	}
	return sample(all)
}

func call(function string, arguments []value) value {
	if len(arguments) == 0 {
		return unknown
	}
	texts := textsOf(arguments)
	switch count := len(arguments); {
	case len(arguments[0].elements) > mostWays:
		return unknown
	case (function == "||" || function == "array_append") && count == 2 && arguments[0].elements != nil:
		if arguments[1].elements != nil {
			return value{text: hole, elements: slices.Concat(arguments[0].elements, arguments[1].elements)}
		}
		return value{text: hole, elements: slices.Concat(arguments[0].elements, arguments[1:])}
	case function == "||", function == "concat":
		return value{text: join(texts, nil)}
	case function == "concat_ws":
		return value{text: join(texts[1:], texts[0])}
	case function == "format":
		return value{text: format(texts[0], texts[1:])}
	case function == "quote_ident":
		return value{text: texts[0].asName()}
	case function == "quote_literal", function == "quote_nullable":
		return value{text: someData}
	case function == "replace" && count == 3:
		return value{text: join(texts[0].split(texts[1].String()), texts[2])}
	case function == "string_to_array" && count == 2:
		return array(texts[0].split(texts[1].String()))
	case function == "array_to_string" && count == 2:
		return value{text: join(textsOf(arguments[0].items()), texts[1])}
	case function == "to_regclass":
		return arguments[0]
	default:
		return unknown
	}
}

// rows returns each row that a query may give. What comes from a table is unknown.
func (e expression) rows(query tree.Node, at *state) (rows [][]value) {
	switch {
	case query.Has(tree.Larg):
		if rows = e.rows(query.Get(tree.Larg), at); query.Str(tree.Op) == "SETOP_UNION" {
			rows = append(rows, e.rows(query.Get(tree.Rarg), at)...)
		}
	case query.Has(tree.ValuesLists):
		for list := range query.Each(tree.ValuesLists) {
			rows = append(rows, e.combinations(slices.Collect(list.Children()), at)...)
		}
	case query.Has(tree.TargetList) && query.Get(tree.FromClause).Len() <= 1:
		from := query.Get(tree.FromClause).First()
		for _, row := range e.rowsOfItem(from, at) {
			rows = append(rows, e.selected(query, row, at.with(from.Get(tree.Alias).Str(tree.Aliasname), record(row)))...)
		}
	default:
		rows = [][]value{nil}
	}
	return sample(rows)
}

func record(row []value) value {
	if len(row) == 1 {
		return value{text: row[0].text, elements: row[0].elements, fields: row}
	}
	return value{text: hole, fields: row}
}

func (e expression) rowsOfItem(item tree.Node, at *state) (rows [][]value) {
	switch item.Kind() {
	case tree.RangeSubselect:
		rows = e.rows(item.Get(tree.Subquery), at)
	case tree.RangeFunction:
		rows = e.combinations([]tree.Node{item.Get(tree.Functions).First().First()}, at)
	default:
		return [][]value{nil}
	}
	for i, name := range item.Get(tree.Alias).Get(tree.Colnames).Texts() {
		for _, row := range rows {
			if i < len(row) {
				row[i].name = name
			}
		}
	}
	return rows
}

// selected applies a query's target list to one row of its source.
func (e expression) selected(query tree.Node, source []value, at *state) [][]value {
	for _, column := range source {
		at = at.with(column.name, column)
	}
	var (
		nodes []tree.Node
		names []string
	)
	for target := range query.Each(tree.TargetList) {
		last := target.Get(tree.Val).Get(tree.Fields).Last()
		if last.Kind() == tree.AStar {
			return [][]value{source}
		}
		nodes, names = append(nodes, target.Get(tree.Val)), append(names, cmp.Or(target.Str(tree.Name), last.Text()))
	}
	rows := e.combinations(nodes, at)
	for _, row := range rows {
		for i := range row {
			row[i].name = names[i]
		}
	}
	return rows
}
