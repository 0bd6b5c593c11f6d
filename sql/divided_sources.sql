-- Sources that are read through a query, which workers divide where the planner can.
CALL begin_test('divided_sources');
\o /dev/null
CREATE TABLE orders AS SELECT n, n % 50 AS k, n % 7 AS shop, timestamptz '2027-01-01 23:00Z' AS at FROM generate_series(1, 6000) n;
CREATE TABLE shops AS SELECT shop, 'shop ' || shop AS name FROM generate_series(1, 9) shop;
CREATE TABLE parts (LIKE orders) PARTITION BY RANGE (n);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (2000);
CREATE TABLE middle PARTITION OF parts FOR VALUES FROM (2000) TO (4000);
CREATE TABLE high PARTITION OF parts FOR VALUES FROM (4000) TO (9000);
INSERT INTO parts TABLE orders;
CREATE TABLE r AS SELECT k, 'v' || copy AS v FROM generate_series(1, 49) k, generate_series(1, 1 + k / 49) copy;
CREATE TABLE t (n int, note text, v text);
ANALYZE orders, shops, parts, r;
SET lookup_etl.workers = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET regress.lowest = 3000;

-- The process that meets the first row dawdles, so that the others get some.
CREATE FUNCTION slowly(n int) RETURNS int STABLE PARALLEL SAFE LANGUAGE sql AS 'SELECT n FROM pg_sleep(0.03)';
CREATE FUNCTION restricted(n int) RETURNS int STABLE PARALLEL RESTRICTED LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
CREATE VIEW paced AS SELECT * FROM orders WHERE n > 1 OR slowly(n) = 1;

CREATE PROCEDURE check_source(definition text, divided boolean) LANGUAGE plpgsql AS $$
DECLARE
    joined CONSTANT text := 'SELECT n, note, v FROM s JOIN r USING (k)';
    output CONSTANT text := $q$SELECT * FROM lookup_etl.output(NULL::t, 'j')$q$;
    strategy text;
    leads text;
BEGIN
    DROP VIEW IF EXISTS s;
    EXECUTE 'CREATE VIEW s (n, k, note) AS ' || definition;
    FOREACH strategy IN ARRAY '{broadcast,hash}'::text[] LOOP
        PERFORM lookup_etl.define_job('j', 's', 't', mode => 'truncate', columns => 'src.n, src.note, r.v', lookups => ARRAY[
            lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject', on_duplicate => 'all', strategy => strategy)]);
        CALL lookup_etl.run('j');
        CALL assert_agrees('TABLE t', joined);
        CALL assert_agrees($q$SELECT n, note FROM t_rejects WHERE reject_state = 'open'$q$, 'SELECT n, note FROM s WHERE k = 0');
        CALL assert_agrees('SELECT workers > 0, source_rows FROM last_run', format('SELECT %L::boolean, count(*) FROM s', divided));
        FOREACH leads IN ARRAY '{off,on}'::text[] LOOP
            PERFORM set_config('parallel_leader_participation', leads, true);
            CALL assert_agrees(output, joined);
        END LOOP;
    END LOOP;
END $$;

CALL check_source('SELECT n, k, name FROM paced JOIN shops USING (shop)', true);
CALL check_source('SELECT n, k, name FROM paced LEFT JOIN shops USING (shop)', true);
CALL check_source('SELECT n, k, NULL::text FROM paced o WHERE NOT EXISTS (SELECT FROM shops WHERE shop = o.shop)', true);
CALL check_source('SELECT n, k, NULL::text FROM paced WHERE shop NOT IN (SELECT * FROM generate_series(1, 9))', true);
CALL check_source($$SELECT n, k, 'one' FROM paced UNION ALL SELECT n, k, 'two' FROM parts$$, true);
CALL check_source($$SELECT n, k, shop::text FROM parts WHERE n >= current_setting('regress.lowest')::int$$, true);
CALL check_source('SELECT n, k, copy::text FROM paced, generate_series(1, shop % 3) copy', true);

-- A process that had only its share would answer these wrongly, or they need the session.
CALL check_source('SELECT n, coalesce(k, 1), name FROM orders FULL JOIN shops USING (shop)', false);
CALL check_source('SELECT max(n), k, count(*)::text FROM orders GROUP BY k', false);
CALL check_source('SELECT DISTINCT shop, k, NULL::text FROM orders', false);
CALL check_source('SELECT n, k, (row_number() OVER (ORDER BY n DESC))::text FROM orders', false);
CALL check_source('SELECT n, k, NULL::text FROM orders ORDER BY n DESC LIMIT 100', false);
CALL check_source('SELECT n, k, NULL::text FROM orders WHERE n > (SELECT max(shop) FROM shops)', false);
CALL check_source('SELECT n, k, name FROM orders JOIN shops TABLESAMPLE BERNOULLI (100) USING (shop)', false);
CALL check_source('SELECT n, k, (seen IS NULL)::text FROM orders JOIN (SELECT shop, clock_timestamp() AS seen FROM shops) shops USING (shop)', false);
CALL check_source('SELECT restricted(n), k, NULL::text FROM orders', false);

-- A query's workers read it under the job's settings.
DROP VIEW s;
CREATE VIEW s AS SELECT n, k, at::date::text AS note FROM paced;
SET TimeZone = 'Asia/Tokyo';
SELECT lookup_etl.define_job('j', 's', 't', columns => 'src.n, src.note');
SET TimeZone = 'UTC';
SET parallel_leader_participation = off;
CREATE TYPE noted AS (note text);
CREATE TABLE days AS SELECT note, count(*) FROM lookup_etl.output(NULL::noted, 'j') GROUP BY note;
CALL assert_rows('TABLE days', '(2027-01-02,6000)');
CALL assert_rows($q$SELECT plan_of($$SELECT count(*) FROM lookup_etl.output(NULL::noted, 'j')$$, 'COSTS OFF') LIKE '%Parallel Custom Scan%can divide%'$q$, '(t)');
RESET parallel_leader_participation;

-- Rows of different shares are different rows: a refusal rejects only its own.
CREATE TABLE picky (n int CHECK (n % 100 <> 0), v text);
SELECT lookup_etl.define_job('picky', 's', 'picky', columns => 'src.n, r.v', reject_on => '{sql_error}', lookups => ARRAY[
    lookup_etl.reference('r', 'r', 'r.k = src.n % 2 + 48', on_duplicate => 'all')]);
CALL lookup_etl.run('picky');
CALL assert_rows('SELECT workers > 0, loaded_rows, rejected_rows, written_records FROM last_run', '(t,5940,60,8940)');

-- Of the records that tie, the last in the source wins.
CREATE TABLE latest (k int PRIMARY KEY, n int);
SELECT lookup_etl.define_job('latest', 's', 'latest', mode => 'upsert', columns => 'src.k, src.n', order_by => 'src.note');
CALL lookup_etl.run('latest');
CALL assert_agrees('TABLE latest', 'SELECT k, max(n) FROM orders GROUP BY k');

-- Row security holds in every process.
CREATE ROLE regress_divider;
GRANT ALL ON SCHEMA divided_sources TO regress_divider;
GRANT ALL ON orders, t TO regress_divider;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_shop ON orders USING (shop = 3 AND (n > 3 OR slowly(n) = 3) AND current_user = 'regress_divider');
SET ROLE regress_divider;
SELECT lookup_etl.define_job('secured', 'orders', 't', mode => 'truncate', columns => 'src.n');
CALL lookup_etl.run('secured');
CALL assert_rows('SELECT workers > 0, source_rows FROM last_run', '(t,857)');
CALL assert_agrees('SELECT n FROM t', 'SELECT n FROM orders');
SELECT lookup_etl.drop_job('secured');
SELECT lookup_etl.purge('0 seconds');
RESET ROLE;
DROP OWNED BY regress_divider;
DROP ROLE regress_divider;
