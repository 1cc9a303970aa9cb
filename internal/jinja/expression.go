package jinja

import "slices"

func (p *parser) is(word string) bool { return p.word == word && p.kind != stringToken }

func (p *parser) accept(word string) bool {
	found := p.is(word)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(word)
	}
}

func (p *parser) unexpected(wanted string) {
	if p.word == "" {
		fail(Span{Start: max(p.last-1, 0), End: p.last}, "expected %s before the end of the file", wanted)
	}
	const longest = 40
	fail(p.span, "expected %s, not %.*s", wanted, longest, p.word)
}

// node ends at the last token that was read.
func (p *parser) node(kind Kind, name string, start int32, parts ...*Node) *Node {
	return &Node{Kind: kind, Name: name, Span: Span{Start: start, End: p.last}, Args: parts}
}

// deepen counts a level of the tree. Whoever began the outermost one takes them back.
func (p *parser) deepen() {
	if p.depth++; p.depth > maxNesting {
		fail(p.span, "this is nested too deeply")
	}
}

func (p *parser) variable() *Node {
	if p.kind != nameToken {
		p.unexpected("a name")
	}
	name := p.advance()
	return p.node(Variable, name.word, name.span.Start)
}

func (p *parser) target() *Node {
	if p.is("(") {
		return p.primary()
	}
	target := p.variable()
	if p.accept(".") {
		return p.node(Attribute, p.variable().Name, target.Span.Start, target)
	}
	return target
}

// tuple reads items with commas between them, and no brackets.
func (p *parser) tuple(item func() *Node) *Node {
	items := []*Node{item()}
	if !p.is(",") {
		return items[0]
	}
	for p.accept(",") && p.kind != endToken && !p.is(")") && !p.is("in") && !p.is("=") {
		items = append(items, item())
	}
	return p.node(TupleOf, "", items[0].Span.Start, items...)
}

// listed reads from an opening bracket to the one that closes it.
func (p *parser) listed(closer string, item func()) {
	for p.advance(); !p.accept(closer); {
		if item(); !p.accept(",") && !p.is(closer) {
			p.unexpected("a comma or " + closer)
		}
	}
}

func (p *parser) expression() *Node {
	depth := p.depth
	p.deepen()
	value := p.or()
	for p.accept("if") {
		p.deepen()
		parts := []*Node{p.or(), value}
		if p.accept("else") {
			parts = append(parts, p.expression())
		}
		value = p.node(Choice, "", value.Span.Start, parts...)
	}
	p.depth = depth
	return value
}

func (p *parser) chain(operand func() *Node, operators ...string) *Node {
	depth, left := p.depth, operand()
	for p.kind != stringToken && slices.Contains(operators, p.word) {
		p.deepen()
		operator := p.advance().word
		left = p.node(Binary, operator, left.Span.Start, left, operand())
	}
	p.depth = depth
	return left
}

func (p *parser) or() *Node      { return p.chain(p.and, "or") }
func (p *parser) and() *Node     { return p.chain(p.not, "and") }
func (p *parser) sum() *Node     { return p.chain(p.concat, "+", "-") }
func (p *parser) concat() *Node  { return p.chain(p.product, "~") }
func (p *parser) product() *Node { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() *Node   { return p.chain(p.filtered, "**") }

func (p *parser) not() *Node {
	if start := p.span.Start; p.accept("not") {
		p.deepen()
		return p.node(Unary, "not", start, p.not())
	}
	return p.comparison()
}

func (p *parser) comparison() *Node {
	parts := []*Node{p.sum()}
	for slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "in", "not"}, p.word) {
		operator := p.advance()
		if operator.word == "not" {
			p.expect("in")
		}
		parts = append(parts, p.node(Keyword, operator.word, operator.span.Start, p.sum()))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return p.node(Comparison, "", parts[0].Span.Start, parts...)
}

func (p *parser) filtered() *Node { return p.filters(p.signed()) }

func (p *parser) signed() *Node {
	if p.is("-") || p.is("+") {
		p.deepen()
		sign := p.advance()
		return p.node(Unary, sign.word, sign.span.Start, p.signed())
	}
	return p.postfix(p.primary())
}

func (p *parser) filters(value *Node) *Node {
	for ; ; p.deepen() {
		switch {
		case p.accept("|"):
			value = p.applied(Filter, value)
		case value != nil && p.accept("is"):
			negated := p.accept("not")
			if value = p.applied(Test, value); negated {
				value = p.node(Unary, "not", value.Span.Start, value)
			}
		default:
			return value
		}
	}
}

// applied reads the name and arguments of a filter or test. value may be nil.
func (p *parser) applied(kind Kind, value *Node) *Node {
	name := p.variable()
	start, parts := name.Span.Start, []*Node{value}
	if value != nil {
		start = value.Span.Start
	}
	bare := p.kind == numberToken || p.kind == stringToken || p.is("[") || p.is("{") ||
		p.kind == nameToken && !slices.Contains([]string{"else", "or", "and", "if", "is", "recursive"}, p.word)
	if p.is("(") {
		parts = p.arguments(parts)
	} else if kind == Test && bare {
		parts = append(parts, p.postfix(p.primary()))
	}
	return p.node(kind, name.Name, start, parts...)
}

func (p *parser) arguments(parts []*Node) []*Node {
	p.listed(")", func() {
		start := p.span.Start
		if p.is("*") || p.is("**") {
			stars := p.advance().word
			parts = append(parts, p.node(Keyword, stars, start, p.expression()))
		} else if value := p.expression(); value.Kind == Variable && p.accept("=") {
			parts = append(parts, p.node(Keyword, value.Name, start, p.expression()))
		} else {
			parts = append(parts, value)
		}
	})
	return parts
}

func (p *parser) parameters() (parameters []*Node) {
	p.listed(")", func() {
		parameter := p.variable()
		if parameter.Kind = Keyword; p.accept("=") {
			parameter = p.node(Keyword, parameter.Name, parameter.Span.Start, p.expression())
		}
		parameters = append(parameters, parameter)
	})
	return parameters
}

func (p *parser) postfix(value *Node) *Node {
	for start := value.Span.Start; ; p.deepen() {
		switch {
		case p.is("("):
			value = p.node(Call, "", start, p.arguments([]*Node{value})...)
		case p.accept("["):
			value = p.subscript(value)
		case !p.accept("."):
			return value
		case p.kind == numberToken:
			value = p.node(Item, "", start, value, p.primary())
		default:
			value = p.node(Attribute, p.variable().Name, start, value)
		}
	}
}

func (p *parser) subscript(owner *Node) *Node {
	kind, parts := Item, []*Node{owner}
	for more := true; more; {
		var part *Node
		if !p.is(":") && (!p.is("]") || kind == Item) {
			part = p.tuple(p.expression)
		}
		parts = append(parts, part)
		if more = len(parts) < 4 && p.accept(":"); more {
			kind = Slice
		}
	}
	p.expect("]")
	return p.node(kind, "", owner.Span.Start, parts...)
}

func (p *parser) primary() *Node {
	start := p.span.Start
	literal := func(value Value) *Node {
		return &Node{Kind: Literal, Span: Span{Start: start, End: p.last}, Value: value}
	}
	var items []*Node
	switch {
	case p.kind == numberToken:
		return literal(p.advance().number())
	case p.kind == stringToken:
		var joined Builder
		for p.kind == stringToken {
			joined.Add(p.advance().literal())
		}
		return literal(joined.String())
	case p.accept("true"), p.accept("True"):
		return literal(true)
	case p.accept("false"), p.accept("False"):
		return literal(false)
	case p.accept("none"), p.accept("None"):
		return literal(nil)
	case p.kind == nameToken:
		return p.variable()
	case p.accept("("):
		if p.accept(")") {
			return p.node(TupleOf, "", start)
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case p.is("["):
		p.listed("]", func() { items = append(items, p.expression()) })
		return p.node(ListOf, "", start, items...)
	case p.is("{"):
		p.listed("}", func() {
			key := p.expression()
			p.expect(":")
			items = append(items, key, p.expression())
		})
		return p.node(DictOf, "", start, items...)
	default:
		p.unexpected("a value")
		return nil
	}
}
