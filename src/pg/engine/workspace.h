// What the processes of one execution share. With no workers it is ordinary memory, and the same code uses it.
#pragma once

#include "core/counts.h"
#include "pg/index/index_builder.h"
#include "pg/lookup/samples.h"
#include "pg/plan/plan.h"
#include "pg/scan/dealer.h"
#include "pg/spill/partitions.h"

namespace etl {

struct SharedLookup {
    Strategy strategy = Strategy::kBroadcast;  // as run
    core::LookupCounts counts{};
    std::atomic<int64> build_microseconds{0};
    SampleCounts samples{};

    SharedScan collecting{};
    SharedIndex index{};
    std::atomic<int64> bytes_seen{0};  // by the attempt to broadcast
    std::atomic<uint64> blocks_seen{0};

    SharedScan partitioning{};
    SharedScan sending_keys{};
    SharedSpill spill{};

    [[nodiscard]] bool spills() const { return strategy != Strategy::kBroadcast && strategy != Strategy::kSparse; }
};

struct SharedState {
    int participants = 1;    // at most
    int64 buffer_bytes = 0;  // of the memory limit, set aside for the caller's buffers
    std::atomic<int> joined{0};
    Barrier barrier{};
    std::atomic<int> steps_claimed{0};
    MemoryAccount account{};
    SharedScan source{};
    core::RowCounts rows{};
    SharedFileSet files{};
};

class Workspace {
  public:
    // `extra_bytes` of zeroed memory are for the caller to share.
    static Workspace* create(const JobPlan& plan, int workers, int64 buffer_bytes, std::size_t extra_bytes = 0);
    // Null if the leader has already finished with it.
    static Workspace* attach(dsm_handle handle, JobPlan** plan);
    // The most workers for which shared memory can be had.
    static int affordable_workers(int wanted);

    // Each process that takes part calls this once.
    void join();
    void close();

    [[nodiscard]] dsm_handle handle() const { return dsm_segment_handle(segment_); }
    [[nodiscard]] dsm_segment* segment() const { return segment_; }
    [[nodiscard]] int participant() const { return participant_; }

    SharedState& shared() const { return *shared_; }
    SharedLookup& lookup(int number) const { return lookups_[number]; }
    // Source rows read, by lane or by participant.
    std::span<std::atomic<int64>> dealt() const { return dealt_; }
    // Null unless the plan is for a run.
    SampleArea* samples(int lookup) const { return samples_.empty() ? nullptr : &samples_[lookup]; }
    // Null unless the source is a query that the processes divide.
    DividedScans* divided_scans() const { return divided_scans_; }
    char* extra() const { return extra_; }
    Memory& memory() const { return *memory_; }
    SpillFiles& files();

    // Once every broadcast is settled: lifts the cap on shared memory, which from then on holds only small things.
    void end_broadcasts() const;
    // What this process may use for each lookup that is not broadcast, and for a row's matches.
    [[nodiscard]] int64 work_bytes() const;
    [[nodiscard]] Lanes source_lanes() const;

  private:
    struct Header;

    void locate(char* base, const Header& header);

    const JobPlan* plan_ = nullptr;
    dsm_segment* segment_ = nullptr;
    dsa_area* area_ = nullptr;
    MemoryContext context_ = CurrentMemoryContext;
    SharedState* shared_ = nullptr;
    std::span<SharedLookup> lookups_;
    std::span<std::atomic<int64>> dealt_;
    std::span<SampleArea> samples_;
    DividedScans* divided_scans_ = nullptr;
    char* extra_ = nullptr;
    Memory* memory_ = nullptr;
    SpillFiles* files_ = nullptr;
    int participant_ = 0;
};

}  // namespace etl
