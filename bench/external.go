package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"forge-lsp/internal/lspclient"
)

const (
	pythonFiles   = 2000
	pythonQueries = 10 // in each file
	pythonTables  = 200
	// pythonPlugin is relative to the project's root, where the benchmarks are run.
	pythonPlugin = "examples/python/sql_in_python.py"
)

const pythonFunction = `

def find_%[1]d(cur, owner, recent):
    query = "SELECT id, total FROM table_%[2]d WHERE owner_id = %%s"
    if recent:
        query += " AND made_at > now() - interval '%[1]d days'"
    cur.execute(query, (owner,))
    return [row for row in cur if row[1] is not None]
`

func writePythonProject(root string) error {
	if err := os.MkdirAll(filepath.Join(root, "app"), 0o700); err != nil {
		return err
	}
	var schema strings.Builder
	for n := range pythonTables {
		fmt.Fprintf(&schema, "CREATE TABLE table_%d (id int, owner_id int, total numeric, made_at date);\n", n)
	}
	err := os.WriteFile(filepath.Join(root, "schema.sql"), []byte(schema.String()), 0o600)
	for file := range pythonFiles {
		module := "import psycopg\n"
		for n := range pythonQueries {
			module += fmt.Sprintf(pythonFunction, file*pythonQueries+n, (file+n)%pythonTables)
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(root, "app", fmt.Sprintf("module_%d.py", file)), []byte(module), 0o600))
	}
	return err
}

// timeExternal times the Python plugin, on files that hold nothing but queries.
func timeExternal(scratch string) error {
	root, err := filepath.Abs(filepath.Join(scratch, "project"))
	script, scriptErr := filepath.Abs(pythonPlugin)
	if err := errors.Join(err, scriptErr, writePythonProject(root)); err != nil {
		return err
	}
	settings := filepath.Join(filepath.Dir(root), "settings.toml")
	entry := fmt.Sprintf("[[plugin]]\nname = 'python'\ncommand = ['python3', '-B', %q]\nfiles = ['**/*.py']\n", script)
	if err := errors.Join(os.WriteFile(settings, []byte(entry), 0o600), os.Setenv("FORGE_LSP_SETTINGS", settings)); err != nil {
		return err
	}
	const name = "2,000 Python files with 20,000 queries"
	for _, measure := range []struct {
		title, command string
		runs           int
	}{
		{"cold `check` of " + name, "check", 3},
		{"first `index` of them", "index", 1},
		{"`check` of them with a warm `parse_cache`", "check", 3},
	} {
		result, err := timeCommand(measure.runs, *binary, measure.command, root)
		if err != nil {
			return err
		}
		// A plugin that is switched off would be very quick.
		if measure.command == "check" && !strings.HasPrefix(string(result.output), "0 errors, 0 warnings") {
			return fmt.Errorf("the plugin has not read its files: %.500s", result.output)
		}
		row(measure.title, "%s", result)
	}
	server, _ := launched(*binary, "serve")
	client, err := lspclient.Start(server, root, nil)
	if err != nil {
		return err
	}
	if _, err = client.Diagnostics("."); err == nil {
		err = timeTyping(client, "keystroke to diagnostics, in a query of one of them", "app/module_0.py", "SELECT id,")
	}
	return errors.Join(err, client.Close())
}
