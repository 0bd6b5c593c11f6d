#include "pg/ledger/jobs.h"

#include "pg/ledger/store.h"

namespace etl {
namespace {

StoreKey job_key(const char* name) { return StoreKey().owner(GetUserId()).text(name); }

HeapTuple require_job(const StoreTable& jobs, const char* name, Snapshot snapshot) {
    HeapTuple row = jobs.find_one(job_key(name), snapshot);
    if (row == nullptr) {
        fail(ERRCODE_UNDEFINED_OBJECT,
             psprintf("job \"%s\" does not exist for role %s", name, GetUserNameFromId(GetUserId(), false)),
             "A job belongs to the role that defined it. To use another role's jobs, SET ROLE to it.");
    }
    return row;
}

// Queries that read a job must be planned again.
void close_changed(StoreTable& jobs) {
    CacheInvalidateRelcacheByRelid(jobs.id());
    jobs.close();
    CommandCounterIncrement();
}

}  // namespace

Job* load_job(const char* name, Snapshot snapshot) {
    StoreTable jobs("job_store", AccessShareLock);
    HeapTuple row = require_job(jobs, name, snapshot);
    Job* job = read_job(DatumGetJsonbPCopy(jobs.get(row, "spec").value));
    job->definition = optional_text(jobs.get(row, "definition"));
    jobs.close();
    return job;
}

bool has_job(const char* name) {
    StoreTable jobs("job_store", AccessShareLock);
    const bool found = jobs.find_one(job_key(name)) != nullptr;
    jobs.close();
    return found;
}

void save_job(const Job& job) {
    StoreTable jobs("job_store", RowExclusiveLock);
    jobs.set("owner", {GetUserId(), false}).set_text("job", job.name).set_text("definition", job.definition);
    jobs.set("spec", {JsonbPGetDatum(job.spec), false}).save(jobs.find_one(job_key(job.name)));
    close_changed(jobs);
}

void remove_job(const char* name) {
    StoreTable jobs("job_store", RowExclusiveLock);
    jobs.remove(require_job(jobs, name, SnapshotSelf));
    close_changed(jobs);
}

void claim_job(const Job& job) {
    CommandCounterIncrement();
    StoreTable jobs("job_store", RowExclusiveLock);
    HeapTuple latest = require_job(jobs, job.name, SnapshotSelf);
    if (IsolationUsesXactSnapshot()) {
        HeapTuple visible = jobs.find_one(job_key(job.name), GetTransactionSnapshot());
        if (visible == nullptr || !ItemPointerEquals(&visible->t_self, &latest->t_self)) {
            fail(ERRCODE_T_R_SERIALIZATION_FAILURE,
                 psprintf("%s was run or changed after this transaction took its snapshot", job.label()),
                 "Run it again in a new transaction.");
        }
    }
    jobs.save(latest);
    jobs.close();
}

}  // namespace etl
