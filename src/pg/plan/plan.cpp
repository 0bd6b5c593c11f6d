#include "pg/plan/plan.h"

#include "pg/plan/purity.h"
#include "pg/plan/reference_plan.h"
#include "pg/plan/strategy.h"
#include "pg/support/relations.h"
#include "pg/support/settings.h"

namespace etl {
namespace {

// In the planner's units: a scan of some 50,000 rows.
constexpr double kLeastCostToDivide = 1000;

List* expressions_of(const LookupTree& lookup) {
    return list_of(lookup.only_if, lookup.match, lookup.order.expressions);
}

core::Need need_of(const LookupPlan& lookup) {
    const core::Policy& policy = lookup.spec->policy;
    if (policy.fans_out()) {
        return core::Need::kEvery;
    }
    if (!policy.picks_first() || lookup.compared.empty()) {
        return core::Need::kTwo;
    }
    return lookup.match.ranked ? core::Need::kTop : core::Need::kEvery;
}

// Works backwards, since what a lookup must provide depends on everything after it.
void lay_out_columns(JobPlan& plan) {
    ColumnSet later(plan.results);
    ColumnSet later_in_job(list_of(plan.tree.outputs, plan.tree.order.expressions));
    for (int i = plan.lookups.count() - 1; i >= 0; i--) {
        LookupPlan& lookup = plan.lookups[i];
        const int relation = lookup.relation();
        const ColumnSet own(expressions_of(*lookup.tree));
        lookup.shown = ColumnSet(lookup.tree->match).before(relation);
        lookup.taken = later.of(relation);
        lookup.compared = lookup.spec->policy.picks_first() ? later_in_job.of(relation) : ColumnSet();
        lookup.carried = later.before(relation);
        lookup.flag_used = later.find({relation, kFlag}) >= 0;
        lookup.depends_on = own.before(relation).lookups();
        later.add_all(own);
        later_in_job.add_all(own);
    }
}

ColumnSet source_columns(const JobPlan& plan) {
    ColumnSet columns(list_of(plan.results, plan.tree.row_id, plan.tree.total));
    for (const LookupTree& lookup : plan.tree.lookups) {
        columns.add_from(expressions_of(lookup));
    }
    return columns.of(kSource);
}

// Rows that tie in a run's order keep that of the source, which shares do not have. And planning the query once more is
// wasted on a job that will have no workers.
bool should_divide_source(const JobPlan& plan) {
    const InputPlan& source = plan.source;
    if (source.direct || source.hazard == PROPARALLEL_UNSAFE || plan.purpose == Purpose::kInspect ||
        plan.job->dealing >= Dealing::kRoundRobin || (plan.purpose == Purpose::kRun && plan.job->order_by != nullptr)) {
        return false;
    }
    return plan.job->workers == kWorkersBySize ? source.query_plan->planTree->total_cost > kLeastCostToDivide
                                               : plan.job->workers > 0;
}

void plan_source(JobPlan& plan, const PlanRequest& request) {
    if (request.taker == nullptr) {
        plan.source = plan_input(plan.tree, kSource, source_columns(plan), request.occasional, plan.tree.filter);
        if (should_divide_source(plan)) {
            plan.source.divide();
        }
        return;
    }
    plan.source.table = plan.tree.table(kSource);
    plan.source.columns = source_columns(plan).add_all(request.occasional);
    plan.source.query = request.taker->returning(plan.tree, plan.source.columns);
    plan.source.run_to_end(static_cast<int>(plan.job->buffer_bytes() / 1024));
    CommandCounterIncrement();
}

bool starts_with_source_row(const JobPlan& plan, int columns) {
    for (int i = 0; i < columns; i++) {
        const auto* result = as<Var>(without_relabel(nth(plan.results, i)));
        if (!IsA(result, Var) || result->varno != kSource + 1 || result->varattno != i + 1) {
            return false;
        }
    }
    return columns > 0;
}

// The usual output begins with src.*, whose bytes can be copied without being taken apart.
JobPlan& copying_source_tuples(JobPlan& plan, const PlanRequest& request) {
    const int columns =
        with_relation(plan.source.table, [](Relation source) { return RelationGetNumberOfAttributes(source); });
    if (!plan.source.direct || columns > request.tuple_columns || !starts_with_source_row(plan, columns)) {
        return plan;
    }
    List* results = list_copy(plan.results);
    for (int i = 0; i < columns; i++) {
        lfirst(list_nth_cell(results, i)) = i == 0 ? as(makeVar(kSource + 1, kWholeTuple, INT8OID, -1, InvalidOid, 0))
                                                   : as(makeNullConst(INT4OID, -1, InvalidOid));
    }
    JobPlan& copying = *lay_out_plan(plan.tree, plan.purpose, results);
    copying.copied_columns = columns;
    copying.source = plan.source;
    copying.source.read_directly(source_columns(copying), request.occasional);
    return copying;
}

char worse(char a, char b) {
    const auto rank = [](char hazard) {
        return hazard == PROPARALLEL_SAFE ? 0 : 1 + static_cast<int>(hazard == PROPARALLEL_UNSAFE);
    };
    return rank(a) >= rank(b) ? a : b;
}

char expression_hazard(List* expressions, bool catches_errors) {
    if (catches_errors && needs_subtransaction(expressions)) {
        return PROPARALLEL_UNSAFE;
    }
    return worse(parallel_hazard(expressions), has_subquery(expressions) ? PROPARALLEL_RESTRICTED : PROPARALLEL_SAFE);
}

char plan_hazard(const JobPlan& plan) {
    char hazard = worse(plan.source.hazard, plan.source.shareable ? PROPARALLEL_SAFE : PROPARALLEL_RESTRICTED);
    hazard = worse(hazard, expression_hazard(list_of(plan.source.filter, plan.tree.row_id), false));
    hazard = worse(hazard, expression_hazard(lappend(list_copy(plan.results), plan.tree.total),
                                             plan.job->may_reject_expressions()));
    for (const LookupPlan& lookup : plan.lookups) {
        hazard = worse(hazard, expression_hazard(lookup.record_expressions(), lookup.catches_errors));
        hazard =
            worse(hazard, expression_hazard(lappend(lookup.match.expressions(kReference), lookup.input.filter), false));
        hazard = lookup.input.hazard == PROPARALLEL_UNSAFE ? PROPARALLEL_UNSAFE : hazard;
        hazard = lookup.strategy == Strategy::kSparse ? worse(hazard, PROPARALLEL_RESTRICTED) : hazard;
    }
    return hazard;
}

JobTree private_copy(const JobTree& original) {
    JobTree tree = original;
    tree.lookups = {};
    tree.lookups.append(original.lookups.span());
    return tree;
}

}  // namespace

List* LookupPlan::record_expressions() const {
    List* expressions = list_concat(match.expressions(kProbe), match.residual);
    return lappend(list_concat(expressions, tree->order.expressions), tree->only_if);
}

ColumnSet LookupPlan::reference_columns() const { return ColumnSet(match.expressions(kReference)).add_all(stored); }

void lay_out_match(LookupPlan& lookup, bool index_bounds) {
    lookup.match = split_match(*lookup.tree, lookup.relation(), index_bounds);
    lookup.need = need_of(lookup);
    lookup.stored = ColumnSet().add_all(lookup.compared).add_all(lookup.taken);
    lookup.stored.add_all(
        ColumnSet(list_of(lookup.match.residual, lookup.tree->order.expressions)).of(lookup.relation()));
}

JobPlan* lay_out_plan(const JobTree& tree, Purpose purpose, List* results) {
    JobPlan& plan = *make<JobPlan>();
    plan.job = tree.job;
    plan.tree = tree;
    plan.purpose = purpose;
    plan.results = results;
    // A rejected row goes on to later lookups only to be told of them, so what they raise about it must not count.
    bool catches_errors = plan.job->may_reject_expressions();
    for (int i = 0; i < tree.lookups.count(); i++) {
        LookupPlan& lookup = plan.lookups.add({});
        lookup.number = i;
        lookup.spec = &plan.job->lookups[i];
        lookup.tree = &tree.lookups[i];
        lookup.catches_errors = catches_errors;
        catches_errors =
            catches_errors || (plan.keeps_rejected_records() && lookup.spec->policy.may(core::Action::kReject));
    }
    lay_out_columns(plan);
    for (LookupPlan& lookup : plan.lookups) {
        lay_out_match(lookup, true);
    }
    return &plan;
}

JobPlan* plan_job(const JobTree& tree, const PlanRequest& request) {
    JobTree folded = private_copy(tree);
    folded.each_tree([&](Node** part) { *part = part == as<Node*>(&folded.outputs) ? *part : fold_constants(*part); });
    JobPlan& by_columns = *lay_out_plan(folded, request.purpose, as<List>(fold_constants(request.results)));
    plan_source(by_columns, request);
    JobPlan& plan = copying_source_tuples(by_columns, request);
    for (LookupPlan& lookup : plan.lookups) {
        plan_reference(plan, lookup);
    }
    plan.hazard = plan_hazard(plan);
    return &plan;
}

void check_plannable(const JobTree& tree) {
    JobTree simplified = private_copy(tree);
    for (LookupTree& lookup : simplified.lookups) {
        lookup.match = eval_const_expressions(nullptr, lookup.match);
    }
    const JobPlan& plan = *lay_out_plan(simplified, Purpose::kRun, tree.outputs);
    check_statement({select_from(tree, kSource, source_columns(plan).add_from(tree.filter), nullptr)});
    for (const LookupPlan& lookup : plan.lookups) {
        const ColumnSet columns = lookup.reference_columns().add_from(lookup.match.reference_terms);
        check_statement({select_from(tree, lookup.relation(), columns, nullptr)});
        check_strategy(plan, lookup);
    }
}

}  // namespace etl
