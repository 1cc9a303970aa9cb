package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/duckdb/duckdb-go/v2"
)

// rows gathers rows on one goroutine, until they are sent to their tables.
type rows struct {
	// owner is the workspace's ID, converted once for all the rows.
	owner  driver.Value
	tables []tableRows
	// bytes is about the room that they take in DuckDB.
	bytes int
}

type tableRows struct {
	name   string
	width  int
	values []driver.Value // row after row
}

// add appends a row that belongs to the workspace.
func (r *rows) add(table string, values ...driver.Value) {
	r.fill(table, []driver.Value{r.owner}, values)
}

func (r *rows) addShared(table string, values ...driver.Value) {
	r.fill(table, nil, values)
}

func (r *rows) table(name string, width int) *tableRows {
	i := slices.IndexFunc(r.tables, func(t tableRows) bool { return t.name == name })
	if i < 0 {
		i, r.tables = len(r.tables), append(r.tables, tableRows{name: name, width: width})
	}
	return &r.tables[i]
}

func (r *rows) fill(table string, lead, values []driver.Value) {
	const cellBytes = 16
	for _, value := range values {
		switch data := value.(type) {
		case string:
			r.bytes += len(data)
		case []byte:
			r.bytes += len(data)
		}
	}
	t := r.table(table, len(lead)+len(values))
	if cap(t.values)-len(t.values) < t.width { // append alone would grow it by a quarter at a time
		t.values = slices.Grow(t.values, len(t.values)+t.width)
	}
	t.values, r.bytes = append(append(t.values, lead...), values...), r.bytes+cellBytes*t.width
}

// send empties the rows into their tables. Other goroutines may do the same, as the connection is held only to open and to close an Appender.
func (r *rows) send(ctx context.Context, connection *sql.Conn) error {
	r.bytes = 0
	for i := range r.tables {
		if table := &r.tables[i]; len(table.values) > 0 && ctx.Err() == nil {
			if err := table.send(connection); err != nil {
				return fmt.Errorf("writing %s: %w", table.name, err)
			}
		}
	}
	return ctx.Err()
}

func (t *tableRows) send(connection *sql.Conn) error {
	var appender *duckdb.Appender
	err := connection.Raw(func(raw any) (err error) {
		appender, err = duckdb.NewAppenderFromConn(raw.(driver.Conn), "", t.name)
		return err
	})
	if err != nil {
		return err
	}
	for row := range slices.Chunk(t.values, t.width) {
		// The Appender checks all text anyway, and a row that it refuses leaves no trace.
		if err = appender.AppendRow(row...); err != nil && mendText(row) {
			err = appender.AppendRow(row...)
		}
		if err != nil {
			break
		}
	}
	clear(t.values)
	t.values = t.values[:0]
	return errors.Join(err, connection.Raw(func(any) error { return appender.Close() }))
}

// mendText makes a row's text valid UTF-8, and reports whether any was not.
func mendText(row []driver.Value) (mended bool) {
	for i, value := range row {
		if text, isText := value.(string); isText && !utf8.ValidString(text) {
			row[i], mended = validText(text), true
		}
	}
	return mended
}

const (
	// sendBytes bounds the rows that one goroutine holds. An Appender would hold 204,800 of them, however large.
	sendBytes = 4 << 20
	// More goroutines than this would only wait for the connection.
	mostSenders = 4
)

// addEach makes the rows of each item on several cores, and sends them in batches.
func addEach[T any](w *writer, items []T, write func(out *rows, item T)) {
	if w.flush(); w.err != nil {
		return
	}
	var (
		taken   atomic.Int64
		senders sync.WaitGroup
		errs    [mostSenders]error
	)
	for i := range min(mostSenders, runtime.GOMAXPROCS(0), len(items)) {
		senders.Go(func() {
			out := rows{owner: w.owner}
			for more := true; more && errs[i] == nil; {
				n := int(taken.Add(1))
				if more = n <= len(items); more {
					write(&out, items[n-1])
				}
				if !more || out.bytes >= sendBytes {
					errs[i] = out.send(w.ctx, w.connection)
				}
			}
		})
	}
	senders.Wait()
	// After the first failure, DuckDB only says that the transaction is aborted.
	w.err = errors.Join(errs[:]...)
}

// flush makes the added rows visible to SQL.
func (w *writer) flush() {
	if w.err == nil {
		w.err = w.send(w.ctx, w.connection)
	}
}
