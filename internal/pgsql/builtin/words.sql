-- Prints words.txt, which only an editor needs. Run `make catalog DSN=…` against a fresh database of the newest PostgreSQL.
\set QUIET on
\pset tuples_only on
\pset format unaligned
\pset fieldsep '\t'

SELECT 'reserved', word FROM pg_get_keywords() WHERE catcode IN ('R', 'T') ORDER BY 2;

-- The functions that people call: not those behind operators, casts of text, aggregates and indexes.
SELECT 'function', * FROM (
    SELECT proname::text, coalesce(pg_get_function_result(p.oid), ''),
           regexp_replace(pg_get_function_arguments(p.oid), '(^|, )OUT [^,]*|::[^,]*|"| ?ORDER BY .*', '', 'g')
    FROM pg_proc p
    WHERE pronamespace = 'pg_catalog'::regnamespace AND proname !~ '^(_|binary_upgrade|RI_|pg_stat_get_)|_(canonical|subdiff|transfn)$'
      AND NOT (proargtypes::oid[] || prorettype) && '{internal,cstring}'::regtype[]::oid[]
      AND coalesce(obj_description(p.oid, 'pg_proc'), '') !~ '^(implementation of|I/O|aggregate |less-equal-greater|hash$|deprecated|(larger|smaller) of two|window RANGE|\(internal\))'
      AND NOT EXISTS (SELECT FROM pg_amproc WHERE amproc = p.oid)
      AND NOT EXISTS (SELECT FROM pg_cast WHERE castfunc = p.oid AND proname IN (SELECT typname FROM pg_type))
    -- These belong to the grammar.
    UNION ALL VALUES ('coalesce', 'anycompatible', 'VARIADIC anycompatible'), ('nullif', 'anycompatible', 'anycompatible, anycompatible'),
                     ('greatest', 'anycompatible', 'VARIADIC anycompatible'), ('least', 'anycompatible', 'VARIADIC anycompatible')
) AS signatures (name, result, parameters) ORDER BY name COLLATE "C", length(parameters), parameters COLLATE "C";
