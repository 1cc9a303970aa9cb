package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
)

// To complete a name, a marker is put in its place and the statement is bound.
// Whichever rule then looks the marker up knows what could have been there.

const marker = "\u2038cursor"

// probe is the state of one completion.
type probe struct {
	offered *plugin.Suggestions
	catalog plugin.Catalog
	// reached means that the marker has been looked up.
	reached bool
}

// reaches reports whether this is the first look-up of the marker.
func (b *binder) reaches(names ...string) bool {
	if b.probe == nil || b.probe.reached {
		return false
	}
	b.probe.reached = slices.Contains(names, marker)
	return b.probe.reached
}

// Complete implements plugin.Assistant.
func (u *Unit) Complete(at plugin.Cursor, offered *plugin.Suggestions) {
	around, ok := u.around(at)
	if !ok {
		return
	}
	if offered.Span, offered.Typed, ok = around.word(at); !ok {
		return
	}
	g := guess{Cursor: at, around: &around, probe: probe{offered: offered}}
	g.finish(at.Text[around.Start:offered.Span.Start] + marker + " " + at.Text[offered.Span.End:max(around.End, offered.Span.End)])

	// There are too many functions and keywords to list before some letters are typed.
	offered.Partial = len(offered.Typed) < 2
	if last := around.before.Len() - 1; (!offered.Partial || offered.Typed != "" && !g.reached) && around.before.At(last).Kind == lex.Word && !around.before.Is(last-1, ".", "::") {
		for word := range strings.SplitSeq(keywords, ",") {
			if plugin.Match(offered.Typed, word) == 0 {
				offered.Add(plugin.Suggestion{Text: keyword(word, at.Text), Kind: plugin.SuggestKeyword, Rank: rankKeyword})
			}
		}
	}
}

const keywords = "SELECT,FROM,WHERE,GROUP BY,HAVING,ORDER BY,LIMIT,OFFSET,DISTINCT,JOIN,LEFT JOIN,RIGHT JOIN,FULL JOIN,INNER JOIN,CROSS JOIN,LATERAL,ON,USING," +
	"UNION,UNION ALL,INTERSECT,EXCEPT,WITH,RECURSIVE,AS,AND,OR,NOT,NULL,IS NULL,IS NOT NULL,IN,EXISTS,BETWEEN,LIKE,ILIKE,CASE,WHEN,THEN,ELSE,END,CAST,TRUE,FALSE," +
	"ASC,DESC,OVER,PARTITION BY,FILTER,INTERVAL,CURRENT_DATE,CURRENT_TIMESTAMP,INSERT INTO,VALUES,ON CONFLICT,DO NOTHING,DO UPDATE,UPDATE,SET,DELETE FROM,MERGE INTO,RETURNING," +
	"CREATE,OR REPLACE,ALTER,DROP,TABLE,VIEW,MATERIALIZED VIEW,INDEX,SCHEMA,FUNCTION,TRIGGER,COLUMN,CONSTRAINT,ADD,RENAME,IF EXISTS,IF NOT EXISTS,CASCADE," +
	"PRIMARY KEY,FOREIGN KEY,REFERENCES,UNIQUE,CHECK,DEFAULT,NOT NULL,COMMENT ON,TRUNCATE,BEGIN,COMMIT,DECLARE,RETURN,RETURNS,LANGUAGE"

// guess turns half-typed text into something that parses.
type guess struct {
	plugin.Cursor
	around *surroundings
	probe
}

// attempt is a text that has been tried.
type attempt struct {
	text string
	// stop is where the parser gave up on the statement with the marker, or -1. atEnd means that it wanted more.
	stop  int
	atEnd bool
}

// try binds the statement that holds the marker.
func (g *guess) try(text string) attempt {
	tried, at := attempt{text: text, stop: -1}, int32(strings.Index(text, marker))
	unit := Compile(script.Parse(text, nil), Options{Path: g.Path, Start: &g.around.searchPath}, nil)
	var effects []facts.Effect
	for _, step := range unit.Steps {
		if !step.Span.Touches(at) || g.reached {
			continue
		}
		g.catalog = g.See(g.around.step, step.Phase)
		b := newBinder()
		b.reset(step.Binder.(*task), step.Span.Of(text), g.catalog)
		for _, effect := range effects { // a table's constraints are steps of their own
			b.changed[effect.Name] = plugin.Answer{Asset: effect.Asset, Gone: effect.Gone}
		}
		b.probe = &g.probe
		b.bind()
		effects = append(effects, b.out.Effects...)
		for _, d := range b.out.Diagnostics {
			span, atEnd := d.Span.Shift(step.Span.Start), strings.Contains(d.Message, " at end of ")
			// A body may have other broken statements before this one.
			if d.Code != facts.Syntax || tried.stop >= 0 || span.End <= at && strings.Contains(text[span.Start:at], ";") {
				continue
			}
			if tried.stop, tried.atEnd = int(span.Start), atEnd; atEnd {
				tried.stop = int(span.End)
			}
		}
	}
	return tried
}

// fillers are what an author has most likely not typed yet, those that close something first.
var fillers = []string{
	")", "]", "END", "THEN 0", "ON true", "AND 0", "= 0", "0", "SELECT 0", "WHEN 0 THEN 0", ",", ";", "AND",
	"(x)", "SET x = 0", "AS int", "DROP x", "TO x", "IS NULL", "WHEN MATCHED THEN DELETE", "USING x", "THEN", "LOOP",
}

// maxMends bounds the changes that are made to a text.
const maxMends = 12

func (g *guess) finish(text string) {
	tried := g.try(text)
	for range maxMends {
		// If the marker itself is refused, only a keyword can stand there.
		if g.reached || tried.stop < 0 || strings.HasPrefix(tried.text[tried.stop:], marker) {
			return
		}
		tried = g.mend(tried)
	}
}

// mend makes the one change that gets the parser furthest.
func (g *guess) mend(broken attempt) attempt {
	text, stop := broken.text, broken.stop
	// left counts the bytes that the parser did not get to.
	left := func(a attempt) int { return len(a.text) - a.stop }
	var best *attempt
	for _, filler := range fillers {
		tried := g.try(text[:stop] + " " + filler + " " + text[stop:])
		if g.reached || tried.stop < 0 || broken.atEnd && tried.atEnd && tried.stop > stop {
			return tried
		}
		if left(tried) < left(broken) && (best == nil || left(tried) < left(*best)) {
			best = &tried
		}
	}
	if after := strings.Index(text, marker) + len(marker); after <= stop {
		for _, separator := range []string{",", " AND", ";"} { // it was typed in front of the next item
			if tried := g.try(text[:after] + separator + text[after:]); g.reached {
				return tried
			}
		}
	}
	if best != nil {
		return *best
	}
	if broken.atEnd {
		return attempt{stop: -1}
	}
	return g.try(text[:stop] + " " + text[lex.Next(text, stop).End:])
}
