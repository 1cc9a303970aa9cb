package graph

import "slices"

// Holding is a graph of artifacts as the rules for deleting see it. An edge of
// any type makes its source a holder of its target, unless the two are one.
type Holding[N comparable] struct {
	// Holders and Contents list each neighbour once.
	Holders, Contents func(N) []N
	// Release, if set, is asked once nothing holds an artifact any more, and may keep it all the same.
	Release func(N) bool
}

// Blockers returns what keeps an artifact from being deleted.
func (h Holding[N]) Blockers(target N) []N {
	holders := h.Holders(target)
	if i := slices.Index(holders, target); i >= 0 {
		return slices.Concat(holders[:i], holders[i+1:])
	}
	return holders
}

// Cascade returns the targets and whatever their going leaves with no holder, each after all that
// held it, and what it reaches but keeps. Artifacts that hold each other keep each other.
func (h Holding[N]) Cascade(targets []N) (deleted, kept []N) {
	const gone = -1
	waiting := make(map[N]int, len(targets))
	for _, target := range targets {
		waiting[target] = gone
	}
	deleted = slices.Clone(targets)
	for i := 0; i < len(deleted); i++ {
		for _, content := range h.Contents(deleted[i]) {
			holders, reached := waiting[content]
			if holders == gone {
				continue
			}
			if !reached {
				holders, kept = len(h.Blockers(content)), append(kept, content)
			}
			if holders--; holders == 0 && (h.Release == nil || h.Release(content)) {
				holders, deleted = gone, append(deleted, content)
			}
			waiting[content] = holders
		}
	}
	return deleted, slices.DeleteFunc(kept, func(n N) bool { return waiting[n] == gone })
}
