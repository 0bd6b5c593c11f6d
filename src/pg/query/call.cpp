#include "pg/query/call.h"

#include "pg/job/job_settings.h"
#include "pg/job/spec_json.h"
#include "pg/ledger/jobs.h"
#include "pg/query/pushdown.h"
#include "pg/support/arguments.h"
#include "pg/support/relations.h"

namespace etl {
namespace {

Oid argument_type(const Call& call, int argument) { return exprType(nth(call.arguments, argument)); }

Oid relation_of_type(const Call& call, int argument, const char* parameter) {
    const Oid relation = get_typ_typrelid(argument_type(call, argument));
    if (!OidIsValid(relation) ||
        (call.function == QueryFunction::kLookup && get_rel_relkind(relation) == RELKIND_COMPOSITE_TYPE)) {
        refuse(psprintf("%s is of type %s, which is not the row type of a table or view", parameter,
                        format_type_be(argument_type(call, argument))),
               "Write it as NULL::my_table.");
    }
    LockRelationOid(relation, AccessShareLock);
    return relation;
}

Job* job_of_lookup(const Call& call) {
    SpecWriter lookup;
    lookup.text("relation", qualified_name(relation_of_type(call, 1, "reference")))
        .text("name", "ref")
        .text("match", required_text(call.values[2], "match"));
    lookup.text("on_miss", optional_text(call.values[3]))
        .text("on_duplicate", optional_text(call.values[4]))
        .text("order_by", optional_text(call.values[5]));
    lookup.text("strategy", optional_text(call.values[6])).integer("partitions", call.values[7]);
    Job* job = read_job(SpecWriter()
                            .text("source", qualified_name(relation_of_type(call, 0, "source")))
                            .array_of_one("lookups", lookup.finish())
                            .finish());
    if (job->may_reject()) {
        refuse(
            psprintf("%s: on_miss and on_duplicate cannot be 'reject', as a query has no reject table", job->label()),
            "Use 'drop', or define a job.");
    }
    return job;
}

// Collects the results as the columns are described.
class ResultBuilder {
  public:
    explicit ResultBuilder(JobTree& tree) : tree_(tree) {}

    int add(void* expression) {
        results = lappend(results, expression);
        return list_length(results) - 1;
    }

    ResultColumn lookup_column(int number, const Demand& demand) {
        if (number == kMatchedColumn) {
            return {add(has_matched(0))};
        }
        const int relation = number == kSrcColumn ? kSource : relation_of(0);
        List* wanted = number == kSrcColumn ? demand.src_fields : demand.ref_fields;
        ResultColumn row{.row_type = get_rel_type_id(tree_.table(relation))};
        for (Var* field : each<Var>(all_columns(tree_.table(relation), relation))) {
            if (list_member_int(wanted, 0) || list_member_int(wanted, field->varattno)) {
                row.fields.add({add(field), field->varattno});
            }
        }
        row.present_if = number == kRefColumn ? add(make_flag(0)) : -1;
        return row;
    }

    ResultColumn output_column(int number, Oid row_type, const std::span<Node*> values) {
        if (number > 0) {
            return {
                add(values[number - 1] != nullptr ? values[number - 1] : as(makeNullConst(INT4OID, -1, InvalidOid)))};
        }
        ResultColumn row{.row_type = row_type};
        for (std::size_t i = 0; i < values.size(); i++) {
            if (values[i] != nullptr) {
                row.fields.add({add(values[i]), static_cast<AttrNumber>(i + 1)});
            }
        }
        return row;
    }

    List* results = NIL;

  private:
    JobTree& tree_;
};

// An expression for each column of output()'s row type; null for a dropped one.
std::span<Node*> output_values(const Call& call, JobTree& tree) {
    TupleDesc columns = columns_of_relation(relation_of_type(call, 0, "row_type"));
    const std::span<Node*> values = make_array<Node*>(columns->natts);
    cast_outputs_for_target(tree);
    for (int i = 0; i < columns->natts; i++) {
        const FormData_pg_attribute& column = *TupleDescAttr(columns, i);
        const TargetEntry* output = tree.find_output(NameStr(column.attname));
        if (output == nullptr && !column.attisdropped) {
            fail(ERRCODE_UNDEFINED_COLUMN,
                 psprintf("%s has no output column \"%s\"", tree.job->label(), NameStr(column.attname)),
                 "Give output() a row type whose columns are all among the job's output.");
        }
        values[i] = column.attisdropped ? nullptr : cast_output(tree, *output, column);
    }
    return values;
}

void plan_under_job_settings(const Call& call, const Job& job, const Demand& demand, List* conditions,
                             QueryPlan& query) {
    const bool is_lookup = call.function == QueryFunction::kLookup;
    const BatchValue batch{is_lookup || !call.batch_known ? nullptr : optional_text(call.values[2]), call.batch_known};
    JobTree& tree = *analyze_job(job, batch);
    tree.require_batch(batch);
    tree.total = nullptr;
    const std::span<Node*> values = is_lookup ? std::span<Node*>() : output_values(call, tree);
    ResultBuilder builder(tree);
    for (const int number : each<int>(demand.columns)) {
        query.columns.add(is_lookup ? builder.lookup_column(number, demand)
                                    : builder.output_column(number, argument_type(call, 0), values));
    }
    if (is_lookup) {  // it takes from the reference just what the query does
        tree.outputs = builder.results;
    }
    push_down(call.function, values, conditions, tree, query);
    query.is_timeless = !contain_mutable_functions(as(list_of(tree.all_trees(), builder.results, demand.conditions)));
    query.plan = plan_job(tree, {.purpose = Purpose::kQuery, .results = builder.results});
}

}  // namespace

QueryFunction query_function(Oid function) {
    if (is_built_in(function) || !OidIsValid(get_func_support(function)) ||
        get_func_namespace(function) != get_namespace_oid("lookup_etl", true)) {
        return QueryFunction::kNone;
    }
    return same(get_func_name(function), "lookup") ? QueryFunction::kLookup : QueryFunction::kOutput;
}

bool QueryPlan::is_parallel() const {
    return plan->hazard == PROPARALLEL_SAFE &&
           std::ranges::all_of(plan->lookups, [](const LookupPlan& lookup) { return lookup.input.shareable; });
}

QueryPlan plan_call(const Call& call, const Demand& demand, ParamListInfo parameters) {
    const Job& job = call.function == QueryFunction::kLookup
                         ? *job_of_lookup(call)
                         : *load_job(required_text(call.values[1], "job"), GetActiveSnapshot());
    List* conditions =
        as<List>(fold_constants(demand.conditions, parameters));  // these are the session's, not the job's
    QueryPlan query;
    JobSettings(job).apply([&] { plan_under_job_settings(call, job, demand, conditions, query); });
    return query;
}

Demand whole_result(const Call& call) {
    Demand demand{NIL, lappend_int(NIL, 0), lappend_int(NIL, 0), NIL};
    const int count = call.function == QueryFunction::kLookup
                          ? kMatchedColumn
                          : columns_of_relation(relation_of_type(call, 0, "row_type"))->natts;
    for (int number = 1; number <= count; number++) {
        demand.columns = lappend_int(demand.columns, number);
    }
    return demand;
}

List* pack_columns(const Vec<ResultColumn>& columns) {
    List* packed = NIL;
    for (const ResultColumn& column : columns) {
        List* numbers = lappend_int(lappend_int(lappend_int(NIL, column.result), static_cast<int>(column.row_type)),
                                    column.present_if);
        for (const ResultColumn::Field& field : column.fields) {
            numbers = lappend_int(lappend_int(numbers, field.result), field.number);
        }
        packed = lappend(packed, numbers);
    }
    return packed;
}

Vec<ResultColumn> unpack_columns(List* packed) {
    Vec<ResultColumn> columns;
    for (const List* numbers : each<List>(packed)) {
        ResultColumn& column = columns.add(
            {list_nth_int(numbers, 0), static_cast<Oid>(list_nth_int(numbers, 1)), {}, list_nth_int(numbers, 2)});
        for (int i = 3; i < list_length(numbers); i += 2) {
            column.fields.add({list_nth_int(numbers, i), static_cast<AttrNumber>(list_nth_int(numbers, i + 1))});
        }
    }
    return columns;
}

}  // namespace etl
