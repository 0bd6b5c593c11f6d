// Reads a reference and turns its rows into core::Rows, wherever the caller wants them.
#pragma once

#include "core/probe_filter.h"
#include "pg/index/key_encoder.h"
#include "pg/index/reference_form.h"
#include "pg/scan/reader.h"

namespace etl {

class ReferenceScan {
  public:
    // With a filter, only the rows that it keeps are usable.
    ReferenceScan(const LookupPlan& lookup, const ReferenceForm& form, Focus& focus,
                  const core::ProbeFilter* filter = nullptr);

    // Calls `visit()` for each batch until it returns false, then closes the reader.
    template <typename Visit>
    void read(Reader& reader, Visit visit) {
        const Focus outer = std::exchange(focus_, {.lookup = lookup_.number, .on_reference = true});
        for (bool more = true; more;) {
            MemoryContextReset(scratch_);
            more = in_context(scratch_, [&] { return reader.read() && (encode(reader), visit()); });
        }
        blocks_read_ = reader.blocks_read();
        reader.close();
        focus_ = outer;
    }
    // The same for one lane of the whole reference.
    template <typename Visit>
    void read(SharedScan& shared, Lanes lanes, Visit visit) {
        if (can_read(lookup_)) {
            Dealer dealer(shared, lanes, lookup_.input.total_blocks());
            dealer.next_lane();
            read(*Reader::create(lookup_.input, batch_, dealer, focus_), visit);
        }
    }

    // Fills in a row for each selected place. `rows` have size() bytes, with their headers and keys in place.
    void write(const Selection& selection, const PerPlace<core::Row*>& rows) const {
        form_.layout.write(fields_.span(), keys(), selection, rows);
    }

    // Adds the usable rows to an index. Returns false if it had no room for them all.
    template <typename Add>
    bool store(Add add_row) {
        PerPlace<core::Row*> rows;
        for (const Place place : usable_) {
            if ((rows[place] = add_row(sizes_[place], keys().key(place))) == nullptr) {
                return false;
            }
        }
        write(usable_, rows);
        return true;
    }

    [[nodiscard]] static bool can_read(const LookupPlan& lookup) {
        return lookup.input.shareable || !IsParallelWorker();
    }
    [[nodiscard]] uint64 blocks_read() const { return blocks_read_; }
    Batch& batch() { return batch_; }
    // The rows that passed the terms on the reference alone, and those of them that can match something.
    [[nodiscard]] int rows_read() const { return batch_.live.count; }
    Selection& usable() { return usable_; }
    [[nodiscard]] const KeyEncoder& encoder() const { return encoder_; }
    [[nodiscard]] const core::Keys& keys() const { return encoder_.keys(); }
    [[nodiscard]] uint32 size(Place place) const { return sizes_[place]; }

  private:
    void encode(Reader& reader);

    const LookupPlan& lookup_;
    const ReferenceForm& form_;
    Focus& focus_;
    const core::ProbeFilter* filter_;
    MemoryContext scratch_ = make_scratch_context();
    Batch batch_;
    KeyEncoder encoder_;
    Vec<const Column*> fields_;
    Selection usable_;
    PerPlace<uint32> sizes_;
    uint64 blocks_read_ = 0;
};

}  // namespace etl
