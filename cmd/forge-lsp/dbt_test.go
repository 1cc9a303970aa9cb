//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/jackc/pgx/v5"
	"go.yaml.in/yaml/v4"

	"forge-lsp/internal/rig"
)

var (
	dbtAdapters = flag.String("dbt-adapters", "", "a checkout of dbt-labs/dbt-adapters, whose macros then expand testdata/dbt in place of ours")
	dbtDSN      = flag.String("dbt-dsn", "", "an empty database to build testdata/dbt in, and leave it there")
)

// TestDbtAgreesWithJinja2 has Jinja2 expand testdata/dbt into PostgreSQL. The templates must give the relations,
// columns and dependencies in its catalog, and each column the inputs that it has in the expanded SQL.
func TestDbtAgreesWithJinja2(t *testing.T) {
	t.Parallel()
	project, dsn := testdata+"/dbt", *dbtDSN
	if dsn == "" {
		dsn = rig.Postgres(t)
	}
	plain := t.TempDir()
	write(t, filepath.Join(plain, "expanded.sql"), expandWithJinja2(t, project, dsn))
	want := catalogued(t, dsn)
	for _, asset := range exported(t, plain).Assets {
		for _, column := range asset.Columns {
			if view, is := want.Views[asset.Name]; is {
				view.Columns[column.Name] = trueColumn{Must: columnsAmong(column.Inputs, "value")}
			}
		}
	}
	if recorded := recordedTruth(t, project); len(want.Views) != len(recorded.Views) {
		t.Fatalf("%d views were built, and %d are recorded", len(want.Views), len(recorded.Views))
	}
	want.compare(t, exported(t, project))
}

func expandWithJinja2(t *testing.T, project, dsn string) string {
	macros := []string{"../../plugins/dbt/builtin.jinja"}
	if *dbtAdapters != "" {
		macros = []string{*dbtAdapters + "/dbt-adapters/src/dbt/include/global_project/macros", *dbtAdapters + "/dbt-postgres/src/dbt/include/postgres/macros"}
	}
	files, err := doublestar.Glob(os.DirFS(project), "**/*.yml")
	must(t, err)
	documents := map[string]any{}
	for _, file := range files {
		var document any
		data, err := os.ReadFile(filepath.Join(project, file))
		must(t, cmp.Or(err, yaml.Unmarshal(data, &document)))
		documents[file] = document
	}
	input, err := json.Marshal(documents)
	must(t, err)
	python := exec.Command(rig.Python(t, "jinja2"), append([]string{"-B", project + "_expand.py", project, dsn}, macros...)...)
	python.Env = append(os.Environ(), "PSQL="+rig.Program(t, "psql"))
	python.Stdin, python.Stderr = bytes.NewReader(input), os.Stderr
	sql, err := python.Output()
	must(t, err)
	return string(sql)
}

// catalogued leaves the inputs of the views' columns empty.
func catalogued(t *testing.T, dsn string) truth {
	connection, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	defer func() { must(t, connection.Close(t.Context())) }()
	rows, _ := connection.Query(t.Context(), `
		WITH named AS (SELECT oid, relkind, relnamespace::regnamespace || '.' || relname AS name FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'v'))
		SELECT name, relkind = 'v', array(SELECT attname::text FROM pg_attribute WHERE attrelid = own.oid AND attnum > 0 ORDER BY attnum),
			array(SELECT DISTINCT (source.name || '.' || attname) COLLATE "C" FROM pg_rewrite AS rule
				JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
				JOIN named AS source ON source.oid = refobjid JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
				WHERE ev_class = own.oid ORDER BY 1)
		FROM named AS own`)
	var (
		found          = truth{map[string][]string{}, map[string]trueView{}}
		name           string
		isView         bool
		columns, reads []string
	)
	_, err = pgx.ForEachRow(rows, []any{&name, &isView, &columns, &reads}, func() error {
		if found.Relations[name] = columns; isView {
			found.Views[name] = trueView{reads, map[string]trueColumn{}}
		}
		return nil
	})
	must(t, err)
	return found
}
