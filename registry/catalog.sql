-- Each row is one statement that makes a part of the database, in an order in which names resolve.
-- Each view comes after those that it reads.
WITH RECURSIVE schemas AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), relations AS (
    SELECT c.oid, relkind, format('%I.%I', nspname, relname) AS name
    FROM pg_class c JOIN schemas s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'f', 'v', 'm', 'c')
), view_reads AS MATERIALIZED (
    SELECT DISTINCT ev_class AS reader, refobjid AS read
    FROM pg_rewrite w JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid AND refclassid = 'pg_class'::regclass
    JOIN relations ON relations.oid = refobjid AND relkind IN ('v', 'm')
    WHERE rulename = '_RETURN' AND refobjid <> ev_class
), depths AS (
    SELECT oid, 0 AS depth FROM relations WHERE relkind IN ('v', 'm')
    UNION SELECT reader, depth + 1 FROM depths JOIN view_reads ON read = oid WHERE depth < 200 -- views can be made to read each other
), statements (stage, depth, name, statement) AS (
    SELECT 1, 0, t.oid::regtype::text, format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
           (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype = 'e'
  UNION ALL
    SELECT 1, 1, t.oid::regtype::text, format('CREATE DOMAIN %s AS %s', t.oid::regtype, format_type(typbasetype, typtypmod))
    FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype = 'd'
  UNION ALL
    SELECT 2, (relkind <> 'c')::int, name, format(E'CREATE %s %s %s(\n%s\n)', CASE relkind WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END, name, CASE relkind WHEN 'c' THEN 'AS ' END,
           (SELECT string_agg(format('    %I %s', attname, format_type(atttypid, atttypmod)) ||
                              CASE WHEN attgenerated <> '' THEN format(' GENERATED ALWAYS AS (%s) STORED', pg_get_expr(adbin, adrelid)) ELSE '' END, E',\n' ORDER BY attnum)
            FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped))
    FROM relations r WHERE relkind NOT IN ('v', 'm')
  UNION ALL
    SELECT 3, (contype = 'f')::int, name || conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(c.oid))
    FROM pg_constraint c JOIN relations r ON r.oid = conrelid WHERE contype IN ('p', 'u', 'f') AND conparentid = 0
  UNION ALL
    SELECT 4, 0, p.oid::regprocedure::text, rtrim(pg_get_functiondef(p.oid), E'\n')
    FROM pg_proc p JOIN schemas s ON s.oid = pronamespace JOIN pg_language l ON l.oid = prolang
    WHERE prokind IN ('f', 'p') AND lanname NOT IN ('c', 'internal')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
  UNION ALL
    SELECT 5, depth, name, format(E'CREATE %sVIEW %s AS\n%s', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, name, rtrim(pg_get_viewdef(oid, true), ';'))
    FROM relations JOIN (SELECT oid, max(depth) AS depth FROM depths GROUP BY oid) AS deepest USING (oid)
  UNION ALL
    SELECT 6, 0, name || tgname, pg_get_triggerdef(t.oid)
    FROM pg_trigger t JOIN relations r ON r.oid = tgrelid WHERE NOT tgisinternal AND tgparentid = 0
  UNION ALL
    SELECT 6, 1, name || polname, format('CREATE POLICY %I ON %s%s%s', polname, name,
           ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
    FROM pg_policy JOIN relations r ON r.oid = polrelid
  UNION ALL
    SELECT 6, 2, name || rulename, rtrim(pg_get_ruledef(w.oid), ';')
    FROM pg_rewrite w JOIN relations r ON r.oid = ev_class WHERE rulename <> '_RETURN'
  UNION ALL
    SELECT 7, 0, name || lpad(objsubid::text, 5),
           format('COMMENT ON %s %s%s IS %L', CASE WHEN objsubid > 0 THEN 'COLUMN' WHEN relkind = 'v' THEN 'VIEW' WHEN relkind = 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE' END,
                  name, '.' || quote_ident(attname), description)
    FROM pg_description JOIN relations r ON r.oid = objoid AND classoid = 'pg_class'::regclass
    LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
)
SELECT statement FROM statements WHERE statement IS NOT NULL ORDER BY stage, depth, name COLLATE "C"
