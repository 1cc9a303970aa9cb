// Package script parses a file of SQL as people write it: with psql commands,
// placeholders, and statements that are half typed. A bad statement costs that
// statement and no other.
package script

import (
	"regexp"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// Script is a parsed file.
type Script struct {
	Text       string
	Statements []Statement
}

// Statement is one statement, without its semicolon. With neither a tree nor a problem, it is a psql command.
type Statement struct {
	Span facts.Span
	*Parsed
	// Data is the length of the text after it that only repeats it with other constants.
	Data int32
}

func (s Statement) end() int32 { return s.Span.End + s.Data }

// Parsed is all that follows from a statement's own text, so two versions of a
// file share it. Its positions count from the start of the statement.
type Parsed struct {
	Tree *tree.Tree // nil if the statement could not be parsed
	// Problem is set when Tree is nil, and when only the semicolon is missing.
	Problem *Problem
	// Holes are placeholders that stand for names or for more than a value.
	Holes []facts.Span
	// Body is that of a function or DO block, if it is in a string and in SQL or PL/pgSQL.
	Body *Body
	// nested holds the parses that went into Body, in the order that they were asked for.
	nested []*Parsed
}

// ProblemKind tells the author's mistakes from what we cannot read.
type ProblemKind uint8

// The kinds of problem.
const (
	Mistake ProblemKind = iota
	TooLarge
	Templated // the text becomes SQL only after substitution
)

// Problem says what is wrong with a statement.
type Problem struct {
	Span    facts.Span
	Kind    ProblemKind
	Message string
}

// maxResyncs bounds the times that splitting restarts inside a runaway quote,
// since each may scan the rest of the file again.
const maxResyncs = 64

// Parse reads text. Statements that are also in previous, which may be nil, are
// not parsed again.
func Parse(text string, previous *Script) *Script {
	known := map[string]*Parsed{}
	if previous != nil {
		for _, statement := range previous.Statements {
			if statement.Problem == nil {
				known[statement.Span.Of(previous.Text)] = statement.Parsed
			}
		}
	}
	script := &Script{Text: text}
	splitter := lex.Splitter{Text: text}
	for resyncs := 0; ; {
		piece, more := splitter.Next()
		if !more {
			return script
		}
		sql := piece.Span.Of(text)
		parsed := known[sql]
		if parsed == nil && piece.Command {
			parsed = &Parsed{}
		} else if parsed == nil || piece.ClientCopy {
			parsed = parseStatement(sql, piece)
		}
		if parsed.Problem == nil || parsed.Problem.Kind != Mistake {
			statement := Statement{Span: piece.Span, Parsed: parsed}
			if len(text) >= dumpBytes && parsed.Problem == nil {
				statement.Data = passRows(&splitter, piece.Span) - piece.Span.End
			}
			script.Statements = append(script.Statements, statement)
			continue
		}
		if problem, resume := runawayQuote(sql, parsed.Problem); resume > 0 && resyncs < maxResyncs {
			resyncs++
			splitter.Offset = int(piece.Span.Start + resume)
			piece.Span.End = piece.Span.Start + int32(len(strings.TrimRight(sql[:resume], " \t\r\n;")))
			script.Statements = append(script.Statements, Statement{Span: piece.Span, Parsed: &Parsed{Problem: problem}})
			continue
		}
		for _, statement := range separate(sql, parsed) {
			statement.Span = statement.Span.Shift(piece.Span.Start)
			script.Statements = append(script.Statements, statement)
		}
	}
}

// Sleep has the script take less memory, until it is next read.
func (s *Script) Sleep() {
	for _, statement := range s.Statements {
		statement.sleep()
	}
}

func (p *Parsed) sleep() {
	if p.Tree != nil {
		p.Tree.Sleep()
	}
	for _, nested := range p.nested {
		nested.sleep()
	}
}

// Command returns the words of statement i if it is a psql command, such as ["i", "tables.sql"].
func (s *Script) Command(i int) (words []string) {
	if statement := s.Statements[i]; statement.Tree == nil && statement.Problem == nil {
		words = commandWord.FindAllString(statement.Span.Of(s.Text)[1:], -1)
	}
	for n, word := range words {
		words[n] = strings.Clone(strings.Trim(strings.TrimSuffix(word, ";"), "'"))
	}
	return words
}

// RunsItsResult reports whether psql's \gexec runs the rows of statement i as SQL.
func (s *Script) RunsItsResult(i int) bool {
	return strings.HasPrefix(strings.TrimLeft(s.Text[s.Statements[i].Span.End:], " \t\r\n"), `\gexec`)
}

// Substituted returns the statement with each psql variable that stands for a name replaced, if its value is known.
func (s *Script) Substituted(i int, variables map[string]string) *Parsed {
	statement := s.Statements[i]
	names := map[string]string{}
	for _, hole := range statement.Holes {
		written := hole.Of(statement.Span.Of(s.Text))
		if value, known := variables[strings.Trim(written, `:"'`)]; known && strings.ContainsAny(written, `"'`) {
			names[lex.Fold(standIn(written))] = value
		} else if known {
			names[lex.Fold(standIn(written))] = lex.Fold(value)
		}
	}
	if len(names) == 0 || statement.Tree == nil {
		return statement.Parsed
	}
	substituted := *statement.Parsed
	substituted.Tree = statement.Tree.Replace(names)
	return &substituted
}

var (
	commandWord   = regexp.MustCompile(`'[^']*'|\S+`)
	ignoreComment = regexp.MustCompile(`--[ \t]*forge-lsp:[ \t]*ignore[ \t]+([a-z, \t-]+)`)
	// The markers of goose, sql-migrate, dbmate, tern and MyBatis.
	downComment = regexp.MustCompile(`(?im)^--[ \t]*(\+goose[ \t]+down|\+migrate[ \t]+down|migrate:down|-- create above / drop below|//[ \t]*@undo)`)
)

// Ignores returns the codes that comments silence for statement i: those on the
// file's first line, before the statement, within it, or after it on its last line.
func (s *Script) Ignores(i int) []facts.Code {
	start := 0
	if i > 0 {
		start = min(s.lineEnd(int(s.Statements[i-1].end())), int(s.Statements[i].Span.Start))
	}
	var codes []facts.Code
	regions := []string{s.Text[start:s.lineEnd(int(s.Statements[i].Span.End))]}
	if strings.HasPrefix(s.Text, "--") {
		regions = append(regions, s.Text[:s.lineEnd(0)])
	}
	for _, region := range regions {
		if !strings.Contains(region, "forge-lsp:") {
			continue
		}
		for _, match := range ignoreComment.FindAllStringSubmatch(region, -1) {
			for code := range strings.FieldsSeq(strings.ReplaceAll(match[1], ",", " ")) {
				codes = append(codes, facts.Code(strings.Clone(code)))
			}
		}
	}
	return codes
}

// lineEnd looks only a short way, so that a file on one line stays linear.
func (s *Script) lineEnd(from int) int {
	const reach = 256
	rest := s.Text[from:min(len(s.Text), from+reach)]
	if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
		return from + end
	}
	return from + len(rest)
}

// StartsDown reports whether a migration's down part begins just before statement i.
func (s *Script) StartsDown(i int) bool {
	start := int32(0)
	if i > 0 {
		start = s.Statements[i-1].end()
	}
	between := s.Text[start:s.Statements[i].Span.Start]
	for line := range strings.Lines(between) {
		// The pattern is slow, and nearly no line comes close to it.
		if strings.HasPrefix(line, "--") && strings.ContainsAny(line, "+:/") && len(line) < 80 && downComment.MatchString(line) {
			return true
		}
	}
	return false
}
