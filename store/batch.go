package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/gofrs/flock"

	"forge-lsp/migrations"
)

type access bool

const (
	readOnly  access = false
	readWrite access = true
)

const (
	retryInterval = 10 * time.Millisecond
	noticeable    = 3 * time.Second
)

// batch runs work on the open database. It waits for its turn until wait ends.
func (s *Store) batch(ctx, wait context.Context, mode access, work func(*sql.Conn) error) error {
	return s.explain(s.locked(wait, mode, func() error {
		if mode == readWrite && s.missing() {
			if err := s.create(ctx); err != nil {
				return err
			}
		}
		return s.connect(ctx, wait, s.File(), mode, work)
	}))
}

func (s *Store) missing() bool {
	_, err := os.Stat(s.File())
	return errors.Is(err, fs.ErrNotExist)
}

// locked runs work while no other process writes, or if mode is readWrite, reads.
func (s *Store) locked(wait context.Context, mode access, work func() error) (err error) {
	// The driver reads its path as part of a URL, with no way to escape these.
	if strings.ContainsAny(s.Home, "?%#") {
		return errors.New("DuckDB cannot open a path that holds ?, % or #; choose another folder for the home")
	}
	lock := flock.New(s.File() + ".lock")
	acquire := lock.TryLockContext
	if mode == readWrite {
		if err := os.MkdirAll(s.Home, 0o700); err != nil {
			return err
		}
	} else if acquire = lock.TryRLockContext; s.missing() {
		return ErrEmpty
	}
	// Whoever is next holds the queue, so that overlapping readers cannot keep a save out for ever.
	queue := flock.New(filepath.Join(s.Home, "queue.lock"))
	err = s.await(wait, func(wait context.Context, retry time.Duration) (bool, error) {
		if _, err := queue.TryLockContext(wait, retry); err != nil {
			return false, err
		}
		defer func() { _ = queue.Unlock() }()
		return acquire(wait, retry)
	})
	// A home that cannot be written can still be read, under DuckDB's own lock.
	if err != nil && (mode == readWrite || !unwritable(err)) {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	return work()
}

func (s *Store) await(wait context.Context, acquire func(context.Context, time.Duration) (bool, error)) error {
	if s.Waiting != nil {
		defer time.AfterFunc(noticeable, s.Waiting).Stop()
	}
	_, err := acquire(wait, retryInterval)
	return err
}

// create makes the database under another name, since DuckDB refuses a file whose creation was cut short.
func (s *Store) create(ctx context.Context) error {
	return staged(s.File()+".new", func(staging string) error {
		fresh := filepath.Join(staging, databaseFile)
		if err := s.connect(ctx, ctx, fresh, readWrite, checkpoint(ctx)); err != nil {
			return err
		}
		// The log of a database that was moved away must not be replayed into this one.
		logs, _ := fs.Glob(os.DirFS(s.Home), databaseFile+".wal*")
		for _, log := range logs {
			if err := os.Rename(filepath.Join(s.Home, log), filepath.Join(s.Home, "orphaned-"+ShortID(randomID())+"-"+log)); err != nil {
				return err
			}
		}
		return publish(fresh, s.File())
	})
}

// checkpoint moves the log into the file. Closing does that too, but does not say if it failed.
func checkpoint(ctx context.Context) func(*sql.Conn) error {
	return func(connection *sql.Conn) error {
		_, err := connection.ExecContext(ctx, "CHECKPOINT")
		return err
	}
}

// connect opens a file whose lock is held, checks that it is ours, and if it may write, migrates it.
func (s *Store) connect(ctx, wait context.Context, file string, mode access, work func(*sql.Conn) error) (err error) {
	database, err := s.open(wait, file, mode)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	connection, err := database.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, connection.Close()) }()

	version, err := schemaVersion(ctx, connection)
	if err == nil && mode == readWrite {
		err = migrate(ctx, connection, version, migrations.All())
	} else if err == nil && version == 0 {
		err = ErrEmpty
	}
	if err != nil {
		// Closing would move the log of a killed program into a file that is not ours to change.
		_, _ = connection.ExecContext(context.WithoutCancel(ctx), "PRAGMA disable_checkpoint_on_shutdown") // it fails only if the database is beyond writing
		return err
	}
	if mode == readWrite {
		// The folder has what a killed save had no room for in memory.
		if err := os.RemoveAll(file + ".tmp"); err != nil {
			return err
		}
	}
	return work(connection)
}

// schemaVersion returns how many migrations have run, or an error if the file is not ours to change.
func schemaVersion(ctx context.Context, connection *sql.Conn) (int, error) {
	// Asking for our own columns is ten times as quick as listing them all.
	var count, highest int
	err := connection.QueryRowContext(ctx, `SELECT count(*), coalesce(max(version), 0) FROM schema_migrations
		WHERE NOT EXISTS (SELECT root FROM workspaces LIMIT 0)`).Scan(&count, &highest)
	if failure, ok := errors.AsType[*duckdb.Error](err); ok && (failure.Type == duckdb.ErrorTypeCatalog || failure.Type == duckdb.ErrorTypeBinder) {
		var columns int
		if err = connection.QueryRowContext(ctx, `SELECT count(*) FROM duckdb_columns() WHERE NOT internal`).Scan(&columns); columns == 0 {
			return 0, err
		}
	}
	switch {
	case err != nil:
		return 0, err
	case count == 0 || count != highest:
		return 0, errors.New("it belongs to another program, and is left as it is; set DATAFORGE_HOME to another folder")
	case highest > len(migrations.All()):
		return 0, fmt.Errorf("a newer forge-lsp wrote it (schema %d), and it is left as it is; upgrade, or set DATAFORGE_HOME to another folder", highest)
	}
	return highest, nil
}

// migrate runs the pending migrations as one transaction.
func migrate(ctx context.Context, connection *sql.Conn, applied int, all []string) error {
	if applied == len(all) {
		return nil
	}
	return transaction(ctx, connection, func() error {
		for version := applied + 1; version <= len(all); version++ {
			_, err := connection.ExecContext(ctx, all[version-1])
			if err == nil {
				_, err = connection.ExecContext(ctx, `INSERT INTO schema_migrations VALUES (?, ?)`, version, time.Now())
			}
			if err != nil {
				return fmt.Errorf("migration %d failed, and the store is left as it is; go back to the forge-lsp that wrote it, or set DATAFORGE_HOME to another folder: %w", version, err)
			}
		}
		return nil
	})
}
