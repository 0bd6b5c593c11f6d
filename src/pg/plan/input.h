// How the rows of a source or reference are read: straight from its heaps, or through an ordinary query.
#pragma once

#include "pg/plan/divided_query.h"
#include "pg/plan/select_text.h"

namespace etl {

struct InputPlan {
    Oid table = InvalidOid;
    ColumnSet columns;
    ColumnSet occasional;    // wanted of few rows, such as the rejected; a query has them among `columns`
    Node* filter = nullptr;  // left to the reader; a query applies its own

    bool direct = false;
    List* heaps = NIL;       // OIDs, after partition pruning; of a divided query, those that it divides
    List* blocks = NIL;      // the length of each heap, as an OID list
    bool shareable = false;  // workers can read it
    Statement query;         // gives `columns`, in order
    PlannedStmt* divided_plan = nullptr;

    // Each process has its own.
    DividedScans* divided_scans = nullptr;  // if the divided plan is in use
    Tuplestorestate* store = nullptr;       // the query's rows, once it has been run to its end
    TupleDesc stored_columns = nullptr;     // one more than `columns` if the query gives each row's position

    // The rest is known only in the leader.
    PlannedStmt* query_plan = nullptr;
    char hazard = PROPARALLEL_SAFE;
    double rows = 0;

    [[nodiscard]] uint64 total_blocks() const;
    // Sets the columns of a direct read, to which the filter's are added.
    void read_directly(const ColumnSet& always, const ColumnSet& sometimes);
    // Lets workers read a query too, if it can be divided.
    void divide();
    // These two give this process's share of a divided query.
    [[nodiscard]] Cursor* open_query() const;
    void run_to_end(int memory_kb);
};

InputPlan plan_input(const JobTree& tree, int relation, const ColumnSet& columns, const ColumnSet& occasional,
                     Node* filter);

}  // namespace etl
