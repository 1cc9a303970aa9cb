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
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"forge-lsp/analysis"
)

// Store is a home directory. Its methods may be called concurrently.
type Store struct {
	Home string
	// ParserVersion is part of each cache key, and must change with the parsers.
	ParserVersion string
	// Idle is how long a server must be left alone before it looks after the store; a minute if it is zero.
	Idle time.Duration
	// Waiting, if set, is called when another process has held the store for long enough to notice.
	Waiting func()

	mu sync.Mutex
	// summaries holds, by workspace root, what was worked out about each file in the last save.
	summaries map[string]map[*analysis.File]*summary
	// memories holds, likewise, a memory of that save.
	memories sync.Map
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

// These lie in the home.
const (
	databaseFile  = "dataforge.duckdb"
	blobFolder    = "blobs"
	historyFolder = "history-recovery"
	backupFolder  = "backups"
)

// File returns the path of the database.
func (s *Store) File() string { return filepath.Join(s.Home, databaseFile) }

// transaction works on the connection itself, as an Appender cannot join a sql.Tx.
func transaction(ctx context.Context, connection *sql.Conn, work func() error) error {
	if _, err := connection.ExecContext(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		_, rollback := connection.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
		return errors.Join(err, rollback)
	}
	// A commit that was interrupted could not say whether it took place.
	_, err := connection.ExecContext(context.WithoutCancel(ctx), "COMMIT")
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
