-- A few rows against a large reference: searches of its btrees and narrowed broadcasts give what a join gives.
CALL begin_test('small_batches');
DO $$ BEGIN PERFORM setseed(0.75); END $$;

CREATE FUNCTION below(bound int) RETURNS int RETURN CASE WHEN random() > 0.05 THEN floor(random() * bound) END;
CREATE TABLE s AS SELECT id, below(310) AS k, below(3) AS kind, below(40)::bigint AS x, 'c' || below(310) AS code,
    below(100000) AS point FROM generate_series(1, 40) id;
CREATE TABLE r WITH (fillfactor = 80, autovacuum_enabled = false) AS
SELECT id, k, below(3) AS kind, lo, lo + below(6) AS hi, 'C' || k AS code, start, start + below(30) AS stop, below(1000) AS v
FROM (SELECT id, below(300) AS k, below(40) AS lo, below(100000) AS start FROM generate_series(1, 8000) id) rows;
CREATE TABLE t (id int, v int);
VACUUM ANALYZE s, r;

-- With an order, the lookup takes the first match, and otherwise all. Returns the strategy as run.
CREATE FUNCTION check_match(match text, order_by text DEFAULT NULL, strategy text DEFAULT 'auto', more text DEFAULT '')
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$SELECT lookup_etl.define_job('j', 's', 't', columns => 'src.id, r.v', lookups => ARRAY[
        lookup_etl.reference('r', 'r', %L, on_miss => 'continue', order_by => %L, on_duplicate => %L, strategy => %L)] %s)$q$,
        match, order_by, CASE WHEN order_by IS NULL THEN 'all' ELSE 'first' END, strategy, more);
    DELETE FROM t;
    CALL lookup_etl.run('j');
    CALL assert_agrees('TABLE t', format('SELECT src.id, r.v FROM s src LEFT JOIN LATERAL (SELECT v FROM r WHERE %s %s) r ON true',
                                         match, 'ORDER BY ' || order_by || ' LIMIT 1'));
    CALL assert_agrees('SELECT matched_rows, duplicate_rows FROM last_lookups', format(
        'SELECT nullif(count(*), 0), count(*) FILTER (WHERE n > 1) FROM (SELECT count(*) AS n FROM s src JOIN r ON %s GROUP BY src.id) met', match));
    RETURN (SELECT last_lookups.strategy FROM last_lookups);
END $$;

CREATE PROCEDURE check_btree(definition text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE INDEX btree ON r ' || definition;
    PERFORM check_match(match, order_by, 'sparse') FROM (VALUES
        ('r.k = src.k', NULL),
        ('r.k = src.k AND r.kind = src.kind', NULL),
        ('r.k = src.k AND r.kind IS NOT DISTINCT FROM src.kind', 'r.lo DESC, r.v'),
        ('r.k = src.k AND r.lo <= src.x', 'r.lo DESC, r.v'),
        ('r.k = src.k AND r.lo < src.x', 'r.lo, r.v'),
        ('r.k = src.k AND r.lo > src.x', 'r.lo, r.v DESC'),
        ('r.k = src.k AND r.lo >= src.x AND r.kind = 1', 'r.lo, r.v'),
        ('r.k = src.k AND r.lo <= src.x AND r.v % 3 = src.kind', 'r.lo DESC, r.v'),
        ('r.k = src.k AND src.x >= r.lo AND src.x < r.hi', NULL),
        ('r.k = src.k AND (r.lo IS NULL OR r.lo <= src.x) AND r.hi >= src.x', NULL),
        ('r.k = src.k AND r.lo::numeric <= src.x', 'r.lo DESC, r.v'),
        ('r.k = src.k', 'r.lo DESC, r.v'),
        ('r.k = src.k', 'r.lo DESC NULLS LAST, r.v'),
        ('r.k = src.k', 'r.lo, r.v'),
        ('r.k = src.k', 'r.lo NULLS FIRST, r.v'),
        ('lower(r.code) = src.code AND r.lo <= src.x', 'r.lo DESC, r.v')) shapes (match, order_by);
    DROP INDEX btree;
END $$;

-- First from the index alone, where it has the columns; then with rows deleted, changed in place and moved.
CALL check_btree('(k, lo) INCLUDE (v)');
CALL check_btree('(k DESC, lo DESC, hi, kind, v)');
DELETE FROM r WHERE id % 7 = 0 AND id < 4000;
UPDATE r SET stop = stop + 1 WHERE id % 11 = 0 AND id < 4000;
CREATE INDEX kept ON r (k, lo NULLS FIRST) INCLUDE (v);
UPDATE r SET hi = hi + 1 WHERE id % 13 = 0 AND id < 4000;
UPDATE r SET lo = lo - 3 WHERE id % 17 = 0 AND id < 4000;
CALL check_btree('(v)');
DROP INDEX kept;
CALL check_btree('(k, lo DESC NULLS LAST)');
CALL check_btree('(kind, k)');
CALL check_btree('(lower(code), lo)');

-- An as-of lookup fetches the nearest rows, not the key's whole history; with no key, "auto" finds that way too.
CREATE INDEX ON r (k, start);
CREATE INDEX ON r (start);
SELECT check_match('r.k = src.k AND r.start <= src.point', 'r.start DESC, r.v'), check_match('r.start > src.point', 'r.start, r.v');
CALL assert_rows('SELECT reference_rows < 100 FROM last_lookups', '(t)');
EXPLAIN (COSTS OFF) SELECT v FROM lookup_etl.output(NULL::t, 'j');
DROP INDEX r_k_start_idx, r_start_idx;

-- The nearest entries are of deleted rows, or tie in their hundreds; long keys make a deep tree; then it is emptied.
CREATE TABLE quotes WITH (autovacuum_enabled = false) AS
SELECT repeat(md5((n % 60)::text), 12) AS name, n % 60 AS k, n / 60 / CASE n % 3 WHEN 0 THEN 50 ELSE 1 END AS at
FROM generate_series(1, 6000) n;
CREATE TABLE asks AS SELECT repeat(md5(k::text), 12) AS name, k, at FROM generate_series(0, 61) k, generate_series(-1, 101, 17) at;
CREATE INDEX ON quotes (name, at);
CREATE INDEX ON quotes (k, at);
DELETE FROM quotes WHERE at % 20 > 8;
CREATE VIEW answers AS
SELECT key, (src).k, (src).at AS asked, (ref).at FROM unnest('{name,k}'::text[]) key,
    lookup_etl.lookup(NULL::asks, NULL::quotes, format('ref.%1$s = src.%1$s AND ref.at <= src.at', key), 'continue',
                      'first', 'ref.at DESC', 'sparse');
CREATE VIEW right_answers AS
SELECT key, k, at AS asked, (SELECT max(q.at + 0) FROM quotes q WHERE q.k = a.k AND q.at <= a.at)
FROM unnest('{name,k}'::text[]) key, asks a;
CALL assert_agrees('TABLE answers', 'TABLE right_answers');
DELETE FROM quotes WHERE k BETWEEN 10 AND 40;
VACUUM quotes;
CALL assert_agrees('TABLE answers', 'TABLE right_answers');
TRUNCATE quotes;
CALL assert_agrees('TABLE answers', 'TABLE right_answers');

-- A row that no one sees arrives at the head of a key's entries, just when a batch has ended among those that tie.
CREATE TABLE ties AS SELECT k, 5 AS rank, n = 8 AS odd FROM generate_series(1, 511) k, generate_series(1, CASE k WHEN 511 THEN 8 ELSE 2 END) n
ORDER BY k, n;
CREATE INDEX ON ties (k, rank DESC);
CREATE TABLE tie_keys AS SELECT generate_series(1, 511) AS k;
CREATE FUNCTION intrude() RETURNS int LANGUAGE sql AS 'INSERT INTO ties VALUES (511, 9) RETURNING 0';
CREATE FUNCTION rank_nothing(k int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN CASE k WHEN 511 THEN intrude() END; END';
CALL assert_error($$SELECT count((ref).odd) FROM lookup_etl.lookup(NULL::tie_keys, NULL::ties, 'ref.k = src.k', 'drop', 'first',
                                                                   'ref.rank DESC, rank_nothing(ref.k)', 'sparse')$$, 'LE002', '511');

-- A search marks the entries of dead rows, so the next one passes over them.
CREATE TEMPORARY TABLE churned AS SELECT 1 AS k, generate_series(1, 5000) AS rank;
CREATE INDEX churned_ranks ON churned (k, rank);
DELETE FROM churned WHERE rank + 0 > 10;
CREATE TEMPORARY VIEW top_rank AS
SELECT (ref).rank FROM lookup_etl.lookup(NULL::tie_keys, NULL::churned, 'ref.k = src.k', 'drop', 'first', 'ref.rank DESC', 'sparse');
CALL assert_rows('TABLE top_rank', '(10)');
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('churned_ranks'::regclass) AS read_before \gset
CALL assert_rows('TABLE top_rank', '(10)');
SELECT pg_stat_get_xact_tuples_returned('churned_ranks'::regclass) - :read_before < 100 AS passed_over;
COMMIT;

-- With no index, a broadcast reads every row and keeps few, in any number of processes.
CREATE VIEW narrowed AS SELECT reference_rows > 7000 AS read_all, memory_bytes < 128 * 1024 AS kept_few FROM last_lookups;
SELECT check_match('src.point BETWEEN r.start AND r.stop');
CALL assert_rows('TABLE narrowed', '(t,t)');
SELECT check_match('lower(r.code) = src.code AND r.lo <= src.x', 'r.lo DESC, r.v', more => ', workers => 2');
CALL assert_rows('TABLE narrowed', '(t,t)');

-- A key that raises for a row which is never looked up raises nothing, and for any other it names the row.
\o /dev/null
SELECT lookup_etl.define_job('j', 's', 't', columns => 'src.id, r.v', row_id => 'src.id', lookups => ARRAY[
    lookup_etl.reference('r', 'r', 'r.id = 1 + 1000 / (src.id - 7)', only_if => 'src.id > 7', on_miss => 'continue')]);
\o
CALL lookup_etl.run('j');
CALL assert_agrees('SELECT matched_rows FROM last_lookups', 'SELECT count(*) FROM s JOIN r ON r.id = 1 + 1000 / nullif(s.id - 7, 0) AND s.id > 7');
CALL assert_error($$SELECT count(*) FROM lookup_etl.lookup(NULL::s, NULL::r, 'ref.id = 1000 / (src.id - 7)', 'drop')$$, '22012', 'key (id)=(7)');

\o /dev/null
SELECT lookup_etl.define_job('j', 's', 't', columns => 'src.id, r.v', lookups => ARRAY[
    lookup_etl.reference('r', 'r', 'r.id = src.code::regclass::oid::int', only_if => 'src.id < 0')]);
\o
CALL lookup_etl.run('j');

-- The source has far more rows than its filter was thought to leave, so neither way round the whole index is kept to.
INSERT INTO s SELECT id, id, 1, 1, 'c', id * 31 FROM generate_series(41, 2500) id;
SELECT check_match('r.id = src.k', more => $$, filter => 'src.id / 10000 = 0'$$);
CALL assert_rows('TABLE narrowed', '(t,f)');
CREATE INDEX ON r (id);
CREATE INDEX ON r (k, lo);
SELECT check_match(match, more => format('%s, filter => %L', memory, 'src.id / 10000 = 0'))
FROM unnest('{r.id = src.k, r.k = src.id % 300 AND src.x BETWEEN r.lo AND r.hi}'::text[]) match,
     unnest(ARRAY['', $$, memory_limit => '64kB'$$]) memory ORDER BY match, memory;

-- In spring two local times are one instant, and a btree does not have them side by side.
SET TimeZone = 'America/New_York';
CREATE TABLE hours AS SELECT at, 1 AS place FROM generate_series(timestamp '2020-02-01', '2020-04-01', '15 min') at;
CREATE INDEX ON hours (at, place);
CREATE TABLE events AS SELECT timestamptz '2020-03-08 03:30' AS at, 1 AS place;
ANALYZE hours, events;
CALL assert_rows($$SELECT DISTINCT count(*)
    FROM unnest('{auto,sparse}'::text[]) how, unnest('{true,ref.place = src.place}'::text[]) term,
         lookup_etl.lookup(NULL::events, NULL::hours, 'ref.at = src.at AND ' || term, on_duplicate => 'all', strategy => how)
    GROUP BY how, term$$, '(2)');

-- Two keys with one hash are both fetched, by a btree and by a query, in one batch and in two.
CREATE TABLE twins AS
SELECT unnest(array_agg(span)) AS span FROM (SELECT i * interval '1 s' FROM generate_series(1, 200000) i) spans (span)
GROUP BY interval_hash(span) HAVING count(*) = 2 ORDER BY min(span) LIMIT 2;
CREATE TABLE waits AS TABLE twins UNION ALL SELECT interval '-1 s' FROM generate_series(1, 3000) UNION ALL (TABLE twins ORDER BY 1 DESC LIMIT 1);
CREATE VIEW met_twins AS SELECT count(*), count(DISTINCT (ref).span) AS spans, bool_and((src).span = (ref).span)
FROM lookup_etl.lookup(NULL::waits, NULL::twins, 'ref.span = src.span', 'drop', strategy => 'sparse');
CALL assert_rows('TABLE met_twins', '(3,2,t)');
CREATE INDEX ON twins (span);
CALL assert_rows('TABLE met_twins', '(3,2,t)');
