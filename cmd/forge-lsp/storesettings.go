package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"forge-lsp/store"
)

// storeReport makes a command that works with the store.
func storeReport(use, short string, arguments cobra.PositionalArgs, run func(context.Context, *output, *store.Store, []string) error) *cobra.Command {
	return report(use, short, arguments, func(ctx context.Context, out *output, arguments []string) error {
		opened, err := openStore()
		if err != nil {
			return err
		}
		return run(ctx, out, opened, arguments)
	})
}

func storeSettingsCommand() *cobra.Command {
	var folder string
	command := storeReport("settings [KEY [VALUE]]", "Show or change a workspace's stored settings", cobra.MaximumNArgs(2), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		root, err := filepath.Abs(folder)
		if err != nil {
			return err
		}
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a folder", folder)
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
