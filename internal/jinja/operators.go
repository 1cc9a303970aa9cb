package jinja

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Concat joins some values as they would be put out.
func (r *Renderer) Concat(values ...Value) String { return r.join(values, String{}) }

func (r *Renderer) join(values []Value, separator String) String {
	var joined Builder
	for i, value := range values {
		text := r.Show(value)
		if r.allocate(len(text.Text) + len(separator.Text) + valueBytes*(len(text.Parts)+len(separator.Parts)) + 1); i > 0 {
			joined.Add(separator)
		}
		joined.Add(text)
	}
	return joined.String()
}

func (r *Renderer) unary(operator string, value Value) Value {
	switch unknown := r.undecided(value); {
	case unknown != nil:
		return r.likely(unknown, unknown.Unlikely)
	case operator == "not":
		return !Truth(value)
	default:
		return r.binary(operator, 0, value)
	}
}

func (r *Renderer) binary(operator string, left, right Value) Value {
	text, leftText := left.(String)
	_, rightText := right.(String)
	list, leftList := left.(*List)
	_, rightList := right.(*List)
	_, leftUnknown := left.(*Unknown)
	_, rightUnknown := right.(*Unknown)
	switch times, repeats := asInteger(right); {
	case operator == "~", operator == "+" && (leftText || leftUnknown && rightText) && (rightText || rightUnknown):
		return r.Concat(left, right)
	case operator == "%" && leftText:
		return r.percent(text, right)
	case leftUnknown || rightUnknown:
		return r.derived(r.Unsure(left, right), left, right)
	case operator == "+" && leftList:
		items, _ := r.Items(right)
		r.allocate(valueBytes * len(list.Items))
		return &List{slices.Concat(list.Items, items), list.Tuple}
	case operator == "*" && repeats && leftText:
		r.allocate(min(max(times, 0), MaxBytes+1) * len(text.Text))
		return Plain(strings.Repeat(text.Text, max(times, 0)))
	case operator == "*" && repeats && leftList:
		r.allocate(min(max(times, 0), MaxBytes+1) * len(list.Items) * valueBytes)
		return &List{slices.Repeat(list.Items, max(times, 0)), list.Tuple}
	case operator == "*" && (rightText || rightList) && !leftText && !leftList:
		return r.binary(operator, right, left)
	}
	if result := arithmetic(operator, left, right); result != nil {
		return result
	}
	return r.Unknown("a "+operator+" that has no result", left, right)
}

// arithmetic returns nil where Python would raise an error.
func arithmetic(operator string, left, right Value) Value {
	x, leftNumber := asNumber(left)
	y, rightNumber := asNumber(right)
	if !leftNumber || !rightNumber || y == 0 && (operator[0] == '/' || operator == "%") {
		return nil
	}
	i, leftWhole := asInteger(left)
	j, rightWhole := asInteger(right)
	var result float64
	switch operator {
	case "/":
		return x / y
	case "+":
		result, i = x+y, i+j
	case "-":
		result, i = x-y, i-j
	case "*":
		result, i = x*y, i*j
	case "//":
		result = math.Floor(x / y)
		i = int(result)
	case "%":
		result = x - y*math.Floor(x/y)
		i = int(result)
	default:
		result, rightWhole = math.Pow(x, y), rightWhole && j >= 0
		i = int(result)
	}
	if leftWhole && rightWhole && math.Abs(result) < math.MaxInt64 {
		return i
	}
	return result
}

// compare returns a bool or an *Unknown.
func (r *Renderer) compare(operator string, left, right Value) Value {
	switch operator {
	case "in":
		return r.contains(right, left)
	case "not":
		return r.unary("not", r.contains(right, left))
	case "==":
		return r.equal(left, right)
	case "!=":
		return r.unary("not", r.equal(left, right))
	}
	if unknown := r.Unsure(left, right); unknown != nil {
		return r.likely(unknown, operator[0] == '>')
	}
	order := r.order(left, right)
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2
}

func (r *Renderer) order(left, right Value) int {
	defer r.descend()()
	if x, isNumber := asNumber(left); isNumber {
		y, _ := asNumber(right)
		return cmp.Compare(x, y)
	}
	if x, isList := left.(*List); isList {
		y, _ := r.Items(right)
		return slices.CompareFunc(x.Items, y, r.order)
	}
	x, y := r.Show(left).Text, r.Show(right).Text
	r.allocate(min(len(x), len(y)) / scansPerByte)
	return strings.Compare(x, y)
}

func (r *Renderer) equal(left, right Value) Value {
	defer r.descend()()
	if unknown := r.Unsure(left, right); unknown != nil {
		return r.likely(unknown, false)
	}
	switch x := left.(type) {
	case String:
		y, is := right.(String)
		return is && r.order(x, y) == 0
	case Object:
		y, is := right.(Object)
		return is && r.order(x, y) == 0
	case *List:
		y, is := right.(*List)
		if !is || len(x.Items) != len(y.Items) || x.Tuple != y.Tuple {
			return false
		}
		return r.allEqual(x.Items, func(i int) Value { return y.Items[i] })
	case *Dict:
		y, is := right.(*Dict)
		if !is || len(x.Keys) != len(y.Keys) {
			return false
		}
		return r.allEqual(x.Values, func(i int) Value { return r.item(y, x.Keys[i]) })
	case Undefined:
		_, is := right.(Undefined)
		return is
	case nil:
		return right == nil
	default:
		i, leftNumber := asNumber(left)
		j, rightNumber := asNumber(right)
		return leftNumber && rightNumber && i == j
	}
}

func (r *Renderer) allEqual(items []Value, other func(int) Value) Value {
	for i, item := range items {
		if same := r.equal(item, other(i)); same != true {
			return same
		}
	}
	return true
}

func (r *Renderer) contains(container, wanted Value) (found Value) {
	if unknown := r.Unsure(container, wanted); unknown != nil {
		return unknown
	}
	switch container := container.(type) {
	case String:
		r.allocate(len(container.Text) / scansPerByte)
		return strings.Contains(container.Text, r.Show(wanted).Text)
	case *Dict, Object:
		value := r.item(container, wanted)
		if unknown, is := value.(*Unknown); is {
			return unknown
		}
		_, missing := value.(Undefined)
		return !missing
	case *List:
		found = false
		for _, item := range container.Items {
			if same := r.equal(item, wanted); same == true {
				return true
			} else if same != false {
				found = r.likely(same.(*Unknown), true)
			}
		}
		return found
	default:
		return false
	}
}

func (r *Renderer) test(name string, value Value, a Arguments) Value {
	_, undefined := value.(Undefined)
	text, isText := value.(String)
	_, isList := value.(*List)
	_, isDict := value.(*Dict)
	_, isObject := value.(Object)
	_, isWhole := value.(int)
	_, isFraction := value.(float64)
	_, isTruth := value.(bool)
	_, isFunction := value.(Function)
	if unknown, is := value.(*Unknown); is {
		return r.likely(unknown, name != "none" && name != "undefined")
	}
	switch other := a.Get(0, "", nil); name {
	case "defined", "undefined":
		return undefined == (name == "undefined")
	case "none":
		return value == nil
	case "true", "false":
		return isTruth && value == (name == "true")
	case "boolean":
		return isTruth
	case "string":
		return isText
	case "number":
		return isWhole || isFraction || isTruth
	case "integer":
		return isWhole
	case "float":
		return isFraction
	case "mapping":
		return isDict || isObject
	case "iterable", "sequence":
		return isText || isList || isDict || undefined
	case "callable":
		return isFunction
	case "odd", "even":
		return r.equal(r.binary("%", value, 2), map[string]int{"odd": 1}[name])
	case "divisibleby":
		return r.equal(r.binary("%", value, other), 0)
	case "lower", "upper":
		return r.equal(text, r.Apply(name, text, a))
	case "sameas":
		if _, otherTruth := other.(bool); otherTruth != isTruth {
			return false
		}
		return r.equal(value, other)
	case "in", "==", "!=", "<", "<=", ">", ">=":
		return r.compare(name, value, other)
	}
	operators := map[string]string{"eq": "==", "equalto": "==", "ne": "!=", "lt": "<", "lessthan": "<", "le": "<=", "gt": ">", "greaterthan": ">", "ge": ">="}
	if operator, known := operators[name]; known {
		return r.test(operator, value, a)
	}
	return r.Unknown("the test "+name+", which is not known", value)
}
