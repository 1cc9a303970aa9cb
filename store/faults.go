package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/duckdb/duckdb-go/v2"
)

// ErrEmpty means that nothing has been stored in the home yet.
var ErrEmpty = errors.New("nothing is stored yet; run forge-lsp index first")

// refusal is an error whose words are all that the user needs.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, arguments ...any) error { return refusal{fmt.Errorf(format, arguments...)} }

// unreadable is DuckDB's failure to open the file.
type unreadable struct{ error }

// explain gives an error its place and its remedy. A lasting fault always gets the same words, as the server says each once.
func (s *Store) explain(err error) error {
	_, explained := errors.AsType[refusal](err)
	switch {
	case err == nil || explained || errors.Is(err, context.Canceled):
		return err
	case mentions(err, syscall.ENOSPC.Error(), syscall.EDQUOT.Error(), syscall.EFBIG.Error(), "not enough space on the disk"):
		return refuse("store %s: its disk is full, and it keeps its last revision; free some space, or set DATAFORGE_HOME to a folder on another disk", s.File())
	case unwritable(err):
		return refuse("store %s: its home is read-only or not yours, and is left as it is; make it writable, or set DATAFORGE_HOME to another folder", s.File())
	case damaged(err):
		return refuse("store %s: it cannot be read, and is left as it is; move it away to start a new one, or restore a backup: %w", s.File(), err)
	default:
		return refuse("store %s: %w", s.File(), err)
	}
}

// mentions goes by words, since DuckDB passes on the system's errors only as text.
func mentions(err error, causes ...string) bool {
	message := strings.ToLower(err.Error())
	return slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(message, cause) })
}

func unwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || mentions(err, syscall.EROFS.Error(), syscall.EACCES.Error(), "access is denied")
}

// damaged covers the file that opens, and fails when a part of it is read.
func damaged(err error) bool {
	if _, unopened := errors.AsType[unreadable](err); unopened {
		return true
	}
	failure, ok := errors.AsType[*duckdb.Error](err)
	return ok && (failure.Type == duckdb.ErrorTypeSerialization || mentions(failure, "corrupt database file", "could not read enough bytes"))
}
