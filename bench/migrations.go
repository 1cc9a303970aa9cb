package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"forge-lsp/internal/lspclient"
)

// timeMigrations times edits that change a table, in the first and the last of Lemmy's migrations that can.
func timeMigrations(root string) error {
	root, _ = filepath.Abs(root)
	files, _ := filepath.Glob(filepath.Join(root, "migrations", "2*", "up.sql"))
	if len(files) == 0 {
		return fmt.Errorf("%s holds no migrations", root)
	}
	result, err := timeCommand(5, *binary, "check", root)
	if err != nil {
		return err
	}
	row("cold `check` of Lemmy", "%s", result)
	server := exec.Command(*binary, "serve")
	server.Stderr = os.Stderr
	client, err := lspclient.Start(server, root, nil)
	if err != nil {
		return err
	}
	if err := awaitStore(); err != nil {
		return err
	}
	for _, edit := range []struct{ title, file, table string }{{"first", files[0], "user_"}, {"last", files[len(files)-1], "person"}} {
		path, _ := filepath.Rel(root, edit.file)
		original := client.Text(path).Content
		current := original
		err = errors.Join(err, latency("a new column in Lemmy's "+edit.title+" migration, to all diagnostics", 40, func(i int) error {
			previous := current
			current = fmt.Sprintf("%s\nALTER TABLE %s ADD COLUMN x%d int;", original, edit.table, i)
			if err := client.Replace(path, previous, current); err != nil {
				return err
			}
			_, err := client.Diagnostics(path)
			return err
		}))
	}
	return errors.Join(err, client.Close())
}
