package jinja

// Items returns what a loop over a value would see, or else why that is not known.
func (r *Renderer) Items(value Value) ([]Value, *Unknown) {
	if unknown := r.Unsure(value); unknown != nil {
		return nil, unknown
	}
	var items []Value
	switch value := value.(type) {
	case *List:
		items = value.Items
	case *Dict:
		items = value.Keys
	case String:
		r.allocate(valueBytes * len(value.Text))
		for _, character := range value.Text {
			items = append(items, Plain(string(character)))
		}
	case Undefined:
	default:
		return nil, r.Unknown("a loop over what is no list", value)
	}
	r.allocate(valueBytes * len(items) / 2)
	return append([]Value(nil), items...), nil
}

// loop runs once over what is not known, so that its body still counts.
func (r *Renderer) loop(node *Node, values func() Value, f *frame, out *Builder) {
	varied := r.varied
	items, unknown := r.Items(values())
	if unknown != nil {
		r.guess(unknown)
		items = []Value{unknown}
	}
	varies := r.varied != varied
	r.Branched = r.Branched || varies
	enter := func(item Value) *frame {
		inner := f.inner()
		inner.varies = inner.varies || varies
		r.assign(node.Args[0], item, varies, inner)
		return inner
	}
	if len(node.Args) > 2 {
		var kept []Value
		for _, item := range items {
			inner := enter(item)
			if passes, doubtful := r.decide(node.Args[2], inner); passes {
				kept = append(kept, item)
			} else if doubtful {
				r.skip(node.Body, inner)
			}
		}
		items = kept
	}
	if len(items) == 0 {
		if r.varied != varied {
			r.skip(node.Body, f)
		}
		r.run(node.Else, f.inner(), out)
	} else if varies {
		r.skip(node.Else, f)
	}
	again := func(a Arguments) Value {
		var nested Builder
		r.loop(node, func() Value { return a.Get(0, "iterable", nil) }, f, &nested)
		return nested.String()
	}
	for i, item := range items {
		inner := enter(item)
		r.set(inner, variable{name: "loop", value: position{items, i, again}})
		r.run(node.Body, inner, out)
		ended := r.flow
		if ended != returning {
			r.flow = running
		}
		if ended == returning || ended == breaking {
			return
		}
	}
}

// position is the loop variable.
type position struct {
	items []Value
	index int
	// again runs a recursive loop over other items.
	again Function
}

func (p position) Call(a Arguments) Value { return p.again(a) }

func (position) String() String { return Plain("<loop>") }

func (p position) Attribute(name string) Value {
	left := len(p.items) - p.index - 1
	switch {
	case name == "index":
		return p.index + 1
	case name == "index0":
		return p.index
	case name == "revindex":
		return left + 1
	case name == "revindex0":
		return left
	case name == "first":
		return p.index == 0
	case name == "last":
		return left == 0
	case name == "length":
		return len(p.items)
	case name == "previtem" && p.index > 0:
		return p.items[p.index-1]
	case name == "nextitem" && left > 0:
		return p.items[p.index+1]
	case name == "cycle":
		return Function(func(a Arguments) Value { return a.Get(p.index%max(len(a.Positional), 1), "", nil) })
	default:
		return Undefined{name}
	}
}
