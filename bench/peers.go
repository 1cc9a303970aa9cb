package main

import (
	_ "embed"
	"encoding/json/v2"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/internal/lspclient"
)

//go:embed sqlglot_lineage.py
var sqlglotScript string

// flowScopeCall takes the package's folder and a request, and counts the statements of the answer.
const flowScopeCall = `const [, folder, request] = process.argv, read = fs.readFileSync;
import(url.pathToFileURL(folder + "/wasm/flowscope_wasm.js")).then((engine) => {
  engine.initSync({ module: read(folder + "/wasm/flowscope_wasm_bg.wasm") });
  console.log("FlowScope %s, %d statements", engine.get_version(), JSON.parse(engine.analyze_sql_json(read(request, "utf8"))).statements.length);
});`

type object = lspclient.Object

// timePeers hands each peer every table's columns beforehand.
func timePeers(scratch string) error {
	workspace := filepath.Join(scratch, "workspace")
	if err := copyMIMIC(workspace, 10); err != nil {
		return err
	}
	ours, err := timeCommand(15, *binary, "export", workspace)
	if err != nil {
		return err
	}
	row("cold `export` of MIMIC×10", "%s", ours)
	var export analysis.Export
	if err := json.Unmarshal(ours.output, &export); err != nil {
		return err
	}
	input := filepath.Join(scratch, "input.json")
	compare := func(given any, program string, arguments ...string) error {
		encoded, err := json.Marshal(given)
		if err := errors.Join(err, os.WriteFile(input, encoded, 0o600)); err != nil {
			return err
		}
		theirs, err := timeCommand(3, program, append(arguments, input)...)
		if err == nil {
			row("the same by "+strings.TrimSpace(string(theirs.output)), "%s: %.0f times as long", theirs, float64(theirs.median)/float64(ours.median))
		}
		return err
	}
	if *python != "" {
		err = compare(sqlglotSchema(export), *python, "-c", sqlglotScript, workspace)
	}
	if *peers == "" {
		return err
	}
	modules, failure := filepath.Abs(*peers)
	request, unreadable := flowScopeRequest(export, workspace)
	if failure := errors.Join(failure, unreadable); failure != nil {
		return failure
	}
	return errors.Join(err,
		compare(request, "node", "-e", flowScopeCall, filepath.Join(modules, "@pondpilot", "flowscope-core")),
		timeSquawk(filepath.Join(modules, ".bin", "squawk"), workspace))
}

func sqlglotSchema(export analysis.Export) map[string]map[string]object {
	schemas := map[string]map[string]object{}
	for _, asset := range export.Assets {
		schema, table, _ := strings.Cut(asset.Name, ".")
		if schemas[schema] == nil {
			schemas[schema] = map[string]object{}
		}
		schemas[schema][table] = object{}
		for _, column := range asset.Columns {
			schemas[schema][table][column.Name] = "unknown"
		}
	}
	return schemas
}

func flowScopeRequest(export analysis.Export, workspace string) (object, error) {
	var tables, files []object
	for _, asset := range export.Assets {
		var columns []object
		for _, column := range asset.Columns {
			columns = append(columns, object{"name": column.Name})
		}
		schema, table, _ := strings.Cut(asset.Name, ".")
		tables = append(tables, object{"schema": schema, "name": table, "columns": columns})
	}
	names, _ := filepath.Glob(filepath.Join(workspace, "*", "*.sql"))
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if filepath.Base(name) != "create.sql" {
			files = append(files, object{"name": name, "content": string(data)})
		}
	}
	return object{"sql": "", "dialect": "postgres", "files": files, "schema": object{"tables": tables}}, nil
}

// timeSquawk asks about the same names as timeEditor does. Squawk resolves within one file, which has to be open.
func timeSquawk(program, root string) error {
	root, _ = filepath.Abs(root)
	client, err := lspclient.Start(exec.Command(program, "server"), root, nil)
	if err != nil {
		return err
	}
	cursors, opened := randomCursors(client, samples), map[string]object{}
	for _, cursor := range cursors {
		opened[client.Path(cursor["textDocument"].(object)["uri"].(string))] = cursor
	}
	for path := range opened {
		err = errors.Join(err, client.Open(path, client.Text(path).Content), client.Call("textDocument/hover", opened[path], nil))
	}
	for _, method := range []string{"hover", "definition"} {
		err = errors.Join(err, latency("Squawk on a lone file: "+method, samples, func(i int) error {
			return client.Call("textDocument/"+method, cursors[i], nil)
		}))
	}
	return errors.Join(err, client.Close())
}
