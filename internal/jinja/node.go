// Package jinja renders Jinja templates for analysis. Unlike a renderer that is
// meant for output, it says where each byte came from, carries on past values
// that are not known and past mistakes, and has no way to reach a file, the
// clock or the environment.
package jinja

import "forge-lsp/columns"

// Span is a range of a template's text.
type Span = columns.Span

// Kind is the sort of a node.
type Kind uint8

// The kinds, with what Node's fields hold for each.
const (
	Broken    Kind = iota // a tag that could not be read
	Text                  // Span
	Output                // Args: value
	If                    // Args: test; Body, Else
	For                   // Args: target, values, [test]; Body, Else
	Set                   // Args: target, value
	Capture               // a block set or filter. Args: filters over a nil, [target]; Body
	Do                    // Args: value
	With                  // Args: a Set each; Body
	CallBlock             // Args: call, parameters; Body
	Block                 // Name is the tag, such as macro. Args: name, parameters; Body
	Break
	Continue

	Literal    // Value
	Variable   // Name
	Attribute  // Args: owner; Name, which ends Span
	Item       // Args: owner, key
	Slice      // Args: owner, start, stop, step
	Call       // Args: callee, arguments
	Filter     // Name; Args: value, arguments
	Test       // likewise
	Keyword    // a named argument or a parameter. Name, or * or ** to unpack; Args: [value]
	Unary      // Name is the operator
	Binary     // likewise
	Comparison // Args: value, then a Keyword for each operator and operand. not stands for not in
	Choice     // Args: test, value, [other value]
	ListOf
	TupleOf
	DictOf // Args: keys and values in turn
)

// Node is a statement or an expression. An element of Args may be nil.
type Node struct {
	Kind       Kind
	Span       Span
	Name       string
	Value      Value
	Args       []*Node
	Body, Else []*Node
}

// Walk visits some nodes and all that is within them.
func Walk(nodes []*Node, visit func(*Node)) {
	for _, node := range nodes {
		if node != nil {
			visit(node)
			Walk(node.Args, visit)
			Walk(node.Body, visit)
			Walk(node.Else, visit)
		}
	}
}

// NameSpan returns where a variable or attribute is named.
func (n *Node) NameSpan() Span { return Span{Start: n.Span.End - int32(len(n.Name)), End: n.Span.End} }

// Callee returns the name that a call calls, and the variable that it is an attribute of, if any.
func (n *Node) Callee() (owner, name string) {
	if n.Kind != Call {
		return "", ""
	}
	switch callee := n.Args[0]; {
	case callee.Kind == Variable:
		return "", callee.Name
	case callee.Kind == Attribute && callee.Args[0].Kind == Variable:
		return callee.Args[0].Name, callee.Name
	default:
		return "", ""
	}
}

// Template is a parsed text. It never changes.
type Template struct {
	Text     string
	Nodes    []*Node
	Problems []Problem
}

// Problem is a mistake in a template's syntax.
type Problem struct {
	Span    Span
	Message string
}
