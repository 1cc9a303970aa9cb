package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/builtin"
	"forge-lsp/internal/pgsql/lex"
)

// Signatures implements plugin.Assistant. It reads tokens alone, so the rest of the statement may be anything.
func (u *Unit) Signatures(at plugin.Cursor) (call plugin.Call) {
	around, ok := u.around(at)
	if !ok {
		return call
	}
	defer around.before.Return()
	t, b := around.before, newBinder()
	b.searchPath, b.env = around.searchPath, at.See(around.step, plugin.Late)
	for open := t.Len() - 1; open > 0 && call.Signatures == nil && !t.Is(open, ";"); open-- {
		if !t.Is(open, "(") || int(t.At(open).Partner) < t.Len() {
			continue
		}
		schema, first := "", open-1
		if t.Is(open-2, ".") {
			schema, first = t.Name(open-3), open-3
		}
		if t.Is(open+1, "select", "with") || t.Is(first-1, "into", "table", "references", "function", "procedure", "view", "exists") {
			return call
		}
		call.Signatures = b.signaturesOf(schema, t.Name(open-1))
		position, named := argumentAt(t, open)
		for i, signature := range slices.Backward(call.Signatures) {
			if call.Signatures[i].Active = parameterFor(signature.Parameters, position, named); call.Signatures[i].Active < len(signature.Parameters) {
				call.Likeliest = i
			}
		}
	}
	return call
}

// argumentAt returns which argument the last token is in, and its name if it has one.
func argumentAt(t *lex.Tokens, open int) (position int, named string) {
	start := open + 1
	for comma := t.Find(start, ","); comma < t.Len(); comma = t.Find(start, ",") {
		position, start = position+1, comma+1
	}
	if t.Is(start+1, "=>", ":") {
		named = t.Name(start)
	}
	return position, named
}

func parameterFor(parameters []string, position int, named string) int {
	for i, parameter := range parameters {
		if named != "" && strings.HasPrefix(parameter, named+" ") || named == "" && (i == position || strings.HasPrefix(parameter, "VARIADIC ")) {
			return i
		}
	}
	return len(parameters)
}

func (b *binder) signaturesOf(schema, local string) (found []plugin.Signature) {
	for _, routine := range b.overloads(schema, local) {
		found = append(found, signatureOf(routine))
	}
	if schema == "" || schema == "pg_catalog" {
		for _, overload := range builtin.Signatures()[local] {
			found = append(found, plugin.Signature{Name: local, Result: overload.Result, Parameters: overload.Parameters})
		}
	}
	return found
}

func signatureOf(routine *facts.Asset) plugin.Signature {
	found := plugin.Signature{Name: routine.Name.Word()}
	detail, _ := routine.Detail.(signature)
	names := strings.Split(detail.parameters, "\x00")
	for i, declared := range strings.Split(detail.types, "\x00")[:len(names)-1] {
		parameter := strings.TrimSpace(names[i] + " " + declared)
		if i >= detail.required {
			parameter += " DEFAULT …"
		} else if detail.variadic && i == len(names)-2 {
			parameter = "VARIADIC " + parameter
		}
		found.Parameters = append(found.Parameters, parameter)
	}
	switch {
	case routine.Kind == kindProcedure:
	case detail.row.Local != "":
		found.Result = detail.row.Local
	case len(routine.Columns) == 1:
		found.Result = routine.Columns[0].Type
	case len(routine.Columns) > 1:
		found.Result = "(" + strings.Join(columnNames(routine), ", ") + ")"
	}
	return found
}
