// Package store keeps what is saved in DuckDB: sources, the parse cache,
// statements, column lineage and the artifact registry.
//
// DuckDB admits one process at a time, and many share a home. So a process
// holds the file only for a batch: lock, open, one transaction, close.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/gofrs/flock"

	"forge-lsp/analysis"
	"forge-lsp/migrations"
)

// Store is a home directory. Its methods may be called concurrently.
type Store struct {
	Home string
	// ParserVersion is part of each cache key, and must change with the parsers.
	ParserVersion string

	mu sync.Mutex
	// summaries holds, by workspace root, what was worked out about each file in the last save.
	summaries map[string]map[*analysis.File]*summary
}

// DefaultHome returns DATAFORGE_HOME, or else dataforge in the user's data directory.
func DefaultHome() (string, error) {
	if home := os.Getenv("DATAFORGE_HOME"); home != "" {
		return filepath.Abs(home)
	}
	data := os.Getenv("XDG_DATA_HOME")
	if runtime.GOOS == "windows" {
		data = os.Getenv("LocalAppData")
	}
	if !filepath.IsAbs(data) {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot find a place for the store; set DATAFORGE_HOME: %w", err)
		}
		if data = filepath.Join(user, ".local", "share"); runtime.GOOS == "darwin" {
			data = filepath.Join(user, "Library", "Application Support")
		}
	}
	return filepath.Join(data, "dataforge"), nil
}

// File returns the path of the database.
func (s *Store) File() string { return filepath.Join(s.Home, "dataforge.duckdb") }

// ErrEmpty means that nothing has been stored in the home yet.
var ErrEmpty = errors.New("nothing is stored yet; run forge-lsp index first")

type access bool

const (
	readOnly  access = false
	readWrite access = true
)

const retryInterval = 10 * time.Millisecond

// batch runs work on the open database. It waits for its turn until wait ends.
func (s *Store) batch(ctx, wait context.Context, mode access, work func(*sql.Conn) error) error {
	if err := s.locked(ctx, wait, mode, work); err != nil {
		return fmt.Errorf("store %s: %w", s.File(), err)
	}
	return nil
}

func (s *Store) locked(ctx, wait context.Context, mode access, work func(*sql.Conn) error) (err error) {
	// The driver reads its path as part of a URL, with no way to escape these.
	if strings.ContainsAny(s.Home, "?%#") {
		return errors.New("DuckDB cannot open a path that holds ?, % or #; set DATAFORGE_HOME to another folder")
	}
	lock := flock.New(s.File() + ".lock")
	acquire := lock.TryLockContext
	if mode == readWrite {
		if err := os.MkdirAll(s.Home, 0o700); err != nil {
			return err
		}
	} else if _, err := os.Stat(s.File()); errors.Is(err, fs.ErrNotExist) {
		return ErrEmpty
	} else {
		acquire = lock.TryRLockContext
	}
	if _, err := acquire(wait, retryInterval); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	database, err := s.open(wait, mode)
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
	}
	if err != nil {
		return err
	}
	return work(connection)
}

// open waits while a program that does not take our lock, such as DuckDB's shell, has the file.
func (s *Store) open(wait context.Context, mode access) (*sql.DB, error) {
	options := "?autoinstall_known_extensions=false&autoload_known_extensions=false&enable_external_access=false&memory_limit=2GB"
	if mode == readOnly {
		options += "&access_mode=read_only"
	}
	for {
		connector, err := duckdb.NewConnector(s.File()+options, nil)
		if err == nil {
			return sql.OpenDB(connector), nil
		}
		if !strings.Contains(err.Error(), "Could not set lock on file") {
			return nil, fmt.Errorf("it cannot be opened, and is left as it is; move it away to start a new one: %w", err)
		}
		select {
		case <-wait.Done():
			return nil, err
		case <-time.After(10 * retryInterval):
		}
	}
}

// schemaVersion returns how many migrations have run, or an error if the file is not ours to change.
func schemaVersion(ctx context.Context, connection *sql.Conn) (int, error) {
	var tables, ours, count, highest int
	err := connection.QueryRowContext(ctx, `
		SELECT count(DISTINCT table_name),
		       count(*) FILTER ((table_name, column_name) IN (('schema_migrations', 'version'), ('workspaces', 'root')))
		FROM duckdb_columns() WHERE NOT internal`).Scan(&tables, &ours)
	if err != nil || tables == 0 {
		return 0, err
	}
	if ours == 2 {
		err = connection.QueryRowContext(ctx, `SELECT count(*), coalesce(max(version), 0) FROM schema_migrations`).Scan(&count, &highest)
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
				return fmt.Errorf("migration %d failed, and nothing was changed: %w", version, err)
			}
		}
		return nil
	})
}

// transaction works on the connection itself, as an Appender cannot join a sql.Tx.
func transaction(ctx context.Context, connection *sql.Conn, work func() error) error {
	if _, err := connection.ExecContext(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		_, rollback := connection.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
		return errors.Join(err, rollback)
	}
	_, err := connection.ExecContext(ctx, "COMMIT")
	return err
}

// each runs a query, and calls visit after scanning each row into targets.
func each(ctx context.Context, connection *sql.Conn, query string, arguments, targets []any, visit func()) error {
	rows, err := connection.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
