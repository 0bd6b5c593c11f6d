#include "pg/lookup/broadcast.h"

#include "pg/index/reference_scan.h"
#include "pg/lookup/narrowing.h"

namespace etl {
namespace {

class BroadcastSource final : public CandidateSource {
  public:
    BroadcastSource(const LookupPlan& lookup, const SharedLookup& shared, const core::Index& index)
        : lookup_(lookup), shared_(shared), index_(index) {}

    void search(const Probes& probes, core::CandidateSink& sink) override {
        search_.run(index_, probes.encoder.keys(), probes.selection, lookup_.need, sink);
    }
    const core::Index* whole_index() override { return &index_; }
    bool is_empty() override { return shared_.counts.reference_rows == 0; }

  private:
    const LookupPlan& lookup_;
    const SharedLookup& shared_;
    const core::Index& index_;
    core::Search search_;
};

// There is no use in filling memory when the blocks read so far show that the rest will not fit.
bool is_hopeless(const LookupPlan& lookup, const SharedLookup& shared, const MemoryAccount& account) {
    const auto held = static_cast<double>(shared.index.bytes);
    const auto room = static_cast<double>(account.limit - account.used) + held;
    const auto dealt = static_cast<double>(shared.collecting.next_block);
    return lookup.input.direct && held > room / 8 &&
           held * static_cast<double>(lookup.input.total_blocks()) > room * dealt * 1.25;
}

// After an overflow it goes on only as far as it must to tell how large the reference is.
void collect(const JobPlan& plan, const LookupPlan& lookup, const ReferenceForm& form, Workspace& workspace,
             IndexBuilder& builder, Focus& focus) {
    SharedLookup& shared = workspace.lookup(lookup.number);
    ReferenceScan& scan = *make_unzeroed<ReferenceScan>(lookup, form, focus, summarise_probes(plan, lookup, workspace));
    core::LookupCounts counts;
    int64 bytes = 0;
    scan.read(shared.collecting, {}, [&] {
        counts.reference_rows += scan.rows_read();
        for (const Place place : scan.usable()) {
            bytes += scan.size(place) + IndexBuilder::index_bytes_per_row(form.index);
        }
        if (!shared.index.overflowed) {
            scan.store([&](std::size_t size, std::string_view key) { return builder.add_row(size, key); });
        }
        if (is_hopeless(lookup, shared, workspace.memory().account())) {
            shared.index.overflowed = true;
        }
        return !shared.index.overflowed || !lookup.input.direct;
    });
    builder.finish_adding();
    core::transfer(counts, shared.counts);
    shared.bytes_seen += bytes;
    shared.blocks_seen += scan.blocks_read();
}

void settle(const LookupPlan& lookup, SharedLookup& shared, IndexBuilder& builder) {
    if (!shared.index.overflowed) {
        shared.counts.memory_bytes = shared.index.bytes;
        return;
    }
    builder.release();
    shared.counts.reference_rows = 0;
    shared.strategy =
        lookup.match.keys.empty() && lookup.match.has_integer_bounds() ? Strategy::kRange : Strategy::kHash;
}

}  // namespace

CandidateSource* broadcast_reference(const JobPlan& plan, const LookupPlan& lookup, const ReferenceForm& form,
                                     Workspace& workspace, Team& team, Focus& focus) {
    SharedLookup& shared = workspace.lookup(lookup.number);
    IndexBuilder& builder = *make<IndexBuilder>(shared.index, workspace.memory(), form.index);
    team.together([&] { in_temporary_context([&] { collect(plan, lookup, form, workspace, builder, focus); }); });
    team.alone([&] { builder.make_table(); });
    team.together([&] { builder.fill_table(); });
    team.together([&] { builder.group_rows(); });
    team.alone([&] { settle(lookup, shared, builder); });
    return shared.spills() ? nullptr : make_unzeroed<BroadcastSource>(lookup, shared, builder.index());
}

}  // namespace etl
