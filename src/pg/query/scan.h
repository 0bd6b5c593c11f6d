// The custom scan that executes lookup() and output().
#pragma once

#include "pg/query/call.h"

namespace etl {

// What the planner leaves in the node. The call's arguments are its custom_exprs.
//
// Unless kept_plan.h has its plan, the job is planned again whenever the scan starts. So it always runs as it is now
// defined, with the privileges, row security and locks of that moment.
struct ScanNotes {
    QueryFunction function;
    Demand demand;
    List* description;  // for EXPLAIN; NIL if the arguments were not known

    [[nodiscard]] List* pack() const {
        return list_of(makeInteger(static_cast<int>(function)), demand.columns, demand.src_fields, demand.ref_fields,
                       demand.conditions, description);
    }
    static ScanNotes unpack(List* packed) {
        return {static_cast<QueryFunction>(intVal(linitial(packed))),
                {nth<List>(packed, 1), nth<List>(packed, 2), nth<List>(packed, 3), nth<List>(packed, 4)},
                nth<List>(packed, 5)};
    }
};

inline constexpr const char* kScanName = "LookupETL";
extern const CustomScanMethods kScanMethods;

}  // namespace etl
