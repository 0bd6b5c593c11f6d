// Offers the planner a custom scan for each call of lookup() or output() in a FROM clause.
//
// The functions' support function is called while the query is being simplified. That loads the library, and with it
// the hook, in time for the paths, so nothing has to be preloaded.

#include "pg/cluster/catalog.h"
#include "pg/query/demand.h"
#include "pg/query/estimate.h"
#include "pg/query/explain.h"
#include "pg/query/kept_plan.h"
#include "pg/query/scan.h"
#include "pg/support/relations.h"
#include "pg/support/settings.h"

namespace etl {
namespace {

set_rel_pathlist_hook_type next_hook = nullptr;

// The call, if its arguments tell what it will do. A batch only has to be known to improve the estimates.
std::optional<Call> known_call(PlannerInfo* root, const FuncExpr& function, QueryFunction kind) {
    Call call{kind, function.args, {}};
    const std::span<NullableDatum> values = make_array<NullableDatum>(list_length(function.args));
    for (int i = call.first_value(); i < list_length(function.args); i++) {
        const bool is_batch = kind == QueryFunction::kOutput && i == 2;
        const auto* value =
            as<Const>(is_batch ? estimate_expression_value(root, nth(function.args, i)) : nth(function.args, i));
        if (IsA(value, Const)) {
            values[i] = {value->constvalue, value->constisnull};
        } else if (is_batch) {
            call.batch_known = false;
        } else {
            return std::nullopt;
        }
    }
    call.values = values;
    return call;
}

// Inside a function, the active snapshot can be from before a job that the statement will see was defined.
Snapshot planning_snapshot() { return IsInParallelMode() ? GetActiveSnapshot() : GetTransactionSnapshot(); }

// The plan's shape and safety rest on the job, its tables and functions, and what the current role may do with them.
void record_dependencies(PlannerInfo* root, JobPlan& plan) {
    PlannerGlobal& global = *root->glob;
    global.dependsOnRole = true;
    global.relationOids =
        lappend_oid(list_concat(global.relationOids, plan.tree.relations), extension_relation("job_store"));
    any_function(plan.tree.all_trees(), [&](Oid function) {
        record_plan_function_dependency(root, function);
        return false;
    });
}

// The planner has already judged the query by the function's own label, which cannot speak for the fragments.
void guard_parallel_mode(PlannerInfo* root, const FuncExpr& function) {
    const std::optional<Call> call = known_call(root, function, query_function(function.funcid));
    const auto plan_whole = [&] { return plan_call(*call, whole_result(*call), nullptr).plan; };
    JobPlan* plan = call ? with_snapshot(plan_whole, planning_snapshot()) : nullptr;
    if (plan != nullptr) {
        record_dependencies(root, *plan);
    }
    if (plan == nullptr || plan->hazard == PROPARALLEL_UNSAFE) {
        root->glob->parallelModeOK = false;
        root->glob->parallelModeNeeded = false;
    }
}

// A cached plan locks the relations of its range table before the snapshot is taken. Locked only by the scan, a table
// that was being truncated and filled again would seem empty.
void add_to_range_table(PlannerInfo* root, List* relations) {
    for (const Oid relation : each<Oid>(relations)) {
        if (is_citus_table(relation)) {  // Citus refuses a plan that names a table of its own which it has not planned
            continue;
        }
        RangeTblEntry* entry = makeNode(RangeTblEntry);
        entry->rtekind = RTE_RELATION;
        entry->relid = relation;
        entry->relkind = get_rel_relkind(relation);
        entry->rellockmode = AccessShareLock;
        entry->eref = makeAlias(get_rel_name(relation), NIL);
        root->parse->rtable = lappend(root->parse->rtable, entry);
    }
}

Plan* make_scan(PlannerInfo* root, RelOptInfo* /*relation*/, CustomPath* path, List* targets, List* conditions,
                List* /*children*/) {
    add_to_range_table(root, nth<List>(path->custom_private, 3));
    CustomScan* scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = targets;
    scan->scan.plan.qual = extract_actual_clauses(conditions, false);
    scan->flags = path->flags;
    scan->custom_private = nth<List>(path->custom_private, 0);
    scan->custom_exprs = nth<List>(path->custom_private, 1);
    scan->custom_scan_tlist = add_to_flat_tlist(NIL, nth<List>(path->custom_private, 2));
    scan->methods = &kScanMethods;
    return &scan->scan.plan;
}

const CustomPathMethods kPathMethods = {kScanName, make_scan, nullptr};

Path* make_path(RelOptInfo* relation, List* notes, const Estimate& estimate, int workers) {
    const double processes =
        workers + (workers == 0 || parallel_leader_participation ? std::max(1 - 0.3 * workers, 0.0) : 0);
    CustomPath* path = makeNode(CustomPath);
    path->path.pathtype = T_CustomScan;
    path->path.parent = relation;
    path->path.pathtarget = relation->reltarget;
    path->path.parallel_aware = path->path.parallel_safe = workers > 0;
    path->path.parallel_workers = workers;
    path->path.rows = clamp_row_est(relation->rows / processes);
    path->path.startup_cost = estimate.build / processes;
    path->path.total_cost = path->path.startup_cost + estimate.reading +
                            (estimate.probing + estimate.rows * relation->baserestrictcost.per_tuple) / processes;
    path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    path->custom_private = notes;
    path->methods = &kPathMethods;
    return &path->path;
}

int workers_for(PlannerInfo* root, RelOptInfo* relation, const FuncExpr& function, const QueryPlan& query,
                const Estimate& estimate) {
    const bool possible =
        root->glob->parallelModeOK && relation->reloptkind == RELOPT_BASEREL && query.is_parallel() &&
        is_parallel_safe(root, as(list_of(function.args, relation->baserestrictinfo, relation->reltarget->exprs)));
    const int asked = query.plan->job->workers;
    if (!possible) {
        return 0;
    }
    const int wanted = compute_parallel_worker(relation, estimate.pages, -1, max_parallel_workers_per_gather);
    // Every process maps the indexes for itself, so more of them than there are cores only adds work.
    const int by_size =
        wanted > 1 ? std::max(within_cores(wanted, static_cast<int>(parallel_leader_participation)), 1) : wanted;
    return std::min(asked != kWorkersBySize ? asked : by_size, max_parallel_workers);
}

double rows_after_conditions(PlannerInfo* root, RelOptInfo* relation, const QueryPlan& query,
                             const Estimate& estimate) {
    List* conditions = extract_actual_clauses(relation->baserestrictinfo, false);
    List* others = NIL;
    for (const int place : each<int>(query.other_conditions)) {
        others = lappend(others, nth(conditions, place));
    }
    relation->tuples = clamp_row_est(estimate.rows);
    return clamp_row_est(estimate.rows * clauselist_selectivity(root, others, 0, JOIN_INNER, nullptr));
}

void require_readable(const InputPlan& input, void* conditions) {
    const ColumnSet columns = ColumnSet(as(conditions)).add_all(input.columns);
    const auto readable = [&](const ColumnUse& use) { return may_use_column(input.table, use.id.number, ACL_SELECT); };
    const bool any_readable =
        pg_class_aclcheck(input.table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
        pg_attribute_aclcheck_all(input.table, GetUserId(), ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
    if (!any_readable || !std::ranges::all_of(columns, readable)) {
        aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(input.table)), get_rel_name(input.table));
    }
}

// Reading checks this too, but EXPLAIN does not read, and its estimates tell what a table holds.
void require_readable(const JobPlan& plan) {
    require_readable(plan.source, plan.tree.filter);
    for (const LookupPlan& lookup : plan.lookups) {
        require_readable(lookup.input, lookup.match.reference_terms);
    }
}

// Not just estimated.
bool has_constant_values(const Call& call) {
    return !any_node(list_copy_tail(call.arguments, call.first_value()),
                     [](Node* node) { return !IsA(node, List) && !IsA(node, Const); });
}

// What the paths of a call are made from. Of a call that is not known, it has only the notes.
struct Offer {
    List* notes;
    List* relations = NIL;
    Estimate cost = {};
    int workers = 0;
};

Offer plan_offer(PlannerInfo* root, RelOptInfo* relation, const FuncExpr& function, const Call& call, ScanNotes notes) {
    const QueryPlan query = plan_call(call, notes.demand, root->glob->boundParams);
    require_readable(*query.plan);
    record_dependencies(root, *query.plan);
    notes.description = describe_plan(*query.plan);
    Offer offer{notes.pack(), relations_read(query.plan->tree), estimate(query)};
    relation->rows = rows_after_conditions(root, relation, query, offer.cost);
    offer.workers = workers_for(root, relation, function, query, offer.cost);
    if (query.is_timeless && has_constant_values(call)) {
        KeptPlan::keep(offer.notes, query, offer.relations);
    }
    return offer;
}

void offer_scan(PlannerInfo* root, RelOptInfo* relation, const FuncExpr& function, QueryFunction kind) {
    List* columns = NIL;
    const ScanNotes notes{kind, find_demand(root, relation, kind, &columns), NIL};
    // Rechecking a concurrently updated row is done with whole rows, by a function scan.
    if (root->rowMarks != NIL || (kind == QueryFunction::kLookup && list_member_int(notes.demand.columns, 0))) {
        return;
    }
    const std::optional<Call> call = known_call(root, function, kind);
    const auto plan = [&] { return plan_offer(root, relation, function, *call, notes); };
    const Offer offer = call ? with_snapshot(plan, planning_snapshot()) : Offer{notes.pack()};
    List* contents = list_of(offer.notes, function.args, columns, offer.relations);
    relation->pathlist = NIL;
    add_path(relation, make_path(relation, contents, offer.cost, 0));
    if (offer.workers > 0) {
        relation->consider_parallel = true;
        add_partial_path(relation, make_path(relation, contents, offer.cost, offer.workers));
    }
}

// A call whose arguments come from another relation's rows stays a function scan.
void add_paths(PlannerInfo* root, RelOptInfo* relation, Index index, RangeTblEntry* entry) {
    if (entry->rtekind == RTE_FUNCTION && list_length(entry->functions) == 1 && !entry->funcordinality &&
        relation->lateral_relids == nullptr && !IS_DUMMY_REL(relation)) {
        const auto* function = as<FuncExpr>(nth<RangeTblFunction>(entry->functions, 0)->funcexpr);
        const QueryFunction kind = IsA(function, FuncExpr) ? query_function(function->funcid) : QueryFunction::kNone;
        if (kind != QueryFunction::kNone && compat_may_execute(function->funcid)) {
            offer_scan(root, relation, *function, kind);
        }
    }
    if (next_hook != nullptr) {
        next_hook(root, relation, index, entry);
    }
}

}  // namespace
}  // namespace etl

Datum etl_plan_support(FunctionCallInfo fcinfo) {
    auto* request = etl::as<SupportRequestSimplify>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestSimplify) && request->root != nullptr && request->root->glob->parallelModeOK) {
        etl::guard_parallel_mode(request->root, *request->fcall);
    }
    PG_RETURN_POINTER(nullptr);
}

void etl_register_scan() {
    RegisterCustomScanMethods(&etl::kScanMethods);
    etl::next_hook = std::exchange(set_rel_pathlist_hook, etl::add_paths);
}
