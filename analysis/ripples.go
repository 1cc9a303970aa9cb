package analysis

import (
	"iter"
	"slices"
)

// Ripples says how a change to other files may have reached some that did not change themselves.
type Ripples struct {
	// Meanings is about what their names stand for, and Dependents about what uses the things that they define.
	Meanings, Dependents bool
}

// RipplesSince compares the snapshot with an earlier one, for the watched files. changed is what ChangedSince returns.
func (s *Snapshot) RipplesSince(old *Snapshot, changed []string, watched iter.Seq[string]) (ripples Ripples) {
	defining := false
	for path := range watched {
		if now, before := s.File(path), old.File(path); now != nil && before != nil && now.Document == before.Document {
			sameFacts := slices.EqualFunc(now.Steps, before.Steps, func(a, b Step) bool { return a.Bound == b.Bound })
			ripples.Meanings = ripples.Meanings || !sameFacts
			defining = defining || slices.ContainsFunc(now.Steps, func(step Step) bool { return len(step.Effects) > 0 })
		}
	}
	ripples.Dependents = defining && slices.ContainsFunc(changed, func(path string) bool { return !samePostings(s.File(path), old.File(path)) })
	return ripples
}

// samePostings reports whether two versions of a file concern the same assets and gaps, as often and in the same ways. Either may be nil.
func samePostings(a, b *File) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return slices.EqualFunc(a.postings, b.postings, func(x, y posting) bool { return x.indexKey == y.indexKey })
}
