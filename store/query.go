package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// Result is the answer to a query.
type Result struct {
	Columns []string
	Rows    [][]any
}

// Query runs a user's SELECT. It can neither write nor reach any file.
func (s *Store) Query(ctx context.Context, query string) (result Result, err error) {
	err = s.batch(ctx, ctx, readOnly, func(connection *sql.Conn) error {
		if err := confine(ctx, connection, query); err != nil {
			return err
		}
		rows, err := connection.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		if result.Columns, err = rows.Columns(); err != nil {
			return err
		}
		types, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		for rows.Next() {
			row, targets := make([]any, len(result.Columns)), make([]any, len(result.Columns))
			for i := range row {
				targets[i] = &row[i]
			}
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			for i := range row {
				row[i] = plain(ofType(row[i], types[i].DatabaseTypeName()))
			}
			result.Rows = append(result.Rows, row)
		}
		return rows.Err()
	})
	return result, err
}

// confine is needed because even a read-only DuckDB with no external access lets COPY overwrite the database and its log.
func confine(ctx context.Context, connection *sql.Conn, query string) error {
	if _, err := connection.ExecContext(ctx, "SET disabled_filesystems = 'LocalFileSystem'; SET lock_configuration = true"); err != nil {
		return err
	}
	return connection.Raw(func(raw any) error {
		// Unlike PrepareContext, this does not run the statements before the last.
		prepared, err := raw.(*duckdb.Conn).Prepare(query)
		if _, invalid := errors.AsType[*duckdb.Error](err); invalid {
			return refusal{err}
		} else if err == nil {
			kind, err := prepared.(*duckdb.Stmt).StatementType()
			if err := errors.Join(err, prepared.Close()); err != nil || kind == duckdb.STATEMENT_TYPE_SELECT {
				return err
			}
		}
		return refuse("a query is read-only: give one SELECT, DESCRIBE, SHOW or SUMMARIZE")
	})
}

// infinities are what the driver makes of DuckDB's infinite dates and times: the largest count of each unit.
var infinities = func() map[time.Time]string {
	words := map[time.Time]string{}
	for sign, word := range map[int64]string{1: "infinity", -1: "-infinity"} {
		most, days := sign*math.MaxInt64, sign*math.MaxInt32
		for _, at := range []time.Time{time.Unix(days*24*60*60, 0), time.Unix(most, 0), time.UnixMilli(most), time.UnixMicro(most), time.Unix(0, most)} {
			words[at.UTC()] = word
		}
	}
	return words
}()

// ofType tells apart the types for which the driver returns one and the same.
func ofType(value any, name string) any {
	switch value := value.(type) {
	case []byte:
		if name == "UUID" {
			return duckdb.UUID(value)
		}
	case time.Time:
		if layout, partial := map[string]string{"DATE": time.DateOnly, "TIME": "15:04:05.999999"}[name]; partial && infinities[value] == "" {
			return value.Format(layout)
		}
	}
	return value
}

// plain turns the driver's own types into values that print and marshal as users expect.
func plain(value any) any {
	switch value := value.(type) {
	case duckdb.Decimal:
		return value.Float64()
	case duckdb.UUID:
		return value.String()
	case duckdb.Interval:
		text := (time.Duration(value.Micros) * time.Microsecond).String()
		if value.Days != 0 {
			text = fmt.Sprint(value.Days, "d", text)
		}
		if value.Months != 0 {
			text = fmt.Sprint(value.Months, "mo", text)
		}
		return text
	case time.Time:
		if word := infinities[value]; word != "" {
			return word
		} else if value.Year() < 0 || value.Year() > 9999 { // JSON's times have four digits
			return value.Format(time.RFC3339Nano)
		}
	case float32:
		return plain(float64(value))
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Sprint(value)
		}
	case []any:
		for i := range value {
			value[i] = plain(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = plain(value[key])
		}
	}
	return value
}
