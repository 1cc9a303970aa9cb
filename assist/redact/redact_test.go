package redact

import (
	"strings"
	"testing"

	"forge-lsp/analysis/facts"
)

// In each case, what is between « and » must be hidden, and nothing else. ‹ and › mark what may be.
func TestSecrets(t *testing.T) {
	for _, marked := range []string{
		`CREATE ROLE app PASSWORD '«correct horse»';`,
		`ALTER ROLE app PASSWORD '«raw.events»';`,
		`ALTER ROLE app PASSWORD '«select a good one»';`,
		"ALTER ROLE app PASSWORD\n  E'«a''b»';",
		`ALTER ROLE app PASSWORD $x$«hunter2»$x$;`,
		`CREATE USER MAPPING FOR u SERVER s OPTIONS (user '‹u1›', password '«hunter2»');`,
		`SELECT dblink_connect('‹host=db password=›«hunter2»');`,
		`SELECT connect('postgresql://app:«p@ss/w0rd»@db/x');`,
		`SELECT set_config('‹app.secret›', '«hunter2»', false);`,
		`SELECT pgp_sym_encrypt(note, '«hunter2»') FROM t;`,
		`INSERT INTO users (name, password_hash) VALUES ('‹ann›', '«hunter2»');`,
		`DO $$ DECLARE api_key CONSTANT text := '«hunter2»'; t text := 'plain'; BEGIN NULL; END $$;`,
		`DO $$ BEGIN EXECUTE format('ALTER ROLE %I PASSWORD %L', r, '«hunter2»'); EXECUTE 'SELECT ' || 'x'; END $$;`,
		`DO $$ BEGIN EXECUTE format($q$ALTER ROLE %I PASSWORD %L$q$, r, '«hunter2»'); END $$;`,
		`DO $$ BEGIN EXECUTE 'ALTER ROLE ' || r || '‹ PASSWORD ›''«hunter2»'''; END $$;`,
		`DO $$ BEGIN EXECUTE format('INSERT INTO b SELECT token FROM %s WHERE k = ''«v»''', 'raw.events'); END $$;`,
		`DO $$ BEGIN EXECUTE 'INSERT INTO b SELECT token FROM a WHERE token = ' || quote_literal(t) || ' AND x'; END $$;`,
		`SELECT '‹{"client_secret": "›«hunter2»‹"}›';`,
		`SELECT f('Bearer «abcdef123456»');`,
		`SELECT '«sk-` + strings.Repeat("a1", 12) + `»', '«AKIA` + strings.Repeat("A", 16) + `»';`,
		"SELECT '‹-----BEGIN PRIVATE KEY-----›«\nMIIE\nvQIB\n»‹-----END PRIVATE KEY-----›';",
		"-- the staging password is «hunter2, for now»\nSELECT 'kept';",
		"/* password: «hunter2» */ SELECT 'kept';",
		"\\set db_pass «hunter2»\nSELECT 1;",
		"COPY users FROM stdin;«\nann\tit's hunter2»\n\\.\nSELECT 'kept';",
		`SELECT 'x«the-profiles-own»x';`,
		`SELECT 'kept', task_key FROM t WHERE kind = 'plain';`,
		`SELECT password, token FROM users WHERE password = old_password;`,
	} {
		var (
			sql  strings.Builder
			want []byte // for each byte: h is hidden, k kept and ? either
		)
		mode := byte('k')
		for _, r := range marked {
			if next, isMark := map[rune]byte{'«': 'h', '‹': '?', '»': 'k', '›': 'k'}[r]; isMark {
				mode = next
			} else {
				sql.WriteRune(r)
				want = append(want, mode)
			}
		}
		got := []byte(strings.Repeat("k", sql.Len()))
		for _, span := range Secrets(sql.String(), facts.Span{End: int32(sql.Len())}, "the-profiles-own", func(name string) bool { return name == "raw.events" }) {
			copy(got[span.Start:span.End], strings.Repeat("h", sql.Len()))
		}
		for i := range got {
			if want[i] != '?' && got[i] != want[i] {
				t.Errorf("%s\n%s\n%s", marked, sql.String(), got)
				break
			}
		}
	}
}
