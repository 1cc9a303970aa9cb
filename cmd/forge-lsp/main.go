// Command forge-lsp is a language server, and a command line, for PostgreSQL
// SQL and Model Forge artifacts.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/lsp"
	"forge-lsp/plugins/artifact"
	"forge-lsp/plugins/dbt"
	"forge-lsp/plugins/settings"
	"forge-lsp/plugins/sql"
	"forge-lsp/registry"
	"forge-lsp/store"
)

// version is set by the Makefile.
var version = "devel"

var plugins = analysis.Plugins{dbt.Plugin{}, sql.Plugin{}, artifact.Plugin{}, settings.Plugin{}}

// errFindings means that a command worked, and found errors or a delete that is not safe.
var errFindings = errors.New("errors found")

func main() { os.Exit(run()) }

func run() int {
	defer closeAtExit()
	root := &cobra.Command{
		Use:           "forge-lsp",
		Short:         "Definitions, lineage, dependents and delete safety for PostgreSQL SQL and Model Forge artifacts",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		serveCommand(), checkCommand(), lineageCommand(),
		neighboursCommand("dependents", "List what depends on NAME", analysis.Downstream),
		neighboursCommand("dependencies", "List what NAME depends on", analysis.Upstream),
		deleteCommand(), unusedCommand(), layoutCommand(), exportCommand(), indexCommand(), storeCommand(),
		registryCommand(), catalogCommand(), pluginsCommand(), assistCommand(), versionCommand(),
	)
	root.PersistentFlags().StringVar(&fromFlags.Registry, "dsn", "", "the registry, as a postgresql:// URL or key=value pairs")
	root.PersistentFlags().StringVar(&fromFlags.Catalog, "catalog-dsn", "", "a live database whose tables, views and functions count too")
	err := root.ExecuteContext(context.Background())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings), errors.Is(err, lsp.ErrNoShutdown):
		return 1
	default:
		fmt.Fprintln(os.Stderr, "forge-lsp:", printableLines(registry.WithoutPasswords(err.Error())))
		return 2
	}
}

func openStore() (*store.Store, error) {
	home, err := store.DefaultHome()
	if err != nil {
		return nil, err
	}
	// Any new build may parse differently. Its size and time stand in for a hash,
	// which would take longer than a small command does.
	parser := version
	if executable, err := os.Executable(); err == nil {
		if info, err := os.Stat(executable); err == nil {
			parser = fmt.Sprintf("%s+%x.%x", version, info.Size(), info.ModTime().UnixNano())
		}
	}
	idle, _ := time.ParseDuration(os.Getenv("DATAFORGE_IDLE")) // anything else leaves the default
	return &store.Store{Home: home, ParserVersion: parser, Idle: max(idle, 0)}, nil
}

type stdio struct {
	io.Reader
	io.WriteCloser
}

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the language server on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options := lsp.Options{Version: version, Plugins: plugins, Languages: languagesOf, NewTrash: newTrash, Outside: outsideOf, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
			if opened, err := openStore(); err != nil {
				options.Log.Warn("working from memory", "error", err)
			} else {
				options.Store, options.Assistant = opened, assistantsOf(opened)
			}
			paceCollector(awaitCollection)
			// An editor that quits closes our output, which must not kill a save.
			signal.Ignore(syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return lsp.Serve(ctx, stdio{os.Stdin, os.Stdout}, options)
		},
	}
	command.Flags().Bool("stdio", true, "accepted for the editors that pass it")
	return command
}

func versionCommand() *cobra.Command {
	return report("version", "Print the version", cobra.NoArgs, func(_ context.Context, out *output, _ []string) error {
		return out.either(map[string]string{"version": version}, func() { out.line("forge-lsp %s", version) })
	})
}
