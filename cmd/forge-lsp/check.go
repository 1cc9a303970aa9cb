package main

import (
	"context"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
)

type diagnosticJSON struct {
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Column   int           `json:"column"`
	Severity string        `json:"severity"`
	Code     facts.Code    `json:"code"`
	Message  string        `json:"message"`
	Related  []relatedJSON `json:"related"`
}

type relatedJSON struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (w workspace) diagnostics() (all []analysis.Diagnostic) {
	for _, file := range w.Files() {
		all = append(all, w.Diagnostics(file.Path)...)
	}
	return all
}

func checkCommand() *cobra.Command {
	return report("check [DIR]", "Report the problems in a workspace", cobra.MaximumNArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		w, err := load(ctx, arguments, false)
		if err != nil {
			return err
		}
		var found []diagnosticJSON
		counts := map[facts.Severity]int{}
		for _, d := range w.diagnostics() {
			counts[d.Severity]++
			at := d.File.Text.Position(d.Span.Start, text.Characters)
			entry := diagnosticJSON{d.File.Path, at.Line + 1, at.Column + 1, d.Severity.String(), d.Code, d.Message, nil}
			for _, related := range d.Related {
				entry.Related = append(entry.Related, relatedJSON{related.File.Path, related.Line(), related.Message()})
			}
			found = append(found, entry)
		}
		err = out.either(map[string]any{"diagnostics": found}, func() {
			for _, d := range found {
				out.line("%s:%d:%d: %s: %s [%s]", d.File, d.Line, d.Column, d.Severity, d.Message, d.Code)
				for _, related := range d.Related {
					out.line("    %s:%d: %s", related.File, related.Line, related.Message)
				}
			}
			out.line("%s, %s in %s", counted(counts[facts.Error], "error"), counted(counts[facts.Warning], "warning"), counted(len(w.Files()), "file"))
		})
		if err == nil && counts[facts.Error] > 0 {
			return errFindings
		}
		return err
	})
}
