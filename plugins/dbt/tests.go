package dbt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
)

func testsOf(entry jinja.Value) []jinja.Value {
	return slices.Concat(oneOrMore(field(entry, "data_tests")), oneOrMore(field(entry, "tests")))
}

// testSettings are the keys of a test that are no arguments of its macro.
var testSettings = []string{
	"config", "name", "test_name", "description", "arguments", "severity", "tags", "enabled", "where", "limit", "warn_if", "error_if",
	"fail_calc", "store_failures", "store_failures_as", "meta", "database", "schema", "alias",
}

// plainTests read their column and nothing else.
var plainTests = []string{"unique", "not_null", "accepted_values"}

var bareCall = regexp.MustCompile(`^\s*(ref|source|var|env_var|doc)\s*\(`)

// test binds a generic test of a relation. column is nil for one of all of it.
func (b *binding) test(of *relation, entry, column, test jinja.Value) {
	name, given := stringOf(either(field(test, "test_name"), test)), test
	if name.Text == "" {
		for name, given = range entries(test) {
			break
		}
	}
	config := func(key string) jinja.Value { return either(field(given, "config", key), field(given, key)) }
	// The entry refers to its column already, and this spares most projects most of their SQL.
	plain := column != nil && slices.Contains(plainTests, name.Text) && !strings.ContainsAny(textOf(column), "(|{") && len(b.env.Declared(b.own.macro("test_"+name.Text))) == 0
	if name.Text == "" || plain && config("where") == nil {
		return
	}
	defer func(quiet bool) { b.quiet = quiet }(b.quiet)
	b.render(func(c *context) {
		c.At, c.testing = placeOf(name), true
		b.quiet = b.quiet || isOff(c.expand(config("enabled"))) || of.of.varies
		model := c.use(&relation{name: of.name, asset: of.asset, of: of.of}, nil)
		model.at = of.at
		if where := config("where"); where != nil {
			b.over(c, model, c.rendered(stringOf(where)), facts.Check)
		}
		if plain {
			return
		}
		a := jinja.Arguments{Named: jinja.NewDict("model", model)}
		if quote := field(entry, "quote"); jinja.Truth(quote) && !isOff(quote) {
			a.Named.Set(jinja.Plain("column_name"), c.Concat(jinja.Plain(`"`), column, jinja.Plain(`"`)))
		} else if column != nil {
			a.Named.Set(jinja.Plain("column_name"), column)
		}
		b.testArguments(c, a.Named, given, testSettings)
		b.testArguments(c, a.Named, field(given, "arguments"), nil)
		sql := c.Show(either(c.Call(b.testMacro(c, name), a), jinja.String{}))
		if lex.Next(sql.Text, 0).Kind != lex.End {
			b.bind(b.prepare(c, jinja.Plain("SELECT FROM (\n"), sql, "\n) AS test", c.At), "", as(facts.Check))
		}
	})
}

func (b *binding) testArguments(c *context, to *jinja.Dict, given jinja.Value, except []string) {
	for key, value := range entries(given) {
		if slices.Contains(except, key.Text) {
			continue
		}
		to.Set(jinja.Plain(key.Text), c.eachString(value, func(text jinja.String) jinja.Value {
			if bareCall.MatchString(text.Text) {
				return b.relationIn(c, text)
			}
			b.callsIn(c, text, jinja.ParseFrom)
			return c.rendered(text)
		}))
	}
}

func (b *binding) testMacro(c *context, name jinja.String) jinja.Value {
	inPackage, plain, qualified := strings.Cut(name.Text, ".")
	if !qualified {
		inPackage, plain = "", name.Text
	}
	found := c.macroFor(inPackage, "test_"+plain)
	for _, other := range c.packages.all() {
		if found == nil && !qualified && builtins()["test_"+plain].block == nil {
			found = c.macroFor(other.name, "test_"+plain)
		}
	}
	if found != nil {
		b.refer(b.asset(found), placeOf(name), facts.Read)
		return c.callable(found)
	}
	if own := c.builtinMacro("test_" + plain); own != nil && (!qualified || inPackage == "dbt") {
		return own
	}
	b.refer(b.external(cmp.Or(c.packageNamed(inPackage), c.own).macro("test_"+plain)), placeOf(name), facts.Read)
	return jinja.Undefined{Name: "the test " + name.Text}
}

// as returns what gives the reads of a query another access. A star in it pins no column, as nothing keeps its result.
func as(access facts.Access) func(*facts.Facts) {
	return func(found *facts.Facts) {
		found.References = slices.DeleteFunc(found.References, func(r facts.Reference) bool { return r.Access == facts.ReadStar })
		for i, r := range found.References {
			if r.Access == facts.Read {
				found.References[i].Access = access
			}
		}
		found.Derivations = nil
		for i := range found.Symbols {
			found.Symbols[i].Definition = facts.Span{}
		}
	}
}

// over binds an expression over the columns of a relation.
func (b *binding) over(c *context, relation, expression jinja.Value, access facts.Access) {
	sql := c.Concat(jinja.Plain("SELECT FROM "), relation, jinja.Plain(" ORDER BY ROW("), expression, jinja.Plain("\n)"))
	b.bind(b.prepare(c, jinja.String{}, sql, "", cmp.Or(placeOf(expression), c.At)), "", as(access))
}

// unitTest refers to the columns in its rows.
func (b *binding) unitTest(entry jinja.Value) {
	b.render(func(c *context) {
		rows := func(of, fixture jinja.Value) {
			r, is := of.(*relation)
			if !is || r.asset == nil {
				return
			}
			listed, areDicts := field(fixture, "rows").(*jinja.List)
			if !areDicts {
				b.mayUse(c, r.at, "the fixture of a unit test", false, field(fixture, "rows"))
				if field(fixture, "fixture") != nil {
					b.gap(r.at, "the fixture of a unit test", []string{facts.ColumnsOf(r.name.Local)})
				}
				return
			}
			for _, row := range listed.Items {
				for name := range entries(row) {
					if name.Text != "" {
						b.mentionColumn(r.asset, name, facts.Check)
					}
				}
			}
		}
		model := c.ref(jinja.Arguments{Positional: []jinja.Value{field(entry, "model")}})
		rows(model, field(entry, "expect"))
		for _, fixture := range oneOrMore(field(entry, "given")) {
			if input := field(fixture, "input"); textOf(input) == "this" {
				rows(model, fixture)
			} else {
				rows(b.relationIn(c, input), fixture)
			}
		}
	})
}
