package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/graph"
	"forge-lsp/plugins/artifact"
	"forge-lsp/registry"
	"forge-lsp/store"
)

func registryDeleteCommand() *cobra.Command {
	var cascade, apply bool
	command := onRegistry("delete URN", "Say whether an artifact is safe to delete from the registry", cobra.ExactArgs(1),
		func(ctx context.Context, out *output, client *registry.Client, arguments []string) error {
			urn, ok := graph.ParseURN(arguments[0])
			if !ok || urn.Pinned() || strings.Contains(arguments[0], "#") {
				return errors.New("name the artifact by its URN with no version, since all its versions go")
			}
			home, err := store.DefaultHome()
			if err != nil {
				return err
			}
			d := remoteDeletion{Client: client, journal: registry.Journal(filepath.Join(home, "cascades")), logical: urn.Logical}
			if err := d.plan(ctx, cascade); err != nil {
				return err
			}
			if apply && len(d.result.Blockers) == 0 {
				err = d.apply(ctx)
			}
			if d.result.Verdict = "safe"; len(d.result.Blockers) > 0 {
				d.result.Verdict, err = "blocked", cmp.Or(err, errFindings)
			}
			return cmp.Or(out.either(d.result, func() { d.print(out) }), err)
		})
	command.Flags().BoolVar(&cascade, "cascade", false, "also delete its contents that nothing else holds")
	command.Flags().BoolVar(&apply, "apply", false, "delete it if that is safe, keeping copies")
	return command
}

type remoteDeletion struct {
	*registry.Client
	journal  registry.Journal
	logical  string
	deletion registry.Deletion
	result   deleteJSON
	trash    disk.Trash
}

func (d *remoteDeletion) plan(ctx context.Context, cascade bool) error {
	all, err := d.Load(ctx, nil)
	if err != nil {
		return err
	}
	var found bool
	if d.deletion, found, err = d.journal.Plan(d.Client, all, d.logical, cascade); !found {
		return fmt.Errorf("the registry does not have %s", d.logical)
	}
	if all.Artifacts[d.logical] != nil {
		err = d.findBlockers(ctx)
	}
	for _, planned := range d.deletion.Deletes {
		d.result.Deletes = append(d.result.Deletes, planned.Logical)
	}
	d.keep(d.deletion.Keeps)
	return err
}

func (d *remoteDeletion) findBlockers(ctx context.Context) error {
	holds, err := d.Holds(ctx, d.deletion.Deletes[0])
	for _, hold := range holds {
		d.result.Blockers = append(d.result.Blockers, blockerJSON{Name: hold.By, Via: string(hold.Type), File: analysis.RegistryFolder})
	}
	return err
}

func (d *remoteDeletion) keep(kept []registry.Kept) {
	for _, k := range kept {
		d.result.Keeps = append(d.result.Keeps, keepJSON{k.Logical, slices.Compact(k.HeldBy)})
	}
}

func (d *remoteDeletion) apply(ctx context.Context) error {
	removed, kept, err := d.journal.Apply(ctx, d.Client, d.logical, d.deletion, d.keepCopies)
	if d.result.Removed, d.result.Trash = removed, string(d.trash); err != nil {
		return fmt.Errorf("stopped part way, with nothing left dangling; run it again to go on: %w", err)
	}
	if len(kept) > 0 && kept[0].Logical == d.logical { // someone has referred to it just now
		for _, holder := range slices.Compact(kept[0].HeldBy) {
			d.result.Blockers = append(d.result.Blockers, blockerJSON{Name: holder, File: analysis.RegistryFolder})
		}
		return nil
	}
	d.result.Deletes = removed
	d.keep(kept)
	return nil
}

func (d *remoteDeletion) keepCopies(versions []graph.Record) (err error) {
	if d.trash == "" {
		if d.trash, err = newTrash(); err != nil {
			return err
		}
	}
	for _, file := range artifact.Unpack(versions, func(path string) bool {
		_, err := os.Lstat(filepath.Join(string(d.trash), filepath.FromSlash(path)))
		return err == nil
	}) {
		err = cmp.Or(err, d.trash.Keep(file.Path, []byte(file.Text)))
	}
	return err
}

func (d *remoteDeletion) print(out *output) {
	r := d.result
	if len(r.Blockers) > 0 {
		out.list("blocked: "+counted(len(r.Blockers), "dependent"), len(r.Blockers), func(i int) string {
			return strings.TrimSuffix(r.Blockers[i].Name+" refers to it ("+r.Blockers[i].Via+")", " ()")
		})
		return
	}
	out.line("safe: nothing in the registry depends on it")
	would := map[bool]string{true: "it would ", false: "it did "}[r.Trash == ""]
	out.list(would+"delete:", len(r.Deletes), func(i int) string { return r.Deletes[i] })
	out.list(would+"keep:", len(r.Keeps), func(i int) string { return r.Keeps[i].Name + ", held by " + strings.Join(r.Keeps[i].HeldBy, ", ") })
	if r.Trash != "" {
		out.line("removed %s; to undo that, run forge-lsp registry push in %s", counted(len(r.Removed), "artifact"), r.Trash)
	}
}
