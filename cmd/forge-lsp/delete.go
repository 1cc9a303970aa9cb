package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

type deleteJSON struct {
	Verdict  string        `json:"verdict"`
	Blockers []blockerJSON `json:"blockers"`
	Gaps     []gapJSON     `json:"gaps"`
	Deletes  []string      `json:"deletes"`
	Keeps    []keepJSON    `json:"keeps"`
	Files    []string      `json:"files,omitzero"`
	Sharing  []string      `json:"sharing,omitzero"`
	Removed  []string      `json:"removed,omitzero"`
	Trash    string        `json:"trash,omitzero"`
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
		if apply && !w.IsArtifact(ids[0]) {
			return errors.New("--apply removes only artifact files; change anything else by hand, or with a migration")
		}
		if w.IsArtifact(ids[0]) {
			if ids = slices.DeleteFunc(ids, func(id columns.ID) bool { return w.Entity(id.Asset).Definition.File.Outside() }); len(ids) == 0 {
				return errors.New("it is in the registry, and not in the workspace; use forge-lsp registry delete")
			}
		}
		var verdict analysis.Verdict
		if file := w.fileNamed(arguments[0]); file != "" && w.IsArtifact(ids[0]) {
			verdict = w.FileVerdict([]string{file}, cascade)
		} else {
			verdict = w.Verdict(ids, cascade)
		}
		safe, removal := verdict.Outcome() == "safe", remover{workspace: w}
		switch {
		case !safe:
			err = errFindings
		case apply && verdict.Sharing != nil:
			return fmt.Errorf("nothing was removed: its file also holds %s, which would stay", w.Phrase(verdict.Sharing[0]))
		case apply:
			err = removal.remove(verdict.Files)
		}
		result := w.verdictJSON(verdict)
		result.Removed, result.Trash = removal.removed, string(removal.trash)
		return cmp.Or(out.either(result, func() {
			if w.printVerdict(out, verdict); result.Removed != nil {
				out.line("removed %s; to undo that, copy back what is in %s", counted(len(result.Removed), "file"), result.Trash)
			}
		}), err)
	})
	command.Flags().BoolVar(&cascade, "cascade", false, "also delete an SQL object's dependents, or an artifact's contents that nothing else holds")
	command.Flags().BoolVar(&apply, "apply", false, "remove an artifact's files if that is safe, keeping copies")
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
	for _, kept := range verdict.Keeps {
		result.Keeps = append(result.Keeps, keepJSON{w.Name(kept.ID), w.Holders(kept, w.Name)})
	}
	for _, id := range verdict.Sharing {
		result.Sharing = append(result.Sharing, w.Name(id))
	}
	if verdict.Sharing == nil {
		for _, file := range verdict.Files {
			result.Files = append(result.Files, file.Path)
		}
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
		out.line("  %s: %s", blocker.Place(), blocker.Message())
	}
	for _, gap := range verdict.Gaps {
		out.line("  %s: perhaps %s", gap.Place(), gap.Reason)
	}
	list := out.list
	if len(verdict.Deletes) > 1 {
		list("it would delete:", len(verdict.Deletes), func(i int) string { return w.Phrase(verdict.Deletes[i]) })
	}
	list("it would keep:", len(verdict.Keeps), func(i int) string {
		return w.Phrase(verdict.Keeps[i].ID) + ", held by " + strings.Join(w.Holders(verdict.Keeps[i], w.Phrase), ", ")
	})
	if len(verdict.Blockers) == 0 && verdict.Sharing == nil {
		list("the files:", len(verdict.Files), func(i int) string { return verdict.Files[i].Path })
	}
	list("its file cannot be removed, as it also holds:", len(verdict.Sharing), func(i int) string { return w.Phrase(verdict.Sharing[i]) })
}
