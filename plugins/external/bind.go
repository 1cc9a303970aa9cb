package external

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
)

// anchored is a binder that learns where its step starts once all steps are known.
type anchored interface{ anchor(origin) }

type origin struct {
	start int32
	// listed means that the settings say which database the file is for.
	listed bool
}

func (o *origin) anchor(at origin) { *o = at }

// abroad extends a step's gaps to the other databases, as a program may connect to any. A relation that its own lacks may be there too.
func (o origin) abroad(found *facts.Facts) *facts.Facts {
	if o.listed {
		return found
	}
	for _, gap := range found.Gaps {
		gap.Foreign = true
		found.Gaps = append(found.Gaps, gap)
	}
	for _, r := range found.References {
		if symbol := found.Symbols[r.Symbol]; symbol.Kind == facts.AssetSymbol && r.Status == columns.Inferred {
			names := mapped.WithColumns([]string{symbol.Name[strings.IndexByte(symbol.Name, '.')+1:]})
			found.Gaps = append(found.Gaps, facts.Gap{Span: r.Span, Reason: "a program's use of that name, in a database that is not known", Names: names, Foreign: true})
		}
	}
	return found
}

// fixedBinder holds what needs no look-up, at one span of the file.
type fixedBinder struct {
	origin
	at       facts.Span
	gaps     []facts.Gap
	problems []facts.Diagnostic
}

func (f *fixedBinder) Bind(string, plugin.Env) *facts.Facts {
	found := &facts.Facts{Subject: columns.NoSlot, Gaps: slices.Clone(f.gaps), Diagnostics: slices.Clone(f.problems)}
	for i := range found.Gaps {
		found.Gaps[i].Span = f.at.Shift(-f.start)
	}
	for i := range found.Diagnostics {
		found.Diagnostics[i].Span = f.at.Shift(-f.start)
	}
	return f.abroad(found)
}

// sqlBinder binds one step of a piece, and moves its facts to the file.
type sqlBinder struct {
	origin
	*piece
	index   int
	passing bool
}

func (s *sqlBinder) inner() *plugin.Step { return &s.compiled.Steps[s.index] }

// sql returns the step's statement.
func (s *sqlBinder) sql() string { return s.inner().Span.Of(s.script.Text) }

// inPiece moves a span of the statement to the piece.
func (s *sqlBinder) inPiece(span facts.Span) facts.Span { return span.Shift(s.inner().Span.Start) }

// moved returns a span of the statement as one of the step. The zero span means none.
func (s *sqlBinder) moved(span facts.Span) facts.Span {
	if span == (facts.Span{}) {
		return span
	}
	return s.Outward(s.inPiece(span)).Shift(-s.start)
}

func (s *sqlBinder) Bind(_ string, env plugin.Env) *facts.Facts {
	sql := s.sql()
	found := s.inner().Binder.Bind(sql, env)
	s.mendGaps(found, sql)
	s.keepTrusted(found)
	mapped.Move(found, s.moved, s.moved)
	if found.Deletions = nil; s.declared != nil {
		s.declared.amend(found, s.start)
	}
	return s.abroad(found)
}

// keepTrusted leaves out the diagnostics that only show the SQL to be for another database.
func (s *sqlBinder) keepTrusted(found *facts.Facts) {
	relation := func(test func(facts.Reference) bool) bool {
		return slices.ContainsFunc(found.References, func(r facts.Reference) bool { return found.Symbols[r.Symbol].Kind == facts.AssetSymbol && test(r) })
	}
	guessed := relation(func(r facts.Reference) bool { return r.Status == columns.Inferred })
	var kept []facts.Diagnostic
	for _, d := range found.Diagnostics {
		// No file says which database a program connects to, so nothing here is certain to be an error.
		d.Severity, d.Fix = max(d.Severity, facts.Warning), nil
		dropped := relation(func(r facts.Reference) bool { return r.Span == d.Span && r.Status == columns.Unresolved })
		trusted := dropped || s.reports(d.Code, s.inPiece(d.Span))
		switch {
		case s.declared != nil || dropped:
		case d.Code == facts.UnresolvedRelation:
			d.Severity = facts.Hint
		case d.Code == facts.UnresolvedColumn || d.Code == facts.AmbiguousColumn:
			trusted = trusted && !guessed
		}
		if d.Span = s.moved(d.Span); trusted {
			kept = append(kept, d)
		}
	}
	found.Diagnostics = kept
}

func (s *sqlBinder) mendGaps(found *facts.Facts, sql string) {
	// The piece's own gap covers what its holes stand for, and its author can accept that one.
	found.Gaps = slices.DeleteFunc(found.Gaps, func(gap facts.Gap) bool {
		return s.gap != nil && slices.Contains(gap.Names, facts.AnyName) && s.BesideHole(s.inPiece(gap.Span))
	})
	for i, gap := range found.Gaps {
		if len(found.Operations) == 0 && strings.Contains(sql, "*") { // a star in what does not parse
			found.Gaps[i].Names = mapped.WithColumns(gap.Names)
		}
	}
	if s.passing && s.index == s.first() {
		found.Gaps = append(found.Gaps, facts.Gap{Span: facts.Span{End: 1}, Reason: "DDL that a program runs", Names: lex.Words(sql), Dynamic: true})
	}
}

// first returns the index of the first step of the statement.
func (s *sqlBinder) first() int {
	first := s.index
	for first > 0 && s.compiled.Steps[first-1].Span == s.inner().Span {
		first--
	}
	return first
}
