package jinja

import (
	"errors"
	"fmt"
)

// The limits of one rendering. They count work and not time, so that a result never depends on the machine.
const (
	MaxSteps = 2_000_000
	MaxBytes = 64 << 20
	MaxDepth = 1000

	// valueBytes is what an item of a list is taken to cost. Reading scansPerByte bytes costs as much as making one.
	valueBytes   = 32
	scansPerByte = 8
)

// ErrLimit is within the error of a rendering that was cut off.
var ErrLimit = errors.New("the template")

// Host gives templates their surroundings.
type Host interface {
	// Global returns the value of a name that no template has set.
	Global(name string) (Value, bool)
	// Skipped is told of text and values in a branch that would run under other circumstances.
	// It is also given each call there, as a *Node, and perhaps Joined.
	Skipped(Value)
	// Opaque is told of each call of something that is not known.
	Opaque(*Unknown)
	// Filter applies a filter of the host's own.
	Filter(name string, value Value) (Value, bool)
}

// Renderer renders one template, with the macros that it calls.
type Renderer struct {
	Host Host
	// Home is the template whose places are kept track of.
	Home *Template
	// Guessed holds what the tests were about whose outcome is not known.
	Guessed []*Unknown
	// Branched means that a test or a loop would go another way under other circumstances.
	Branched bool
	// At is the innermost call in Home that is under way.
	At Span

	holes []*Unknown
	// varied counts the reads of values that would be others under other circumstances.
	varied              int
	steps, bytes, depth int
	// passesVaried means that an argument of the call being made is such a value.
	passesVaried bool
	// flow is why statements are being left, and result what a macro returns.
	flow    flow
	result  Value
	skipped map[*Node]bool
}

type flow uint8

const (
	running flow = iota
	breaking
	continuing
	returning
)

type variable struct {
	name   string
	value  Value
	varies bool
}

// frame is a scope.
type frame struct {
	template  *Template
	outer     *frame
	variables []variable
	// varies means that its statements run because of a test that varies.
	varies bool
}

func (f *frame) inner() *frame { return &frame{template: f.template, outer: f, varies: f.varies} }

func (r *Renderer) find(f *frame, name string) *variable {
	for ; f != nil; f = f.outer {
		r.spend(len(f.variables) / valueBytes)
		for i := range f.variables {
			if f.variables[i].name == name {
				return &f.variables[i]
			}
		}
	}
	return nil
}

func (r *Renderer) set(f *frame, v variable) {
	r.spend(len(f.variables) / valueBytes)
	for i := range f.variables {
		if f.variables[i].name == v.name {
			f.variables[i] = v
			return
		}
	}
	f.variables = append(f.variables, v)
}

type limit struct{ error }

func (r *Renderer) spend(steps int) {
	if r.steps += steps; r.steps > MaxSteps {
		panic(limit{fmt.Errorf("%w takes more than %d steps", ErrLimit, MaxSteps)})
	}
}

// allocate comes before memory is taken. bytes may have overflowed.
func (r *Renderer) allocate(bytes int) {
	if r.bytes += bytes; bytes < 0 || bytes > MaxBytes || r.bytes > MaxBytes {
		panic(limit{fmt.Errorf("%w handles more than %d MiB", ErrLimit, MaxBytes>>20)})
	}
}

// Charge counts the work of a host's function against the limits.
func (r *Renderer) Charge(bytes int) { r.allocate(bytes) }

func (r *Renderer) descend() (ascend func()) {
	if r.spend(1); r.depth >= MaxDepth {
		panic(limit{fmt.Errorf("%w nests calls or values more than %d deep", ErrLimit, MaxDepth)})
	}
	r.depth++
	return func() { r.depth-- }
}

// Within runs something that uses the renderer, and returns the limit that cut it off, if one did.
func (r *Renderer) Within(run func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			reached, isLimit := cause.(limit)
			if !isLimit {
				panic(cause)
			}
			err = reached.error
		}
	}()
	run()
	return nil
}

// Vary says that the value being returned would be another under other circumstances.
func (r *Renderer) Vary() { r.varied++ }

// Return ends the running macro with a value.
func (r *Renderer) Return(value Value) { r.flow, r.result = returning, value }

// Unknown returns a new one.
func (r *Renderer) Unknown(reason string, inputs ...Value) *Unknown {
	r.allocate(valueBytes * (len(inputs) + 2))
	return &Unknown{Reason: reason, At: r.At, Inputs: inputs}
}

// derived returns an Unknown that is made of another and more.
func (r *Renderer) derived(from *Unknown, inputs ...Value) *Unknown {
	made := r.Unknown(from.Reason, append(inputs[:len(inputs):len(inputs)], from)...)
	if made.Missing = from.Missing; from.At != (Span{}) {
		made.At = from.At
	}
	return made
}

// likely returns an Unknown that a test takes to be true, or false.
func (r *Renderer) likely(from *Unknown, outcome bool) *Unknown {
	made := r.derived(from)
	made.Unlikely = !outcome
	return made
}

// Render puts out some nodes of a template. It must be called within Within.
func (r *Renderer) Render(template *Template, nodes []*Node) String {
	var out Builder
	r.run(nodes, &frame{template: template}, &out)
	r.flow = running
	return out.String()
}

// Evaluate returns the value of an expression of a template, likewise.
func (r *Renderer) Evaluate(template *Template, node *Node) Value {
	return r.evaluate(node, &frame{template: template})
}

func (r *Renderer) run(nodes []*Node, f *frame, out *Builder) {
	defer r.descend()()
	for i, node := range nodes {
		varied := r.varied
		if r.statement(node, f, out); r.flow == running {
			continue
		}
		if r.varied != varied {
			r.skip(nodes[i+1:], f)
		}
		return
	}
}

func (r *Renderer) write(text String, tag Span, f *frame, out *Builder) {
	if r.allocate(len(text.Text) + valueBytes*len(text.Parts)); f.template != r.Home {
		tag = Span{}
	}
	out.addTagged(text, tag)
}

func (r *Renderer) statement(node *Node, f *frame, out *Builder) {
	r.spend(1)
	varied := r.varied
	switch node.Kind {
	case Text:
		text := Plain(node.Span.Of(f.template.Text))
		if f.template == r.Home {
			text.Parts = []Part{{End: int32(len(text.Text)), Source: node.Span.Start, Verbatim: true}}
		}
		r.write(text, Span{}, f, out)
	case Output:
		r.write(r.Show(r.evaluate(node.Args[0], f)), node.Span, f, out)
	case Do:
		r.evaluate(node.Args[0], f)
	case If:
		r.branch(node, f, out)
	case For:
		r.loop(node, func() Value { return r.evaluate(node.Args[1], f) }, f, out)
	case Set:
		value := r.evaluate(node.Args[1], f)
		r.assign(node.Args[0], value, r.varied != varied, f)
	case Capture:
		var captured Builder
		r.run(node.Body, f.inner(), &captured)
		if value := r.filtered(node.Args[0], captured.String(), f); len(node.Args) > 1 {
			r.assign(node.Args[1], value, r.varied != varied, f)
		} else {
			r.write(r.Show(value), node.Span, f, out)
		}
	case With:
		inner := f.inner()
		for _, set := range node.Args {
			r.assign(set.Args[0], r.evaluate(set.Args[1], f), r.varied != varied, inner)
		}
		r.run(node.Body, inner, out)
	case CallBlock:
		r.write(r.Show(r.call(node.Args[0], f, r.closure(node, f))), node.Args[0].Span, f, out)
	case Block:
		if node.Name == "macro" {
			r.set(f, variable{name: node.Args[0].Name, value: r.closure(node, f)})
		}
	case Break:
		r.flow = breaking
	case Continue:
		r.flow = continuing
	default:
		unknown := r.Unknown("a tag that could not be read", Plain(node.Span.Of(f.template.Text)))
		if f.template == r.Home {
			unknown.At = node.Span
		}
		r.write(r.Show(unknown), node.Span, f, out)
	}
}

// decide returns the outcome of a test, and whether it might be another.
func (r *Renderer) decide(test *Node, f *frame) (outcome, varies bool) {
	varied := r.varied
	value := r.evaluate(test, f)
	if unknown := r.undecided(value); unknown != nil {
		r.guess(unknown)
		return !unknown.Unlikely, true
	}
	r.Branched = r.Branched || r.varied != varied
	return Truth(value), r.varied != varied
}

// undecided returns what keeps a value from being true or false.
func (r *Renderer) undecided(value Value) *Unknown {
	if text, is := value.(String); is && (len(text.Text) > 2*valueBytes || text.Text != "" && text.Text[0] != HoleStart[0]) {
		return nil // there is more to it than a hole
	}
	return r.Unsure(value)
}

func (r *Renderer) guess(about *Unknown) {
	r.allocate(valueBytes)
	r.Guessed, r.varied = append(r.Guessed, about), r.varied+1
}

func (r *Renderer) branch(node *Node, f *frame, out *Builder) {
	outcome, varies := r.decide(node.Args[0], f)
	taken, other := node.Body, node.Else
	if !outcome {
		taken, other = other, taken
	}
	if varies {
		r.skip(other, f)
	}
	outer := f.varies
	f.varies = outer || varies
	r.run(taken, f, out)
	f.varies = outer
}

func (r *Renderer) assign(target *Node, value Value, varies bool, f *frame) {
	switch target.Kind {
	case Variable:
		r.set(f, variable{target.Name, value, varies || f.varies})
	case Attribute:
		if owner := r.find(f, target.Args[0].Name); owner != nil {
			if namespace, is := owner.value.(*Dict); is {
				namespace.Set(Plain(target.Name), value)
				owner.varies = owner.varies || varies || f.varies
			}
		}
	default:
		items, unknown := r.Items(value)
		for i, part := range target.Args {
			if i < len(items) {
				r.assign(part, items[i], varies, f)
			} else if unknown != nil {
				r.assign(part, unknown, varies, f)
			}
		}
	}
}
