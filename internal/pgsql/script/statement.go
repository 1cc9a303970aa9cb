package script

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// draft is a statement being rewritten into something that the parser takes.
// Every rewrite keeps the length, so that positions still fit the author's text.
type draft struct {
	lex.Tokens // of the author's text
	sql        []byte
	// refusal is what the parser said of the author's text, if it was asked.
	refusal *tree.Error
	// changes counts the bytes that overwrite has changed.
	changes int
}

// drafts are reused, as most statements that are being typed need one.
var drafts = sync.Pool{New: func() any { return new(draft) }}

// overwrite puts replacement at the start of span, and pads the rest.
func (d *draft) overwrite(span facts.Span, replacement string) {
	for i := range int(span.End - span.Start) {
		c := byte(' ')
		if i < len(replacement) {
			c = replacement[i]
		}
		if at := &d.sql[int(span.Start)+i]; *at != c {
			*at, d.changes = c, d.changes+1
		}
	}
}

// replace overwrites the tokens from first up to end.
func (d *draft) replace(first, end int, replacement string) {
	d.overwrite(d.Range(first, end), replacement)
}

func (d *draft) parse() (*tree.Tree, *tree.Error) {
	if d.refusal != nil && string(d.sql) == d.Text {
		return nil, d.refusal
	}
	return tree.Parse(string(d.sql), d.Len())
}

func parseStatement(text string, piece lex.Piece) *Parsed {
	parsed := parseSQL(text, piece)
	parsed.readBody(text, func(sql string, tokens int) *Parsed { return parseSQL(sql, lex.Piece{Tokens: tokens}) })
	return parsed
}

func parseSQL(text string, piece lex.Piece) *Parsed {
	var refusal *tree.Error
	if !piece.ClientCopy && utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		var parsed *tree.Tree
		if parsed, refusal = tree.Parse(text, piece.Tokens); refusal == nil {
			return &Parsed{Tree: parsed}
		} else if refusal.Limit {
			return &Parsed{Problem: &Problem{Kind: TooLarge, Message: refusal.Message}}
		}
	}
	d := drafts.Get().(*draft)
	defer drafts.Put(d)
	d.sql, d.refusal = append(d.sql[:0], text...), refusal
	d.Reset(text)
	if problem := d.clean(); problem != nil {
		return &Parsed{Problem: problem}
	}
	if piece.ClientCopy {
		if direction := d.Find(0, "from", "to"); direction < d.Len() {
			d.sql = append(d.sql[:d.At(direction).End], " stdin"...)
			if parsed, err := d.parse(); err == nil {
				return &Parsed{Tree: parsed}
			}
		}
		return &Parsed{Problem: &Problem{Span: d.Span(0), Kind: Templated, Message: `this \copy could not be read`}}
	}
	return d.repair()
}

// clean blanks psql commands and replaces the bytes that the parser cannot take.
func (d *draft) clean() *Problem {
	if d.refusal != nil && !strings.Contains(d.Text, `\`) {
		return nil
	}
	for token := lex.Next(d.Text, 0); token.Kind != lex.End; token = lex.Next(d.Text, int(token.End)) {
		span := facts.Span{Start: token.Start, End: token.End}
		switch raw := span.Of(d.Text); {
		case token.Kind == lex.Command:
			d.overwrite(span, "")
		case raw == "\x00":
			return &Problem{Span: span, Message: "NUL byte in SQL; the file is binary, or UTF-16 without a byte-order mark"}
		case (token.Kind == lex.Word || token.Kind == lex.QuotedName) && !utf8.ValidString(raw):
			return &Problem{Span: span, Message: "this name is not valid UTF-8; save the file as UTF-8"}
		}
	}
	for at := 0; at < len(d.sql); {
		r, size := utf8.DecodeRune(d.sql[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			d.sql[at] = '_'
		}
		at += size
	}
	return nil
}

// maxRepairs bounds the parses spent on one statement.
const maxRepairs = 100

// repair rewrites placeholders and newer syntax wherever the parser stops at one.
func (d *draft) repair() *Parsed {
	placeholders := d.findPlaceholders()
	for i := range placeholders {
		placeholders[i].advance(d)
	}
	for attempt := 0; ; attempt++ {
		parsed, err := d.parse()
		if err == nil {
			return &Parsed{Tree: parsed, Holes: holesOf(placeholders)}
		}
		if err.Limit || attempt == maxRepairs {
			return &Parsed{Problem: &Problem{Kind: TooLarge, Message: err.Message}}
		}
		at := d.Index(err.Offset)
		if d.downgrade(at) {
			continue
		}
		near := nearest(placeholders, at)
		if near != nil && near.advance(d) {
			continue
		}
		return &Parsed{Problem: d.problem(at, err.Message, near)}
	}
}

func (d *draft) problem(at int, message string, near *placeholder) *Problem {
	for i := range d.Len() {
		if d.Is(i, "{") && d.At(i).End == d.At(i+1).Start && d.Is(i+1, "{", "%", "%-", "#") {
			return &Problem{Span: d.Range(i, i+2), Kind: Templated, Message: "this is a template, and is not analysed"}
		}
	}
	if near != nil && near.textual {
		return &Problem{Span: near.span, Kind: Templated, Message: "this statement depends on the text of " + near.span.Of(d.Text) + ", and is not analysed"}
	}
	span := d.Span(min(at, d.Len()-1))
	if d.At(at).Kind == lex.Unclosed {
		span.End = span.Start + 1
	}
	// The parser quotes the rewritten token, and at any length.
	if cause, _, quotes := strings.Cut(message, ` at or near "`); quotes {
		if message = cause; d.At(at).Kind != lex.Unclosed {
			token, _, _ := strings.Cut(lex.Clip(d.Raw(at), lex.MaxName), "\n")
			message = fmt.Sprintf(`%s at or near "%s"`, cause, strings.ToValidUTF8(token, "?"))
		}
	}
	for i := range d.Len() {
		if d.At(i).Kind == lex.Word && strings.Contains(d.Raw(i), "\u00a0") {
			return &Problem{Span: d.Span(i), Message: "this holds a no-break space, which PostgreSQL reads as a letter; type a plain space"}
		}
	}
	return &Problem{Span: span, Message: message}
}
