// Keeps the plan that the planner made of a call, for the scan that is executed straight afterwards.
//
// Planning takes much of a small query's time. The plan is used only where making it again as the executor starts would
// give the same: once, by the very node that it was made for and not a cached copy, as the same role, and under an
// equal snapshot.
#pragma once

#include "pg/query/call.h"

namespace etl {

class KeptPlan {
  public:
    // Call it under the snapshot that the plan was made under. `notes` is the node's custom_private. Only one is kept.
    static void keep(const List* notes, const QueryPlan& query, List* relations);
    // Null unless it serves. As any scan does, it then holds its relations open, so that the statement's own functions
    // cannot truncate, rewrite or drop them.
    static KeptPlan* claim(const List* notes, const SnapshotData& snapshot);
    void close();

    // Only the first call has it.
    std::optional<QueryPlan> take() { return std::exchange(query_, std::nullopt); }

    KeptPlan(const List* notes, const QueryPlan& query, List* relations);

  private:
    const List* notes_;
    std::optional<QueryPlan> query_;
    List* relations_;
    Oid role_ = GetUserId();
    Vec<uint32> horizon_;
    Vec<Relation> open_;
    MemoryContextCallback on_free_;
};

}  // namespace etl
