// Command bench times the built binary, and sqlglot beside it, on public and
// generated workspaces. docs/performance.md explains the rows.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"forge-lsp/analysis"
	"forge-lsp/internal/shapes"
)

//go:embed sqlglot_lineage.py
var sqlglotScript string

var (
	binary     = flag.String("binary", "bin/forge-lsp", "the forge-lsp to time")
	mimic      = flag.String("mimic", "", "the mimic-iv folder of MIT-LCP/mimic-code")
	lemmy      = flag.String("lemmy", "", "a checkout of LemmyNet/lemmy")
	job        = flag.String("job", "", "a checkout of gregrahn/join-order-benchmark")
	only       = flag.String("only", "", "run only the parts whose names match this regular expression")
	everything = flag.Bool("all", false, "list every command and request on a shape, and not only the slowest")
	dsn        = flag.String("dsn", "", "an empty PostgreSQL database, to time a registry in")
	python     = flag.String("python", "python3", "a Python that has sqlglot; empty leaves sqlglot out")
	copies     = flag.Int("copies", 150, "the size of the large workspace")
	keep       = flag.String("keep", "", "build the workspaces in this folder, and leave them there")
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == launchWord {
		launch(os.Args[2], os.Args[3:])
		return
	}
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if *binary, err = filepath.Abs(*binary); err != nil {
		return err
	}
	scratch := *keep
	if scratch == "" {
		if scratch, err = os.MkdirTemp("", "forge-lsp-bench"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	fmt.Println("| Measure | Result |\n|---|---|")
	for _, p := range parts() {
		if !p.possible || !chosen.MatchString(p.name) {
			continue
		}
		folder := filepath.Join(scratch, p.name)
		if err := errors.Join(os.RemoveAll(folder+"-home"), os.Setenv("DATAFORGE_HOME", folder+"-home"), os.Setenv("FORGE_LSP_SETTINGS", os.DevNull)); err != nil {
			return err
		}
		if failure := p.time(folder); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
		}
	}
	return err
}

type part struct {
	name     string
	possible bool
	// time is given a folder to build its workspaces in.
	time func(folder string) error
}

func parts() []part {
	all := []part{
		{"mimic", *mimic != "", timeMIMIC},
		{"store", *mimic != "", timeStore},
		{"lemmy", *lemmy != "", func(string) error { return timeMigrations(*lemmy) }},
		{"job", *job != "", func(string) error { return scoreCompletion(*job) }},
		{"registry", *dsn != "", func(folder string) error { return timeRegistry(*dsn, folder) }},
		{"artifacts", true, timeArtifacts},
		{"external", true, timeExternal},
	}
	for _, shape := range slices.Concat(shapes.SQL, shapes.Artifacts) {
		all = append(all, part{"shape-" + shape.Name, true, func(folder string) error { return sweep(shape, folder) }})
	}
	return all
}

func timeMIMIC(scratch string) error {
	small, large := filepath.Join(scratch, "small"), filepath.Join(scratch, "large")
	if err := errors.Join(copyMIMIC(small, 10), copyMIMIC(large, *copies)); err != nil {
		return err
	}
	if err := compareExport(small, scratch); err != nil {
		return err
	}
	name := fmt.Sprintf("MIMIC×%d", *copies)
	for _, measure := range []struct {
		title     string
		runs      int
		arguments []string
	}{
		{"`check` of one MIMIC-IV", 9, []string{"check", filepath.Join(small, "copy0")}},
		{"cold `check` of " + name, 3, []string{"check", large}},
		{"cold `export` of " + name, 3, []string{"export", large}},
		{"first `index` of " + name, 1, []string{"index", large}},
		{"`check` of " + name + " with a warm `parse_cache`", 3, []string{"check", large}},
	} {
		result, err := timeCommand(measure.runs, *binary, measure.arguments...)
		if err != nil {
			return err
		}
		row(measure.title, "%s", result)
	}
	if err := timeResave(name, large); err != nil {
		return err
	}
	return errors.Join(timeEditor(name, large), timeCompletion(large))
}

func timeResave(name, root string) error {
	file := filepath.Join(root, "copy0", "sofa.sql")
	data, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, append(data, "\n-- edited\n"...), 0o600)
	}
	if err != nil {
		return err
	}
	result, err := timeCommand(1, *binary, "index", root)
	if err == nil {
		row("`index` of "+name+" after an edit to one file", "%s", result)
	}
	return err
}

func row(title, format string, arguments ...any) {
	fmt.Printf("| %s | %s |\n", title, fmt.Sprintf(format, arguments...))
}

// copyMIMIC writes create.sql and the concept scripts some number of times, each copy with schemas of its own.
func copyMIMIC(to string, count int) error {
	sources, _ := filepath.Glob(filepath.Join(*mimic, "concepts_postgres", "*", "*.sql"))
	for _, source := range append(sources, filepath.Join(*mimic, "buildmimic", "postgres", "create.sql")) {
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		for n := range count {
			folder := filepath.Join(to, fmt.Sprint("copy", n))
			text := strings.ReplaceAll(string(data), "mimiciv_", fmt.Sprintf("m%d_", n))
			if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, filepath.Base(source)), []byte(text), 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}

func compareExport(workspace, scratch string) error {
	ours, err := timeCommand(9, *binary, "export", workspace)
	if err != nil {
		return err
	}
	if row("cold `export` of MIMIC×10", "%s", ours); *python == "" {
		return nil
	}
	var export analysis.Export
	if err := json.Unmarshal(ours.output, &export); err != nil {
		return err
	}
	schemas := map[string]map[string]map[string]string{}
	for _, asset := range export.Assets {
		schema, table, _ := strings.Cut(asset.Name, ".")
		if schemas[schema] == nil {
			schemas[schema] = map[string]map[string]string{}
		}
		schemas[schema][table] = map[string]string{}
		for _, column := range asset.Columns {
			schemas[schema][table][column.Name] = "unknown"
		}
	}
	encoded, err := json.Marshal(schemas)
	script, schemaFile := filepath.Join(scratch, "peer.py"), filepath.Join(scratch, "schema.json")
	if err := errors.Join(err, os.WriteFile(schemaFile, encoded, 0o600), os.WriteFile(script, []byte(sqlglotScript), 0o600)); err != nil {
		return err
	}
	theirs, err := timeCommand(3, *python, script, workspace, schemaFile)
	if err == nil {
		row("the same lineage by "+strings.TrimSpace(string(theirs.output)), "%s: %.0f times as long", theirs, float64(theirs.median)/float64(ours.median))
	}
	return err
}
