CREATE VIEW mart.availability AS
SELECT s.name, avg(d."freeBikes"::numeric / s.docks) AS share_free
FROM raw.dock_status d
JOIN raw.station s ON s.id = d."stationId"
GROUP BY s.name;
