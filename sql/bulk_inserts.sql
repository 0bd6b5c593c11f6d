-- What a load does for many rows at once has the result of doing it for each.
CALL begin_test('bulk_inserts');
\o /dev/null
CREATE TABLE s AS SELECT n, 'row ' || n AS body, nullif(n % 5, 0) AS part FROM generate_series(1, 3000) n;

CREATE PROCEDURE load(target regclass, arguments text DEFAULT 'mode => NULL') LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$SELECT lookup_etl.define_job('j', 's', %L, %s)$q$, target, arguments);
    CALL lookup_etl.run('j');
END $$;

-- A search for each row's own key finds it, and a scan of the whole index gives each row once.
CREATE PROCEDURE assert_indexed(target regclass, key text) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off AS $$
BEGIN
    CALL assert_rows(format('SELECT count(*) FROM %1$s t WHERE %2$I IS NOT NULL AND NOT EXISTS (
                                 SELECT FROM %1$s u WHERE u.%2$I = t.%2$I AND u.ctid::text = t.ctid::text OFFSET 0)',
                            target, key), '(0)');
    CALL assert_agrees(format('SELECT ctid FROM %s ORDER BY %I', target, key), format('SELECT ctid FROM %s', target));
END $$;

-- Rising keys: after the index's last, among its keys, and over entries that are dead or gone.
CREATE TABLE keyed (LIKE s, PRIMARY KEY (n));
CALL load('keyed', $$filter => 'src.n % 2 = 0 AND src.n <= 2000'$$);
CALL load('keyed', $$filter => 'src.n % 2 = 1 AND src.n <= 2000'$$);
CALL assert_error($q$CALL load('keyed', $$filter => 'src.n >= 2000'$$)$q$, '23505', '(n)=(2000)');
CALL load('keyed', $$filter => 'src.n > 2000'$$);
DELETE FROM keyed WHERE n > 2500;
CALL load('keyed', $$filter => 'src.n > 2500'$$);
CALL assert_indexed('keyed', 'n');
DELETE FROM keyed WHERE n > 1000;
VACUUM keyed;
CALL assert_error($q$CALL load('keyed', $$filter => 'src.n >= 1000'$$)$q$, '23505', '(n)=(1000)');
CALL load('keyed', $$filter => 'src.n > 1000'$$);
CALL assert_indexed('keyed', 'n');
CALL assert_agrees('TABLE keyed', 'TABLE s');
-- A key that repeats within the load.
TRUNCATE keyed;
CALL load('keyed', $$columns => 'src.n - (src.n % 700 = 0)::int AS n', reject_on => '{23505}'$$);
CALL assert_rows('SELECT n FROM keyed_rejects', '(1400) (2100) (2800) (700)');
CALL assert_indexed('keyed', 'n');
CREATE TABLE deferred (LIKE s, UNIQUE (n) INITIALLY DEFERRED);
CALL assert_error($q$CALL load('deferred', $$columns => 'src.n - (src.n = 700)::int AS n'$$)$q$, '23505', '(n)=(699)');

-- Other kinds of index and table.
CREATE TABLE descending (LIKE s);
CREATE UNIQUE INDEX ON descending (n DESC);
CREATE TABLE covering (LIKE s);
CREATE INDEX ON covering (n, part) INCLUDE (body);
CREATE TEMPORARY TABLE passing (LIKE s, UNIQUE (n));
CREATE TABLE routed (LIKE s, PRIMARY KEY (n)) PARTITION BY RANGE (n);
CREATE TABLE routed_low (body text, part int, n int NOT NULL);
ALTER TABLE routed ATTACH PARTITION routed_low FOR VALUES FROM (0) TO (1500);
CREATE TABLE routed_high PARTITION OF routed DEFAULT;
DO $$
DECLARE
    target regclass;
BEGIN
    FOREACH target IN ARRAY '{descending, covering, passing, routed}'::regclass[] LOOP
        CALL load(target);
        CALL assert_indexed(target, 'n');
    END LOOP;
END $$;
CREATE TABLE texts (body text COLLATE "C" UNIQUE);
CALL load('texts', $$columns => 'src.body', order_by => 'src.body COLLATE "C"'$$);
CALL assert_indexed('texts', 'body');
CREATE TABLE gapped (n int);
CREATE INDEX ON gapped (n NULLS FIRST);
CALL load('gapped', $$columns => 'nullif(src.n, 1500) AS n'$$);
CALL assert_indexed('gapped', 'n');
CREATE TABLE partial (LIKE s);
CREATE UNIQUE INDEX ON partial (n) WHERE part = 1;
CALL load('partial', $$filter => 'src.part <> 1'$$);
CALL load('partial', $$columns => 'src.n, 1 AS part'$$);

-- Counters follow their sequence's settings, and leave it where INSERT would.
CREATE TABLE counted (n int, plain serial, negative smallint GENERATED ALWAYS AS IDENTITY (MINVALUE -2000),
                      stepped bigint GENERATED ALWAYS AS IDENTITY (INCREMENT 3),
                      cached int GENERATED ALWAYS AS IDENTITY (CACHE 7),
                      cycling int GENERATED ALWAYS AS IDENTITY (MAXVALUE 1100 CYCLE));
CALL load('counted', $$columns => 'src.n', order_by => 'src.n'$$);
INSERT INTO counted VALUES (3001);
CALL assert_agrees('TABLE counted', 'SELECT n, n, n - 2001, 3 * n - 2, n, (n - 1) % 1100 + 1 FROM generate_series(1, 3001) n');
CREATE TABLE limited (n int, id int GENERATED ALWAYS AS IDENTITY (MAXVALUE 2999));
CALL assert_error($q$CALL load('limited', $$columns => 'src.n'$$)$q$, '2200H');
CREATE SEQUENCE wide START 29769;
CREATE TABLE narrow (n int, id smallint DEFAULT nextval('wide'));
CALL assert_error($q$CALL load('narrow', $$columns => 'src.n'$$)$q$, '22003');
-- A default or check that looks at the sequence sees its own row's value.
CREATE TABLE echoed (n int, id serial, echo bigint DEFAULT currval('echoed_id_seq') CHECK (echo = lastval()));
CALL load('echoed', $$columns => 'src.n'$$);
CALL assert_rows('SELECT count(*) FROM echoed WHERE id = echo', '(3000)');
CREATE TABLE paired (n int, id serial, label text DEFAULT 'no. ' || nextval('paired_id_seq'));
CALL load('paired', $$columns => 'src.n', order_by => 'src.n'$$);
CALL assert_agrees('TABLE paired', $$SELECT n, 2 * n - 1, 'no. ' || 2 * n FROM s$$);
-- An identity needs no privilege on its sequence, and a serial column needs one.
CREATE ROLE regress_bulk_inserts;
GRANT USAGE ON SCHEMA bulk_inserts TO regress_bulk_inserts;
CREATE TABLE granted (n int, id int GENERATED ALWAYS AS IDENTITY);
GRANT SELECT, INSERT ON s, granted, counted TO regress_bulk_inserts;
SET ROLE regress_bulk_inserts;
CALL load('granted', $$columns => 'src.n'$$);
CALL assert_agrees('SELECT id FROM granted', 'SELECT n FROM s');
CALL assert_error($q$CALL load('counted', $$columns => 'src.n'$$)$q$, '42501', 'counted_plain_seq');
SELECT lookup_etl.drop_job('j'), lookup_etl.purge('0 seconds');
RESET ROLE;
DROP OWNED BY regress_bulk_inserts;
DROP ROLE regress_bulk_inserts;

-- Constraints hold for every record, whichever came before it.
CREATE TABLE demanding (part int, a int, b int, c int, d int, e int, f int, g int, n int NOT NULL,
                        state text DEFAULT 'new' CHECK (state <> 'bad'));
CALL load('demanding', $$columns => 'src.n, src.part'$$);
CALL assert_error($q$CALL load('demanding', $$columns => 'nullif(src.n, 2999) AS n'$$)$q$, '23502');
CALL assert_error($q$CALL load('demanding', $$columns => 'src.n, ''bad''::text AS state'$$)$q$, '23514');
CALL assert_error($q$CALL load('demanding', $$columns => 'src.n, CASE src.n WHEN 2999 THEN ''bad'' END AS state'$$)$q$, '23514');
CREATE TABLE checked_counter (n int, id serial CHECK (id <> 2999));
CALL assert_error($q$CALL load('checked_counter', $$columns => 'src.n'$$)$q$, '23514');
CREATE TABLE checked_row (n int, CHECK (checked_row::text <> '(2999)'));
CALL assert_error($q$CALL load('checked_row', $$columns => 'src.n'$$)$q$, '23514');
