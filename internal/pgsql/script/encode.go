package script

import (
	"encoding/binary"
	"errors"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/tree"
)

const (
	hasTree = 1 << iota
	hasProblem
)

// Encode serialises the script, without its text.
func (s *Script) Encode() []byte {
	var out []byte
	numbers := func(values ...int32) {
		for _, value := range values {
			out = binary.AppendUvarint(out, uint64(value))
		}
	}
	numbers(int32(len(s.Statements)))
	for _, statement := range s.Statements {
		var flags int32
		if statement.Tree != nil {
			flags |= hasTree
		}
		if statement.Problem != nil {
			flags |= hasProblem
		}
		numbers(statement.Span.Start, statement.Span.End, flags, int32(len(statement.Holes)))
		for _, hole := range statement.Holes {
			numbers(hole.Start, hole.End)
		}
		if p := statement.Problem; p != nil {
			numbers(p.Span.Start, p.Span.End, int32(p.Kind), int32(len(p.Message)))
			out = append(out, p.Message...)
		}
		if statement.Tree != nil {
			out = statement.Tree.Append(out)
		}
	}
	return out
}

// Decode restores the script that Encode wrote for text.
func Decode(text string, data []byte) (*Script, error) {
	var err error
	number := func(limit int) int32 {
		value, size := binary.Uvarint(data)
		if size <= 0 || value > uint64(limit) {
			err = errors.New("malformed script")
			return 0
		}
		data = data[size:]
		return int32(value)
	}
	span := func() facts.Span { return facts.Span{Start: number(len(text)), End: number(len(text))} }

	script := &Script{Text: text, Statements: make([]Statement, number(len(text)))}
	for i := 0; i < len(script.Statements) && err == nil; i++ {
		statement := Statement{span(), &Parsed{}}
		flags := number(hasTree | hasProblem)
		for range number(len(text)) {
			statement.Holes = append(statement.Holes, span())
		}
		if flags&hasProblem != 0 {
			statement.Problem = &Problem{Span: span(), Kind: ProblemKind(number(int(Templated)))}
			length := min(int(number(len(data))), len(data))
			statement.Problem.Message, data = string(data[:length]), data[length:]
		}
		if flags&hasTree != 0 && err == nil {
			statement.Tree, data, err = tree.Read(data)
		}
		script.Statements[i] = statement
	}
	return script, err
}
