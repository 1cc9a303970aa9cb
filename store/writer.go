package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"forge-lsp/analysis/disk"
	"forge-lsp/migrations"
)

// writer changes tables within one transaction. After the first error it does
// nothing more, so callers check once, at the end.
type writer struct {
	rows
	ctx        context.Context
	connection *sql.Conn
	// senders are the rows of the goroutines of addEach.
	senders [mostSenders]rows
	err     error
}

func newWriter(ctx context.Context, connection *sql.Conn) writer {
	return writer{ctx: ctx, connection: connection}
}

// with gives work a writer, whose error comes before work's own.
func with(ctx context.Context, work func(*writer) error) func(*sql.Conn) error {
	return func(connection *sql.Conn) error { return new(newWriter(ctx, connection)).run(work) }
}

// read runs work as one batch that cannot write. A store of an earlier schema is migrated first.
func (s *Store) read(ctx context.Context, work func(*writer) error) error {
	outdated := false
	err := s.batch(ctx, ctx, readOnly, with(ctx, func(w *writer) error {
		if outdated = w.schema() < len(migrations.All()); outdated {
			return nil
		}
		return work(w)
	}))
	if err == nil && outdated {
		return s.write(ctx, work)
	}
	return err
}

// write runs work as one batch and one transaction.
func (s *Store) write(ctx context.Context, work func(*writer) error) error {
	return s.batch(ctx, ctx, readWrite, with(ctx, func(w *writer) error { return w.transact(work) }))
}

// transact commits what work does, unless it or the writer fails.
func (w *writer) transact(work func(*writer) error) error {
	return transaction(w.ctx, w.connection, func() error { return w.run(work) })
}

func (w *writer) run(work func(*writer) error) error {
	err := work(w)
	w.flush()
	return cmp.Or(w.err, err)
}

func (w *writer) schema() int { return int(w.count(`SELECT max(version) FROM schema_migrations`)) }

// count returns the one number that a query selects.
func (w *writer) count(query string, arguments ...any) int64 {
	var number sql.NullInt64
	w.each(query, []any{&number}, func() {}, arguments...)
	return number.Int64
}

// texts returns the one column that a query selects, without its nulls.
func (w *writer) texts(query string, arguments ...any) (all []string) {
	var text sql.NullString
	w.each(query, []any{&text}, func() {
		if text.Valid {
			all = append(all, text.String)
		}
	}, arguments...)
	return all
}

// own makes a workspace the one that $1 and added rows stand for.
func (w *writer) own(workspace string) { w.workspace = workspace }

// enter makes the workspace at root the writer's own, and reports whether there is one.
func (w *writer) enter(root string) bool {
	id := ""
	w.each(`SELECT workspace_id FROM workspaces WHERE root = ?`, []any{&id}, func() {}, validText(disk.Resolved(root)))
	w.own(id)
	return id != ""
}

func (w *writer) enterOrCreate(root string) {
	if !w.enter(root) {
		w.create(root, filepath.Base(disk.Resolved(root)), "")
	}
}

func (w *writer) create(root, name, description string) {
	w.own(randomID())
	w.add("workspaces", name, disk.Resolved(root), description, time.Now())
}

// exec runs SQL in which $1, if used, is the workspace.
func (w *writer) exec(statement string, arguments ...any) {
	if w.flush(); w.err == nil {
		_, w.err = w.connection.ExecContext(w.ctx, statement, w.bind(statement, arguments)...)
	}
}

func (w *writer) each(query string, targets []any, visit func(), arguments ...any) {
	if w.flush(); w.err == nil {
		w.err = each(w.ctx, w.connection, query, w.bind(query, arguments), targets, visit)
	}
}

func (w *writer) bind(statement string, arguments []any) []any {
	if strings.Contains(statement, "$1") {
		return append([]any{w.workspace}, arguments...)
	}
	return arguments
}

// deleteWhere removes the rows of a table whose column has one of the values.
func (w *writer) deleteWhere(table, column string, values []string) {
	if len(values) > 0 {
		w.stage("doomed", values)
		w.exec(fmt.Sprintf("DELETE FROM %s WHERE %s IN (FROM doomed)", table, column))
	}
}

// deleteReturning first finds where the rows lie, since RETURNING has DuckDB unpack every column of all that it scans.
func (w *writer) deleteReturning(table, filter, column string) []string {
	var first, last int64
	w.each("SELECT coalesce(min(rowid), 0), coalesce(max(rowid), 0) FROM "+table+" WHERE "+filter, []any{&first, &last}, func() {})
	return w.texts(fmt.Sprintf("DELETE FROM %s WHERE rowid BETWEEN %d AND %d AND %s RETURNING %s", table, first, last, filter, column))
}

// stage puts values into a temporary table with the one column id.
func (w *writer) stage(table string, values []string) {
	w.exec("CREATE OR REPLACE TEMP TABLE " + table + " (id TEXT)")
	for _, value := range values {
		w.addShared(table, value)
	}
}

// keyed is whatever a table has rows for under one key.
type keyed[T any] struct {
	key  string
	item T
}

// outdated compares a table with the rows that it should have under each key. rowsOf gives them as the text of the
// listed columns after the first, which is the key. It deletes the rows of each key that differs, and returns what is to be written.
func outdated[T any](w *writer, table string, columns []string, wanted []keyed[T], rowsOf func(T) [][]string) (write []keyed[T]) {
	var doomed []string
	stored := map[string][]string{}
	var key, text string
	w.each(fmt.Sprintf("SELECT %s, concat(%s) FROM %s WHERE workspace_id = $1", columns[0], strings.Join(columns[1:], ", chr(31), "), table),
		[]any{&key, &text}, func() { stored[key] = append(stored[key], text) })
	for _, entry := range wanted {
		if old := stored[entry.key]; old == nil {
			write = append(write, entry)
		} else if !sameRows(old, rowsOf(entry.item)) {
			write, doomed = append(write, entry), append(doomed, entry.key)
		}
		delete(stored, entry.key)
	}
	w.deleteWhere(table, columns[0], slices.AppendSeq(doomed, maps.Keys(stored)))
	return write
}

func sameRows(stored []string, wanted [][]string) bool {
	texts := make([]string, len(wanted))
	for i, row := range wanted {
		texts[i] = validText(strings.Join(row, "\x1f"))
	}
	slices.Sort(texts)
	slices.Sort(stored)
	return slices.Equal(texts, stored)
}

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var jsonBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func toJSON(value any) string {
	encoded := jsonBuffers.Get().(*bytes.Buffer)
	defer jsonBuffers.Put(encoded)
	encoded.Reset()
	_ = json.MarshalWrite(encoded, value, jsonOptions) // only plain data comes here
	return encoded.String()
}
