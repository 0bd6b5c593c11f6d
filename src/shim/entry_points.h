// What PostgreSQL calls. entry_points.c exports each lookup_etl_NAME, and C++ defines the etl_NAME behind it.
#pragma once

#define LOOKUP_ETL_FUNCTIONS(X) \
    X(qualified_name)           \
    X(reject_table_name)        \
    X(store_job)                \
    X(drop_job)                 \
    X(run)                      \
    X(replay)                   \
    X(attempt_run)              \
    X(begin_import)             \
    X(finish_import)            \
    X(entry_json)               \
    X(run_is_lost)              \
    X(running_jobs)             \
    X(forget_batch)             \
    X(purge)                    \
    X(run_shard)                \
    X(rows_to_write)            \
    X(plan_support)             \
    X(lookup)                   \
    X(validate)                 \
    X(diagnose)                 \
    X(trace)                    \
    X(output)                   \
    X(to_sql)

#define LOOKUP_ETL_DECLARE(name) Datum etl_##name(FunctionCallInfo fcinfo);
LOOKUP_ETL_FUNCTIONS(LOOKUP_ETL_DECLARE)

void etl_define_settings(void);
void etl_register_scan(void);
void etl_work(dsm_segment* segment, shm_toc* contents);
