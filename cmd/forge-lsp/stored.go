package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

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
		w, err := load(ctx, arguments, true)
		if err != nil {
			return err
		}
		if err := opened.Save(ctx, w.root, w.Snapshot); err != nil {
			return err
		}
		counts := indexCounts{Store: opened.File()}
		for _, file := range w.Files() {
			if counts.Files++; file.Cached {
				counts.Cached++
			} else if file.Unit != nil {
				counts.Parsed++
			}
		}
		for _, entity := range w.Entities() {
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

func storeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "store", Short: "Work with the store", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("store needs a command; see forge-lsp store --help")
		},
	}
	command.AddCommand(storeSettingsCommand())
	command.AddCommand(report("query SQL", "Run read-only SQL over the store", cobra.ExactArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		opened, err := openStore()
		if err != nil {
			return err
		}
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
	}))
	return command
}

func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		return counted(len(value), "byte")
	case time.Time:
		return value.Format(time.RFC3339)
	default:
		return fmt.Sprint(value)
	}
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
