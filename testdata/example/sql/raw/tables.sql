CREATE SCHEMA raw;

CREATE TABLE raw.station (
    id       integer PRIMARY KEY,
    name     text NOT NULL,
    district text,
    docks    smallint NOT NULL
);
COMMENT ON TABLE raw.station IS 'One row for each docking station.';

CREATE TABLE raw.trip (
    id            bigint PRIMARY KEY,
    start_station integer REFERENCES raw.station,
    started_at    timestamptz NOT NULL,
    ended_at      timestamptz,
    fare_cents    integer NOT NULL,
    refund_cents  integer,
    is_test       boolean NOT NULL DEFAULT false
);
COMMENT ON COLUMN raw.trip.fare_cents IS 'What the rider was charged, tax included.';

-- Filled by the pipeline in artifacts/.
CREATE TABLE raw.dock_status (
    "stationId"  integer,
    "observedAt" timestamptz,
    "freeBikes"  bigint
);
