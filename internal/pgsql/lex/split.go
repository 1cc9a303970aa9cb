package lex

import (
	"strings"

	"forge-lsp/analysis/facts"
)

// Piece is one statement without its semicolon, or one psql \copy without its backslash.
type Piece struct {
	Span   facts.Span
	Tokens int
	// ClientCopy marks a \copy, whose file part is not SQL.
	ClientCopy bool
	// Command marks another psql command that bears on the statements after it.
	Command bool
}

// Splitter yields the statements of a script the way psql would send them,
// except that an open bracket does not keep a semicolon from ending one.
type Splitter struct {
	Text string
	// Offset is where the search for the next statement starts. Move it to
	// resume inside a statement that turned out to be broken.
	Offset int
}

// Next returns the next statement, if there is one.
func (s *Splitter) Next() (Piece, bool) {
	var (
		piece Piece
		state nesting
	)
	for {
		token := Next(s.Text, s.Offset)
		s.Offset = int(token.End)
		raw := s.Text[token.Start:token.End]
		ends := token.Kind == End || raw == ";" && !state.holdsSemicolons()
		if token.Kind == Command {
			command := raw[1:skip(raw, 1, letter)]
			if piece.Tokens == 0 && isOneOf(command, "copy") {
				return s.clientCopy(token), true
			}
			if piece.Tokens == 0 && isOneOf(command, "i", "ir", "include", "include_relative", "set", "c", "connect", "if", "endif") {
				return Piece{Span: facts.Span{Start: token.Start, End: token.End}, Command: true}, true
			}
			if ends = raw == `\;` || sendsQuery(command); !ends {
				continue
			}
		}
		if ends {
			if piece.Tokens == 0 && token.Kind != End {
				continue
			}
			if state.readsStdin {
				s.skipCopyData()
			}
			return piece, piece.Tokens > 0
		}
		if piece.Tokens == 0 {
			piece.Span.Start = token.Start
		}
		state.take(raw, piece.Tokens)
		piece.Span.End = token.End
		piece.Tokens++
	}
}

func sendsQuery(command string) bool {
	return isOneOf(command, "g", "gx", "gset", "gexec", "gdesc", "crosstabview", "watch", "parse", "sendpipeline")
}

func (s *Splitter) clientCopy(command Token) Piece {
	piece := Piece{Span: facts.Span{Start: command.Start + 1, End: command.End}, ClientCopy: true}
	var tokens Tokens
	tokens.Reset(piece.Span.Of(s.Text))
	piece.Tokens = tokens.Len()
	if tokens.Is(tokens.Find(0, "from")+1, "stdin") {
		s.skipCopyData()
	}
	return piece
}

// skipCopyData passes the rows after COPY … FROM stdin, which end at a line
// holding only \. . Where no such line follows, a driver sends the rows.
func (s *Splitter) skipCopyData() {
	for at := s.Offset; ; {
		found := strings.Index(s.Text[at:], "\n\\.")
		if found < 0 {
			return
		}
		at += found + len("\n\\.")
		if lineEnd(s.Text, at) == at {
			s.Offset = at
			return
		}
	}
}

// nesting tracks the two places where a semicolon is inside a statement: the
// action list of a rule, and a BEGIN ATOMIC body.
type nesting struct {
	previous                 string
	isCreate, isCopy, isRule bool
	brackets, blocks         int
	readsStdin               bool
}

func (n *nesting) holdsSemicolons() bool { return n.blocks > 0 || n.isRule && n.brackets > 0 }

func (n *nesting) take(raw string, index int) {
	switch {
	case index == 0:
		n.isCreate, n.isCopy = isOneOf(raw, "create"), isOneOf(raw, "copy")
	case raw == "(":
		n.brackets++
	case raw == ")":
		n.brackets--
	case n.isCopy:
		n.readsStdin = n.readsStdin || n.brackets == 0 && isOneOf(raw, "stdin") && isOneOf(n.previous, "from")
	case !n.isCreate:
	case index <= 3 && isOneOf(raw, "rule") && isOneOf(n.previous, "create", "replace"):
		n.isRule = true
	case isOneOf(raw, "atomic") && isOneOf(n.previous, "begin"):
		n.blocks++
	case n.blocks > 0 && isOneOf(raw, "end") && isOneOf(n.previous, ";", "atomic"):
		n.blocks--
	}
	n.previous = raw
}
