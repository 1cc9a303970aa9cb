package analysis

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Sequences advance on all cores as far as they can without waiting for each other. A step that
// needs a sequence which another core has, or that is on a cycle, is left to be bound in turn.

// manner says whether other steps are being bound at the same time.
type manner bool

const (
	inTurn     manner = false
	sideBySide manner = true
)

// sharing is what lets cores pass a sequence between them.
type sharing struct {
	// finished means that it has advanced to its end, so that any core may read it.
	finished atomic.Bool
	taken    sync.Mutex
	// stuck means that it could not go on in this round. Else each member of a cycle would go all the way round.
	stuck bool
}

func (u *update) advanceSideBySide() {
	// The second round is for those that came upon a schema while another core was at it.
	for range 2 {
		var open []*sequence
		for _, s := range u.dirty {
			if s.stuck = false; s.next < len(s.steps) {
				open = append(open, s)
			}
		}
		// Files that are near each other mostly need each other, so a core takes a long run of them.
		runs := min(len(open), 8*runtime.GOMAXPROCS(0))
		Parallel(runs, func(i int) {
			for _, s := range open[i*len(open)/runs : (i+1)*len(open)/runs] {
				u.borrow(s, len(s.steps), func() {})
			}
		})
	}
}

// borrow advances a sequence to end and calls read, and reports whether it could without waiting.
func (w *workspace) borrow(s *sequence, end int, read func()) bool {
	if !s.finished.Load() {
		if !s.taken.TryLock() {
			return false
		}
		defer s.taken.Unlock()
		for s.next < end && !s.stuck {
			s.stuck = !w.playNext(s, sideBySide)
		}
		if s.finished.Store(s.next == len(s.steps)); s.next < end {
			return false
		}
	}
	read()
	return true
}
