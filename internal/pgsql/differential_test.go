//go:build unix

package pgsql_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/internal/rig"
	"forge-lsp/plugins/sql"
)

var (
	cases     = flag.Int("cases", 60, "how many random databases to compare")
	firstCase = flag.Int("first", 0, "the seed of the first one")
)

const preamble = `CREATE SCHEMA s; CREATE DOMAIN dom AS int; CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';`

// objectsQuery lists the database's objects, named as Snapshot.Name does. What
// PostgreSQL copies from a parent to its children is left out, apart from columns.
const objectsQuery = `
WITH r AS MATERIALIZED (
    SELECT c.oid, relnamespace::regnamespace || '.' || relname AS name, relkind FROM pg_class c WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm'))
SELECT name FROM r
UNION ALL SELECT name || '.' || attname FROM r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT 'public.' || proname || '(' || oidvectortypes(proargtypes) || ')' FROM pg_proc WHERE oid >= 16384
UNION ALL SELECT 'public.' || typname FROM pg_type WHERE oid >= 16384 AND typtype = 'd'
UNION ALL SELECT CASE contype WHEN 'f' THEN 'foreign key ' WHEN 'p' THEN 'primary key ' WHEN 'u' THEN 'unique constraint ' ELSE 'check constraint ' END
                 || 'on ' || name FROM pg_constraint c JOIN r ON conrelid = r.oid WHERE c.oid >= 16384 AND conislocal AND conparentid = 0 AND contype <> 'n'
UNION ALL SELECT 'index on ' || name FROM pg_index JOIN r ON indrelid = r.oid WHERE indexrelid >= 16384
          AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f') AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
UNION ALL SELECT 'trigger on ' || name FROM pg_trigger JOIN r ON tgrelid = r.oid WHERE NOT tgisinternal AND tgparentid = 0
UNION ALL SELECT 'policy on ' || name FROM pg_policy JOIN r ON polrelid = r.oid
UNION ALL SELECT 'rule on ' || name FROM pg_rewrite w JOIN r ON ev_class = r.oid WHERE w.oid >= 16384 AND rulename <> '_RETURN'`

const readsQuery = `
SELECT DISTINCT v.relnamespace::regnamespace || '.' || v.relname || ' reads ' || t.relnamespace::regnamespace || '.' || t.relname || '.' || attname
FROM pg_rewrite w JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid AND refobjsubid > 0
JOIN pg_class v ON v.oid = ev_class JOIN pg_class t ON t.oid = refobjid JOIN pg_attribute ON attrelid = t.oid AND attnum = refobjsubid
WHERE w.oid >= 16384 AND rulename = '_RETURN'`

type server struct {
	*testing.T
	*pgx.Conn
}

func connect(t *testing.T) server {
	connection, err := pgx.Connect(t.Context(), rig.Postgres(t))
	postgres := server{t, connection}
	postgres.must(err)
	if postgres.list("SHOW server_version_num")[0] < "150000" {
		rig.Unavailable(t, "PostgreSQL is older than 15")
	}
	postgres.run("SET jit = off; SET enable_seqscan = off")
	return postgres
}

func (s server) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s server) run(sql string) {
	s.Helper()
	_, err := s.Exec(s.Context(), sql)
	s.must(err)
}

// try runs a statement, and returns the SQLSTATE if it fails. undo takes it back.
func (s server) try(sql string) (state string, message string) {
	s.run("SAVEPOINT attempt")
	_, err := s.Exec(s.Context(), sql)
	if failure, failed := errors.AsType[*pgconn.PgError](err); failed {
		s.undo()
		return failure.Code, failure.Message
	}
	s.must(err)
	return "", ""
}

func (s server) undo() { s.run("ROLLBACK TO attempt; RELEASE attempt") }

func (s server) list(query string) []string {
	rows, _ := s.Query(s.Context(), query)
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	s.must(err)
	slices.Sort(found)
	return found
}

func (s server) observe(g *generator) {
	g.relations = nil
	for _, line := range s.list(`
		SELECT concat_ws(' ', relnamespace::regnamespace || '.' || relname, relkind,
		       (SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
		FROM pg_class c WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm')`) {
		words := strings.Fields(line)
		g.relations = append(g.relations, relation{words[0], words[1], words[2:]})
	}
	g.functions = s.list(`SELECT proname::text FROM pg_proc WHERE oid >= 16384 AND proname <> 'fire'`)
}

// objectName leaves out a part's own name, which PostgreSQL numbers by rules of its own.
func objectName(s *analysis.Snapshot, id columns.ID) string {
	if entity := s.Entity(id.Asset); entity.Owner != "" {
		return entity.Kind.Prose() + " on " + s.Name(columns.ID{Asset: entity.Owner})
	}
	return s.Name(id)
}

func objectsOf(s *analysis.Snapshot) (ids []columns.ID) {
	for _, entity := range s.Entities() {
		if !entity.Defined() || entity.Kind == "default" {
			continue
		}
		if ids = append(ids, columns.ID{Asset: entity.ID}); entity.Name.Space == facts.Relation {
			for _, column := range entity.Columns {
				ids = append(ids, columns.ID{Asset: entity.ID, Key: column.Key})
			}
		}
	}
	return ids
}

func namesOf(s *analysis.Snapshot, ids []columns.ID) (names []string) {
	for _, id := range ids {
		names = append(names, objectName(s, id))
	}
	slices.Sort(names)
	return names
}

// attempts returns the statements that would drop or retype something.
func attempts(s *analysis.Snapshot, id columns.ID) (drop, retype string) {
	entity := s.Entity(id.Asset)
	switch {
	case id.IsColumn() && entity.Kind == facts.Table:
		alter, name := "ALTER TABLE "+entity.Name.String(), `"`+entity.ColumnName(id.Key)+`"`
		return alter + " DROP COLUMN " + name, alter + " ALTER " + name + " TYPE bigint"
	case id.IsColumn():
	case entity.Owner == "":
		return "DROP " + entity.Kind.Prose() + " " + entity.Name.String(), ""
	case entity.Kind == "index":
		return "DROP INDEX " + entity.Name.Schema + `."` + entity.Name.Local + `"`, ""
	case entity.Kind == "primary key" || entity.Kind == "unique constraint":
		return "ALTER TABLE " + s.Name(columns.ID{Asset: entity.Owner}) + ` DROP CONSTRAINT "` + entity.Name.Local + `"`, ""
	}
	return "", ""
}

type comparison struct {
	server
	seed    int
	session *analysis.Session
	script  strings.Builder
	drops   *int
}

func (c *comparison) differ(what string, got, want any) {
	c.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.Fatalf("case %d: %s\nwe have         %v\nPostgreSQL has  %v\n\n%s", c.seed, what, got, want, c.script.String())
	}
}

// with returns the snapshot in which a file holds a statement, and that statement's diagnostics by code.
func (c *comparison) with(file, statement string) (*analysis.Snapshot, map[facts.Code]analysis.Diagnostic) {
	changes := map[string]*analysis.Input{"migrations/99.sql": {}, "loose.sql": {}}
	changes[file].Text = statement
	s, found := c.session.Apply(analysis.Changes{Disk: changes}), map[facts.Code]analysis.Diagnostic{}
	for _, d := range s.Diagnostics(file) {
		found[d.Code] = d
	}
	return s, found
}

func (c *comparison) build() *analysis.Snapshot {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(c.seed), 7))}
	files := map[string]*analysis.Input{"migrations/0.sql": {Text: preamble}}
	c.run(preamble)
	for accepted, wanted := 0, 6+g.IntN(14); accepted < wanted; {
		statement := g.statement()
		if state, _ := c.try(statement); state != "" {
			continue
		}
		c.observe(g)
		accepted++
		file := fmt.Sprintf("migrations/%d.sql", 1+accepted/2)
		if files[file] == nil {
			files[file] = &analysis.Input{}
		}
		files[file].Text += statement + ";\n"
		c.script.WriteString(statement + ";\n")
	}
	s := c.session.Apply(analysis.Changes{Disk: files})
	for _, file := range s.Files() {
		for _, d := range s.Diagnostics(file.Path) {
			if d.Code != facts.DeleteCascades {
				c.differ("a diagnostic at "+d.Text(), d.Message, "none")
			}
		}
	}
	var layouts, wantedLayouts, reads []string
	for _, asset := range s.Export().Assets {
		if asset.Kind == facts.Table || asset.Kind == facts.View || asset.Kind == facts.MaterializedView {
			layouts = append(layouts, asset.Name)
			for _, column := range asset.Columns {
				layouts = append(layouts, column.Name)
			}
		}
		for _, read := range asset.Reads {
			if asset.Kind == facts.View || asset.Kind == facts.MaterializedView {
				reads = append(reads, asset.Name+" reads "+read.Asset+"."+*read.Column)
			}
		}
	}
	for _, r := range g.relations {
		wantedLayouts = append(append(wantedLayouts, r.name), r.columns...)
	}
	slices.Sort(reads)
	c.differ("relations and their columns", layouts, wantedLayouts)
	c.differ("what views read", reads, c.list(readsQuery))
	c.differ("objects", namesOf(s, objectsOf(s)), c.list(objectsQuery))
	return s
}

func (c *comparison) refusal(statement string, refused bool) {
	for _, file := range []string{"migrations/99.sql", "loose.sql"} {
		_, found := c.with(file, statement)
		_, blocked := found[facts.DeleteBlocked]
		c.differ(statement+" in "+file+" is refused", blocked, refused)
	}
}

func (c *comparison) drop(s *analysis.Snapshot, id columns.ID, statement string) {
	const dependentObjects = "2BP01"
	state, message := c.try(statement)
	if state == "" {
		c.undo()
	} else if partitionKey := strings.Contains(message, "partition key"); state != dependentObjects {
		if partitionKey && !strings.Contains(message, "inherited") {
			c.refusal(statement+" CASCADE", true)
		}
		return // it cannot be dropped by itself at all, as with an inherited column
	}
	*c.drops++
	c.refusal(statement, state != "")
	c.differ("the verdict on "+statement+" is blocked", s.Verdict([]columns.ID{id}, false).Outcome() == "blocked", state != "")

	statement += " CASCADE"
	if state, _ := c.try(statement); state != "" {
		return
	}
	left := c.list(objectsQuery)
	c.undo()
	after, found := c.with("migrations/99.sql", statement)
	c.differ("what is left after "+statement, namesOf(after, objectsOf(after)), left)
	_, cascades := found[facts.DeleteCascades]
	c.differ(statement+" cascades", cascades, state != "")
	remaining := objectsOf(after)
	for _, related := range found[facts.DeleteCascades].Related {
		c.differ(statement+" keeps "+related.Who, slices.Contains(remaining, related.ID), false)
	}

	deletes := s.Verdict([]columns.ID{id}, true).Deletes
	spared := slices.DeleteFunc(objectsOf(s), func(other columns.ID) bool {
		return slices.Contains(deletes, other) || slices.Contains(deletes, other.Whole())
	})
	c.differ("what the preview of "+statement+" leaves", namesOf(s, spared), left)
}

func (c *comparison) compare() {
	s := c.build()
	for _, id := range objectsOf(s) {
		drop, retype := attempts(s, id)
		// We say that we do not know where a query decides a column's type, or may lean on a primary key.
		if drop != "" && (s.Entity(id.Asset).Kind != "type" && s.Entity(id.Asset).Owner == "" || len(s.Verdict([]columns.ID{id}, true).Gaps) == 0) {
			c.drop(s, id, drop)
		}
		if retype == "" {
			continue
		}
		if state, message := c.try(retype); state == "" {
			c.undo()
			c.refusal(retype, false)
		} else if strings.HasPrefix(message, "cannot alter type of a column used") {
			c.refusal(retype, true)
		}
	}
}

// TestAgainstPostgreSQL builds random databases by migrations, and compares their
// columns, their dependencies, and what each possible DROP would do.
func TestAgainstPostgreSQL(t *testing.T) {
	postgres := connect(t)
	drops := 0
	for seed := *firstCase; seed < *firstCase+*cases; seed++ {
		if seed%20 == 0 {
			postgres.run("VACUUM")
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := comparison{server: server{t, postgres.Conn}, seed: seed, session: analysis.NewSession(analysis.Plugins{sql.Plugin{}}), drops: &drops}
			c.run("BEGIN")
			defer c.run("ROLLBACK")
			c.compare()
		})
	}
	t.Logf("compared %d databases and %d drops", *cases, drops)
}
