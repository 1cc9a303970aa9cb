package analysis

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// sequence is a run of steps that happen in a known order: a history's files,
// or one script with what it includes. It keeps every version of every name, so that any position can
// be read once the steps with effects before it are bound.
type sequence struct {
	database string
	history  bool
	script   string // the path of its outermost file, unless it is a history
	// files holds all its files, in no order, and roots those that no other includes, in order.
	files, roots []*member
	topics       []*audience
	// freshTopics is how many there were when they were last gathered from scratch.
	freshTopics int
	dirty       bool
	// reshaped means that it has lost a file since it was last bound.
	reshaped bool

	sharing

	// played holds what each position did when the sequence last ran.
	played []played

	// rewind resets the fields below.
	steps     []stepRef
	lastAlter int
	next      int // the first position whose effects are not in writes yet
	running   bool
	// diverged means that a step before next did something else than last time.
	diverged bool
	// cyclicFrom is the first position that rests on a cycle of definitions.
	// Others see only outlines from there on, whichever way they entered the
	// cycle, and that keeps results independent of the order of binding.
	cyclicFrom int
	writes     lists[facts.Name, write]
	// linked lists, for each question about an asset, the names that have been among its answers.
	linked lists[assetQuestion, facts.Name]
}

type assetQuestion struct {
	id   columns.AssetID
	kind questionKind
}

type played struct {
	facts *facts.Facts // nil for a step without effects
	until int
	file  *member
}

type stepRef struct {
	file  *member
	index int
}

func (r stepRef) step() *plugin.Step { return &r.file.steps[r.index] }

const forever = math.MaxInt

// write is an effect, as seen from the positions after at and before until.
type write struct {
	asset     *facts.Asset
	gone      bool
	at, until int
}

func (s *sequence) rewind() {
	s.steps, s.writes, s.linked = nil, lists[facts.Name, write]{}, lists[assetQuestion, facts.Name]{}
	s.finished.Store(false)
	s.played = s.played[:min(len(s.played), s.next)]
	s.next, s.lastAlter, s.cyclicFrom, s.diverged = 0, -1, forever, false
	var included map[plugin.Includer]*member
	for _, file := range s.files {
		if file.includer.Path != "" {
			if included == nil {
				included = map[plugin.Includer]*member{}
			}
			included[file.includer] = file
		}
	}
	rank := 0
	var lay func(file *member) []*member
	lay = func(file *member) (within []*member) {
		runs := []run{{0, len(s.steps), rank}}
		rank++
		for i, step := range file.steps {
			if step.Phase == plugin.Alter && step.Until == 0 {
				s.lastAlter = len(s.steps)
			}
			s.steps = append(s.steps, stepRef{file, i})
			if inner := included[plugin.Includer{Path: file.Path, Number: step.Include}]; inner != nil {
				within = append(within, lay(inner)...)
				runs = append(runs, run{i + 1, len(s.steps), rank})
				rank++
			}
		}
		file.setRuns(runs)
		return append(within, file)
	}
	for _, root := range s.roots {
		if root.sequence == s {
			for _, file := range lay(root) {
				file.end = len(s.steps)
			}
		}
	}
}

// visible returns the latest write of name that a step at position sees.
func (s *sequence) visible(name facts.Name, position int) write {
	return s.latest(name, position, position)
}

// final returns what name means once the whole sequence has run.
func (s *sequence) final(name facts.Name) write { return s.latest(name, forever, forever-1) }

// latest returns the last write before one position that still holds at another.
func (s *sequence) latest(name facts.Name, before, holdsAt int) write {
	for _, w := range slices.Backward(s.writes.get(name)) {
		if w.at < before && holdsAt < w.until {
			return w
		}
	}
	return write{}
}

// advance binds the steps with effects before end, unless that would need,
// directly or not, the step that is asking.
func (w *workspace) advance(s *sequence, end int) {
	if s.next < end && !s.running {
		s.running = true
		for s.next < end {
			w.playNext(s, inTurn)
		}
		s.running = false
	}
}

// playNext applies the step at s.next, unless it turns out that it has to be bound in turn.
func (w *workspace) playNext(s *sequence, how manner) bool {
	at := s.steps[s.next]
	now := played{until: at.step().Until, file: at.file}
	if at.step().Phase >= plugin.Define {
		if now.facts = w.refresh(s, s.next, how); now.facts == nil {
			return false
		}
		s.record(now.facts.Effects)
	}
	if s.next == len(s.played) {
		s.played = append(s.played, played{})
	}
	s.diverged, s.played[s.next] = s.diverged || s.played[s.next] != now, now
	s.next++
	return true
}

// record applies the effects of the step at s.next.
func (s *sequence) record(effects []facts.Effect) {
	at := s.steps[s.next]
	for _, effect := range effects {
		until := forever
		if step := at.step(); step.Until != 0 {
			until = at.file.position(step.Until-1) + 1
		} else if effect.Name.Space == facts.Temporary {
			until = at.file.end
		}
		s.writes.add(effect.Name, write{effect.Asset, effect.Gone, s.next, until})
		link := func(q assetQuestion) {
			if names := s.linked.get(q); !effect.Gone && (len(names) == 0 || names[len(names)-1] != effect.Name) {
				s.linked.add(q, effect.Name)
			}
		}
		if effect.Asset.Kind == facts.Table {
			link(assetQuestion{effect.Asset.ID, askTable})
		}
		if effect.Asset.Owner != "" {
			link(assetQuestion{effect.Asset.Owner, askParts})
		}
		for _, hold := range effect.Asset.Holds {
			link(assetQuestion{hold.On.Asset, askHolders})
		}
	}
}

// bindReadOnly binds the steps without effects. Every sequence has advanced to
// its end by now, so sequences can do this side by side.
func (w *workspace) bindReadOnly(s *sequence) {
	for position, at := range s.steps {
		if at.step().Phase < plugin.Define {
			w.refresh(s, position, inTurn)
		}
	}
}

// binding is a step's facts, with the look-ups that they rest on.
type binding struct {
	*Bound
	lookups []lookup
}

// lookupScratch spares each step the growing of a list of its own.
var lookupScratch = sync.Pool{New: func() any { return new([scanLimit]lookup) }}

// refresh returns a step's facts, binding it only if an answer has changed.
// It returns nil for a step that has to be bound in turn.
func (w *workspace) refresh(s *sequence, position int, how manner) *facts.Facts {
	at := s.steps[position]
	step := at.step()
	e := env{workspace: w, sequence: s, file: at.file, position: position, phase: step.Phase, manner: how}
	old := at.file.bindings[at.index]
	if old != nil {
		samePast := step.Phase >= plugin.Define && !s.diverged && position < len(s.played) && s.played[position].facts == old.Facts
		if e.stillAnswers(old.lookups, samePast) && !e.blocked {
			return old.Facts
		}
	}
	if saved := at.file.savedBinding(at.index); saved != nil && saved != old && !e.blocked && e.stillAnswers(saved.lookups, false) && !e.blocked {
		at.file.bindings[at.index], at.file.stale = saved, true
		return saved.Facts
	}
	scratch := lookupScratch.Get().(*[scanLimit]lookup)
	defer lookupScratch.Put(scratch)
	e.lookups = scratch[:0]
	found := bindStep(step, at.file.Text.Content, &e)
	if e.blocked {
		return nil
	}
	at.file.bindings[at.index] = &binding{&Bound{Facts: found}, append([]lookup(nil), e.lookups...)}
	at.file.stale = true
	return found
}

// bindStep turns a plugin's panic into a gap, so that it costs one statement.
func bindStep(step *plugin.Step, content string, e *env) (found *facts.Facts) {
	defer func() {
		if cause := recover(); cause != nil {
			reason := fmt.Sprint("internal error: ", cause)
			found = &facts.Facts{
				Subject:     columns.NoSlot,
				Gaps:        []facts.Gap{{Reason: reason, Names: []string{facts.AnyName}}},
				Diagnostics: []facts.Diagnostic{{Severity: facts.Warning, Code: facts.NotAnalysed, Message: reason}},
			}
		}
	}()
	return step.Binder.Bind(step.Span.Of(content), e)
}
