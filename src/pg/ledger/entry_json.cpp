#include "pg/ledger/entry_json.h"

#include "pg/ledger/store.h"
#include "pg/support/sql.h"

namespace etl {
namespace {

constexpr std::size_t kMostSamples = 10;

const char* quoted(const char* text) {
    StringInfo json = makeStringInfo();
    escape_json(json, text);
    return json->data;
}

// A total is a string, so that it keeps every digit. Times are in ISO 8601, whatever DateStyle is.
const char* json_of(Datum value, Oid type) {
    switch (type) {
        case INT4OID:
        case INT8OID:
            return datum_text(value, type);
        case TIMESTAMPTZOID:
            return quoted(JsonEncodeDateTime(nullptr, value, type, nullptr));
        case NUMERICOID:
        case REGROLEOID:
        case TEXTOID:
            return quoted(datum_text(value, type));
        default:
            elog(ERROR, "the ledger has a column of type %s", format_type_be(type));
    }
}

const char* members_of(const StoreTable& table, HeapTuple row) {
    Text members;
    for (int i = 0; i < table.columns()->natts; i++) {
        const FormData_pg_attribute& column = *TupleDescAttr(table.columns(), i);
        const NullableDatum value = table.get(row, NameStr(column.attname));
        members.item() << quoted(NameStr(column.attname)) << ": "
                       << (value.isnull ? "null" : json_of(value.value, column.atttypid));
    }
    return members.str();
}

const char* details_of(int64 run_id, const char* table_name, std::size_t most, const char* order = nullptr) {
    StoreTable table(table_name, AccessShareLock);
    const Vec<HeapTuple> rows = table.find(StoreKey().number(run_id));
    if (order != nullptr) {
        std::ranges::sort(rows, {}, [&](HeapTuple row) { return DatumGetInt32(table.get(row, order).value); });
    }
    Text objects;
    for (HeapTuple row : rows.span().first(std::min(most, rows.size()))) {
        objects.item() << "{" << members_of(table, row) << "}";
    }
    table.close();
    return objects.str();
}

const char* seconds_of(const StoreTable& runs, HeapTuple run) {
    const NullableDatum end = runs.get(run, "finished_at");
    const TimestampTz start = DatumGetTimestampTz(runs.get(run, "started_at").value);
    return end.isnull ? "null"
                      : psprintf("%.6f", static_cast<double>(DatumGetTimestampTz(end.value) - start) / USECS_PER_SEC);
}

const char* entry_json(int64 run_id) {
    StoreTable runs("run_store", AccessShareLock);
    HeapTuple run = runs.find_one(StoreKey().number(run_id));
    if (run == nullptr || !is_member_of_role(GetUserId(), DatumGetObjectId(runs.get(run, "owner").value))) {
        fail(ERRCODE_UNDEFINED_OBJECT, psprintf("the ledger has no run " INT64_FORMAT " of yours", run_id));
    }
    const bool failed = same(optional_text(runs.get(run, "status")), "failed");
    const char* json = psprintf(R"({%s, "seconds": %s, "lookups": [%s], "samples": [%s]})", members_of(runs, run),
                                seconds_of(runs, run), details_of(run_id, "run_lookup_store", SIZE_MAX, "position"),
                                failed ? details_of(run_id, "run_sample_store", kMostSamples) : "");
    runs.close();
    return json;
}

}  // namespace

void send_entry(int64 run_id) {
    const ErrorData* error = attempt([&] {
        const char* json = with_snapshot([&] { return entry_json(run_id); });
        ereport(INFO, errcode(kEntry), errmsg_internal("%s", json));
    });
    if (error != nullptr) {
        ereport(WARNING, errcode(error->sqlerrcode), errmsg("could not send the ledger entry: %s", error->message),
                errhint("lookup_etl.runs tells how the run ended."));
    }
}

}  // namespace etl

Datum etl_entry_json(FunctionCallInfo fcinfo) { return CStringGetTextDatum(etl::entry_json(PG_GETARG_INT64(0))); }
