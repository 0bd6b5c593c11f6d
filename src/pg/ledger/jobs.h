// The current user's stored jobs.
#pragma once

#include "pg/job/job.h"

namespace etl {

// Raises if there is none.
Job* load_job(const char* name, Snapshot snapshot);
bool has_job(const char* name);
void save_job(const Job& job);
void remove_job(const char* name);

// Marks the job as having run, and fails if the transaction's snapshot is from before its last run or change.
void claim_job(const Job& job);

}  // namespace etl
