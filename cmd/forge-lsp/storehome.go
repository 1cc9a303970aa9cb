package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"forge-lsp/store"
)

func storeInspectCommand() *cobra.Command {
	return storeReport("inspect", "Check that the store is whole", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		found, err := opened.Inspect(ctx)
		if err != nil {
			return err
		}
		if !found.OK {
			err = errFindings
		}
		return cmp.Or(out.either(found, func() { printInspection(out, found) }), err)
	})
}

func printInspection(out *output, found store.Inspection) {
	out.line("%s: schema %d, %s, %s", found.Store, found.Schema, byteSize(found.Bytes), counted(found.Blobs, "blob"))
	var rows [][]string
	for _, table := range slices.Sorted(maps.Keys(found.Rows)) {
		rows = append(rows, []string{"", table, fmt.Sprint(found.Rows[table])})
	}
	out.table(rows)
	itself := func(text string) string { return text }
	listOf(out, "Notes", found.Notes, itself)
	listOf(out, "Orphans; restore a backup, or move the database away and index again", slices.Sorted(maps.Keys(found.Orphans)),
		func(link string) string { return link + ": " + counted(int(found.Orphans[link]), "row") })
	const mostBlobs = 10
	listOf(out, counted(len(found.BadBlobs), "blob")+" missing or altered; forge-lsp store maintain writes again those that it can",
		found.BadBlobs[:min(len(found.BadBlobs), mostBlobs)], itself)
	if found.OK {
		out.line("ok")
	} else {
		out.line("not ok")
	}
}

func storeBackupCommand() *cobra.Command {
	return storeReport("backup", "Write the whole home to a ZIP in its backups folder", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		backup, err := opened.BackUp(ctx)
		if err != nil {
			return err
		}
		return out.either(backup, func() {
			listOf(out, "Left out, as they are links or are not files", backup.Skipped, func(file string) string { return file })
			out.line("%s: %s, %s; it is not encrypted, and holds your sources", backup.File, counted(backup.Files, "file"), byteSize(backup.Bytes))
		})
	})
}

func storeRestoreCommand() *cobra.Command {
	return storeReport("restore ZIP DIR", "Make a new home in DIR from a backup", cobra.ExactArgs(2), func(ctx context.Context, out *output, _ *store.Store, arguments []string) error {
		home, err := filepath.Abs(arguments[1])
		if err != nil {
			return err
		}
		found, err := store.Restore(ctx, arguments[0], home)
		if err != nil {
			return err
		}
		return out.either(found, func() {
			out.line("restored %s and %s; to use them, set DATAFORGE_HOME to %s", counted(int(found.Rows["workspaces"]), "workspace"), counted(found.Blobs, "blob"), home)
		})
	})
}

func compactionText(result store.Compaction) string {
	return "compacted from " + byteSize(result.Before) + " to " + byteSize(result.After)
}

func storeMaintainCommand() *cobra.Command {
	return storeReport("maintain", "Do now what an idle server does", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		done, err := opened.Maintain(ctx)
		if err != nil {
			return err
		}
		return out.either(done, func() {
			out.line("archived %s; swept %s", movedText(done.Archived), counted(done.Swept, "file"))
			out.line("removed %s and %s; mended %s", counted(int(done.CacheEntries), "cached parse"), counted(done.BlobsRemoved, "blob"), counted(done.BlobsMended, "blob"))
			if done.Compaction != nil {
				out.line("%s", compactionText(*done.Compaction))
			}
		})
	})
}

func storeCompactCommand() *cobra.Command {
	return storeReport("compact", "Give back the space of deleted rows", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		result, err := opened.Compact(ctx)
		if err != nil {
			return err
		}
		return out.either(result, func() { out.line("%s", compactionText(result)) })
	})
}

func storeClearCacheCommand() *cobra.Command {
	return storeReport("clear-cache", "Empty parse_cache, so that each file is parsed once more", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		entries, result, err := opened.ClearCache(ctx)
		if err != nil {
			return err
		}
		return out.either(map[string]any{"cache_entries_removed": entries, "compaction": result}, func() {
			out.line("removed %s; %s", counted(int(entries), "cached parse"), compactionText(result))
		})
	})
}
