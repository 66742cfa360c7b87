-- Daily active users
SELECT to_date(ts) AS day, count(DISTINCT user_id), count(*) FROM events GROUP BY 1;

-- Traffic by weekday and hour
SELECT date_format(ts, 'EEE'), hour(ts), count(*), round(avg(latency), 3) FROM events GROUP BY 1, 2;

-- Tumbling windows
SELECT max(n), count(*), min(window.start) FROM (SELECT window, kind, count(*) AS n FROM events GROUP BY window(ts, '15 minutes'), kind);

-- Parse logged times
SELECT date_trunc('week', from_utc_timestamp(to_timestamp(logged, 'yyyy-MM-dd HH:mm:ss'), 'Europe/Berlin')), count(*), max(unix_timestamp(logged)) FROM events GROUP BY 1;

-- Monthly cohorts
SELECT trunc(signed_up, 'quarter'), floor(months_between(placed, signed_up) / 3), count(*), sum(total) FROM orders JOIN users USING (user_id) GROUP BY 1, 2;

-- Sessions
SELECT count(*), sum(starts), max(gap) FROM (
  SELECT gap, if(gap IS NULL OR gap > 1800, 1, 0) AS starts
  FROM (SELECT unix_timestamp(ts) - unix_timestamp(lag(ts) OVER (PARTITION BY user_id ORDER BY ts, event_id)) AS gap FROM events));

-- Spend in the last 30 days
SELECT status, max(recent), sum(recent) FROM (
  SELECT status, sum(total) OVER (PARTITION BY user_id ORDER BY placed RANGE BETWEEN INTERVAL 30 DAYS PRECEDING AND CURRENT ROW) AS recent FROM orders) GROUP BY 1;

-- Latest event of each user
SELECT kind, count(*), max(url) FROM (SELECT *, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC, event_id) AS n FROM events) WHERE n = 1 GROUP BY 1;

-- Fields of JSON
SELECT get_json_object(payload, '$.device.os'), count(get_json_object(payload, '$.coupon')), sum(CAST(get_json_object(payload, '$.price') AS DECIMAL(9, 2))) FROM events GROUP BY 1;

-- JSON with a schema
SELECT p.device.mobile, p.experiments[0], count(*), max(p.price) FROM (
  SELECT from_json(payload, 'product INT, price DOUBLE, device STRUCT<os: STRING, mobile: BOOLEAN>, experiments ARRAY<STRING>') AS p FROM events) GROUP BY 1, 2;

-- JSON as a tuple
SELECT currency, coupon, count(product) FROM events LATERAL VIEW json_tuple(payload, 'product', 'currency', 'coupon') AS product, currency, coupon GROUP BY 1, 2;

-- Orders to JSON
SELECT sum(length(document)), sum(crc32(document)) FROM (SELECT to_json(struct(order_id, placed, status, total, items)) AS document FROM orders);

-- Parts of URLs
SELECT parse_url(url, 'HOST'), parse_url(url, 'QUERY', 'utm_source'), count(*) FROM events GROUP BY 1, 2;

-- Split paths and addresses
SELECT split(url, '/')[3], concat_ws('.', slice(split(ip, '\\.'), 1, 2)), count(*) FROM events GROUP BY 1, 2;

-- Browsers by regular expression
SELECT regexp_extract(agent, '(Chrome|Firefox|Safari)/(\\d+)', 1), regexp_extract(agent, '/(\\d+)\\.0\\.', 1), count(*) FROM events WHERE NOT agent RLIKE '(?i)bot|crawler|spider' GROUP BY 1, 2;

-- Clean names and numbers
SELECT substring_index(lower(email), '@', -1), max(initcap(trim(name))), max(lpad(regexp_replace(phone, '[^0-9]', ''), 14, '0')), sum(instr(replace(email, '.', ''), '@')) FROM users JOIN orders USING (user_id) GROUP BY 1;

-- Pseudonyms
SELECT max(sha2(concat_ws('|', ip, user_id), 256)), min(md5(url)), max(base64(CAST(ip AS BINARY))) FROM events;

-- Numbers from text
SELECT kind, count(try_cast(amount AS DOUBLE)), sum(try_cast(amount AS DECIMAL(10, 2))), max(CAST(latency AS STRING)) FROM events GROUP BY 1;

-- Explode tags
SELECT tag, count(*), max(user_id) FROM events LATERAL VIEW explode(tags) AS tag GROUP BY 1;

-- Best-selling items
SELECT sku, sum(quantity * price) AS revenue FROM orders LATERAL VIEW inline(items) AS sku, quantity, price WHERE status <> 'cancelled' GROUP BY 1 ORDER BY revenue DESC, sku LIMIT 20;

-- Lambdas over baskets
SELECT status, sum(aggregate(items, 0, (sum, item) -> sum + item.quantity)), sum(size(filter(items, item -> item.price > 100))), max(array_max(transform(items, item -> item.price * item.quantity))) FROM orders GROUP BY 1;

-- Arrays and maps
SELECT properties['lang'], array_contains(tags, 'tag7'), sum(size(array_distinct(tags))), max(array_join(sort_array(tags), ',')) FROM events GROUP BY 1, 2;

-- Collect each user's journey
SELECT size(kinds), count(*), max(size(steps)) FROM (SELECT collect_set(kind) AS kinds, collect_list(event_id) AS steps FROM events GROUP BY user_id) GROUP BY 1;

-- Percentiles of latency
SELECT kind, percentile(int(latency), array(0.5, 0.95, 0.99)), round(log(percentile_approx(latency, 0.5)), 1) FROM events GROUP BY 1;

-- Approximate reach
SELECT properties['campaign'], approx_count_distinct(user_id), approx_count_distinct(ip), max_by(url, event_id) FROM events GROUP BY 1;

-- Pivot
SELECT count(*), sum(view), sum(purchase) FROM (SELECT user_id, kind, event_id FROM events) PIVOT (count(event_id) FOR kind IN ('view' AS view, 'click' AS click, 'purchase' AS purchase));

-- Features from a sample
SELECT kind, round(corr(ln(latency), pow(user_id, 0.5)), 6), round(avg(1 / (1 + exp(-latency / 100))), 6), count_if(held_out) FROM (
  SELECT *, rand(7) < 0.2 AS held_out FROM events TABLESAMPLE (50 PERCENT) REPEATABLE (1)) GROUP BY 1;

-- Distances, which need the JVM
SELECT kind, round(avg(acos(sin(radians(event_id % 90)) * sin(radians(user_id % 90)))), 6) FROM events GROUP BY 1;
