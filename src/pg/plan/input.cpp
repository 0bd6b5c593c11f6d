#include "pg/plan/input.h"

#include "pg/cluster/catalog.h"
#include "pg/support/relations.h"

namespace etl {
namespace {

// Where a privilege is missing, the query raises the usual error.
bool may_read_directly(Oid table, const ColumnSet& columns) {
    if (columns.empty()) {
        return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
    }
    return std::ranges::all_of(columns, [&](const ColumnUse& column) {
        return column.id.number > 0 && may_use_column(table, column.id.number, ACL_SELECT);
    });
}

void add_heap(InputPlan& input, Oid heap) {
    if (!RELKIND_HAS_STORAGE(get_rel_relkind(heap))) {
        return;
    }
    Relation relation = table_open(heap, NoLock);
    const BlockNumber blocks = RelationGetNumberOfBlocks(relation);
    BlockNumber assumed_blocks = 0;
    double rows = 0;
    double all_visible = 0;
    estimate_rel_size(relation, nullptr, &assumed_blocks, &rows, &all_visible);
    input.heaps = lappend_oid(input.heaps, heap);
    input.blocks = lappend_oid(input.blocks, blocks);
    input.rows += assumed_blocks > 0 ? rows * blocks / assumed_blocks : 0;
    input.shareable = input.shareable && !RelationUsesLocalBuffers(relation);
    table_close(relation, NoLock);
}

void add_heaps(InputPlan& input, List* heaps) {
    input.direct = true;
    input.shareable = true;
    for (const Oid heap : each<Oid>(heaps)) {
        add_heap(input, heap);
    }
}

// The planner opens only the partitions that it could not prune.
List* unpruned(List* heaps, const PlannedStmt& plan) {
    List* kept = NIL;
    for (const RangeTblEntry* entry : each<RangeTblEntry>(plan.rtable)) {
        if (entry->rtekind == RTE_RELATION && list_member_oid(heaps, entry->relid)) {
            kept = list_append_unique_oid(kept, entry->relid);
        }
    }
    return kept;
}

void consult_planner(InputPlan& input, bool plain, List* heaps) {
    input.query_plan = input.query.plan();
    const ::Plan& top = *input.query_plan->planTree;
    if (plain) {
        add_heaps(input, unpruned(heaps, *input.query_plan));
        // Cheaper than touching every page: the planner has found an index for the filter.
        input.direct = top.total_cost >= static_cast<double>(input.total_blocks()) * seq_page_cost;
    }
    input.rows = top.plan_rows;
}

}  // namespace

uint64 InputPlan::total_blocks() const {
    uint64 total = 0;
    for (const BlockNumber length : each<Oid>(blocks)) {
        total += length;
    }
    return total;
}

void InputPlan::read_directly(const ColumnSet& always, const ColumnSet& sometimes) {
    columns = ColumnSet(filter).add_all(always);
    occasional = sometimes.where([&](ColumnId id) { return columns.find(id) < 0; });
}

void InputPlan::divide() {
    if ((divided_plan = divide_query(query)) == nullptr) {
        return;
    }
    heaps = divided_tables(*divided_plan);
    blocks = NIL;
    for (const Oid table : each<Oid>(heaps)) {
        blocks =
            lappend_oid(blocks, with_relation(table, [](Relation open) { return RelationGetNumberOfBlocks(open); }));
    }
    shareable = true;
    hazard = PROPARALLEL_SAFE;
}

Cursor* InputPlan::open_query() const {
    return divided_scans != nullptr ? divided_scans->open(query, divided_plan) : make<Cursor>(query, query_plan);
}

void InputPlan::run_to_end(int memory_kb) {
    store = divided_scans != nullptr ? open_query()->into_store(memory_kb, &stored_columns)
                                     : query_into_store(query, memory_kb, &stored_columns);
    rows = static_cast<double>(tuplestore_tuple_count(store));
}

InputPlan plan_input(const JobTree& tree, int relation, const ColumnSet& columns, const ColumnSet& occasional,
                     Node* filter) {
    InputPlan input;
    input.table = tree.table(relation);
    const ColumnSet all = ColumnSet().add_all(columns).add_all(occasional);
    List* heaps = NIL;
    const bool plain = is_plain_heap(input.table, AccessShareLock, &heaps) && !has_subquery(filter) &&
                       may_read_directly(input.table, ColumnSet(filter).add_all(all));
    if (plain && filter == nullptr) {
        add_heaps(input, heaps);
    } else {
        input.query.sql = select_from(tree, relation, all, filter);
        consult_planner(input, plain, heaps);
    }
    if (input.direct) {
        input.filter = filter;
        input.read_directly(columns, occasional);
    } else {
        input.columns = all;
        input.shareable = false;
        List* queries = input.query.rewrite();
        input.hazard = OidIsValid(citus_table_in(queries)) ? PROPARALLEL_UNSAFE : parallel_hazard(queries);
    }
    return input;
}

}  // namespace etl
