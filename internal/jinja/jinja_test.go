//go:build unix

package jinja

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"forge-lsp/internal/rig"
)

type bareHost struct{}

func (bareHost) Global(name string) (Value, bool) {
	return &Unknown{Reason: "a test"}, name == "unknown"
}
func (bareHost) Skipped(Value)                      {}
func (bareHost) Opaque(*Unknown)                    {}
func (bareHost) Filter(string, Value) (Value, bool) { return nil, false }

func render(text string) (template *Template, out String, err error) {
	template = Parse(text, "test")
	r := Renderer{Host: bareHost{}, Home: template}
	err = r.Within(func() { out = r.Render(template, template.Nodes) })
	return template, out, err
}

// samples holds one template a line, with ↵ for a line break.
func samples(t testing.TB) (all []string) {
	data, err := os.ReadFile("testdata/templates.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		all = append(all, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "↵", "\n"))
	}
	return all
}

func randomExpression(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth == 0 {
		return pick("0", "1", "3", "-2", "1.5", "'a'", "''", "'B c'", "none", "true", "false", "[]", "[2, 1]", "['a', 'b']", "{'a': 1}", "(1, 2)", "missing")
	}
	form := pick("(@)", "@ + @", "@ - @", "@ * @", "@ // @", "@ ~ @", "@ == @", "@ != @", "@ < @", "@ >= @", "@ in @", "@ not in @", "@ and @", "@ or @", "not @",
		"@ if @ else @", "[@, @]", "(@)[0]", "(@)[1:]", "@ | length", "@ | string", "@ | lower", "@ | list", "@ | join(',')", "@ | default(7)", "@ | int", "@ | trim",
		"@ | first", "(@ is string)", "(@ is none)", "(@ is iterable)", "(@ is defined)", "(@ is mapping)", "(@ is number)")
	parts := strings.Split(form, "@")
	for i := range parts[1:] {
		parts[i] += randomExpression(random, random.IntN(depth))
	}
	return strings.Join(parts, "")
}

const jinja2 = `
import json, sys, jinja2
environment = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], optimized=False)
def outcome(text):
    try:
        return {"text": environment.from_string(text).render()}
    except jinja2.TemplateSyntaxError:
        return {"error": "syntax"}
    except Exception as error:
        return {"error": repr(error)}
json.dump([outcome(text) for text in json.load(sys.stdin)], sys.stdout)
`

// TestAgreesWithJinja2 compares what parses, and what is put out. Where Jinja2 raises an error as it runs, we go on.
func TestAgreesWithJinja2(t *testing.T) {
	templates, random := samples(t), rand.New(rand.NewPCG(1, 1))
	written := len(templates)
	for range 3000 {
		templates = append(templates, "{{ "+randomExpression(random, 3)+" }}")
	}
	input, _ := json.Marshal(templates)
	python := exec.Command(rig.Python(t, "jinja2"), "-W", "ignore", "-c", jinja2)
	python.Stdin, python.Stderr = bytes.NewReader(input), os.Stderr
	output, err := python.Output()
	var outcomes []struct {
		Text  string `json:"text"`
		Error string `json:"error"`
	}
	if err := errors.Join(err, json.Unmarshal(output, &outcomes)); err != nil {
		t.Fatal(err)
	}
	compared := 0
	for i, want := range outcomes {
		template, got, err := render(templates[i])
		switch {
		case err != nil, (want.Error == "syntax") != (len(template.Problems) > 0), i < written && want.Error != "" && want.Error != "syntax":
			t.Errorf("%s\nhas %v %v, want %q", templates[i], err, template.Problems, want.Error)
		case want.Error == "":
			if compared++; got.Text != want.Text {
				t.Errorf("%s\n got %s\nwant %s", templates[i], got.Text, want.Text)
			}
		}
	}
	t.Logf("%d outputs of %d templates compared", compared, len(templates))
}

func TestLimits(t *testing.T) {
	for _, text := range []string{
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
		"{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}",
		"{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}",
		"{{ range(9999999999999) }}", "{{ 'x' * 9999999999999 }}", "{{ [1] * 9999999999999 }}", "{{ 'x'.zfill(9999999999) }}",
		"{% set l = [] %}{% do l.append(l) %}{{ l }}", "{% set l = [] %}{% do l.append(l) %}{{ l == l }}", "{% set l = [] %}{% do l.append(l) %}{{ l | tojson }}",
		"{% set n = namespace(s='xx') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
		"{% set l = range(100000) %}{% for i in range(100000) %}{{ unknown(l) }}{% do l.index(-1) %}{% endfor %}",
		"{% set s = 'a' * 1000000 %}{% set d = {} %}{% for i in range(100000) %}{% do d.get(s) %}{% endfor %}",
	} {
		if _, _, err := render(text); !errors.Is(err, ErrLimit) {
			t.Errorf("%s ends with %v", text, err)
		}
	}
	for _, text := range []string{
		"{% include '/etc/passwd' %}", "{% import 'x' as y %}", "{{ " + strings.Repeat("(", 1e6), strings.Repeat("{% if 1 %}", 1e5),
		"{{ 1" + strings.Repeat("+1", 1e6) + " }}", "{{ a" + strings.Repeat(".b", 1e6) + " }}", "{% if 0 %}" + strings.Repeat("{% elif 0 %}", 1e5),
	} {
		if template, _, _ := render(text); len(template.Problems) == 0 {
			t.Errorf("%.40s has no problem", text)
		}
	}
}

func TestOrigins(t *testing.T) {
	text := "{% macro m(c) %}f({{ c | trim }}){% endmacro %}{% for c in [' ab', 'x.cd'] %}{{ m(c.split('.')[-1]) }}{{ loop.index }}{% endfor %}"
	_, out, _ := render(text)
	var got []string
	start := int32(0)
	for _, part := range out.Parts {
		got, start = append(got, fmt.Sprintf("%s@%d", out.Text[start:part.End], part.Source)), part.End
	}
	if want := "[f(@16 ab@62 )@32 1@-1 f(@16 cd@70 )@32 2@-1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// FuzzTemplate holds that any text parses and renders, with every span inside it.
func FuzzTemplate(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
		f.Add(strings.ReplaceAll(text, "1", "unknown"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		inside := func(span Span) {
			if span.Start < 0 || span.Start > span.End || int(span.End) > len(text) {
				t.Fatalf("%v is not within the text", span)
			}
		}
		template, out, _ := render(text)
		Walk(template.Nodes, func(node *Node) { inside(node.Span) })
		for _, problem := range append(template.Problems, ParseExpression(text, 0).Problems...) {
			inside(problem.Span)
		}
		start := int32(0)
		for _, part := range out.Parts {
			if inside(part.Tag); part.Source != Nowhere {
				inside(Span{Start: part.Source, End: part.Source + part.End - start})
			}
			start = part.End
		}
		if len(out.Parts) > 0 && int(start) != len(out.Text) {
			t.Fatalf("the parts end at %d of %d", start, len(out.Text))
		}
	})
}
