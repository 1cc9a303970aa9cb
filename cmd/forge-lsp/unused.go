package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

// listedGaps bounds the gaps of one entry, since one dynamic statement may concern every name.
const listedGaps = 10

type unusedJSON struct {
	Name     string    `json:"name"`
	Title    string    `json:"title,omitzero"`
	Version  string    `json:"version,omitzero"`
	Kind     string    `json:"kind"`
	Status   string    `json:"status"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Written  bool      `json:"written,omitzero"`
	Parts    []string  `json:"parts,omitzero"`
	Gaps     []gapJSON `json:"gaps,omitzero"`
	MoreGaps int       `json:"more_gaps,omitzero"`
}

func unusedCommand() *cobra.Command {
	const short = "List the columns, tables and artifacts that nothing in the workspace reads"
	return report("unused [DIR]", short, cobra.MaximumNArgs(1), func(ctx context.Context, out *output, arguments []string) error {
		w, err := loadSettled(ctx, arguments)
		if err != nil {
			return err
		}
		found := w.Unused()
		if out.format == "text" {
			w.printUnused(out, found)
			return nil
		}
		entries := make([]unusedJSON, len(found))
		for i, unread := range found {
			entries[i] = w.unusedEntry(unread)
		}
		return out.json(map[string]any{"unused": entries})
	})
}

func (w workspace) unusedEntry(u analysis.Unread) unusedJSON {
	entity, listed := w.Entity(u.ID.Asset), min(len(u.Gaps), listedGaps)
	entry := unusedJSON{
		Name: w.Name(u.ID), Version: entity.Version, Kind: string(entity.Kind), Status: u.Status(), File: u.At.File.Path, Line: u.At.Line(),
		Written: u.Written, Gaps: gapsJSON(u.Gaps[:listed]), MoreGaps: len(u.Gaps) - listed,
	}
	if u.ID.Key != columns.Rowset {
		entry.Kind = w.ColumnKind(u.ID)
	} else if w.IsArtifact(u.ID) {
		entry.Title = w.Note(u.ID).Title
	}
	for _, part := range u.Parts {
		entry.Parts = append(entry.Parts, w.Entity(part.Asset).Kind.Prose()+" "+w.Entity(part.Asset).Name.String())
	}
	return entry
}

func (w workspace) printUnused(out *output, found []analysis.Unread) {
	if len(found) == 0 {
		out.line("every column, table and artifact is read")
	}
	for _, section := range []struct{ status, meaning string }{
		{"unused", "nothing in the workspace reads"},
		{"constrained", "only their own table's constraints and indexes name"},
		{"unknown", "a gap may read"},
	} {
		members := slices.DeleteFunc(slices.Clone(found), func(u analysis.Unread) bool { return u.Status() != section.status })
		if len(members) == 0 {
			continue
		}
		out.line("%s: %d that %s", section.status, len(members), section.meaning)
		common := commonGaps(members)
		rows := make([][]string, len(members))
		for i, unread := range members {
			unread.Gaps = slices.DeleteFunc(slices.Clone(unread.Gaps), func(gap analysis.Gap) bool { return common[gap] })
			rows[i] = w.unusedEntry(unread).row()
		}
		out.table(rows)
		for _, gap := range members[0].Gaps {
			if common[gap] {
				out.line("  any of these may be read at %s: %s", gap.Place(), gap.Reason)
			}
		}
	}
}

// commonGaps returns those that each of several entries has.
func commonGaps(entries []analysis.Unread) map[analysis.Gap]bool {
	counts, common := map[analysis.Gap]int{}, map[analysis.Gap]bool{}
	for _, entry := range entries {
		for _, gap := range entry.Gaps {
			if counts[gap]++; counts[gap] == len(entries) && len(entries) > 1 {
				common[gap] = true
			}
		}
	}
	return common
}

func (u unusedJSON) row() []string {
	var remarks []string
	if u.Version != "" {
		u.Name += ":" + u.Version
	}
	if u.Title != "" {
		u.Name, remarks = u.Title, []string{u.Name}
	}
	if u.Written {
		remarks = append(remarks, "written")
	}
	if len(u.Gaps) == 0 {
		remarks = append(remarks, u.Parts...)
	} else {
		gap := fmt.Sprintf("%s:%d: %s", u.Gaps[0].File, u.Gaps[0].Line, u.Gaps[0].Reason)
		if more := len(u.Gaps) - 1 + u.MoreGaps; more > 0 {
			gap += fmt.Sprintf(" (and %d more)", more)
		}
		remarks = append(remarks, gap)
	}
	return []string{"  " + u.Kind, u.Name, fmt.Sprintf("%s:%d", u.File, u.Line), strings.Join(remarks, "; ")}
}
