-- The extension, and what every other test uses. An assertion that holds prints nothing, and tests send the
-- results of their other calls to /dev/null, so an expected file differs from its test only where that says so.
CREATE EXTENSION lookup_etl;
GRANT USAGE ON SCHEMA public TO PUBLIC;

-- Gives a test a schema of its own, no jobs, an empty ledger, and settings that do not depend on the machine.
CREATE PROCEDURE begin_test(schema_name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %I', schema_name);
    PERFORM set_config('search_path', format('%I, public', schema_name), false);
    SET client_min_messages = error;
    SET DateStyle = 'ISO, MDY';
    SET IntervalStyle = postgres;
    SET TimeZone = 'UTC';
    SET jit = off;
    PERFORM lookup_etl.forget_batch(job, batch) FROM lookup_etl.batches WHERE owner::text = current_user;
    PERFORM lookup_etl.drop_job(job) FROM lookup_etl.jobs WHERE owner::text = current_user;
    PERFORM lookup_etl.purge('0 seconds');
END $$;

-- A query's rows as text, sorted bytewise.
CREATE FUNCTION rows_of(query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT ROW(each_row.*)::text COLLATE "C" FROM (%s) each_row ORDER BY 1)', query) INTO result;
    RETURN result;
END $$;

-- The expected rows are sorted and separated by spaces: '(1,a) (2,b)'.
CREATE PROCEDURE assert_rows(query text, expected text) LANGUAGE plpgsql AS $$
DECLARE
    actual CONSTANT text := array_to_string(rows_of(query), ' ');
BEGIN
    IF actual IS DISTINCT FROM expected THEN
        RAISE 'wrong rows: %', actual USING DETAIL = 'Expected: ' || expected;
    END IF;
END $$;

CREATE PROCEDURE assert_equal(actual text[], expected text[], what text) LANGUAGE plpgsql AS $$
BEGIN
    IF actual IS DISTINCT FROM expected THEN
        RAISE '% rows in place of %: %', cardinality(actual), cardinality(expected), what USING DETAIL = format(
            'Extra: %s. Missing: %s.',
            left(ARRAY(SELECT unnest(actual) EXCEPT ALL SELECT unnest(expected) LIMIT 5)::text, 500),
            left(ARRAY(SELECT unnest(expected) EXCEPT ALL SELECT unnest(actual) LIMIT 5)::text, 500));
    END IF;
END $$;

-- An oracle without rows would prove nothing, so it is refused.
CREATE PROCEDURE assert_agrees(query text, oracle text) LANGUAGE plpgsql AS $$
DECLARE
    expected CONSTANT text[] := rows_of(oracle);
BEGIN
    IF expected = '{}' THEN
        RAISE 'no rows to compare with: %', oracle;
    END IF;
    CALL assert_equal(rows_of(query), expected, query);
END $$;

-- The words may be in the error's message, detail, hint or context, but not just in the quoted statement.
CREATE PROCEDURE assert_error(statement text, expected_state text, VARIADIC words text[] DEFAULT '{}')
LANGUAGE plpgsql AS $$
DECLARE
    state text := 'no error';
    parts text[] := '{}';
    said text;
BEGIN
    BEGIN
        EXECUTE statement;
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        DECLARE
            detail text;
            hint text;
            context text;
        BEGIN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
            state := SQLSTATE;
            parts := ARRAY[SQLERRM, detail, hint, split_part(context, 'SQL statement "' || statement, 1)];
        END;
    END;
    said := array_to_string(parts, ' | ');
    IF state <> expected_state OR EXISTS (SELECT FROM unnest(words) word WHERE position(word IN said) = 0) THEN
        RAISE 'wrong outcome: % %', state, said USING DETAIL = format('Expected: %s with %s', expected_state, words);
    END IF;
END $$;

CREATE FUNCTION plan_of(query text, options text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    line text;
    plan text := '';
BEGIN
    FOR line IN EXECUTE format('EXPLAIN (%s) %s', options, query) LOOP
        plan := plan || line || E'\n';
    END LOOP;
    RETURN plan;
END $$;

CREATE VIEW last_run WITH (security_invoker) AS SELECT * FROM lookup_etl.runs ORDER BY run_id DESC LIMIT 1;
CREATE VIEW last_lookups WITH (security_invoker) AS
    SELECT * FROM lookup_etl.run_lookups WHERE run_id = (SELECT run_id FROM last_run);
CREATE VIEW last_partitions WITH (security_invoker) AS
    SELECT * FROM lookup_etl.run_partitions WHERE run_id = (SELECT run_id FROM last_run);
CREATE VIEW last_samples WITH (security_invoker) AS
    SELECT * FROM lookup_etl.run_samples WHERE run_id = (SELECT run_id FROM last_run);
GRANT SELECT ON last_run, last_lookups, last_partitions, last_samples TO PUBLIC;

-- For seeded tests, which call setseed first. PostgreSQL 15 to 18 give the same sequence.
CREATE FUNCTION one_of(VARIADIC choices anycompatiblearray) RETURNS anycompatible LANGUAGE sql AS $$
    SELECT choices[1 + floor(random() * cardinality(choices))::int]
$$;

-- The assertions can fail.
CALL assert_rows('VALUES (2, NULL), (1, ''a'')', '(1,a) (2,)');
CALL assert_error($$CALL assert_rows('VALUES (1)', '(2)')$$, 'P0001', 'wrong rows: (1)');
CALL assert_error($$CALL assert_agrees('VALUES (1), (1)', 'VALUES (1)')$$, 'P0001', '2 rows in place of 1');
CALL assert_error($$CALL assert_agrees('SELECT WHERE false', 'SELECT WHERE false')$$, 'P0001', 'no rows');
CALL assert_error($$CALL assert_error('SELECT 1', '22012')$$, 'P0001', 'no error');
CALL assert_error($$CALL assert_error('SELECT 1 / 0 AS unsaid', '22012', 'unsaid')$$, 'P0001', 'wrong outcome');
CALL begin_test('setup');
CALL assert_rows('SELECT current_schema', '(setup)');
