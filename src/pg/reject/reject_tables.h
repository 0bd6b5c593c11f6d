// A job's reject tables: making them, checking them, and keeping them in step with the source.
#pragma once

#include "pg/plan/analysis.h"

namespace etl {

struct RejectTable {
    Oid id;
    const char* name;  // qualified and quoted
};

// The distinct tables that the job names. If it can reject they are made or brought up to date; otherwise those that
// do not exist are left out.
Vec<RejectTable> prepare_reject_tables(const JobTree& tree);

// A replay reads only the tables that the job names at the time.
void warn_of_rejects_left_behind(const Job& before, const Job& now);

}  // namespace etl
