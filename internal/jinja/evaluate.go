package jinja

import "slices"

func (r *Renderer) evaluate(node *Node, f *frame) Value {
	if node == nil || r.flow != running {
		return nil
	}
	switch r.spend(1); node.Kind {
	case Literal:
		return r.literal(node, f)
	case Variable:
		return r.variable(node.Name, f)
	}
	defer r.descend()()
	part := func(i int) Value {
		if i >= len(node.Args) {
			return nil
		}
		return r.evaluate(node.Args[i], f)
	}
	switch node.Kind {
	case Attribute:
		return r.attribute(part(0), node.Name)
	case Item:
		var key Value
		owner := part(0)
		varies := r.picking(owner, func() { key = part(1) })
		item := r.item(owner, key)
		if _, missing := item.(Undefined); missing && varies {
			r.guess(r.Unknown("a key that depends on the variables or the target"))
		}
		return item
	case Slice:
		var start, stop, step Value
		owner := part(0)
		r.picking(owner, func() { start, stop, step = part(1), part(2), part(3) })
		return r.slice(owner, start, stop, step)
	case Call:
		return r.call(node, f, nil)
	case Filter:
		var a Arguments
		value := part(0)
		r.picking(value, func() { a = r.arguments(node.Args[1:], f) })
		return r.Apply(node.Name, value, a)
	case Test:
		return r.test(node.Name, part(0), r.arguments(node.Args[1:], f))
	case Unary:
		return r.unary(node.Name, part(0))
	case Binary:
		if node.Name == "and" || node.Name == "or" {
			return r.logical(node, f)
		}
		return r.binary(node.Name, part(0), part(1))
	case Comparison:
		return r.comparison(node, f)
	case Choice:
		return r.choice(node, f)
	case DictOf:
		dict := &Dict{}
		r.allocate(2 * valueBytes * len(node.Args))
		for i := 0; i < len(node.Args); i += 2 {
			dict.Set(part(i), part(i+1))
		}
		return dict
	default:
		r.allocate(valueBytes * (len(node.Args) + 1))
		return &List{r.arguments(node.Args, f).Positional, node.Kind == TupleOf}
	}
}

func (r *Renderer) literal(node *Node, f *frame) Value {
	if text, is := node.Value.(String); is && f.template != r.Home {
		return Plain(text.Text)
	}
	return node.Value
}

func (r *Renderer) variable(name string, f *frame) Value {
	if v := r.find(f, name); v != nil {
		if v.varies {
			r.Vary()
		}
		return v.value
	}
	if value, known := r.Host.Global(name); known {
		return value
	}
	switch name {
	case "range":
		return Function(r.numbers)
	case "dict", "namespace":
		return Function(func(a Arguments) Value { return r.update(&Dict{}, a) })
	case "joiner":
		return Function(func(a Arguments) Value {
			var next Value = String{}
			return Function(func(Arguments) (separator Value) {
				separator, next = next, a.Get(0, "sep", Plain(", "))
				return separator
			})
		})
	default:
		return Undefined{name}
	}
}

func (r *Renderer) numbers(a Arguments) Value {
	if unknown := r.Unsure(a.Positional...); unknown != nil {
		return unknown
	}
	start, stop, step := a.integer(0, "", 0), a.integer(1, "", 0), a.integer(2, "", 1)
	if len(a.Positional) == 1 {
		start, stop = 0, start
	}
	list := &List{}
	for n := start; step > 0 && n < stop || step < 0 && n > stop; n += step {
		r.allocate(valueBytes)
		list.Items = append(list.Items, n)
	}
	return list
}

// filtered applies a chain of filters, which may be nil, to a value.
func (r *Renderer) filtered(chain *Node, value Value, f *frame) Value {
	if chain == nil {
		return value
	}
	return r.Apply(chain.Name, r.filtered(chain.Args[0], value, f), r.arguments(chain.Args[1:], f))
}

func (r *Renderer) logical(node *Node, f *frame) Value {
	settles, varied := node.Name == "or", r.varied
	left := r.evaluate(node.Args[0], f)
	unknown := r.undecided(left)
	if unknown == nil && Truth(left) == settles {
		if r.varied != varied {
			r.skip(node.Args[1:], f)
		}
		return left
	}
	right := r.evaluate(node.Args[1], f)
	if truth, is := right.(bool); unknown == nil || is && truth == settles {
		return right
	}
	whole := r.derived(unknown, right)
	if whole.Unlikely = unknown.Unlikely; unknown.Unlikely == settles { // the left side does not settle it
		other := r.undecided(right)
		whole.Unlikely = other != nil && other.Unlikely || other == nil && !Truth(right)
	}
	return whole
}

func (r *Renderer) comparison(node *Node, f *frame) Value {
	left := r.evaluate(node.Args[0], f)
	for _, link := range node.Args[1:] {
		right := r.evaluate(link.Args[0], f)
		if outcome := r.compare(link.Name, left, right); outcome != true {
			return outcome
		}
		left = right
	}
	return true
}

func (r *Renderer) choice(node *Node, f *frame) Value {
	taken, other := node.Args[1:2], node.Args[2:]
	outcome, varies := r.decide(node.Args[0], f)
	if !outcome {
		taken, other = other, taken
	}
	if varies {
		r.skip(other, f)
	}
	if len(taken) == 0 {
		return Undefined{}
	}
	return r.evaluate(taken[0], f)
}

func (r *Renderer) arguments(nodes []*Node, f *frame) (a Arguments) {
	for _, node := range nodes {
		if node.Kind != Keyword {
			a.Positional = append(a.Positional, r.evaluate(node, f))
			continue
		}
		if a.Named == nil {
			a.Named = &Dict{}
		}
		switch value := r.evaluate(node.Args[0], f); node.Name {
		case "*":
			items, unknown := r.Items(value)
			if a.Positional = append(a.Positional, items...); unknown != nil {
				a.Positional = append(a.Positional, unknown)
			}
		case "**":
			r.update(a.Named, Arguments{Positional: []Value{value}})
		default:
			a.Named.Set(Plain(node.Name), value)
		}
	}
	return a
}

// call passes caller on, unless that is nil.
func (r *Renderer) call(node *Node, f *frame, caller Function) Value {
	outer, varied := r.At, r.varied
	if f.template == r.Home {
		r.At = node.Span
	}
	defer func() { r.At = outer }()
	var (
		callee, from Value
		a            Arguments
	)
	if method := node.Args[0]; method.Kind == Attribute && (method.Name == "get" || method.Name == "pop") {
		from = r.evaluate(method.Args[0], f)
		callee = r.attribute(from, method.Name)
	} else {
		callee = r.evaluate(method, f)
	}
	r.picking(from, func() { a = r.arguments(node.Args[1:], f) })
	if caller != nil {
		a.Named = NewDict("caller", caller).Update(a.Named)
	}
	if r.flow != running {
		return nil
	}
	// A method may change its owner, which then varies as the call does.
	if owner, _ := node.Callee(); owner != "" && (f.varies || r.varied != varied) {
		if v := r.find(f, owner); v != nil {
			v.varies = true
		}
	}
	r.passesVaried = r.varied != varied
	return r.Call(callee, a)
}

// Call calls a value.
func (r *Renderer) Call(callee Value, a Arguments) Value {
	var unknown *Unknown
	switch callee := callee.(type) {
	case Function:
		return callee(a)
	case Callable:
		return callee.Call(a)
	case *Unknown:
		unknown = r.derived(callee, a.All()...)
	case Undefined:
		unknown = r.Unknown("a call of "+callee.Name+", which is not defined", a.All()...)
		unknown.Missing = true
	default:
		unknown = r.Unknown("a call of what is no macro", a.All()...)
	}
	if caller, given := a.Named.Field("caller").(Function); given {
		unknown.Inputs = append(slices.Clip(unknown.Inputs), caller(Arguments{}))
	}
	r.Host.Opaque(unknown)
	return unknown
}

// Macro returns a block of a template as something to call.
func (r *Renderer) Macro(template *Template, block *Node) Function {
	return r.closure(block, &frame{template: template})
}

func (r *Renderer) closure(block *Node, around *frame) Function {
	return func(a Arguments) Value {
		f, varies := &frame{template: around.template, outer: around}, r.passesVaried
		parameters, rest := block.Args[1:], &Dict{}
		r.allocate(valueBytes * (len(parameters) + 3))
		for i := 0; a.Named != nil && i < len(a.Named.Keys); i++ {
			name := r.Show(a.Named.Keys[i]).Text
			if name == "caller" {
				r.set(f, variable{name, a.Named.Values[i], varies})
			} else if !slices.ContainsFunc(parameters, func(parameter *Node) bool { return parameter.Name == name }) {
				rest.Set(a.Named.Keys[i], a.Named.Values[i])
			}
		}
		if block.Kind == Block {
			f.variables = append(f.variables, variable{"kwargs", rest, varies},
				variable{"varargs", &List{a.Positional[min(len(parameters), len(a.Positional)):], true}, varies})
		}
		for i, parameter := range parameters {
			value, varied := a.Get(i, parameter.Name, Undefined{parameter.Name}), r.varied
			if _, missing := value.(Undefined); missing && len(parameter.Args) > 0 {
				value = r.evaluate(parameter.Args[0], f)
			}
			r.set(f, variable{parameter.Name, value, varies || r.varied != varied})
		}
		var out Builder
		r.run(block.Body, f, &out)
		ended := r.flow
		if ended == returning && block.Kind == CallBlock {
			return nil // it is the macro around the block that returns
		}
		if r.flow = running; ended == returning {
			return r.result
		}
		return out.String()
	}
}

func (r *Renderer) attribute(owner Value, name string) Value {
	switch owner := owner.(type) {
	case *Unknown, Undefined:
		return r.item(owner, Plain(name))
	case Object:
		return owner.Attribute(name)
	}
	if method := r.member(owner, name); method != nil {
		return method
	}
	return r.item(owner, Plain(name))
}

func (r *Renderer) item(owner, key Value) Value {
	if unknown := r.Unsure(owner, key); unknown != nil {
		return r.derived(unknown, owner, key)
	}
	name, isName := key.(String)
	r.allocate(len(name.Text) / scansPerByte)
	index, isIndex := key.(int)
	switch owner := owner.(type) {
	case *Dict:
		if value, present := owner.Get(key); present {
			return value
		}
		if unknown := r.unsureKey(owner); unknown != nil {
			return r.derived(unknown, owner)
		}
	case *List:
		if index < 0 {
			index += len(owner.Items)
		}
		if isIndex && index >= 0 && index < len(owner.Items) {
			return owner.Items[index]
		}
	case String:
		if characters, _ := r.Items(owner); isIndex {
			return r.item(NewList(characters...), key)
		}
	case Object:
		if isName {
			return owner.Attribute(name.Text)
		}
	case Undefined:
		unknown := r.Unknown(owner.Name + "." + r.Show(key).Text + ", which is not defined")
		unknown.Missing = true
		return unknown
	}
	return Undefined{name.Text}
}

// unsureKey returns an Unknown among the keys of a dict, which may then have any key.
func (r *Renderer) unsureKey(dict *Dict) *Unknown {
	r.spend(len(dict.Keys) / valueBytes)
	return r.Unsure(dict.Keys...)
}

func (r *Renderer) slice(owner, start, stop, step Value) Value {
	if unknown := r.Unsure(owner, start, stop, step); unknown != nil {
		return r.derived(unknown, owner)
	}
	switch owner.(type) {
	case nil, bool, int, float64, *Dict:
		return Undefined{}
	}
	items, unknown := r.Items(owner)
	stride, given := step.(int)
	if !given {
		stride = 1
	}
	if unknown != nil || stride == 0 {
		return r.Unknown("a slice that cannot be taken", owner)
	}
	low, high := 0, len(items)
	if stride < 0 {
		low, high = -1, len(items)-1
	}
	bound := func(value Value, fallback int) int {
		index, given := value.(int)
		if !given {
			return fallback
		} else if index < 0 {
			index += len(items)
		}
		return max(low, min(index, high))
	}
	from, to := bound(start, low), bound(stop, high)
	if stride < 0 {
		from, to = bound(start, high), bound(stop, low)
	}
	text, isText := owner.(String)
	if isText && stride == 1 && len(items) == len(text.Text) {
		return text.Slice(from, max(from, to))
	}
	picked := &List{}
	for i := from; i >= 0 && (stride > 0 && i < to || stride < 0 && i > to); i += stride {
		picked.Items = append(picked.Items, items[i])
	}
	if list, isList := owner.(*List); isList {
		picked.Tuple = list.Tuple
	} else if isText {
		return r.Concat(picked.Items...)
	}
	return picked
}
