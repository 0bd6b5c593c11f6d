#include "pg/query/kept_plan.h"

namespace etl {
namespace {

// It is freed with the node, so no other node can have that address meanwhile.
struct KeptPlan {
    const List* notes;
    QueryPlan query;
    Oid role;
    Vec<uint32> horizon;
    MemoryContextCallback on_free = {};
};

KeptPlan* kept = nullptr;

// Snapshots for which these are equal see the same rows.
Vec<uint32> horizon_of(const SnapshotData& snapshot) {
    Vec<uint32> numbers;
    numbers.append(std::array{snapshot.xmin, snapshot.xmax, snapshot.curcid, snapshot.xcnt});
    numbers.append({snapshot.xip, snapshot.xcnt});
    numbers.append({snapshot.subxip, static_cast<std::size_t>(snapshot.takenDuringRecovery ? snapshot.subxcnt : 0)});
    return numbers;
}

}  // namespace

void keep_plan(const List* notes, const QueryPlan& query) {
    kept = make<KeptPlan>(notes, query, GetUserId(), horizon_of(*GetActiveSnapshot()));
    kept->on_free = {[](void* freed) { kept = kept == freed ? nullptr : kept; }, kept, nullptr};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &kept->on_free);
}

std::optional<QueryPlan> take_kept_plan(const List* notes) {
    if (kept == nullptr || kept->notes != notes) {
        return std::nullopt;
    }
    const KeptPlan& taken = *std::exchange(kept, nullptr);
    const bool serves =
        taken.role == GetUserId() && std::ranges::equal(taken.horizon, horizon_of(*GetActiveSnapshot()));
    return serves ? std::optional(taken.query) : std::nullopt;
}

}  // namespace etl
