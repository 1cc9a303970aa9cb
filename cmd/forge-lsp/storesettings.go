package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"forge-lsp/analysis/disk"
	"forge-lsp/store"
)

// workspaceRoot returns the path of a folder that is, or is to become, a workspace.
func workspaceRoot(folder string) (string, error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", folder)
	}
	return filepath.Abs(folder)
}

func storeSettingsCommand() *cobra.Command {
	var folder string
	command := storeReport("settings [KEY [VALUE]]", "Show or change a workspace's stored settings", cobra.MaximumNArgs(2), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		root, err := workspaceRoot(folder)
		if err != nil {
			return err
		}
		if len(arguments) == 2 {
			if err := opened.SetSetting(ctx, root, arguments[0], arguments[1]); err != nil {
				return err
			}
		}
		settings, err := opened.Settings(ctx, root)
		if err != nil {
			return err
		}
		shown := settings.All()
		if len(arguments) > 0 {
			setting, err := settings.Find(arguments[0])
			if err != nil {
				return err
			}
			shown = []store.Setting{setting}
		}
		values, rows := map[string]any{}, [][]string{}
		for _, setting := range shown {
			values[setting.Key], rows = setting.Value(), append(rows, []string{setting.Key, fmt.Sprint(setting.Value()), setting.Meaning})
		}
		return out.either(values, func() {
			if len(arguments) == 1 {
				out.line("%v", shown[0].Value())
			} else {
				out.table(rows)
			}
		})
	})
	command.Flags().StringVar(&folder, "workspace", ".", "the workspace's folder")
	return command
}

func storeExportCommand() *cobra.Command {
	var workspace string
	return onWorkspace(&workspace, report("export", "Print a workspace's name, description and portable settings", cobra.NoArgs, withStore(func(ctx context.Context, out *output, opened *store.Store, _ []string) error {
		transfer, err := opened.Export(ctx, workspace)
		if err != nil {
			return err
		}
		return out.json(transfer)
	}), "json"))
}

const largestImport = 1 << 20

func storeImportCommand() *cobra.Command {
	var (
		folder    string
		overwrite bool
	)
	command := storeReport("import FILE", "Make a workspace with the name, description and settings that were exported", cobra.ExactArgs(1), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		root, err := workspaceRoot(folder)
		if err != nil {
			return err
		}
		file, err := os.Open(arguments[0])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		data, err := io.ReadAll(io.LimitReader(file, largestImport+1))
		if err != nil {
			return err
		} else if len(data) > largestImport {
			return fmt.Errorf("nothing was imported: %s is larger than 1 MiB", arguments[0])
		}
		workspace, err := opened.Import(ctx, root, []byte(disk.Decode(data).Text), overwrite)
		if err != nil {
			return err
		}
		return out.either(workspace, func() { out.line("imported %s as the workspace at %s", workspace.Name, workspace.Root) })
	})
	command.Flags().StringVar(&folder, "workspace", ".", "the workspace's folder")
	command.Flags().BoolVar(&overwrite, "overwrite", false, "apply it to a workspace that is stored already")
	return command
}
