#include "pg/plan/reference_plan.h"

#include "pg/plan/purity.h"
#include "pg/plan/sparse_query.h"
#include "pg/plan/statistics.h"
#include "pg/plan/strategy.h"
#include "pg/support/relations.h"

namespace etl {
namespace {

// Costs, in the time that it takes to put a row with a key into a broadcast index.
constexpr double kBuildingWithBounds = 3;
constexpr double kPassingOverWord = 0.2;
constexpr double kPassingOverBytes = 0.4;
constexpr double kSearchingIndex = 35;
constexpr double kFetchingRow = 3;
// Below this many rows, building takes less time than preparing any other way.
constexpr double kFewestRowsToAvoid = 3000;
// A broadcast is narrowed if that should leave no more than this share of the reference.
constexpr double kWorthNarrowingTo = 0.25;

double rows_reached(const JobPlan& plan, const LookupPlan& lookup) {
    return plan.source.rows * (lookup.match.keys.empty() ? 1 : rows_per_key(lookup));
}

// Narrowing evaluates the keys of every source row, with no lookup's results, and catches only data exceptions. So any
// other error must be one that the real pass would raise too.
bool may_narrow(const JobPlan& plan, const LookupPlan& lookup) {
    List* keys = lookup.match.expressions(kProbe);
    const bool every_row_is_looked_up = lookup.number == 0 && lookup.tree->only_if == nullptr;
    return plan.purpose != Purpose::kInspect && (plan.source.direct || plan.source.store != nullptr) &&
           ColumnSet(keys).lookups() == 0 && !needs_subtransaction(lappend(list_copy(keys), plan.source.filter)) &&
           (every_row_is_looked_up || cannot_raise(keys));
}

bool narrows(const JobPlan& plan, const LookupPlan& lookup) {
    const MatchParts& match = lookup.match;
    const bool selective =
        !match.keys.empty() || (match.has_integer_bounds() && match.bounds.size() == core::kMaxBounds);
    return selective &&
           lookup.input.rows > std::max(kFewestRowsToAvoid, rows_reached(plan, lookup) / kWorthNarrowingTo) &&
           may_narrow(plan, lookup);
}

double building_cost(const LookupPlan& lookup, double rows) {
    return rows * (lookup.match.bounds.empty() ? 1 : kBuildingWithBounds);
}

double broadcast_cost(const JobPlan& plan, const LookupPlan& lookup) {
    if (!narrows(plan, lookup)) {
        return building_cost(lookup, lookup.input.rows);
    }
    const double passing_over = lookup.match.key_kind() == core::KeyKind::kWord ? kPassingOverWord : kPassingOverBytes;
    return lookup.input.rows * passing_over + building_cost(lookup, rows_reached(plan, lookup));
}

double sparse_cost(const JobPlan& plan, const LookupPlan& lookup) {
    const BtreeAccess& btree = lookup.sparse_btree;
    double rows = btree ? rows_per_key(lookup, btree.keys.span()) : rows_per_key(lookup);
    rows /= btree.operators.size() > btree.keys.size() ? 2 : 1;
    rows = btree.need == core::Need::kEvery ? rows : std::min(rows, 2.0);
    return cost_of_fetching(plan.source.rows, plan.source.rows * rows);
}

// Only a search of a btree checks bounds by their ordinals, so for all else they go to the residual.
LookupPlan as_sparse(LookupPlan lookup) {
    lookup.strategy = Strategy::kSparse;
    if (std::ranges::any_of(lookup.match.bounds, &Bound::is_compared)) {
        lay_out_match(lookup, false);
    }
    if ((lookup.sparse_btree = find_btree_access(lookup.input, lookup.match, lookup.need))) {
        lookup.input.read_directly(lookup.reference_columns(), {});
    } else {
        lay_out_match(lookup, false);
        lookup.input.columns = lookup.reference_columns();
    }
    return lookup;
}

// False if the query would have to read the whole reference for each batch.
bool prepare_query(const JobPlan& plan, LookupPlan& sparse) {
    sparse.sparse_query = sparse_fetch(plan, sparse);
    sparse.sparse_plan = plan_sparse_fetch(sparse);
    return sparse.sparse_plan != nullptr || is_foreign(sparse);
}

bool try_sparse(const JobPlan& plan, LookupPlan& lookup) {
    const bool asked = lookup.spec->strategy == Strategy::kSparse;
    const double to_beat = lookup.spec->strategy == Strategy::kAuto && lookup.input.rows > kFewestRowsToAvoid
                               ? broadcast_cost(plan, lookup)
                               : 0;
    // While the batch is pending the plan is only for estimates, and the keys would take its place as $1.
    if (plan.tree.batch_pending || (!asked && cost_of_fetching(plan.source.rows, 0) >= to_beat)) {
        return false;
    }
    LookupPlan sparse = as_sparse(lookup);
    if (!asked && sparse_cost(plan, sparse) >= to_beat) {
        return false;
    }
    if (!sparse.sparse_btree && (sparse_keys(sparse.match).empty() || (!prepare_query(plan, sparse) && !asked))) {
        return false;
    }
    if (!asked && sparse.sparse_btree) {
        sparse.sparse_budget = building_cost(sparse, sparse.input.rows);
    }
    lookup = sparse;
    return true;
}

int clamped(double number) { return static_cast<int>(std::min<double>(number, INT_MAX)); }

}  // namespace

double cost_of_fetching(double searches, double rows) { return searches * kSearchingIndex + rows * kFetchingRow; }

void plan_reference(const JobPlan& plan, LookupPlan& lookup) {
    check_strategy(plan, lookup);
    lookup.input = plan_input(plan.tree, lookup.relation(), lookup.reference_columns(), {},
                              conjunction(lookup.match.reference_terms));
    if (try_sparse(plan, lookup)) {
        return;
    }
    const Strategy asked = lookup.spec->strategy;
    lookup.strategy = asked == Strategy::kAuto ? Strategy::kBroadcast : asked;
    lookup.expected_kilobytes = clamped(estimate_index_bytes(lookup) / 1024);
    if (lookup.strategy == Strategy::kBroadcast && narrows(plan, lookup)) {  // the estimate may be low
        lookup.most_probes_to_narrow = clamped(plan.source.rows * 2 + core::kBatchSize);
        if (lookup.input.direct) {
            lookup.input.read_directly(ColumnSet(lookup.match.expressions(kReference)), lookup.stored);
        }
    }
    if (asked == Strategy::kNative) {
        lookup.native_partitions = with_relation(
            plan.source.table, [](Relation source) { return partition_ids(*RelationGetPartitionDesc(source, true)); });
    }
}

}  // namespace etl
