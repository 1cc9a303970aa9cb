package registry

import (
	"context"
	_ "embed"
	"strings"

	"github.com/jackc/pgx/v5"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
)

//go:embed catalog.sql
var catalogQuery string

const catalogHeading = "-- The catalog of a database, as forge-lsp catalog pull wrote it. It is for analysis, and not to be run.\n" +
	"-- Whatever the workspace defines itself takes the place of what is here.\n"

// Catalog returns the database's tables, views and functions as SQL, and how many statements that is. It only reads.
func (c *Client) Catalog(ctx context.Context) (sql string, count int, err error) {
	var text strings.Builder
	text.WriteString(catalogHeading)
	err = c.read(ctx, func(tx pgx.Tx) error {
		// With no other schema on the path, every name is printed in full.
		if _, err := tx.Exec(ctx, `SET LOCAL search_path = pg_catalog; SET LOCAL jit = off; SET LOCAL standard_conforming_strings = on`); err != nil {
			return err
		}
		var statement string
		return each(ctx, tx, catalogQuery, nil, []any{&statement}, func() {
			text.WriteString("\n" + statement + ";\n")
			count++
		})
	})
	return text.String(), count, err
}

// Any change to one of these rows gives it another xmin.
const catalogStamp = `
	SELECT concat_ws(' ', count(*), sum(xmin::text::bigint)) FROM (
		SELECT xmin FROM pg_catalog.pg_class WHERE oid >= 16384 AND relpersistence <> 't'
		UNION ALL SELECT a.xmin FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = attrelid WHERE attrelid >= 16384 AND attnum > 0 AND relpersistence <> 't'
		UNION ALL SELECT xmin FROM pg_catalog.pg_rewrite UNION ALL SELECT xmin FROM pg_catalog.pg_proc WHERE oid >= 16384
		UNION ALL SELECT xmin FROM pg_catalog.pg_constraint UNION ALL SELECT xmin FROM pg_catalog.pg_trigger UNION ALL SELECT xmin FROM pg_catalog.pg_enum
		UNION ALL SELECT xmin FROM pg_catalog.pg_type WHERE typtype = 'd' UNION ALL SELECT xmin FROM pg_catalog.pg_namespace UNION ALL SELECT xmin FROM pg_catalog.pg_policy
		UNION ALL SELECT xmin FROM pg_catalog.pg_depend WHERE objid >= 16384 AND refobjid >= 16384 AND classid NOT IN ('pg_class'::regclass, 'pg_type'::regclass)
		UNION ALL SELECT xmin FROM pg_catalog.pg_description WHERE objoid >= 16384) AS rows`

// MirrorCatalog returns a mirror, below parent, of a database's catalog.
func MirrorCatalog(address Address, parent, root string) *Mirror {
	known := ""
	m := newMirror(address, analysis.CatalogFolder, parent, root)
	m.read = func(ctx context.Context, c *Client, _ *analysis.Snapshot) (map[string]string, error) {
		var stamp string
		if err := c.QueryRow(ctx, catalogStamp).Scan(&stamp); err != nil || stamp == known {
			return nil, err
		}
		sql, _, err := c.Catalog(ctx)
		if err != nil {
			return nil, err
		}
		known = stamp
		return map[string]string{config.CatalogName: sql}, nil
	}
	return m
}
