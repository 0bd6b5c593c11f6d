// Running SQL, as the current user.
#pragma once

#include "pg/cluster/exact_constants.h"
#include "pg/support/nodes.h"

namespace etl {

// A query with the values of its parameters and the tuplestores that it reads by name.
struct Statement {
    const char* sql = nullptr;
    Vec<ParamExternData> parameters = {};
    QueryEnvironment* stores = nullptr;
    EphemeralNamedRelation last_store = nullptr;

    Statement& bind(Oid type, Datum value, bool null = false);
    Statement& bind_text(const char* text);
    Statement& bind_store(const char* name, Tuplestorestate* store, TupleDesc columns);

    [[nodiscard]] ParamListInfo bound_values() const;
    // Parsed and rewritten. Rules may turn one statement into none or several.
    [[nodiscard]] List* rewrite() const;
    [[nodiscard]] PlannedStmt* plan(int options = 0) const;
};

template <typename Body>
auto with_snapshot(Body body, Snapshot snapshot = GetTransactionSnapshot()) {
    PushActiveSnapshot(snapshot);
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        PopActiveSnapshot();
    } else {
        auto result = body();
        PopActiveSnapshot();
        return result;
    }
}

// Runs a query under the active snapshot, and hands out its rows one at a time.
class Cursor {
  public:
    explicit Cursor(const Statement& statement, PlannedStmt* plan = nullptr, int flags = 0);

    // Null at the end. The slot holds the row until the next call.
    TupleTableSlot* next();
    void close();
    // Reads the rest, and closes.
    Tuplestorestate* into_store(int memory_kb, TupleDesc* stored_columns);

    [[nodiscard]] TupleDesc columns() const { return query_->tupDesc; }
    [[nodiscard]] PlanState* top() const { return query_->planstate; }

  private:
    ExactConstants constants_;
    QueryDesc* query_;
};

// The first column of the first row, under the active snapshot; null if there is no row.
NullableDatum query_value(const Statement& statement);

// Runs a query, or a write with RETURNING, to its end under the active snapshot.
Tuplestorestate* query_into_store(const Statement& statement, int memory_kb, TupleDesc* columns);

// Likewise, and then visits the first column of each row, which is not NULL.
template <typename Visit>
void each_value(const Statement& statement, Visit visit) {
    TupleDesc columns = nullptr;
    Tuplestorestate* store = query_into_store(statement, work_mem, &columns);
    TupleTableSlot* row = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);
    for (bool null = false; tuplestore_gettupleslot(store, true, false, row);) {
        visit(slot_getattr(row, 1, &null));
    }
    tuplestore_end(store);
}

struct WriteOptions {
    DestReceiver* returned = None_Receiver;
    bool fire_triggers = true;  // otherwise AFTER triggers join those of the caller's statement
};

// Runs INSERT, UPDATE or DELETE as the next command of the transaction. Returns the rows that it touched.
uint64 execute_write(const Statement& statement, const WriteOptions& options = {});

void execute_utility(const char* sql);

// Raises what running the statement would about privileges, and runs nothing.
void check_statement(const Statement& statement);

// SQL for an expression over a range table, valid under the current search_path.
const char* deparse(void* expression, List* range_table);

// A range table entry that exists only to give names to deparse().
RangeTblEntry* named_columns(const char* name, List* column_names);

}  // namespace etl
