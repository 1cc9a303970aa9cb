package jinja

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Apply applies a filter.
func (r *Renderer) Apply(name string, value Value, a Arguments) Value {
	if unknown, is := value.(*Unknown); is {
		return r.derived(unknown, a.All()...)
	}
	switch name {
	case "default", "d":
		if _, undefined := value.(Undefined); undefined || Truth(a.Get(1, "boolean", false)) && !Truth(value) {
			return a.Get(0, "default_value", String{})
		}
		return value
	case "safe":
		return value
	case "string":
		return r.Show(value)
	case "title":
		text := r.Concat(value)
		return text.capitalized(func(c rune) bool { return strings.ContainsRune("-({[<"+blanks, c) })
	case "lower", "upper", "capitalize", "replace":
		return r.Method(r.Show(value), name)(a)
	case "trim":
		return r.Method(r.Show(value), "strip")(a)
	case "format":
		if a.Named != nil {
			return r.percent(r.Show(value), a.Named)
		}
		return r.percent(r.Show(value), &List{a.Positional, true})
	case "indent":
		return r.indent(r.Show(value), a)
	case "attr":
		return r.attribute(value, a.Text(0, "name"))
	case "int", "float", "abs", "round":
		return r.numeric(name, value, a)
	case "tojson":
		return r.JSON(value)
	case "items", "dictsort":
		if _, undefined := value.(Undefined); undefined {
			return NewList()
		}
		pairs := r.Call(r.attribute(value, "items"), Arguments{})
		if name == "items" {
			return pairs
		}
		by := map[string]int{"value": 1}[a.Text(1, "by")]
		return r.Apply("sort", pairs, Arguments{Positional: []Value{a.Get(2, "reverse", false), a.Get(0, "case_sensitive", false), by}})
	case "reverse":
		if _, isText := value.(String); !isText {
			value = r.Apply("list", value, a)
		}
		return r.slice(value, nil, nil, -1)
	}
	if custom, known := r.Host.Filter(name, value); known {
		return custom
	}
	items, unknown := r.Items(value)
	if unknown != nil {
		return unknown
	}
	return r.overItems(name, items, a)
}

func (r *Renderer) overItems(name string, items []Value, a Arguments) Value {
	switch name {
	case "list":
		return NewList(items...)
	case "length", "count":
		return len(items)
	case "first":
		return r.item(NewList(items...), 0)
	case "last":
		return r.item(NewList(items...), -1)
	case "join":
		return r.join(r.along(items, a.Get(1, "attribute", nil)), r.Show(a.Get(0, "d", String{})))
	case "map":
		return r.mapped(items, a)
	case "select", "reject", "selectattr", "rejectattr":
		return r.selected(name, items, a)
	case "sum":
		total := a.Get(1, "start", 0)
		for _, item := range r.along(items, a.Get(0, "attribute", nil)) {
			total = r.binary("+", total, item)
		}
		return total
	case "sort":
		return r.sorted(items, r.keys(items, a.Get(2, "attribute", nil), a.Get(1, "case_sensitive", false)), Truth(a.Get(0, "reverse", false)))
	case "min", "max":
		return r.item(r.sorted(items, r.keys(items, a.Get(1, "attribute", nil), a.Get(0, "case_sensitive", false)), name == "max"), 0)
	case "unique":
		firsts := &Dict{}
		for i, key := range r.keys(items, a.Get(1, "attribute", nil), a.Get(0, "case_sensitive", false)) {
			if _, seen := firsts.Get(key); !seen {
				firsts.Set(key, items[i])
			}
		}
		return NewList(firsts.Values...)
	case "batch":
		batches := NewList()
		for batch := range slices.Chunk(items, max(a.integer(0, "linecount", 1), 1)) {
			batches.Items = append(batches.Items, NewList(batch...))
		}
		return batches
	default:
		return r.Unknown("the filter "+name+", which is not known", items...)
	}
}

// along returns what a dotted path, which may be nil, leads to from each item.
func (r *Renderer) along(items []Value, path Value) []Value {
	if path == nil {
		return items
	}
	found := slices.Clone(items)
	for step := range strings.SplitSeq(r.Show(path).Text, ".") {
		var key Value = Plain(step)
		if index, err := strconv.Atoi(step); err == nil {
			key = index
		}
		r.spend(len(found))
		for i := range found {
			found[i] = r.item(found[i], key)
		}
	}
	return found
}

func (r *Renderer) keys(items []Value, path, caseSensitive Value) []Value {
	keys := slices.Clone(r.along(items, path))
	for i, key := range keys {
		if text, is := key.(String); is && !Truth(caseSensitive) {
			r.allocate(len(text.Text))
			keys[i] = Plain(strings.ToLower(text.Text))
		}
	}
	return keys
}

func (r *Renderer) sorted(items, keys []Value, reverse bool) *List {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		if reverse {
			i, j = j, i
		}
		return r.order(keys[i], keys[j])
	})
	list := &List{}
	for _, i := range order {
		list.Items = append(list.Items, items[i])
	}
	return list
}

func (r *Renderer) mapped(items []Value, a Arguments) Value {
	defer r.descend()()
	items = r.along(items, a.Get(-1, "attribute", nil))
	for i, item := range items {
		if r.spend(1); len(a.Positional) > 0 {
			items[i] = r.Apply(a.Text(0, ""), item, Arguments{a.Positional[1:], a.Named})
		} else if _, undefined := item.(Undefined); undefined {
			items[i] = a.Get(-1, "default", item)
		}
	}
	return NewList(items...)
}

func (r *Renderer) selected(name string, items []Value, a Arguments) Value {
	tested, kept := items, NewList()
	if strings.HasSuffix(name, "attr") && len(a.Positional) > 0 {
		tested, a.Positional = r.along(items, a.Positional[0]), a.Positional[1:]
	}
	for i, outcome := range tested {
		if r.spend(1); len(a.Positional) > 0 {
			outcome = r.test(a.Text(0, ""), outcome, Arguments{Positional: a.Positional[1:]})
		}
		if unknown := r.undecided(outcome); unknown != nil {
			return r.derived(unknown, items...)
		}
		if Truth(outcome) == strings.HasPrefix(name, "select") {
			kept.Items = append(kept.Items, items[i])
		}
	}
	return kept
}

func (r *Renderer) numeric(name string, value Value, a Arguments) Value {
	if unknown := r.Unsure(value); unknown != nil {
		return unknown
	}
	number, isNumber := asNumber(value)
	if text, is := value.(String); is {
		r.allocate(len(text.Text))
		parsed, err := strconv.ParseFloat(strings.TrimSpace(text.Text), 64)
		number, isNumber = parsed, err == nil
	}
	_, isWhole := value.(int)
	switch {
	case !isNumber && name == "float":
		return a.Get(0, "default", 0.0)
	case !isNumber:
		return a.Get(0, "default", 0)
	case name == "float":
		return number
	case name == "abs" && number < 0:
		return r.unary("-", value)
	case name == "abs", isWhole:
		return value
	case name == "int":
		return int(number)
	}
	round, scale := math.RoundToEven, math.Pow10(a.integer(0, "precision", 0))
	if method := a.Text(1, "method"); method == "ceil" {
		round = math.Ceil
	} else if method == "floor" {
		round = math.Floor
	}
	return round(number*scale) / scale
}

func (r *Renderer) indent(text String, a Arguments) String {
	margin := a.Get(0, "width", 4)
	if _, isWidth := margin.(int); isWidth {
		margin = r.binary("*", Plain(" "), margin)
	}
	lines := r.split(text, "\n", -1)
	for i, line := range lines {
		if i == 0 && Truth(a.Get(1, "first", false)) || i > 0 && (Truth(line) || Truth(a.Get(2, "blank", false))) {
			lines[i] = r.Concat(margin, line)
		}
	}
	return r.join(lines, Plain("\n"))
}

// JSON spells a value as Python's json.dumps does.
func (r *Renderer) JSON(value Value) String {
	defer r.descend()()
	var items []Value
	switch value := value.(type) {
	case nil, Undefined:
		return Plain("null")
	case bool:
		return Plain(strconv.FormatBool(value))
	case String:
		if r.Unsure(value) != nil {
			return r.Concat(Plain(`"`), value, Plain(`"`))
		}
		r.allocate(len(value.Text))
		return Plain(strconv.Quote(value.Text))
	case *List:
		for _, item := range value.Items {
			items = append(items, r.JSON(item))
		}
		return r.Concat(Plain("["), r.join(items, Plain(", ")), Plain("]"))
	case *Dict:
		for i, key := range value.Keys {
			items = append(items, r.Concat(r.JSON(r.Show(key)), Plain(": "), r.JSON(value.Values[i])))
		}
		return r.Concat(Plain("{"), r.join(items, Plain(", ")), Plain("}"))
	default:
		return r.Show(value)
	}
}
