package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"forge-lsp/store"
)

func storeWorkspacesCommand() *cobra.Command {
	list := storeReport("list", "List the stored workspaces", cobra.NoArgs, func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		all, err := opened.Workspaces(ctx)
		if err != nil && !errors.Is(err, store.ErrEmpty) {
			return err
		}
		rows := [][]string{{"id", "name", "files", "assets", "last save", "root"}}
		for _, w := range all {
			if _, err := os.Stat(w.Root); errors.Is(err, os.ErrNotExist) {
				w.Root += " (gone)"
			}
			rows = append(rows, []string{store.ShortID(w.ID), w.Name, fmt.Sprint(w.Files), fmt.Sprint(w.Assets), localTime(w.SavedAt), w.Root})
		}
		return out.either(map[string]any{"workspaces": all}, func() { out.tableOr(rows, "no workspace is stored") })
	})
	return storeGroup("workspaces", "List or delete stored workspaces", list, storeDeleteCommand())
}

// tableOr prints a table that has more than its heading, or else a remark.
func (o *output) tableOr(rows [][]string, remark string) {
	if len(rows) > 1 {
		o.table(rows)
	} else {
		o.line("%s", remark)
	}
}

func storeDeleteCommand() *cobra.Command {
	var name, preview string
	command := storeReport("delete WORKSPACE", "Preview, and then delete, what is stored of a workspace; its own files stay", cobra.ExactArgs(1), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		workspace := arguments[0]
		if (preview == "") != (name == "") {
			return errors.New("nothing was deleted: --confirm and --preview go together; run it with neither to see the preview and its code")
		}
		if preview == "" {
			deletion, err := opened.PreviewDeletion(ctx, workspace)
			if err == nil {
				err = out.either(deletion, func() { printDeletion(out, deletion) })
			}
			if err != nil || out.format != "text" {
				return err
			}
			if workspace, preview = deletion.Workspace.ID, deletion.Preview; !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
				out.line("Nothing was deleted. To go on, add --preview %s and --confirm with the workspace's name.", preview)
				return nil
			}
			if name, err = ask(ctx, out, "To delete it, type its name: "); err != nil {
				return err
			}
		}
		deletion, err := opened.DeleteWorkspace(ctx, workspace, name, preview)
		if deletion.Backup == "" {
			return err
		}
		return errors.Join(err, out.either(deletion, func() {
			out.line("deleted %s; the backup is %s", deletion.Workspace.Name, deletion.Backup)
		}))
	})
	command.Flags().StringVar(&name, "confirm", "", "the workspace's name")
	command.Flags().StringVar(&preview, "preview", "", "the code that the preview printed")
	return command
}

func printDeletion(out *output, deletion store.Deletion) {
	out.line("Deleting %s (%s) backs up the home, and then removes from the store:", deletion.Workspace.Name, deletion.Workspace.Root)
	var rows [][]string
	for _, table := range slices.Sorted(maps.Keys(deletion.Rows)) {
		rows = append(rows, []string{"", table, counted(int(deletion.Rows[table]), "row")})
	}
	if deletion.Files > 0 {
		rows = append(rows, []string{"", "history-recovery/", counted(deletion.Files, "file")})
	}
	out.table(rows)
}

func ask(ctx context.Context, out *output, question string) (string, error) {
	_, _ = out.WriteString(question)
	if err := out.Flush(); err != nil {
		return "", err
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a wrong one
		answer <- strings.TrimRight(line, "\r\n")
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
