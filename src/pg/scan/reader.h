// Reads an input's rows into batches.
#pragma once

#include "pg/scan/btree_range.h"
#include "pg/scan/dealer.h"
#include "pg/vector/evaluator.h"

namespace etl {

class Reader {
  public:
    // Reads the lanes that `dealer` gives, under the active snapshot. Workers read a query only if it is divided.
    static Reader* create(const InputPlan& input, Batch& batch, Dealer& dealer, Focus& focus);
    // Reads the rows of an open cursor, which has the input's columns.
    static Reader* create(const InputPlan& input, Batch& batch, Cursor& cursor);

    // Reads the rows that a search finds. The position of each is the record that it was found for.
    static Reader* create(const InputPlan& input, Batch& batch, Focus& focus, const IndexSearch& search);

    // Fills the batch from the current lane; false at its end. The values last until the next call, or until the
    // current memory context is reset.
    virtual bool read() = 0;
    // Adds the input's occasional columns for some rows of the batch.
    virtual void read_occasional(const Selection& rows) = 0;
    // Says where a row is, for want of a row_id.
    [[nodiscard]] virtual const char* describe(Place row) const = 0;
    virtual void close() = 0;

    // Tells the rows of an input apart, and rises in the order of reading.
    [[nodiscard]] uint64 position(Place row) const { return positions_[row]; }
    [[nodiscard]] uint64 blocks_read() const { return blocks_read_; }

  protected:
    ~Reader() = default;

    PerPlace<uint64> positions_;
    uint64 blocks_read_ = 0;
};

Reader* make_heap_reader(const InputPlan& input, Batch& batch, Dealer& dealer, Focus& focus);

}  // namespace etl
