package sql_test

import (
	"strings"
	"testing"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/plugins/sql"
)

func TestNewMigrationFollowsTheFolder(t *testing.T) {
	const (
		create = "CREATE TABLE t (a int);\n"
		up     = "ALTER TABLE t RENAME COLUMN a TO b;\n"
		down   = "ALTER TABLE t RENAME COLUMN b TO a;\n"
	)
	for name, c := range map[string]struct{ files, want []string }{
		"Flyway": {[]string{"m/V1_9__t.sql", create, "m/R__v.sql", "CREATE OR REPLACE VIEW v AS SELECT * FROM t;"},
			[]string{"m/V1_10__rename_t_a_to_b.sql", up + "\nALTER VIEW IF EXISTS v RENAME COLUMN a TO b;\n"}},
		"Flyway with undo": {[]string{"m/V007__t.sql", create, "m/U007__t.sql", "DROP TABLE t;"},
			[]string{"m/V008__rename_t_a_to_b.sql", up, "m/U008__rename_t_a_to_b.sql", down}},
		"golang-migrate, by Unix time": {[]string{"m/1700000000_t.up.sql", create, "m/1700000000_t.down.sql", ""},
			[]string{"m/1803870245_rename_t_a_to_b.up.sql", up, "m/1803870245_rename_t_a_to_b.down.sql", down}},
		"goose": {[]string{"migrations/00009_t.sql", "-- +goose Up\n" + create + "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM t WHERE a = 1;';"},
			[]string{"migrations/00010_rename_t_a_to_b.sql", "-- +goose Up\n" + up +
				"\n-- +goose StatementBegin\nCREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM t WHERE b = 1;';\n-- +goose StatementEnd\n" +
				"\n-- +goose Down\n" + down +
				"\n-- +goose StatementBegin\nCREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM t WHERE a = 1;';\n-- +goose StatementEnd\n"}},
		"dbmate, with CRLF": {[]string{"migrations/20240101120000_t.sql", "-- migrate:up\r\n" + create},
			[]string{"migrations/20270301030405_rename_t_a_to_b.sql", strings.ReplaceAll("-- migrate:up\n"+up+"\n-- migrate:down\n"+down, "\n", "\r\n")}},
		"Diesel": {[]string{"m/2024-01-01-120000-0000_t/up.sql", create, "m/2024-01-01-120000-0000_t/down.sql", ""},
			[]string{"m/2027-03-01-030405-0000_rename_t_a_to_b/up.sql", up, "m/2027-03-01-030405-0000_rename_t_a_to_b/down.sql", down}},
		"Prisma, after one from the future": {[]string{"m/20300101000000_t/migration.sql", create},
			[]string{"m/20300101000001_rename_t_a_to_b/migration.sql", up}},
		"bare numbers": {[]string{"migrations/9.sql", create}, []string{"migrations/10.sql", up}},
		"dashes":       {[]string{"migrations/01-t.sql", create}, []string{"migrations/02-rename-t-a-to-b.sql", up}},
		"Sqitch": {[]string{"db/deploy/t.sql", create, "db/sqitch.plan", "%project=p\nt"},
			[]string{"db/deploy/rename_t_a_to_b.sql", "BEGIN;\n\n" + up + "\nCOMMIT;\n", "db/revert/rename_t_a_to_b.sql", "BEGIN;\n\n" + down + "\nCOMMIT;\n",
				"db/sqitch.plan", "%project=p\nt\nrename_t_a_to_b 2027-03-01T03:04:05Z forge-lsp <forge-lsp@localhost>\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			session, files := analysis.NewSession(analysis.Plugins{sql.Plugin{}}), map[string]*analysis.Input{}
			for i := 0; i < len(c.files); i += 2 {
				files[c.files[i]] = &analysis.Input{Text: c.files[i+1]}
			}
			session.Apply(analysis.Changes{Disk: files})
			edits, err := session.Rename(c.files[0], int32(strings.Index(c.files[1], "a int")), "b", time.Date(2027, 3, 1, 3, 4, 5, 0, time.UTC))
			var got []string
			for _, edit := range edits {
				got = append(got, edit.Path, edit.Text())
			}
			if strings.Join(got, "\n") != strings.Join(c.want, "\n") {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}
