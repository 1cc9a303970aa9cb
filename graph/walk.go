package graph

import "iter"

// Walk yields, breadth first, each link that leaves a node reachable from
// starts, with its distance from them, counted from 1. It expands a node once,
// so cycles end. follow gives the node that a link leads on to, if any. A
// maxDepth of 0 means no limit.
func Walk[Node comparable, Link any](
	starts []Node, maxDepth int, links func(Node) []Link, follow func(Link) (Node, bool),
) iter.Seq2[int, Link] {
	return func(yield func(int, Link) bool) {
		seen := make(map[Node]bool, len(starts))
		for _, start := range starts {
			seen[start] = true
		}
		frontier := starts
		for depth := 1; len(frontier) > 0 && (maxDepth == 0 || depth <= maxDepth); depth++ {
			var next []Node
			for _, node := range frontier {
				for _, link := range links(node) {
					if !yield(depth, link) {
						return
					}
					if to, ok := follow(link); ok && !seen[to] {
						seen[to] = true
						next = append(next, to)
					}
				}
			}
			frontier = next
		}
	}
}
