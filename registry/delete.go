package registry

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"forge-lsp/graph"
)

var holding = graph.Holding[*Artifact]{
	Holders:  func(a *Artifact) []*Artifact { return a.holders },
	Contents: func(a *Artifact) []*Artifact { return a.contents },
}

// Deletion is what deleting an artifact would do.
type Deletion struct {
	Blockers []*Artifact
	// Deletes starts with the target, and has each artifact after all that hold it.
	Deletes []*Artifact
	Keeps   []Kept
}

// Kept is an artifact that a cascade reaches, but that others still hold.
type Kept struct {
	Logical string
	HeldBy  []string
}

func planDeletion(target *Artifact, cascade bool) Deletion {
	plan := Deletion{Blockers: holding.Blockers(target), Deletes: []*Artifact{target}}
	if len(plan.Blockers) > 0 || !cascade {
		return plan
	}
	var kept []*Artifact
	plan.Deletes, kept = holding.Cascade(plan.Deletes)
	gone := map[*Artifact]bool{}
	for _, artifact := range plan.Deletes {
		gone[artifact] = true
	}
	for _, artifact := range kept {
		keep := Kept{Logical: artifact.Logical}
		for _, holder := range holding.Blockers(artifact) {
			if !gone[holder] {
				keep.HeldBy = append(keep.HeldBy, holder.Logical)
			}
		}
		slices.Sort(keep.HeldBy)
		plan.Keeps = append(plan.Keeps, keep)
	}
	slices.SortFunc(plan.Keeps, func(a, b Kept) int { return strings.Compare(a.Logical, b.Logical) })
	return plan
}

// Hold is an edge that blocks a deletion.
type Hold struct {
	// By is the holder's logical URN.
	By   string
	Type graph.EdgeType
}

// Holds returns what holds an artifact now.
func (c *Client) Holds(ctx context.Context, target *Artifact) (holds []Hold, err error) {
	err = c.read(ctx, func(tx pgx.Tx) error {
		holds, err = holdsOn(ctx, tx, target)
		return err
	})
	return holds, err
}

func holdsOn(ctx context.Context, tx pgx.Tx, target *Artifact) (holds []Hold, err error) {
	var (
		hold    Hold
		written string
	)
	// An edge that no writer has filled in holds its target all the same.
	err = each(ctx, tx, `
		SELECT DISTINCT a.logical_urn, reference_type, CASE WHEN target_artifact_id IS NULL THEN target_urn ELSE $2 END
		FROM model_forge.artifact_reference JOIN model_forge.artifact_version v ON v.id = from_version_id
		JOIN model_forge.artifact a ON a.id = v.artifact_id AND a.current_version = v.version
		WHERE (target_artifact_id = $1 OR target_artifact_id IS NULL AND starts_with(target_urn, $2)) AND a.id <> $1 ORDER BY 1, 2`,
		[]any{target.ID, target.Logical}, []any{&hold.By, &hold.Type, &written}, func() {
			if urn, _ := graph.ParseURN(written); urn.Logical == target.Logical || written == target.Logical {
				holds = append(holds, hold)
			}
		})
	return slices.Compact(holds), err
}

// Delete removes an artifact with all its versions, in a transaction of its own, unless something holds
// it by then. keep is given the versions first. One that is gone already is no fault.
func (c *Client) Delete(ctx context.Context, target *Artifact, keep func([]graph.Record) error) (holds []Hold, err error) {
	err = c.write(ctx, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, []string{target.Logical}); err != nil {
			return err
		}
		// Any writer of an edge to the row shares its lock, through the foreign key. So none can be on the way.
		err := tx.QueryRow(ctx, `SELECT FROM model_forge.artifact WHERE id = $1 FOR UPDATE`, target.ID).Scan()
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if holds, err = holdsOn(ctx, tx, target); err != nil || holds != nil {
			return err
		}
		versions, err := readRecords(ctx, tx, `WHERE a.id = $1`, target.ID)
		if err == nil {
			err = keep(versions)
		}
		if err == nil {
			_, err = tx.Exec(ctx, `DELETE FROM model_forge.artifact WHERE id = $1`, target.ID)
		}
		return err
	})
	return holds, err
}
