package store

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"
)

// Upkeep is one round of maintenance, and counts what it did.
type Upkeep struct {
	Archived     Moved       `json:"archived"`
	Swept        int         `json:"swept_files"`
	CacheEntries int64       `json:"cache_entries_removed"`
	BlobsMended  int         `json:"blobs_mended"`
	BlobsRemoved int         `json:"blobs_removed"`
	Compaction   *Compaction `json:"compaction,omitzero"`

	store   *Store
	staging string
}

// upkeepSteps run in this order, each in batches of its own, so that saves can come between them.
var upkeepSteps = []func(*Upkeep, context.Context) error{
	(*Upkeep).tendHistory,
	(*Upkeep).expireRecords,
	func(u *Upkeep, ctx context.Context) error { return u.store.mendNotices(ctx) },
	(*Upkeep).pruneCache,
	(*Upkeep).tendBlobs,
	(*Upkeep).compact,
}

// Maintain runs all the steps. One that fails does not keep the later ones from freeing space.
func (s *Store) Maintain(ctx context.Context) (Upkeep, error) {
	done := Upkeep{store: s}
	err := s.alone(ctx, func(staging string) (err error) {
		if err := os.Chtimes(s.maintenanceLock(), time.Time{}, time.Now()); err != nil {
			return err
		}
		// Nothing is removed on the word of a database that is newer, or cannot be opened.
		if err := s.read(ctx, func(*writer) error { return nil }); err != nil {
			return err
		}
		done.staging = staging
		for _, step := range upkeepSteps {
			if ctx.Err() == nil {
				err = cmp.Or(err, step(&done, ctx))
			}
		}
		return cmp.Or(ctx.Err(), err)
	})
	return done, err
}

// IdleAfter implements live.Store.
func (s *Store) IdleAfter() time.Duration { return cmp.Or(s.Idle, time.Minute) }

// Tend is Maintain for those whom nobody asked, and to whom a busy or empty store is no fault.
func (s *Store) Tend(ctx context.Context) error {
	if _, err := s.Maintain(ctx); !errors.Is(err, ErrActive) && !errors.Is(err, ErrEmpty) {
		return err
	}
	return nil
}

// Neglected reports whether a day has passed with no maintenance, as in a home that no server uses.
func (s *Store) Neglected() bool {
	info, err := os.Stat(s.maintenanceLock())
	if err != nil {
		info, err = os.Stat(s.File() + ".lock") // it is as old as the home
	}
	return err == nil && time.Since(info.ModTime()) > 24*time.Hour
}

// leastArchive keeps each pause in the editor from making an archive of a run or two.
const leastArchive = 20

func (u *Upkeep) tendHistory(ctx context.Context) error {
	var due, littered []string
	err := u.store.read(ctx, func(w *writer) (err error) {
		for _, id := range w.texts(`SELECT workspace_id FROM workspaces`) {
			if w.own(id); w.unneededRuns().count() >= leastArchive {
				due = append(due, id)
			}
			_, stale, failure := u.store.staleFiles(id)
			if err = cmp.Or(err, failure); len(stale) > 0 {
				littered = append(littered, id)
			}
		}
		return err
	})
	for _, id := range due {
		err = cmp.Or(err, u.store.archiveAll(ctx, id, leastArchive, &u.Archived))
	}
	for _, id := range littered {
		swept, failure := u.store.sweep(ctx, id)
		u.Swept, err = u.Swept+len(swept), cmp.Or(err, failure)
	}
	return err
}

// foreignCacheLife is how long another build's parses are kept, since two builds may share a home.
const foreignCacheLife = 30 * 24 * time.Hour

func (u *Upkeep) pruneCache(ctx context.Context) error {
	return u.store.write(ctx, func(w *writer) error {
		u.CacheEntries = w.count(`DELETE FROM parse_cache WHERE cache_key IN (
			SELECT cache_key FROM parse_cache EXCEPT SELECT metadata ->> 'cache_key' FROM source_files WHERE workspace_id IN (
				SELECT workspace_id FROM column_analysis JOIN analysis_runs USING (workspace_id, run_id) WHERE parser_version = ? OR created_at > ?))`,
			u.store.ParserVersion, time.Now().Add(-foreignCacheLife))
		return nil
	})
}

func (u *Upkeep) tendBlobs(ctx context.Context) (err error) {
	if u.BlobsRemoved, err = u.store.removeBlobs(ctx); err == nil {
		u.BlobsMended, err = u.store.mendBlobs(ctx)
	}
	return err
}

func (u *Upkeep) compact(ctx context.Context) error {
	// A save drops its own outgrown parses, so any that are pruned are of a whole workspace.
	if u.CacheEntries == 0 && !u.store.grown() {
		return nil
	}
	result, err := u.store.compact(ctx, u.staging)
	if err == nil {
		u.Compaction = &result
	}
	return err
}

// ClearCache empties parse_cache and gives its space back. It returns how many entries it had.
func (s *Store) ClearCache(ctx context.Context) (entries int64, result Compaction, err error) {
	err = s.alone(ctx, func(staging string) error {
		err := s.write(ctx, func(w *writer) error {
			entries = w.count(`DELETE FROM parse_cache`)
			return nil
		})
		if err == nil {
			result, err = s.compact(ctx, staging)
		}
		return err
	})
	return entries, result, err
}
