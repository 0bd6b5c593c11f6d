-- lookup() and output() behave like any scan.
CALL begin_test('queries');
\o /dev/null
CREATE TABLE s AS SELECT n, n % 10 AS k, md5(n::text) AS note FROM generate_series(1, 5000) n;
CREATE TABLE r AS SELECT k, 'v' || k AS v, 'unused' AS extra FROM generate_series(1, 9) k UNION ALL SELECT 9, 'w9', NULL;
CREATE TABLE t (n bigint, v text);
ANALYZE s, r;
CREATE VIEW looked_up AS SELECT * FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k', on_miss => 'continue', on_duplicate => 'all');
CREATE VIEW joined AS SELECT s AS src, r AS ref, r.k IS NOT NULL AS matched FROM s LEFT JOIN r USING (k);
CREATE PROCEDURE define(on_miss text) LANGUAGE sql AS $$
    SELECT lookup_etl.define_job('j', 's', 't', filter => 'src.n <= $1::int', columns => 'src.n, r.v', max_rejects => 0, lookups => ARRAY[
        lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => on_miss, on_duplicate => 'first', order_by => 'r.v DESC')])
$$;
CALL define('reject');

-- The same query over the lookup and over the join.
CREATE PROCEDURE check_queries() LANGUAGE plpgsql AS $$
DECLARE
    query text;
BEGIN
    FOREACH query IN ARRAY ARRAY[
        'SELECT (src).n, (ref).v, matched FROM %s',
        'SELECT src, ref FROM %s WHERE matched AND (src).n < 30',
        'SELECT l FROM %s l WHERE matched AND (src).n < 30',
        'SELECT count(*) FROM %s',
        'SELECT (src).n FROM %s WHERE (ref).v IS NULL AND (src).note LIKE ''a%%''',
        'SELECT (ref).v, sum((src).n) FROM %s GROUP BY 1 HAVING count(*) > 1',
        'SELECT (src).n, (ref).v FROM %s ORDER BY 1 DESC, 2 LIMIT 5 OFFSET 1',
        'SELECT count(*) FROM (SELECT FROM %s LIMIT 1500) few',
        'SELECT r.v, (l.ref).v AS w FROM r LEFT JOIN %s l ON (l.src).n = r.k * 1000 - 1',
        'SELECT (a.src).n, (b.ref).v FROM %1$s a JOIN %1$s b ON (a.src).n = (b.src).n + 1 WHERE (a.src).n < 20',
        'SELECT k, (SELECT count(*) FROM %s WHERE (src).n < r.k * 3) FROM r',
        'SELECT k, first.* FROM r, LATERAL (SELECT (ref).k AS met FROM %s WHERE (src).k = r.k LIMIT 1) first',
        'SELECT k FROM r WHERE k IN (SELECT (src).n * 2 FROM %s)',
        'SELECT (src).n FROM %s WHERE (src).n < (SELECT max(k) FROM r)',
        'SELECT (src).n FROM %1$s WHERE NOT matched UNION ALL SELECT (ref).k FROM %1$s WHERE (src).n = 9',
        'SELECT (src).n, rank() OVER (ORDER BY (ref).v) FROM %s WHERE (src).n < 12'] LOOP
        CALL assert_agrees(format(query, 'looked_up'), format(query, 'joined'));
    END LOOP;
END $$;

CREATE FUNCTION scan_of(query text, analyzed boolean DEFAULT false) RETURNS jsonb
RETURN jsonb_path_query_first(plan_of(query, 'FORMAT JSON, ANALYZE ' || analyzed)::jsonb, 'strict $.** ? (@."Node Type" == "Custom Scan")');

SET lookup_etl.workers = 0;
CALL check_queries();
SET lookup_etl.workers = 3;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CALL assert_rows($$SELECT scan_of('SELECT count(*) FROM looked_up') -> 'Parallel Aware'$$, '(true)');
CALL check_queries();
SET parallel_leader_participation = off;
CALL assert_rows('SELECT count(*) FROM looked_up', '(5500)');
RESET parallel_leader_participation;

-- Policies, and conditions that must not hide a failure.
CALL assert_error($$SELECT count(*) FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k', on_duplicate => 'all') WHERE (src).k = 1$$, 'LE001');
CALL assert_error($$SELECT count(*) FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k', 'drop') WHERE (src).k = 1$$, 'LE002', '9');
CALL assert_error($$SELECT (ref).v FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k', 'drop', 'first') WHERE (src).k = 1$$, 'LE002');
CALL assert_error($$SELECT * FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k', 'reject')$$, '22023', 'on_miss');
CALL assert_error($$SELECT * FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = $1::int')$$, '42P02');
CALL assert_error($$SELECT * FROM lookup_etl.lookup(NULL::s, NULL::r, NULL)$$, '22023', 'match');
CALL assert_error($$SELECT * FROM lookup_etl.lookup(1, NULL::r, 'true')$$, '22023', 'source');
-- Nor may a condition raise on a row that the lookup drops.
CALL assert_rows($$SELECT count(*) FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k', 'drop', 'all') WHERE 9 / (src).k = 9$$, '(500)');
CALL assert_rows($$SELECT count(*) FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.k AND false', 'drop')$$, '(0)');

-- Arguments that are not constants, and calls where no custom scan applies.
CALL assert_rows($$SELECT shift, count(*) FROM generate_series(0, 1) shift,
                   lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = src.n + ' || shift, 'drop', 'all') GROUP BY 1$$, '(0,10) (1,9)');
CALL assert_rows($$SELECT batch, max(n) FROM unnest('{3,10}'::text[]) batch, lookup_etl.output(NULL::t, 'j', batch) GROUP BY 1$$, '(10,9) (3,3)');
CALL assert_rows($$SELECT lookup_etl.output(NULL::t, 'j', '2')$$, '("(1,v1)") ("(2,v2)")');
CALL assert_rows($$SELECT max(ordinality) FROM lookup_etl.output(NULL::t, 'j', '20') WITH ORDINALITY$$, '(18)');

-- Cursors.
BEGIN;
DECLARE back_and_forth SCROLL CURSOR WITH HOLD FOR SELECT n FROM lookup_etl.output(NULL::t, 'j', '3');
DECLARE unfinished CURSOR FOR TABLE looked_up;
FETCH 2 FROM unfinished;
MOVE 2 IN back_and_forth;
DELETE FROM s WHERE n = 3;
FETCH PRIOR FROM back_and_forth \gset first_
COMMIT;
FETCH LAST FROM back_and_forth \gset last_
CLOSE back_and_forth;
CALL assert_rows('VALUES (' || :first_n || ', ' || :last_n || ')', '(1,3)');
INSERT INTO s VALUES (3, 3, '');

-- output takes any row type whose columns the job gives, checks no limits, and writes nothing.
CREATE TYPE fewer AS (v varchar);
CREATE TYPE other AS (n int, colour text);
BEGIN READ ONLY;
CALL assert_rows($$SELECT * FROM lookup_etl.output(NULL::fewer, 'j', '10') WHERE v > 'v7'$$, '(v8) (w9)');
CALL assert_agrees($$SELECT * FROM lookup_etl.output(NULL::t, 'j', '99')$$, format('SELECT * FROM (%s) q', lookup_etl.to_sql('j', '99')));
COMMIT;
CALL assert_error($$SELECT * FROM lookup_etl.output(NULL::other, 'j', '1')$$, '42703', 'colour');
CALL assert_error($$SELECT * FROM lookup_etl.output(NULL::t, 'j')$$, '22023', 'batch');
CALL assert_error($$SELECT * FROM lookup_etl.output(NULL::t, 'absent')$$, '42704', 'absent');
CALL assert_rows('SELECT run_id FROM lookup_etl.runs UNION ALL SELECT n FROM t_rejects', '');
INSERT INTO s SELECT (src).* FROM looked_up WHERE (src).n > 4998;
CALL assert_rows('SELECT n FROM s WHERE n > 4998', '(4999) (4999) (4999) (5000) (5000)');
DELETE FROM s WHERE n > 4998;
UPDATE s SET note = o.v FROM lookup_etl.output(NULL::t, 'j', '2') o WHERE o.n = s.n;
CALL assert_rows('SELECT note FROM s WHERE n <= 2', '(v1) (v2)');

-- A cached plan follows the job, the data and the tables.
SET plan_cache_mode = force_generic_plan;
CREATE FUNCTION cached_count(batch text) RETURNS bigint[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY[(SELECT count(*) FROM lookup_etl.output(NULL::t, 'j', '10')), (SELECT count(*) FROM lookup_etl.output(NULL::t, 'j', batch))];
END $$;
CALL assert_rows($$SELECT cached_count('20')$$, '("{9,18}")');
CALL define('continue');
CALL assert_rows($$SELECT cached_count('30')$$, '("{10,30}")');
CALL define('drop');
ALTER TABLE r RENAME TO old_r;
CREATE TABLE r AS SELECT 'v' AS v, 1::bigint AS k;
CALL assert_rows($$SELECT cached_count('30')$$, '("{1,3}")');
INSERT INTO r VALUES ('v', 2);
CALL assert_rows($$SELECT cached_count('30')$$, '("{2,6}")');
DROP TABLE r;
ALTER TABLE old_r RENAME TO r;
SELECT lookup_etl.drop_job('j');
CALL assert_error($$SELECT cached_count('30')$$, '42704');

-- What a worker cannot do stays out of workers.
CREATE FUNCTION unsafe(k int) RETURNS int STABLE PARALLEL UNSAFE LANGUAGE plpgsql AS $$
BEGIN
    RETURN k;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END $$;
CREATE TEMPORARY TABLE local_r AS TABLE r;
CALL assert_rows($$SELECT count(*) FROM s JOIN lookup_etl.lookup(NULL::s, NULL::r, 'ref.k = unsafe(src.n)', 'drop', 'all') ON n = (src).n$$, '(10)');
CALL assert_rows($$SELECT count(*) FROM lookup_etl.lookup(NULL::s, NULL::local_r, 'ref.k = src.n', 'drop', 'all')$$, '(10)');

-- EXPLAIN: only the columns used are read, a harmless condition comes before the probe, and the counts are whole.
CALL assert_rows($$SELECT scan ->> 'Source Columns', scan ->> 'Source Filter', l ->> 'Strategy', l ->> 'Keys', l ->> 'Policies'
                   FROM scan_of('SELECT (ref).v FROM looked_up WHERE (src).k > 5') scan, jsonb_array_elements(scan -> 'Lookups') l$$,
                 '(src.k,"(src.k > 5)",broadcast,"(ref.k = src.k)","on_miss continue, on_duplicate all")');
CALL assert_rows($$SELECT l ->> 'Reference Columns', l -> 'Matched Rows', l -> 'Missed Rows', l -> 'Duplicate Rows', l ?& '{Memory,Build Time}'
                   FROM jsonb_array_elements(scan_of('SELECT max((ref).v) FROM looked_up', true) -> 'Lookups') l$$, '(ref.v,4499,499,499,t)');
CALL assert_rows($$SELECT format FROM unnest('{TEXT,JSON,XML,YAML}'::text[]) format
                   WHERE plan_of('TABLE looked_up', 'ANALYZE, VERBOSE, FORMAT ' || format) ~ 'Strategy.{1,4}broadcast.*Missed.Rows.{1,3}499'$$,
                 '(JSON) (TEXT) (XML) (YAML)');
CALL assert_rows($q$SELECT plan_of($$SELECT FROM lookup_etl.lookup(NULL::s, NULL::r, 'src.note LIKE ref.v')$$, 'COSTS OFF') LIKE '%nested loop%'$q$, '(t)');
SET lookup_etl.workers = 0;
CALL assert_rows($$SELECT (scan_of('TABLE looked_up') -> 'Plan Rows')::int BETWEEN 4000 AND 7000$$, '(t)');

-- The planner's own plan of a call is not used if the scan sees more rows than it did, or other settings.
CREATE TABLE growing (k int);
CREATE FUNCTION grow() RETURNS bigint LANGUAGE sql AS 'INSERT INTO growing SELECT 1 FROM generate_series(1, 1000); SELECT 0';
CREATE FUNCTION grow_while_planning() RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN grow(); END';
SELECT max(n) AS grown FROM (SELECT count(*) FROM lookup_etl.lookup(NULL::growing, NULL::r, 'ref.k = src.k')
                             UNION SELECT grow_while_planning()) counts (n) \gset
CALL assert_rows('SELECT ' || :grown, '(1000)');
SET regress.wanted = 1;
SELECT (SELECT count(*) FROM lookup_etl.lookup(NULL::growing, NULL::r, $$ref.k = src.k AND ref.k = current_setting('regress.wanted')::int$$, 'drop')) AS wanted
WHERE set_config('regress.wanted', '2', true) = '2' \gset
CALL assert_rows('SELECT ' || :wanted, '(0)');

-- Nor can the statement rewrite a table before that plan reads it.
CREATE FUNCTION rewrite() RETURNS void LANGUAGE sql AS 'ALTER TABLE growing ALTER k TYPE bigint';
BEGIN ISOLATION LEVEL REPEATABLE READ;
CALL assert_error($$SELECT rewrite(), (SELECT count(*) FROM lookup_etl.lookup(NULL::growing, NULL::r, 'ref.k = src.k'))$$, '55006');
COMMIT;

-- A query in a block sees the job that the block has just defined.
CREATE TABLE just_one AS SELECT 1 AS n;
DO $$
BEGIN
    PERFORM lookup_etl.define_job('just defined', 'just_one', columns => 'src.n + 1 AS n');
    CALL assert_rows($q$SELECT n FROM lookup_etl.output(NULL::just_one, 'just defined')$q$, '(2)');
END $$;
