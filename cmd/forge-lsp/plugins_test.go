//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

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
	archives, _ := filepath.Glob(testdata + "/plugins/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no sessions found")
	}
	for _, name := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			must(t, err)
			root := t.TempDir()
			must(t, txtar.Write(archive, root))
			user := newUser(t, "**/*.py", examplePlugin)
			if _, err := os.Stat(filepath.Join(root, "plugin.py")); err == nil {
				user = newUser(t, "**/*.txt", filepath.Join(root, "plugin.py"))
			}
			client := user.serve(t, root, nil)
			defer func() { must(t, client.Close()) }()
			if archive.Comment = []byte(play(t, client, user.home, string(archive.Comment))); *update {
				write(t, name, string(txtar.Format(archive)))
			}
		})
	}
}
