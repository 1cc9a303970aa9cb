package jinja

import "strings"

// Joined, among what is skipped, says that names are put together there, so its words are not all that it may name.
type Joined struct{}

// Varies reports whether something reads a value that would be another under other circumstances.
func (r *Renderer) Varies(read func()) bool {
	varied := r.varied
	read()
	return r.varied != varied
}

// ArgumentsVary is Varies for the arguments of the host's function that is being called.
func (r *Renderer) ArgumentsVary() bool { return r.passesVaried }

// skip tells the host of what is in code that does not run this time.
func (r *Renderer) skip(nodes []*Node, f *frame) {
	if len(nodes) > 0 && !r.skipped[nodes[0]] && Joins(f.template, nodes) {
		r.Host.Skipped(Joined{})
	}
	Walk(nodes, func(node *Node) {
		r.spend(1)
		if node.Kind == Variable {
			if v := r.find(f, node.Name); v != nil {
				v.varies = true // that code may have changed it
				r.Host.Skipped(v.value)
				return
			}
		}
		if r.skipped[node] {
			return
		}
		if r.skipped == nil {
			r.skipped = map[*Node]bool{}
		}
		switch r.skipped[node] = true; node.Kind {
		case Text, Broken:
			text := Plain(node.Span.Of(f.template.Text))
			if f.template == r.Home {
				text = Written(text.Text, node.Span.Start).Trim(blanks, true, true)
			}
			r.Host.Skipped(text)
		case Literal:
			r.Host.Skipped(r.literal(node, f))
		case Call:
			r.Host.Skipped(node)
		}
	})
}

// picking evaluates what picks from a value. If that varies, so does what is left out of a list or dict.
func (r *Renderer) picking(from Value, evaluate func()) (varies bool) {
	if !r.Varies(evaluate) {
		return false
	}
	switch from.(type) {
	case *List, *Dict:
		r.Branched = true
		r.Host.Skipped(from)
		return true
	default:
		return false
	}
}

// Joins reports whether some code may make one word out of several pieces.
func Joins(template *Template, nodes []*Node) bool {
	// open reports whether what a node puts out may begin, or end, within a word.
	open := func(node *Node, atEnd bool) bool {
		var text string
		switch node.Kind {
		case Text:
			text = node.Span.Of(template.Text)
		case Literal:
			literal, _ := node.Value.(String)
			text = literal.Text
		case If, For, Set, Do, Capture, Block:
			return false
		default:
			return true
		}
		if atEnd && text != "" {
			text = text[len(text)-1:]
		}
		return text != "" && (isLetter(text[0]) || isDigit(text[0]))
	}
	joins := false
	inTurn := func(pieces []*Node) {
		for i := 1; i < len(pieces); i++ {
			joins = joins || open(pieces[i-1], true) && open(pieces[i], false)
		}
	}
	inTurn(nodes)
	Walk(nodes, func(node *Node) {
		inTurn(node.Body)
		inTurn(node.Else)
		switch {
		case node.Kind == Binary && (node.Name == "~" || node.Name == "+"):
			left := node.Args[0]
			for left.Kind == Binary && left.Name == node.Name {
				left = left.Args[1]
			}
			inTurn([]*Node{left, node.Args[1]})
		case node.Kind == Literal:
			literal, _ := node.Value.(String)
			joins = joins || strings.Contains(literal.Text, "%s") || strings.Contains(literal.Text, "{}")
		case node.Kind == Filter || node.Kind == Attribute:
			joins = joins || node.Name == "replace" || node.Name == "format"
		}
	})
	return joins
}
