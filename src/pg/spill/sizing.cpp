// Chooses how many partitions a reference gets, and where `range` cuts it.

#include "pg/index/reference_scan.h"
#include "pg/spill/partitioned_lookup.h"

namespace etl {
namespace {

constexpr int64 kSmallestExtent = 512;
constexpr int64 kLargestExtent = int64{128} * 1024;
// A partition of this size is indexed and probed within the processor's cache.
constexpr int64 kCachedPartitionBytes = int64{4} * 1024 * 1024;
constexpr uint64 kSamplesPerPartition = 256;

double reference_bytes(const LookupPlan& lookup, const SharedLookup& shared) {
    if (lookup.strategy != Strategy::kBroadcast) {
        return lookup.expected_kilobytes * 1024.0;
    }
    const double unseen = shared.blocks_seen > 0 ? static_cast<double>(lookup.input.total_blocks()) /
                                                       static_cast<double>(shared.blocks_seen)
                                                 : 1;
    return static_cast<double>(shared.bytes_seen) * unseen;
}

uint32 partition_count(const SpillContext& context, double bytes) {
    const LookupPlan& lookup = context.lookup();
    if (lookup.strategy == Strategy::kNative) {
        return std::max(list_length(lookup.native_partitions), 1);
    }
    if (lookup.match.keys.empty() && context.shared().strategy != Strategy::kRange) {
        return 1;
    }
    if (lookup.spec->partitions > 0) {
        return lookup.spec->partitions;
    }
    // The margin is for partitions that come out larger than the average.
    const int64 work = context.workspace.work_bytes();
    const double needed = bytes * 1.3 / static_cast<double>(context.chunk_bytes());
    const double cached = std::min(bytes / kCachedPartitionBytes, static_cast<double>(work) / 4 / kLargestExtent);
    const double wanted = std::max({needed, cached, static_cast<double>(context.workspace.shared().participants)});
    return static_cast<uint32>(
        std::min(std::ceil(wanted), static_cast<double>(std::min<int64>(work / 2 / kSmallestExtent, kMaxPartitions))));
}

// Sizes that are powers of two waste nothing in a memory context.
uint32 extent_size(int64 work, double streams) {
    const auto share = static_cast<int64>(static_cast<double>(work) / 2 / std::max(streams, 1.0));
    return std::bit_floor(static_cast<uint32>(std::clamp(share, kSmallestExtent, kLargestExtent)));
}

// A reservoir sample, from a random choice of blocks if the reference is a heap.
void sample_boundaries(const SpillContext& context, std::span<core::Boundary> boundaries) {
    const LookupPlan& lookup = context.lookup();
    const uint64 wanted = std::min<uint64>(kSamplesPerPartition * (boundaries.size() + 1),
                                           context.chunk_bytes() / sizeof(core::Boundary));
    const std::span<core::Boundary> sample = make_array<core::Boundary>(wanted);
    const Lanes one_in{Lanes::Kind::kRandom, static_cast<uint32>(std::max<uint64>(
                                                 lookup.input.total_blocks() / std::max<uint64>(wanted / 4, 1024), 1))};
    ReferenceScan& scan = *make<ReferenceScan>(lookup, context.form(), context.focus);
    SharedScan own{};
    uint64 seen = 0;
    scan.read(own, one_in, [&] {
        for (const Place place : scan.usable()) {
            const uint64 slot = seen < wanted ? seen : core::hash_word(seen) % (seen + 1);
            seen++;
            if (slot < wanted) {
                sample[slot] = Partitioner::range_value(lookup.match, scan.keys(), place);
            }
        }
        return true;
    });
    core::choose_boundaries(sample.first(std::min(seen, wanted)), boundaries);
}

}  // namespace

void choose_partitions(const SpillContext& context) {
    SharedSpill& spill = context.shared().spill;
    Memory& memory = context.workspace.memory();
    const int64 work = context.workspace.work_bytes();
    const double bytes = reference_bytes(context.lookup(), context.shared());
    spill.count = partition_count(context, bytes);
    spill.extent_size = extent_size(work, spill.count);
    spill.result_extent_size = extent_size(work, spill.count + bytes / static_cast<double>(context.chunk_bytes()));
    spill.partitions = memory.allocate_zeroed(sizeof(Partition) * spill.count);
    spill.results = memory.allocate_zeroed(sizeof(StreamList) * context.workspace.source_lanes().count);
    for (Partition& partition : context.partitions()) {
        partition.lowest_y = core::kHighest;
    }
    if (context.shared().strategy == Strategy::kRange) {
        spill.boundaries = memory.allocate_zeroed(sizeof(core::Boundary) * spill.count);
        spill.reach = memory.allocate_zeroed(sizeof(core::PartitionReach) * spill.count);
        sample_boundaries(context, memory.view<core::Boundary>(spill.boundaries).first(spill.count - 1));
    }
}

void measure_reach(const SpillContext& context) {
    const std::span<core::PartitionReach> reach =
        context.workspace.memory().view<core::PartitionReach>(context.shared().spill.reach);
    int64 so_far = core::kHighest;
    for (std::size_t i = 0; i < reach.size(); i++) {
        const int64 lowest = context.partitions()[i].lowest_y;
        so_far = std::min(so_far, lowest);
        reach[i] = {lowest, so_far};
    }
}

}  // namespace etl
