#include "pg/engine/engine.h"

#include "pg/lookup/broadcast.h"
#include "pg/lookup/sparse.h"

#include "pg/spill/partitioned_lookup.h"
#include "pg/support/settings.h"

namespace etl {
namespace {

// Starting a worker takes about as long as reading this many blocks.
constexpr uint64 kBlocksForFirstWorker = 2048;
constexpr std::size_t kLeastMemoryPerProcess = std::size_t{2} * 1024 * 1024;

// As in the planner, each further worker needs three times the data.
int workers_by_size(const JobPlan& plan) {
    uint64 blocks = plan.source.total_blocks();
    for (const LookupPlan& lookup : plan.lookups) {
        // A narrowed broadcast only passes over most rows.
        blocks += lookup.input.shareable ? lookup.input.total_blocks() / (lookup.most_probes_to_narrow > 0 ? 2 : 1) : 0;
    }
    const auto affordable = static_cast<int64>(plan.job->memory_limit / kLeastMemoryPerProcess);
    int workers = 0;
    for (uint64 needed = kBlocksForFirstWorker; blocks >= needed && workers + 1 < affordable; needed *= 3) {
        workers++;
    }
    return within_cores(workers, 1);
}

}  // namespace

int choose_workers(const JobPlan& plan) {
    if (plan.hazard != PROPARALLEL_SAFE || !IsUnderPostmaster) {
        return 0;
    }
    const int wanted = plan.job->workers == kWorkersBySize ? workers_by_size(plan) : plan.job->workers;
    return Workspace::affordable_workers(std::min(wanted, max_parallel_workers));
}

Engine::Engine(JobPlan& plan, Workspace& workspace)
    : plan_(plan),
      workspace_(workspace),
      team_(workspace.shared()),
      lookups_(make_array<PreparedLookup>(plan.lookups.size())) {
    workspace.join();
    plan.source.divided_scans = workspace.divided_scans();
}

template <typename Prepare>
void Engine::prepare(const LookupPlan& lookup, Prepare how) {
    const TimestampTz started = GetCurrentTimestamp();
    const int64 before = workspace_.lookup(lookup.number).build_microseconds;
    with_error_context(
        [&] { errcontext("%s, preparing the reference%s", plan_.job->label(lookup.number), worker_note()); },
        [&] { lookups_[lookup.number].candidates = how(*lookups_[lookup.number].form); });
    raise_to(workspace_.lookup(lookup.number).build_microseconds, before + GetCurrentTimestamp() - started);
}

// Smallest first, so that a reference that has to spill does not take the memory of several that would not.
void Engine::broadcast_references() {
    Vec<const LookupPlan*> by_size;
    for (const LookupPlan& lookup : plan_.lookups) {
        if (lookup.strategy == Strategy::kBroadcast) {
            by_size.add(&lookup);
        }
    }
    std::ranges::sort(by_size, {},
                      [](const LookupPlan* lookup) { return std::pair(lookup->expected_kilobytes, lookup->number); });
    for (const LookupPlan* lookup : by_size) {
        prepare(*lookup, [&](const ReferenceForm& form) {
            return broadcast_reference(plan_, *lookup, form, workspace_, team_, focus_);
        });
    }
    workspace_.end_broadcasts();
}

// In order, since finding a partitioned lookup's keys takes a pass through the lookups before it.
void Engine::prepare_other_references() {
    for (const LookupPlan& lookup : plan_.lookups) {
        if (lookup.strategy == Strategy::kSparse) {
            prepare(lookup, [&](const ReferenceForm& form) {
                return make_sparse_source(plan_, lookup, form, workspace_, focus_);
            });
        } else if (workspace_.lookup(lookup.number).spills()) {
            if (!plan_.source.direct && plan_.source.store == nullptr) {
                plan_.source.run_to_end(static_cast<int>(workspace_.work_bytes() / 8 / 1024));
            }
            prepare(lookup, [&](const ReferenceForm& /*form*/) {
                return partition_reference({plan_, lookups_.first(lookup.number + 1), workspace_, team_, focus_});
            });
        }
    }
}

Pipeline& Engine::start(const PipelineOptions& options) {
    for (const LookupPlan& lookup : plan_.lookups) {
        lookups_[lookup.number].form = make<ReferenceForm>(lookup);
    }
    broadcast_references();
    prepare_other_references();
    team_.leave();
    pipeline_ = make_unzeroed<Pipeline>(plan_, workspace_, lookups_, focus_, options);
    return *pipeline_;
}

void Engine::close() {
    pipeline_->close();
    for (const PreparedLookup& lookup : lookups_) {
        lookup.candidates->close();
    }
    if (plan_.source.store != nullptr) {
        tuplestore_end(std::exchange(plan_.source.store, nullptr));
    }
}

}  // namespace etl
