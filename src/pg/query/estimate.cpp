#include "pg/query/estimate.h"

#include "pg/plan/statistics.h"

namespace etl {
namespace {

// What a row costs in a batch, beside what the executor's own nodes are charged for one.
constexpr double kBatchedShare = 0.3;
// The work in a page whose rows a narrowed broadcast passes over, beside that in one whose rows are used.
constexpr double kPassedOverShare = 0.25;

double matches_per_record(const LookupPlan& lookup) {
    const double matches = rows_per_key(lookup);
    if (lookup.match.bounds.size() == core::kMaxBounds) {  // intervals seldom overlap
        return 1;
    }
    return std::max(lookup.match.bounds.empty() && lookup.match.residual == NIL ? matches : matches * DEFAULT_INEQ_SEL,
                    1.0);
}

// Records out for each record in. Most records are expected to find their match.
double growth(const LookupPlan& lookup) {
    const core::Policy& policy = lookup.spec->policy;
    if (!policy.keeps_matches()) {
        return 0.5;
    }
    return policy.fans_out() ? matches_per_record(lookup) : 1;
}

Cost cost_of_reading(const InputPlan& input) {
    return input.direct ? static_cast<double>(input.total_blocks()) * seq_page_cost
                        : input.query_plan->planTree->total_cost;
}

double rows_meeting_conditions(const QueryPlan& query) {
    const JobTree& tree = query.plan->tree;
    if (query.source_conditions == NIL || query.conditions_applied) {
        return query.plan->source.rows;
    }
    List* all = list_union(make_ands_implicit(as<Expr>(tree.filter)), query.source_conditions);
    return Statement{select_from(tree, kSource, {}, conjunction(all))}.plan()->planTree->plan_rows;
}

}  // namespace

Estimate estimate(const QueryPlan& query) {
    const JobPlan& plan = *query.plan;
    Estimate result{.rows = rows_meeting_conditions(query), .pages = static_cast<double>(plan.source.total_blocks())};
    if (plan.source.divided_plan != nullptr) {  // workers then share this cost, as they do that of probing
        result.probing = cost_of_reading(plan.source);
    } else {
        result.reading = cost_of_reading(plan.source);
    }
    double records = plan.source.rows;
    for (const LookupPlan& lookup : plan.lookups) {
        if (lookup.strategy == Strategy::kSparse) {
            result.reading += records * random_page_cost;
        } else {
            result.build += cost_of_reading(lookup.input) + lookup.input.rows * cpu_tuple_cost * kBatchedShare;
            result.pages += static_cast<double>(lookup.input.total_blocks()) *
                            (lookup.most_probes_to_narrow > 0 ? kPassedOverShare : 1);
        }
        result.probing += records * cpu_operator_cost * (lookup.match.is_indexed() ? kBatchedShare : lookup.input.rows);
        records *= growth(lookup);
        result.rows *= growth(lookup);
    }
    result.probing += records * cpu_tuple_cost * kBatchedShare;
    return result;
}

}  // namespace etl
