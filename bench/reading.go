package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"forge-lsp/internal/lspclient"
)

const dumpTables = 2000

// timeReading times the requests that help to read a file. Each cursor is used once, and a range is the 60 lines from it.
func timeReading(client *lspclient.Client, name string, cursors []lspclient.Object) (err error) {
	var answer jsontext.Value // left undecoded, since that is the editor's time
	for _, method := range []string{"documentSymbol", "documentHighlight", "semanticTokens/full", "semanticTokens/range", "inlayHint", "codeLens"} {
		err = errors.Join(err, latency(name+": "+method, len(cursors), func(i int) error {
			start := cursors[i]["position"].(lspclient.Position)
			cursors[i]["range"] = lspclient.Range{Start: start, End: lspclient.Position{Line: start.Line + 60}}
			return client.Call("textDocument/"+method, cursors[i], &answer)
		}))
	}
	var lenses []jsontext.Value
	for i := 0; i < len(cursors) && len(lenses) < samples; i++ {
		var more []jsontext.Value
		err, lenses = errors.Join(err, client.Call("textDocument/codeLens", cursors[i], &more)), append(lenses, more...)
	}
	queries := []string{"", "s", "st", "stay", "stay_id", "icustays", "hrmax", "m77_icu.icu", "sofa.resp", "t1999", "zzz"}
	return errors.Join(err,
		latency(name+": codeLens/resolve", min(len(lenses), samples), func(i int) error { return client.Call("codeLens/resolve", lenses[i], &answer) }),
		latency(name+": workspace/symbol", 20*len(queries), func(i int) error {
			return client.Call("workspace/symbol", lspclient.Object{"query": queries[i%len(queries)]}, &answer)
		}))
}

// dump returns tables with their keys, views and rows, as pg_dump --inserts would write them.
func dump() string {
	var text strings.Builder
	for n := range dumpTables {
		fmt.Fprintf(&text, "CREATE TABLE t%d (\n  row_id int,\n  parent_id int,\n  full_name text,\n  made_at date\n);\n", n)
		fmt.Fprintf(&text, "ALTER TABLE t%d ADD PRIMARY KEY (row_id), ADD FOREIGN KEY (parent_id) REFERENCES t%d;\n", n, n/10)
		fmt.Fprintf(&text, "CREATE VIEW v%d AS SELECT * FROM t%d WHERE made_at IS NULL;\n", n, n)
		for row := range 25 {
			fmt.Fprintf(&text, "INSERT INTO t%d VALUES (%d, 1, 'Zoë', NULL);\n", n, row)
		}
	}
	return text.String()
}

// timeDump times a workspace that is one large file.
func timeDump(root string) error {
	content := dump()
	if err := errors.Join(os.MkdirAll(filepath.Join(root, "db"), 0o700), os.WriteFile(filepath.Join(root, "db", "dump.sql"), []byte(content), 0o600)); err != nil {
		return err
	}
	server := exec.Command(*binary, "serve")
	server.Stderr = os.Stderr
	client, err := lspclient.Start(server, root, lspclient.Object{"rootPath": root, "capabilities": lspclient.Object{
		"textDocument": lspclient.Object{"documentSymbol": lspclient.Object{"hierarchicalDocumentSymbolSupport": true}},
	}})
	if err != nil {
		return err
	}
	if _, err := client.Diagnostics("."); err != nil {
		return err
	}
	name := fmt.Sprintf("a dump of %d lines", strings.Count(content, "\n"))
	return errors.Join(timeReading(client, name, randomCursors(client, 30)), client.Close())
}
