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

		// Variables.
		`DO $$ DECLARE p text := '«hunter2»'; t text := 'plain'; BEGIN EXECUTE format('ALTER ROLE app PASSWORD %L', p); RAISE NOTICE 'kept %', t; END $$;`,
		`DO $$ DECLARE p text; BEGIN P := '«hunter2»'; PERFORM dblink_connect('‹host=db password=›' || p); PERFORM f('kept'); END $$;`,
		`DO $$ DECLARE k text DEFAULT '«hunter2»'; BEGIN EXECUTE format('UPDATE t SET a = pgp_sym_encrypt(a, %L)', k); END $$;`,
		`DO $$ BEGIN a = '«hunter»'; IF x THEN b := a || $v$«2»$v$; END IF; SELECT 1, b || '«x»' INTO STRICT n, c; PERFORM crypt(c, s); END $$;`,
		`DO $$ BEGIN FOREACH p IN ARRAY ARRAY['«a1»', '«b2»'] LOOP NULL; PERFORM crypt(p, s); END LOOP; END $$;`,
		`DO $$ DECLARE q text := 'ALTER ROLE app PASSWORD %L'; p text := '«hunter2»'; BEGIN EXECUTE format(q, p); END $$;`,
		`CREATE FUNCTION f(p text DEFAULT '«hunter2»') RETURNS void AS $$ BEGIN PERFORM crypt(p, s); END $$;`,
		"\\set p '«hunter2»'\n\\set q 'kept'\nALTER ROLE app PASSWORD :'‹p›';",
		`DO $$ DECLARE t text := 'raw.events'; n text := format('%I.%I', a, b); q text; BEGIN q := 'SELECT token FROM ' || t || n; q := q || ' ORDER BY id'; EXECUTE q; END $$;`,
		`DO $$ BEGIN INSERT INTO log VALUES ('kept'); PERFORM token FROM log; END $$;`,
		`DO $$ DECLARE p text := 'kept'; BEGIN NULL; END $$; DO $$ BEGIN PERFORM crypt(p, s); END $$;`,
		`DO $$ DECLARE p text := '«hunter2»'; BEGIN PERFORM crypt(CASE WHEN x THEN p END, s); END $$;`,
		`SELECT json_object('‹password':'›«hunter2»');`,

		// Comments.
		`/* api_key = ‹"›«hunter2»‹"› */ SELECT 'kept';`,
		"/* a /* b */\n password = «hunter2, for now»\n kept\n the token is «abc»*/ SELECT 'kept';",
		`DO $$ BEGIN /* password = «hunter2» */ EXECUTE 'SELECT 1 /* secret = «abc» */ FROM t'; END $$;`,
		"-- password = «hunter2, token = abc»\nSELECT 1;",
		"SELECT '‹/data/*›' FROM t\nWHERE password = old_password; /* kept */",

		// Values in double quotes, or bare.
		`ALTER DATABASE d SET app.jwt_secret TO "«hunter 2»";`,
		`SET app.api_key = «hunter2»; SET LOCAL app.api_key TO «12345»; SET "app.db_pass" = "«a""b»"; SET api_key = «abc»;`,
		`DO $$ BEGIN EXECUTE 'SET app.api_key = «hunter2»'; EXECUTE format('SET app.api_key = %L', k); END $$;`,
		`SET app.api_key TO DEFAULT; SET search_path = raw; ALTER ROLE token_reader LOGIN PASSWORD NULL;`,
		`CREATE ROLE app LOGIN PASSWORD "«hunter;2»"; ALTER USER app PASSWORD «hunter2» VALID UNTIL x;`,
		`CREATE SERVER s FOREIGN DATA WRAPPER w OPTIONS (access_key "«abc»", region "kept", secret «hunter2»);`,
		"CREATE FUNCTION f() RETURNS int AS $$\nfrom db import connect\nconnect(password=\"«hunter2»\")\n$$ LANGUAGE plpython3u;",

		// Command lines.
		`COPY t FROM PROGRAM 'curl «-u admin:hunter2 https://example.invalid»' (FORMAT 'csv');`,
		`COPY t FROM PROGRAM 'mysql «-phunter2 -e ''select a from b''»';`,
		`COPY t TO PROGRAM $$redis-cli «-a hunter2»$$;`,
		"\\copy t from program 'tool «-x hunter2»'\n\\! tool «-x hunter2»\nSELECT 1;",
		`DO $$ DECLARE c text := '«tool -x hunter2»'; BEGIN EXECUTE format('COPY t FROM PROGRAM %L', c); END $$;`,
		`DO $$ DECLARE c text := 'mysql -p«hunter2» -e "select a from b"'; BEGIN EXECUTE 'COPY t FROM PROGRAM ' || quote_literal(c) || ' WHERE x'; END $$;`,

		// Columns.
		`SELECT 1 FROM a JOIN b ON a.token=b.token WHERE a.password = b.password AND a.secret = "b"."secret";`,
		`DO $$ BEGIN EXECUTE 'SELECT 1 FROM a, b WHERE a.password = b.password'; END $$; /* WHERE a.password = b.password */`,
		`UPDATE users SET password = new_password, token = "Token" WHERE secret = "Secret";`,
		`SELECT password "Password", 'raw.events' FROM program; CREATE TABLE t (token text, password "Hash");`,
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

func TestKey(t *testing.T) {
	for _, spelled := range []string{`my/key"😀`, `\u006d\u0079\/\u006Bey\"\ud83d\ude00`, `\\u006dy/key\\\"😀`} {
		if got := Key("a "+spelled+" b", `my/key"😀`); got != "a "+Mark+" b" {
			t.Errorf("%s gives %s", spelled, got)
		}
	}
}
