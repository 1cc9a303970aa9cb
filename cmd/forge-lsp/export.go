package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
)

func exportCommand() *cobra.Command {
	var target openLineage
	command := report("export [DIR]", "Print the whole graph", cobra.MaximumNArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		w, err := loadSettled(ctx, arguments)
		if err != nil {
			return err
		}
		if out.format == "json" {
			return out.json(w.Export())
		}
		events, gaps := target.events(w.Jobs())
		for _, gap := range gaps {
			fmt.Fprintln(os.Stderr, printable(gap))
		}
		return out.json(events)
	}, "json", "openlineage")
	command.Flags().StringVar(&target.namespace, "namespace", "postgres://localhost:5432", "OpenLineage's namespace for the datasets")
	command.Flags().StringVar(&target.database, "database", "default", "OpenLineage's name for the default database")
	return command
}

func layoutCommand() *cobra.Command {
	return report("layout [DIR]", "Show which database each SQL file is in, and their order", cobra.MaximumNArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		w, err := loadSettled(ctx, arguments)
		if err != nil {
			return err
		}
		databases := w.Databases()
		return out.either(map[string]any{"databases": databases}, func() {
			list := func(heading string, files []string, describe func(string) string) {
				if len(files) > 0 {
					out.line("  %s", heading)
				}
				for _, file := range files {
					out.line("    %s%s", file, describe(file))
				}
			}
			plain := func(string) string { return "" }
			for _, database := range databases {
				out.line("database %s", database.Name)
				list("replayed in this order ("+database.Layout+"):", database.Replayed, plain)
				list("down files, which are checked and change nothing:", database.Undo, plain)
				list("in no order:", database.Loose, plain)
				list("included:", slices.Sorted(maps.Keys(database.Included)), func(file string) string { return " by " + database.Included[file] })
			}
			if len(databases) == 0 {
				out.line("no SQL in the workspace")
			}
		})
	})
}
