package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"forge-lsp/assist"
	"forge-lsp/store"
)

func placeOf(record store.Record) string {
	return fmt.Sprintf("%s:%s", record.Path, assist.Lines{Start: record.StartLine, End: record.EndLine})
}

func printRecord(out *output, record store.Record) {
	out.line("%s: %.8s, %s of %s, by %s (%s)", record.Outcome, record.ID, record.Task, placeOf(record), record.Profile, record.Model)
	for _, problem := range record.Problems {
		out.line("  %s", problem)
	}
	items := assist.Items(record)
	for _, item := range items {
		switch lines := (assist.Lines{Start: item.StartLine, End: item.EndLine}); {
		case item.Target != "":
			out.line("  %s:%s: %s", record.Path, lines, item.Claim())
			out.line("    %s", item.Explanation)
		case item.Column != "":
			out.line("  %s:%s: %s.%s in %s", record.Path, lines, item.Source, item.Column, item.Context)
		default:
			out.line("  %s:%s: %s", record.Path, lines, item.Explanation)
		}
	}
	if len(items) == 0 && record.Outcome == store.Validated {
		out.line("  the model found nothing")
	}
}

type listedRecord struct {
	store.Record
	// Lapsed counts the merged claims that no longer hold.
	Lapsed int `json:"lapsed,omitzero"`
}

func recordsCommand() *cobra.Command {
	return assistReport("records", "List the requests that were made", 0, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) error {
		records, err := a.Store.Records(ctx, a.Root)
		if err != nil {
			return err
		}
		var w workspace
		if slices.ContainsFunc(records, func(record store.Record) bool { return record.Outcome == store.Merged }) {
			if w, err = load(ctx, arguments, false); err != nil {
				return err
			}
		}
		var (
			listed []listedRecord
			rows   [][]string
		)
		for _, record := range records {
			record.Sent, record.Reply = "", ""
			entry, note := listedRecord{Record: record}, ""
			if record.Outcome == store.Merged {
				entry.Lapsed, note = len(record.Claims)-len(w.WithClaims(record.Claims).Inferences()), counted(len(record.Claims), "claim")
			}
			if listed = append(listed, entry); entry.Lapsed > 0 {
				note += fmt.Sprintf(", %d lapsed", entry.Lapsed)
			}
			rows = append(rows, []string{record.ID[:8], record.CreatedAt.Local().Format(time.DateTime), string(record.Outcome), record.Task, placeOf(record), record.Profile, note})
		}
		return out.either(map[string]any{"records": listed}, func() {
			if out.table(rows); rows == nil {
				out.line("no records")
			}
		})
	})
}

func showRecordCommand() *cobra.Command {
	return assistReport("show ID", "Show one request in full", 1, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) error {
		record, err := a.Store.Record(ctx, a.Root, arguments[0])
		if err != nil {
			return err
		}
		return out.either(record, func() {
			printRecord(out, record)
			out.line("sent to %s at %s; %.1f s, %s, %d + %d tokens; prompt %s (%.8s)", record.Host, record.CreatedAt.Local().Format(time.DateTime), record.Seconds,
				counted(record.Usage.Attempts, "attempt"), record.Usage.PromptTokens, record.Usage.CompletionTokens, record.PromptVersion, record.PromptHash)
			for _, part := range [][2]string{{"sent", record.Sent}, {"reply", record.Reply}} {
				if part[1] != "" {
					printText(out, part[0], part[1])
				}
			}
		})
	})
}

func printText(out *output, title, text string) {
	_, _ = out.WriteString("\n--- " + title + "\n" + printableLines(text) + "\n")
}

func mergeCommand() *cobra.Command {
	return assistReport("merge ID", "Check a validated reply again, and add its claims as inferred lineage", 1, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) error {
		w, err := loadSettled(ctx, arguments[1:])
		if err != nil {
			return err
		}
		record, err := a.Merge(ctx, w.Snapshot, arguments[0])
		if err == nil { // the edges need the statements and assets that they join
			err = a.Store.Save(ctx, w.root, w.Snapshot)
		}
		if err != nil {
			return err
		}
		return out.either(record, func() {
			printRecord(out, record)
			out.line("to take that back: forge-lsp assist unmerge %.8s", record.ID)
		})
	})
}

func unmergeCommand() *cobra.Command {
	return assistReport("unmerge ID", "Take a merge back", 1, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) error {
		record, err := a.Store.Unmerge(ctx, a.Root, arguments[0])
		if err != nil {
			return err
		}
		return out.either(record, func() { out.line("took back %.8s, which is validated again", record.ID) })
	})
}
