CREATE SCHEMA IF NOT EXISTS model_forge;
SET LOCAL search_path = model_forge;

CREATE TABLE artifact (
    id uuid PRIMARY KEY,
    logical_urn text NOT NULL UNIQUE,
    artifact_type text NOT NULL,
    name text NOT NULL,
    title text,
    description text,
    current_version text,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
);

CREATE TABLE artifact_version (
    id uuid PRIMARY KEY,
    artifact_id uuid NOT NULL REFERENCES artifact ON DELETE CASCADE,
    version text NOT NULL,
    primary_format text NOT NULL,
    title text,
    description text,
    created_at timestamptz NOT NULL,
    created_by text,
    UNIQUE (artifact_id, version)
);

CREATE TABLE artifact_representation (
    id uuid PRIMARY KEY,
    version_id uuid NOT NULL REFERENCES artifact_version ON DELETE CASCADE,
    format text NOT NULL,
    content_type text,
    content_jsonb jsonb,
    content_text text,
    content_hash text,
    generation text NOT NULL DEFAULT 'stored',
    created_at timestamptz NOT NULL,
    UNIQUE (version_id, format)
);

CREATE TABLE artifact_reference (
    id uuid PRIMARY KEY,
    from_version_id uuid NOT NULL REFERENCES artifact_version ON DELETE CASCADE,
    target_urn text NOT NULL,
    target_artifact_id uuid REFERENCES artifact ON DELETE SET NULL,
    target_version_id uuid REFERENCES artifact_version ON DELETE SET NULL,
    reference_type text NOT NULL,
    reference_name text,
    sort_order integer,
    created_at timestamptz NOT NULL
);

CREATE TABLE xsd_namespace (
    namespace text PRIMARY KEY,
    artifact_id uuid NOT NULL REFERENCES artifact ON DELETE CASCADE,
    version_id uuid REFERENCES artifact_version ON DELETE SET NULL,
    updated_at timestamptz NOT NULL
);

-- It has no foreign key, so that it outlasts a delete.
CREATE TABLE version_high_water (logical_urn text PRIMARY KEY, version text NOT NULL);

CREATE INDEX ON artifact (artifact_type);
CREATE INDEX ON artifact (name);
CREATE INDEX ON artifact (updated_at);
CREATE INDEX ON artifact_version (artifact_id);
CREATE INDEX ON artifact_representation (version_id);
CREATE INDEX ON artifact_representation USING gin (content_jsonb);
CREATE INDEX ON artifact_reference (from_version_id);
CREATE INDEX ON artifact_reference (target_urn);
CREATE INDEX ON artifact_reference (target_artifact_id);
CREATE INDEX ON artifact_reference (target_version_id);
