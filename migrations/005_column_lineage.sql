CREATE TABLE column_references (
    workspace_id TEXT, column_id TEXT, asset_id TEXT, table_name TEXT, column_name TEXT,
    column_key TEXT, scope TEXT, version INTEGER
);

CREATE TABLE column_derivations (
    workspace_id TEXT, derivation_id TEXT, target_column_id TEXT, expression TEXT,
    category TEXT, status TEXT, branch INTEGER, ordinal INTEGER, coverage TEXT,
    statement_id TEXT, file_id TEXT, operation_id TEXT, run_id TEXT
);

CREATE TABLE column_dependencies (
    workspace_id TEXT, dependency_id TEXT, derivation_id TEXT, source_column_id TEXT, role TEXT, ordinal INTEGER
);

CREATE TABLE column_analysis (workspace_id TEXT PRIMARY KEY, run_id TEXT, parser_version TEXT);
