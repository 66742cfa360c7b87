-- Each query follows its name. An order goes on until no ties are left, so that every engine gives the same rows.

-- web-01-count-some
SELECT count(*) AS views FROM hits WHERE ad_engine <> 0;
-- web-02-sums
SELECT sum(ad_engine) AS ads, count(*) AS views, avg(width) AS width, avg(load_millis) AS millis FROM hits;
-- web-03-distinct-users
SELECT count(DISTINCT user_id) AS users FROM hits;
-- web-04-distinct-phrases
SELECT count(DISTINCT search_phrase) AS phrases FROM hits;
-- web-05-few-groups
SELECT ad_engine, count(*) AS views FROM hits WHERE ad_engine <> 0 GROUP BY 1 ORDER BY 2 DESC, 1;
-- web-06-users-by-region
SELECT region, sum(ad_engine) AS ads, count(*) AS views, avg(width) AS width, count(DISTINCT user_id) AS users
FROM hits GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 10;
-- web-07-users-by-phone
SELECT phone, phone_model, count(DISTINCT user_id) AS users
FROM hits WHERE phone_model <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- web-08-top-phrases
SELECT search_engine, search_phrase, count(*) AS views
FROM hits WHERE search_phrase <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- web-09-users-by-phrase
SELECT search_phrase, count(DISTINCT user_id) AS users
FROM hits WHERE search_phrase <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- web-10-top-users
SELECT user_id, count(*) AS views FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- web-11-users-minutes-phrases
SELECT user_id, extract(minute FROM event_time) AS past, search_phrase, count(*) AS views
FROM hits GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10;
-- web-12-one-user
SELECT user_id FROM hits WHERE user_id = 2290928382969608041;
-- web-13-like
SELECT count(*) AS views FROM hits WHERE url LIKE '%google%';
-- web-14-like-and-least
SELECT search_phrase, min(url) AS url, min(title) AS title, count(*) AS views, count(DISTINCT user_id) AS users
FROM hits WHERE title LIKE '%google%' AND url NOT LIKE '%.google.%' AND search_phrase <> ''
GROUP BY 1 ORDER BY 4 DESC, 1 LIMIT 10;
-- web-15-top-rows-like
SELECT * FROM hits WHERE url LIKE '%google%' ORDER BY event_time, watch_id LIMIT 10;
-- web-16-top-rows
SELECT * FROM hits ORDER BY watch_id DESC LIMIT 10;
-- web-17-first-phrases
SELECT search_phrase FROM hits WHERE search_phrase <> '' ORDER BY event_time, search_phrase LIMIT 10;
-- web-18-least-phrases
SELECT search_phrase FROM hits WHERE search_phrase <> '' ORDER BY search_phrase LIMIT 10;
-- web-19-url-lengths
SELECT site, avg(length(url)) AS length, count(*) AS views
FROM hits WHERE url <> '' GROUP BY 1 HAVING count(*) > 1000 ORDER BY 3 DESC, 1 LIMIT 25;
-- web-20-regex
SELECT regexp_replace(referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host, avg(length(referer)) AS length,
    count(*) AS views, min(referer) AS first
FROM hits WHERE referer <> '' GROUP BY 1 HAVING count(*) > 1000 ORDER BY 3 DESC, 1 LIMIT 25;
-- web-21-many-sums
SELECT sum(width + 1) AS a, sum(width + 2) AS b, sum(width * 3) AS c, sum(width - source) AS d, sum(region % 7) AS e,
    sum(load_millis + 5) AS f, sum(CASE WHEN is_link = 1 THEN width ELSE 0 END) AS g, max(client_ip - region) AS h
FROM hits;
-- web-22-engines-and-addresses
SELECT search_engine, client_ip, count(*) AS views, sum(is_refresh) AS refreshes, avg(width) AS width
FROM hits WHERE search_phrase <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- web-23-unique-keys
SELECT watch_id, client_ip, count(*) AS views, sum(is_refresh) AS refreshes, avg(width) AS width
FROM hits GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- web-24-top-urls
SELECT url, count(*) AS views FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- web-25-one-sites-titles
SELECT title, count(*) AS views
FROM hits WHERE site = 2 AND event_date BETWEEN DATE '2024-07-01' AND DATE '2024-07-20' AND is_refresh = 0
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- web-26-one-sites-sources
SELECT source, search_engine, CASE WHEN search_engine = 0 AND ad_engine = 0 THEN referer ELSE '' END AS origin, url,
    count(*) AS views
FROM hits WHERE site = 2 AND is_refresh = 0 GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 1, 2, 3, 4 LIMIT 10 OFFSET 1000;
-- web-27-one-sites-minutes
SELECT date_trunc('minute', event_time) AS start, count(*) AS views
FROM hits WHERE site = 2 AND event_date IN (DATE '2024-07-14', DATE '2024-07-15') AND is_link = 0
GROUP BY 1 ORDER BY 1 LIMIT 10 OFFSET 1000;
-- web-28-sort-by-url
SELECT url, watch_id FROM hits WHERE is_link = 1 OR is_refresh = 1 ORDER BY 1, 2;

-- web-29-regex-on-repeats
SELECT regexp_replace(landing, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host, count(*) AS views FROM visits GROUP BY 1;
-- web-30-campaigns
SELECT campaign, count(*) AS views, sum(seconds) AS seconds FROM visits GROUP BY 1;
-- group-01-string
SELECT id1, sum(v1) AS v1 FROM measures GROUP BY 1;
-- group-02-two-strings
SELECT id1, id2, sum(v1) AS v1 FROM measures GROUP BY 1, 2;
-- group-03-many-strings
SELECT id3, sum(v1) AS v1, avg(v3) AS v3 FROM measures GROUP BY 1;
-- group-04-integer
SELECT id4, avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3 FROM measures GROUP BY 1;
-- group-05-many-integers
SELECT id6, sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3 FROM measures GROUP BY 1;
-- group-06-deviation
SELECT id4, id5, stddev(v3) AS v3 FROM measures GROUP BY 1, 2;
-- group-07-range
SELECT id3, max(v1) - min(v2) AS span FROM measures GROUP BY 1;
-- group-08-every-key
SELECT id1, id2, id3, id4, id5, id6, sum(v3) AS v3, count(*) AS n FROM measures GROUP BY 1, 2, 3, 4, 5, 6;

-- join-01-small
SELECT facts.*, small.id4 AS label, v2 FROM facts JOIN small ON facts.id1 = small.id1;
-- join-02-medium
SELECT facts.*, medium.id1 AS class, medium.id4 AS label, v2 FROM facts JOIN medium ON facts.id2 = medium.id2;
-- join-03-medium-outer
SELECT facts.*, medium.id1 AS class, medium.id4 AS label, v2 FROM facts LEFT JOIN medium ON facts.id2 = medium.id2;
-- join-04-medium-string
SELECT facts.*, medium.id1 AS class, medium.id4 AS label, v2 FROM facts JOIN medium ON facts.id5 = medium.id5;
-- join-05-big
SELECT facts.*, big.id1 AS class, big.id5 AS label, v2 FROM facts JOIN big ON facts.id3 = big.id3;
