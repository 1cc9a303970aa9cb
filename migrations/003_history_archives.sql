CREATE TABLE history_archives (
    workspace_id TEXT, archive_id TEXT PRIMARY KEY, recovery_body BLOB, archive_bytes BIGINT, created_at TIMESTAMPTZ
);
