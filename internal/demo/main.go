// Command demo starts the language server on the example workspace, and prints
// what an editor would show. Usage: demo SERVER WORKSPACE
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"forge-lsp/internal/lspclient"
)

var tour = []struct{ title, command string }{
	{"Hover: a view's column goes back to a field of the sensor's payload", "hover sql/mart/availability.sql AS |share_free"},
	{"Go to definition: f.started_at, through a CTE, two stars and a view", "definition sql/mart/revenue.sql f.|started_at"},
	{"Hover: where does mart.revenue.total come from?", "hover sql/mart/revenue.sql AS |total"},
	{"References to raw.trip.fare_cents", "references sql/raw/tables.sql |fare_cents"},
	{"Call hierarchy: all that depends on the artifact Dock reading", "callers artifacts/dock-reading.schema.json |DockReading"},
	{"Diagnostics: a script wants to drop a column that is in use", "diagnostics"},
	{"", "edit sql/staging/trips.sql AS net_fare => AS net"},
	{"Diagnostics after renaming net_fare in an unsaved buffer", "diagnostics"},
}

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary, workspace string) (err error) {
	root, rootErr := filepath.Abs(workspace)
	home, homeErr := os.MkdirTemp("", "forge-lsp-demo")
	if err := errors.Join(rootErr, homeErr); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()

	server := exec.Command(binary, "serve")
	server.Env, server.Stderr = append(os.Environ(), "DATAFORGE_HOME="+home), os.Stderr
	plainText := lspclient.Object{"textDocument": lspclient.Object{"hover": lspclient.Object{"contentFormat": []string{"plaintext"}}}}
	client, err := lspclient.Start(server, root, lspclient.Object{"rootPath": root, "capabilities": plainText})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	for _, stop := range tour {
		shown, err := client.Run(stop.command)
		if err != nil {
			return err
		}
		if stop.title != "" {
			fmt.Printf("\n%s\n\n    %s\n", stop.title, strings.ReplaceAll(shown, "\n", "\n    "))
		}
	}
	return nil
}
