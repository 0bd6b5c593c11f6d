-- The ledger's views. A role sees its own runs and those of roles it is a member of.
-- pg_read_all_stats sees everyone's counts, but nothing that can hold data.

CREATE FUNCTION lookup_etl.run_is_lost(run_id bigint) RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lookup_etl_run_is_lost';
COMMENT ON FUNCTION lookup_etl.run_is_lost IS 'Internal: whether a run''s backend ended without finishing its entry.';

CREATE VIEW lookup_etl.runs WITH (security_barrier) AS
SELECT run_id, owner, job, batch, kind,
       CASE WHEN status = 'running' AND lookup_etl.run_is_lost(run_id) THEN 'lost' ELSE status END AS status,
       pid, started_at, finished_at, source, target, workers, source_rows, loaded_rows, dropped_rows, rejected_rows,
       output_records, written_records, superseded_records, target_inserted, target_updated, target_deleted,
       target_rows_before, target_rows_after,
       CASE WHEN mine THEN source_total END AS source_total,
       CASE WHEN mine THEN loaded_total END AS loaded_total,
       CASE WHEN mine THEN dropped_total END AS dropped_total,
       CASE WHEN mine THEN rejected_total END AS rejected_total,
       error_code,
       CASE WHEN mine THEN error_message END AS error_message,
       CASE WHEN mine THEN definition END AS definition
FROM lookup_etl.run_store, LATERAL (SELECT pg_has_role(owner, 'MEMBER')) AS access (mine)
WHERE mine OR pg_has_role('pg_read_all_stats', 'USAGE');
COMMENT ON VIEW lookup_etl.runs IS 'The ledger: one row for each run, accounting for every source row.';

CREATE VIEW lookup_etl.run_lookups WITH (security_barrier) AS
SELECT l.* FROM lookup_etl.run_lookup_store l JOIN lookup_etl.run_store r USING (run_id)
WHERE pg_has_role(r.owner, 'MEMBER') OR pg_has_role('pg_read_all_stats', 'USAGE');
COMMENT ON VIEW lookup_etl.run_lookups IS 'What each lookup of a run did.';

CREATE VIEW lookup_etl.run_partitions WITH (security_barrier) AS
SELECT p.* FROM lookup_etl.run_partition_store p JOIN lookup_etl.run_store r USING (run_id)
WHERE pg_has_role(r.owner, 'MEMBER') OR pg_has_role('pg_read_all_stats', 'USAGE');
COMMENT ON VIEW lookup_etl.run_partitions IS 'How a run spread rows over partitions; lookup is NULL for the source.';

CREATE VIEW lookup_etl.run_samples WITH (security_barrier) AS
SELECT s.* FROM lookup_etl.run_sample_store s JOIN lookup_etl.run_store r USING (run_id)
WHERE pg_has_role(r.owner, 'MEMBER');
COMMENT ON VIEW lookup_etl.run_samples IS 'Examples of the rows that a run missed, dropped or failed on.';

CREATE FUNCTION lookup_etl.entry_json(run_id bigint) RETURNS json
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'lookup_etl_entry_json';
COMMENT ON FUNCTION lookup_etl.entry_json IS 'Internal: a run''s entry as the command shows it.';

CREATE VIEW lookup_etl.batches WITH (security_barrier) AS
SELECT owner, job, batch, run_id FROM lookup_etl.batch_store
WHERE run_id IS NOT NULL AND pg_has_role(owner, 'MEMBER');
COMMENT ON VIEW lookup_etl.batches IS 'The batches that have loaded, and so will not load again.';

CREATE FUNCTION lookup_etl.running_jobs(
    OUT pid integer, OUT run_id bigint, OUT job text, OUT phase text, OUT rows_done bigint, OUT rows_expected bigint)
RETURNS SETOF record LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_running_jobs';
COMMENT ON FUNCTION lookup_etl.running_jobs IS 'Internal: the rows of lookup_etl.progress.';

CREATE VIEW lookup_etl.progress AS SELECT * FROM lookup_etl.running_jobs();
COMMENT ON VIEW lookup_etl.progress IS 'How far each run that is going on has got.';

GRANT SELECT ON lookup_etl.runs, lookup_etl.run_lookups, lookup_etl.run_partitions, lookup_etl.run_samples,
    lookup_etl.batches, lookup_etl.progress TO PUBLIC;

CREATE FUNCTION lookup_etl.forget_batch(job text, batch text) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_forget_batch';
COMMENT ON FUNCTION lookup_etl.forget_batch IS 'Lets a batch load again. Returns whether it had been loaded.';

CREATE FUNCTION lookup_etl.purge(older_than interval) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'lookup_etl_purge';
COMMENT ON FUNCTION lookup_etl.purge IS 'Removes old runs from the ledger, keeping loaded batches. Returns how many.';
