package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
)

type deleteJSON struct {
	Verdict  string        `json:"verdict"`
	Blockers []blockerJSON `json:"blockers"`
	Gaps     []gapJSON     `json:"gaps"`
	Deletes  []string      `json:"deletes"`
	Keeps    []keepJSON    `json:"keeps"`
}

type blockerJSON struct {
	Name string `json:"name"`
	Via  string `json:"via"`
	File string `json:"file"`
	Line int    `json:"line"`
}

type keepJSON struct {
	Name   string   `json:"name"`
	HeldBy []string `json:"held_by"`
}

func deleteCommand() *cobra.Command {
	var cascade, apply bool
	command := report("delete NAME [DIR]", "Say whether NAME is safe to delete", cobra.RangeArgs(1, 2), func(ctx context.Context, out *output, arguments []string) error {
		w, ids, err := loadNamed(ctx, arguments)
		if err != nil {
			return err
		}
		if apply {
			return errors.New("--apply removes only artifact files; to drop this, write a migration")
		}
		verdict := w.Verdict(ids, cascade)
		if err := out.either(w.verdictJSON(verdict), func() { w.printVerdict(out, verdict) }); err != nil || verdict.Outcome() == "safe" {
			return err
		}
		return errFindings
	})
	command.Flags().BoolVar(&cascade, "cascade", false, "also delete what the database would drop along with it")
	command.Flags().BoolVar(&apply, "apply", false, "remove the files, if that is safe")
	return command
}

func (w workspace) verdictJSON(verdict analysis.Verdict) deleteJSON {
	result := deleteJSON{Verdict: verdict.Outcome(), Gaps: gapsJSON(verdict.Gaps)}
	for _, blocker := range verdict.Blockers {
		name := blocker.File.Path
		if blocker.ID.Asset != "" {
			name = w.Name(blocker.ID)
		}
		result.Blockers = append(result.Blockers, blockerJSON{name, blocker.Via, blocker.File.Path, blocker.Line()})
	}
	for _, id := range verdict.Deletes {
		result.Deletes = append(result.Deletes, w.Name(id))
	}
	return result
}

func (w workspace) printVerdict(out *output, verdict analysis.Verdict) {
	out.line("%s", map[string]string{
		"safe":    "safe: nothing in the workspace depends on it",
		"blocked": "blocked: " + counted(len(verdict.Blockers), "dependent"),
		"unknown": "unknown: no dependent was found, but " + counted(len(verdict.Gaps), "gap") + " could hide one",
	}[verdict.Outcome()])
	for _, blocker := range verdict.Blockers {
		out.line("  %s: %s", place(blocker.Location), blocker.Message())
	}
	for _, gap := range verdict.Gaps {
		out.line("  %s: perhaps %s", place(gap.Location), gap.Reason)
	}
	if len(verdict.Deletes) > 1 {
		out.line("it would delete:")
		for _, id := range verdict.Deletes {
			out.line("  %s", w.Phrase(id))
		}
	}
}
