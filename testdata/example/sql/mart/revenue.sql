CREATE SCHEMA mart;
SET search_path = mart, staging, raw;

CREATE MATERIALIZED VIEW revenue AS
WITH finished AS (
    SELECT * FROM trips WHERE ended_at IS NOT NULL
)
SELECT s.district,
       f.started_at::date AS day,
       sum(f.net_fare)    AS total
FROM finished f
JOIN station s ON s.id = f.start_station
GROUP BY 1, 2;
