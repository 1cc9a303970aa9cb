package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/duckdb/duckdb-go/v2"
)

const (
	// commonOptions keep DuckDB from downloading anything, and from taking most of the machine's memory.
	commonOptions = "?autoinstall_known_extensions=false&autoload_known_extensions=false&memory_limit=2GB"
	// packOnce keeps it from packing parse_cache again, which would double the time of reading it. As an option, this is ignored.
	packOnce = "SET disabled_compression_methods = 'zstd';"
	// groupRows is the size of a row group, which DuckDB compresses and rewrites as a whole. With its
	// own 122,880, a large save would wait in memory until its commit.
	groupRows = 16384
)

// open waits while a program that does not take our lock, such as DuckDB's shell, has the file.
func (s *Store) open(wait context.Context, file string, mode access) (database *sql.DB, err error) {
	err = s.await(wait, func(wait context.Context, retry time.Duration) (bool, error) {
		for {
			database, err = openWith(opening(file, mode))
			if err == nil {
				return true, nil
			}
			if !strings.Contains(err.Error(), "Could not set lock on file") {
				return false, unreadable{err}
			}
			select {
			case <-wait.Done():
				return false, wait.Err()
			case <-time.After(10 * retry):
			}
		}
	})
	return database, err
}

// opening returns the arguments of openWith for a file that may reach no other.
func opening(file string, mode access) (source, setup string) {
	direct := file + commonOptions + "&enable_external_access=false"
	switch {
	case mode == readOnly:
		return direct + "&access_mode=read_only", ""
	case !utf8.ValidString(file): // SQL cannot name it
		return direct, packOnce
	default:
		return commonOptions, attaching(file) + "SET enable_external_access = false"
	}
}

// openWith runs some statements on the one connection that the database then lends.
func openWith(source, setup string) (*sql.DB, error) {
	connector, err := duckdb.NewConnector(source, func(connection driver.ExecerContext) (err error) {
		if setup != "" {
			_, err = connection.ExecContext(context.Background(), setup, nil)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	database := sql.OpenDB(connector)
	if err := database.PingContext(context.Background()); err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return database, nil
}

// attaching returns the statements that open a file for writing. Only ATTACH takes the size of a row group.
func attaching(file string) string {
	return packOnce + fmt.Sprintf(`SET temp_directory = %s; SET write_buffer_row_group_count = 1;
		ATTACH %s AS dataforge (TYPE duckdb, ROW_GROUP_SIZE %d); USE dataforge;`, literal(file+".tmp"), literal(file), groupRows)
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
