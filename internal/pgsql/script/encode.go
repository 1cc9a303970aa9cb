package script

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/tree"
)

const (
	hasTree = 1 << iota
	hasProblem
)

type encoder []byte

func (e *encoder) numbers(values ...int32) {
	for _, value := range values {
		*e = binary.AppendUvarint(*e, uint64(value))
	}
}

// parsed leaves a body's structure out, as walking it again is cheap once its SQL is parsed.
func (e *encoder) parsed(p *Parsed) {
	var flags int32
	if p.Tree != nil {
		flags |= hasTree
	}
	if p.Problem != nil {
		flags |= hasProblem
	}
	e.numbers(flags, int32(len(p.Holes)))
	for _, hole := range p.Holes {
		e.numbers(hole.Start, hole.End)
	}
	if p.Problem != nil {
		e.numbers(p.Problem.Span.Start, p.Problem.Span.End, int32(p.Problem.Kind), int32(len(p.Problem.Message)))
		*e = append(*e, p.Problem.Message...)
	}
	if p.Tree != nil {
		*e = p.Tree.Append(*e)
	}
	for _, nested := range p.nested {
		e.parsed(nested)
	}
}

// Encode serialises the script, without its text, into an empty buffer.
func (s *Script) Encode(buffer []byte) []byte {
	e := encoder(buffer)
	e.numbers(int32(len(s.Statements)))
	for _, statement := range s.Statements {
		e.numbers(statement.Span.Start, statement.Span.End, statement.Data)
		e.parsed(statement.Parsed)
	}
	return binary.LittleEndian.AppendUint32(e, crc32.ChecksumIEEE(e))
}

// decoder yields zeros after its first error.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) number(limit int) int32 {
	value, size := binary.Uvarint(d.data)
	if d.err != nil || size <= 0 || value > uint64(limit) {
		d.err = errors.New("malformed script")
		return 0
	}
	d.data = d.data[size:]
	return int32(value)
}

func (d *decoder) span(limit int) facts.Span {
	span := facts.Span{Start: d.number(limit), End: d.number(limit)}
	return facts.Span{Start: min(span.Start, span.End), End: span.End}
}

func (d *decoder) parsed(string, int) *Parsed {
	p, flags := &Parsed{}, d.number(hasTree|hasProblem)
	for range d.number(len(d.data)) {
		p.Holes = append(p.Holes, d.span(math.MaxInt32))
	}
	if flags&hasProblem != 0 {
		p.Problem = &Problem{Span: d.span(math.MaxInt32), Kind: ProblemKind(d.number(int(Templated)))}
		length := min(int(d.number(len(d.data))), len(d.data))
		p.Problem.Message, d.data = string(d.data[:length]), d.data[length:]
	}
	if flags&hasTree != 0 && d.err == nil {
		p.Tree, d.data, d.err = tree.Read(d.data)
	}
	return p
}

// Decode restores the script that Encode wrote for text.
func Decode(text string, data []byte) (*Script, error) {
	// A tree is trusted, so a damaged one would give wrong answers.
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errors.New("damaged script")
	}
	d := decoder{data: data[:end]}
	script := &Script{Text: text, Statements: make([]Statement, d.number(len(text)))}
	for i := 0; i < len(script.Statements) && d.err == nil; i++ {
		statement := Statement{Span: d.span(len(text))}
		statement.Data = d.number(len(text) - int(statement.Span.End))
		statement.Parsed = d.parsed("", 0)
		statement.readBody(statement.Span.Of(text), d.parsed)
		script.Statements[i] = statement
	}
	return script, d.err
}
