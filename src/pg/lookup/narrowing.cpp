#include "pg/lookup/narrowing.h"

#include "pg/index/key_encoder.h"
#include "pg/scan/reader.h"
#include "pg/support/errors.h"

namespace etl {
namespace {

constexpr std::size_t kShareOfMemory = 16;
constexpr std::size_t kBytesPerKey = 4;

core::ProbeFilter* make_filter(const LookupPlan& lookup, std::size_t most_bytes) {
    const auto probes = static_cast<std::size_t>(lookup.most_probes_to_narrow);
    if (lookup.match.keys.empty()) {
        using Limits = core::BoundFilter::Limits;
        return make<core::BoundFilter>(make_array<Limits>(std::min(probes, most_bytes / sizeof(Limits))));
    }
    const std::size_t words = std::min(probes * kBytesPerKey, most_bytes) / sizeof(uint64);
    return make<core::KeyFilter>(make_array<uint64>(std::bit_floor(words | 1)));
}

// Takes every row that meets the source's filter for a probe, as it cannot know which will reach the lookup.
class ProbeCollector {
  public:
    ProbeCollector(const JobPlan& plan, const LookupPlan& lookup)
        : source_(plan.source),
          filter_(list_of(std::exchange(source_.filter, nullptr)), {&focus_}),
          encoder_(lookup.match, kProbe, {&focus_}),
          probes_left_(lookup.most_probes_to_narrow) {}

    bool collect_into(core::ProbeFilter& summary) {
        SharedScan scan{};
        Dealer dealer(scan, {}, source_.total_blocks());
        Reader& reader = *Reader::create(source_, batch_, dealer, focus_);
        MemoryContext scratch = make_context();
        bool sound = true;
        while (sound && in_context(scratch, [&] { return reader.read(); })) {
            sound = in_context(scratch, [&] { return encode(); }) && (probes_left_ -= batch_.live.count) >= 0 &&
                    summary.add(encoder_.keys(), batch_.live);
            MemoryContextReset(scratch);
        }
        reader.close();
        return sound;
    }

  private:
    // A bad value is left for the real pass, which knows whether its row gets this far and what to do with it.
    bool encode() {
        ErrorData* error = catch_error([&] {
            filter_.filter(batch_, batch_.live);
            encoder_.encode(batch_, batch_.live);
        });
        if (error != nullptr && !is_data_exception(*error)) {
            ReThrowError(error);
        }
        return error == nullptr;
    }

    InputPlan source_;
    Focus focus_;
    Batch batch_;
    Evaluators filter_;
    KeyEncoder encoder_;
    int64 probes_left_;
};

}  // namespace

// Each process makes its own, which for a small source is quicker than waiting for one another.
const core::ProbeFilter* summarise_probes(const JobPlan& plan, const LookupPlan& lookup, const Workspace& workspace) {
    if (lookup.most_probes_to_narrow == 0) {
        return nullptr;
    }
    core::ProbeFilter* summary =
        make_filter(lookup, plan.job->memory_limit / kShareOfMemory / workspace.shared().participants);
    bool complete = false;
    in_temporary_context([&] { complete = make_unzeroed<ProbeCollector>(plan, lookup)->collect_into(*summary); });
    if (!complete) {
        return nullptr;
    }
    summary->seal();
    return summary;
}

}  // namespace etl
