package registry

import (
	"context"
	_ "embed"

	"github.com/jackc/pgx/v5"
)

//go:embed schema.sql
var schema string

// Init makes the registry's tables, and reports whether it did. A registry that is there is left as it is.
func (c *Client) Init(ctx context.Context) (made bool, err error) {
	err = c.write(ctx, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, []string{"model_forge"}); err != nil {
			return err
		}
		exists, err := hasTable(ctx, tx, "artifact")
		if made = !exists; made && err == nil {
			_, err = tx.Exec(ctx, schema)
		}
		return err
	})
	return made, err
}

func hasTable(ctx context.Context, tx pgx.Tx, name string) (exists bool, err error) {
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'model_forge' AND tablename = $1)`, name).Scan(&exists)
	return exists, err
}

// lock takes the locks that every writer of these artifacts takes, in one order.
func lock(ctx context.Context, tx pgx.Tx, logical []string) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(key) FROM (SELECT DISTINCT hashtext(unnest($1::text[])) AS key ORDER BY 1) AS keys`, logical)
	return err
}
