// A call of lookup() or output(), and the plan that gives the rows that a query wants of it.
#pragma once

#include "pg/plan/plan.h"

namespace etl {

enum class QueryFunction : uint8 { kNone, kLookup, kOutput };

QueryFunction query_function(Oid function);

// The result columns of lookup().
inline constexpr AttrNumber kSrcColumn = 1;
inline constexpr AttrNumber kRefColumn = 2;
inline constexpr AttrNumber kMatchedColumn = 3;

// What a query needs of the call. It is made of nodes, to be kept in a plan.
struct Demand {
    List* columns = NIL;     // numbers of result columns; 0 for output()'s whole row
    List* src_fields = NIL;  // numbers of the fields used of lookup()'s src and ref; a 0 stands for all
    List* ref_fields = NIL;
    List* conditions = NIL;  // that the query applies to the rows, which are varno 1
};

struct Call {
    QueryFunction function;
    List* arguments;  // expressions, for their types
    std::span<const NullableDatum> values;
    bool batch_known = true;

    // The arguments that only give a type, and after them the others.
    [[nodiscard]] int first_value() const { return function == QueryFunction::kLookup ? 2 : 1; }
};

// How a result column is made from the plan's results: it is one of them, or a row of several.
struct ResultColumn {
    struct Field {
        int result;
        AttrNumber number;
    };

    int result = -1;
    Oid row_type = InvalidOid;
    Vec<Field> fields = {};
    int present_if = -1;  // a flag among the results; without it the row is NULL
};

struct QueryPlan {
    JobPlan* plan = nullptr;
    Vec<ResultColumn> columns;
    List* source_conditions = NIL;  // the demand's conditions that read only the source, over its columns
    List* other_conditions = NIL;   // places in the demand's list
    bool conditions_applied = false;
    bool is_timeless = false;  // it holds no value of a function that is not immutable

    // Every process can then read everything.
    [[nodiscard]] bool is_parallel() const;
};

// Under the active snapshot.
QueryPlan plan_call(const Call& call, const Demand& demand, ParamListInfo parameters);

// All the result's columns, and all their fields.
Demand whole_result(const Call& call);

// The shapes of the result columns, which a worker needs beside the plan.
List* pack_columns(const Vec<ResultColumn>& columns);
Vec<ResultColumn> unpack_columns(List* packed);

}  // namespace etl
