-- One query on each line, over the tables that tables.py makes. One that ends in ORDER BY is compared in order.
-- A query that farro refuses ends in a comment with part of the refusal.

-- Projections, filters and literals
select * from emp
select 1 as one, 'a' as letter, 2.5 as real_number, true as flag, date '2020-02-29' as leap
select id, null as nothing from emp
select id, cast(null as int) as n, cast(null as varchar) as s, cast(null as date) as d from emp
select id from emp where false
select id, name from emp where dept is null or salary is not null
select id from emp where not (age > 30 and active)
select id, active is true as a, active is not true as b, active is false as c, active is not false as d from emp
select id, active is unknown as a, active is not unknown as b from emp
select id from emp where age between 25 and 40
select id, age not between dept and boss as outside from emp
select id, age in (20, 30, 41, null) as a, age not in (20, 21, 22, 23, 24) as b, dept in (boss, age) as c from emp
select id from emp where name in ('Ann', 'Bob', 'Émile', 'Zoë', '')
select id from emp where salary in (1000.50, 2000, 3000.25, 10)
select id from emp where hired in (date '2020-02-29', date '2019-12-31', date '2001-01-01', date '2002-01-01')
select id, dept is distinct from boss as a, dept is not distinct from boss as b from emp
select id from emp where (dept, age) in ((1, 30), (2, 41), (3, 25))
select id from emp where hired >= '2015-01-01' and hired < '2020-03-01'
select id from emp where salary > 1500 and score < 0.5e0
select id from emp where age > 30.5
select * from (values (1, 'a'), (2, null), (null, 'ccc')) as t(n, s)
select n + 1 as m from (values (1), (2)) as t(n) where n > 1
select id, case when age < 30 then 'young' when age < 50 then 'middle' else 'old' end as band from emp
select id, case dept when 1 then 'one' when 2 then 'two' end as word from emp
select id, case when dept <> 0 then age / dept end as ratio from emp
select id, case when active then salary else 0 end as paid, case when active then null else age end as idle from emp
select id, coalesce(dept, boss, -1) as a, coalesce(name, 'nobody') as b, nullif(dept, 1) as c from emp
select id, nvl(dept, 0) as a, ifnull(name, '?') as b, nvl2(dept, 'y', 'n') as c from emp
select id, greatest(dept, boss, 2) as most, least(age, boss) as fewest from emp
select id, greatest(name, 'C') as later, least(hired, date '2015-01-01') as earlier from emp

-- Numbers
select id, age + dept as a, age - boss as b, age * 2 as c, age / 7 as d, age % 7 as e, -age as f from emp
select id, salary + 1 as a, salary - age as b, salary * salary as c, salary * 1.1 as d, -salary as e from emp
select id, salary / 3 as a, salary / nullif(age, 0) as b, salary % 7 as c from emp
select id, score * 2 + age as a, score / 3 as b, score + salary as c from emp
select id, abs(score) as a, abs(dept - 3) as b, abs(salary - 2000) as c from emp
select id, round(score) as a, round(score, 1) as b, ceil(score) as c, floor(score) as d from emp
select id, round(salary) as a, round(salary, 1) as b, round(salary, -2) as c from emp
select id, ceil(salary) as a, floor(-salary) as b from emp
select id, round(age, -1) as a, ceil(age) as b, floor(age) as c from emp
select id, round(id / 200e0, 2) as a, trunc(id / 100e0, 2) as b, round(id * 5e0, -1) as c, round(weight, 2) as d from sale
select id, trunc(score) as a, trunc(score, 1) as b from emp
select id, trunc(salary) as a, trunc(salary, 1) as b from emp
select id, sqrt(age) as a, exp(score) as b, ln(age) as c, log10(age) as d, power(score, 2) as e from emp
select id, power(dept, 3) as a, power(2.0e0, dept) as b from emp
select id, power(salary, 2) as a from emp
select id, log2(age) as a, log(age) as b, log(3, age) as c from emp
select id, sin(score) as a, cos(score) as b, tan(score) as c, atan(score) as d, atan2(score, age) as e from emp
select id, degrees(score) as a, radians(score) as b, pi() * score as c from emp
select id, signum(score) as a, isnan(score) as b, cbrt(score) as c from emp
select id, age & 12 as a, age | 3 as b, age ^ 5 as c, age << 2 as d, age >> 1 as e from emp
select id, units * units as a, units + cast(1 as smallint) as b, weight * 2 as c, weight / units as d from sale

-- Casts
select id, cast(age as bigint) as a, cast(age as double) as b, cast(age as decimal(10, 2)) as c from emp
select id, cast(age as varchar) as a, cast(salary as varchar) as b, cast(hired as varchar) as c from emp
select id, cast(score as varchar) as a, cast(active as varchar) as b from emp
select id, cast(salary as double) as a, cast(salary as decimal(12, 1)) as b, cast(score as decimal(10, 3)) as c from emp
select id, cast(floor(salary) as int) as a, cast(floor(score) as int) as b, cast(age as smallint) as c from emp
select id, cast(salary as int) as a, cast(score as bigint) as b, cast(score as real) as c from emp
select id, try_cast(code as int) as a, try_cast(code as double) as b, try_cast(code as date) as c from emp
select id, try_cast(code as decimal(6, 1)) as a from emp where code <> '1e2'
select id, try_cast(code as boolean) as a, try_cast(age * 5 as tinyint) as b from emp
select id, cast(hired as int) as a, cast(age as date) as b, cast(id as timestamp) as c from emp
select id, cast(active as int) as a, cast(dept as boolean) as b from emp
select id, cast(hired as timestamp) as a from emp
select id, cast(sold as date) as a, cast(sold as time) as b from sale
select id, cast(sold as varchar) as a from sale
select id from sale where sold > timestamp '2021-06-01 12:00:00'
select id from sale where sold < date '2021-06-01'

-- Strings
select id, upper(name) as a, lower(name) as b, char_length(name) as c from emp
select id, octet_length(name) as a, bit_length(name) as b, length(name) as c from emp
select id, name || '-' || code as a from emp
select id, concat(name, '-', code) as a, concat_ws('/', name, code) as b from emp
select id, concat(name, age) as a, name || dept as b from emp
select id, substring(name from 2 for 3) as a, substring(name from 3) as b from emp
select id, substr(name, 0, 3) as a, substr(name, dept) as b, substr(name, -1, 4) as c from emp
select id, trim(name) as a, trim(leading 'A' from name) as b, trim(trailing 'n' from name) as c from emp
select id, ltrim(name) as a, rtrim(name) as b, btrim(name, 'An ') as c from emp
select id, left(name, 2) as a, right(name, 2) as b, reverse(name) as c, repeat(name, 2) as d from emp
select id, lpad(name, 6, '*') as a, rpad(name, 6, 'xy') as b from emp
select id, replace(name, 'n', 'NN') as a from emp
select id, position('n' in name) as a from emp
select id, strpos(name, 'o') as a, instr(name, 'b') as b, split_part(name, ' ', 2) as c from emp
select id, starts_with(name, 'A') as a, ends_with(name, 'b') as b, contains(name, 'o') as c from emp
select id, name like 'A%' as a, name not like '%o%' as b, name like '_o_' as c, name like code as d from emp
select id, name ilike 'a%' as a, name not ilike '%É%' as b from emp
select id from emp where code like '%\%%'
select id, name ~ '^[A-C]' as a, name !~ 'o' as b, name ~* 'ann|zo.' as c, name !~* '^b.b' as d from emp
select id, regexp_like(name, '^a', 'i') as a, regexp_like(name, 'n{2}') as b from emp
select id, regexp_replace(name, '[aeiou]', '*') as a, regexp_replace(name, '(.)(.)', '\2\1', 'g') as b from emp
select id, regexp_replace(name, '(?P<x>n)', '${x}!', 'g') as a from emp
select id, split_part(name, 'n', -1) as a, split_part(name, '', 1) as b, split_part(name, code, 1) as c from emp
select id, initcap(name) as a from emp
select id, ascii(name) as a from emp
select id, md5(name) as a from emp
select id, name < 'C' as a, name >= code as b from emp

-- Dates and times
select id, extract(year from hired) as y, extract(month from hired) as m, extract(day from hired) as d from emp
select id, extract(quarter from hired) as q, extract(week from hired) as w, extract(doy from hired) as d from emp
select id, extract(dow from hired) as a from emp
select id, extract(hour from sold) as h, extract(minute from sold) as m, extract(second from sold) as s from sale
select id, extract(epoch from sold) as a, date_part('millisecond', sold) as b from sale
select id, date_trunc('month', sold) as a, date_trunc('week', sold) as b, date_trunc('hour', sold) as c from sale
select id, date_trunc('year', hired) as a from emp
select id, hired + interval '1' month as a, hired - interval '1' year as b from emp
select id, hired + interval '45' day as a, hired - interval '3' day as b from emp
select id, sold + interval '36' hour as a, sold - interval '90' minute as b, sold + interval '1' month as c from sale
select id, sold + interval '1 year 2 days 3.5 seconds' as a from sale
select id from emp where hired < date '2020-01-31' + interval '1' month
select id, hired - date '2010-01-01' as days from emp
select id, hired + 7 as a, hired - dept as b from emp
select id from sale where cast(sold as time) > time '12:00:00'
select id, date_part('y', hired) as a, date_part('mon', hired) as b, date_part('isodow', hired) as c from emp
select id, sold - timestamp '2021-01-01 00:00:00' as elapsed from sale
select id from sale where sold - timestamp '2021-01-01 00:00:00' > interval '20' hour
select id, extract(year from paid) as y, extract(hour from paid) as h, date_trunc('day', paid) as d from sale
select id from sale where paid > sold
select id, to_char(sold, '%Y/%m/%d') as a from sale

-- Aggregates
select count(*) as n from emp
select count(*) as n, count(dept) as d, count(distinct dept) as k, sum(age) as s, min(name) as lo, max(hired) as hi from emp
select count(*) as n, sum(age) as s, max(name) as m, avg(score) as a from emp where id < 0
select dept, count(*) as n, sum(salary) as s, avg(salary) as a, min(salary) as lo, max(score) as hi from emp group by dept
select dept, avg(age) as a from emp group by dept
select dept, active, sum(distinct age) as s, count(distinct name) as n from emp group by dept, active
select dept, avg(distinct score) as a, avg(distinct salary) as b from emp group by dept
select dept, count(*) filter (where active) as a, sum(age) filter (where score > 0) as b from emp group by dept
select dept, sum(case when active then 1 else 0 end) * 100.0 / count(*) as share from emp group by dept
select age / 10 as decade, count(*) as n from emp group by age / 10 having count(*) > 2
select upper(name) as who, max(age) - min(age) as spread from emp group by upper(name)
select sum(age) as s from emp having count(*) > 1000
select dept, stddev_samp(score) as a, stddev_pop(score) as b, var_samp(score) as c, var_pop(score) as d from emp group by dept
select stddev(age) as a, var(salary) as b from emp
select dept, bool_and(active) as every_one, bool_or(active) as some_one from emp group by dept
select min(active) as lo, max(active) as hi from emp
select id, any_value(name) as a from emp group by id
select approx_distinct(dept) as n from emp
select sum(units) as a, sum(weight) as b, avg(weight) as c, min(sold) as d, max(paid) as e from sale
select distinct dept, active from emp
select distinct name from emp order by name nulls first
select dept, active, count(*) as n from emp group by rollup (dept, active)
select dept, active, sum(age) as s from emp group by cube (dept, active)
select dept, name, max(age) as m from emp group by grouping sets ((dept), (name), ())
select dept, grouping(dept) as g, count(*) as n from emp group by rollup (dept)
select dept, active, grouping(dept, active) as g, count(*) as n from emp group by rollup (dept, active)
select max(n) as most from (select dept, count(*) as n from emp group by dept) as t
select extract(year from hired) as y, count(*) as n from emp group by extract(year from hired) order by y nulls last
select median(age) as m from emp
select string_agg(name, ',' order by id) as names from emp
select round(corr(age, score), 9) as c, round(covar(age, score), 9) as s, round(covar_pop(age, score), 9) as p from emp
select dept, first_value(name order by age desc, id) as f, last_value(score order by id) filter (where active) as l from emp group by dept
select dept, median(age) as a, median(score) as s, bit_and(age) as x, bit_or(age) as y, bit_xor(age) as z from emp group by dept
select dept, array_agg(age order by age desc) as a, string_agg(name, ', ' order by name) as n from emp group by dept
select dept, array_agg(distinct age order by age) as a, array_agg(id order by id) filter (where age > 30) as b from emp group by dept
select distinct on (dept) dept, id from emp order by dept, id

-- Sorts and limits
select id, name from emp order by name desc nulls last, id
select id, score from emp order by score nulls first, id desc
select id from emp order by salary * age desc nulls first, id
select * from (select id, age from emp order by age nulls last, id limit 5) as t
select * from (select id from emp order by id limit 4 offset 7) as t
select * from (select id from emp order by id offset 55) as t
select * from (select id from emp limit 0) as t
select count(*) as n from (select id from emp limit 7) as t
select * from (select id, age from emp order by id desc limit 20) as t where age > 30 order by age, id

-- Joins
select e.id, d.title from emp e join dept d on e.dept = d.id
select e.id, d.title from emp e left join dept d on e.dept = d.id and d.budget > 10000
select e.id, d.title from emp e right join dept d on e.dept = d.id and e.age > 50
select e.id, d.id as did from emp e full join dept d on e.dept = d.id
select e.id, d.id as did from emp e full join dept d on e.dept > d.id + 3
select e.id from emp e left join dept d on e.dept = d.id where d.id is null
select e.id, d.id as did from emp e cross join dept d
select e.id, d.title, s.amount from emp e, sale s, dept d where e.dept = d.id and s.emp = e.id and s.amount > 50
select e.id, b.name from emp e join emp b on e.boss = b.id and e.age > b.age
select e.id, b.id as bid from emp e join emp b on (e.dept is not distinct from b.dept) and e.id < b.id
select e.id, d.id as did from emp e join dept d on e.dept + 1 = d.id
select e.id, d.id as did from emp e join dept d on e.dept = d.id or e.boss = d.id
select e.id, d.id as did from emp e join dept d on e.salary between d.budget / 10 and d.budget
select e.id, s.id as sid from emp e join sale s on e.salary = s.amount
select e.id, s.id as sid from emp e join sale s on e.dept = s.units
select id, name, title from emp join dept using (id)
select d.title, count(e.id) as n, sum(e.salary) as s from dept d left join emp e on e.dept = d.id group by d.title
select e.id from emp e left semi join sale s on s.emp = e.id
select e.id from emp e left anti join sale s on s.emp = e.id and s.amount > 20
select s.id from emp e right semi join sale s on s.emp = e.id
select s.id from emp e right anti join sale s on s.emp = e.id
select count(*) as n from emp e, dept d
select e.id, t.k from emp e left join (select id, 1 as k from dept) t on t.id = e.dept

-- Set operations
select dept from emp union all select id from dept
select dept from emp union select id from dept union select units from sale
select name, age from emp union all select title, null from dept
select salary from emp union all select amount from sale union all select 1
select dept from emp intersect select id from dept
select dept from emp except select id from dept
select count(*) as n from (select id from emp union all select id from sale) as t
with t as (select dept, sum(salary) as s from emp group by dept) select a.dept, b.dept as other from t a, t b where a.s < b.s

-- Subqueries
select id from emp where age > (select avg(age) from emp)
select id, (select max(budget) from dept) as most from emp
select id, (select count(*) from sale s where s.emp = e.id) as n from emp e
select id, (select sum(amount) from sale s where s.emp = e.id) as total from emp e
select id from emp e where salary > (select avg(salary) from emp o where o.dept = e.dept)
select id from emp e where 0 = (select count(*) from sale s where s.emp = e.id)
select id from emp where dept in (select id from dept where budget > 10000)
select id from emp where dept is not null and dept not in (select id from dept)
select id from emp where id not in (select emp from sale where emp is not null)
select id from emp e where age in (select age from emp o where o.dept = e.dept and o.id <> e.id)
select id from emp e where exists (select 1 from sale s where s.emp = e.id and s.amount > e.age)
select id from emp e where not exists (select * from sale s where s.emp = e.id)
select id from emp e where age > 55 or exists (select 1 from sale s where s.emp = e.id)
select id from emp e where age > 55 or dept in (select id from dept where budget > 10000)
select id from emp e where id = 0 or not exists (select 1 from sale s where s.emp = e.boss)
select id from emp where exists (select 1 from dept where budget < 0)
select id from dept d where exists (select 1 from emp e where e.dept = d.id and exists (select 1 from sale s where s.emp = e.id))
select id from emp where age > all (select age from emp where dept = 1 and age is not null)
select id from emp where age < any (select units * 5 from sale)
select dept, sum(salary) as s from emp group by dept having sum(salary) > (select avg(budget) from dept)
select d.id, t.n from dept d, lateral (select count(*) as n from emp e where e.dept = d.id) as t

-- Arrow's unsigned integers and dictionaries
select kind, count(*) as n, max(floors) as most from site where floors > 200 or kind like '%op' group by kind
select id, upper(kind) as a, kind like 's%' as b, floors + 1 as c from site

select id, stats, bytes, ports from probe
select id, stats['n'] + 1 as a, bytes[1] as b, arrow_cast(id, 'UInt8') as c from probe where stats['n'] > 7
select sum(hits) as a, max(hits) as b, avg(hits) as c from probe

-- Half floats, dates in milliseconds, intervals, and a column of a refused type
select id, gain, gain * gain as a, gain / (gain + gain + gain) as b, gain * 2.5 as c from probe
select gain::varchar from probe -- half float
select id, arrow_cast(id / 7.0, 'Float16') as a, abs(gain) as b, -gain as c from probe where gain > 11
select min(gain) as a, max(gain) as b, sum(gain) as c, count(distinct gain) as d from probe
select id, seen, seen::bigint as a, seen::varchar as b, seen::date as c, seen::timestamp as d from probe
select id, seen + interval '1 month 2 days' as a, seen + 3 as b, extract(year from seen) as c, date_trunc('month', seen) as d from probe
select seen, count(*) as n, max(seen) as latest from probe where seen::date > date '2000-01-01' group by seen order by seen
select p.id, e.id as emp, p.seen - e.hired as days from probe p join emp e on p.seen = e.hired
select id, interval '36 hours' as a, case when id < 9 then interval '1 day' else interval '25 hours' end + interval '1 month 23 hours' as b from probe
select id from probe where huge is null -- decimal<50,2>
select * from probe -- decimal<50,2>

-- Timestamps in the zones that they are stored in
select id, york, delhi, utc, leg, stops from call
select id, date_trunc('day', york) as a, date_trunc('hour', york) as b, date_trunc('month', york) as c, date_trunc('week', york) as d from call
select id, date_trunc('day', delhi) as a, date_trunc('hour', delhi) as b, date_trunc('year', delhi) as c, date_trunc('day', utc) as d from call
select id, extract(hour from york) as a, extract(year from york) as b, extract(dow from york) as c, extract(minute from delhi) as d, extract(epoch from york) as e from call
select id, york::date as a, york::time as b, york::varchar as c, york::timestamp as d, york::bigint as e from call
select id, delhi::date as a, delhi::time as b, delhi::varchar as c, utc::varchar as d from call
select id, booked + interval '1 day' as a, booked + interval '24 hours' as b, booked - interval '1 month 2 days 3 hours' as c, delhi + interval '1 month' as d from call
select id, york - utc as a, york - wall as b, york - booked as c, york - day as d from call
select id, booked = wall as a, wall < booked as b, booked >= noted as c, booked > day as d, york < delhi as e, booked in (wall, york) as f from call
select date_trunc('day', york at time zone 'UTC') from call -- which zone
select id, coalesce(york, wall)::varchar as a, (case when id < 40 then utc else york end)::date as b, greatest(york, booked)::date as c from call
select id, leg['at']::date as a, extract(hour from stops[1]) as b from call
select york::date as day, count(*) as n, min(york)::varchar as earliest from call where york > '2024-03-09 22:00:00' group by 1
select id from call where date_trunc('day', york) = '2024-03-10' or york::date = date '2024-11-02' or extract(year from york) = 2023
select a.id, b.id as other, b.york::date as day from call a join call b on a.booked = b.wall
select at::varchar as text from (select booked as at from call union all select wall from call)
select id from call where wall between york and booked
select id from call where booked in (select wall from call)
select york, wall at time zone 'UTC' from call -- which zone
select (wall at time zone 'Asia/Tokyo') < york from call -- which zone
select (wall at time zone 'Asia/Tokyo') < utc from call -- which zone
select extract(hour from utc at time zone 'Asia/Tokyo') from call -- which zone
select id, date_trunc('day', coalesce(utc, timestamp '2024-01-01 03:00:00')) as a, wall < utc as b, utc >= noted as c from call
select at::date as day from (select york as at from call union all select booked from call)

-- Nested values
select id, address, tags from site
select id, address['city'] as city, address['zip'] + 1 as zip from site
select id from site where address['city'] = 'Oslo'
select id, tags[1] as head, tags[-1] as tail, tags[9] as beyond, cardinality(tags) as n from site
select id, named_struct('a', id, 'b', name) as pair, make_array(age, dept) as numbers from emp

-- Windows
select id, row_number() over (order by id desc) as n, sum(age) over (partition by dept) as s from emp
select id, rank() over w as a, dense_rank() over w as b, percent_rank() over w as c, cume_dist() over w as d from emp window w as (partition by dept order by age desc)
select id, ntile(7) over (order by id) as bucket, count(*) over () as total, count(age) over (order by hired) as seen from emp
select id, lag(score) over w as a, lead(score, 2, 0) over w as b, lag(name, -1, 'none') over w as c, lead(age, 1, 7) over w as d from emp window w as (order by id)
select id, first_value(name) over w as a, last_value(name) over w as b, nth_value(name, 2) over w as c from emp window w as (partition by dept order by id)
select id, sum(salary) over (order by hired) as running, avg(score) over (order by name nulls first, age) as mean from emp
select id, avg(age) over (order by id rows between 2 preceding and 1 following) as mean, max(name) over (order by id rows between 1 following and unbounded following) as later from emp
select id, sum(units) over (partition by emp order by id rows 0 preceding) as own, avg(amount) over (partition by emp) as mean from sale
select id, count(*) over (order by age range between 5 preceding and 2 following) as near, min(id) over (order by age desc range between current row and 3 following) as least from emp
select id, stddev(score) over (partition by dept) as spread, age - min(age) over (partition by active) as older from emp
select id from (select id, row_number() over (partition by dept order by score desc, id) as n from emp) where n <= 2
select id, n from (select id, dept, count(*) over (partition by boss) as n from emp) where dept = 2 and id > 9
select dept, sum(age) as total, rank() over (order by sum(age) desc) as place from emp group by dept order by place, dept
select id, row_number() over (order by id) + 1 as n from emp order by id desc limit 5
select id, count(distinct age) over () from emp -- may have had DISTINCT
select id, sum(age) filter (where active) over (order by id) from emp -- may have had FILTER
select id, lag(age) ignore nulls over (order by id) from emp -- may have had IGNORE NULLS
select id, sum(age) over (order by hired range interval '7 days' preceding) from emp -- offset that is not an integer
select id, sum(age) over (order by score range between current row and 0.5 following) as s from emp -- offset that is not an integer

-- Strings, on awkward values
select id, initcap(text) as a, reverse(text) as b, upper(text) as c, lower(text) as d from odd
select id, split_part(text, part, n) as a, split_part(text, ',', 2) as b, split_part(text, 'aa', -1) as c from odd where n <> 0
select id, lpad(text, n) as a, lpad(text, n, part) as b, rpad(text, n + 7, part) as c, lpad(id::varchar, 5, '0') as d from odd where n >= 0
select id, strpos(text, part) as a, instr(text, 'a') as b, position(part in text) as c from odd
select id, left(text, n) as a, right(text, n) as b, repeat(part, n) as c, replace(text, part, '-') as d from odd
select id, concat_ws(part, text, n, null, x) as a, concat(text, k, moment) as b, text || n as c from odd
select id, btrim(text, part) as a, trim(leading 'a' from text) as b, trim(trailing ',' from text) as c from odd
select id, starts_with(text, part) as a, ends_with(text, part) as b, contains(text, part) as c from odd
select id, translate(text, 'añ,a', 'X😀') as a, translate(text, '', 'x') as b from odd
select id, translate(text, part, 'xy') as a, translate(text, 'a.', part) as b from odd -- constant string
select id, levenshtein(text, part) as a, levenshtein(text, 'www.apaché.org') as b from odd
select id, ascii(text) as a, ascii(part) as b, chr(big % 50000 + 1) as c from odd where big >= 0
select id, substr_index(text, part, n) as a, substring_index(text, '.', -2) as b, substr_index(text, 'aa', 1) as c from odd
select id, find_in_set(part, text) as a, find_in_set('c', text) as b from odd
select id, overlay(text placing part from n) as a, overlay(text placing 'xy' from n for k) as b from odd where n > 0
select id, to_hex(big) as a, to_hex(k) as b from odd
select id, md5(text) as a, md5(raw) as b from odd
select id, sha224(text) as a, sha256(text) as b, sha384(raw) as c, sha512(raw) as d from odd
select id, encode(sha256(text), 'hex') as a, digest(text, 'md5') as b, digest(raw, 'sha512') as c from odd
select id, encode(raw, 'hex') as a, encode(raw, 'base64') as b, encode(text, 'base64pad') as c from odd
select id, decode(encode(raw, 'hex'), 'hex') as a, decode(encode(raw, 'base64'), 'base64') as b, decode(encode(text, 'base64pad'), 'base64')::varchar as c from odd
select id, decode(upper(encode(raw, 'hex')), 'hex') as a, decode(encode(raw, 'base64pad'), 'base64pad') as b from odd
select id, octet_length(text) as a, bit_length(text) as b, length(text) as c from odd
select id, text ~ '^a' as a, text ~* 'MC' as b, text !~ ',' as c, regexp_like(text, 'o.n', 'i') as d from odd
select id, regexp_replace(text, '(a)(.)', '\2\1', 'g') as a, regexp_replace(text, '\w+', '<$0>') as b from odd
select id, regexp_match(text, '(\w+)\.(\w+)') as a, regexp_match(text, 'a+') as b, regexp_match(text, '(MC)(x)?(.)', 'i') as c from odd
select id, regexp_match(text, part) as a, regexp_match(text, '([a-z]+),')[1] as b, regexp_match(text, '(x)?') as c from odd
select id, regexp_count(text, 'a') as a, regexp_count(text, part) as b, regexp_count(text, 'a*') as c, regexp_count(text, 'A', 2, 'i') as d from odd
select id, regexp_count(text, part, n) as a, regexp_count(text, '^.', n) as b from odd where n > 0
select id, regexp_instr(text, 'a') as a, regexp_instr(text, part) as b, regexp_instr(text, 'a', 2) as c, regexp_instr(text, 'A', 1, 2, 'i') as d from odd
select id, regexp_instr(text, part, n, 2) as a, regexp_instr(text, '(a)(.)', 1, 1, 'i', 2) as b from odd where n > 0
select id, nvl(text, part) as a, ifnull(n, 0) as b, nvl2(text, n, k) as c, nullif(text, '') as d from odd

-- Mathematics, likewise
select id, cot(x) as a, cot(n) as b from odd
select id, nanvl(x, 7) as a, nanvl(y, y) as b, nanvl(x, y) as c, iszero(x) as d, iszero(n) as e, isnan(y) as f from odd
select id, gcd(n, big) as a, lcm(n, k) as b, gcd(n, 0) as c from odd
select id, log(x) as a, log(2, x) as b, log(n, 100) as c, ln(x) as d, log10(n) as e, log2(y) as f from odd
select id, log(salary) as a, log(2, salary) as b, ln(salary) as c, sqrt(salary) as d, power(salary, 2) as e from emp
select id, power(n, 2) as a, power(x, 0.5) as b, pow(2, k) as c, exp(n) as d, cbrt(n) as e from odd
select id, factorial(n) as a, signum(x) as b, signum(n) as c, abs(x) as d from odd where n >= 0
select id, round(x, k) as a, trunc(x, 1) as b, ceil(n) as c, floor(y) as d, round(n / 3.0, 2) as e, round(big, -2) as f from odd
select id, n & k as a, n | 4 as b, n ^ k as c, n << 2 as d, big >> 1 as e, n % 3 as f from odd
select id, degrees(x) as a, radians(n) as b, atan2(x, n) as c, pi() * n as d, sinh(k) as e from odd
select count(*) as n from odd where random() < 2
select count(distinct uuid()) as n from odd

-- Dates and times, likewise
select id, date_bin(interval '15 minutes', moment) as a, date_bin('1 day', moment) as b, date_bin(interval '7 days', moment, timestamp '2001-01-01 03:00:00') as c from odd
select id, date_bin(interval '1 month', moment) as a, date_bin(interval '3 months', moment, timestamp '2001-01-31 12:00:00') as b, date_bin(interval '1 year', moment, '2030-04-01') as c from odd
select id, date_bin(interval '1 hour', york) as a, date_bin(interval '1 day', delhi) as b, date_bin(interval '1 day', york, '2024-01-01T00:00:00-05:00') as c, date_bin(interval '1 month', utc) as d from call
select id, date_bin(interval '1 day', york)::date from call -- which zone
select id, date_bin(interval '7 days', hired) as a, date_bin(interval '2 months', hired, date '2000-01-01') as b from emp
select id, date_bin(interval '700 nanoseconds', moment) as a, date_bin(interval '1 day 90 minutes', stamp::timestamp(3)) as b from odd
select id, date_bin(interval '15 minutes', clock) as a from odd -- it takes
select date_bin(interval '30 days', sold) as bin, count(*) as n, sum(amount) as total from sale group by 1 order by 1
select id, to_char(moment, '%Y-%m-%d %H:%M:%S%.f') as a, to_char(moment, '%a %e %b %y, %I%p, week %V, day %j') as b, date_format(moment, 'YYYY-MM') as c from odd
select id, to_char(hired, '%d/%m/%Y') as a, to_char(hired, '%B %Y %H:%M') as b, to_char(hired, null) as c from emp
select id, to_char(to_local_time(york), '%F %T') as a, to_char(utc::timestamp, '%c %s') as b from call
select id, to_char(york, '%F %T') from call -- which zone
select id, to_char(clock, '%H.%M %p') as a, to_char(moment, case when n > 0 then '%Y' when n < 0 then '%D' end) as b from odd
select id, to_char(seen, '%F %R') as a from probe
select id, to_char(sold - timestamp '2021-01-01', 'pretty') as a from sale -- it takes
select id, to_timestamp(stamp) as a, to_timestamp_seconds(stamp) as b, to_timestamp_millis(stamp) as c, to_timestamp_micros(stamp) as d, to_timestamp_nanos(stamp) as e from odd
select id, to_timestamp(big) as a, to_timestamp_seconds(big) as b, to_timestamp_millis(big) as c, to_timestamp_micros(k) as d, to_timestamp_nanos(big) as e from odd
select id, to_timestamp(score) as a, to_timestamp(salary) as b, to_timestamp_millis(score) as c, to_timestamp_seconds(salary) as d from emp
select id, to_timestamp(moment) as a, to_timestamp_seconds(moment) as b, to_timestamp_millis(moment) as c from odd
select id, to_timestamp(york) as a, to_timestamp_seconds(delhi) as b, to_timestamp_micros(utc) as c from call
select id, to_timestamp(written, '%d/%m/%Y %H:%M', '%m-%d-%Y %T%.f %z') as a, to_timestamp_seconds(written, '%m-%d-%Y %T%.f %z', '%d/%m/%Y %H:%M') as b from odd where written not like '%.01.%'
select id, to_timestamp_millis(big::varchar, '%s') as a from odd where big >= 0
select id, to_timestamp(written, '%Y.%m.%d') as a from odd where written like '%.01.%'
select id, to_date(stamp) as a, to_date(big % 100000) as b, to_date(k) as c, to_date(moment) as d from odd
select id, to_date(written, '%d/%m/%Y %H:%M', '%Y.%m.%d', '%m-%d-%Y %T%.f %z') as a from odd
select id, to_date(york) as a, to_date(day) as b, to_date(noted) as c from call
select id, to_unixtime(moment) as a, to_unixtime(stamp) as b, to_unixtime(big) as c, to_unixtime(n / 2.0) as d from odd
select id, to_unixtime(york) as a, to_unixtime(day) as b, to_unixtime(noted, '%F %T') as c from call
select id, from_unixtime(big) as a, from_unixtime(k)::date as b from odd
select id, from_unixtime(big, 'America/New_York') as a, from_unixtime(big, '+05:30')::varchar as b from odd -- it takes
select id, make_date(2020 + n, k + 4, 28) as a, make_date(1970 + n, 1, '31') as b from odd
select id, make_time(n + 7, k + 3, 59) as a from odd
select id, to_time(clock::varchar) as a, to_time(moment) as b, to_time(to_char(clock, '%H.%M'), '%H.%M') as c from odd
select id, to_local_time(york) as a, to_local_time(delhi) as b, to_local_time(wall) as c from call
select id, date_bin(interval '1 day', to_local_time(york)) as a from call
select id, hired < current_date as a, hired < now() as b, date_part('year', now()) > 2000 as c from emp
select id, date_part('epoch', date_trunc('second', moment) - timestamp '2000-01-01') as a, extract(isoyear from moment) as b, date_part('dow', moment) as c, datepart('day', moment) as d from odd
select id, moment::timestamp(0) as a, moment::timestamp(3) as b from odd
select id, date_trunc('month', hired) + interval '1 month' - interval '1 day' as a, datetrunc('week', hired) as b from emp
select id, moment::date + clock as a from odd
select id, (moment - timestamp '2020-01-01')::varchar as a from odd -- cast from
select id, (n || ' days')::interval as a from odd

-- Lists, structs and maps, likewise
select id, array_length(ints) as a, array_length(grid, 1) as b, cardinality(ints) as c, empty(ints) as d from odd
select id, cardinality(grid) as a, cardinality(pairs) as b from odd
select id, array_length(grid, 2) from odd -- the dimension must be 1
select id, ints[n] as a, array_element(words, k) as b, grid[1][k] as c, list_extract(ints, 0) as d from odd
select id, array_has(ints, n) as a, array_has(ints, 2) as b, array_contains(words, part) as c, array_has(ints, null) as d, array_has(grid, [1]) as e from odd
select id, array_has(small, n) as a, 'a' = any(words) as b, array_has([1, 2, null], n) as c, array_has(make_array(n, k), 2) as d from odd
select id, array_has_any(ints, more) as a, array_has_all(ints, more) as b, array_has_any(words, ['a', ',']) as c, ints @> [1, 2] as d, ints <@ more as e from odd
select id, array_has_any(ints, [5, null]) as a, array_has_all(ints, []) as b, array_has_any(small, more) as c, array_has_any(words, ['a', null]) as d from odd
select id, array_append(ints, n) as a, array_prepend(n, ints) as b, array_append(words, 'z') as c, array_append(small, n) as d, array_append(ints, null) as e from odd
select id, array_concat(ints, more) as a, ints || more || [9] as b, array_cat(small, ints) as c, words || part as d from odd
select id, array_distinct(ints) as a, array_distinct(words) as b, array_distinct(grid) as c from odd
select id, array_union(ints, more) as a, array_intersect(ints, more) as b, array_except(ints, more) as c, array_intersect(words, ['a', 'aa', ',']) as d from odd
select id, array_sort(ints) as a, array_sort(ints, 'desc') as b, array_sort(words, 'ASC', 'NULLS LAST') as c, array_sort(words, 'DESC', 'nulls first') as d from odd
select id, array_sort(reals) as a, array_min(reals) as b, array_max(reals) as c from odd
select id, array_distinct(reals) as a, array_except(reals, [0.0]) as b, array_append(reals, x) as c from odd
select id, array_has(reals, x) from odd -- must not have floats
select id, array_min(ints) as a, array_max(words) as b, array_reverse(ints) as c, array_any_value(ints) as d from odd
select id, array_position(ints, n) as a, array_position(words, 'a') as b, array_position(ints, null) as c, array_positions(ints, n) as d from odd
select id, array_position(ints, 1, 2) as a from odd where cardinality(ints) > 1
select id, array_remove(ints, 1) as a, array_remove_all(ints, n) as b, array_remove_n(ints, 2, k) as c, array_remove_all(words, null) as d from odd
select id, array_replace(ints, 1, n) as a, array_replace_all(ints, n, 0) as b, array_replace_n(words, 'a', 'z', 2) as c, array_replace_all(ints, null, 0) as d from odd
select id, array_slice(ints, n, k) as a, ints[2:3] as b, array_slice(words, -2, -1) as c, array_slice(ints, 0, 100) as d from odd
select id, array_slice(ints, n, k, 2) as a, array_slice(ints, n, k, -1) as b from odd
select id, array_pop_front(ints) as a, array_pop_back(words) as b from odd
select id, array_to_string(words, ',') as a, array_to_string(ints, part) as b, array_join(words, '-', '?') as c from odd
select id, array_to_string(reals, ' ') from odd -- must not have floats
select id, array_to_string([moment::date, null], '/') as a, array_to_string([n > 0], '') as b, array_to_string(ints, '', null) as c from odd
select id, string_to_array(text, ',') as a, string_to_array(text, part) as b, string_to_array(text, ',', 'a') as c, string_to_array(text, null) as d from odd
select id, string_to_array(text, '.')[2] as a, array_length(string_to_array(text, ',')) as b from odd
select id, flatten(grid) as a, flatten(make_array(ints, more)) as b, flatten(ints) as c from odd
select id, array_repeat(text, k) as a, array_repeat(n, 2) as b from odd
select id, range(n) as a, range(k, n) as b, range(n, k, -2) as c, generate_series(k, n) as d, generate_series(1, n, 3) as e from odd
select id, generate_series(hired, hired + 3, interval '1 day') as a from emp -- it takes
select id, array_resize(ints, 3, 0) as a from odd -- unknown function
select id, array_compact(ints) as a from odd
select id, make_array(n, k, null) as a, [text, 'z'] as b, make_array() as c, [[n], [k, 1]] as d from odd
select id, small::bigint[] as a, ints::varchar[] as b, ints = more as c from odd
select id, ints::varchar as a from odd -- cast from
select id, named_struct('a', n, 'b', named_struct('c', text)) as a, struct(n, text) as b, {p: n, q: ints} as c, get_field(named_struct('a', n), 'a') as d from odd
select id, struct(n as p, text as q) as a, row(n, k)['c1'] as b from odd
select id, map_keys(pairs) as a, map_values(pairs) as b, map_entries(pairs) as c, pairs['a'] as d from odd
select id, map_extract(pairs, 'a') as a, element_at(pairs, part) as b from odd
select id, map(['a', 'b'], [n, big]) as a, map {'k': text} as b from odd

-- More aggregates
select k, array_to_string(array_sort(array_agg(distinct part)), '|') as parts, cardinality(array_agg(n)) as n from odd group by k
select k, string_agg(distinct part, ',' order by part) as a, median(n) as b, count(distinct md5(text)) as c from odd group by k
select dept, regr_slope(score, age) as a, regr_intercept(score, age) as b, regr_r2(score, age) as c, regr_count(score, age) as d from emp group by dept
select dept, regr_avgx(score, age) as a, regr_avgy(score, age) as b, regr_sxx(score, age) as c, regr_syy(score, age) as d, regr_sxy(score, age) as e from emp group by dept
select dept, percentile_cont(0.9) within group (order by score) as a, quantile_cont(age, 1.0 / 3) as b, percentile_cont(salary, 0.25) as c, percentile_cont(score::real, 0.3) as d from emp group by dept
select percentile_cont(0.1) within group (order by age desc) from emp -- percentile_cont
select dept, approx_median(score) as a, approx_percentile_cont(0.9) within group (order by age) as b from emp group by dept -- unknown aggregate
select dept, nth_value(name, 2 order by id) as a from emp group by dept -- unknown aggregate
select dept, mean(age) as a, var_sample(age) as b, var_population(age) as c from emp group by dept
select dept, active, grouping(dept) as a, count(*) as n from emp group by rollup (dept, active)
select distinct on (dept) dept, name from emp order by dept, id
select id, name from emp qualify row_number() over (partition by dept order by id) = 1
select first_value(age order by id) ignore nulls from emp -- may have had IGNORE NULLS
select id, array_sort([named_struct('a', n, 'b', part), named_struct('a', k::bigint, 'b', text)]) as a from odd

-- What shows a lost clause under an alias, and what does not
select id, sum(age) filter (where active) over (order by id) as s from emp -- may have had FILTER
select id from (select id, count(*) filter (where score > 0) over (partition by dept) as n from emp) where n > 2 -- may have had FILTER
select id, count(distinct age) over () as a, count(age) over () as b from emp -- may have had DISTINCT
select id, count(*) over () as a, count(1) over () as b, count(*) over () as c, sum(age) over () as d, sum(age) over () + 1 as e from emp
select name, sum(age) over (partition by dept) as a, max(score) over (order by boss) as b, min(salary) over () as c from emp where active and id < 9 order by id
select count(*) as n, max(s) as most from (select *, sum(age + boss) over (partition by dept) as s from emp where score > 0)
select e.id, avg(d.budget) over (partition by d.title) as mean from emp e join dept d on e.dept = d.id where e.age > d.id
select id, sum(total) over () as everything from (select min(id) as id, dept, boss, sum(age) as total from emp group by dept, boss having count(*) > 1)
with t as (select id, name, age, sum(age) over (partition by dept) as s from emp) select a.id, b.s from t a join t b on a.age = b.id
select distinct dept, sum(age) over (partition by dept) as s from (select dept, age, name from emp union select 1, id::int, title from dept)
select id from emp qualify sum(age) over (partition by dept) > 300 and score > 0
select id, sum(age) over () as s from (select * from emp order by score, id limit 9) where id in (select emp from sale)

-- Those functions together, and on other stored types
select id, to_char(to_timestamp(stamp) + interval '1 day', '%F') as a, date_part('hour', to_timestamp(stamp)) as b, to_date(stamp) - date '2020-01-01' as c from odd
select md5(kind) as k, array_length(tags) as n, count(*) as c from site where array_has(tags, 'Ann') or empty(tags) group by 1, 2
select id, array_append(bytes, 300) as a, array_sort(bytes) as b, array_max(bytes) as c, to_hex(hits) as d, map_keys(ports) as e from probe
select id, array_sort(stops) as a, array_max(stops)::date as b, array_append(stops, york) as c, array_has(stops, york) as d, array_to_string(stops, ',') as e from call
select id, array_length(ints) - 1 as a, array_position(ints, 1) + n as b, ints[array_length(ints)::bigint] as c from odd
select id, 2 > any(ints) as i, 2 <> all(ints) as j, n = any(ints) as k, n < all(ints) as l from odd
select id, to_timestamp(null) as a, md5(null) as b, to_date(seen) as c, to_unixtime(seen) as d from probe
select id, try_cast(words as int[]) as a from odd
