package artifact

import (
	"slices"
	"strings"
)

// A tree that is changed here no longer fits its text, so its new values have a span that is empty.

func stringValue(key, text string) *value { return &value{kind: '"', key: key, text: text} }

func objectValue(key string, members ...*value) *value {
	return &value{kind: '{', key: key, children: members}
}

// set replaces an object's member, or else puts it first.
func (v *value) set(member *value) {
	if i := slices.IndexFunc(v.children, func(child *value) bool { return child.key == member.key }); i >= 0 {
		v.children[i] = member
		v.children = slices.DeleteFunc(v.children, func(child *value) bool { return child.key == member.key && child != member })
	} else {
		v.children = slices.Insert(v.children, 0, member)
	}
}

func (v *value) remove(key string) {
	v.children = slices.DeleteFunc(v.children, func(child *value) bool { return child.key == key })
}

// walk visits a value and all within it.
func (v *value) walk(visit func(*value)) {
	visit(v)
	for _, child := range v.children {
		child.walk(visit)
	}
}

// detach returns the tree of a JSON text, which needs that text no longer.
func detach(text string) (*value, *problem) {
	root, failure := new(jsonParser).parse(text)
	if root != nil {
		root.walk(func(v *value) {
			if !strings.ContainsRune(`{["`, rune(v.kind)) {
				v.text = v.span.Of(text)
			}
		})
	}
	return root, failure
}

// compact writes a detached value in the order of its keys.
func (v *value) compact() string {
	var out strings.Builder
	v.write(&out)
	return out.String()
}

func (v *value) write(out *strings.Builder) {
	switch v.kind {
	case '"':
		out.WriteString(`"` + escaped(v.text) + `"`)
	case '{', '[':
		out.WriteByte(byte(v.kind))
		for i, child := range v.children {
			if i > 0 {
				out.WriteByte(',')
			}
			if v.kind == '{' {
				out.WriteString(`"` + escaped(child.key) + `":`)
			}
			child.write(out)
		}
		out.WriteByte(byte(v.kind) + 2) // its closing bracket
	default:
		out.WriteString(v.text)
	}
}
