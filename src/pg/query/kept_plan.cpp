#include "pg/query/kept_plan.h"

namespace etl {
namespace {

// It is freed with its node, so no other node can have that address meanwhile.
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

KeptPlan::KeptPlan(const List* notes, const QueryPlan& query, List* relations)
    : notes_(notes),
      query_(query),
      relations_(relations),
      horizon_(horizon_of(*GetActiveSnapshot())),
      on_free_{[](void* freed) { kept = kept == freed ? nullptr : kept; }, this, nullptr} {
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &on_free_);
}

void KeptPlan::keep(const List* notes, const QueryPlan& query, List* relations) {
    kept = make<KeptPlan>(notes, query, relations);
}

KeptPlan* KeptPlan::claim(const List* notes, const SnapshotData& snapshot) {
    KeptPlan* plan = kept != nullptr && kept->notes_ == notes ? std::exchange(kept, nullptr) : nullptr;
    if (plan == nullptr || plan->role_ != GetUserId() || !std::ranges::equal(plan->horizon_, horizon_of(snapshot))) {
        return nullptr;
    }
    for (const Oid relation : each<Oid>(plan->relations_)) {
        plan->open_.add(relation_open(relation, NoLock));
    }
    return plan;
}

void KeptPlan::close() {
    for (Relation relation : open_) {
        relation_close(relation, NoLock);
    }
}

}  // namespace etl
