CREATE TABLE schema_migrations (version INTEGER PRIMARY KEY, applied_at TIMESTAMPTZ NOT NULL);

CREATE TABLE workspaces (workspace_id TEXT PRIMARY KEY, name TEXT, root TEXT, description TEXT, created_at TIMESTAMPTZ);

CREATE TABLE settings (workspace_id TEXT, key TEXT, value TEXT, PRIMARY KEY (workspace_id, key));

CREATE TABLE ingestion_runs (workspace_id TEXT, ingestion_id TEXT, source TEXT, report TEXT, created_at TIMESTAMPTZ);

CREATE TABLE source_files (
    workspace_id TEXT, file_id TEXT, ingestion_id TEXT,
    relative_path TEXT, file_name TEXT, extension TEXT, source_path TEXT,
    raw_content TEXT, content_hash TEXT, storage_path TEXT,
    file_size BIGINT, encoding TEXT, line_count INTEGER,
    parsing_status TEXT, error_details TEXT, metadata TEXT, imported_at TIMESTAMPTZ
);

CREATE TABLE parse_cache (cache_key TEXT, result BLOB);

CREATE TABLE analysis_runs (
    workspace_id TEXT, run_id TEXT, status TEXT, analyzed INTEGER, cached INTEGER, duration DOUBLE,
    configuration TEXT, snapshot TEXT, error TEXT, created_at TIMESTAMPTZ
);

CREATE TABLE assets (
    workspace_id TEXT, asset_id TEXT, database TEXT, canonical_name TEXT, name TEXT,
    kind TEXT, temporary BOOLEAN, metadata TEXT
);

CREATE TABLE asset_aliases (workspace_id TEXT, alias TEXT, asset_id TEXT, method TEXT);

CREATE TABLE statements (
    workspace_id TEXT, statement_id TEXT, file_id TEXT, code TEXT,
    start_line INTEGER, end_line INTEGER, start_byte INTEGER, end_byte INTEGER
);

CREATE TABLE operations (
    workspace_id TEXT, operation_id TEXT, statement_id TEXT, kind TEXT, method TEXT, confidence DOUBLE, warnings TEXT
);

CREATE TABLE operation_assets (workspace_id TEXT, operation_id TEXT, asset_id TEXT, role TEXT);

CREATE TABLE edges (
    workspace_id TEXT, edge_id TEXT, source_id TEXT, target_id TEXT,
    kind TEXT, method TEXT, confidence DOUBLE, status TEXT,
    operation_id TEXT, statement_id TEXT, file_id TEXT, run_id TEXT
);

CREATE TABLE column_usages (
    workspace_id TEXT, usage_id TEXT, asset_id TEXT, column_name TEXT,
    context TEXT, alias TEXT, expression TEXT, status TEXT,
    statement_id TEXT, file_id TEXT, operation_id TEXT, start_byte INTEGER, end_byte INTEGER
);

CREATE TABLE diagnostics (
    workspace_id TEXT, diagnostic_id TEXT, file_id TEXT, line INTEGER, start_byte INTEGER, end_byte INTEGER,
    severity TEXT, code TEXT, message TEXT, symbol TEXT
);

CREATE TABLE llm_profiles (workspace_id TEXT, profile_id TEXT PRIMARY KEY, name TEXT, config TEXT);

CREATE TABLE llm_records (
    workspace_id TEXT, record_id TEXT PRIMARY KEY, profile_id TEXT, task TEXT, file_id TEXT, start_line INTEGER,
    prompt_hash TEXT, provider TEXT, model TEXT, outcome TEXT, duration DOUBLE,
    usage TEXT, details TEXT, created_at TIMESTAMPTZ
);

CREATE TABLE prompt_versions (prompt_hash TEXT PRIMARY KEY, task TEXT, version TEXT);
