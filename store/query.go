package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"forge-lsp/analysis"
	"forge-lsp/analysis/plugin"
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
				if bytes, ok := row[i].([]byte); ok && types[i].DatabaseTypeName() == "UUID" {
					row[i] = duckdb.UUID(bytes)
				}
				row[i] = plain(row[i])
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

// plain turns the driver's own types into values that print and marshal as users expect.
func plain(value any) any {
	switch value := value.(type) {
	case duckdb.Decimal:
		return value.Float64()
	case duckdb.UUID:
		return value.String()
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

// cachePatience is how long a reader waits for a busy store before it parses for itself.
const cachePatience = 300 * time.Millisecond

// Cache returns the parses stored for the workspace at root. A store that is
// missing, busy or damaged is an empty cache; Save is what reports its faults.
func (s *Store) Cache(ctx context.Context, root string) analysis.Cache {
	wait, cancel := context.WithTimeout(ctx, cachePatience)
	defer cancel()
	entries := map[string][]byte{}
	err := s.batch(ctx, wait, readOnly, func(connection *sql.Conn) error {
		var (
			key    string
			result sql.RawBytes // the driver has made a copy already
		)
		return each(ctx, connection, `
			SELECT cache_key, result FROM parse_cache WHERE cache_key IN (
				SELECT f.metadata ->> 'cache_key' FROM source_files f JOIN workspaces w USING (workspace_id) WHERE w.root = ?)`,
			[]any{validText(root)}, []any{&key, &result}, func() { entries[key] = result })
	})
	if err != nil || len(entries) == 0 {
		return nil
	}
	return func(document *analysis.Document) []byte { return entries[s.cacheKey(document)] }
}

func (s *Store) cacheKey(document *analysis.Document) string {
	const settings = "{}" // no setting affects a parse
	return hash(s.ParserVersion+plugin.VersionOf(document.Plugin), document.Hash(), document.Path, document.Plugin.Name(), settings)
}
