-- Running jobs. The procedures commit, so they can be neither SECURITY DEFINER nor have a SET clause.

CREATE PROCEDURE lookup_etl.run(job text, batch text DEFAULT NULL, send_entry boolean DEFAULT false)
LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_run';
COMMENT ON PROCEDURE lookup_etl.run IS 'Runs a job. A failure is raised, and its ledger entry survives.';

CREATE PROCEDURE lookup_etl.replay(job text, force boolean DEFAULT false, send_entry boolean DEFAULT false)
LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_replay';
COMMENT ON PROCEDURE lookup_etl.replay IS 'Runs a job''s open rejects through it again.';

CREATE FUNCTION lookup_etl.attempt_run(job text, batch text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_attempt_run';
COMMENT ON FUNCTION lookup_etl.attempt_run IS 'Internal: runs a job and returns its run_id. Call try_run.';

CREATE FUNCTION lookup_etl.try_run(job text, batch text DEFAULT NULL) RETURNS lookup_etl.runs
LANGUAGE plpgsql AS $$
DECLARE
    attempt CONSTANT bigint := lookup_etl.attempt_run(job, batch);
BEGIN
    RETURN (SELECT entry FROM lookup_etl.runs entry WHERE entry.run_id OPERATOR(pg_catalog.=) attempt);
END $$;
COMMENT ON FUNCTION lookup_etl.try_run IS 'Runs a job and returns its ledger entry. A failure is a warning.';

CREATE FUNCTION lookup_etl.begin_import(target regclass, batch text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_begin_import';
COMMENT ON FUNCTION lookup_etl.begin_import IS 'Internal: opens the ledger entry of "lookup-etl import".';

CREATE FUNCTION lookup_etl.finish_import(
    run_id bigint, source_rows bigint, loaded_rows bigint, rejected_rows bigint, error_code text DEFAULT NULL,
    error_message text DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_finish_import';
COMMENT ON FUNCTION lookup_etl.finish_import IS 'Internal: closes the ledger entry that this session''s begin_import opened.';
