//go:build unix

package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"forge-lsp/analysis"
	"forge-lsp/graph"
	"forge-lsp/internal/lspclient"
	"forge-lsp/internal/rig"
)

var corpus = flag.String("corpus", "", "a folder of artifacts to push and pull, in place of the test's own")

func runSQL(t *testing.T, dsn, sql string) (rows string, err error) {
	connection, err := pgx.Connect(t.Context(), dsn)
	if err != nil {
		return "", err
	}
	defer func() { _ = connection.Close(t.Context()) }()
	results, err := connection.PgConn().Exec(t.Context(), sql).ReadAll()
	for _, result := range results {
		for _, row := range result.Rows {
			rows += strings.Trim(fmt.Sprintf("%s", row), "[]") + "\n"
		}
	}
	return rows, err
}

// TestRegistry runs the scripts in testdata/registry. Each has an empty database at $DSN, in which "sql FILE-OR-TEXT" runs.
func TestRegistry(t *testing.T) {
	server, params := rig.StartPostgres(t), scripts(t, "registry")
	shared := params.Setup
	params.Setup = func(env *testscript.Env) error {
		dsn, err := server.NewDatabase()
		if err != nil {
			return err
		}
		env.Setenv("DSN", dsn)
		env.Setenv("FORGE_LSP_SETTINGS", filepath.Join(env.WorkDir, "settings.toml"))
		return shared(env)
	}
	params.Cmds["sql"] = func(ts *testscript.TestScript, _ bool, arguments []string) {
		sql := arguments[0]
		if strings.HasSuffix(sql, ".sql") {
			sql = ts.ReadFile(sql)
		}
		rows, err := runSQL(t, ts.Getenv("DSN"), sql)
		ts.Check(err)
		_, _ = fmt.Fprint(ts.Stdout(), rows)
	}
	// expand FILE fills in the variables in a file.
	params.Cmds["expand"] = func(ts *testscript.TestScript, _ bool, arguments []string) {
		ts.Check(os.WriteFile(ts.MkAbs(arguments[0]), []byte(os.Expand(ts.ReadFile(arguments[0]), ts.Getenv)), 0o600))
	}
	testscript.Run(t, params)
}

func runIn(t *testing.T, folder string, arguments ...string) string {
	t.Helper()
	cmd := command(t.TempDir(), arguments...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", arguments, err, out)
	}
	return string(out)
}

func unpack(t *testing.T, archive string) string {
	t.Helper()
	parsed, err := txtar.ParseFile(filepath.Join(testdata, archive))
	must(t, err)
	folder := t.TempDir()
	must(t, txtar.Write(parsed, folder))
	return folder
}

func TestPullingWhatWasPushedGivesTheSameGraph(t *testing.T) {
	t.Parallel()
	dsn, pushed, pulled := "--dsn="+rig.Postgres(t), *corpus, t.TempDir()
	if pushed == "" {
		pushed = unpack(t, "forms.txtar")
		must(t, os.CopyFS(pushed, os.DirFS(testdata+"/example/artifacts")))
	}
	runIn(t, pushed, "registry", "init", dsn)
	runIn(t, pushed, "registry", "push", "--allow-passwords", dsn)
	runIn(t, pulled, "registry", "pull", dsn)
	for _, folder := range []string{pushed, pulled} {
		if said := runIn(t, folder, "registry", "push", dsn); !strings.HasPrefix(said, "wrote 0 artifacts") {
			t.Errorf("a second push:\n%s", said)
		}
	}
	authored := map[string]bool{}
	before, after := graphOf(t, pushed, authored, true), graphOf(t, pulled, authored, false)
	if t.Logf("%d lines of graph", len(before)); len(before) < 50 || !slices.Equal(before, after) {
		t.Errorf("only pushed:\n%s\nonly pulled:\n%s", without(before, after), without(after, before))
	}
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

// graphOf lists artifacts, edges, fields and lineage. An artifact goes by its title unless its URN is among the authored.
func graphOf(t *testing.T, folder string, authored map[string]bool, original bool) (lines []string) {
	w, err := loadAlone(t.Context(), []string{folder}, false)
	must(t, err)
	export, labels := w.Export(), map[string]string{}
	for _, asset := range export.Assets {
		if _, isURN := graph.ParseURN(asset.Name); original && isURN || asset.Kind == "table" {
			authored[asset.Name] = true
		}
		if labels[asset.Name] = asset.Name; !authored[asset.Name] {
			labels[asset.Name] = string(asset.Kind) + " " + asset.Title
		}
	}
	for _, asset := range export.Assets {
		lines = append(lines, fmt.Sprint(labels[asset.Name], " ", asset.Version, " ", asset.Title))
		for _, column := range asset.Columns {
			lines = append(lines, fmt.Sprint(labels[asset.Name], "#", column.Name, " ", column.Type, column.Unresolved))
			for _, input := range column.Inputs {
				lines = append(lines, fmt.Sprint(labels[asset.Name], "#", column.Name, " <- ", labels[input.Asset], " ", *cmp.Or(input.Column, new("")), " ", input.Role))
			}
		}
	}
	for _, entity := range slices.DeleteFunc(w.Entities(), func(e *analysis.Entity) bool { return !e.Defined() }) {
		step := entity.Definition.Step()
		for _, edge := range step.Edges {
			to := edge.To
			if edge.Resolved {
				target := w.Entity(step.Symbols[edge.Target].ID.Asset)
				to = labels[target.Name.String()] + " " + target.Version
			}
			lines = append(lines, fmt.Sprint(labels[entity.Name.String()], " ", entity.Version, " ", edge.Type, " ", edge.Name, " -> ", to))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

const (
	theirs = "urn:core:t:o:element:d:Theirs"
	ours   = "urn:core:t:o:element:d:Ours"
)

// connectedEditor serves a workspace with one Element that uses another repository's, and one that a third uses.
func connectedEditor(t *testing.T, dsn, settings string) *lspclient.Client {
	other, root, home := t.TempDir(), t.TempDir(), t.TempDir()
	write(t, filepath.Join(other, "theirs.json"), `{"$id": "`+theirs+`:1.0.0", "title": "Theirs", "properties": {"x": {"type": "string"}}}`)
	write(t, filepath.Join(other, "user.json"), `{"$id": "urn:core:t:o:element:d:User", "title": "User", "properties": {"o": {"$ref": "`+ours+`"}}}`)
	write(t, filepath.Join(root, "ours.json"), `{"$id": "`+ours+`:1.0.0", "properties": {"t": {"$ref": "`+theirs+`"}}}`)
	write(t, filepath.Join(root, "free.json"), `{"$id": "urn:core:t:o:element:d:Free:1.0.0", "type": "object"}`)
	write(t, filepath.Join(root, "q.sql"), "SELECT added FROM live;")
	runIn(t, other, "registry", "init", "--dsn", dsn)
	runIn(t, other, "registry", "push", "--dsn", dsn)
	write(t, filepath.Join(home, "settings.toml"), fmt.Sprintf("[[workspace]]\nroot = %q\nregistry = %q\n%s", root, dsn, settings))
	server := command(home, "serve")
	server.Env = append(server.Env, "FORGE_LSP_SETTINGS="+filepath.Join(home, "settings.toml"))
	client, err := lspclient.Start(server, root, nil)
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

// holding waits until what a command shows holds some text.
func holding(t *testing.T, client *lspclient.Client, command, want string) {
	t.Helper()
	expect(t, want, func() string {
		shown := shows(t, client, command)()
		if want != "" && strings.Contains(shown, want) {
			return want
		}
		return shown
	})
}

func TestTheEditorOutlivesItsDatabase(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t)
	dsn, err := server.NewDatabase()
	must(t, err)
	sql := func(text string) string {
		rows, err := runSQL(t, dsn, text)
		must(t, err)
		return rows
	}
	sql("CREATE TABLE live (id int)")
	client := connectedEditor(t, dsn, fmt.Sprintf("catalog = %q", dsn))
	const definition, plan = `definition ours.json "$ref": "|urn`, `request free.json "$id": "|urn => forge/deletePlan`
	holding(t, client, definition, `"$id": "«`+theirs)
	holding(t, client, "willDelete ours.json", `element "User" in the registry`)
	holding(t, client, plan, `"verdict":"safe"`)
	holding(t, client, "diagnostics", `column "added" does not exist`)
	sql("ALTER TABLE live ADD added int")
	holding(t, client, "diagnostics", "")

	copied, _, _ := strings.Cut(shows(t, client, definition)(), ":")
	if info, err := os.Stat(filepath.Join(client.Root, copied)); err != nil || info.Mode().Perm() != 0o400 {
		t.Errorf("the copy is %v, %v", info, err)
	}

	// A session that hangs is worse than one that ends.
	for line := range strings.Lines(sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'forge-lsp'")) {
		var pid int
		_, err := fmt.Sscan(line, &pid)
		must(t, err)
		must(t, syscall.Kill(pid, syscall.SIGSTOP))
		defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
		holding(t, client, "diagnostics", "does not answer")
		holding(t, client, definition, `"$id": "«`+theirs)
		must(t, syscall.Kill(pid, syscall.SIGCONT))
		break
	}

	server.Stop()
	holding(t, client, "diagnostics", "the registry's last known state is in use, and is stale: cannot connect")
	holding(t, client, plan, `"verdict":"unknown"`)
	holding(t, client, definition, `"$id": "«`+theirs)
	shows(t, client, "edit q.sql added => added, id")()
	holding(t, client, "definition q.sql added, |id", "«id» integer")

	server.Start()
	holding(t, client, plan, `"verdict":"safe"`)
	holding(t, client, "diagnostics", "")
	if rows := sql("SELECT count(*) FROM model_forge.artifact"); rows != "2\n" {
		t.Errorf("the server only reads, but the registry has %s artifacts", rows)
	}
}

func TestPublishingOnSave(t *testing.T) {
	t.Parallel()
	dsn := rig.Postgres(t)
	client := connectedEditor(t, dsn, "publish_on_save = true")
	told := func(want string) {
		t.Helper()
		expect(t, "true", func() string { return fmt.Sprint(strings.Contains(strings.Join(client.Notices(), "\n"), want)) })
	}
	shows(t, client, "save ours.json")()
	told("Published " + ours + ":1.0.0")
	shows(t, client, `edit ours.json "t" => "u"`)()
	shows(t, client, "save ours.json")()
	told("bump the version")
	rows, err := runSQL(t, dsn, "SELECT count(*), count(target_artifact_id) FROM model_forge.artifact_reference")
	if must(t, err); rows != "2 2\n" {
		t.Errorf("edges, and those with a target: %s", rows)
	}
}
