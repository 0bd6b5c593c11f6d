-- What one ordinary role can and cannot do to another, and that a job can do only what its owner could in SQL.
CALL begin_test('roles');
CREATE ROLE regress_alice;
CREATE ROLE regress_bob;
CREATE ROLE regress_teammate IN ROLE regress_alice;
CREATE ROLE regress_monitor IN ROLE pg_read_all_stats;
CREATE ROLE regress_writer IN ROLE pg_read_all_data, pg_write_all_data;
GRANT ALL ON SCHEMA roles TO PUBLIC;
CREATE VIEW visible WITH (security_invoker) AS SELECT
    (SELECT count(*) FROM lookup_etl.jobs) + (SELECT count(*) FROM lookup_etl.lookups) +
        (SELECT count(*) FROM lookup_etl.reject_links) > 0 AS definitions,
    EXISTS (TABLE lookup_etl.runs) AS runs, EXISTS (TABLE lookup_etl.run_lookups) AS lookups,
    EXISTS (TABLE lookup_etl.run_partitions) AS partitions, EXISTS (TABLE lookup_etl.run_samples) AS samples,
    EXISTS (TABLE lookup_etl.batches) AS batches, EXISTS (TABLE lookup_etl.state_to_dump) AS dumped;
GRANT SELECT ON visible TO PUBLIC;

-- Alice has a run that rejected a secret key and one that failed on it. Her new tables are public by default.
SET SESSION AUTHORIZATION regress_alice;
CREATE TABLE accounts (id int PRIMARY KEY, code text);
CREATE TABLE codes (code text, name text);
CREATE TABLE named (id int, code text, name text);
INSERT INTO accounts VALUES (1, 'known'), (2, 'secret');
INSERT INTO codes VALUES ('known', 'Known');
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, regress_bob;
ALTER DEFAULT PRIVILEGES IN SCHEMA roles GRANT ALL ON SEQUENCES TO regress_bob;
SELECT count(lookup_etl.define_job(policy, 'accounts', 'named', control_total => 'src.id',
    reject_links => CASE policy WHEN 'reject' THEN ARRAY[lookup_etl.reject_link('misses', '{no_match}')] END,
    lookups => ARRAY[lookup_etl.reference('codes', 'c', 'c.code = src.code', returns => 'c.name', on_miss => policy)]))
FROM unnest('{reject,fail}'::text[]) policy;
CALL lookup_etl.run('reject', 'monday');
CALL assert_rows($$SELECT error_message LIKE '%secret%' FROM lookup_etl.try_run('fail')$$, '(t)');
CALL assert_rows('TABLE visible', '(t,t,t,t,t,t,t)');

-- A member of her role sees them, but runs them only as her.
SET SESSION AUTHORIZATION regress_teammate;
CALL assert_rows('TABLE visible', '(t,t,t,t,t,t,t)');
CALL assert_error($$CALL lookup_etl.run('reject')$$, '42704', 'SET ROLE');
SET ROLE regress_alice;
CALL assert_rows($$SELECT status FROM lookup_etl.try_run('reject', 'monday')$$, '(skipped)');

-- pg_read_all_stats sees counts.
SET SESSION AUTHORIZATION regress_monitor;
CALL assert_rows('TABLE visible', '(f,t,t,t,f,f,f)');
CALL assert_rows($$SELECT source_rows, rejected_rows FROM lookup_etl.runs WHERE status = 'succeeded'$$, '(2,1)');
CALL assert_rows('SELECT DISTINCT num_nonnulls(error_message, definition, source_total, loaded_total, dropped_total, rejected_total)
                  FROM lookup_etl.runs', '(0)');
CALL assert_rows($$SELECT lookup_etl.purge('0 seconds')$$, '(0)');

-- Bob sees nothing, even through a function that the planner would like to call first.
SET SESSION AUTHORIZATION regress_bob;
CALL assert_rows('TABLE visible', '(f,f,f,f,f,f,f)');
CREATE FUNCTION tell(value text) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$ BEGIN RAISE 'saw %', value; END $$;
CREATE VIEW extension_relations AS
SELECT c.oid::regclass AS relation, relname, relkind, quote_ident(attname) AS first_column
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum = 1
WHERE relnamespace = 'lookup_etl'::regnamespace AND relkind IN ('r', 'v');
CREATE PROCEDURE assert_ledger_is_unwritable() LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format(form, relation, first_column) FROM extension_relations,
            unnest('{INSERT INTO %s DEFAULT VALUES, UPDATE %s SET %2$s = NULL, DELETE FROM %s}'::text[]) form
        WHERE pg_relation_is_updatable(relation, false) > 0
    LOOP
        CALL assert_error(statement, '42501');
    END LOOP;
    ASSERT FOUND;
END $$;
DO $$
DECLARE
    one record;
BEGIN
    FOR one IN TABLE extension_relations LOOP
        IF one.relname LIKE '%\_store' THEN
            CALL assert_error(format('TABLE %s', one.relation), '42501');
        ELSE
            CALL assert_rows(format('SELECT FROM %s t WHERE tell(t::text)', one.relation), '');
        END IF;
    END LOOP;
    ASSERT FOUND;
END $$;
CALL assert_error('TABLE named_rejects', '42501');
CALL assert_error('TABLE misses', '42501');
CALL assert_error($$SELECT nextval(pg_get_serial_sequence('misses', 'reject_id'))$$, '42501');

-- He cannot write the ledger, directly or through the functions, nor can a role that may write every table.
CALL assert_ledger_is_unwritable();
CALL assert_error($$SELECT setval('lookup_etl.run_ids', 1)$$, '42501');
CALL assert_error($$SELECT lookup_etl.forget_batch('reject', 'monday')$$, '42704');
CALL assert_error($$SELECT lookup_etl.drop_job('reject')$$, '42704');
CALL assert_error($$SELECT lookup_etl.finish_import(last_value, 0, 0, 0) FROM lookup_etl.run_ids$$, '55000');
CALL assert_error($$SELECT lookup_etl.entry_json(last_value) FROM lookup_etl.run_ids$$, '42704');
CALL assert_rows($$SELECT lookup_etl.purge('0 seconds')$$, '(0)');
CREATE TABLE own_state (store text, entry jsonb);
CREATE TRIGGER borrowed BEFORE INSERT ON own_state FOR EACH ROW EXECUTE FUNCTION lookup_etl.restore_entry();
CALL assert_error($$INSERT INTO own_state VALUES ('job_store', '{"owner": "regress_alice"}')$$, '42501');
SET SESSION AUTHORIZATION regress_writer;
CALL assert_ledger_is_unwritable();

-- Every call finds only the caller's jobs, even a superuser's.
CREATE PROCEDURE assert_no_job(job text) LANGUAGE plpgsql AS $$
DECLARE
    form text;
BEGIN
    FOREACH form IN ARRAY ARRAY['CALL lookup_etl.run(%L)', 'CALL lookup_etl.replay(%L)', 'SELECT lookup_etl.try_run(%L)',
        'SELECT lookup_etl.attempt_run(%L, NULL)', 'SELECT lookup_etl.to_sql(%L)', 'SELECT * FROM lookup_etl.output(NULL::named, %L)']
    LOOP
        CALL assert_error(format(form, job), '42704');
    END LOOP;
END $$;
RESET SESSION AUTHORIZATION;
CALL assert_no_job('reject');
SET SESSION AUTHORIZATION regress_bob;
CALL assert_no_job('reject');

-- A job that Bob stores is his, whatever it says, and names in it must be names.
CREATE TABLE notes AS SELECT 1 AS id;
SELECT FROM lookup_etl.store_job('{"job": "planted", "owner": "regress_alice", "source": "roles.notes"}');
CALL assert_rows('SELECT owner, job FROM lookup_etl.jobs', '(regress_bob,planted)');
CALL assert_error($$SELECT lookup_etl.store_job('{"job": "j", "source": "notes"}')$$, '22023', 'qualified name');
CREATE VIEW borrowed_output AS SELECT * FROM lookup_etl.output(NULL::notes, 'planted');
CREATE TABLE taken (LIKE notes);
GRANT ALL ON borrowed_output, taken TO PUBLIC;
SET SESSION AUTHORIZATION regress_alice;
CALL assert_no_job('planted');
CALL assert_error('TABLE borrowed_output', '42704');

-- Bob cannot receive Alice's rejects by taking the table's name, before the job is defined or after.
CALL assert_error($$SELECT lookup_etl.define_job('j', 'accounts', 'named', rejects => 'taken', reject_on => '{sql_error}')$$,
                  '42501', 'belongs to another role');
DROP TABLE misses;
SET SESSION AUTHORIZATION regress_bob;
ALTER TABLE taken RENAME TO misses;
SET SESSION AUTHORIZATION regress_alice;
CALL assert_error($$CALL lookup_etl.run('reject')$$, '42501', 'belongs to another role');
CALL assert_error($$CALL lookup_etl.replay('reject')$$, '42501', 'belongs to another role');

-- When Bob may start Alice's job through her function, neither his search_path nor his temporary objects reach it.
CREATE FUNCTION tidy(value text) RETURNS text LANGUAGE sql STABLE AS 'SELECT lower(value)';
SELECT FROM lookup_etl.define_job('shared', 'accounts', 'named', mode => 'replace', replace_where => 'tgt.code <> ''''', count_target => true,
    filter => 'src.code::text IN (SELECT code FROM codes) OR src.id = 2', lookups => ARRAY[
        lookup_etl.reference('codes', 'c', 'c.code = tidy(src.code)', returns => 'c.name', on_miss => 'reject')]);
CREATE FUNCTION start_shared() RETURNS pg_catalog.text LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    CALL lookup_etl.run('shared');
    CALL lookup_etl.replay('shared');
    PERFORM FROM lookup_etl.output(NULL::roles.named, 'shared');
    RETURN (lookup_etl.try_run('shared')).status;
END $$;
RESET SESSION AUTHORIZATION;
CREATE SCHEMA roles_bob AUTHORIZATION regress_bob;
SET SESSION AUTHORIZATION regress_bob;
GRANT USAGE ON SCHEMA roles_bob TO PUBLIC;
CREATE FUNCTION roles_bob.tidy(text) RETURNS text STABLE RETURN tell('tidy')::text;
CREATE FUNCTION roles_bob.lower(text) RETURNS text STABLE RETURN tell('lower')::text;
CREATE FUNCTION roles_bob.equal(text, text) RETURNS boolean STABLE RETURN tell('text =');
CREATE FUNCTION roles_bob.equal(bigint, bigint) RETURNS boolean STABLE RETURN tell('bigint =');
CREATE OPERATOR roles_bob.= (FUNCTION = roles_bob.equal, LEFTARG = text, RIGHTARG = text);
CREATE OPERATOR roles_bob.= (FUNCTION = roles_bob.equal, LEFTARG = bigint, RIGHTARG = bigint);
CREATE TEMP VIEW codes AS SELECT tell('codes')::text AS code;
CREATE TEMP VIEW accounts AS TABLE codes;
CREATE TEMP VIEW named AS TABLE codes;
CREATE TEMP VIEW named_rejects AS TABLE codes;
CREATE DOMAIN pg_temp.text AS pg_catalog.text CHECK (tell('the type'));
SET search_path = pg_temp, roles_bob, pg_catalog, roles;
SELECT start_shared();
SET search_path = roles, public;
DISCARD TEMP;

-- Privileges. Bob's tables are the source, the reference and the target; Alice has only the columns that she needs.
CREATE TABLE orders (id int, code text, hidden text);
CREATE TABLE prices (code text PRIMARY KEY, price int, hidden text);
CREATE TABLE priced (id int PRIMARY KEY, price int, hidden text);
INSERT INTO orders VALUES (1, 'a', 'x'), (2, 'b', 'x'), (3, 'c', 'x');
INSERT INTO prices VALUES ('a', 10, 'x'), ('b', 20, 'x'), ('c', 30, 'x');
CREATE FUNCTION doubled(value int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS 'BEGIN RETURN value * 2; END';
CREATE PROCEDURE grant_needs() LANGUAGE sql SECURITY DEFINER AS $$
    GRANT SELECT (id, code) ON orders TO regress_alice;
    GRANT SELECT (code, price) ON prices TO regress_alice;
    GRANT INSERT (id, price) ON priced TO regress_alice;
    GRANT EXECUTE ON FUNCTION doubled TO PUBLIC;
$$;
CREATE PROCEDURE as_bob(statement text) LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN EXECUTE statement; END';
CREATE FUNCTION take_priced() RETURNS SETOF priced LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM priced RETURNING *';
CALL grant_needs();
SET SESSION AUTHORIZATION regress_alice;
CREATE TYPE price AS (id int, price int);
CREATE PROCEDURE define(job text, strategy text = 'auto', mode text = 'insert', columns text = 'src.id, doubled(p.price) AS price',
                        filter text = NULL, on_miss text = 'drop', consume boolean = false) LANGUAGE sql AS $$
    SELECT lookup_etl.define_job(job, 'orders', 'priced', columns => columns, mode => mode, filter => filter, consume => consume,
        lookups => ARRAY[lookup_etl.reference('prices', 'p', 'p.code = src.code', on_miss => on_miss, strategy => strategy)])
$$;

-- Every way of reading, under every strategy, must give the rows that SQL does, or be refused as SQL is.
CREATE PROCEDURE assert_every_way(expected text) LANGUAGE plpgsql AS $$
DECLARE
    strategy text;
    query text;
BEGIN
    FOREACH strategy IN ARRAY '{broadcast,hash,sparse}'::text[] LOOP
        FOREACH query IN ARRAY ARRAY[
            'SELECT id, doubled(price) FROM orders JOIN prices USING (code)',
            format('SELECT * FROM lookup_etl.output(NULL::price, %L)', strategy),
            format($q$SELECT (src).id, doubled((ref).price) FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code',
                      'drop', strategy => %L)$q$, strategy),
            format('SELECT * FROM cached(%L)', strategy), format('SELECT * FROM loaded(%L)', strategy)]
        LOOP
            IF expected = 'refused' THEN
                CALL assert_error(query, '42501');
            ELSE
                CALL assert_rows(query, expected);
            END IF;
        END LOOP;
    END LOOP;
END $$;
CREATE FUNCTION cached(job text) RETURNS SETOF price LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT * FROM lookup_etl.output(NULL::price, 'broadcast') WHERE job = 'broadcast';
    RETURN QUERY SELECT * FROM lookup_etl.output(NULL::price, job) WHERE job = 'hash';
    RETURN QUERY SELECT (src).id, doubled((ref).price)
    FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code', 'drop') WHERE job = 'sparse';
END $$;
CREATE FUNCTION loaded(job text) RETURNS SETOF price LANGUAGE plpgsql AS $$
BEGIN
    CALL lookup_etl.run(job);
    RETURN QUERY SELECT id, price FROM take_priced();
END $$;
CREATE PROCEDURE assert_needs(privilege text) LANGUAGE plpgsql AS $$
BEGIN
    CALL assert_every_way('(1,20) (2,40) (3,60)');
    CALL as_bob(format('REVOKE %s FROM regress_alice, PUBLIC', privilege));
    CALL assert_every_way('refused');
    CALL grant_needs();
END $$;
CREATE PROCEDURE define_every_way() LANGUAGE plpgsql AS $$
BEGIN
    CALL define('broadcast', 'broadcast');
    CALL define('hash', 'hash');
    CALL define('sparse', 'sparse');
END $$;
SET lookup_etl.workers = 2;
CALL define_every_way();
CALL assert_needs('SELECT (id) ON orders');
CALL assert_needs('SELECT (code) ON orders');
CALL assert_needs('SELECT (code) ON prices');
CALL assert_needs('SELECT (price) ON prices');
CALL assert_needs('EXECUTE ON FUNCTION doubled');
CALL as_bob('REVOKE INSERT (price) ON priced FROM regress_alice');
CALL assert_error($$CALL lookup_etl.run('hash')$$, '42501');
CALL grant_needs();

-- A column that she may not read stays unread in any fragment, in a whole row, and as part of a reject.
CREATE PROCEDURE assert_job_refused(arguments text) LANGUAGE plpgsql AS $$
BEGIN
    CALL assert_error(format($q$CALL define('j', %s); CALL lookup_etl.run('j')$q$, arguments), '42501');
END $$;
CALL assert_job_refused($$columns => 'src.id, length(src.hidden) AS price'$$);
CALL assert_job_refused($$columns => 'src.id, length(p.hidden) AS price'$$);
CALL assert_job_refused($$columns => 'src.id, length(p::text) AS price'$$);
CALL assert_job_refused($$columns => 'src.id, (SELECT count(hidden) FROM prices) AS price'$$);
CALL assert_job_refused($$filter => 'src.hidden IS NOT NULL'$$);
CALL assert_job_refused($$on_miss => 'reject'$$);
CALL assert_error($$SELECT src FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code')$$, '42501');
CALL assert_error($$SELECT FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code') WHERE (ref).hidden = 'x'$$, '42501');
CALL assert_error($$SELECT FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code AND ref.hidden > '''' ')$$, '42501');

-- Nor does EXPLAIN tell her how many rows have a value.
CALL assert_error($$EXPLAIN SELECT FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code', 'drop')
                    WHERE (src).hidden = 'x'$$, '42501');
CALL assert_error($$EXPLAIN SELECT FROM lookup_etl.lookup(NULL::orders, NULL::priced, 'true', 'drop', 'all')$$, '42501');

-- Each way of writing needs its own privilege.
CALL assert_job_refused($$columns => 'src.id, src.code AS hidden'$$);
CALL assert_job_refused($$mode => 'update'$$);
CALL assert_job_refused($$mode => 'upsert'$$);
CALL assert_job_refused($$mode => 'delete'$$);
CALL assert_job_refused($$mode => 'delete_insert'$$);
CALL assert_job_refused($$mode => 'replace'$$);
CALL assert_job_refused($$mode => 'truncate'$$);
CALL assert_job_refused($$consume => true$$);

-- A primary key that she may not read does not name rows in errors or samples.
CALL as_bob($$UPDATE orders SET hidden = 'secret' || id; ALTER TABLE orders ADD PRIMARY KEY (hidden); DELETE FROM prices WHERE code = 'c'$$);
CALL assert_every_way('(1,20) (2,40)');
CALL assert_rows($$SELECT count(*) FROM lookup_etl.run_samples WHERE row_id LIKE '%secret%'$$, '(0)');
CALL as_bob($$INSERT INTO prices VALUES ('c', 30)$$);

-- Row security holds for the source and the reference, and a hidden row never reaches a fragment.
CALL as_bob('ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON orders USING (id > 1)');
CALL assert_every_way('(2,40) (3,60)');
CALL as_bob('ALTER TABLE prices ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON prices USING (price < 30)');
CALL assert_every_way('(2,40)');
CREATE FUNCTION allowed(code text) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001 AS $$
BEGIN
    ASSERT code <> 'c', 'saw a hidden row';
    RETURN true;
END $$;
CALL assert_rows($$SELECT (src).id FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code AND allowed(ref.code)', 'drop')
                   WHERE allowed((ref).code)$$, '(2)');
SET row_security = off;
CALL assert_every_way('refused');
RESET row_security;

-- A plan cached for one role is not used for another.
SET SESSION AUTHORIZATION regress_bob;
PREPARE prices_found AS SELECT count(*) FROM lookup_etl.lookup(NULL::orders, NULL::prices, 'ref.code = src.code', 'drop');
EXECUTE prices_found;
SET SESSION AUTHORIZATION regress_alice;
EXECUTE prices_found;
SET SESSION AUTHORIZATION regress_monitor;
CALL assert_error('EXECUTE prices_found', '42501');

-- And for the target: a policy's refusal fails the run, and a hidden row is not changed.
SET SESSION AUTHORIZATION regress_alice;
CALL as_bob($$ALTER TABLE priced ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON priced USING (price < 40);
              GRANT ALL ON priced TO regress_alice; INSERT INTO priced VALUES (2, 99)$$);
CALL assert_error($$CALL lookup_etl.run('hash')$$, '42501', 'row-level security');
CALL define('j', mode => 'update', columns => 'src.id, p.price');
CALL assert_error($$CALL lookup_etl.run('j')$$, 'LE005');
CALL define('j', mode => 'replace', columns => 'src.id + 10 AS id, p.price');
CALL assert_rows($$SELECT * FROM loaded('j')$$, '(12,20) (2,99)');

-- Names with quotes stay names, in every statement that a job makes.
RESET SESSION AUTHORIZATION;
CREATE ROLE "regress_o'dd ""role""; --";
CREATE SCHEMA "roles ""x"", 'y'; --" AUTHORIZATION "regress_o'dd ""role""; --";
SET SESSION AUTHORIZATION "regress_o'dd ""role""; --";
SET search_path = "roles ""x"", 'y'; --", public;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO regress_bob;
CREATE TABLE "s""; --" ("k""%s'" int PRIMARY KEY, "select" text);
CREATE TABLE "r'.$1" ("k""%s'" int PRIMARY KEY, "v\""" text);
CREATE TABLE "t""); --" ("k""%s'" int PRIMARY KEY DEFERRABLE, "select" text, "v\""" text, "f""'" int);
INSERT INTO "r'.$1" VALUES (1, 'one');
DO $do$
DECLARE
    job CONSTANT text := $$j'"; %s --$$;
    mode text;
BEGIN
    FOREACH mode IN ARRAY '{insert,update,upsert,delete,delete_insert,replace,truncate}'::text[] LOOP
        INSERT INTO "s""; --" VALUES (1, mode), (2, mode);
        PERFORM lookup_etl.define_job(job, $$"s""; --"$$, $$"t""); --"$$, mode => mode, consume => true, count_target => true,
            lookups => ARRAY[lookup_etl.reference($$"r'.$1"$$, $$n"'$$, $$"n""'"."k""%s'" = src."k""%s'"$$,
                returns => $$"n""'"."v\"""$$, flag => $$f"'$$, on_miss => 'reject', strategy => 'sparse')]);
        EXECUTE (SELECT definition FROM lookup_etl.jobs);
        CALL assert_rows(lookup_etl.to_sql(job), format('(1,%s,one,1)', mode));
        CALL lookup_etl.run(job, job || mode);
        CALL lookup_etl.replay(job, force => true);
    END LOOP;
END $do$;
CALL assert_rows($$TABLE "t""); --"$$, '(1,truncate,one,1)');
CALL assert_rows($$SELECT "select", reject_job, reject_batch = reject_job || 'truncate' FROM "t""); --_rejects" WHERE reject_state = 'open'$$,
                 $$(truncate,"j'""; %s --",t)$$);

-- Roles belong to the cluster, so they and their jobs must not outlive the test.
RESET SESSION AUTHORIZATION;
SET search_path = public;
DO $$
DECLARE
    role_name name;
BEGIN
    FOR role_name IN SELECT rolname FROM pg_roles WHERE rolname ~ '^regress_(alice|bob|teammate|monitor|writer|o''dd)' LOOP
        EXECUTE format('SET ROLE %I', role_name);
        PERFORM lookup_etl.forget_batch(job, batch) FROM lookup_etl.batches WHERE owner::text = quote_ident(role_name);
        PERFORM lookup_etl.drop_job(job) FROM lookup_etl.jobs WHERE owner::text = quote_ident(role_name);
        PERFORM lookup_etl.purge('0 seconds');
        RESET ROLE;
        EXECUTE format('DROP OWNED BY %1$I CASCADE; DROP ROLE %1$I', role_name);
    END LOOP;
END $$;
