// Keeps the plan that the planner made of a call, for the scan that is executed straight afterwards.
//
// Planning takes much of a small query's time. The plan is used only where making it again would give the same: once,
// by the very node that it was made for and not a cached copy, as the same role, and under an equal snapshot.
#pragma once

#include "pg/query/call.h"

namespace etl {

// Call it under the snapshot that the plan was made under. `notes` is the node's custom_private. Only one is kept.
void keep_plan(const List* notes, const QueryPlan& query);

// Nothing unless it serves under the active snapshot.
std::optional<QueryPlan> take_kept_plan(const List* notes);

}  // namespace etl
