package pgsql

import (
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// These refuse what a rename would break in ways that binding does not show.

// CheckName refuses a name that PostgreSQL would not take as it is.
func CheckName(name string, at facts.Span) error {
	switch {
	case len(name) > lex.MaxName:
		return plugin.Refuse(at, "PostgreSQL keeps only %d bytes of a name", lex.MaxName)
	case slices.Contains(systemColumns, name):
		return plugin.Refuse(at, "%s is the name of a system column", name)
	default:
		return nil
	}
}

// unexplained refuses a statement that holds a name which binding has no use for. Only those without a query have such.
func unexplained(root tree.Node, text string, explained map[facts.Span]bool, renaming plugin.Renaming) error {
	written, other := map[string]int{}, map[tree.Node]bool{}
	for node := range root.Descendants() {
		switch kind := node.Kind(); {
		case kind == tree.SelectStmt || operationKinds[kind] != "" || kind == tree.CreateFunctionStmt:
			return nil
		case slices.Contains([]tree.Kind{tree.AConst, tree.DefElem, tree.RoleSpec, tree.CreateSchemaStmt}, kind),
			slices.ContainsFunc([]tree.Field{tree.TypeNameField, tree.Funcname, tree.Objname, tree.Objfuncargs, tree.Schemaname, tree.Comment, tree.Conname, tree.Newname}, node.Is):
			for inner := range node.Descendants() {
				other[inner] = true
			}
		case kind == tree.String && !other[node]:
			written[node.Text()]++
		}
	}
	var tokens lex.Tokens
	tokens.Reset(text)
	for old := range renaming.Called {
		count, at := written[old], facts.Span{}
		for i := 0; i < tokens.Len() && count > 0; i++ {
			if isSchema := tokens.Is(i+1, ".") && tokens.Is(i+3, "."); tokens.Spells(i, old) && (explained[tokens.Span(i)] || isSchema) {
				count--
			} else if tokens.Spells(i, old) {
				at = tokens.Span(i)
			}
		}
		if count > 0 && at != (facts.Span{}) {
			return plugin.Refuse(at, "a statement that is not analysed in full has the name %s", old)
		}
	}
	return nil
}

// checkShared refuses a name that stands for the columns of several tables, as in a function that their triggers share.
func (r *rewriter) checkShared() error {
	edited := map[facts.Span]bool{}
	for _, edit := range r.Edits {
		edited[edit.Span] = r.routine != nil && r.survey.keys[edit.Span] == nil
	}
	for i, reference := range slices.Concat(r.survey.fields, r.out.References) {
		symbol := r.out.Symbols[reference.Symbol]
		if !edited[reference.Span] || !reference.Access.Named() || r.renamed(reference.Symbol) {
			continue
		}
		if i < len(r.survey.fields) {
			return plugin.Refuse(reference.Span, "the record may also be filled by a query whose %s stays", symbol.Name)
		}
		if symbol.ID.IsColumn() && r.assets[symbol.Parent].Kind == facts.Table {
			return plugin.Refuse(reference.Span, "a function uses %s for %s too", symbol.Name, r.out.Symbols[symbol.Parent].Name)
		}
	}
	return nil
}

// checkNamespaces refuses to give a FROM item or CTE the name of another, or of a variable.
func (r *rewriter) checkNamespaces() error {
	isVariable := slices.ContainsFunc(r.out.Symbols, func(symbol facts.Symbol) bool {
		return symbol.Name == r.New && symbol.Kind == facts.ColumnSymbol && r.out.Symbols[symbol.Parent].Kind == facts.BlockSymbol
	})
	for l := range r.survey.levels {
		for _, cte := range l.ctes {
			if l.ctes[r.New] != nil && r.renamed(cte.slot) {
				return plugin.Refuse(r.out.Symbols[l.ctes[r.New].slot].Definition, "there is a CTE %s already", r.New)
			}
		}
		for _, s := range l.sources {
			switch {
			case s.symbol == noSlot || !r.renamed(s.symbol) || len(r.Edits) == 0:
			case isVariable:
				return plugin.Refuse(r.Edits[0].Span, "the function has a variable %s", r.New)
			case slices.ContainsFunc(l.sources, func(other *source) bool { return other.name == r.New }):
				return plugin.Refuse(r.Edits[0].Span, "the same query has another %s", r.New)
			}
		}
	}
	return nil
}

// checkKeys refuses a column that is filled from the key or tag of its name.
func (r *rewriter) checkKeys() error {
	for _, item := range r.survey.outputs {
		if item.keyed && item.slot != noSlot && r.renamed(item.slot) {
			return plugin.Refuse(item.expression, "%s is filled from a document, by its name", item.output.name)
		}
	}
	return nil
}

var namesAsData = regexp.MustCompile(`(?i)\b(tg_table_name|tg_relname|information_schema|pg_(class|attribute|tables|views|matviews)|to_regclass)\b`)

// checkStrings refuses where a string may mean what is renamed: as a key of a row that became JSON, or in a question to the catalog.
func (r *rewriter) checkStrings() error {
	if !strings.Contains(r.text, "'") {
		return nil
	}
	asksCatalog := namesAsData.MatchString(r.text)
	// A column's name is common, so its table has to be named as well.
	tableNamed := func(id columns.ID) bool {
		table := r.catalog.Final(id.Asset)
		return table != nil && (!id.IsColumn() || strings.Contains(r.text, table.Name.Local))
	}
	for old, ids := range r.Called {
		name := regexp.QuoteMeta(old)
		var patterns []string
		if r.InRows && slices.ContainsFunc(ids, columns.ID.IsColumn) {
			patterns = append(patterns, `(->>?|\?|-)\s*'+`+name+`'`, `'\{([^']*,)?\s*"?`+name+`"?\s*[,}:]`, `'[^']*[$@]\."?`+name+`\b`, `_path(_text)?\s*\([^)]*'`+name+`'`)
		}
		if asksCatalog && slices.ContainsFunc(ids, tableNamed) {
			patterns = append(patterns, `'(\w+\.)?`+name+`'([^:]|$)`)
		}
		if patterns == nil || !strings.Contains(r.text, old) {
			continue
		}
		if at := regexp.MustCompile(strings.Join(patterns, "|")).FindStringIndex(r.text); at != nil {
			return plugin.Refuse(facts.Span{Start: int32(at[0]), End: int32(at[1])}, "a string has the name %s, and may mean it", old)
		}
	}
	return nil
}
