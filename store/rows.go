package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"slices"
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
		if known.table == "" {
			known.table, known.width = name, width
		}
		if known.table == name {
			return known
		}
	}
	r.tables = append(r.tables, &cells{table: name, width: width})
	return r.tables[len(r.tables)-1]
}

// reuse keeps the memory of rows that are sent, for other tables.
func (r *rows) reuse(workspace string) {
	r.workspace = workspace
	for _, table := range r.tables {
		table.table = ""
	}
}

func (r *rows) room() (bytes int) {
	for _, table := range r.tables {
		bytes += table.room()
	}
	return bytes
}

func (r *rows) fullest() *cells {
	return slices.MaxFunc(r.tables, func(a, b *cells) int { return a.room() - b.room() })
}

// send empties the rows into their tables. Other goroutines may do the same with theirs.
func (r *rows) send(ctx context.Context, connection *sql.Conn) error {
	for _, table := range r.tables {
		if err := table.send(ctx, connection); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *cells) send(ctx context.Context, connection *sql.Conn) error {
	if len(c.all) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := c.appendTo(connection); err != nil {
		return fmt.Errorf("writing %s: %w", c.table, err)
	}
	c.all, c.bytes = c.all[:0], c.bytes[:0]
	return nil
}

const (
	// sendBytes bounds the rows that one goroutine holds. Each batch has its cost, so only the fullest table is then sent.
	sendBytes = 4 << 20
	// More goroutines than this would only wait for the connection.
	mostSenders = 4
)

// addEach makes the rows of each item on several cores, and sends them in batches.
func addEach[T any](w *writer, items []T, write func(out *rows, item T)) {
	if len(items) == 0 {
		return
	}
	// With more threads, DuckDB would first gather each batch apart, and then copy it.
	if w.exec("SET threads = 1"); w.err != nil {
		return
	}
	defer w.exec("RESET threads")
	var (
		taken   atomic.Int64
		senders sync.WaitGroup
		errs    [mostSenders]error
	)
	for i := range min(mostSenders, runtime.GOMAXPROCS(0), len(items)) {
		senders.Go(func() {
			out := &w.senders[i]
			out.reuse(w.workspace)
			for more := true; more && errs[i] == nil; {
				n := int(taken.Add(1))
				if more = n <= len(items); more {
					write(out, items[n-1])
				}
				if !more {
					errs[i] = out.send(w.ctx, w.connection)
				} else if out.room() >= sendBytes {
					errs[i] = out.fullest().send(w.ctx, w.connection)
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
