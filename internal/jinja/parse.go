package jinja

import (
	"slices"
	"strings"
)

const (
	// maxNesting bounds the depth of a tree, and so of the stack that walks it.
	maxNesting = 250
	// maxProblems bounds the tags that are read again after a mistake.
	maxProblems = 50
)

type parser struct {
	lexer
	template *Template
	// blocks are the tags, beside macro, that open a named block.
	blocks []string
	// at is where the text goes on, and trim means that the tag before it takes its leading blanks.
	at    int32
	trim  bool
	open  []string // the tags that are not closed yet
	depth int
}

// Parse reads a template. A tag with a mistake costs that tag. blocks are the
// tags, beside macro, that open a named block at the top level.
func Parse(text string, blocks ...string) *Template {
	p := parser{text: text, template: &Template{Text: text}, blocks: blocks}
	p.template.Nodes, _ = p.body()
	return p.template
}

// ParseFrom reads a template that begins within a text.
func ParseFrom(text string, start int32) *Template {
	p := parser{text: text, template: &Template{Text: text}, at: start}
	p.template.Nodes, _ = p.body()
	return p.template
}

// ParseExpression is ParseFrom for one expression, with no braces around it.
func ParseExpression(text string, start int32) *Template {
	p := parser{text: text, closer: "}}", template: &Template{Text: text}}
	p.span.End = start
	p.attempt(func() {
		p.advance()
		value := p.expression()
		if p.span.Start == int32(len(text)) {
			p.template.Nodes = []*Node{{Kind: Output, Span: value.Span, Args: []*Node{value}}}
		}
	})
	return p.template
}

func (p *parser) complain(at Span, message string) {
	p.template.Problems = append(p.template.Problems, Problem{at, message})
}

// attempt reads within a tag, and reports whether that went well.
func (p *parser) attempt(read func()) (ok bool) {
	depth := p.depth
	defer func() {
		if cause := recover(); cause != nil {
			problem, isProblem := cause.(Problem)
			if !isProblem {
				panic(cause)
			}
			p.complain(problem.Span, problem.Message)
			p.depth = depth
		}
	}()
	read()
	return true
}

// finish reads the rest of the tag that begins at start, and moves past it in any case.
func (p *parser) finish(start int32, read func()) (tag Span, ok bool) {
	ok = p.attempt(func() {
		if read(); p.word == ":" && p.closer == "%}" {
			p.advance()
		}
		if p.kind != endToken || p.word == "" {
			p.unexpected(p.closer)
		}
	})
	if p.at, p.trim = p.span.End, ok && p.word[0] == '-'; !ok {
		rest := p.text[start+2:]
		end := nextTag(rest)
		if closer := strings.Index(rest[:end], p.closer); closer >= 0 {
			end = closer + len(p.closer)
		} else if line := strings.IndexByte(rest[:end], '\n'); line >= 0 {
			end = line
		}
		p.at = start + 2 + int32(end)
	}
	return Span{Start: start, End: p.at}, ok
}

func nextTag(text string) int {
	for at := 0; ; at++ {
		brace := strings.IndexByte(text[at:], '{')
		if at += brace; brace < 0 || at+1 == len(text) {
			return len(text)
		}
		if c := text[at+1]; c == '{' || c == '%' || c == '#' {
			return at
		}
	}
}

// textUpTo appends the text before a tag.
func (p *parser) textUpTo(nodes []*Node, end int32) []*Node {
	start, text := p.at, p.text
	if p.trim {
		start = end - int32(len(strings.TrimLeft(text[start:end], blanks)))
	}
	if p.at, p.trim = end, false; int(end)+2 < len(text) && text[end+2] == '-' {
		end = start + int32(len(strings.TrimRight(text[start:end], blanks)))
	}
	if start == end {
		return nodes
	}
	return append(nodes, &Node{Kind: Text, Span: Span{Start: start, End: end}})
}

// enter starts on the tag at p.at.
func (p *parser) enter(closer string) {
	end := p.at + 2
	if rest := p.text[end:]; strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, "+") {
		end++
	}
	p.token, p.closer, p.brackets = token{span: Span{Start: p.at, End: end}}, closer, 0
}

// tagWord returns the first word of the statement that some text begins with.
func tagWord(text string) string {
	text = strings.TrimLeft(text[2:], "-+"+blanks)
	length := 0
	for length < len(text) && (isLetter(text[length]) || isDigit(text[length])) {
		length++
	}
	return text[:length]
}

// body reads up to one of some tags, and returns its word. That is "" if the block is never closed.
func (p *parser) body(ends ...string) (nodes []*Node, end string) {
	for text := p.text; ; {
		nodes = p.textUpTo(nodes, p.at+int32(nextTag(text[p.at:])))
		start := p.at
		if int(start) == len(text) {
			return nodes, ""
		}
		if len(p.template.Problems) >= maxProblems {
			p.at = int32(len(text))
			return append(nodes, &Node{Span: Span{Start: start, End: p.at}}), ""
		}
		switch word := tagWord(text[start:]); {
		case text[start+1] == '#':
			p.comment()
		case text[start+1] == '{':
			p.enter("}}")
			nodes = append(nodes, p.simple(Output, func() []*Node { p.advance(); return []*Node{p.tuple(p.expression)} }))
		case slices.Contains(ends, word):
			p.enter("%}")
			return nodes, word
		case len(p.open) > 0 && (p.opensBlock(word) || strings.HasPrefix(word, "end") && slices.Contains(p.open, word[3:])):
			return nodes, "" // it belongs further out
		case word == "raw":
			nodes = p.raw(nodes)
		default:
			p.enter("%}")
			nodes = append(nodes, p.statement(word))
		}
	}
}

// opensBlock leaves out a macro within another kind of tag, which Jinja allows.
func (p *parser) opensBlock(word string) bool {
	return slices.Contains(p.blocks, word) && slices.Contains(p.open, word) || word == "macro" && p.open[0] == "macro" && !p.closesTwice()
}

// closesTwice reports whether the macro that begins at p.at is followed by the end of the one around it.
func (p *parser) closesTwice() bool {
	depth := 2
	for rest := p.text[p.at+2:]; depth > 0 && depth < 4; rest = rest[2:] {
		if rest = rest[nextTag(rest):]; rest == "" {
			break
		}
		if word := tagWord(rest); rest[1] == '%' && word == "macro" {
			depth++
		} else if rest[1] == '%' && word == "endmacro" {
			depth--
		}
	}
	return depth == 0
}

func (p *parser) comment() {
	length := strings.Index(p.text[p.at+2:], "#}")
	if length < 0 {
		p.complain(Span{Start: p.at, End: p.at + 2}, "this comment is never closed")
		p.at += 2
		return
	}
	p.at += int32(length) + 4
	p.trim = length > 0 && p.text[p.at-3] == '-'
}

func (p *parser) raw(nodes []*Node) []*Node {
	tag := p.bare()
	for text, end := p.text, int(p.at); ; end += 2 {
		if end += nextTag(text[end:]); end == len(text) {
			p.complain(tag, "this raw is never closed by an endraw")
			return nodes
		}
		if text[end+1] == '%' && tagWord(text[end:]) == "endraw" {
			nodes = p.textUpTo(nodes, int32(end))
			p.bare()
			return nodes
		}
	}
}

// bare reads a tag that is only its word.
func (p *parser) bare() Span {
	p.enter("%}")
	tag, _ := p.finish(p.at, p.pastWord)
	return tag
}

func (p *parser) pastWord() {
	p.advance()
	p.advance()
}

// simple reads a tag into a node, which is Broken if that fails.
func (p *parser) simple(kind Kind, read func() []*Node) *Node {
	node, ok := &Node{Kind: kind}, false
	if node.Span, ok = p.finish(p.at, func() { node.Args = read() }); !ok {
		node.Kind = Broken
	}
	return node
}

// head is simple for a statement.
func (p *parser) head(kind Kind, read func() []*Node) *Node {
	return p.simple(kind, func() []*Node { p.pastWord(); return read() })
}

// enclose reads a statement's body and else, up to its end tag.
func (p *parser) enclose(node *Node, word string, ends ...string) *Node {
	if p.depth++; p.depth > maxNesting {
		p.complain(node.Span, "this is nested too deeply")
		p.at, p.depth = int32(len(p.text)), p.depth-1
		return &Node{Span: Span{Start: node.Span.Start, End: p.at}}
	}
	p.open = append(p.open, word)
	var end string
	if node.Body, end = p.body(append(ends, "end"+word)...); end == "else" {
		p.bare()
		node.Else, end = p.body("end" + word)
	}
	switch p.open = p.open[:len(p.open)-1]; end {
	case "elif":
		node.Else = []*Node{p.statement("if")}
	case "":
		p.complain(node.Span, "this "+word+" is never closed by an end"+word)
	default:
		p.bare()
	}
	node.Span.End, p.depth = p.at, p.depth-1
	return node
}

func (p *parser) statement(word string) *Node {
	switch word {
	case "if":
		return p.enclose(p.head(If, func() []*Node { return []*Node{p.tuple(p.expression)} }), word, "elif", "else")
	case "for":
		return p.enclose(p.head(For, p.loop), word, "else")
	case "set":
		return p.assignment()
	case "do":
		return p.head(Do, func() []*Node { return []*Node{p.tuple(p.expression)} })
	case "filter":
		return p.enclose(p.head(Capture, func() []*Node { return []*Node{p.filters(p.applied(Filter, nil))} }), word)
	case "with":
		return p.enclose(p.head(With, p.assignments), word)
	case "call":
		return p.enclose(p.head(CallBlock, p.caller), word)
	case "break":
		return p.head(Break, func() []*Node { return nil })
	case "continue":
		return p.head(Continue, func() []*Node { return nil })
	}
	if word == "macro" || slices.Contains(p.blocks, word) {
		return p.block(word)
	}
	return p.simple(Broken, func() []*Node {
		p.advance()
		if slices.Contains([]string{"include", "import", "from", "extends"}, word) {
			fail(p.span, "a template cannot load another here")
		}
		fail(p.span, "unexpected tag %q", word)
		return nil
	})
}

// block keeps the name of one whose parameters cannot be read. Its body is then Broken.
func (p *parser) block(word string) *Node {
	var name *Node
	node := p.head(Block, func() []*Node {
		if name = p.variable(); p.is("(") {
			return append([]*Node{name}, p.parameters()...)
		}
		for word != "macro" && p.kind != endToken { // options, which mean nothing to us
			p.advance()
		}
		return []*Node{name}
	})
	if p.enclose(node, word).Name = word; node.Kind == Broken && name != nil {
		node.Kind, node.Args, node.Body = Block, []*Node{name}, []*Node{{Span: node.Span}}
	}
	return node
}

func (p *parser) loop() []*Node {
	parts := []*Node{p.tuple(p.target)}
	p.expect("in")
	if parts = append(parts, p.tuple(p.or)); p.accept("if") {
		parts = append(parts, p.expression())
	}
	p.accept("recursive")
	return parts
}

func (p *parser) assignment() *Node {
	captures := false
	node := p.head(Set, func() []*Node {
		target := p.tuple(p.target)
		if p.accept("=") {
			return []*Node{target, p.tuple(p.expression)}
		}
		filters := p.filters(nil)
		captures = p.kind == endToken
		return []*Node{filters, target}
	})
	if captures {
		node.Kind = Capture
		p.enclose(node, "set")
	}
	return node
}

func (p *parser) assignments() (sets []*Node) {
	for p.kind != endToken {
		target := p.target()
		p.expect("=")
		sets = append(sets, p.node(Set, "", target.Span.Start, target, p.expression()))
		p.accept(",")
	}
	return sets
}

func (p *parser) caller() []*Node {
	var parameters []*Node
	if p.is("(") {
		parameters = p.parameters()
	}
	call := p.expression()
	if call.Kind != Call {
		fail(call.Span, "this must be a call")
	}
	return append([]*Node{call}, parameters...)
}
