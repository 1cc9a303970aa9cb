-- Prints catalog.txt. Run `make catalog DSN=…` against a fresh database of the newest PostgreSQL.
\set QUIET on
\pset tuples_only on
\pset format unaligned
\pset fieldsep '\t'

SELECT 'relation', n.nspname || '.' || c.relname, string_agg(a.attname, ' ' ORDER BY a.attnum)
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
WHERE n.nspname IN ('pg_catalog', 'information_schema') AND c.relkind IN ('r', 'v')
GROUP BY 2 ORDER BY 2;

-- Flags: a aggregate, v not immutable, o may return a row whose columns depend on the call.
WITH overloads AS (
    SELECT p.proname, p.prokind, p.provolatile, t.typtype, t.typname,
           coalesce((SELECT string_agg(u.name, ' ' ORDER BY u.position)
                     FROM unnest(p.proargnames, p.proargmodes) WITH ORDINALITY AS u (name, mode, position)
                     WHERE u.mode IN ('o', 'b', 't')), '') AS outputs
    FROM pg_proc p JOIN pg_type t ON t.oid = p.prorettype
    WHERE p.pronamespace = 'pg_catalog'::regnamespace
)
SELECT 'function', proname,
       concat(CASE WHEN bool_or(prokind = 'a') AND NOT bool_or(prokind = 'w') THEN 'a' END,
              CASE WHEN bool_and(provolatile <> 'i') THEN 'v' END,
              CASE WHEN count(DISTINCT outputs) > 1
                     OR bool_or(outputs = '' AND (typtype = 'c' OR typname IN ('record', 'anyelement', 'anycompatible')))
                   THEN 'o' END),
       min(outputs)
FROM overloads GROUP BY 2 ORDER BY 2;

SELECT 'type', typname FROM pg_type
WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype <> 'c' AND typname !~ '^_' ORDER BY 2;
