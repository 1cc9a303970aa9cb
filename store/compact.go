package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

// Compaction is the size of the database before and after.
type Compaction struct {
	Before int64 `json:"bytes_before"`
	After  int64 `json:"bytes_after"`
}

// Compact writes the database anew, since DuckDB keeps most of the space of deleted rows.
func (s *Store) Compact(ctx context.Context) (result Compaction, err error) {
	err = s.alone(ctx, func(staging string) error {
		result, err = s.compact(ctx, staging)
		return err
	})
	return result, err
}

func (s *Store) compact(ctx context.Context, staging string) (result Compaction, err error) {
	err = s.locked(ctx, readWrite, func() error {
		// No log may be left, as it would be replayed into the copy.
		if err := s.connect(ctx, ctx, s.File(), readWrite, checkpoint(ctx)); err != nil {
			return err
		}
		result.Before = s.size()
		fresh := filepath.Join(staging, databaseFile)
		if err := s.copyDatabase(ctx, fresh); err != nil {
			return err
		}
		if err := publish(fresh, s.File()); err != nil {
			return err
		}
		result.After = s.size()
		return os.WriteFile(s.compactSizeFile(), strconv.AppendInt(nil, result.After, 10), 0o600)
	})
	return result, err
}

// compactSizeFile holds the size of the database after its last compaction.
func (s *Store) compactSizeFile() string { return filepath.Join(s.Home, "compacted-size") }

// grown reports whether the database is over an eighth, and a few blocks, larger than it was last compacted to.
func (s *Store) grown() bool {
	text, _ := os.ReadFile(s.compactSizeFile())
	compacted, _ := strconv.ParseInt(string(text), 10, 64) // without it, any size is too large
	return s.size() > compacted+compacted/8+1<<20
}

// copyDatabase has DuckDB copy all the rows into a new file, which is whole and on disk when it returns. The lock must be held.
func (s *Store) copyDatabase(ctx context.Context, file string) (err error) {
	// Only our own SQL runs here, so it may reach both files.
	database, err := openWith(commonOptions, attaching(file))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	_, err = database.ExecContext(ctx, "ATTACH "+literal(s.File())+" AS original (READ_ONLY); COPY FROM DATABASE original TO dataforge; DETACH original; CHECKPOINT")
	return err
}
