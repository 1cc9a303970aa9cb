package external

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/mapped"
)

// needsNoEscape reports whether a text stands for itself in the strings of any language.
func needsNoEscape(text string) bool {
	return strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ .,=()") == ""
}

// ReadName implements plugin.Renamer.
func (*unit) ReadName(typed string) string { return new(pgsql.Unit).ReadName(typed) }

// SpellName implements plugin.Renamer.
func (*unit) SpellName(name string) string { return pgsql.Quote(name) }

// Rename implements plugin.Renamer, for all the statements that share the step's span.
func (u *unit) Rename(at plugin.Cursor, first int, renaming plugin.Renaming) (all plugin.Rewrite, err error) {
	for i := first; i < len(u.steps) && u.steps[i].Span == u.steps[first].Span; i++ {
		s, isSQL := u.steps[i].Binder.(*sqlBinder)
		if !isSQL {
			continue
		}
		if err = cmp.Or(err, s.checkUses(at.See(i, u.steps[i].Phase), renaming, u.plugin)); s.declared != nil || s.index != s.first() {
			continue
		}
		see := func(step int, _ plugin.Phase) plugin.Catalog {
			return at.See(i+step-s.index, u.steps[i+step-s.index].Phase)
		}
		rewrite, failure := s.rename(plugin.Cursor{Path: at.Path, Text: s.script.Text, See: see}, renaming)
		all.Edits, all.Also, err = append(all.Edits, rewrite.Edits...), append(all.Also, rewrite.Also...), cmp.Or(err, failure)
	}
	return all, err
}

// checkUses refuses where code that we cannot edit knows the old name.
func (s *sqlBinder) checkUses(env plugin.Env, renaming plugin.Renaming, pluginName string) error {
	found := s.Bind("", env)
	renamed := func(slot columns.Slot) bool {
		for slot != columns.NoSlot && renaming.Stored[found.Symbols[slot].ID] == "" {
			slot = found.Symbols[slot].Namesake
		}
		return slot != columns.NoSlot
	}
	for i, symbol := range found.Symbols {
		switch {
		case !renamed(columns.Slot(i)):
		case s.declared != nil:
			return plugin.Refuse(s.declared.at.Shift(-s.start), "the plugin %s finds %s in code that is no SQL, which a rename cannot edit", pluginName, symbol.Name)
		case symbol.Kind == facts.ColumnSymbol && found.Symbols[symbol.Parent].Kind == facts.ResultSymbol &&
			slices.ContainsFunc(found.References, func(r facts.Reference) bool { return r.Access == facts.ReadStar && r.Span == symbol.Definition }):
			return plugin.Refuse(symbol.Definition, "a program gets %s through a star, and may read it by that name; list the columns there", symbol.Name)
		}
	}
	return nil
}

func (s *sqlBinder) rename(at plugin.Cursor, renaming plugin.Renaming) (plugin.Rewrite, error) {
	local := renaming.Local
	renaming.Local = facts.Span{}
	if span, within := s.Inward(local.Shift(s.start)); within && local != (facts.Span{}) && mapped.Contains(s.inner().Span, span) {
		renaming.Local = span.Shift(-s.inner().Span.Start)
	}
	rewrite, err := s.compiled.Rename(at, s.index, renaming)
	if refusal, placed := err.(*plugin.Refusal); placed { //nolint:errorlint // it is never wrapped, and is replaced
		err = &plugin.Refusal{Span: s.moved(refusal.Span), Reason: refusal.Reason}
	}
	for i, edit := range rewrite.Edits {
		within, place := s.Edited(plugin.Edit{Span: s.inPiece(edit.Span), Text: edit.Text})
		switch rewrite.Edits[i].Span = place.Shift(-s.start); {
		case err != nil:
		case len(within) > 1 || !within[0].Editable:
			err = plugin.Refuse(rewrite.Edits[i].Span, "a program puts this name together, or keeps it where other code may use it")
		case !needsNoEscape(edit.Text):
			err = plugin.Refuse(rewrite.Edits[i].Span, "%s may need escapes within a program's string; choose a name that needs no quotes", strings.TrimSpace(edit.Text))
		}
	}
	return rewrite, err
}

// pieceAt returns the SQL that a cursor is in, and the cursor within that.
func (u *unit) pieceAt(at plugin.Cursor) (*piece, plugin.Cursor) {
	for _, p := range u.pieces {
		if span, within := p.Inward(facts.Span{Start: at.Offset, End: at.Offset}); within {
			see := func(int, plugin.Phase) plugin.Catalog { return at.See(len(u.steps), plugin.Late) }
			return p, plugin.Cursor{Path: at.Path, Text: p.script.Text, Offset: span.Start, See: see}
		}
	}
	return nil, at
}

// Complete implements plugin.Assistant.
func (u *unit) Complete(at plugin.Cursor, offered *plugin.Suggestions) {
	if p, inner := u.pieceAt(at); p != nil {
		p.Complete(p.compiled, inner, at.Offset, offered, needsNoEscape)
	}
}

// Signatures implements plugin.Assistant.
func (u *unit) Signatures(at plugin.Cursor) plugin.Call {
	if p, inner := u.pieceAt(at); p != nil {
		return p.compiled.Signatures(inner)
	}
	return plugin.Call{}
}

// Actions implements plugin.Assistant. They would write line breaks, which a string may not take.
func (*unit) Actions(plugin.Cursor) []plugin.Action { return nil }

// Silence implements plugin.Assistant. We do not know how the language writes a comment.
func (*unit) Silence(plugin.Cursor, facts.Code) []plugin.Action { return nil }
