-- A sum from ORC
SELECT sum(user_id), max(latency) FROM orc WHERE kind <> 'view';

-- Few groups from ORC
SELECT kind, count(*), max(latency) FROM orc GROUP BY 1;

-- Few groups of many columns from ORC
SELECT user_id % 4, max(event_id), max(ts), max(latency), count(ip), count(url), count(kind), count(logged) FROM orc GROUP BY 1;

-- Many groups from ORC
SELECT max(n), count(*) FROM (SELECT count(*) AS n FROM orc GROUP BY user_id);

-- A broadcast join from ORC
SELECT /*+ BROADCAST(users) */ count(*), max(event_id), sum(length(url)) FROM orc JOIN users USING (user_id) WHERE country = 'JP';

-- One function from ORC
SELECT count(*), sum(length(url)), max(event_id) FROM orc WHERE upper(kind) = 'CART';

-- A window from ORC
SELECT sum(n) FROM (SELECT rank() OVER (PARTITION BY user_id ORDER BY ts) AS n FROM orc);

-- Groups from CSV
SELECT kind, to_date(ts), count(*) FROM csv GROUP BY 1, 2;

-- Arithmetic on a range
SELECT sum(id * 3 % 1001) FROM range(100000000) WHERE id % 7 <> 0;

-- Many calls of the JVM
SELECT max(sin(user_id) * cos(event_id) + sin(event_id) * cos(user_id) + tan(event_id + user_id)) FROM events;

-- A call of the JVM on long strings
SELECT max(crc32(aes_encrypt(payload, '0123456789abcdef', 'ECB'))) FROM events WHERE kind = 'click';

-- Variants
SELECT variant_get(v, '$.device.os', 'string'), max(variant_get(v, '$.price', 'double')) FROM (SELECT try_parse_json(payload) AS v FROM events WHERE kind = 'click') GROUP BY 1;

-- A filter in a collation
SELECT count(*), max(event_id) FROM events WHERE kind COLLATE UTF8_LCASE = 'CART';

-- Groups in a collation
SELECT count(*), max(latency) FROM events GROUP BY kind COLLATE UTF8_LCASE;

-- One sketch
SELECT hll_sketch_estimate(hll_sketch_agg(user_id)) FROM events;

-- Sketches in few groups
SELECT kind, hll_sketch_estimate(hll_sketch_agg(ip)), theta_sketch_estimate(theta_sketch_agg(user_id)), count(*) FROM events GROUP BY 1;

-- Sketches in many groups
SELECT sum(n) FROM (SELECT hll_sketch_estimate(hll_sketch_agg(ip)) AS n FROM events GROUP BY user_id % 20000);

-- Session windows
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM events WHERE kind = 'click' GROUP BY user_id, session_window(ts, '1 day'));
