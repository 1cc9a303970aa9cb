package pgsql

import (
	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/tree"
)

// The parse tree has the start of some nodes and the end of none. This file
// recovers the rest from the tokens.

// tokenOf returns the first token of a node, or one out of range if it has no location.
func (b *binder) tokenOf(node tree.Node) int {
	if at := node.Location(); at >= 0 {
		return b.tokens.Index(at)
	}
	return b.tokens.Len()
}

// nameToken returns the last token of the dotted name at which a node starts.
func (b *binder) nameToken(node tree.Node) int {
	first := b.tokenOf(node)
	for _, hole := range b.parsed.Holes { // a placeholder is several tokens
		if hole.Start == b.tokens.At(first).Start {
			first = b.tokens.Index(hole.End - 1)
		}
	}
	return b.tokens.LastPart(first)
}

func (b *binder) nameSpan(node tree.Node) facts.Span { return b.tokens.Span(b.nameToken(node)) }

// tokenAfter returns the token after the last one that the tree locates in node.
func (b *binder) tokenAfter(node tree.Node) int {
	if _, last := node.Extent(); last >= 0 {
		return b.tokens.Index(last) + 1
	}
	return 0
}

// seek returns the first token from i on that spells name.
func (b *binder) seek(i int, name string) int {
	for i < b.tokens.Len() && !b.tokens.Spells(i, name) {
		i++
	}
	return i
}

// seekName finds a dotted name by its last part, from i on. A name may be spelled
// like a keyword before it, as in ALTER TYPE type, so callers start past those.
func (b *binder) seekName(i int, local string) int {
	for i = b.seek(i, local); b.tokens.Is(i+1, "."); {
		i = b.seek(i+1, local)
	}
	return i
}

// listSpans returns the spans of names in the first bracketed list, from i on,
// that starts with the first of them.
func (b *binder) listSpans(i int, names []string) []facts.Span {
	spans := make([]facts.Span, len(names))
	if len(names) == 0 {
		return spans
	}
	for i = b.seek(i, names[0]); i < b.tokens.Len() && !b.tokens.Is(i-1, "("); {
		i = b.seek(i+1, names[0])
	}
	for n, name := range names {
		i = b.seek(i, name)
		spans[n], i = b.tokens.Span(i), i+1
	}
	return spans
}

// aliasToken finds the alias that follows a FROM item. from is inside the item or just past it.
func (b *binder) aliasToken(from int, alias string, afterName bool) int {
	for i := b.seek(from, alias); i < b.tokens.Len(); i = b.seek(i+1, alias) {
		before := i - 1
		if b.tokens.Is(before, "as") {
			before--
		}
		if afterName || b.tokens.Is(before, ")", "ordinality") {
			return i
		}
	}
	return b.tokens.Len()
}

// itemEnd returns the token after the list item that starts at i.
func (b *binder) itemEnd(i int) int {
	for first := i; i < b.tokens.Len(); i = b.tokens.Over(i) {
		if i > first && b.endsItem(i) {
			return i
		}
	}
	return b.tokens.Len()
}

func (b *binder) endsItem(i int) bool {
	t := &b.tokens
	switch {
	case t.Is(i, ",", ")", "]", ";"):
		return true
	case !t.Is(i, "from", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for", "into",
		"union", "intersect", "except", "on", "returning", "with", "when", "create", "grant") || t.Is(i-1, ".", "as"):
		return false
	case t.Is(i, "from"):
		return !t.Is(i-1, "distinct")
	case t.Is(i, "with"):
		return !t.Is(i+1, "time", "unique")
	case t.Is(i, "when"):
		return t.Is(i+1, "matched") || t.Accept(i+1, "not", "matched") > i+1
	default:
		return !t.Is(i-1, "within", "collation")
	}
}

// expressionSpan returns the range of an expression that is an item of a list.
func (b *binder) expressionSpan(node tree.Node) facts.Span {
	firstAt, lastAt := node.Extent()
	if firstAt < 0 {
		return facts.Span{}
	}
	first, last := b.tokens.Index(firstAt), b.tokens.Index(lastAt)
	end := b.itemEnd(first)
	// Brackets leave no node, so those that open the expression are taken in as they close.
	for end <= last && b.tokens.Is(first-1, "(") {
		first--
		end = b.itemEnd(first)
	}
	return b.tokens.Range(first, end)
}
