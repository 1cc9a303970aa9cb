//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"forge-lsp/internal/lspclient"
	"forge-lsp/internal/rig"
)

type object = lspclient.Object

func TestNeovim(t *testing.T) {
	t.Parallel()
	nvim, root, home, bin := rig.Program(t, "nvim"), t.TempDir(), t.TempDir(), t.TempDir()
	if exec.Command(nvim, "--clean", "--headless", "-c", `if has("nvim-0.11") | quit | else | cquit | endif`).Run() != nil {
		rig.Unavailable(t, "nvim is older than 0.11")
	}
	if out, err := exec.Command("go", "build", "-o", bin, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	must(t, os.CopyFS(root, os.DirFS(testdata+"/example")))
	must(t, os.Mkdir(filepath.Join(root, ".git"), 0o700))

	// The plugin is loaded by the lines that users are told to paste.
	project, err := filepath.Abs("../..")
	must(t, err)
	guide, err := os.ReadFile(filepath.Join(project, "docs", "neovim.md"))
	must(t, err)
	_, rest, _ := strings.Cut(string(guide), "```lua\n")
	configuration, _, _ := strings.Cut(rest, "```")
	write(t, filepath.Join(bin, "init.lua"), strings.Replace(configuration, "/path/to/forge-lsp", project, 1))

	settings := filepath.Join(bin, "settings.toml")
	write(t, settings, fmt.Sprintf("[[plugin]]\nname = 'python'\ncommand = [%q, '-B', %q]\nfiles = ['app/**/*.py']\n",
		rig.Program(t, "python3"), filepath.Join(project, "examples", "python", "sql_in_python.py")))

	script := filepath.Join(project, "testdata", "neovim.lua")
	editor := exec.Command(nvim, "--clean", "--headless", "-u", filepath.Join(bin, "init.lua"), "-l", script)
	editor.Dir = root
	editor.Env = append(os.Environ(), "DATAFORGE_HOME="+home, "FORGE_LSP_SETTINGS="+settings, "XDG_STATE_HOME="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	if out, err := editor.CombinedOutput(); err != nil || !strings.Contains(string(out), "all steps passed") {
		t.Fatalf("%v\n%s", err, out)
	}
	expect(t, "expression\nround(t.fare_cents, -2)", func() string {
		return query(home, `SELECT expression FROM column_derivations JOIN column_references ON column_id = target_column_id
			WHERE table_name = 'staging.trips' AND column_name = 'rounded'`)
	})
}

func TestShutdownFinishesTheLastSave(t *testing.T) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(root, "a.sql"), "CREATE TABLE old (a int);")
	client := serve(t, root, home, nil)
	for _, command := range []string{"diagnostics", "edit a.sql old => new", "save a.sql"} {
		shows(t, client, command)()
	}
	must(t, client.Close())
	if got := query(home, "SELECT name FROM assets"); got != "name\nnew" {
		t.Errorf("the store has:\n%s", got)
	}
}

func TestFoldersAndLoneFiles(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	for name, content := range map[string]string{
		"ä b/t.sql": "CREATE TABLE t (one int);", "ä b/q.sql": "SELECT two FROM t;",
		"two/t.sql": "CREATE TABLE t (two int);", "two/q.sql": "SELECT one FROM t;",
	} {
		write(t, filepath.Join(root, name), content)
	}
	folder := func(name string) []object {
		return []object{{"uri": (&lspclient.Client{Root: root}).URI(name), "name": name}}
	}
	client := serve(t, root, t.TempDir(), object{"workspaceFolders": folder("ä b"), "capabilities": object{"window": object{"workDoneProgress": true}}})
	defer func() { must(t, client.Close()) }()
	problems := func() string {
		published, err := client.Diagnostics("ä b/q.sql")
		must(t, err)
		var found []string
		for _, name := range []string{"ä b/q.sql", "two/q.sql"} {
			for _, d := range published[client.URI(name)] {
				found = append(found, name+" "+d.Code)
			}
		}
		return strings.Join(found, ", ")
	}
	change := func(kind, name string) {
		must(t, client.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{kind: folder(name)}}))
	}

	must(t, client.Open("two/q.sql", "SELECT one FROM t;"))
	expect(t, "ä b/q.sql unresolved-column, two/q.sql unresolved-relation", problems)
	change("added", "two")
	expect(t, "ä b/q.sql unresolved-column, two/q.sql unresolved-column", problems)
	change("removed", "ä b")
	expect(t, "two/q.sql unresolved-column", problems)
	change("removed", "two")
	expect(t, "two/q.sql unresolved-relation", problems)
	must(t, client.Discard("two/q.sql"))
	expect(t, "", problems)

	expect(t, "2 2", func() string {
		notices := strings.Join(client.Notices(), "\n")
		return fmt.Sprint(strings.Count(notices, `"kind":"begin"`), strings.Count(notices, `"kind":"end"`))
	})
}
