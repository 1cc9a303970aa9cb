package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis/config"
	"forge-lsp/graph"
	"forge-lsp/registry"
)

// group makes a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		return fmt.Errorf("%s needs a command; see forge-lsp %[1]s --help", command.Name())
	}}
	command.AddCommand(commands...)
	return command
}

// connected runs a report on the database that pick takes from the current folder's connections. With none, the PG variables say which.
func connected(pick func(connections) string, run func(context.Context, *output, *registry.Client, []string) error) func(context.Context, *output, []string) error {
	return func(ctx context.Context, out *output, arguments []string) error {
		root, err := os.Getwd()
		if err != nil {
			return err
		}
		wanted, err := connectionsOf(root)
		if err != nil {
			return err
		}
		if pick(wanted)+os.Getenv("PGHOST")+os.Getenv("PGSERVICE")+os.Getenv("PGDATABASE") == "" {
			return fmt.Errorf("no database is named; use --dsn, the PG variables, or %s", userSettingsFile())
		}
		address, err := registry.ParseAddress(pick(wanted))
		if err != nil {
			return err
		}
		client, err := address.Connect(ctx)
		if err != nil {
			return err
		}
		defer client.Close()
		return run(ctx, out, client, arguments)
	}
}

func onRegistry(use, short string, arguments cobra.PositionalArgs, run func(context.Context, *output, *registry.Client, []string) error) *cobra.Command {
	return report(use, short, arguments, connected(func(c connections) string { return c.Registry }, run))
}

func registryCommand() *cobra.Command {
	return group("registry", "Share the current folder's artifacts through PostgreSQL",
		onRegistry("init", "Make the registry's tables, unless they are there", cobra.NoArgs, func(ctx context.Context, out *output, client *registry.Client, _ []string) error {
			made, err := client.Init(ctx)
			if err != nil {
				return err
			}
			return out.either(map[string]bool{"created": made}, func() {
				out.line(map[bool]string{true: "made a registry in %s", false: "%s has a registry, which is left as it is"}[made], client.Address)
			})
		}),
		pushCommand(), pullCommand(), statusCommand(), registryDeleteCommand())
}

// localRecords returns the current folder's artifacts.
func localRecords(ctx context.Context) (workspace, []graph.Record, error) {
	w, err := loadAlone(ctx, nil, false)
	if err == nil {
		err = w.settled()
	}
	if err != nil {
		return w, nil, err
	}
	records, err := w.session.Records(w.Files())
	for _, file := range w.Files() {
		if file.Problem != "" && file.Plugin.Name() == "artifact" {
			err = errors.Join(err, fmt.Errorf("%s cannot be read: %s", file.Path, file.Problem))
		}
	}
	return w, records, err
}

type changeJSON struct {
	Name         string           `json:"name"`
	Version      string           `json:"version"`
	State        registry.State   `json:"state"`
	Current      string           `json:"registry_version,omitzero"`
	File         string           `json:"file"`
	Dependencies []dependencyJSON `json:"dependencies,omitzero"`
}

type dependencyJSON struct {
	To   string         `json:"to"`
	Type graph.EdgeType `json:"type"`
	Name string         `json:"name,omitzero"`
}

func jsonOfChange(change registry.Change) changeJSON {
	return changeJSON{Name: change.Logical, Version: change.Version, State: change.State, Current: change.Current, File: change.File}
}

func pushCommand() *cobra.Command {
	var dryRun, withPasswords bool
	command := onRegistry("push", "Write the artifacts that the registry lacks", cobra.NoArgs, func(ctx context.Context, out *output, client *registry.Client, _ []string) error {
		_, records, err := localRecords(ctx)
		var changes []registry.Change
		if err == nil && dryRun {
			changes, err = client.Compare(ctx, records)
			err = cmp.Or(err, registry.Refusals(changes, withPasswords))
		} else if err == nil {
			changes, err = client.Push(ctx, records, withPasswords)
		}
		if err != nil {
			return fmt.Errorf("nothing was pushed:\n%w", err)
		}
		var writes, behind []changeJSON
		for _, change := range changes {
			if change.State == registry.Behind {
				behind = append(behind, jsonOfChange(change))
			}
			if write := jsonOfChange(change); change.Writes() {
				write.Dependencies = []dependencyJSON{}
				for _, edge := range change.Edges {
					write.Dependencies = append(write.Dependencies, dependencyJSON{edge.To, edge.Type, edge.Name})
				}
				writes = append(writes, write)
			}
		}
		return out.either(map[string]any{"writes": writes, "behind": behind, "unchanged": len(changes) - len(writes), "dry_run": dryRun}, func() {
			for _, write := range writes {
				out.line("%s:%s (%s)", write.Name, write.Version, write.File)
				for _, dependency := range write.Dependencies {
					out.line("  %s %s", strings.TrimSuffix(string(dependency.Type)+" ("+dependency.Name+")", " ()"), dependency.To)
				}
			}
			out.list("these are as an earlier version was, and are not written again:", len(behind), func(i int) string {
				return fmt.Sprintf("%s: %s:%s; the registry has %s", behind[i].File, behind[i].Name, behind[i].Version, behind[i].Current)
			})
			out.line("%s %s; %d unchanged", map[bool]string{true: "would write", false: "wrote"}[dryRun], counted(len(writes), "artifact"), len(changes)-len(writes))
		})
	})
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be written")
	command.Flags().BoolVar(&withPasswords, "allow-passwords", false, "push documents that hold a literal password")
	return command
}

func statusCommand() *cobra.Command {
	return onRegistry("status", "Show where the folder and the registry differ", cobra.NoArgs, func(ctx context.Context, out *output, client *registry.Client, _ []string) error {
		_, records, err := localRecords(ctx)
		if err != nil {
			return err
		}
		changes, err := client.Compare(ctx, records)
		if err != nil {
			return err
		}
		all, err := client.Load(ctx, nil)
		if err != nil {
			return err
		}
		var drift []changeJSON
		for _, change := range changes {
			delete(all.Artifacts, change.Logical)
			if change.State == registry.Changed {
				err = errFindings
			}
			if change.State != registry.Unchanged {
				drift = append(drift, jsonOfChange(change))
			}
		}
		return cmp.Or(out.either(map[string]any{"drift": drift, "unchanged": len(changes) - len(drift), "only_in_registry": len(all.Artifacts)}, func() {
			for _, d := range drift {
				out.line("%s: %s:%s %s", d.File, d.Name, d.Version, map[registry.State]string{
					registry.New: "is not in the registry", registry.NewVersion: "is new; the registry has " + d.Current,
					registry.Changed: "has other content in the registry; bump its version", registry.Behind: "is behind; the registry has " + d.Current,
				}[d.State])
			}
			out.line("%d differ, %d unchanged, %d only in the registry", len(drift), len(changes)-len(drift), len(all.Artifacts))
		}), err)
	})
}

func catalogCommand() *cobra.Command {
	pick := func(c connections) string { return cmp.Or(fromFlags.Catalog, fromFlags.Registry, c.Catalog) } // here --dsn is this database
	return group("catalog", "Work with a live database's tables, views and functions",
		report("pull [DIR]", "Save them in DIR as "+config.CatalogName+", to commit", cobra.MaximumNArgs(1),
			connected(pick, func(ctx context.Context, out *output, client *registry.Client, arguments []string) error {
				sql, count, err := client.Catalog(ctx)
				file := filepath.Join(append(arguments, ".")[0], config.CatalogName)
				if info, statErr := os.Lstat(file); statErr == nil && !info.Mode().IsRegular() {
					return fmt.Errorf("%s is not a plain file, and is left as it is", file)
				}
				if err == nil {
					err = os.WriteFile(file, []byte(sql), 0o666)
				}
				if err != nil {
					return err
				}
				return out.either(map[string]any{"file": file, "statements": count}, func() { out.line("wrote %s to %s", counted(count, "statement"), file) })
			})))
}
