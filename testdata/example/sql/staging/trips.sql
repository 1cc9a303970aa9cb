CREATE SCHEMA staging;

CREATE VIEW staging.trips AS
SELECT t.*,
       (t.fare_cents - coalesce(t.refund_cents, 0)) / 100.0 AS net_fare
FROM raw.trip t
WHERE NOT t.is_test;
