ALTER TABLE statements ADD COLUMN content_hash TEXT;

UPDATE statements SET content_hash = f.content_hash
FROM source_files f
WHERE f.workspace_id = statements.workspace_id AND f.file_id = statements.file_id;
