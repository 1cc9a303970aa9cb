package main

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/store"
)

type indexCounts struct {
	Files    int    `json:"files"`
	Parsed   int    `json:"parsed"`
	Cached   int    `json:"cached"`
	Assets   int    `json:"assets"`
	Errors   int    `json:"errors"`
	Warnings int    `json:"warnings"`
	Store    string `json:"store"`
}

func indexCommand() *cobra.Command {
	return report("index [DIR]", "Analyse a workspace and store the result, as a save does", cobra.MaximumNArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		opened, err := openStore()
		if err != nil {
			return err
		}
		opened.Waiting = sayWaiting
		w, err := loadAndStore(ctx, opened, arguments)
		if err != nil {
			return err
		}
		if opened.Neglected() {
			if err := opened.Tend(ctx); err != nil {
				fmt.Fprintln(os.Stderr, "forge-lsp: maintenance failed:", printableLines(err.Error()))
			}
		}
		counts := indexCounts{Store: opened.File()}
		for _, file := range w.Files() {
			if counts.Files++; file.Cached {
				counts.Cached++
			} else if file.Unit != nil {
				counts.Parsed++
			}
		}
		for _, entity := range w.UnsortedEntities() {
			if entity.Defined() && entity.Owner == "" {
				counts.Assets++
			}
		}
		diagnostics := w.diagnostics()
		counts.Errors, counts.Warnings = countOf(diagnostics, facts.Error), countOf(diagnostics, facts.Warning)
		return out.either(counts, func() {
			out.line("%s (%d parsed, %d cached), %s, %s, %s; stored in %s", counted(counts.Files, "file"), counts.Parsed, counts.Cached,
				counted(counts.Assets, "asset"), counted(counts.Errors, "error"), counted(counts.Warnings, "warning"), counts.Store)
		})
	})
}

// loadAndStore looks at the files again if it has written over a revision that may be newer than its own.
func loadAndStore(ctx context.Context, opened *store.Store, arguments []string) (workspace, error) {
	read := time.Now()
	w, err := load(ctx, arguments, true)
	for err == nil {
		var found time.Time
		if found, err = opened.Replace(ctx, w.root, w.Snapshot); err != nil || found.Before(read) {
			break
		}
		read = time.Now()
		changes, err := w.scanner.Scan(nil)
		if err != nil || len(changes) == 0 {
			return w, err
		}
		w.Snapshot = w.session.Apply(analysis.Changes{Disk: changes})
	}
	return w, err
}

func sayWaiting() {
	fmt.Fprintln(os.Stderr, "forge-lsp: waiting for another program to finish with the store")
}

type storeWork func(ctx context.Context, out *output, opened *store.Store, arguments []string) error

// withStore lets an interrupt end the work in good order, so that it leaves no staging files.
func withStore(run storeWork) func(context.Context, *output, []string) error {
	return func(ctx context.Context, out *output, arguments []string) error {
		opened, err := openStore()
		if err != nil {
			return err
		}
		opened.Waiting = sayWaiting
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second interrupt ends the process
		if err = run(ctx, out, opened, arguments); err != nil && ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return err
	}
}

// storeReport makes a command that works with the store.
func storeReport(use, short string, arguments cobra.PositionalArgs, run storeWork) *cobra.Command {
	return report(use, short, arguments, withStore(run))
}

func onWorkspace(workspace *string, command *cobra.Command) *cobra.Command {
	command.PersistentFlags().StringVar(workspace, "workspace", ".", "the workspace's folder, name or ID")
	return command
}

// storeGroup makes a command that only holds others.
func storeGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(group *cobra.Command, _ []string) error {
		var names []string
		for _, command := range group.Commands() {
			names = append(names, command.Name())
		}
		return fmt.Errorf("%s needs a command: %s", name, strings.Join(names, ", "))
	}}
	group.AddCommand(commands...)
	return group
}

func storeCommand() *cobra.Command {
	return storeGroup("store", "Work with the store",
		storeQueryCommand(), storeWorkspacesCommand(), storeSettingsCommand(), storeExportCommand(), storeImportCommand(),
		storeRunsCommand(), storeHistoryCommand(), storeTemporaryCommand(),
		storeInspectCommand(), storeBackupCommand(), storeRestoreCommand(), storeMaintainCommand(), storeCompactCommand(), storeClearCacheCommand())
}

func storeQueryCommand() *cobra.Command {
	return storeReport("query SQL", "Run read-only SQL over the store", cobra.ExactArgs(1), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		result, err := opened.Query(ctx, arguments[0])
		if err != nil {
			return err
		}
		return out.either(rowObjects(result), func() {
			rows := [][]string{result.Columns}
			for _, row := range result.Rows {
				cells := make([]string, len(row))
				for i, value := range row {
					cells[i] = cellText(value)
				}
				rows = append(rows, cells)
			}
			out.table(rows)
		})
	})
}

func localTime(at time.Time) string { return at.Local().Format(time.DateTime) }

func byteSize(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		return counted(len(value), "byte")
	case time.Time:
		return value.Format(time.RFC3339)
	case []any, map[string]any, float64, json.Marshaler:
		if text, err := json.Marshal(value, json.Deterministic(true)); err == nil {
			return string(text)
		}
	}
	return fmt.Sprint(value)
}

// rowObjects marshals as an array of objects whose keys keep the order of the columns.
type rowObjects store.Result

func (r rowObjects) MarshalJSONTo(encoder *jsontext.Encoder) error {
	err := encoder.WriteToken(jsontext.BeginArray)
	for _, row := range r.Rows {
		err = errors.Join(err, encoder.WriteToken(jsontext.BeginObject))
		for i, value := range row {
			err = errors.Join(err, encoder.WriteToken(jsontext.String(r.Columns[i])), json.MarshalEncode(encoder, value))
		}
		if err = errors.Join(err, encoder.WriteToken(jsontext.EndObject)); err != nil {
			return err
		}
	}
	return errors.Join(err, encoder.WriteToken(jsontext.EndArray))
}
