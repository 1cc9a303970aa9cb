package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"forge-lsp/store"
)

func storeRunsCommand() *cobra.Command {
	var workspace string
	list := storeReport("list", "List a workspace's runs, newest first", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		runs, err := opened.Runs(ctx, workspace)
		if err != nil {
			return err
		}
		rows := [][]string{{"run", "time", "status", "took", "changed"}}
		for _, run := range runs {
			changed := run.FirstFile
			if run.Files != 1 {
				changed = counted(run.Files, "file")
			}
			rows = append(rows, []string{store.ShortID(run.ID), localTime(run.At), run.Status, fmt.Sprintf("%.2f s", run.Seconds), changed})
		}
		return out.either(map[string]any{"runs": runs}, func() { out.tableOr(rows, "the workspace has no runs") })
	})
	compare := storeReport("compare [FROM [TO]]", "Show the files, assets and edges gained and lost between two runs; by default, in the latest", cobra.MaximumNArgs(2), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		arguments = append(arguments, "", "")
		result, err := opened.Compare(ctx, workspace, arguments[0], arguments[1])
		if err != nil {
			return err
		}
		return out.either(result, func() { printComparison(out, result) })
	})
	return onWorkspace(&workspace, storeGroup("runs", "List or compare the saves of a workspace", list, compare))
}

func printComparison(out *output, result store.Comparison) {
	inDatabase := func(database string) string {
		if database == "" || database == "default" {
			return ""
		}
		return " in " + database
	}
	path := func(path string) string { return path }
	asset := func(a store.NamedAsset) string { return a.Kind + " " + a.Name + inDatabase(a.Database) }
	edge := func(e store.NamedEdge) string {
		if e.Type != "" {
			return e.From + " → " + e.To + " (" + e.Type + ")"
		}
		return e.From + " → " + e.To + inDatabase(e.Database)
	}
	shown := listOf(out, "Files added", result.Files.Added, path) + listOf(out, "Files changed", result.Files.Changed, path) + listOf(out, "Files removed", result.Files.Removed, path) +
		listOf(out, "Assets gained", result.Assets.Gained, asset) + listOf(out, "Assets lost", result.Assets.Lost, asset) +
		listOf(out, "Edges gained", result.Edges.Gained, edge) + listOf(out, "Edges lost", result.Edges.Lost, edge)
	if shown == 0 {
		out.line("no difference")
	}
}

func listOf[T any](out *output, title string, items []T, text func(T) string) int {
	out.list(title, len(items), func(i int) string { return text(items[i]) })
	return len(items)
}

func movedText(moved store.Moved) string {
	return counted(moved.Analyses, "analysis run") + " and " + counted(moved.Ingestions, "ingestion run")
}

func storeHistoryCommand() *cobra.Command {
	var (
		workspace string
		fromFile  bool
	)
	list := storeReport("list", "List a workspace's archives", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		archives, err := opened.Archives(ctx, workspace)
		if err != nil {
			return err
		}
		rows := [][]string{{"archive", "time", "size", "copies"}}
		for _, archive := range archives {
			copies := "journal and file"
			if !archive.InFile {
				copies = "journal only"
			} else if !archive.InJournal {
				copies = "file only"
			}
			rows = append(rows, []string{store.ShortID(archive.ID), localTime(archive.At), byteSize(archive.Bytes), copies})
		}
		return out.either(map[string]any{"archives": archives}, func() { out.tableOr(rows, "the workspace has no archives") })
	})
	archive := storeReport("archive", "Move the old runs that nothing refers to into archives", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		moved, err := opened.ArchiveHistory(ctx, workspace)
		if err != nil {
			return err
		}
		return out.either(moved, func() {
			if listOf(out, "archived "+movedText(moved)+" in:", moved.Archives, store.ShortID) == 0 {
				out.line("nothing to archive")
			}
		})
	})
	restore := storeReport("restore ARCHIVE", "Put back the runs of an archive", cobra.ExactArgs(1), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		moved, err := opened.RestoreHistory(ctx, workspace, arguments[0], fromFile)
		if err != nil {
			return err
		}
		return out.either(moved, func() { out.line("restored %s", movedText(moved)) })
	})
	restore.Flags().BoolVar(&fromFile, "from-file", false, "read the second copy, even if the journal has the archive")
	return onWorkspace(&workspace, storeGroup("history", "Archive old runs, or restore them", list, archive, restore))
}

func storeTemporaryCommand() *cobra.Command {
	var workspace string
	files := func(use, short, none string, get func(*store.Store, context.Context, string) ([]store.Temporary, error)) *cobra.Command {
		return storeReport(use, short, cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
			files, err := get(opened, ctx, workspace)
			if err != nil {
				return err
			}
			rows := [][]string{{"id", "file", "size", "state"}}
			for _, file := range files {
				state := "swept " + localTime(file.At)
				if file.ID == "" {
					state = "stale since " + localTime(file.At)
				} else if file.RestoredAt != nil {
					state = "restored " + localTime(*file.RestoredAt)
				}
				rows = append(rows, []string{store.ShortID(file.ID), file.Name, byteSize(file.Bytes), state})
			}
			return out.either(map[string]any{"files": files}, func() { out.tableOr(rows, none) })
		})
	}
	restore := storeReport("restore ID", "Write a swept file again", cobra.ExactArgs(1), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		file, err := opened.RestoreTemporary(ctx, workspace, arguments[0])
		if err != nil {
			return err
		}
		return out.either(map[string]string{"file": file}, func() { out.line("restored %s", file) })
	})
	return onWorkspace(&workspace, storeGroup("temporary", "Clear away the staging files of interrupted archives, or get them back",
		files("list", "List the files that a sweep would take, and those that were swept", "no file is stale or swept", (*store.Store).Temporaries),
		files("sweep", "Move stale staging files into the journal", "nothing to sweep", (*store.Store).Sweep), restore))
}
