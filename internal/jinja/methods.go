package jinja

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Method returns one of Python's methods of a string, list or dict, or nil.
func (r *Renderer) Method(owner Value, name string) Function {
	switch owner := owner.(type) {
	case String:
		return func(a Arguments) Value { return r.stringMethod(owner, name, a) }
	case *List:
		return func(a Arguments) Value { return r.listMethod(owner, name, a) }
	case *Dict:
		if slices.Contains([]string{"get", "keys", "values", "items", "update", "copy", "pop", "setdefault", "clear"}, name) {
			return func(a Arguments) Value { return r.dictMethod(owner, name, a) }
		}
	}
	return nil
}

// member is Method for a template, to which a name that is no method is undefined.
func (r *Renderer) member(owner Value, name string) Function {
	switch owner.(type) {
	case String:
		if !strings.Contains(stringMethods, " "+name+" ") {
			return nil
		}
	case *List:
		if !strings.Contains(listMethods, " "+name+" ") {
			return nil
		}
	}
	return r.Method(owner, name)
}

const (
	stringMethods = " lower upper casefold capitalize title strip lstrip rstrip replace format join split rsplit splitlines startswith endswith " +
		"removeprefix removesuffix find rfind index count zfill isdigit isnumeric isalpha isalnum islower isupper isspace partition "
	listMethods = " append add extend insert pop remove index count copy clear reverse sort "
)

func (r *Renderer) stringMethod(s String, name string, a Arguments) Value {
	r.allocate(len(s.Text))
	if unknown := r.Unsure(a.Positional...); unknown != nil && name != "format" && name != "replace" {
		return r.derived(unknown, s)
	}
	switch name {
	case "lower", "casefold":
		return s.recased(strings.ToLower)
	case "upper":
		return s.recased(strings.ToUpper)
	case "capitalize", "title":
		return s.capitalized(func(c rune) bool { return name == "title" && !unicode.IsLetter(c) })
	case "strip", "lstrip", "rstrip":
		cutset := blanks
		if given, is := a.Get(0, "chars", nil).(String); is {
			cutset = given.Text[:min(len(given.Text), 256)]
		}
		return s.Trim(cutset, name != "rstrip", name != "lstrip")
	case "replace":
		return r.replace(s, r.Show(a.Get(0, "old", nil)).Text, r.Show(a.Get(1, "new", nil)), a.integer(2, "count", -1))
	case "format":
		return r.format(s, a)
	case "join":
		return r.Apply("join", a.Get(0, "", nil), Arguments{Positional: []Value{s}})
	}
	if unknown := r.Unsure(s); unknown != nil {
		return r.derived(unknown, s)
	}
	return r.stringQuery(s, name, a)
}

// stringQuery holds the methods that need all of the text.
func (r *Renderer) stringQuery(s String, name string, a Arguments) Value {
	part := a.Text(0, "sep")
	all := func(is func(rune) bool) bool {
		return s.Text != "" && !strings.ContainsFunc(s.Text, func(c rune) bool { return !is(c) })
	}
	switch name {
	case "split":
		return NewList(r.split(s, part, a.integer(1, "maxsplit", -1))...)
	case "rsplit":
		pieces := r.split(s, part, -1)
		if kept := a.integer(1, "maxsplit", -1); kept >= 0 && kept < len(pieces) {
			cut := len(pieces) - kept
			pieces = append([]Value{r.join(pieces[:cut], r.Show(a.Get(0, "sep", Plain(" "))))}, pieces[cut:]...)
		}
		return NewList(pieces...)
	case "splitlines":
		lines := r.split(r.replace(s, "\r\n", Plain("\n"), -1), "\n", -1)
		if !Truth(lines[len(lines)-1]) {
			lines = lines[:len(lines)-1]
		}
		return NewList(lines...)
	case "partition":
		if pieces := r.split(s, part, 1); len(pieces) == 2 {
			return &List{[]Value{pieces[0], Plain(part), pieces[1]}, true}
		}
		return &List{[]Value{s, String{}, String{}}, true}
	case "startswith", "endswith":
		choices, has := a.Positional, map[bool]func(string, string) bool{true: strings.HasPrefix, false: strings.HasSuffix}[name == "startswith"]
		if list, is := a.Get(0, "", nil).(*List); is {
			choices, _ = r.Items(list)
		}
		return slices.ContainsFunc(choices, func(choice Value) bool { return has(s.Text, r.Concat(choice).Text) })
	case "removeprefix":
		return s.Slice(len(s.Text)-len(strings.TrimPrefix(s.Text, part)), len(s.Text))
	case "removesuffix":
		return s.Slice(0, len(strings.TrimSuffix(s.Text, part)))
	case "find", "index":
		return inCharacters(s.Text, strings.Index(s.Text, part))
	case "rfind":
		return inCharacters(s.Text, strings.LastIndex(s.Text, part))
	case "count":
		return strings.Count(s.Text, part)
	case "zfill":
		return r.Concat(r.binary("*", Plain("0"), a.integer(0, "", 0)-len(s.Text)), s)
	case "isdigit", "isnumeric":
		return all(unicode.IsDigit)
	case "isalpha":
		return all(unicode.IsLetter)
	case "isspace":
		return all(unicode.IsSpace)
	case "isalnum":
		return all(func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
	case "islower":
		return s.Text == strings.ToLower(s.Text) && s.Text != strings.ToUpper(s.Text)
	default:
		return s.Text == strings.ToUpper(s.Text) && s.Text != strings.ToLower(s.Text)
	}
}

func inCharacters(text string, offset int) int {
	return utf8.RuneCountInString(text[:max(offset, 0)]) + min(offset, 0)
}

func (s String) capitalized(endsWord func(rune) bool) String {
	starts := true
	return s.recased(func(text string) string {
		return strings.Map(func(c rune) rune {
			upper := starts
			if starts = endsWord(c); upper {
				return unicode.ToUpper(c)
			}
			return unicode.ToLower(c)
		}, text)
	})
}

// split cuts at most limit times, unless that is negative. With no separator it cuts at blanks.
func (r *Renderer) split(s String, separator string, limit int) (pieces []Value) {
	for from := 0; ; limit-- {
		r.allocate(valueBytes)
		length := strings.Index(s.Text[from:], separator)
		if separator == "" {
			if from = len(s.Text) - len(strings.TrimLeft(s.Text[from:], blanks)); from == len(s.Text) {
				return pieces
			}
			length = strings.IndexAny(s.Text[from:], blanks)
		}
		if length < 0 || limit == 0 {
			return append(pieces, s.Slice(from, len(s.Text)))
		}
		pieces, from = append(pieces, s.Slice(from, from+length)), from+length+len(separator)
	}
}

func (r *Renderer) replace(s String, old string, replacement String, limit int) String {
	if r.allocate(len(s.Text) / scansPerByte); old == "" || !strings.Contains(s.Text, old) {
		return s
	}
	return r.join(r.split(s, old, limit), replacement)
}

// formatted applies a conversion such as 02d or .2f.
func (r *Renderer) formatted(value Value, spec string) Value {
	const longest = 6
	number, isNumber := asNumber(value)
	switch {
	case spec == "" || spec == "s" || r.Unsure(value) != nil:
		return value
	case len(spec) > longest || strings.Trim(spec[:len(spec)-1], "0123456789.+-") != "":
	case isNumber && (strings.HasSuffix(spec, "d") || strings.HasSuffix(spec, "i")):
		return Plain(fmt.Sprintf("%"+spec[:len(spec)-1]+"d", int(number)))
	case isNumber && strings.HasSuffix(spec, "f"):
		return Plain(fmt.Sprintf("%"+spec, number))
	}
	return r.Unknown("the format "+spec+", which is not known", value)
}

// format is str.format.
func (r *Renderer) format(s String, a Arguments) String {
	var joined Builder
	for at, next := 0, 0; ; {
		brace := strings.IndexAny(s.Text[at:], "{}")
		length := strings.IndexByte(s.Text[at+max(brace, 0):], '}')
		if brace < 0 || brace+at+1 == len(s.Text) || length < 0 && s.Text[at+brace+1] != '{' {
			joined.Add(s.Slice(at, len(s.Text)))
			return joined.String()
		}
		r.allocate(valueBytes + max(length, len(s.Text)*min(max(-length, 0), 1))/scansPerByte)
		if brace += at; s.Text[brace+1] == s.Text[brace] || length == 0 {
			joined.Add(s.Slice(at, brace+1))
			at = brace + 2
			continue
		}
		name, spec, _ := strings.Cut(s.Text[brace+1:brace+length], ":")
		index, err := strconv.Atoi(name)
		if name == "" {
			index, next = next, next+1
		} else if err != nil {
			index = -1
		}
		joined.Add(r.Concat(s.Slice(at, brace), r.formatted(a.Get(index, name, r.Unknown("a field of a format that has no value", a.All()...)), spec)))
		at = brace + length + 1
	}
}

// percent is the % operator of strings.
func (r *Renderer) percent(s String, values Value) String {
	a := Arguments{Positional: []Value{values}}
	if list, is := values.(*List); is && list.Tuple {
		a.Positional = list.Items
	}
	var joined Builder
	for at, next := 0, 0; ; {
		start := at + strings.IndexByte(s.Text[at:], '%')
		if start < at || start+1 == len(s.Text) {
			joined.Add(s.Slice(at, len(s.Text)))
			return joined.String()
		}
		value, rest := a.Get(next, "", Undefined{}), s.Text[start+1:]
		if rest[0] == '(' {
			var name string
			name, rest, _ = strings.Cut(rest[1:], ")")
			value = r.item(values, Plain(name))
		}
		spec := rest[:min(len(rest)-len(strings.TrimLeft(rest, "0123456789.+-"))+1, len(rest))]
		if spec == "%" {
			value = Plain("%")
		} else {
			value, next = r.formatted(value, spec), next+1
		}
		joined.Add(r.Concat(s.Slice(at, start), value))
		at = len(s.Text) - len(rest) + len(spec)
	}
}

func (r *Renderer) listMethod(list *List, name string, a Arguments) Value {
	first := a.Get(0, "", nil)
	if r.allocate(valueBytes); name != "append" {
		r.allocate(len(list.Items))
	}
	at := func(fallback int) int {
		index := a.integer(0, "", fallback)
		if index < 0 {
			index += len(list.Items)
		}
		return max(0, min(index, len(list.Items)))
	}
	matches := func(item Value) bool { return r.equal(item, first) == true }
	switch name {
	case "append", "add":
		list.Items = append(list.Items, first)
	case "extend":
		items, unknown := r.Items(first)
		if list.Items = append(list.Items, items...); unknown != nil {
			list.Items = append(list.Items, unknown)
		}
	case "insert":
		list.Items = slices.Insert(list.Items, at(0), a.Get(1, "", nil))
	case "pop":
		if i := at(-1); i < len(list.Items) {
			popped := list.Items[i]
			list.Items = slices.Delete(list.Items, i, i+1)
			return popped
		}
	case "remove":
		if i := slices.IndexFunc(list.Items, matches); i >= 0 {
			list.Items = slices.Delete(list.Items, i, i+1)
		}
	case "index":
		return slices.IndexFunc(list.Items, matches)
	case "count":
		return len(list.Items) - len(slices.DeleteFunc(slices.Clone(list.Items), matches))
	case "copy":
		return r.Apply("list", list, a)
	case "clear":
		list.Items = nil
	case "reverse":
		slices.Reverse(list.Items)
	case "sort":
		list.Items = r.sorted(list.Items, list.Items, Truth(a.Get(-1, "reverse", false))).Items
	}
	return nil
}

func (r *Renderer) dictMethod(dict *Dict, name string, a Arguments) Value {
	key, fallback := a.Get(0, "", nil), a.Get(1, "default", nil)
	if name == "get" || name == "pop" || name == "setdefault" {
		value := r.item(dict, key)
		if _, missing := value.(Undefined); missing {
			if value = fallback; name == "setdefault" {
				r.update(dict, Arguments{Positional: []Value{NewList(NewList(key, value))}})
			}
		} else if name == "pop" {
			r.allocate(valueBytes * len(dict.Keys))
			dict.remove(key)
		}
		return value
	}
	if name == "update" {
		r.update(dict, a)
		return nil
	}
	r.allocate(2 * valueBytes * len(dict.Keys))
	switch name {
	case "keys":
		return NewList(slices.Clone(dict.Keys)...)
	case "values":
		return NewList(slices.Clone(dict.Values)...)
	case "items":
		pairs := NewList()
		for i, key := range dict.Keys {
			pairs.Items = append(pairs.Items, &List{[]Value{key, dict.Values[i]}, true})
		}
		return pairs
	case "copy":
		return (&Dict{}).Update(dict)
	default:
		*dict = Dict{}
		return nil
	}
}

// update is dict.update, which takes a dict or pairs, and keywords.
func (r *Renderer) update(dict *Dict, a Arguments) *Dict {
	from := a.Get(0, "", NewList())
	items, unknown := r.Items(from)
	if unknown != nil {
		dict.Set(unknown, unknown)
	}
	for _, item := range items {
		r.allocate(2 * valueBytes)
		if other, is := from.(*Dict); is {
			value, _ := other.Get(item)
			dict.Set(item, value)
		} else {
			dict.Set(r.item(item, 0), r.item(item, 1))
		}
	}
	return dict.Update(a.Named)
}
