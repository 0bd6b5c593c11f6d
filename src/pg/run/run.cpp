// run, try_run and replay: taking a turn, and keeping the ledger true whatever happens to the work.
//
// A procedure that may commit first commits the entry as "running". The work is then done in a subtransaction, so that
// "succeeded" commits together with the data, and "failed" commits without it.

#include "pg/job/job_settings.h"
#include "pg/ledger/batches.h"
#include "pg/ledger/entry_json.h"
#include "pg/ledger/jobs.h"
#include "pg/ledger/locks.h"
#include "pg/run/load.h"
#include "pg/support/arguments.h"
#include "pg/support/sql.h"

namespace etl {
namespace {

struct Request {
    const char* job;
    const char* batch = nullptr;
    bool is_replay = false;
    bool force = false;
};

class Run {
  public:
    Run(const Request& request, bool owns_transaction)
        : request_(request), owns_transaction_(owns_transaction), progress_(request.job) {}

    // Returns the error that the run failed with, which is then in the ledger.
    ErrorData* perform() {
        ErrorData* error = nullptr;
        ErrorData* unrecorded = catch_error([&] {
            begin();
            error = attempt([&] { with_snapshot([&] { work(); }); });
            error = error == nullptr && owns_transaction_ ? catch_error(SPI_commit) : error;
            if (error != nullptr) {
                record_failure(*error);
            }
        });
        Progress::end();
        if (unrecorded != nullptr) {
            ReThrowError(unrecorded);
        }
        return error;
    }

    void announce() const {
        if (skipped_) {
            ereport(NOTICE, errmsg("%s, run " INT64_FORMAT " skipped: batch \"%s\" is already loaded", job_->label(),
                                   entry_.run_id, entry_.batch));
        } else {
            ereport(NOTICE, errmsg("%s, run " INT64_FORMAT ": %s", job_->label(), entry_.run_id, entry_.summary()));
        }
    }

    [[nodiscard]] int64 id() const { return entry_.run_id; }

  private:
    void begin() {
        PreventCommandIfReadOnly("a lookup_etl run");
        PreventCommandIfParallelMode("a lookup_etl run");
        check_batch(request_.batch);
        progress_.enter(Phase::kWaiting);
        const bool had_written = TransactionIdIsValid(GetTopTransactionIdIfAny());
        const Lock turn = Lock::turn(request_.job);
        turn.hold_for_transaction();
        with_snapshot([&] { open_entry(); });
        const Lock alive = Lock::run(entry_.run_id);
        alive.hold_for_transaction();
        if (owns_transaction_) {
            turn.hold_across_commits();
            alive.hold_across_commits();
            commit_entry(had_written);
            turn.hand_to_transaction();
            alive.hand_to_transaction();
        }
    }

    // Waiting for the disk twice would be much of a small run's time. Nothing that the run writes can be durable before
    // its entry is, and the WAL writer starts on that at once. A caller's own earlier writes get the usual commit.
    static void commit_entry(bool had_written) {
        if (!had_written) {
            set_config_option("synchronous_commit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0,
                              false);
        }
        SPI_commit();
        compat_wake_wal_writer();
    }

    void open_entry() {
        AcceptInvalidationMessages();
        job_ = load_job(request_.job, SnapshotSelf);
        entry_.kind = request_.is_replay ? "replay" : "load";
        entry_.job = job_->name;
        entry_.batch = request_.batch;
        entry_.source = job_->source;
        entry_.target = job_->target;
        entry_.definition = job_->definition;
        entry_.lookup_specs = job_->lookups.span();
        entry_.totals = job_->control_total != nullptr ? make<Totals>() : nullptr;
        entry_.open();
        progress_.run_id = entry_.run_id;
    }

    void work() {
        claim_job(*job_);
        const BatchName batch{job_->name, entry_.batch};
        const BatchState state = state_of(batch);
        if ((skipped_ = state == BatchState::kLoaded)) {
            entry_.totals = nullptr;
            return entry_.close("skipped");
        }
        const RunContext run{*job_, entry_, progress_, owns_transaction_};
        JobSettings(*job_).apply(
            [&] { request_.is_replay ? replay(run, request_.force) : load(run, state == BatchState::kForgotten); });
        if (entry_.batch != nullptr && entry_.rows.source_rows > 0) {
            mark_loaded(batch, entry_.run_id);
        }
        entry_.close("succeeded");
    }

    void record_failure(ErrorData& error) {
        entry_.totals = nullptr;  // those of workers that did not finish are unknown
        const auto close = [&] { entry_.close_failed(unpack_sql_state(error.sqlerrcode), ledger_message(error)); };
        with_snapshot(close);
        // A transaction that has lost a Citus node cannot commit, but the next one can.
        if (owns_transaction_ && catch_error(SPI_commit) != nullptr) {
            with_snapshot(close);
            SPI_commit();
        }
        const char* counts =
            psprintf("The counts of run " INT64_FORMAT " had reached %s.", entry_.run_id, entry_.summary());
        error.detail = error.detail != nullptr ? psprintf("%s\n%s", error.detail, counts) : const_cast<char*>(counts);
        if (!names_job(error.message) && !names_job(error.context)) {
            error.context = psprintf("%s\n%s", job_->label(), error.context != nullptr ? error.context : "");
        }
    }

    [[nodiscard]] bool names_job(const char* text) const {
        return text != nullptr && strstr(text, job_->label()) != nullptr;
    }

    // An error of PostgreSQL's own says which row it was about only in its context.
    [[nodiscard]] const char* ledger_message(const ErrorData& error) const {
        const char* message = message_with_detail(error);
        if (names_job(error.message) || !names_job(error.context)) {
            return message;
        }
        const char* where = strstr(error.context, job_->label());
        return psprintf("%.*s: %s", static_cast<int>(strcspn(where, "\n")), where, message);
    }

    Request request_;
    bool owns_transaction_;
    Progress progress_;
    const Job* job_ = nullptr;
    Entry entry_;
    bool skipped_ = false;
};

Datum call_procedure(FunctionCallInfo fcinfo, const Request& request) {
    const bool may_commit = fcinfo->context != nullptr && IsA(fcinfo->context, CallContext) &&
                            !as<CallContext>(fcinfo->context)->atomic && !IsSubTransaction();
    // Its memory context outlasts the commits, and goes with it.
    SPI_connect_ext(may_commit ? SPI_OPT_NONATOMIC : 0);
    const bool sends_entry = DatumGetBool(required(fcinfo->args[2], "send_entry"));
    Run& run = *make<Run>(request, may_commit);
    ErrorData* error = run.perform();
    if (sends_entry) {
        send_entry(run.id());
    }
    if (error != nullptr) {
        ReThrowError(error);
    }
    run.announce();
    SPI_finish();
    PG_RETURN_VOID();
}

}  // namespace
}  // namespace etl

Datum etl_run(FunctionCallInfo fcinfo) {
    using namespace etl;
    return call_procedure(fcinfo, {required_text(fcinfo->args[0], "job"), optional_text(fcinfo->args[1])});
}

Datum etl_replay(FunctionCallInfo fcinfo) {
    using namespace etl;
    return call_procedure(fcinfo, {required_text(fcinfo->args[0], "job"), nullptr, true,
                                   DatumGetBool(required(fcinfo->args[1], "force"))});
}

Datum etl_attempt_run(FunctionCallInfo fcinfo) {
    using namespace etl;
    int64 run_id = 0;
    in_temporary_context([&] {
        Run& run = *make<Run>(Request{required_text(fcinfo->args[0], "job"), optional_text(fcinfo->args[1])}, false);
        if (ErrorData* error = run.perform()) {
            if (error->sqlerrcode == ERRCODE_QUERY_CANCELED) {
                ReThrowError(error);
            }
            error->elevel = WARNING;
            ErrorContextCallback* callers =
                std::exchange(error_context_stack, nullptr);  // it has their context already
            ThrowErrorData(error);
            error_context_stack = callers;
        }
        run_id = run.id();
    });
    PG_RETURN_INT64(run_id);
}
