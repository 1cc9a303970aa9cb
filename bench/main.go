// Command bench times the built binary, and its peers beside it, on public and
// generated workspaces. docs/performance.md explains the rows.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"forge-lsp/internal/shapes"
)

var (
	binary     = flag.String("binary", "bin/forge-lsp", "the forge-lsp to time")
	mimic      = flag.String("mimic", "", "the mimic-iv folder of MIT-LCP/mimic-code")
	lemmy      = flag.String("lemmy", "", "a checkout of LemmyNet/lemmy")
	job        = flag.String("job", "", "a checkout of gregrahn/join-order-benchmark")
	only       = flag.String("only", "", "run only the parts whose names match this regular expression")
	everything = flag.Bool("all", false, "list every command and request on a shape, and not only the slowest")
	dsn        = flag.String("dsn", "", "an empty PostgreSQL database, to time a registry in")
	python     = flag.String("python", "python3", "a Python that has sqlglot; empty leaves sqlglot out")
	peers      = flag.String("peers", "", "a node_modules folder that has FlowScope and Squawk; empty leaves them out")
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
		{"peers", *mimic != "", timePeers},
		{"mimic", *mimic != "", timeMIMIC},
		{"store", *mimic != "", timeStore},
		{"lemmy", *lemmy != "", func(string) error { return timeMigrations(*lemmy) }},
		{"job", *job != "", func(string) error { return scoreCompletion(*job) }},
		{"registry", *dsn != "", func(folder string) error { return timeRegistry(*dsn, folder) }},
		{"artifacts", true, timeArtifacts},
		{"external", true, timeExternal},
		{"dbt", true, timeDbt},
	}
	for _, shape := range slices.Concat(shapes.SQL, shapes.Artifacts) {
		all = append(all, part{"shape-" + shape.Name, true, func(folder string) error { return sweep(shape, folder) }})
	}
	return all
}

func row(title, format string, arguments ...any) {
	fmt.Printf("| %s | %s |\n", title, fmt.Sprintf(format, arguments...))
}
