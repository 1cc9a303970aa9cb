package analysis

import "forge-lsp/analysis/plugin"

const (
	// restFiles is how many files Rest deals with at once, which takes about a millisecond.
	restFiles = 16
	// keptAwake is how many of the files that were bound last are expected to be bound again soon.
	keptAwake = 256
)

// Rest does a little of the work that can wait, and reports whether any is left. A session that is used only once need not call it.
func (s *Session) Rest() (more bool) {
	w := s.workspace
	if len(w.unsubscribed) > 0 {
		w.enrol(min(restFiles, len(w.unsubscribed)))
		return true
	}
	count := min(restFiles, max(0, len(w.awake)-keptAwake))
	for _, file := range w.awake[:count] {
		if unit, sleeps := file.Unit.(plugin.Sleeper); sleeps {
			unit.Sleep()
		}
	}
	clear(w.awake[:count])
	w.awake = w.awake[count:]
	return len(w.awake) > keptAwake
}

// enrol enters some of the first analysis's sequences into readers. Only a second analysis needs that.
func (w *workspace) enrol(count int) {
	for _, s := range w.unsubscribed[:count] {
		s.reshaped = true
		w.subscribe(s)
	}
	clear(w.unsubscribed[:count])
	w.unsubscribed = w.unsubscribed[count:]
}
