package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// rows gathers rows on one goroutine, until they are sent to their tables.
type rows struct {
	workspace string
	tables    []*cells
}

// add appends a row that belongs to the workspace.
func (r *rows) add(table string, values ...any) {
	row := r.table(table, 1+len(values))
	row.putText(r.workspace)
	for _, value := range values {
		row.put(value)
	}
}

func (r *rows) addShared(table string, values ...any) {
	row := r.table(table, len(values))
	for _, value := range values {
		row.put(value)
	}
}

func (r *rows) table(name string, width int) *cells {
	for _, known := range r.tables {
		if known.table == name {
			return known
		}
	}
	r.tables = append(r.tables, &cells{table: name, width: width})
	return r.tables[len(r.tables)-1]
}

func (r *rows) room() (bytes int) {
	for _, table := range r.tables {
		bytes += table.room()
	}
	return bytes
}

// send empties the rows into their tables. Other goroutines may do the same with theirs.
func (r *rows) send(ctx context.Context, connection *sql.Conn) error {
	for _, table := range r.tables {
		if len(table.all) > 0 && ctx.Err() == nil {
			if err := table.appendTo(connection); err != nil {
				return fmt.Errorf("writing %s: %w", table.table, err)
			}
			table.all, table.bytes = table.all[:0], table.bytes[:0]
		}
	}
	return ctx.Err()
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
			out := rows{workspace: w.workspace}
			for more := true; more && errs[i] == nil; {
				n := int(taken.Add(1))
				if more = n <= len(items); more {
					write(&out, items[n-1])
				}
				if !more || out.room() >= sendBytes {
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
