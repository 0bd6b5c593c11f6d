#include "pg/lookup/sparse.h"

#include "pg/lookup/sparse_source.h"
#include "pg/plan/sparse_query.h"

namespace etl {
namespace {

Datum array_of(const Column& values, const Selection& selection, Oid type) {
    PerPlace<Datum> elements;
    std::ranges::transform(selection, elements.begin(), [&](Place place) { return values.values[place]; });
    int16 length = 0;
    bool by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(type, &length, &by_value, &alignment);
    return PointerGetDatum(construct_array(elements.data(), selection.count, type, length, by_value, alignment));
}

// Different values can have the same hash, so such a key does not tell whether a value has been fetched.
bool has_hashed_key(const MatchParts& match) {
    return std::ranges::any_of(match.keys, [](const KeyPart& key) { return key.codecs[kProbe] == Codec::kHashed; });
}

// Searches the btree for every record, as its key alone does not say which rows it needs.
class SearchPerRecord final : public SparseSource {
  public:
    using SparseSource::SparseSource;

  private:
    void fetch_and_search(const Probes& probes, core::CandidateSink& sink) override {
        search_btree(probes.encoder, probes.selection, [&](const Reader& reader) {
            const Place* row = scan_.usable().begin();
            candidates_.matching.count = 0;
            scan_.store([&](std::size_t size, std::string_view key) {
                core::Row* stored = core::Row::create(make_array<char>(size).data(), size, key);
                candidates_.add(static_cast<Place>(reader.position(*row++)), stored);
                return stored;
            });
            sink.take(candidates_);
        });
    }

    core::Candidates candidates_;
};

// Fetches each distinct key once, for as long as the cache can hold its rows.
class CachedKeys final : public SparseSource {
  public:
    CachedKeys(const JobPlan& plan, const LookupPlan& lookup, const ReferenceForm& form, Workspace& workspace,
               Focus& focus)
        : SparseSource(plan, lookup, form, workspace, focus),
          asked_(form.index.kind, workspace.work_bytes() / 4),
          cache_(form.index, workspace.work_bytes() / 2) {}

  private:
    void fetch_and_search(const Probes& probes, core::CandidateSink& sink) override {
        if (std::exchange(incomplete_, hashed_) || asked_.full() || fetches_ == UINT32_MAX) {
            drop_cache();
        }
        fetches_++;
        Selection fresh;
        fresh.assign(probes.selection);
        fresh.keep_if([&](Place place) { return asked_.add(probes.encoder.keys().key(place), fetches_) || hashed_; });
        if (!fresh.empty()) {
            fetch(probes, fresh, sink);
        }
        search_cache(probes, sink);
    }

    int64 drop_cache() override {
        asked_.clear();
        cache_.clear();
        fetches_ = 0;
        return asked_.peak_bytes() + cache_.peak_bytes();
    }

    Reader& open_query(const KeyEncoder& probes, const Selection& fresh) {
        for (int i = 0; const int key : sparse_keys(lookup_.match)) {
            ParamExternData& values = statement_.parameters[i++];
            values.value =
                array_of(probes.key_values(key), fresh, exprType(lookup_.match.keys[key].comparison.operands[kProbe]));
            values.isnull = false;
        }
        return *Reader::create(lookup_.input, scan_.batch(), *make<Cursor>(statement_, lookup_.sparse_plan));
    }

    void fetch(const Probes& probes, const Selection& fresh, core::CandidateSink& sink) {
        if (lookup_.sparse_btree) {
            return search_btree(probes.encoder, fresh, [&](const Reader& /*reader*/) { cache_rows(probes, sink); });
        }
        // The query may give rows of keys that were asked for earlier, or not at all.
        scan_.read(open_query(probes.encoder, fresh), [&] {
            totals_.reference_rows += scan_.rows_read();
            scan_.usable().keep_if([&](Place place) { return asked_.find(scan_.keys().key(place)) == fetches_; });
            cache_rows(probes, sink);
            return true;
        });
    }

    void cache_rows(const Probes& probes, core::CandidateSink& sink) {
        scan_.store([&](std::size_t size, std::string_view key) {
            core::Row* row = add_clean_row(cache_, size, key);
            cache_.index_last_row();
            return row;
        });
        if (cache_.full()) {  // the probes meet their rows a cacheful at a time
            search_cache(probes, sink);
            cache_.clear();
            incomplete_ = true;
        }
    }

    void search_cache(const Probes& probes, core::CandidateSink& sink) {
        if (!cache_.empty()) {
            search_in(cache_.index(), probes, sink);
        }
    }

    bool hashed_ = has_hashed_key(lookup_.match);
    Statement statement_ = lookup_.sparse_query;
    KeySet asked_;  // numbered by the fetch that asked
    LocalIndex cache_;
    uint32 fetches_ = 0;
    bool incomplete_ = false;  // the cache lacks rows of keys that were asked for
};

}  // namespace

CandidateSource* make_sparse_source(const JobPlan& plan, const LookupPlan& lookup, const ReferenceForm& form,
                                    Workspace& workspace, Focus& focus) {
    if (lookup.sparse_btree && (!lookup.match.bounds.empty() || has_hashed_key(lookup.match))) {
        return make_unzeroed<SearchPerRecord>(plan, lookup, form, workspace, focus);
    }
    return make_unzeroed<CachedKeys>(plan, lookup, form, workspace, focus);
}

}  // namespace etl
