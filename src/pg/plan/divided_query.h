// A query that each process runs for a share of its rows, as under a Gather, but keeping them for itself.
//
// PostgreSQL's planner makes the partial plan. It is taken only if all that its processes share is the progress of
// sequential scans, so none of them ever waits for another.
#pragma once

#include "pg/support/sql.h"

namespace etl {

// Null if the planner finds no such plan or a better one, or if the query is volatile.
PlannedStmt* divide_query(const Statement& query);

// The tables that the plan's processes divide, once for each scan.
List* divided_tables(const PlannedStmt& plan);

// How far those scans have got, in memory that the processes share.
class DividedScans {
  public:
    // Under the snapshot that they will read with.
    static std::size_t size_for(const PlannedStmt& plan);
    static void create_at(char* memory, const PlannedStmt& plan);

    // Gives this process's share of the rows.
    Cursor* open(const Statement& query, PlannedStmt* plan);

  private:
    ParallelTableScanDesc scan(int number) {
        return as<ParallelTableScanDescData>(as<char>(this + 1) + number * stride_);
    }

    std::size_t stride_;
};

}  // namespace etl
