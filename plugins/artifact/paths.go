package artifact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// literal is a string of a document.
type literal struct {
	Text string
	Span facts.Span
}

func literalOf(v *value) literal {
	if v.is('"') {
		return literal{v.text, v.span}
	}
	return literal{}
}

// part returns a stretch of the literal's value, with its place in the document.
func (l literal) part(document string, start, end int) literal {
	span := facts.Span{Start: int32(start), End: int32(end)}
	if raw := l.Span.Of(document); len(raw) != len(l.Text) {
		span = facts.Span{Start: rawOffset(raw, span.Start), End: rawOffset(raw, span.End)}
	}
	return literal{l.Text[start:end], span.Shift(l.Span.Start)}
}

var (
	indexPattern   = regexp.MustCompile(`\[\d*\]`)
	segmentPattern = regexp.MustCompile(`^([^${}\[\]]+)(?:\[\d*\])*$`)
)

func withoutRoot(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, "$"), ".") }

// plainPath leaves a path's names, with dots between them.
func plainPath(path string) string { return indexPattern.ReplaceAllString(withoutRoot(path), "") }

// segments splits a path into its names, or reports false if it is malformed.
func segments(document string, path literal) (names []literal, ok bool) {
	rest := withoutRoot(path.Text)
	if rest == "" {
		return nil, path.Text == "$"
	}
	at := len(path.Text) - len(rest)
	for written := range strings.SplitSeq(rest, ".") {
		if match := segmentPattern.FindStringSubmatch(written); match != nil {
			names = append(names, path.part(document, at, at+len(match[1])))
		} else if at > 1 || plainPath(written) != "" || written == "" { // the root may be an array
			return nil, false
		}
		at += len(written) + 1
	}
	return names, true
}

// trail is one reading of a path.
type trail struct {
	start placed
	steps []step
	// rest holds the names that lead nowhere, and open means that they need not be a mistake.
	rest []literal
	open bool
}

type step struct {
	member
	span facts.Span
}

// walk follows names from a record. A field's own name may have dots, so the longest run that is one wins.
func (b *builder) walk(so trail, record placed, budget *int) (trails []trail) {
	if *budget--; len(so.rest) == 0 {
		return []trail{so}
	}
	fields := b.recordOf(record)
	joined := make([]string, len(so.rest))
	for i, name := range so.rest {
		joined[i] = name.Text
	}
	for length := min(fields.dots+1, len(joined)); length > 0 && trails == nil; length-- {
		for _, m := range fields.byName[strings.Join(joined[:length], ".")] {
			if *budget > 0 || trails == nil {
				span := facts.Span{Start: so.rest[0].Span.Start, End: so.rest[length-1].Span.End}
				next := trail{start: so.start, steps: append(slices.Clip(so.steps), step{m, span}), rest: so.rest[length:]}
				trails = append(trails, b.walk(next, placed{m.Shape, m.owner}, budget)...)
			}
		}
	}
	if so.open = fields.open; trails == nil {
		return []trail{so}
	}
	return trails
}

// maxReadings bounds the branches of oneOf that one path is tried in, which could multiply at each of its names.
const maxReadings = 1000

// trails returns the readings of a path that get furthest in some Elements.
func (b *builder) trails(names []literal, elements ...*model) (best []trail) {
	for _, element := range elements {
		for rank, group := range remembered(&b.origins, element, func() [][]placed { return b.starts(element) }) {
			var found []trail
			for _, start := range group {
				budget := maxReadings
				found = append(found, b.walk(trail{start: start, rest: names}, start, &budget)...)
			}
			for _, t := range found {
				switch {
				case best == nil || len(t.rest) < len(best[0].rest):
					best = []trail{t}
				case len(t.rest) == len(best[0].rest) && rank == 0:
					best = append(best, t)
				}
			}
		}
	}
	return best
}

// own returns the steps that lie in the text of the record itself. Those beyond
// a $ref belong to a definition that other fields may share.
func (t trail) own() []step {
	for i, s := range t.steps {
		if i > 0 && (s.owner != t.steps[0].owner || !strings.HasPrefix(s.path, t.steps[i-1].path+".")) {
			return t.steps[:i]
		}
	}
	return t.steps
}

// mention records the fields that a path passes, and what it misses.
func (b *builder) mention(trails []trail, access facts.Access) columns.Status {
	status := columns.Verified
	if len(trails) > 1 {
		status = columns.Inferred
	}
	for _, t := range trails {
		for _, s := range t.steps {
			b.refer(b.field(s.member), s.span, access, status)
		}
		if len(t.rest) == 0 {
			continue
		}
		owner, prefix := t.start.owner, ""
		if len(t.steps) > 0 {
			last := t.steps[len(t.steps)-1]
			owner, prefix = last.owner, last.path+"."
		}
		if slices.ContainsFunc(trails, func(t trail) bool { return t.open }) {
			return columns.Inferred
		}
		b.refer(b.column(owner.asset, prefix+t.rest[0].Text), t.rest[0].Span, access, columns.Unresolved)
		b.report(t.rest[0].Span, facts.Warning, facts.UnresolvedField, "%s has no field %q", cmp.Or(owner.Title, owner.Name), prefix+t.rest[0].Text)
		return columns.Unresolved
	}
	return status
}

// read records a path's fields, and returns those that supply its value.
func (b *builder) read(trails []trail, role columns.Role) (inputs []columns.Dependency, status columns.Status) {
	if status = b.mention(trails, facts.Read); trails == nil {
		return nil, columns.Unresolved
	}
	for _, t := range trails {
		if len(t.steps) == 0 {
			inputs = append(inputs, b.readWhole(t, role)...)
			continue
		}
		own, last := t.own(), t.steps[len(t.steps)-1]
		inputs = append(inputs, columns.Dependency{Source: b.field(own[len(own)-1].member), Role: role}, columns.Dependency{Source: b.field(last.member), Role: role})
		if len(t.rest) == 0 {
			b.carries(placed{last.Shape, last.owner}, last.span, map[*field]bool{})
		}
	}
	return inputs, status
}

// readWhole is read for the root, or for a field of it that is not declared.
func (b *builder) readWhole(t trail, role columns.Role) (inputs []columns.Dependency) {
	if len(t.rest) > 0 {
		return []columns.Dependency{{Source: b.wildcard(t.start.owner.asset), Role: role}}
	}
	for _, m := range b.recordOf(t.start).members {
		inputs = append(inputs, columns.Dependency{Source: b.field(m), Role: role})
	}
	b.carries(t.start, b.Span, map[*field]bool{})
	return inputs
}

// carries records the fields that go along, unnamed, with a whole object.
func (b *builder) carries(record placed, span facts.Span, seen map[*field]bool) {
	if record.shape == nil {
		return
	}
	for _, m := range b.recordOf(record).members {
		if !seen[m.field] {
			seen[m.field] = true
			b.refer(b.field(m), span, facts.ReadRow, columns.Verified)
			b.carries(placed{m.Shape, m.owner}, span, seen)
		}
	}
}
