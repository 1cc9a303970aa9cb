SELECT district, sum(total) AS total
FROM mart.revenue
WHERE day > current_date - 30
GROUP BY district
ORDER BY 2 DESC
LIMIT 5;
