-- The tables of Model Forge's registry, for the artifacts among a workspace's
-- files. file_id says which file a version or reference comes from.

CREATE TABLE artifact (
    workspace_id TEXT, id TEXT, logical_urn TEXT, artifact_type TEXT, name TEXT, title TEXT, description TEXT,
    current_version TEXT, created_at TIMESTAMPTZ, updated_at TIMESTAMPTZ
);

CREATE TABLE artifact_version (
    workspace_id TEXT, id TEXT, artifact_id TEXT, version TEXT, primary_format TEXT, title TEXT, description TEXT,
    created_at TIMESTAMPTZ, created_by TEXT, file_id TEXT
);

CREATE TABLE artifact_reference (
    workspace_id TEXT, id TEXT, from_version_id TEXT, target_urn TEXT, target_artifact_id TEXT, target_version_id TEXT,
    reference_type TEXT, reference_name TEXT, sort_order INTEGER, created_at TIMESTAMPTZ, file_id TEXT
);

CREATE TABLE xsd_namespace (
    workspace_id TEXT, namespace TEXT, artifact_id TEXT, version_id TEXT, updated_at TIMESTAMPTZ, file_id TEXT
);
