package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// writer changes tables within one transaction. After the first error it does
// nothing more, so callers check once, at the end.
type writer struct {
	ctx        context.Context
	connection *sql.Conn
	workspace  string
	appenders  map[string]*duckdb.Appender
	err        error
}

// exec runs SQL in which $1, if used, is the workspace.
func (w *writer) exec(statement string, arguments ...any) {
	if w.flush(); w.err == nil {
		_, w.err = w.connection.ExecContext(w.ctx, statement, w.bind(statement, arguments)...)
	}
}

func (w *writer) each(query string, targets []any, visit func()) {
	if w.flush(); w.err == nil {
		w.err = each(w.ctx, w.connection, query, w.bind(query, nil), targets, visit)
	}
}

func (w *writer) bind(statement string, arguments []any) []any {
	if strings.Contains(statement, "$1") {
		return append([]any{w.workspace}, arguments...)
	}
	return arguments
}

// add appends a row that belongs to the workspace.
func (w *writer) add(table string, values ...driver.Value) {
	w.addShared(table, append([]driver.Value{w.workspace}, values...)...)
}

func (w *writer) addShared(table string, values ...driver.Value) {
	if w.err != nil {
		return
	}
	appender := w.appenders[table]
	if appender == nil {
		w.err = w.connection.Raw(func(raw any) (err error) {
			appender, err = duckdb.NewAppenderFromConn(raw.(driver.Conn), "", table)
			return err
		})
		if w.err != nil {
			return
		}
		w.appenders[table] = appender
	}
	for i, value := range values {
		if text, isText := value.(string); isText {
			if valid := validText(text); valid != text {
				values[i] = valid
			}
		}
	}
	if err := appender.AppendRow(values...); err != nil {
		w.err = fmt.Errorf("writing %s: %w", table, err)
	}
}

// flush makes the appended rows visible to SQL.
func (w *writer) flush() {
	for table, appender := range w.appenders {
		w.err = errors.Join(w.err, appender.Close())
		delete(w.appenders, table)
	}
}

// deleteWhere removes the rows of a table whose column has one of the values.
func (w *writer) deleteWhere(table, column string, values []string) {
	if len(values) > 0 {
		w.stage("doomed", values)
		w.exec(fmt.Sprintf("DELETE FROM %s WHERE %s IN (FROM doomed)", table, column))
	}
}

// stage puts values into a temporary table with the one column id.
func (w *writer) stage(table string, values []string) {
	w.exec("CREATE OR REPLACE TEMP TABLE " + table + " (id TEXT)")
	for _, value := range values {
		w.addShared(table, value)
	}
}

// changedKeys compares a table with the rows that it should have, each given as
// the text of the listed columns, the first of which is the key. It deletes the
// rows of each key that differs, and returns those keys that are to be written.
func (w *writer) changedKeys(table string, columns []string, wanted map[string][][]string) (write, gone []string) {
	join := func(row []string) string { return validText(strings.Join(row, "\x1f")) }
	stored := map[string][]string{}
	var key, text string
	w.each(fmt.Sprintf("SELECT %s, concat(%s) FROM %s WHERE workspace_id = $1", columns[0], strings.Join(columns[1:], ", chr(31), "), table),
		[]any{&key, &text}, func() { stored[key] = append(stored[key], text) })
	var replaced []string
	for key, rows := range wanted {
		texts := make([]string, len(rows))
		for i, row := range rows {
			texts[i] = join(row)
		}
		slices.Sort(texts)
		if slices.Sort(stored[key]); slices.Equal(texts, stored[key]) {
			continue
		}
		if write = append(write, key); stored[key] != nil {
			replaced = append(replaced, key)
		}
	}
	for key := range stored {
		if wanted[key] == nil {
			gone = append(gone, key)
		}
	}
	slices.Sort(write)
	slices.Sort(gone)
	w.deleteWhere(table, columns[0], append(replaced, gone...))
	return write, gone
}

func toJSON(value any) string {
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // only plain data comes here
	return string(encoded)
}
