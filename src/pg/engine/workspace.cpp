#include "pg/engine/workspace.h"

#include <sys/statvfs.h>

#include "pg/plan/packing.h"

namespace etl {
namespace {

constexpr int64 kMegabyte = int64{1024} * 1024;
constexpr int64 kLeastWorkBytes = int64{32} * 1024;

// A container's /dev/shm is often tiny, and running out of it is an error rather than a refusal.
int64 free_shared_memory() {
    struct statvfs status {};
    if (dynamic_shared_memory_type != DSM_IMPL_POSIX || statvfs("/dev/shm", &status) != 0) {
        return INT64_MAX;
    }
    return static_cast<int64>(status.f_bavail * status.f_frsize);
}

// The rest of the limit is kept in case a later reference has to spill.
int64 broadcast_limit(const JobPlan& plan, int64 buffer_bytes) {
    return std::max<int64>(static_cast<int64>(plan.job->memory_limit) - buffer_bytes, 0) / 8 * 7;
}

}  // namespace

// Offsets of the parts, in the order in which they lie.
struct Workspace::Header {
    std::size_t state;
    std::size_t lookups;
    std::size_t dealt;
    std::size_t divided_scans;
    std::size_t extra;
    std::size_t area;
    std::size_t plan;
    std::size_t samples;
    std::size_t end;
};

void Workspace::locate(char* base, const Header& header) {
    shared_ = as<SharedState>(base + header.state);
    lookups_ = {as<SharedLookup>(base + header.lookups), plan_->lookups.size()};
    dealt_ = {as<std::atomic<int64>>(base + header.dealt), static_cast<std::size_t>(shared_->participants)};
    samples_ = {as<SampleArea>(base + header.samples), (header.end - header.samples) / sizeof(SampleArea)};
    divided_scans_ = header.extra > header.divided_scans ? as<DividedScans>(base + header.divided_scans) : nullptr;
    extra_ = base + header.extra;
    memory_ = make<Memory>(shared_->account, area_);
}

Workspace* Workspace::create(const JobPlan& plan, int workers, int64 buffer_bytes, std::size_t extra_bytes) {
    const char* packed = workers > 0 ? pack_plan(plan) : "";
    const PlannedStmt* divided = workers > 0 ? plan.source.divided_plan : nullptr;
    Header header{};
    const auto place = [&](std::size_t size) { return std::exchange(header.end, header.end + MAXALIGN(size)); };
    place(sizeof header);
    header.state = place(sizeof(SharedState));
    header.lookups = place(sizeof(SharedLookup) * plan.lookups.size());
    header.dealt = place(sizeof(int64) * (workers + 1));
    header.divided_scans = place(divided != nullptr ? DividedScans::size_for(*divided) : 0);
    header.extra = place(extra_bytes);
    header.area = place(workers > 0 ? dsa_minimum_size() : 0);
    header.plan = place(strlen(packed) + 1);
    header.samples = place(plan.purpose == Purpose::kRun ? sizeof(SampleArea) * plan.lookups.size() : 0);

    Workspace& workspace = *make<Workspace>();
    workspace.plan_ = &plan;
    workspace.segment_ = workers > 0 ? dsm_create(header.end, 0) : nullptr;
    auto* base = static_cast<char*>(workers > 0 ? dsm_segment_address(workspace.segment_) : palloc(header.end));
    std::memset(base, 0, header.samples);
    core::store(base, header);
    std::memcpy(base + header.plan, packed, strlen(packed) + 1);
    SharedState& shared =
        *new (base + header.state) SharedState{.participants = workers + 1, .buffer_bytes = buffer_bytes};
    BarrierInit(&shared.barrier, 0);
    shared.account.limit = broadcast_limit(plan, buffer_bytes);
    if (workers > 0) {
        SharedFileSetInit(&shared.files, workspace.segment_);
        workspace.area_ = dsa_create_in_place(base + header.area, dsa_minimum_size(), LWTRANCHE_PARALLEL_QUERY_DSA,
                                              workspace.segment_);
        shared.account.limit =
            std::min(shared.account.limit, std::max<int64>(free_shared_memory() - buffer_bytes, 0) / 2);
    }
    if (divided != nullptr) {
        DividedScans::create_at(base + header.divided_scans, *divided);
    }
    workspace.locate(base, header);
    for (const LookupPlan& lookup : plan.lookups) {
        SharedLookup& state = *new (&workspace.lookup(lookup.number)) SharedLookup{.strategy = lookup.strategy};
        if (lookup.strategy == Strategy::kBroadcast) {
            state.index.open(workspace.memory(), shared.account.limit);
        }
    }
    if (workers > 0) {  // its segments double in size, and would otherwise overshoot
        dsa_set_size_limit(workspace.area_, shared.account.limit + shared.account.limit / 16 + 2 * kMegabyte);
    }
    return &workspace;
}

Workspace* Workspace::attach(dsm_handle handle, JobPlan** plan) {
    dsm_segment* segment = dsm_attach(handle);
    if (segment == nullptr) {
        return nullptr;
    }
    auto* base = static_cast<char*>(dsm_segment_address(segment));
    const auto header = core::load<Header>(base);
    Workspace& workspace = *make<Workspace>();
    workspace.plan_ = *plan = unpack_plan(base + header.plan);
    workspace.segment_ = segment;
    workspace.area_ = dsa_attach_in_place(base + header.area, segment);
    workspace.locate(base, header);
    SharedFileSetAttach(&workspace.shared_->files, segment);
    return &workspace;
}

int Workspace::affordable_workers(int wanted) {
    return wanted == 0 ? 0 : static_cast<int>(std::min<int64>(wanted, free_shared_memory() / (8 * kMegabyte)));
}

void Workspace::join() { participant_ = shared_->joined.fetch_add(1); }

SpillFiles& Workspace::files() {
    if (files_ == nullptr) {
        SharedFileSet* set = &shared_->files;
        if (segment_ == nullptr) {  // the files are deleted when their segment is detached, whatever the cause
            segment_ = dsm_create(sizeof(SharedFileSet), 0);
            set = as<SharedFileSet>(dsm_segment_address(segment_));
            SharedFileSetInit(set, segment_);
        }
        files_ = in_context(context_, [&] { return make<SpillFiles>(*set, participant_, shared_->participants); });
    }
    return *files_;
}

void Workspace::close() {
    if (files_ != nullptr) {
        files_->close();
    }
    if (area_ != nullptr) {
        dsa_detach(std::exchange(area_, nullptr));
    }
    if (segment_ != nullptr) {
        dsm_detach(std::exchange(segment_, nullptr));
    }
}

void Workspace::end_broadcasts() const {
    if (area_ != nullptr) {
        dsa_set_size_limit(area_, SIZE_MAX);
    }
}

int64 Workspace::work_bytes() const {
    int64 free = static_cast<int64>(plan_->job->memory_limit) - shared_->buffer_bytes;
    int64 shares = plan_->job->fans_out() ? 1 : 0;
    for (const SharedLookup& lookup : lookups_) {
        free -= lookup.strategy == Strategy::kBroadcast ? lookup.index.bytes.load() : 0;
        shares += lookup.strategy != Strategy::kBroadcast ? 1 : 0;
    }
    return std::max(free / std::max<int64>(shares, 1) / shared_->participants, kLeastWorkBytes);
}

Lanes Workspace::source_lanes() const {
    const auto participants = static_cast<uint32>(shared_->participants);
    if (!plan_->source.direct) {
        return {Lanes::Kind::kOwn, participants, static_cast<uint32>(participant_)};
    }
    if (plan_->job->dealing >= Dealing::kRoundRobin) {
        return {plan_->job->dealing == Dealing::kRandom ? Lanes::Kind::kRandom : Lanes::Kind::kRoundRobin,
                participants};
    }
    if (std::ranges::any_of(lookups_, &SharedLookup::spills)) {
        // Every pass must see the same batches. More lanes than processes keep them all busy to the end.
        return {Lanes::Kind::kRanges, participants == 1 ? 1 : participants * 8};
    }
    return {};
}

}  // namespace etl
