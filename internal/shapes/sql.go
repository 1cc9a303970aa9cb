package shapes

import (
	"fmt"
	"strings"
)

const base = "CREATE TABLE v0 (amount int UNIQUE, other int);\n"

// onBase is a shape whose questions are about a column of one small table.
func onBase(name, title string, size int, files func(size int) map[string]string) Shape {
	return Shape{name, title, size, func(size int) map[string]string {
		all := files(size)
		if all["base.sql"] == "" {
			all["base.sql"] = base
		}
		return all
	}, "v0.amount", "base.sql", "v0 (|amount", ""}
}

func oneFile(name, title string, size int, text func(size int) string) Shape {
	return onBase(name, title, size, func(size int) map[string]string { return map[string]string{"q.sql": text(size)} })
}

func (s Shape) at(target, file, cursor string) Shape {
	s.Target, s.File, s.Cursor = target, file, cursor
	return s
}

func (s Shape) gets(problem string) Shape {
	s.Problem = problem
	return s
}

func dump(tables int, rows string) string {
	var text strings.Builder
	text.WriteString(base)
	for n := 1; n <= tables; n++ {
		text.WriteString(fill("CREATE TABLE t[1] (\n  row_id int,\n  parent_id int,\n  full_name text,\n  made_at date\n);\n", n))
		fmt.Fprintf(&text, "ALTER TABLE t%d ADD PRIMARY KEY (row_id), ADD FOREIGN KEY (parent_id) REFERENCES t%d;\n", n, 1+n/10)
		text.WriteString(fill("CREATE VIEW v[1] AS SELECT * FROM t[1] WHERE made_at IS NULL;\n", n))
		text.WriteString(strings.ReplaceAll(rows, "TABLE", fill("t[1]", n)))
	}
	return text.String()
}

func dumpOf(name, title string, size int, text func(size int) string) Shape {
	return onBase(name, title, size, func(size int) map[string]string { return map[string]string{"base.sql": text(size)} }).at("t1.row_id", "base.sql", "  |row_id")
}

// SQL are the shapes of SQL.
var SQL = []Shape{
	dumpOf("schema", "one file of %d tables, with keys, views and 25 rows each", 2000, func(size int) string {
		return dump(size, series(25, "INSERT INTO TABLE VALUES ([1], 1, 'Zoë', NULL);\n", ""))
	}),
	dumpOf("copy", "a dump of %d MB, by COPY", 50, func(size int) string {
		return dump(size, "COPY TABLE (row_id, parent_id, full_name, made_at) FROM stdin;\n"+series(25_000, "[1]\t1\tO'Brien; née Smith\t2020-01-01\n", "")+"\\.\n")
	}),
	dumpOf("inserts", "a dump of %d MB, by INSERT", 50, func(size int) string {
		return dump(size, series(14_000, "INSERT INTO TABLE VALUES ([1], 1, 'O''Brien; née Smith', '2020-01-01');\n", ""))
	}),
	oneFile("values", "%d rows of VALUES", 100_000, func(size int) string {
		return "INSERT INTO v0 (amount, other) VALUES\n" + series(size, "([1], [2] + 1)", ",\n")
	}),
	oneFile("union", "%d UNION arms", 5000, func(size int) string {
		return "CREATE VIEW u AS " + series(size, "SELECT amount + [1] AS total, other FROM v0", "\nUNION ALL ")
	}).at("u.total", "q.sql", "AS |total"),
	onBase("migrations", "%d migrations", 5000, func(size int) map[string]string {
		return spread(map[string]string{"migrations/0_base.sql": base, "base.sql": "SELECT amount FROM v0;"}, size, "migrations/[1]_step.sql",
			"CREATE TABLE v[1] (amount int PRIMARY KEY, other int);\nALTER TABLE v[2] ADD later int REFERENCES v[1];\nCREATE INDEX ON v[2] (later);\n"+
				"ALTER TABLE v0 ALTER other SET DEFAULT [1];\nUPDATE v[2] SET later = other;\nALTER TABLE v[1] ADD passing int REFERENCES v0 (amount), DROP other, ADD other int;\nCREATE OR REPLACE VIEW report AS SELECT amount + [1] AS total FROM v0;")
	}).at("v0.amount", "migrations/0_base.sql", "v0 (|amount"),
	onBase("chain", "a chain of %d views, in a file each", 5000, func(size int) map[string]string {
		return spread(map[string]string{"top.sql": fill("CREATE VIEW top AS SELECT amount FROM v[1];", size)}, size, "views/v[1].sql", "CREATE VIEW v[1] AS SELECT amount + 1 AS amount, other FROM v[2];")
	}).at("top.amount", "top.sql", "SELECT |amount"),
	onBase("stars", "a chain of %d views that select *", 5000, func(size int) map[string]string {
		return spread(map[string]string{}, size, "views/v[1].sql", "CREATE VIEW v[1] AS SELECT * FROM v[2];")
	}),
	onBase("wide", "%d tables of 1,600 columns, each with two views", 100, func(size int) map[string]string {
		var list []string
		for n := 1; n <= 1600; n++ {
			list = append(list, fill("c[1]", n))
		}
		return spread(map[string]string{}, size, "t[1].sql", "CREATE TABLE t[1] ("+strings.Join(list, " int,\n")+" int);\n"+
			"CREATE VIEW s[1] AS SELECT * FROM t[1];\nCREATE VIEW n[1] AS SELECT "+strings.Join(list, ",\n")+" FROM s[1] NATURAL JOIN t[1];")
	}).at("t1.c800", "t1.sql", "|c800 int"),
	onBase("hub", "one column with %d dependents", 10_000, func(size int) map[string]string {
		return spread(map[string]string{}, size, "views/v[1].sql", "CREATE VIEW v[1] AS SELECT amount * [1] AS total FROM v0 WHERE other > 0;")
	}),
	oneFile("routine", "a function of %d statements", 10_000, func(size int) string {
		return "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ DECLARE sum int := 0; BEGIN\n" +
			series(size/2, "IF sum > [1] THEN SELECT sum + amount INTO sum FROM v0; END IF;", "\n") + "\nRETURN sum; END $$;"
	}),
	oneFile("ctes", "CTEs that double at each of %d levels", Levels, func(size int) string {
		return "CREATE VIEW top AS WITH " + series(size, "v[1] AS (SELECT a.amount + b.amount AS amount FROM v[2] a, v[2] b)", ",\n") + fill("\nSELECT amount FROM v[1];", size)
	}).at("top.amount", "q.sql", "\nSELECT |amount"),
	oneFile("doubling", "views that double at each of %d levels", Levels, func(size int) string {
		return series(size, "CREATE VIEW v[1] AS SELECT a.amount + b.other AS amount, a.other + b.amount AS other FROM v[2] a, v[2] b;", "\n") +
			fill("\nCREATE VIEW top AS SELECT amount FROM v[1];", size)
	}).at("top.amount", "q.sql", "top AS SELECT |amount"),
	oneFile("starred", "stars that double a CTE's columns at each of %d levels", Levels, func(size int) string {
		return "WITH " + series(size, "v[1] AS (SELECT * FROM v[2] a, v[2] b)", ",\n") + fill("\nSELECT * FROM v[1];", size)
	}).gets("not-analysed"),
	onBase("cycle", "a cycle of %d views and includes", 2000, func(size int) map[string]string {
		return spread(map[string]string{"v/0.sql": fill("\\ir [1].sql\nCREATE VIEW w0 AS SELECT w.amount FROM w[1] w, v0;", size)}, size,
			"v/[1].sql", "\\ir [2].sql\nCREATE VIEW w[1] AS SELECT amount FROM w[2];")
	}),
	oneFile("terms", "an expression of %d terms", 1_000_000, func(size int) string { return "SELECT " + series(size, "amount", "+") + " FROM v0;" }).gets("not-analysed"),
	oneFile("list", "an IN list of %d terms", 1_000_000, func(size int) string { return "SELECT 1 FROM v0 WHERE amount IN (" + series(size, "[1]", ",") + ");" }),
	oneFile("brackets", "SQL nested %d deep", 1_000_000, func(size int) string { return "SELECT " + nested("(", "amount", ")", size) + " FROM v0;" }).gets("not-analysed"),
	oneFile("blocks", "PL/pgSQL nested %d deep", 1_000_000, func(size int) string {
		return "DO $$ " + nested("BEGIN ", "PERFORM amount FROM v0; ", "END; ", size) + "$$;"
	}).gets("not-analysed"),
	oneFile("errors", "%d broken statements", 50_000, func(size int) string {
		return series(size/2, "SELECT amount FROM FROM [1];\nSELECT amont[1] FROM v0;", "\n")
	}).gets("syntax"),
}
