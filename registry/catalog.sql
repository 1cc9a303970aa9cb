-- Each row is one statement that makes a part of the database, in an order in which names resolve.
-- Each view comes after those that it reads, and each table after its parents.
WITH RECURSIVE schemas AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), relations AS (
    SELECT c.oid, relkind, relispartition, relpartbound, format('%I.%I', nspname, relname) AS name
    FROM pg_class c JOIN schemas s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'f', 'v', 'm', 'c')
), reads AS MATERIALIZED (
    SELECT ev_class AS reader, refobjid AS read
    FROM pg_rewrite w JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid AND refclassid = 'pg_class'::regclass
    JOIN relations ON relations.oid = refobjid AND relkind IN ('v', 'm')
    WHERE rulename = '_RETURN' AND refobjid <> ev_class
    UNION SELECT inhrelid, inhparent FROM pg_inherits
), depths AS (
    SELECT oid, 0 AS depth FROM relations
    UNION SELECT reader, depth + 1 FROM depths JOIN reads ON read = oid WHERE depth < 200 -- views can be made to read each other
), ranked AS (
    SELECT * FROM relations JOIN (SELECT oid, max(depth) AS depth FROM depths GROUP BY oid) AS deepest USING (oid)
), owned AS (
    SELECT objid AS sequence FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND refobjsubid > 0 AND deptype IN ('a', 'i')
), statements (stage, depth, name, statement) AS (
    SELECT 1, 0, t.oid::regtype::text, format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
           (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype = 'e'
  UNION ALL
    SELECT 1, 1, t.oid::regtype::text, format('CREATE DOMAIN %s AS %s%s%s', t.oid::regtype, format_type(typbasetype, typtypmod), ' DEFAULT ' || pg_get_expr(typdefaultbin, 0),
           (SELECT string_agg(' ' || replace(pg_get_constraintdef(oid), ' NOT VALID', ''), '' ORDER BY conname) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'))
    FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype = 'd'
  UNION ALL
    SELECT 1, 2, c.oid::regclass::text, 'CREATE SEQUENCE ' || c.oid::regclass
    FROM pg_class c JOIN schemas s ON s.oid = relnamespace WHERE relkind = 'S' AND c.oid NOT IN (SELECT sequence FROM owned)
  UNION ALL
    SELECT 2, (relkind <> 'c')::int + depth, name, CASE
           WHEN relkind = 'c' THEN format('CREATE TYPE %s AS %s', name, columns)
           WHEN relispartition THEN format('CREATE TABLE %s PARTITION OF %s %s', name, parents, pg_get_expr(relpartbound, oid))
           ELSE format('CREATE TABLE %s %s%s', name, columns, ' INHERITS (' || parents || ')') END || coalesce(' PARTITION BY ' || pg_get_partkeydef(oid), '')
    FROM ranked r,
    LATERAL (SELECT string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) AS parents FROM pg_inherits WHERE inhrelid = r.oid) AS p,
    LATERAL (SELECT format(E'(\n%s\n)', string_agg(format('    %I %s', attname, format_type(atttypid, atttypmod)) ||
                    CASE WHEN attgenerated <> '' THEN format(' GENERATED ALWAYS AS (%s) STORED', pg_get_expr(adbin, adrelid)) ELSE '' END, E',\n' ORDER BY attnum)) AS columns
             FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped AND attislocal) AS a
    WHERE relkind NOT IN ('v', 'm')
  UNION ALL
    SELECT 3, 0, name || conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(c.oid))
    FROM pg_constraint c JOIN relations r ON r.oid = conrelid WHERE contype IN ('p', 'u') AND conparentid = 0
  UNION ALL
    SELECT 4, 0, p.oid::regprocedure::text, rtrim(pg_get_functiondef(p.oid), E'\n')
    FROM pg_proc p JOIN schemas s ON s.oid = pronamespace JOIN pg_language l ON l.oid = prolang
    WHERE prokind IN ('f', 'p') AND lanname NOT IN ('c', 'internal')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
  UNION ALL
    SELECT 5, depth, name, format(E'CREATE %sVIEW %s AS\n%s', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, name, rtrim(pg_get_viewdef(oid, true), ';'))
    FROM ranked WHERE relkind IN ('v', 'm')
  UNION ALL
    SELECT 6, -3, name || attname, format('ALTER TABLE %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, adrelid))
    FROM pg_attrdef d JOIN relations r ON r.oid = adrelid AND NOT relispartition JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated = ''
    WHERE d.oid NOT IN (SELECT objid FROM pg_depend JOIN owned ON sequence = refobjid WHERE classid = 'pg_attrdef'::regclass) -- a serial column's
  UNION ALL
    SELECT 6, -2, indexrelid::regclass::text, pg_get_indexdef(indexrelid)
    FROM pg_index JOIN relations r ON r.oid = indrelid
    WHERE indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype <> 'f' UNION ALL SELECT inhrelid FROM pg_inherits)
  UNION ALL
    SELECT 6, -1, name || conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(c.oid))
    FROM pg_constraint c JOIN relations r ON r.oid = conrelid WHERE contype IN ('f', 'c', 'x') AND conparentid = 0 AND conislocal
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
  UNION ALL
    -- What else rests on a function, such as an aggregate, operator or cast, is told in words. That makes it a gap.
    SELECT DISTINCT 8, 0, words, format('DO LANGUAGE words %L', words)
    FROM pg_depend d JOIN pg_proc p ON refclassid = 'pg_proc'::regclass AND p.oid = refobjid JOIN schemas s ON s.oid = pronamespace,
    LATERAL (SELECT pg_describe_object(classid, objid, objsubid) || ' needs ' || quote_ident(proname) AS words) AS w
    WHERE deptype = 'n' AND p.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
      AND (classid::regclass::text IN ('pg_operator', 'pg_cast', 'pg_event_trigger', 'pg_amproc', 'pg_statistic_ext', 'pg_publication_rel')
           OR classid = 'pg_proc'::regclass AND objid IN (SELECT aggfnoid FROM pg_aggregate))
)
SELECT statement FROM statements WHERE statement IS NOT NULL ORDER BY stage, depth, name COLLATE "C"
