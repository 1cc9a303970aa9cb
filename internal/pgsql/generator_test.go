//go:build unix

package pgsql_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// relation is a table or view as the server has it.
type relation struct {
	name, kind string
	columns    []string
}

// generator writes statements over the server's current catalog. It may write
// ones that the server rejects; those are thrown away.
type generator struct {
	*rand.Rand
	relations []relation
	functions []string
	serial    int
}

func pick[T any](g *generator, choices ...T) (choice T) {
	if len(choices) == 0 {
		return choice
	}
	return choices[g.IntN(len(choices))]
}

func (g *generator) fresh(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

func (g *generator) newName() string {
	return pick(g, "public.", "public.", "s.") + pick(g, "t", "u", "v", "w", "x", "y", "z")
}

func (g *generator) columnName() string { return pick(g, "a", "b", "c", "d", "e") }

func (g *generator) relation(kinds string) relation {
	return pick(g, slices.DeleteFunc(slices.Clone(g.relations), func(r relation) bool { return !strings.Contains(kinds, r.kind) })...)
}

// written leaves the schema out where the search path has it.
func (g *generator) written(r relation) string {
	return pick(g, r.name, strings.TrimPrefix(r.name, "public."))
}

func (g *generator) expression(columns []string, depth int) string {
	if len(columns) == 0 {
		return "1"
	}
	inner := func() string { return g.expression(columns, depth-1) }
	switch choice := g.IntN(14); {
	case depth <= 0 || choice < 6:
		return pick(g, columns...)
	case choice == 6:
		return "(" + inner() + " + " + inner() + ")"
	case choice == 7:
		return "CASE WHEN " + inner() + " > 0 THEN " + inner() + " END"
	case choice == 8:
		return "coalesce(" + inner() + ", " + inner() + ")"
	case choice == 9 && g.functions != nil:
		return pick(g, g.functions...) + "(" + inner() + ")"
	case choice == 10:
		return "(" + inner() + ")::" + pick(g, "int", "dom")
	default:
		from, visible := g.source(columns, depth-1)
		if choice == 11 {
			return "(EXISTS (SELECT " + pick(g, "*", "1") + " FROM " + from + "))::int"
		}
		return "(SELECT " + g.expression(slices.Concat(visible, columns), depth-1) + " FROM " + from + ")"
	}
}

// source returns a FROM item, and ways to name its columns.
func (g *generator) source(outer []string, depth int) (sql string, columns []string) {
	alias, names := g.fresh("q"), []string(nil)
	switch choice := g.IntN(10); {
	case depth <= 0 || choice < 5:
		r := g.relation("rpvm")
		sql, names = g.written(r)+" "+alias, slices.Clone(r.columns)
		if len(names) > 0 && g.IntN(6) == 0 {
			names[0] = "k"
			sql += " (k)"
		}
	case choice < 7:
		sql, names = g.query(outer, depth-1)
		sql = pick(g, "", "LATERAL ") + "(" + sql + ") " + alias
	case choice == 7 && outer != nil:
		sql, names = "generate_series(1, "+pick(g, outer...)+") "+alias+" (n)", []string{"n"}
	default:
		left, leftColumns := g.source(outer, depth-1)
		right, rightColumns := g.source(slices.Concat(outer, leftColumns), depth-1)
		columns = slices.Concat(leftColumns, rightColumns)
		kind := pick(g, "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		return pick(g,
			fmt.Sprintf("(%s %s %s ON %s = %s)", left, kind, right, g.expression(leftColumns, 0), g.expression(rightColumns, 0)),
			fmt.Sprintf("(%s %s %s USING (%s))", left, kind, right, g.columnName()),
			fmt.Sprintf("(%s NATURAL %s %s)", left, kind, right),
		), columns
	}
	for _, name := range names {
		columns = append(columns, alias+"."+name, alias+"."+name, name)
	}
	return sql, columns
}

// query returns a query and some of its output names.
func (g *generator) query(outer []string, depth int) (sql string, names []string) {
	if choice := g.IntN(8); depth > 0 && choice < 2 {
		first, names := g.query(outer, depth-1)
		if choice == 0 {
			cte := pick(g, "t", "cte")
			return fmt.Sprintf("WITH %s AS (%s) SELECT %s FROM %s", cte, first, pick(g, "*", pick(g, names...)), pick(g, cte, cte, g.written(g.relation("rv")))), names
		}
		from, visible := g.source(outer, 0)
		arm := make([]string, len(names))
		for i := range arm {
			arm[i] = g.expression(visible, 0)
		}
		return fmt.Sprintf("(%s) %s SELECT %s FROM %s", first, pick(g, "UNION", "UNION ALL", "EXCEPT", "INTERSECT"), strings.Join(arm, ", "), from), names
	}
	from, visible := g.source(outer, depth)
	var items []string
	for _, name := range []string{"a", "b", "c", "d"} {
		if g.IntN(2) == 0 {
			value := g.expression(slices.Concat(visible, visible, outer), depth)
			value = pick(g, value, value, value, value, "lag("+value+") OVER (ORDER BY "+g.expression(visible, 0)+")")
			items, names = append(items, value+" AS "+name), append(names, name)
		}
	}
	if qualifier, _, _ := strings.Cut(pick(g, visible...), "."); items == nil {
		items = []string{pick(g, "*", qualifier+".*", "to_jsonb("+qualifier+") ->> 'a' IS NULL AS whole")}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + from + pick(g, "", "", " WHERE "+g.expression(slices.Concat(visible, outer), depth-1)+" > 0") +
		pick(g, "", "", "", " GROUP BY "+pick(g, "1", g.columnName(), pick(g, visible...))) + pick(g, "", "", " ORDER BY "+pick(g, "1", g.columnName())), names
}

func (g *generator) columnDefinition(name string, others []string) string {
	return name + " " + pick(g, "int", "int", "int", "dom") + pick(g, "", "", "", "", "", " UNIQUE", " REFERENCES "+g.written(g.relation("rp")),
		" CHECK ("+name+" > "+g.expression(others, 0)+")", " DEFAULT "+pick(g, g.functions...)+"(1)", " GENERATED ALWAYS AS ("+g.expression(others, 0)+") STORED")
}

func (g *generator) statement() string {
	table, any := g.relation("rp"), g.relation("rpvm")
	t, column := g.written(table), pick(g, table.columns...)
	query := func() string {
		sql, _ := g.query(nil, 2)
		return sql
	}
	view := func() string {
		return "CREATE " + pick(g, "", "", "MATERIALIZED ") + "VIEW " + g.newName() + " AS " + query()
	}
	createTable := func() string {
		return fmt.Sprintf("CREATE TABLE %s (a int%s, %s, %s)%s", g.newName(), pick(g, "", " PRIMARY KEY"), g.columnDefinition("b", []string{"a"}),
			g.columnDefinition(pick(g, "c", "d"), []string{"a", "b"}), pick(g, "", "", "", "", " PARTITION BY RANGE (a)", " INHERITS ("+t+")", " INHERITS ("+t+", "+g.written(g.relation("r"))+")"))
	}
	text := func(sql string) func() string { return func() string { return sql } }
	cascade, kind := pick(g, "", " CASCADE"), map[string]string{"v": "VIEW", "m": "MATERIALIZED VIEW", "r": "TABLE", "p": "TABLE"}[any.kind]
	if len(g.relations) < 2 {
		return createTable()
	}
	return pick(g, view, view, view, view, view, view, view, view, createTable, createTable,
		func() string { return "CREATE OR REPLACE VIEW " + g.written(g.relation("v")) + " AS " + query() },
		func() string { return "CREATE TABLE " + g.newName() + " AS " + query() + " WITH NO DATA" },
		func() string {
			return fmt.Sprintf("CREATE FUNCTION %s(n int) RETURNS int IMMUTABLE %s", g.fresh("f"),
				pick(g, "RETURN n", "RETURN "+g.expression([]string{"n"}, 2), "BEGIN ATOMIC UPDATE "+t+" SET "+column+" = n; SELECT n; END"))
		},
		text("CREATE TABLE "+g.newName()+pick(g, " (LIKE "+t+")", " PARTITION OF "+g.written(g.relation("p"))+" DEFAULT")),
		text("ALTER TABLE "+t+" ADD COLUMN "+g.columnDefinition(g.columnName(), table.columns)),
		text("ALTER TABLE "+pick(g, "", "ONLY ")+t+" DROP COLUMN "+column+cascade),
		text("ALTER "+kind+" "+g.written(any)+" RENAME "+pick(g, any.columns...)+" TO "+g.columnName()),
		text("ALTER "+kind+" "+g.written(any)+pick(g, " RENAME TO "+pick(g, "t", "u", "v", "old"), " SET SCHEMA "+pick(g, "s", "public"))),
		text("DROP "+kind+" "+g.written(any)+cascade),
		text("ALTER TABLE "+t+" ADD "+pick(g, "PRIMARY KEY ("+column+")", "UNIQUE ("+column+")", "CHECK ("+g.expression(table.columns, 1)+" > 0)",
			"FOREIGN KEY ("+column+") REFERENCES "+g.written(g.relation("rp"))+pick(g, "", " ("+g.columnName()+")"))),
		text("CREATE "+pick(g, "", "UNIQUE ")+"INDEX ON "+t+" ("+pick(g, column, "("+g.expression(table.columns, 1)+" + 1)")+")"),
		text("CREATE POLICY "+g.fresh("p")+" ON "+t+" USING ("+g.expression(table.columns, 1)+" > 0)"),
		text("CREATE TRIGGER "+g.fresh("g")+" AFTER UPDATE"+pick(g, "", " OF "+column)+" ON "+t+" FOR EACH ROW"+
			pick(g, "", " WHEN (NEW."+pick(g, table.columns...)+" > 0)")+" EXECUTE FUNCTION fire()"),
		text("CREATE RULE "+g.fresh("r")+" AS ON DELETE TO "+t+" DO ALSO UPDATE "+g.written(any)+" SET "+pick(g, any.columns...)+" = OLD."+column),
		text("DO $$ BEGIN ALTER TABLE "+t+" ADD COLUMN "+g.columnName()+" int; END $$"),
	)()
}
