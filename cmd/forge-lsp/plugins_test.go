//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"forge-lsp/internal/lspclient"
	"forge-lsp/internal/rig"
)

// userOf is a user whose settings name one plugin.
type userOf struct{ home, settings string }

func newUser(t *testing.T, files, script string, more ...string) userOf {
	t.Helper()
	script, err := filepath.Abs(script)
	must(t, err)
	user := userOf{t.TempDir(), filepath.Join(t.TempDir(), "settings.toml")}
	write(t, user.settings, fmt.Sprintf("[[plugin]]\nname = 'tested'\ncommand = [%q, '-B', %q]\nfiles = [%q]\n%s", rig.Program(t, "python3"), script, files, strings.Join(more, "\n")))
	return user
}

const examplePlugin = "../../examples/python/sql_in_python.py"

func (u userOf) serve(t *testing.T, root string, params object) *lspclient.Client {
	t.Helper()
	server := command(u.home, "serve")
	server.Env = append(server.Env, "FORGE_LSP_SETTINGS="+u.settings)
	client, err := lspclient.Start(server, root, params)
	must(t, err)
	return client
}

// TestPluginSessions is TestSessions for testdata/plugins. An archive's plugin.py reads its *.txt files; without one, the example reads its Python.
func TestPluginSessions(t *testing.T) {
	playSessions(t, "plugins", func(t *testing.T, root, home string) *lspclient.Client {
		user := newUser(t, "**/*.py", examplePlugin)
		if _, err := os.Stat(filepath.Join(root, "plugin.py")); err == nil {
			user = newUser(t, "**/*.txt", filepath.Join(root, "plugin.py"))
		}
		user.home = home
		return user.serve(t, root, nil)
	})
}

func TestClientIsAskedOnceForEachKindOfFile(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	user := newUser(t, "**/*.py", examplePlugin, "[[plugin]]", "name = 'other'", "command = ['none']",
		"files = ['app/**', 'app/*.py', '*.{py,rb,sql}', 'ci/Rakefile', '*.toml']")
	client := user.serve(t, root, object{
		"rootUri": "file://" + root, "capabilities": object{"textDocument": object{"synchronization": object{"dynamicRegistration": true}}},
	})
	defer func() { must(t, client.Close()) }()
	expect(t, "**/*.py **/*.rb **/Rakefile", func() string {
		var patterns []string
		for _, match := range regexp.MustCompile(`"didChange ([^"]*)"`).FindAllStringSubmatch(strings.Join(client.Notices(), "\n"), -1) {
			patterns = append(patterns, match[1])
		}
		slices.Sort(patterns)
		return strings.Join(patterns, " ")
	})
}

func TestServerOutlastsAPluginThatHangs(t *testing.T) {
	t.Parallel()
	root, script := t.TempDir(), filepath.Join(t.TempDir(), "plugin.py")
	write(t, script, "import time\ntime.sleep(600)\n")
	write(t, filepath.Join(root, "t.sql"), "CREATE TABLE t (spare int);")
	write(t, filepath.Join(root, "a.txt"), "text")
	client := newUser(t, "*.txt", script, "timeout = 0.2").serve(t, root, nil)
	defer func() { must(t, client.Close()) }()
	must(t, client.Replace("a.txt", "text", "more text"))
	if hover := shows(t, client, "hover t.sql |spare")(); !strings.Contains(hover, "**May also be used at** [a.txt:1]") {
		t.Error(hover)
	}
	if notices := strings.Join(client.Notices(), "\n"); strings.Count(notices, "is switched off") != 1 {
		t.Error(notices)
	}
}

func TestModelIsNotOfferedForAPluginsFile(t *testing.T) {
	a := newAssisted(t)
	a.addProfile()
	write(t, filepath.Join(a.root, "a.py"), "def run(cur, query):\n    cur.execute(query)\n")
	user := newUser(t, "**/*.py", examplePlugin)
	user.home = a.home
	client := user.serve(t, a.root, nil)
	defer func() { must(t, client.Close()) }()
	if diagnostics := shows(t, client, "diagnostics")(); !strings.Contains(diagnostics, "execute(«query»)\n  hint dynamic-sql") {
		t.Error(diagnostics)
	}
	a.does(client, "fixes a.py execute(|query", "")
	a.does(client, "fixes load.sql |EXECUTE", ignoreFix+"\nAsk local what this SQL reads and writes")
}
