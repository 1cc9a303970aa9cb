package external

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/mapped"
	"forge-lsp/internal/pgsql/script"
)

// analysed is a file with what its plugin has found in it.
type analysed struct {
	plugin.Source
	plugin    string
	found     *result
	cacheable bool
}

type unit struct {
	analysed
	pieces []*piece
	steps  []plugin.Step
	// scripts holds each parse by its SQL, for the next version of the file.
	scripts map[string]*script.Script
}

func (u *unit) Steps() []plugin.Step { return u.steps }

func (u *unit) Traits() plugin.Traits { return nil }

func (u *unit) Encode(buffer []byte) []byte {
	if !u.cacheable {
		return buffer
	}
	encoded, _ := json.Marshal(u.found, jsontext.AllowInvalidUTF8(true)) // it came from JSON
	return append(buffer, encoded...)
}

func (u *unit) In(given plugin.Setting, _ plugin.Unit) plugin.Unit {
	if in := given.(setting); in.searchPath != "" || in.accepted || in.listed {
		return newUnit(u.analysed, in, u)
	}
	return u
}

// entry is a statement, or something else that the plugin has found, with its span in the file.
type entry struct {
	span  facts.Span
	steps []plugin.Step
	// passing means that it changes names, which nothing else is to see.
	passing bool
}

// builder turns a result into steps.
type builder struct {
	*unit
	setting
	earlier  map[string]*script.Script
	silences []mapped.Silence
	entries  []entry
	// made holds the names that the file's own statements would create.
	made map[string]bool
}

// newUnit takes the parses of previous, which may be nil.
func newUnit(file analysed, in setting, previous *unit) *unit {
	b := builder{unit: &unit{analysed: file, scripts: map[string]*script.Script{}}, setting: in, made: map[string]bool{}}
	if previous != nil {
		b.earlier = previous.scripts
	}
	if strings.Contains(file.Text, "forge-lsp:") {
		b.silences = mapped.SilencesIn(file.Text)
	}
	named := map[string]int{}
	for i := range file.found.Symbols {
		s := &file.found.Symbols[i]
		named[s.Table]++
		b.addPiece(declareSymbol(s), "symbol "+strconv.Itoa(named[s.Table]))
	}
	for _, r := range file.found.References {
		b.addPiece(declareReference(r), "")
	}
	for _, d := range file.found.Derivations {
		b.addPiece(declareDerivation(d), "")
	}
	for i, s := range file.found.SQL {
		b.addPiece(embed(s, file.Text, b.parse), "sql "+strconv.Itoa(i))
	}
	for _, d := range file.found.Diagnostics {
		severity := facts.Error + facts.Severity(slices.Index(severities, d.Severity))
		b.addFixed(d.Range.span(), nil, []facts.Diagnostic{{Severity: severity, Code: facts.FromPlugin, Message: file.plugin + ": " + brief(d.Message)}})
	}
	for _, g := range file.found.Gaps {
		b.addFixed(g.Range.span(), []facts.Gap{g.fact()}, nil)
	}
	b.excuseOwnTables()
	b.arrange()
	return b.unit
}

func brief(text string) string { return strings.Clone(lex.Clip(text, 500)) }

func (g gap) fact() facts.Gap {
	if len(g.Names) == 0 || slices.Contains(g.Names, "*") {
		return facts.Gap{Reason: brief(g.Reason), Names: []string{facts.AnyName}, Dynamic: true}
	}
	var names []string
	for _, name := range g.Names {
		// A dot may be in a name, or between the parts of a qualified one.
		for _, part := range append(strings.Split(name, "."), name) {
			names = append(names, part, lex.Fold(part))
		}
	}
	slices.Sort(names)
	return facts.Gap{Reason: brief(g.Reason), Names: mapped.WithColumns(slices.Compact(names)), Dynamic: true}
}

func (b *builder) parse(sql string) *script.Script {
	if b.scripts[sql] = cmp.Or(b.scripts[sql], b.earlier[sql]); b.scripts[sql] == nil {
		b.scripts[sql] = script.Parse(sql, nil)
	}
	return b.scripts[sql]
}

func (b *builder) ignored(spans ...facts.Span) []facts.Code {
	if b.accepted {
		return append(mapped.IgnoredAt(b.silences, spans...), facts.DynamicSQL)
	}
	return mapped.IgnoredAt(b.silences, spans...)
}

func (b *builder) addFixed(at facts.Span, gaps []facts.Gap, problems []facts.Diagnostic) *plugin.Step {
	step := plugin.Step{Ignores: b.ignored(at), Binder: &fixedBinder{at: at, gaps: gaps, problems: problems}}
	b.entries = append(b.entries, entry{span: at, steps: []plugin.Step{step}})
	return &b.entries[len(b.entries)-1].steps[0]
}

// addPiece takes a label that keeps what the piece defines apart from the rest of the file.
func (b *builder) addPiece(p *piece, label string) {
	if p.script == nil {
		p.script = b.parse(string(p.SQL))
	}
	p.compiled = pgsql.Compile(p.script, pgsql.Options{Path: b.Path + "\x00" + label, Default: b.searchPath}, nil)
	b.pieces = append(b.pieces, p)
	var ignores []facts.Code
	for i := 0; i < len(p.Stretches) && b.silences != nil; i++ {
		ignores = append(ignores, mapped.IgnoredAt(b.silences, p.Stretches[i].Outer)...)
	}
	if ignores = append(ignores, b.ignored()...); p.gap != nil {
		hint := facts.Diagnostic{Severity: facts.Hint, Code: facts.DynamicSQL, Message: "this SQL is put together at run time, so what it uses cannot be proved"}
		b.addFixed(p.gap.Span, []facts.Gap{*p.gap}, []facts.Diagnostic{hint}).Ignores = ignores
	}
	for first, steps := 0, p.compiled.Steps; first < len(steps); {
		end := first + 1
		for end < len(steps) && steps[end].Span == steps[first].Span {
			end++
		}
		b.addStatement(p, first, end, ignores)
		first = end
	}
}

func (b *builder) addStatement(p *piece, first, end int, ignores []facts.Code) {
	steps := p.compiled.Steps[first:end]
	e := entry{span: p.Hull(steps[0].Span)}
	if p.declared != nil {
		e.span = mapped.Union(e.span, p.declared.at)
	} else {
		// Nothing says when a program runs its DDL, or where: it may be a test's. So it changes no other statement's view.
		e.passing = slices.ContainsFunc(steps, func(step plugin.Step) bool { return step.Phase >= plugin.Define })
	}
	for i, inner := range steps {
		binder := &sqlBinder{piece: p, index: first + i, passing: e.passing}
		step := plugin.Step{Phase: inner.Phase, Declares: inner.Declares, Ignores: slices.Concat(inner.Ignores, ignores), Binder: binder}
		if step.Phase == plugin.Read && len(b.found.Symbols) > 0 { // which may come further down
			step.Phase = plugin.Late
		}
		for _, declaration := range step.Declares {
			if p.declared != nil {
				p.declared.complete(declaration.Outline)
			}
		}
		e.steps = append(e.steps, step)
	}
	if b.entries = append(b.entries, e); e.passing {
		names := pgsql.RuntimeNames(steps[0].Span.Of(p.script.Text))
		b.addFixed(facts.Span{Start: e.span.End, End: e.span.End}, nil, nil).Declares = names
		for _, declaration := range names {
			b.made[declaration.Name.Local] = true
		}
	}
}

// excuseOwnTables expects no particular columns of a table that the file itself creates, whatever the workspace's has.
func (b *builder) excuseOwnTables() {
	for i := 0; i < len(b.entries) && len(b.made) > 0; i++ {
		for n, step := range b.entries[i].steps {
			if s, isSQL := step.Binder.(*sqlBinder); isSQL && slices.ContainsFunc(lex.Words(s.sql()), func(word string) bool { return b.made[word] }) {
				b.entries[i].steps[n].Ignores = append(step.Ignores, facts.UnresolvedColumn, facts.AmbiguousColumn)
			}
		}
	}
}

// arrange puts the steps in the order of the text. Entries that overlap, as two that share a constant do, become one statement.
func (b *builder) arrange() {
	slices.SortStableFunc(b.entries, func(x, y entry) int { return cmp.Compare(x.span.Start, y.span.Start) })
	for rest := b.entries; len(rest) > 0; {
		span, count := rest[0].span, 1
		for ; count < len(rest) && rest[count].span.Start <= span.End; count++ {
			span = mapped.Union(span, rest[count].span)
		}
		for _, e := range rest[:count] {
			until := len(b.steps) + len(e.steps)
			for _, step := range e.steps {
				if step.Span = span; e.passing {
					step.Until = until
				}
				step.Binder.(anchored).anchor(origin{span.Start, b.listed})
				b.steps = append(b.steps, step)
			}
		}
		rest = rest[count:]
	}
}
