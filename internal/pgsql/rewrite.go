package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
)

// A new name flows on through stars, CTEs and subqueries. It stops at a column
// that is stored or returned under a name of its own, which keeps that by an alias.

// ReadName implements plugin.Renamer. A plain word is folded as SQL does, and any other text is taken as it is.
func (*Unit) ReadName(typed string) string {
	quoted := lex.Next(typed, 0)
	if name := lex.Fold(typed); (isWord(typed) || quoted.Kind == lex.QuotedName && int(quoted.End) == len(typed)) && len(name) < lex.MaxName {
		return name
	}
	if quoted.Kind == lex.QuotedName {
		return strings.Trim(typed, `"`)
	}
	return typed
}

// SpellName implements plugin.Renamer.
func (*Unit) SpellName(name string) string { return Quote(name) }

// Spell returns the new name as SQL: as it was typed, if that means it.
func Spell(r plugin.Renaming) string {
	if quoted := Quote(r.New); lex.Fold(r.Typed) != r.New || r.Typed[0] != '"' && quoted != r.New {
		return quoted
	}
	return r.Typed
}

// Rename implements plugin.Renamer.
func (u *Unit) Rename(at plugin.Cursor, first int, renaming plugin.Renaming) (all plugin.Rewrite, err error) {
	text, explained := u.Steps[first].Span.Of(at.Text), map[facts.Span]bool{}
	for i, step := range u.stepsOf(first) {
		catalog := at.See(first+i, step.Phase)
		r := rewriter{binder: surveyed(step.Binder.(*task), text, catalog, (*binder).bind), Renaming: renaming, text: text, catalog: catalog}
		err = cmp.Or(err, r.rewrite())
		all.Edits, all.Also = append(all.Edits, r.Edits...), append(all.Also, r.Also...)
		for _, reference := range r.out.References {
			explained[reference.Span] = true
		}
		for _, symbol := range r.out.Symbols {
			explained[symbol.Definition] = true
		}
	}
	all.Edits = append(all.Edits, u.repeated(u.Steps[first].Span, all.Edits)...)
	return all, cmp.Or(err, unexplained(rootOf(u.Steps[first].Binder.(*task).parsed), text, explained, renaming))
}

// repeated returns an INSERT's edits for each of the rows of data after it.
func (u *Unit) repeated(span facts.Span, edits []plugin.Edit) (more []plugin.Edit) {
	if len(edits) == 0 {
		return nil
	}
	i, _ := slices.BinarySearchFunc(u.Script.Statements, span.Start, func(s script.Statement, start int32) int { return cmp.Compare(s.Span.Start, start) })
	for distance := range u.Script.Repeats(u.Script.Statements[i]) {
		for _, edit := range edits {
			more = append(more, plugin.Edit{Span: edit.Span.Shift(distance), Text: edit.Text})
		}
	}
	return more
}

// RenameInQuery rewrites what BindQuery binds.
func RenameInQuery(sql string, env plugin.Catalog, renaming plugin.Renaming) (plugin.Rewrite, error) {
	statement, problem := parseQuery(sql)
	if problem != nil {
		return plugin.Rewrite{}, nil //nolint:nilerr // it is a gap for the names in it
	}
	b := surveyed(&task{parsed: statement.Parsed}, statement.Span.Of(sql), env, func(b *binder) { b.bareQuery(rootOf(b.parsed), nil) })
	r := rewriter{binder: b, Renaming: renaming, text: sql, catalog: env}
	err := r.rewrite()
	return r.Rewrite, err
}

// rewriter renames within one step.
type rewriter struct {
	*binder
	plugin.Renaming
	plugin.Rewrite
	text    string
	catalog plugin.Catalog
	// roots are the statement's own symbols that get the new name.
	roots map[slot]bool
	// kept marks the columns that keep their name, though the one that they pass on loses it.
	kept map[slot]bool
	// merged leads from a join's column to its sides.
	merged map[slot][3]slot
	// spelledOut marks the joins that get an ON.
	spelledOut map[*usingJoin]bool
}

func (r *rewriter) rewrite() error {
	r.roots, r.kept, r.merged, r.spelledOut = map[slot]bool{}, map[slot]bool{}, map[slot][3]slot{}, map[*usingJoin]bool{}
	for _, join := range r.survey.joins {
		for _, shared := range join.shared {
			r.merged[shared[0]] = shared
		}
	}
	// Whoever runs a query knows its columns by name. Within a routine only a cursor shows them.
	shown := r.routine == nil || strings.Contains(strings.ToLower(r.text), "refcursor")
	for _, item := range r.survey.outputs {
		returned := shown && r.out.Symbols[max(item.into.slot, 0)].Kind == facts.ResultSymbol
		if item.slot != noSlot && returned && item.starred == nil {
			r.kept[item.slot] = true
		}
	}
	wanted := r.seed()
	err := r.settleJoins()
	for _, at := range wanted {
		if from := r.passesOn(at); from != noSlot && !r.renamed(from) {
			err = cmp.Or(err, plugin.Refuse(r.out.Symbols[at].Definition, "%s has its name from a join of columns that are so called; rename each of those", r.out.Symbols[at].Name))
		}
	}
	for i, symbol := range r.out.Symbols {
		if symbol.Kind == facts.ColumnSymbol && symbol.Parent == r.out.Subject && r.renamed(slot(i)) {
			r.Also = append(r.Also, symbol.ID)
		}
	}
	r.editNames()
	r.editOutputs()
	r.editJoins()
	if len(r.Edits) > 0 {
		err = cmp.Or(CheckName(r.New, r.Edits[0].Span), err)
	}
	return cmp.Or(err, r.checkShared(), r.checkNamespaces(), r.checkKeys(), r.checkStrings())
}

// seed finds where the things to rename get their names, and returns those that the step defines.
func (r *rewriter) seed() (wanted []slot) {
	for i, symbol := range r.out.Symbols {
		_, stored := r.Stored[symbol.ID]
		if !symbol.Defined() || !stored && (symbol.Definition != r.Local || symbol.ID.Asset != "") {
			continue
		}
		at := slot(i)
		for wanted = append(wanted, at); r.passesOn(at) != noSlot && r.merged[at] == [3]slot{}; {
			at = r.passesOn(at)
		}
		if root := r.out.Symbols[at]; root.ID.Asset != "" && root.Name == symbol.Name && at != slot(i) {
			r.Also = append(r.Also, root.ID)
		}
		if _, merged := r.merged[at]; !merged && !r.out.Physical(at) {
			r.roots[at] = true
		}
	}
	return wanted
}

// passesOn returns the symbol that gives one its name, or noSlot.
func (r *rewriter) passesOn(at slot) slot {
	symbol := &r.out.Symbols[at]
	attribute, stands := r.behind[at]
	switch {
	case r.kept[at]:
		return noSlot
	case stands && !symbol.Defined():
		return attribute
	case symbol.Namesake == noSlot && symbol.Kind == facts.ColumnSymbol && !symbol.Defined() && !r.out.Physical(at) &&
		r.out.Symbols[symbol.Parent].Kind == facts.QuerySymbol && r.out.Symbols[symbol.Parent].Name == symbol.Name && r.survey.entries[at] != nil && !r.survey.entries[at].named:
		return symbol.Parent // a function's one column is named after its alias
	default:
		return symbol.Namesake
	}
}

func (r *rewriter) renamed(at slot) bool {
	for ; at != noSlot; at = r.passesOn(at) {
		if symbol := &r.out.Symbols[at]; r.roots[at] || symbol.ID.Asset != "" && r.Stored[symbol.ID] == r.oldName(at) {
			return true
		}
	}
	return false
}

func (r *rewriter) oldName(at slot) string {
	if asset := r.assets[at]; asset != nil {
		return asset.Name.Local
	}
	return r.out.Symbols[at].Name
}

func (r *rewriter) edit(span facts.Span, text string) {
	if strings.Contains(text, "'") && r.job == jobBody && r.insideQuotes(span) {
		text = strings.ReplaceAll(text, "'", "''")
	}
	r.Edits = append(r.Edits, plugin.Edit{Span: span, Text: text})
}

func (r *rewriter) insideQuotes(span facts.Span) bool {
	token := lex.Next(r.text, 0)
	for token.Kind != lex.End && token.End <= span.Start {
		token = lex.Next(r.text, int(token.End))
	}
	return token.Kind == lex.String
}

func (r *rewriter) insert(at int32, text string) { r.edit(facts.Span{Start: at, End: at}, text) }

// respell gives the new name to the text at span, if that is the old one.
func (r *rewriter) respell(span facts.Span, at slot) {
	written, old := span.Of(r.text), r.oldName(at)
	switch {
	case lex.Fold(written) == old:
		r.edit(span, Spell(r.Renaming))
	case strings.HasPrefix(written, "'") && r.out.Symbols[at].Kind == facts.AssetSymbol: // as in 'public.t'::regclass
		inner := strings.Trim(written, "'")
		if dot := strings.LastIndexByte(inner, '.') + 1; lex.Fold(inner[dot:]) == old {
			start := span.Start + int32(strings.Index(written, inner)+dot)
			r.edit(facts.Span{Start: start, End: start + int32(len(inner)-dot)}, strings.ReplaceAll(Spell(r.Renaming), "'", "''"))
		}
	}
}

func (r *rewriter) editNames() {
	for _, reference := range slices.Concat(r.out.References, r.survey.fields) {
		_, isKey := r.survey.keys[reference.Span]
		if reference.Access.Named() && !isKey && !r.withinSpelledOut(reference.Span) && r.renamed(reference.Symbol) {
			r.respell(reference.Span, reference.Symbol)
		}
	}
	unnamed := map[slot]bool{}
	for _, item := range r.survey.outputs {
		unnamed[item.slot] = item.unnamed && item.slot != noSlot && r.out.Symbols[item.slot].Definition == item.name
	}
	for i, symbol := range r.out.Symbols {
		switch at := slot(i); {
		case !symbol.Defined() || unnamed[at]:
		case !r.out.Physical(at) && r.renamed(at):
			r.respell(symbol.Definition, at)
		// A column that LIKE or INHERITS makes is defined at the name of a table, and RENAME defines another name than its symbol has.
		case symbol.Namesake == noSlot && r.Stored[symbol.ID] == lex.Fold(symbol.Definition.Of(r.text)):
			r.edit(symbol.Definition, Spell(r.Renaming))
		}
	}
}

// editOutputs puts an alias where an output and what it shows no longer have one name.
func (r *rewriter) editOutputs() {
	edited, relabelled := slices.Clone(r.Edits), map[*output]bool{}
	for _, item := range r.survey.outputs {
		names := item.slot != noSlot && r.out.Symbols[item.slot].Definition == item.name
		wanted := names && r.renamed(item.slot)
		// It is called after a name within it.
		follows := item.namesake != noSlot && r.renamed(item.namesake) || item.unnamed && item.namesake == noSlot && slices.ContainsFunc(edited, func(e plugin.Edit) bool {
			return e.Span.Start >= item.expression.Start && e.Span.End <= item.expression.End && lex.Fold(e.Span.Of(r.text)) == item.output.name
		})
		switch inRoutine := r.routine != nil && r.out.Symbols[max(item.into.slot, 0)].Kind == facts.ResultSymbol && !r.kept[item.slot]; {
		case item.starred != nil:
			relabelled[item.output] = follows
		case !item.unnamed:
			relabelled[item.output] = wanted
		case wanted:
			if relabelled[item.output] = true; !follows || item.namesake == noSlot {
				r.insert(item.expression.End, " "+keyword("AS", r.text)+" "+Spell(r.Renaming))
			}
		case follows && (names && (!inRoutine || r.isField(item.slot)) || item.first && r.survey.sorted[item.into] || r.isKey(item.output) && item.namesake == noSlot):
			r.insert(item.expression.End, " "+keyword("AS", r.text)+" "+r.asWritten(item))
		default:
			relabelled[item.output] = follows
		}
	}
	for _, tag := range r.survey.tags {
		if slices.ContainsFunc(edited, func(e plugin.Edit) bool { return e.Span == tag }) {
			r.insert(tag.End, " "+keyword("AS", r.text)+" "+tag.Of(r.text))
		}
	}
	for span, of := range r.survey.keys {
		if relabelled[of] {
			r.edit(span, Spell(r.Renaming))
		}
	}
}

func (r *rewriter) asWritten(item *selected) string {
	if written := item.name.Of(r.text); lex.Fold(written) == item.output.name {
		return written
	}
	return Quote(item.output.name)
}

func (r *rewriter) isField(at slot) bool {
	return slices.ContainsFunc(slices.Concat(r.survey.fields, r.out.References), func(field facts.Reference) bool {
		return field.Symbol == at || r.out.Symbols[field.Symbol].Namesake == at && field.Access.Named()
	})
}

func (r *rewriter) isKey(item *output) bool {
	for _, of := range r.survey.keys {
		if of == item {
			return true
		}
	}
	return false
}
