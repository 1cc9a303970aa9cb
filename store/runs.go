package store

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Run is one save that changed something.
type Run struct {
	ID       string    `json:"id"`
	Status   string    `json:"status"`
	At       time.Time `json:"at"`
	Seconds  float64   `json:"seconds"`
	Analyzed int       `json:"analyzed"`
	Cached   int       `json:"cached"`
	// Files counts those whose text changed, and FirstFile is one of them.
	Files     int    `json:"files"`
	FirstFile string `json:"first_file,omitzero"`
}

// Runs returns the runs of a workspace that are not archived, newest first.
func (s *Store) Runs(ctx context.Context, workspace string) (runs []Run, err error) {
	err = s.read(ctx, func(w *writer) error {
		if err := w.find(workspace); err != nil {
			return err
		}
		var run Run
		w.each(`SELECT run_id, status, created_at, duration, analyzed, cached, coalesce(len(paths), 0), coalesce(paths[1], '')
			FROM (SELECT *, json_keys(snapshot, 'files') AS paths FROM analysis_runs WHERE workspace_id = $1) ORDER BY created_at DESC`,
			[]any{&run.ID, &run.Status, &run.At, &run.Seconds, &run.Analyzed, &run.Cached, &run.Files, &run.FirstFile}, func() { runs = append(runs, run) })
		return nil
	})
	return runs, err
}

// Comparison is how the workspace at one run differs from the workspace at another.
type Comparison struct {
	From   string            `json:"from"`
	To     string            `json:"to"`
	Files  FileChanges       `json:"files"`
	Assets Delta[NamedAsset] `json:"assets"`
	Edges  Delta[NamedEdge]  `json:"edges"`
}

// FileChanges holds paths.
type FileChanges struct {
	Added   []string `json:"added"`
	Changed []string `json:"changed"`
	Removed []string `json:"removed"`
}

// Compare adds up the runs between two, in either order, archived or not. An empty to is the latest run,
// and an empty from the one before that.
func (s *Store) Compare(ctx context.Context, workspace, from, to string) (result Comparison, err error) {
	err = s.read(ctx, func(w *writer) error {
		if err := w.find(workspace); err != nil {
			return err
		}
		snapshots := map[string]string{}
		var id, snapshot string
		w.each(`SELECT run_id, coalesce(snapshot, '{}') FROM analysis_runs WHERE workspace_id = $1`, []any{&id, &snapshot}, func() { snapshots[id] = snapshot })
		latest := w.lastRun().id
		var step change
		_ = json.Unmarshal([]byte(snapshots[latest]), &step, jsonOptions) // then it names no run before it
		if from, to = cmp.Or(from, step.Previous), cmp.Or(to, latest); from == "" || to == "" {
			return refuse("the workspace does not have two runs yet")
		}
		if result, err = compareRuns(snapshots, from, to); err == nil {
			return nil
		}
		archives, err := s.archives(w)
		if err != nil {
			return err
		}
		for _, archive := range archives {
			// One that is damaged matters only if its runs are then missed.
			records, err := s.openArchive(w, archive.ID, false)
			if err != nil {
				records, _ = s.openArchive(w, archive.ID, true)
			}
			for _, run := range records.Analyses {
				if _, live := snapshots[run.ID]; !live && run.Snapshot != nil {
					snapshots[run.ID] = *run.Snapshot
				}
			}
		}
		result, err = compareRuns(snapshots, from, to)
		return err
	})
	return result, err
}

func compareRuns(snapshots map[string]string, from, to string) (result Comparison, err error) {
	ids := slices.Collect(maps.Keys(snapshots))
	if result.From, err = pick(ids, from, "run"); err != nil {
		return result, err
	}
	if result.To, err = pick(ids, to, "run"); err != nil {
		return result, err
	}
	steps, linked := stepsBack(snapshots, result.To, result.From)
	if slices.Reverse(steps); !linked {
		if steps, linked = stepsBack(snapshots, result.From, result.To); !linked {
			return result, refuse("a run between %s and %s is missing or damaged; see forge-lsp store history list", from, to)
		}
		for i := range steps {
			steps[i].invert()
		}
	}
	files, assets, edges := map[string]versions{}, balance[NamedAsset]{}, balance[NamedEdge]{}
	for _, step := range steps {
		for path, now := range step.Files {
			if before, seen := files[path]; seen {
				now.Old = before.Old
			}
			files[path] = now
		}
		assets.add(step.Assets)
		edges.add(step.Edges)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch file := files[path]; {
		case file.Old == file.New:
		case file.Old == "":
			result.Files.Added = append(result.Files.Added, path)
		case file.New == "":
			result.Files.Removed = append(result.Files.Removed, path)
		default:
			result.Files.Changed = append(result.Files.Changed, path)
		}
	}
	result.Assets, result.Edges = assets.net(), edges.net()
	return result, nil
}

// stepsBack returns the changes since the run older, newest first, if the run newer follows from it.
func stepsBack(snapshots map[string]string, newer, older string) (steps []change, linked bool) {
	for id := newer; id != older; {
		var step change
		if len(steps) > len(snapshots) || json.Unmarshal([]byte(snapshots[id]), &step, jsonOptions) != nil {
			return nil, false
		}
		steps, id = append(steps, step), step.Previous
	}
	return steps, true
}

func (c *change) invert() {
	for path, file := range c.Files {
		c.Files[path] = versions{file.New, file.Old}
	}
	c.Assets.Gained, c.Assets.Lost, c.Edges.Gained, c.Edges.Lost = c.Assets.Lost, c.Assets.Gained, c.Edges.Lost, c.Edges.Gained
}

// balance counts how often each item was gained, less how often it was lost.
type balance[T comparable] map[T]int

func (b balance[T]) add(delta Delta[T]) {
	for _, item := range delta.Gained {
		b[item]++
	}
	for _, item := range delta.Lost {
		b[item]--
	}
}

func (b balance[T]) net() (delta Delta[T]) {
	order := make(map[T]string, len(b))
	for item := range b {
		order[item] = fmt.Sprint(item)
	}
	for _, item := range slices.SortedFunc(maps.Keys(b), func(x, y T) int { return cmp.Compare(order[x], order[y]) }) {
		if b[item] > 0 {
			delta.Gained = append(delta.Gained, item)
		} else if b[item] < 0 {
			delta.Lost = append(delta.Lost, item)
		}
	}
	return delta
}
