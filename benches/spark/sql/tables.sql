-- users
SELECT id AS user_id,
  concat(element_at(array('ana', 'Björn', 'chen', 'Dara', 'émile', 'farah', 'goran', 'Hana'), pick(id, 1, 8) + 1), '.', conv(string(pick(id, 2, 60000000)), 10, 36),
    '@', element_at(array('example.com', 'mail.example.org', 'Example.NET', 'post.example'), pick(id, 3, 4) + 1)) AS email,
  concat('  ', element_at(array('ana', 'BJÖRN', 'chen', 'dara', 'émile'), pick(id, 4, 5) + 1), ' ', lower(conv(string(pick(id, 5, 900000000)), 10, 36)), ' ') AS name,
  format_string('+1 (%03d) 555-%04d', 200 + pick(id, 6, 700), pick(id, 7, 10000)) AS phone,
  element_at(array('US', 'US', 'US', 'DE', 'FR', 'BR', 'IN', 'JP', 'GB', 'CA'), pick(id, 8, 10) + 1) AS country,
  date_add(DATE '2019-01-01', pick(id, 9, 1800)) AS signed_up,
  named_struct('plan', element_at(array('free', 'free', 'plus', 'pro'), pick(id, 10, 4) + 1), 'age', 18 + pick(id, 11, 60)) AS profile
FROM range(0, {rows} div 10, 1, 4);

-- events
SELECT id AS event_id, user_id, kind, ts,
  date_format(ts, 'yyyy-MM-dd HH:mm:ss') AS logged,
  concat('https://', element_at(array('www', 'shop', 'm', 'blog'), pick(id, 1, 4) + 1), '.example.com/',
    element_at(array('products', 'search', 'cart', 'help', 'deals'), pick(id, 2, 5) + 1), '/', product,
    '?utm_source=', element_at(array('mail', 'search', 'social', 'partner'), pick(id, 3, 4) + 1), '&q=red%20shoes&page=', pick(id, 4, 40)) AS url,
  concat('Mozilla/5.0 (', element_at(array('Windows NT 10.0; Win64; x64', 'Macintosh; Intel Mac OS X 14_4', 'iPhone; CPU iPhone OS 17_4', 'Linux; Android 14'), pick(id, 5, 4) + 1),
    ') ', element_at(array('Chrome', 'Chrome', 'Firefox', 'Safari', 'examplebot'), pick(id, 6, 5) + 1), '/', 100 + pick(id, 7, 30), '.0.', pick(id, 8, 7000)) AS agent,
  concat_ws('.', 10, pick(id, 9, 256), pick(id, 10, 256), pick(id, 11, 256)) AS ip,
  -- One payload in 500 is cut short.
  left(to_json(named_struct('product', product, 'price', pick(id, 12, 50000) / 100D, 'currency', 'USD',
    'device', named_struct('os', element_at(array('ios', 'android', 'windows', 'mac'), pick(id, 5, 4) + 1), 'mobile', pick(id, 13, 3) > 0),
    'experiments', array(concat('exp', pick(id, 14, 12)), concat('exp', pick(id, 15, 12))),
    'coupon', if(pick(id, 16, 6) = 0, concat('SAVE', pick(id, 17, 50)), NULL))), if(pick(id, 18, 500) = 0, 60, 1000)) AS payload,
  transform(sequence(0, pick(id, 19, 4)), n -> concat('tag', pick(id * 7 + n, 20, 60))) AS tags,
  map('campaign', concat('c', pick(id, 21, 200)), 'lang', element_at(array('en', 'de', 'fr', 'pt'), pick(id, 22, 4) + 1)) AS properties,
  if(pick(id, 23, 50) = 0, NULL, exp(pick(id, 24, 7000) / 1000D)) AS latency,
  if(pick(id, 25, 100) = 0, 'n/a', string(pick(id, 26, 100000) / 100D)) AS amount
FROM (
  SELECT id, bigint(pick(id, 30, {rows} div 10) * (pick(id, 31, 1000) + 1) div 1000) AS user_id, pick(id, 32, 20000) AS product,
    element_at(array('view', 'view', 'view', 'view', 'click', 'click', 'search', 'cart', 'purchase'), pick(id, 33, 9) + 1) AS kind,
    -- February to April, across the start of daylight saving time.
    timestamp_micros(1706745600000000 + id * (7776000000000 div {rows}) + pick(id, 34, 1000000)) AS ts
  FROM range(0, {rows}, 1, 8)
);

-- orders
SELECT id AS order_id, bigint(pick(id, 1, {rows} div 10)) AS user_id,
  timestamp_seconds(1672531200 + pick(id, 2, 47000000)) AS placed,
  element_at(array('paid', 'paid', 'shipped', 'shipped', 'returned', 'cancelled'), pick(id, 3, 6) + 1) AS status,
  CAST(pick(id, 4, 90000) / 100 AS DECIMAL(12, 2)) AS total,
  transform(sequence(0, pick(id, 5, 5)), n -> named_struct('sku', concat('SKU-', lpad(string(pick(id * 7 + n, 6, 20000)), 5, '0')),
    'quantity', 1 + pick(id * 7 + n, 7, 4), 'price', CAST(pick(id * 7 + n, 8, 20000) / 100 AS DECIMAL(9, 2)))) AS items
FROM range(0, {rows} div 3, 1, 4);
