#include "pg/plan/divided_query.h"

#include "pg/support/relations.h"
#include "pg/support/settings.h"

namespace etl {
namespace {

// No row is sent anywhere, and whether workers are worth starting is for the job to say.
constexpr std::array<std::pair<const char*, const char*>, 7> kPlannerSettings = {{
    {"parallel_setup_cost", "0"},
    {"parallel_tuple_cost", "0"},
    {"min_parallel_table_scan_size", "0"},
    {"max_parallel_workers_per_gather", "2"},
    {"parallel_leader_participation", "on"},
    {"enable_parallel_hash", "off"},
    {"enable_parallel_append", "off"},
}};

// Follows the partial side of each node. The other sides are whole in every process.
bool find_divided_scans(::Plan* node, List** scans) {
    if (node == nullptr || node->parallel_aware != IsA(node, SeqScan)) {
        return false;
    }
    switch (nodeTag(node)) {
        case T_SeqScan:
            *scans = lappend(*scans, node);
            return true;
        case T_NestLoop:
        case T_HashJoin:
        case T_MergeJoin:
        case T_Sort:
        case T_Result:
        case T_ProjectSet:
            return find_divided_scans(outerPlan(node), scans);
        case T_SubqueryScan:
            return find_divided_scans(as<SubqueryScan>(node)->subplan, scans);
        case T_Append:
            for (::Plan* part : each<::Plan>(as<Append>(node)->appendplans)) {
                if (!find_divided_scans(part, scans)) {
                    return false;
                }
            }
            return true;
        default:
            return false;
    }
}

List* divided_scans(::Plan* top) {
    List* scans = NIL;
    return find_divided_scans(top, &scans) ? scans : NIL;
}

bool only_gathers(const ::Plan& node) {
    if (!IsA(&node, Gather) || node.initPlan != NIL || node.qual != NIL ||
        list_length(node.targetlist) != list_length(outerPlan(&node)->targetlist)) {
        return false;
    }
    for (const TargetEntry* column : each<TargetEntry>(node.targetlist)) {
        const Expr* given = nth<TargetEntry>(outerPlan(&node)->targetlist, column->resno - 1)->expr;
        const bool passed_on = IsA(column->expr, Var) ? as<Var>(column->expr)->varattno == column->resno
                                                      : IsA(given, Const) && equal(given, column->expr);
        if (column->resjunk || !passed_on) {
            return false;
        }
    }
    return true;
}

bool has_only_safe_subplans(const PlannedStmt& plan) {
    for (const ::Plan* subplan : each<::Plan>(plan.subplans)) {
        if (subplan != nullptr && !subplan->parallel_safe) {
            return false;
        }
    }
    return true;
}

// Each process would have its own version of the other side of a join.
bool depends_on_chance(List* queries) {
    return contain_volatile_functions(as(queries)) ||
           any_node(queries, [](Node* node) { return IsA(node, TableSampleClause); });
}

std::size_t largest_scan(List* tables) {
    std::size_t largest = 0;
    for (const Oid table : each<Oid>(tables)) {
        const auto size_of = [](Relation open) { return table_parallelscan_estimate(open, GetActiveSnapshot()); };
        largest = std::max<std::size_t>(largest, MAXALIGN(with_relation(table, size_of)));
    }
    return largest;
}

template <typename Visit>
bool each_node(PlanState* node, void* visit) {
    (*static_cast<Visit*>(visit))(node);
    return planstate_tree_walker(node, COMPAT_WALKER(&each_node<Visit>), visit);
}

}  // namespace

PlannedStmt* divide_query(const Statement& query) {
    if (depends_on_chance(query.rewrite())) {
        return nullptr;
    }
    const int level = NewGUCNestLevel();
    for (const auto& [name, value] : kPlannerSettings) {
        override_setting(name, value);
    }
    PlannedStmt* plan = query.plan(CURSOR_OPT_PARALLEL_OK);
    AtEOXact_GUC(true, level);
    if (!only_gathers(*plan->planTree) || !has_only_safe_subplans(*plan)) {
        return nullptr;
    }
    plan->planTree = outerPlan(plan->planTree);
    plan->parallelModeNeeded = false;
    return divided_scans(plan->planTree) != NIL ? plan : nullptr;
}

List* divided_tables(const PlannedStmt& plan) {
    List* tables = NIL;
    for (const Scan* scan : each<Scan>(divided_scans(plan.planTree))) {
        tables = lappend_oid(tables, rt_fetch(scan->scanrelid, plan.rtable)->relid);
    }
    return tables;
}

std::size_t DividedScans::size_for(const PlannedStmt& plan) {
    List* tables = divided_tables(plan);
    return sizeof(DividedScans) + largest_scan(tables) * list_length(tables);
}

void DividedScans::create_at(char* memory, const PlannedStmt& plan) {
    List* tables = divided_tables(plan);
    DividedScans& scans = *make_at<DividedScans>(memory);
    scans.stride_ = largest_scan(tables);
    for (int number = 0; const Oid table : each<Oid>(tables)) {
        Relation open = table_open(table, NoLock);
        table_parallelscan_initialize(open, scans.scan(number++), GetActiveSnapshot());
        table_close(open, NoLock);
    }
}

// A scan of a partition that the executor has pruned has no state.
Cursor* DividedScans::open(const Statement& query, PlannedStmt* plan) {
    Cursor* cursor = make<Cursor>(query, plan);
    List* scans = divided_scans(plan->planTree);
    auto join_scan = [&](PlanState* node) {
        for (int number = 0; node->plan->parallel_aware && number < list_length(scans); number++) {
            if (nth<::Plan>(scans, number) == node->plan) {
                auto& state = *as<ScanState>(node);
                state.ss_currentScanDesc = table_beginscan_parallel(state.ss_currentRelation, scan(number));
            }
        }
    };
    in_context(cursor->top()->state->es_query_cxt, [&] { each_node<decltype(join_scan)>(cursor->top(), &join_scan); });
    return cursor;
}

}  // namespace etl
