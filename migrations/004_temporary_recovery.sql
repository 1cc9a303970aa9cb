CREATE TABLE temporary_recovery (
    workspace_id TEXT, recovery_id TEXT PRIMARY KEY, file_name TEXT, recovery_body BLOB,
    byte_count BIGINT, sha256 TEXT, created_at TIMESTAMPTZ, restored_at TIMESTAMPTZ
);
