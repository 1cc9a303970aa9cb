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
	size := len(targets)
	for _, target := range targets {
		size += len(h.Contents(target))
	}
	// waiting has, for each that is reached, how many of its holders are left.
	reached, waiting, places := make([]N, 0, size), make([]int32, 0, size), make(map[N]int32, size)
	reach := func(n N, holders int) int32 {
		place := int32(len(reached))
		places[n], reached, waiting = place, append(reached, n), append(waiting, int32(holders))
		return place
	}
	for _, target := range targets {
		reach(target, gone)
	}
	deleted = append(make([]N, 0, size), targets...)
	for i := 0; i < len(deleted); i++ {
		for _, content := range h.Contents(deleted[i]) {
			place, known := places[content]
			if !known {
				place = reach(content, len(h.Blockers(content)))
			} else if waiting[place] == gone {
				continue
			}
			if waiting[place]--; waiting[place] == 0 && (h.Release == nil || h.Release(content)) {
				waiting[place], deleted = gone, append(deleted, content)
			}
		}
	}
	for place, n := range reached {
		if waiting[place] != gone {
			kept = append(kept, n)
		}
	}
	return deleted, kept
}
