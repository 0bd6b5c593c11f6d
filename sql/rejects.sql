-- The reject table, errors as rejects, links, and replay.
CALL begin_test('rejects');
SET lookup_etl.workers = 2;
\o /dev/null
CREATE DOMAIN code AS text NOT NULL CHECK (VALUE <> '');
CREATE TABLE s (n int PRIMARY KEY, amount varchar(12), k code DEFAULT 'a');
INSERT INTO s VALUES (1, '5', 'a'), (2, 'five', 'a'), (3, '-5', 'a'), (4, NULL, 'a'), (5, '99999', 'a'), (6, '5', 'z'), (7, '13', 'a'), (8, '0', 'a');
CREATE TABLE r AS SELECT 'a' AS k;
CREATE TABLE t (n int, amount smallint NOT NULL CHECK (amount >= 0));
CREATE FUNCTION screen() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.amount = 13 THEN
        RAISE 'unlucky';
    END IF;
    RETURN CASE WHEN NEW.amount = 0 THEN NULL ELSE NEW END;
END $$;
CREATE TRIGGER screen BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION screen();
CREATE PROCEDURE define(arguments text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$SELECT lookup_etl.define_job('j', 's', 't', columns => 'src.n, src.amount::int AS amount', control_total => 'src.n',
        lookups => ARRAY[lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject')], %s)$q$, arguments);
END $$;

-- The table is made only for a job that can reject.
SELECT lookup_etl.define_job('j', 's', 't', columns => 'src.n');
CALL assert_rows($$SELECT to_regclass('t_rejects')$$, '()');

-- Each error fails the run unless reject_on names its reason or SQLSTATE.
CALL define($$filter => 'src.n = $1::int', reject_on => '{23502,22003}'$$);
CALL assert_rows($$SELECT n, coalesce(error_code, rejected_rows::text) FROM generate_series(1, 8) n, lookup_etl.try_run('j', n::text)$$,
                 '(1,0) (2,22P02) (3,23514) (4,1) (5,1) (6,1) (7,P0001) (8,LE005)');
TRUNCATE t, t_rejects;
CALL define($$reject_on => '{expression_error,sql_error,not_inserted}'$$);
CALL lookup_etl.run('j', 'first');
CALL assert_rows('TABLE t', '(1,5)');
CALL assert_rows('SELECT n, amount, reject_reason, reject_code FROM t_rejects',
    '(2,five,expression_error,22P02) (3,-5,sql_error,23514) (4,,sql_error,23502) (5,99999,expression_error,22003) (6,5,no_match,) '
    '(7,13,sql_error,P0001) (8,0,not_inserted,)');
CALL assert_rows($$SELECT reject_job, reject_batch, reject_run_id = run_id, rejected_at IS NOT NULL, reject_message LIKE '%unlucky%',
                          reject_state, reject_resolved_by FROM t_rejects, last_run WHERE n = 7$$, '(j,first,t,t,t,open,)');
CALL assert_rows('SELECT loaded_rows, rejected_rows, written_records, loaded_total, rejected_total FROM last_run', '(1,7,1,1,35)');

-- The source's types and none of its constraints.
CALL assert_rows($$SELECT attname, format_type(atttypid, atttypmod), attnotnull, atthasdef FROM pg_attribute
                   WHERE attrelid = 't_rejects'::regclass AND attnum BETWEEN 1 AND 2$$, '(amount,"character varying(12)",f,f) (n,integer,f,f)');
CALL assert_rows($$SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't_rejects'::regclass AND contype = 'p'$$,
                 '("PRIMARY KEY (reject_id)")');

-- A replay loads what was corrected, once, and gives what fails again its new reason.
UPDATE t_rejects SET amount = '2' WHERE n = 2;
UPDATE t_rejects SET amount = 'minus five' WHERE n = 3;
UPDATE t_rejects SET amount = '4', reject_state = 'dismissed' WHERE n = 4;
INSERT INTO r VALUES ('z');
CALL define($$reject_on => '{expression_error,sql_error,not_inserted}', filter => 'false', max_rejects => 0$$);
CALL lookup_etl.replay('j');
CALL assert_rows('SELECT kind, source_rows, loaded_rows, rejected_rows, loaded_total FROM last_run', '(replay,6,2,4,8)');
CALL assert_rows('SELECT n FROM t_rejects, last_run WHERE reject_resolved_by = run_id', '(2) (6)');
CALL lookup_etl.replay('j');
CALL assert_rows('TABLE t', '(1,5) (2,2) (6,5)');
CALL assert_rows('SELECT n, reject_state, reject_reason FROM t_rejects WHERE n <= 6',
    '(2,loaded,expression_error) (3,open,expression_error) (4,dismissed,sql_error) (5,open,expression_error) (6,loaded,no_match)');

-- Loading a batch again supersedes its open rejects, and no others.
CALL define($$reject_on => '{expression_error}', filter => 'src.n = 5'$$);
CALL lookup_etl.run('j', 'second');
SELECT lookup_etl.forget_batch('j', 'first');
CALL lookup_etl.run('j', 'first');
CALL assert_rows('SELECT reject_batch, reject_state, count(*) FROM t_rejects GROUP BY 1, 2',
                 '(first,dismissed,1) (first,loaded,2) (first,open,1) (first,superseded,4) (second,open,1)');

-- Links: the first that fits takes the row, and each has its own limits.
TRUNCATE t, t_rejects;
DELETE FROM r WHERE k = 'z';
CREATE PROCEDURE link(limits text) LANGUAGE plpgsql AS $$
BEGIN
    CALL define(format($q$reject_on => '{expression_error,sql_error,not_inserted}', reject_links => ARRAY[
        lookup_etl.reject_link('unreadable', '{expression_error}', %s), lookup_etl.reject_link('unknown', lookups => '{r}'),
        lookup_etl.reject_link('refused', '{expression_error,no_match,sql_error}')]$q$, limits));
    CALL lookup_etl.run('j');
END $$;
CALL assert_error($$CALL link('max_rejects => 1')$$, 'LE003', 'unreadable');
CALL assert_error($$CALL link('max_reject_percent => 24')$$, 'LE003', 'unreadable');
CALL link('max_rejects => 2, max_reject_percent => 25');
CREATE VIEW linked AS SELECT tableoid::regclass, n FROM (
    SELECT tableoid, n, reject_state FROM unreadable UNION ALL SELECT tableoid, n, reject_state FROM unknown UNION ALL
    SELECT tableoid, n, reject_state FROM refused UNION ALL SELECT tableoid, n, reject_state FROM t_rejects) rejects WHERE reject_state = 'open';
CALL assert_rows('TABLE linked', '(refused,3) (refused,4) (refused,7) (t_rejects,8) (unknown,6) (unreadable,2) (unreadable,5)');
UPDATE unreadable SET amount = n WHERE n = 2;
UPDATE unknown SET k = 'a', amount = '-1';
CALL lookup_etl.replay('j');
CALL assert_rows('SELECT n FROM linked', '(3) (4) (5) (6) (7) (8)');
CALL assert_rows('TABLE t', '(1,5) (2,2)');

-- An error in any fragment rejects just its row, and a row is written whole or not at all.
CREATE TABLE numbers AS SELECT n, repeat(md5(n::text), CASE n WHEN 100 THEN 9000 ELSE 1 END) AS body FROM generate_series(1, 3000) n;
CREATE TABLE pairs AS SELECT 0 AS k, unnest('{1,2}'::int[]) AS side;
CREATE TABLE doubled (n int, side int, CHECK (n <> 2500 OR side = 1));
DO $$
DECLARE
    strategy text;
BEGIN
    FOREACH strategy IN ARRAY '{broadcast,hash,sparse}'::text[] LOOP
        PERFORM lookup_etl.define_job('errors', 'numbers', 'doubled', mode => 'replace', reject_on => '{expression_error,sql_error}',
            columns => 'src.n + 0 / (src.n - 1498 - p.side) AS n, p.side', order_by => '1 / (src.n - 2000)', memory_limit => '64kB',
            lookups => ARRAY[lookup_etl.reference('pairs', 'p', 'p.k = 0 / (src.n - 200) AND p.side / (src.n - 300 - p.side) < 9',
                                                  only_if => '1 / (src.n - 100) < 9', on_duplicate => 'all', strategy => strategy)]);
        CALL lookup_etl.run('errors');
        CALL assert_rows($q$SELECT n FROM doubled_rejects JOIN numbers USING (n, body) WHERE reject_state = 'open'$q$,
                         '(100) (1499) (1500) (200) (2000) (2500) (301) (302)');
        CALL assert_rows('SELECT count(*), count(DISTINCT n) FROM doubled', '(5984,2992)');
    END LOOP;
END $$;
-- Each of those runs replaced the whole target, and so superseded the earlier rejects.
CALL assert_rows('SELECT reject_state, count(*) FROM doubled_rejects GROUP BY 1', '(open,8) (superseded,16)');
-- Missing privileges and lack of resources are never a row's fault.
CREATE FUNCTION raising(state text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE USING ERRCODE = state; END $$;
SELECT lookup_etl.define_job('errors', 'numbers', 'doubled', columns => 'raising($1) AS n', reject_on => '{expression_error,sql_error}');
CALL assert_rows($$SELECT error_code FROM unnest('{42501,53200,40P01}'::text[]) state, lookup_etl.try_run('errors', state)$$, '(40P01) (42501) (53200)');

-- The table follows the source's columns, and a clash is found before any row is read.
CREATE TABLE staging AS SELECT 'x' AS k, 1 AS n;
SELECT lookup_etl.define_job('shape', 'staging', rejects => 'kept', lookups => ARRAY[lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject')]);
CALL lookup_etl.run('shape');
DROP TABLE staging;
CREATE TABLE staging AS SELECT 'added' AS note, 'y' AS k;
CALL lookup_etl.run('shape');
CALL assert_rows('SELECT k, n, note FROM kept', '(x,1,) (y,,added)');
ALTER TABLE staging ADD n numeric DEFAULT 1.5;
CALL lookup_etl.run('shape');
CALL assert_rows('SELECT n FROM kept', '() (1) (1.5)');
ALTER TABLE staging DROP n, ADD n date;
CALL assert_error($$CALL lookup_etl.run('shape')$$, '42804', '"n"');
ALTER TABLE staging RENAME n TO reject_reason;
CALL assert_error($$CALL lookup_etl.run('shape')$$, '42701', 'reject_reason');
CALL assert_error($q$CALL define($$rejects => 's'$$)$q$, '22023', 'source');
CALL assert_error($q$CALL define($$rejects => 't'$$)$q$, '22023', 'target');
CALL assert_error($q$CALL define($$rejects => 'linked'$$)$q$, '42809', 'linked');

-- Each reject is replayed with its own batch, and a replay deletes nothing for replace or consume.
CREATE TABLE days (day int, k text);
CREATE TABLE by_day (LIKE days, batch text);
INSERT INTO days VALUES (1, 'a'), (1, 'b'), (1, 'b'), (2, 'b'), (2, 'c'), (3, 'b');
CREATE TABLE blocked AS SELECT 'c' AS k;
SELECT lookup_etl.define_job('daily', 'days', 'by_day', mode => 'replace', filter => 'src.day = $1::int', consume => true,
    replace_where => 'tgt.day = $1::int', columns => 'src.*, $1 AS batch', lookups => ARRAY[
    lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject'), lookup_etl.reference('blocked', 'b', 'b.k = src.k', on_match => 'drop')]);
CALL lookup_etl.run('daily', '1');
CALL lookup_etl.run('daily', '2');
INSERT INTO r VALUES ('b'), ('c');
INSERT INTO days VALUES (1, 'b');
CALL lookup_etl.replay('daily');
CALL assert_rows('TABLE by_day', '(1,a,1) (1,b,1) (1,b,1) (2,b,2)');
CALL assert_rows('SELECT k, reject_state FROM by_day_rejects', '(b,loaded) (b,loaded) (b,loaded) (c,dropped)');
CALL assert_rows('TABLE days', '(1,b) (3,b)');

-- force: for identical rejects of different runs without a batch, and for keyed modes. Jobs may share a table.
TRUNCATE by_day;
DELETE FROM r WHERE k = 'b';
SELECT lookup_etl.define_job(mode, 'days', 'by_day', mode => mode, target_key => CASE mode WHEN 'upsert' THEN '{day}'::text[] END,
    lookups => ARRAY[lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject')]) FROM unnest('{insert,upsert}'::text[]) mode;
CALL lookup_etl.run('insert');
CALL lookup_etl.run('insert');
CALL lookup_etl.run('upsert');
INSERT INTO r VALUES ('b');
CALL assert_error($$CALL lookup_etl.replay('insert')$$, '55000', 'force');
CALL assert_error($$CALL lookup_etl.replay('upsert')$$, '55000', 'force');
CALL lookup_etl.replay('upsert', force => true);
CALL assert_rows('SELECT day FROM by_day', '(1) (3)');
CALL lookup_etl.replay('insert', force => true);
CALL assert_rows('SELECT day, count(*) FROM by_day GROUP BY 1', '(1,3) (3,3)');

-- A replay does not load a renamed column as NULL, or round a value to a narrowed one.
CREATE TABLE payments AS SELECT 'late' AS k, 1.75 AS amount;
CREATE TABLE paid (k text, amount numeric);
SELECT lookup_etl.define_job('pay', 'payments', 'paid', lookups => ARRAY[lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject')]);
CALL lookup_etl.run('pay');
INSERT INTO r VALUES ('late');
ALTER TABLE payments ALTER amount TYPE int;
CALL assert_error($$CALL lookup_etl.replay('pay', force => true)$$, '42804', 'amount', 'integer');
ALTER TABLE payments ALTER amount TYPE numeric;
ALTER TABLE payments RENAME amount TO sum;
SELECT lookup_etl.define_job('pay', 'payments', 'paid', columns => 'src.k, src.sum AS amount',
    lookups => ARRAY[lookup_etl.reference('r', 'r', 'r.k = src.k', on_miss => 'reject')]);
CALL assert_error($$CALL lookup_etl.replay('pay')$$, '55000', 'renamed');
UPDATE paid_rejects SET sum = amount;
CALL lookup_etl.replay('pay');
CALL assert_rows('TABLE paid', '(late,1.75)');
CALL assert_error($$SELECT lookup_etl.purge('-1 day')$$, '22023', 'older_than');

-- A new definition says so if it leaves open rejects where a replay will not look.
\o /dev/null
CREATE TABLE moving AS SELECT generate_series(1, 3) AS id;
CREATE FUNCTION define_moving(rejects text) RETURNS void
RETURN lookup_etl.define_job('moving', 'moving', rejects => rejects, lookups => ARRAY[
    lookup_etl.reference('moving', 'm', 'm.id = src.id + 2', on_miss => 'reject')]);
SELECT define_moving('first_home');
CALL lookup_etl.run('moving');
SET client_min_messages = warning;
SELECT define_moving(home) FROM unnest('{first_home,second_home,first_home}'::text[]) home;
SET client_min_messages = error;
CREATE ROLE regress_mover;
CREATE SCHEMA old_home;
GRANT ALL ON SCHEMA old_home, rejects TO regress_mover;
GRANT SELECT ON moving TO regress_mover;
SET ROLE regress_mover;
SELECT define_moving('old_home.kept');
RESET ROLE;
REVOKE ALL ON SCHEMA old_home FROM regress_mover;
SET ROLE regress_mover;
SELECT define_moving('third_home');
CALL assert_rows('SELECT rejects FROM lookup_etl.jobs', '(rejects.third_home)');
SELECT lookup_etl.drop_job('moving');
RESET ROLE;
DROP OWNED BY regress_mover;
DROP ROLE regress_mover;
