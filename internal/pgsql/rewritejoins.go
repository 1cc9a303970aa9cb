package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// USING and NATURAL need one name on both sides. Where only one side gets the
// new name, the join is given an ON. If that would change its columns for a star,
// the side keeps its old name within the query, as it does in PostgreSQL's own views.

func (r *rewriter) settleJoins() error {
	for changed := true; changed; {
		changed = false
		for _, join := range r.survey.joins {
			for _, side := range r.oddSides(join) {
				if changed = true; r.spellOutJoin(join) {
					break
				}
				if !r.keepName(side) {
					return plugin.Refuse(r.firstUse(side), "a join needs %s to keep its name", r.oldName(side))
				}
			}
		}
	}
	return nil
}

// oddSides returns the columns whose new name would change what a join matches.
func (r *rewriter) oddSides(join *usingJoin) (odd []slot) {
	if r.spelledOut[join] {
		return nil
	}
	for _, shared := range join.shared {
		if left, right := r.renamed(shared[1]), r.renamed(shared[2]); left && !right {
			odd = append(odd, shared[1])
		} else if right && !left {
			odd = append(odd, shared[2])
		}
	}
	for i, side := range join.sides {
		for _, c := range side.columns {
			if join.natural && join.sides[1-i].has(r.New) && r.renamed(c.slot) {
				odd = append(odd, c.slot)
			}
		}
	}
	return odd
}

func (r *rewriter) firstUse(at slot) facts.Span {
	for _, reference := range r.out.References {
		if reference.Symbol == at {
			return reference.Span
		}
	}
	return facts.Span{}
}

// spellOutJoin chooses ON for a join and for those that build on its columns, if all can have it.
func (r *rewriter) spellOutJoin(first *usingJoin) bool {
	joins := []*usingJoin{first}
	for i := 0; i < len(joins); i++ {
		if joins[i].clause == (facts.Span{}) {
			return false
		}
		for _, shared := range joins[i].shared {
			if r.qualifierOf(shared[1]) == nil || r.qualifierOf(shared[2]) == nil ||
				slices.ContainsFunc(r.out.References, func(use facts.Reference) bool {
					return use.Symbol == shared[0] && (!use.Access.Named() || use.Clause != facts.InJoin && !r.sameType(shared[1], shared[2]))
				}) {
				return false
			}
			for _, later := range r.survey.joins {
				if !slices.Contains(joins, later) && slices.ContainsFunc(later.shared, func(s [3]slot) bool { return s[1] == shared[0] || s[2] == shared[0] }) {
					joins = append(joins, later)
				}
			}
		}
	}
	for _, join := range joins {
		r.spelledOut[join] = true
	}
	return true
}

// sameType reports whether two columns are declared alike. If not, the column that a join makes of them may have the type of either.
func (r *rewriter) sameType(left, right slot) bool {
	declared := func(at slot) string {
		for !r.out.Physical(at) && r.out.Symbols[at].Namesake != noSlot {
			at = r.out.Symbols[at].Namesake
		}
		if !r.out.Physical(at) {
			return ""
		}
		column, _ := r.assets[r.out.Symbols[at].Parent].ColumnByKey(r.out.Symbols[at].ID.Key)
		return cmp.Or(map[string]string{"serial": "integer", "bigserial": "bigint", "smallserial": "smallint"}[column.Type], column.Type)
	}
	return declared(left) != "" && declared(left) == declared(right)
}

// qualifierOf returns the FROM item that a column's value can be had from, or nil.
func (r *rewriter) qualifierOf(at slot) *entry {
	for _, join := range r.survey.joins {
		if slices.ContainsFunc(join.shared, func(s [3]slot) bool { return s[0] == at }) {
			if join.clause == (facts.Span{}) {
				return nil
			}
			return r.qualifierOf(r.out.Symbols[at].Namesake)
		}
	}
	// An alias on a join hides the items within it.
	for l := range r.survey.levels {
		if from := r.survey.entries[at]; from != nil && from.name != "" && slices.Contains(l.sources, from.source) {
			return from
		}
	}
	return nil
}

// keepName stops the new name on its way to a column, as early as an alias can.
func (r *rewriter) keepName(at slot) bool {
	if shared, merged := r.merged[at]; merged {
		return (!r.renamed(shared[1]) || r.keepName(shared[1])) && (!r.renamed(shared[2]) || r.keepName(shared[2]))
	}
	from := r.passesOn(at)
	if from == noSlot || r.out.Physical(at) {
		return false
	}
	for _, item := range r.survey.outputs {
		if item.slot == at && item.starred == nil {
			r.kept[at] = true
			return true
		}
	}
	if r.keepName(from) {
		return true
	}
	e := r.survey.entries[at]
	if e == nil || !e.named || slices.IndexFunc(e.columns, func(c column) bool { return c.slot == at }) >= e.scopes[0].positional {
		return false
	}
	r.kept[at] = true
	return true
}

func (r *rewriter) withinSpelledOut(span facts.Span) bool {
	for join := range r.spelledOut {
		if join.clause.Start <= span.Start && span.End <= join.clause.End {
			return true
		}
	}
	return false
}

func (r *rewriter) nameAfter(at slot) string {
	if r.renamed(at) {
		return Spell(r.Renaming)
	}
	return Quote(r.oldName(at))
}

func (r *rewriter) editJoins() {
	qualifier := func(at slot) string { return Quote(r.qualifierOf(at).name) + "." }
	for _, join := range r.survey.joins {
		if !r.spelledOut[join] {
			continue
		}
		var terms []string
		for _, shared := range join.shared {
			terms = append(terms, qualifier(shared[1])+r.nameAfter(shared[1])+" = "+qualifier(shared[2])+r.nameAfter(shared[2]))
			for _, use := range r.out.References {
				if _, isKey := r.survey.keys[use.Span]; use.Symbol == shared[0] && !isKey && !r.withinSpelledOut(use.Span) {
					r.insert(use.Span.Start, qualifier(shared[0]))
				}
			}
		}
		written := join.clause.Of(r.text)
		r.edit(join.clause, keyword("ON", written)+" "+strings.Join(terms, " "+keyword("AND", written)+" "))
	}
	for at := range r.kept {
		if e := r.survey.entries[at]; e != nil && e.named {
			r.listColumns(e)
		}
	}
}

// listColumns names a FROM item's columns, up to the last one that keeps its old name.
func (r *rewriter) listColumns(e *entry) {
	var names []string
	count := 0
	for i, c := range e.columns {
		if names = append(names, r.nameAfter(c.slot)); r.kept[c.slot] {
			count = i + 1
		}
	}
	list := "(" + strings.Join(names[:count], ", ") + ")"
	switch {
	case !e.aliased:
		list = " " + keyword("AS", r.text) + " " + Quote(e.name) + " " + list
	case e.listed == 0:
		list = " " + list
	}
	r.edit(e.list, list)
}
