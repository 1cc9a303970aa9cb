package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
)

// guess turns half-typed text into something that parses.
type guess struct {
	plugin.Cursor
	around *surroundings
	probe
	// attempts and bytes count what has been parsed.
	attempts, bytes int
	triedKeywords   bool
}

// attempt is a text that has been tried.
type attempt struct {
	text string
	// stop is where the parser gave up on the statement with the marker, or -1. atEnd means that it wanted more.
	stop  int
	atEnd bool
}

// The search ends once it has spent both.
const (
	sureAttempts = 5
	searchBytes  = 48 << 10
)

func (g *guess) spent() bool { return g.attempts >= sureAttempts && g.bytes > searchBytes }

func (g *guess) parse(text string) *script.Script {
	const leastCost = 200
	g.attempts, g.bytes = g.attempts+1, g.bytes+max(len(text), leastCost)
	return script.Parse(text, nil)
}

func wantsMore(message string) bool { return strings.Contains(message, " at end of ") }

// try binds the statement that holds the marker.
func (g *guess) try(text string) attempt {
	tried, at := attempt{text: text, stop: -1}, int32(strings.Index(text, marker))
	note := func(span facts.Span, message string) {
		// A body may have other broken statements before this one.
		if tried.stop >= 0 || span.End <= at && strings.Contains(text[span.Start:at], ";") {
			return
		}
		if tried.stop, tried.atEnd = int(span.Start), wantsMore(message); tried.atEnd {
			tried.stop = int(span.End)
		}
	}
	var effects []facts.Effect
	for _, step := range Compile(g.parse(text), Options{Path: g.Path, Start: &g.around.searchPath}, nil).Steps {
		t := step.Binder.(*task)
		if !step.Span.Touches(at) || g.reached {
			continue
		}
		if problem := t.parsed.Problem; problem != nil && t.parsed.Tree == nil {
			note(problem.Span.Shift(step.Span.Start), problem.Message)
			continue
		}
		g.catalog = g.See(g.around.step, step.Phase)
		b := binders.Get().(*binder)
		b.reset(t, step.Span.Of(text), g.catalog)
		for _, effect := range effects { // a table's constraints are steps of their own
			b.changed[effect.Name] = plugin.Answer{Asset: effect.Asset, Gone: effect.Gone}
		}
		b.probe = &g.probe
		b.bind()
		effects = append(effects, b.out.Effects...)
		for _, d := range b.out.Diagnostics {
			if d.Code == facts.Syntax && t.job != jobBroken {
				note(d.Span.Shift(step.Span.Start), d.Message)
			}
		}
		binders.Put(b)
	}
	return tried
}

func (g *guess) finish(text string) {
	// What is typed at the end of a statement is mostly inside of something, and a parse that fails is slow.
	if strings.HasSuffix(strings.TrimSpace(text), marker) && !g.around.inBody {
		if g.try(text + closing(text)); g.reached {
			return
		}
	}
	tried := g.try(text)
	if tried.atEnd && !g.reached {
		if closed := g.try(text[:tried.stop] + closing(text[:tried.stop]) + text[tried.stop:]); closed.stop < 0 || closed.atEnd {
			tried = closed
		}
	}
	// If the marker itself is refused, only a keyword can stand there.
	for !g.reached && !g.spent() && tried.stop >= 0 && !strings.HasPrefix(tried.text[tried.stop:], marker) {
		tried = g.mend(tried)
	}
}

// closing returns what would end all that is open at the end of some SQL.
func closing(sql string) string {
	// open is a statement, a bracket or a CASE: how to end it, and what it needs before that.
	type open struct{ end, needs string }
	t := lex.Borrow(sql)
	defer t.Return()
	stack := []open{{}}
	for i := range t.Len() {
		switch top := &stack[len(stack)-1]; {
		case t.Is(i-1, "."):
		case t.Is(i, ";"):
			stack = []open{{}}
		case t.Is(i, "(") && t.Is(i-1, "cast"):
			stack = append(stack, open{")", "AS int"})
		case t.Is(i, "(", "["):
			stack = append(stack, open{end: map[string]string{"(": ")", "[": "]"}[t.Raw(i)]})
		case t.Is(i, "case"):
			stack = append(stack, open{"END", "WHEN 0 THEN 0"})
		case t.Is(i, top.end):
			stack = stack[:len(stack)-1]
		case t.Is(i, "when") && top.end == "END":
			top.needs = "THEN 0"
		case t.Is(i, "with") && t.Is(i+2, "as", "(") || t.Is(i, "recursive"):
			top.needs = "SELECT 0"
		case t.Is(i, "join") && !t.Is(i-1, "cross", "natural") && !t.Is(i-2, "natural"):
			top.needs = "ON true"
		case t.Is(i, "then", "on", "using", "select", "insert", "update", "delete"), t.Is(i, "as") && top.needs == "AS int":
			top.needs = ""
		}
	}
	suffix := ""
	for _, unfinished := range slices.Backward(stack) {
		suffix += " " + unfinished.needs + " " + unfinished.end
	}
	return suffix
}

// fillers are what an author has most likely not typed yet, those that close something first.
var fillers = []string{
	")", "END", "THEN 0", "ON true", "AND 0", "= 0", "0", "SELECT 0", "WHEN 0 THEN 0", "]", "(x)", "SET x = 0", "DROP x", "TO x", "DO NOTHING",
	"TYPE int", "REFERENCES x", "EXECUTE FUNCTION x()", "FROM stdin", "VALUES (0)", "WHEN MATCHED THEN DELETE", "USING x", "THEN", "LOOP", "AS int", ";", ",", "AND",
}

// isKeyword reports whether the fault is gone once the marker is a keyword that starts as typed.
// It works on a copy of the guess, and so spends nothing that the search needs.
func (g guess) isKeyword(broken attempt) bool {
	if len(g.offered.Typed) < 2 || broken.atEnd || g.around.inBody {
		return false
	}
	faulty := func(s script.Statement) bool { return s.Problem != nil && !wantsMore(s.Problem.Message) }
	for word := range strings.SplitSeq(keywords, ",") {
		if plugin.Match(g.offered.Typed, word) != 0 || g.spent() {
			continue
		}
		if !slices.ContainsFunc(g.parse(strings.Replace(broken.text, marker, word, 1)).Statements, faulty) {
			return true
		}
	}
	return false
}

// mend makes the one change that gets the parser furthest.
func (g *guess) mend(broken attempt) attempt {
	text, stop := broken.text, broken.stop
	if after := strings.Index(text, marker) + len(marker); after <= stop && !broken.atEnd && stop-after <= 2*lex.MaxName {
		// It may have been typed in front of the next item, or of the next condition.
		for _, joint := range []string{",", " AND"} {
			if tried := g.try(text[:after] + joint + text[after:]); g.reached {
				return tried
			}
		}
	}
	if !g.triedKeywords {
		if g.triedKeywords = true; g.isKeyword(broken) {
			return attempt{stop: -1}
		}
	}
	// left counts the bytes that the parser did not get to.
	left := func(a attempt) int { return len(a.text) - a.stop }
	best := broken
	for _, filler := range fillers {
		tried := g.try(text[:stop] + " " + filler + " " + text[stop:])
		if g.reached || tried.stop < 0 {
			return tried
		}
		if g.spent() {
			break
		}
		if left(tried) < left(best) || best == broken && broken.atEnd && tried.atEnd && tried.stop > stop {
			best = tried
		}
	}
	switch {
	case best != broken:
		return best
	case broken.atEnd:
		return attempt{stop: -1}
	default:
		return g.try(text[:stop] + " " + text[lex.Next(text, stop).End:])
	}
}
