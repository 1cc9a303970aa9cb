package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"forge-lsp/graph"
	"forge-lsp/plugins/artifact"
	"forge-lsp/registry"
)

func pullCommand() *cobra.Command {
	return onRegistry("pull [URN]...", "Write the registry's artifacts, or some and all that they need, into new files", cobra.ArbitraryArgs,
		func(ctx context.Context, out *output, client *registry.Client, wanted []string) error {
			w, local, err := localRecords(ctx)
			if err != nil {
				return err
			}
			records, err := fetchWanted(ctx, client, wanted)
			if err != nil {
				return err
			}
			changes, err := client.Compare(ctx, local)
			if err != nil {
				return err
			}
			missing, differing := withoutLocal(records, local, changes)
			files, err := writeNew(w.root, missing)
			if err != nil {
				return err
			}
			return out.either(map[string]any{"files": files, "differing": differing}, func() {
				for _, file := range files {
					out.line("%s", file)
				}
				out.list("these differ from the registry, and are left as they are:", len(differing), func(i int) string { return differing[i] })
				out.line("wrote %s", counted(len(files), "file"))
			})
		})
}

// fetchWanted returns the current version of everything, if nothing is named.
func fetchWanted(ctx context.Context, client *registry.Client, wanted []string) ([]graph.Record, error) {
	named := wanted
	if len(wanted) == 0 {
		all, err := client.Load(ctx, nil)
		if err != nil {
			return nil, err
		}
		wanted = slices.Collect(maps.Keys(all.Artifacts))
	}
	records, err := client.Fetch(ctx, wanted, func(graph.Record, graph.URN) bool { return true })
	for _, name := range named {
		urn, _ := graph.ParseURN(name)
		if err == nil && !slices.ContainsFunc(records, func(r graph.Record) bool {
			return r.Logical == urn.Logical && (!urn.Pinned() || r.Version == urn.Version)
		}) {
			err = fmt.Errorf("the registry does not have %s", name)
		}
	}
	return records, err
}

// withoutLocal leaves out what the folder has, and names the files of that whose content is not the registry's.
func withoutLocal(records, local []graph.Record, changes []registry.Change) (missing []graph.Record, differing []string) {
	have, fetched := map[string]bool{}, map[string]bool{}
	for _, record := range local {
		have[record.URN()] = true
	}
	for _, record := range records {
		if fetched[record.Logical] = true; !have[record.URN()] && !have[record.Logical] { // one with no version stands for all
			missing = append(missing, record)
		}
	}
	for _, change := range changes {
		if fetched[change.Logical] && (change.State == registry.Changed || change.State != registry.Unchanged && have[change.Logical]) {
			differing = append(differing, change.File)
		}
	}
	slices.Sort(differing)
	return missing, slices.Compact(differing)
}

// writeNew never writes over a file, nor outside root by way of a link.
func writeNew(root string, records []graph.Record) (written []string, err error) {
	folder, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	for _, source := range artifact.Unpack(records, func(path string) bool {
		_, err := folder.Lstat(filepath.FromSlash(path))
		return err == nil
	}) {
		name := filepath.FromSlash(source.Path)
		if err := folder.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return written, err
		}
		file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return written, err
		}
		_, err = file.WriteString(source.Text)
		if err = errors.Join(err, file.Close()); err != nil {
			return written, err
		}
		written = append(written, source.Path)
	}
	return written, nil
}
