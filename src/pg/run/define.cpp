// define_job and drop_job.

#include "pg/cluster/sharded_load.h"
#include "pg/job/job_settings.h"
#include "pg/job/spec_json.h"
#include "pg/ledger/jobs.h"
#include "pg/ledger/locks.h"
#include "pg/reject/reject_tables.h"
#include "pg/run/target_steps.h"
#include "pg/support/arguments.h"
#include "pg/support/relations.h"
#include "pg/write/writer.h"

namespace etl {
namespace {

void check_name(Jsonb* spec) {
    if (strlen(SpecReader(&spec->root, "define_job").required_text("job")) > kMaxJobNameBytes) {
        refuse(psprintf("define_job: job is longer than %zu bytes", kMaxJobNameBytes));
    }
}

// Names go into SQL as they are stored, so they must be nothing but names.
void check_relation_names(const Job& job) {
    const auto check = [&](const char* name) {
        const RangeVar* parsed = name != nullptr ? parse_relation_name(name) : nullptr;
        if (parsed != nullptr && (parsed->schemaname == nullptr ||
                                  !same(name, quote_qualified_identifier(parsed->schemaname, parsed->relname)))) {
            refuse(psprintf("%s: %s is not a qualified name", job.label(), name),
                   "Use define_job, reference and reject_link.");
        }
    };
    std::ranges::for_each(std::array{job.source, job.target, job.rejects}, check);
    std::ranges::for_each(job.lookups, check, &LookupSpec::relation);
    std::ranges::for_each(job.reject_links, check, &RejectLink::table);
}

void check_job(const Job& job) {
    const JobTree& tree = *analyze_job(job, {.known = false});
    check_plannable(tree);
    const Target* target = analyze_job_target(tree);
    if (target != nullptr) {
        with_error_context([&] { errcontext("%s, parameter target", job.label()); }, [&] { check_writable(*target); });
        check_clearing(job, {.known = false});
    }
    if (job.consume) {
        with_error_context([&] { errcontext("%s, parameter consume", job.label()); },
                           [&] { check_statement({psprintf("DELETE FROM %s", job.source)}); });
    }
    const Vec<RejectTable> reject_tables = job.may_reject() ? prepare_reject_tables(tree) : Vec<RejectTable>();
    define_for_cluster({tree, target, reject_tables.span()});
}

const char* call_text(Jsonb* spec) {
    Statement call{"SELECT pg_catalog.format('SELECT %s;', lookup_etl.call_text('define_job', $1, E',\\n    '))"};
    return optional_text(query_value(call.bind(JSONBOID, JsonbPGetDatum(spec))));
}

}  // namespace
}  // namespace etl

Datum etl_store_job(FunctionCallInfo fcinfo) {
    using namespace etl;
    PreventCommandIfReadOnly("define_job()");
    in_temporary_context([&] {
        Jsonb* given = PG_GETARG_JSONB_P(0);
        check_name(given);
        Jsonb* settings = SpecWriter().object("settings", capture_settings()).finish();
        Job& job = *read_job(
            DatumGetJsonbP(DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(given), JsonbPGetDatum(settings))));
        check_relation_names(job);
        Lock::turn(job.name).hold_for_transaction();
        JobSettings(job).apply([&] {
            check_job(job);
            if (has_job(job.name)) {
                warn_of_rejects_left_behind(*load_job(job.name, SnapshotSelf), job);
            }
        });
        job.definition = call_text(given);
        save_job(job);
    });
    PG_RETURN_VOID();
}

Datum etl_drop_job(FunctionCallInfo fcinfo) {
    using namespace etl;
    const char* job = required_text(fcinfo->args[0], "job");
    PreventCommandIfReadOnly("drop_job()");
    Lock::turn(job).hold_for_transaction();
    remove_job(job);
    ControlTable::drop(job);
    PG_RETURN_VOID();
}

Datum etl_qualified_name(FunctionCallInfo fcinfo) { return CStringGetTextDatum(etl::qualified_name(PG_GETARG_OID(0))); }
