// Package tree parses one statement with PostgreSQL's own grammar into a flat,
// pointer-free tree. Such a tree is about four times the size of its source, costs
// the garbage collector nothing, and is its own serialised form.
package tree

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"
)

// cell is a node as stored. Cells are in pre-order, so a subtree is a run of them.
type cell struct {
	kind  Kind
	field Field // its role in its parent
	// For a String, the start and length of its text. For a scalar, its value.
	// Otherwise its location in the statement, or -1, and the cells in its subtree.
	a, b int32
}

// Tree is a parsed statement. Any number of goroutines may use it.
type Tree struct {
	// awake is nil while the cells are only in packed.
	awake   atomic.Pointer[[]cell]
	strings string
	packing sync.Once
	packed  []byte
}

func newTree(cells []cell, strings string) *Tree {
	t := &Tree{strings: strings}
	t.awake.Store(&cells)
	return t
}

func (t *Tree) cells() []cell {
	if cells := t.awake.Load(); cells != nil {
		return *cells
	}
	return t.wake()
}

// Root returns the statement's node.
func (t *Tree) Root() Node { return Node{t, 0}.Get(stmts).First().Get(stmt) }

// Replace returns a copy in which each string that is a key of with is its value.
func (t *Tree) Replace(with map[string]string) *Tree {
	cells, strings := slices.Clone(t.cells()), t.strings
	for i := range cells {
		node := Node{t, int32(i)}
		if text, found := with[node.Text()]; found && node.Kind() == String {
			cells[i].a, cells[i].b = int32(len(strings)), int32(len(text))
			strings += text
		}
	}
	return newTree(cells, strings)
}

// Node is a place in a tree. The zero Node is an absent one: it has no
// children and zero values, so look-ups chain without checks.
type Node struct {
	tree  *Tree
	index int32
}

// Exists reports whether the node is present.
func (n Node) Exists() bool { return n.tree != nil }

// Kind returns the node's type. A field whose type is fixed by the grammar,
// such as a statement's relation, has the kind Other.
func (n Node) Kind() Kind {
	if n.tree == nil {
		return Absent
	}
	return n.tree.cells()[n.index].kind
}

func (c *cell) size() int32 {
	if c.kind == String || c.kind == scalar {
		return 1
	}
	return c.b
}

// Children yields the items of a list, or the fields of any other node.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.tree == nil {
			return
		}
		cells := n.tree.cells()
		for i, end := n.index+1, n.index+cells[n.index].size(); i < end; i += cells[i].size() {
			if !yield(Node{n.tree, i}) {
				return
			}
		}
	}
}

// Descendants yields the node and everything below it, in pre-order.
func (n Node) Descendants() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.tree == nil {
			return
		}
		for i := range n.tree.cells()[n.index].size() {
			if !yield(Node{n.tree, n.index + i}) {
				return
			}
		}
	}
}

// Get returns a field of the node.
func (n Node) Get(field Field) Node {
	if n.tree == nil {
		return Node{}
	}
	cells := n.tree.cells()
	for i, end := n.index+1, n.index+cells[n.index].size(); i < end; i += cells[i].size() {
		if cells[i].field == field {
			return Node{n.tree, i}
		}
	}
	return Node{}
}

// Is reports whether the node is that field of its parent.
func (n Node) Is(field Field) bool { return n.tree != nil && n.tree.cells()[n.index].field == field }

// Has reports whether a field is set. PostgreSQL leaves out false, 0 and empty lists.
func (n Node) Has(field Field) bool { return n.Get(field).Exists() }

// Each yields the items of a list field.
func (n Node) Each(field Field) iter.Seq[Node] { return n.Get(field).Children() }

// Str returns a string or enum field.
func (n Node) Str(field Field) string { return n.Get(field).Text() }

// Text returns the value of a String node.
func (n Node) Text() string {
	if n.Kind() != String {
		return ""
	}
	c := n.tree.cells()[n.index]
	return n.tree.strings[c.a : c.a+c.b]
}

// Texts returns the values of a list of String nodes.
func (n Node) Texts() []string {
	var texts []string
	for item := range n.Children() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Int returns an integer field.
func (n Node) Int(field Field) int {
	if value := n.Get(field); value.Kind() == scalar {
		return int(n.tree.cells()[value.index].a)
	}
	return 0
}

// Location returns the byte offset that PostgreSQL recorded for the node, or -1.
func (n Node) Location() int32 {
	if kind := n.Kind(); kind == Absent || kind == String || kind == scalar {
		return -1
	}
	return n.tree.cells()[n.index].a
}

// Extent returns the lowest and highest location in the subtree, or -1 twice.
func (n Node) Extent() (first, last int32) {
	first, last = -1, -1
	for node := range n.Descendants() {
		if at := node.Location(); at >= 0 {
			if first < 0 || at < first {
				first = at
			}
			last = max(last, at)
		}
	}
	return first, last
}

// Len returns the number of children.
func (n Node) Len() int {
	count := 0
	for range n.Children() {
		count++
	}
	return count
}

// At returns child i. A negative i counts from the end.
func (n Node) At(i int) Node {
	if i < 0 {
		i += n.Len()
	}
	for child := range n.Children() {
		if i == 0 {
			return child
		}
		i--
	}
	return Node{}
}

// First returns the first child.
func (n Node) First() Node { return n.At(0) }

// Last returns the last child.
func (n Node) Last() Node { return n.At(-1) }
