package analysis

import (
	"cmp"
	"path"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// env answers one step's questions and remembers them, misses included.
type env struct {
	*workspace
	sequence *sequence
	file     *member
	position int
	phase    plugin.Phase
	lookups  []lookup
	asked    map[question]int // indexes lookups, once there are many
	manner   manner
	// blocked means that an answer was wrong, since it needed a sequence that was out of its reach.
	blocked bool
}

// scanLimit is how many look-ups are searched one by one.
const scanLimit = 32

type questionKind uint8

const (
	askResolve questionKind = iota
	askLocate
	askDeclared
	askPopulated
	askHolders // from here on, an asset's ID is in name.Local
	askParts
	askTable
)

type question struct {
	name facts.Name
	kind questionKind
}

type lookup struct {
	question
	answers []plugin.Answer
}

// topic returns what the answer rests on, if that can lie outside the sequence.
func (q question) topic(database string) (topic, bool) {
	return topic{scoped(database, q.name), q.kind <= askLocate}, q.kind < askHolders && q.name.Space != facts.Temporary
}

func (e *env) Database() string { return e.sequence.database }

func (e *env) Resolve(name facts.Name) []plugin.Answer { return e.ask(question{name, askResolve}) }

func (e *env) Locate(name facts.Name) []plugin.Answer { return e.ask(question{name, askLocate}) }

func (e *env) Declared(pattern facts.Name) []plugin.Answer {
	return e.ask(question{pattern, askDeclared})
}

func (e *env) Populated(pattern facts.Name) bool {
	return e.ask(question{pattern, askPopulated}) != nil
}

func (e *env) Holders(id columns.AssetID) []plugin.Answer {
	return e.ask(question{facts.Name{Local: string(id)}, askHolders})
}

func (e *env) Parts(id columns.AssetID) []plugin.Answer {
	return e.ask(question{facts.Name{Local: string(id)}, askParts})
}

func (e *env) Table(id columns.AssetID) *facts.Asset {
	for _, answer := range e.ask(question{facts.Name{Local: string(id)}, askTable}) {
		return answer.Asset
	}
	return nil
}

func (e *env) ask(q question) []plugin.Answer {
	for i := range min(len(e.lookups), scanLimit) {
		if earlier := &e.lookups[i]; earlier.question == q {
			return earlier.answers
		}
	}
	if i, ok := e.asked[q]; ok {
		return e.lookups[i].answers
	}
	if len(e.lookups) >= scanLimit {
		if e.asked == nil {
			e.asked = map[question]int{}
		}
		e.asked[q] = len(e.lookups)
	}
	answers := e.answer(q)
	e.lookups = append(e.lookups, lookup{q, answers})
	return answers
}

// stillAnswers reports whether each look-up would go as it did before. A step
// with effects passes holds on, so to it every field matters. samePast means
// that the steps before it did what they did last time.
func (e *env) stillAnswers(lookups []lookup, samePast bool) bool {
	same := func(a, b plugin.Answer) bool {
		if e.phase >= plugin.Define {
			return a.Origin == b.Origin && a.Gone == b.Gone && a.Asset.Equal(b.Asset)
		}
		return a.Origin == b.Origin && a.Gone == b.Gone && a.Asset.SameShape(b.Asset)
	}
	for _, old := range lookups {
		own := old.kind >= askHolders || old.kind <= askLocate && len(old.answers) == 1 && old.answers[0].Origin == plugin.Own
		if samePast && own {
			continue
		}
		if !slices.EqualFunc(old.answers, e.answer(old.question), same) {
			return false
		}
	}
	return true
}

var populated = []plugin.Answer{{}}

func (e *env) answer(q question) []plugin.Answer {
	switch q.kind {
	case askHolders, askParts, askTable:
		return e.linkedTo(columns.AssetID(q.name.Local), q.kind)
	case askPopulated:
		if slices.ContainsFunc(e.declarationsOf(q.name), e.knows) {
			return populated
		}
		return nil
	case askDeclared:
		var answers []plugin.Answer
		for _, d := range e.declarationsOf(q.name) {
			if e.knows(d) {
				answers = append(answers, plugin.Answer{Asset: d.outline, Origin: e.originOf(d)})
			}
		}
		return answers
	default:
		return e.meaningOf(q.name, q.kind == askResolve)
	}
}

func (e *env) declarationsOf(pattern facts.Name) []declared {
	return e.declarations.byName[scoped(e.sequence.database, pattern)]
}

func (e *env) knows(d declared) bool { return (!d.passing || d.file == e.file) && !e.overruled(d) }

func (e *env) overruled(d declared) bool {
	return d.yields > 0 && slices.ContainsFunc(e.declarationsOf(d.outline.Name), func(other declared) bool { return !other.passing && other.yields < d.yields })
}

func (e *env) originOf(d declared) plugin.Origin {
	switch {
	case d.sequence == e.sequence && e.phase != plugin.Late && d.file.position(d.step) > e.position:
		return plugin.OwnLater
	case d.sequence == e.sequence:
		return plugin.Own
	case d.migrated:
		return plugin.Migrated
	default:
		return plugin.Elsewhere
	}
}

// until returns the position at which the step is undone.
func (e *env) until() int {
	at := e.sequence.steps[e.position]
	return at.file.position(at.step().Until-1) + 1
}

func (e *env) own(name facts.Name) write {
	if e.phase == plugin.Late {
		// Of what comes later and is undone again, it sees only the temporary, unless it is undone itself.
		undone := e.position < len(e.sequence.steps) && e.sequence.steps[e.position].step().Until != 0
		for _, w := range slices.Backward(e.sequence.writes.get(name)) {
			if e.position < w.until && (w.until == forever || w.at < e.position || name.Space == facts.Temporary || undone && w.until == e.until()) {
				return w
			}
		}
		return write{}
	}
	return e.sequence.visible(name, e.position)
}

// meaningOf looks in the step's own sequence, then in the database's history,
// then in the nearest scripts, and last further down its own script.
func (e *env) meaningOf(name facts.Name, bind bool) []plugin.Answer {
	if w := e.own(name); w.asset != nil {
		return []plugin.Answer{{Asset: w.asset, Origin: plugin.Own, Gone: w.gone}}
	}
	var gone []plugin.Answer
	if history := e.histories[e.sequence.database]; history != nil && history != e.sequence {
		if w := history.final(name); w.asset != nil {
			answer := []plugin.Answer{{Asset: w.asset, Origin: plugin.Migrated, Gone: w.gone}}
			if !w.gone {
				return answer
			}
			gone = answer
		}
	}

	var scripts []declared
	var later *facts.Asset
	for _, d := range e.declarationsOf(name) {
		switch origin := e.originOf(d); {
		case d.passing || e.overruled(d):
		case origin == plugin.OwnLater && e.sequence.history:
			return nil // it does not exist yet, whatever a dump beside the history says
		case origin == plugin.OwnLater && later == nil:
			later = d.outline
		case origin == plugin.Elsewhere:
			// Each script answers once. Its files need not be next to each other by path.
			i := len(scripts) - 1
			for i >= 0 && scripts[i].sequence != d.sequence && len(d.sequence.files) > 1 {
				i--
			}
			if i < 0 || scripts[i].sequence != d.sequence {
				scripts = append(scripts, d)
			} else if scripts[i].file == d.file {
				scripts[i] = d
			}
		}
	}
	answers := e.nearest(name, scripts, bind && !e.sequence.history)
	switch {
	case len(answers) > 0 && !answers[0].Gone:
		return answers
	case later != nil:
		return []plugin.Answer{{Asset: later.Opened(), Origin: plugin.OwnLater}}
	case gone != nil:
		return gone
	default:
		return answers
	}
}

// nearest returns what the closest of the scripts leave name meaning.
func (e *env) nearest(name facts.Name, scripts []declared, bind bool) []plugin.Answer {
	folder := path.Dir(e.file.Path)
	closeness := func(d declared) int {
		// Of two files that share as many folders with ours, a sibling is nearer.
		other := path.Dir(d.file.Path)
		if other == folder {
			return forever
		}
		return sharedFolders(folder, other)
	}
	if len(scripts) > 1 {
		slices.SortStableFunc(scripts, func(a, b declared) int { return cmp.Compare(closeness(b), closeness(a)) })
	}
	var found, gone []plugin.Answer
	for i, d := range scripts {
		if len(found) > 0 && closeness(d) != closeness(scripts[i-1]) {
			break
		}
		switch w := e.exported(name, d, bind); {
		case w.gone && gone == nil:
			gone = []plugin.Answer{{Asset: w.asset, Origin: plugin.Elsewhere, Gone: true}}
		case w.asset != nil && !w.gone:
			found = append(found, plugin.Answer{Asset: w.asset, Origin: plugin.Elsewhere})
		}
	}
	if found == nil {
		return gone
	}
	return found
}

// exported returns what another script leaves name meaning. It binds that
// script only as far as needed, so two files may each use a part of the other.
func (e *env) exported(name facts.Name, d declared, bind bool) write {
	if d.yields > 0 && (e.sequence.history || e.phase == plugin.Alter) { // the database may have had the step already
		return write{asset: d.outline.Opened()}
	}
	if other := d.sequence; bind {
		end := max(d.file.position(d.step), other.lastAlter) + 1
		if len(other.files) > 1 {
			for _, again := range e.declarationsOf(name) {
				if again.sequence == other {
					end = max(end, again.file.position(again.step)+1)
				}
			}
		}
		var found write
		settled := false
		read := func() {
			found, settled = other.latest(name, end, forever-1), other.next >= end && other.cyclicFrom >= end
		}
		if e.manner == sideBySide && other.dirty {
			e.blocked = e.blocked || !e.borrow(other, end, read)
		} else {
			e.advance(other, end)
			read()
		}
		if settled {
			return found
		}
		if e.phase >= plugin.Define && !e.blocked {
			e.sequence.cyclicFrom = min(e.sequence.cyclicFrom, e.position)
		}
	}
	if len(d.sequence.files) > 1 || slices.ContainsFunc(d.file.steps[d.step:], func(step plugin.Step) bool { return step.Phase == plugin.Alter }) {
		return write{asset: d.outline.Opened()}
	}
	return write{asset: d.outline}
}

func (e *env) linkedTo(id columns.AssetID, kind questionKind) []plugin.Answer {
	var answers []plugin.Answer
	seen := map[facts.Name]bool{}
	for _, name := range e.sequence.linked.get(assetQuestion{id, kind}) {
		w := e.own(name)
		if seen[name] || w.asset == nil || w.gone {
			continue
		}
		seen[name] = true
		if kind == askTable && w.asset.ID == id || kind == askParts && w.asset.Owner == id ||
			kind == askHolders && slices.ContainsFunc(w.asset.Holds, func(h facts.Hold) bool { return h.On.Asset == id }) {
			answers = append(answers, plugin.Answer{Asset: w.asset})
		}
	}
	return answers
}
