package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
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
	defer around.before.Return()
	if offered.Span, offered.Typed, ok = around.word(at); !ok {
		return
	}
	g := guess{Cursor: at, around: &around, offered: offered}
	before, after := at.Text[around.Start:offered.Span.Start]+marker+" ", at.Text[offered.Span.End:max(around.End, offered.Span.End)]
	if around.startsInstruction() {
		g.try(before + ":= 0; " + after)
	}
	if !g.reached {
		g.finish(before + after)
	}

	// There are too many functions and keywords to list before some letters are typed.
	offered.Partial = len(offered.Typed) < 2
	if last := around.before.Len() - 1; (!offered.Partial || offered.Typed != "" && (!g.reached || around.startsInstruction())) && around.before.At(last).Kind == lex.Word && !around.before.Is(last-1, ".", "::") {
		for word := range strings.SplitSeq(keywords, ",") {
			if plugin.Match(offered.Typed, word) == 0 {
				offered.Add(plugin.Suggestion{Text: keyword(word, at.Text), Kind: plugin.SuggestKeyword, Rank: rankKeyword})
			}
		}
	}
}

const keywords = "SELECT,FROM,WHERE,GROUP BY,HAVING,ORDER BY,LIMIT,OFFSET,DISTINCT,JOIN,LEFT JOIN,RIGHT JOIN,FULL JOIN,INNER JOIN,CROSS JOIN,LATERAL,ON,USING," +
	"UNION,UNION ALL,INTERSECT,EXCEPT,WITH,RECURSIVE,AS,AND,OR,NOT,NULL,IS NULL,IS NOT NULL,IN,EXISTS,BETWEEN,LIKE,ILIKE,CASE,WHEN,THEN,ELSE,END,CAST,TRUE,FALSE," +
	"ASC,DESC,NULLS,FIRST,LAST,DOUBLE,PRECISION,EXTRACT,OVER,PARTITION BY,ROWS,RANGE,UNBOUNDED,PRECEDING,FOLLOWING,FILTER,INTERVAL,CURRENT_DATE,CURRENT_TIMESTAMP,INSERT INTO,VALUES,ON CONFLICT,DO NOTHING,DO UPDATE,UPDATE,SET,DELETE FROM,MERGE INTO,RETURNING," +
	"CREATE,OR REPLACE,ALTER,DROP,TABLE,VIEW,MATERIALIZED VIEW,INDEX,SCHEMA,FUNCTION,TRIGGER,COLUMN,CONSTRAINT,ADD,RENAME,IF EXISTS,IF NOT EXISTS,CASCADE," +
	"PRIMARY KEY,FOREIGN KEY,REFERENCES,UNIQUE,CHECK,DEFAULT,NOT NULL,COMMENT ON,TRUNCATE,BEGIN,COMMIT,DECLARE,RETURN,RETURNS,LANGUAGE"
