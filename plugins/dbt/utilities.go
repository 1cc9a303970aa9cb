package dbt

import (
	"crypto/md5"
	"encoding/hex"
	"regexp"
	"strings"

	"forge-lsp/internal/jinja"
)

// utility returns one of dbt's functions that only compute, or nil.
func (c *context) utility(name string) jinja.Value {
	var apply jinja.Function
	switch name {
	case "tojson":
		apply = func(a jinja.Arguments) jinja.Value { return c.JSON(a.Get(0, "value", nil)) }
	case "fromyaml", "fromjson":
		apply = c.parsed
	case "render":
		apply = func(a jinja.Arguments) jinja.Value { return c.rendered(c.Show(a.Get(0, "string", nil))) }
	case "set", "set_strict":
		apply = func(a jinja.Arguments) jinja.Value {
			return c.Apply("unique", a.Get(0, "value", jinja.NewList()), jinja.Arguments{Positional: []jinja.Value{true}})
		}
	case "zip", "zip_strict":
		apply = c.zip
	case "local_md5":
		apply = func(a jinja.Arguments) jinja.Value {
			if unknown := c.Unsure(a.Positional...); unknown != nil {
				return unknown
			}
			c.Charge(len(a.Text(0, "value")))
			sum := md5.Sum([]byte(a.Text(0, "value")))
			return jinja.Plain(hex.EncodeToString(sum[:]))
		}
	default:
		return nil
	}
	return apply
}

func (c *context) zip(a jinja.Arguments) jinja.Value {
	rows := jinja.NewList()
	for n, argument := range a.Positional {
		items, unknown := c.Items(argument)
		if unknown != nil {
			return c.Unknown(unknown.Reason, a.Positional...)
		}
		for i := 0; n == 0 && i < len(items); i++ {
			rows.Items = append(rows.Items, &jinja.List{Tuple: true})
		}
		rows.Items = rows.Items[:min(len(rows.Items), len(items))]
		for i, row := range rows.Items {
			row.(*jinja.List).Items = append(row.(*jinja.List).Items, items[i])
		}
	}
	return rows
}

// parsed reads YAML, and so JSON. Its strings keep their places in the template.
func (c *context) parsed(a jinja.Arguments) jinja.Value {
	const costPerByte = 64
	text := c.Show(a.Get(0, "value", a.Get(0, "string", nil)))
	if unknown := c.Unsure(text); unknown != nil {
		return c.Unknown(unknown.Reason, text)
	}
	c.Charge(costPerByte * len(text.Text))
	read := readYAML(text.Text)
	if read.problem != nil {
		return c.Unknown("YAML that could not be read", text)
	}
	return c.eachString(read.root, func(value jinja.String) jinja.Value {
		if at, spelled := value.Origin(); spelled {
			return text.Slice(int(at.Start), int(at.End))
		}
		return jinja.Plain(value.Text)
	})
}

// module knows re.sub, with which macros make names. The rest of Python's library is not known.
func (c *context) module(name string) jinja.Value {
	return &object{"modules." + name, func(member string) jinja.Value {
		if name == "re" && member == "sub" {
			return jinja.Function(c.substitute)
		}
		return c.Unknown("modules." + name + "." + member + ", which is Python's")
	}}
}

// substitute keeps to what means the same in Python and in Go: ASCII text, no flags, and no groups in the replacement.
func (c *context) substitute(a jinja.Arguments) jinja.Value {
	const longestPattern, costOfPattern = 200, 4096
	source, replacement, text := a.Text(0, "pattern"), a.Text(1, "repl"), c.Show(a.Get(2, "string", nil))
	_, replacesWithText := a.Get(1, "repl", nil).(jinja.String)
	isPlainText := !strings.ContainsFunc(text.Text, func(r rune) bool { return r < ' ' || r > '~' })
	if len(a.All()) == 3 && replacesWithText && isPlainText && c.Unsure(a.All()...) == nil &&
		len(source) <= longestPattern && !strings.Contains(source, "{") && !strings.Contains(replacement, `\`) {
		c.Charge(costOfPattern + (len(text.Text)+1)*(len(text.Text)/8+1)*len(source) + (len(text.Text)+1)*len(replacement))
		if pattern, err := regexp.Compile(source); err == nil && !pattern.MatchString("") {
			if !pattern.MatchString(text.Text) {
				return text
			}
			return jinja.Plain(pattern.ReplaceAllLiteralString(text.Text, replacement))
		}
	}
	return c.Unknown("a regular expression that only Python can apply", a.All()...)
}
