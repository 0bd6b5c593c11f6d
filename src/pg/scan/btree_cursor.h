// Gives the entries of a btree for each of some records in turn, in the order of the search's direction.
//
// Most records' entries are read straight from the leaf that was guessed for them. However a leaf was reached, what
// lies between two of its entries is nowhere else in the index. Where that does not settle it, PostgreSQL's own scan
// takes over.
#pragma once

#include "pg/scan/btree_leaves.h"

namespace etl {

class BtreeCursor {
  public:
    BtreeCursor(Relation heap, Relation index, const IndexSearch& search);

    bool next_record();
    // The entry's page stays pinned until the next call, so vacuum cannot remove its row meanwhile.
    // Entries that were added since the record's first may come out of order.
    bool next_entry();
    // Lets later searches pass over the entry, whose row no one can see. Only PostgreSQL's scan can do that.
    void mark_dead() { scan_->kill_prior_tuple = scanning_ && !scan_->xactStartedInRecovery; }
    void close();

    [[nodiscard]] Place record() const { return visits_[started_ - 1].record; }
    [[nodiscard]] const ItemPointerData& row() const { return current_.row; }
    [[nodiscard]] IndexTuple entry() const { return current_.entry; }

  private:
    struct Found {
        ItemPointerData row;
        IndexTuple entry;
    };

    void read_leaf(BlockNumber block);
    void read_ahead();
    bool collect(Page page);
    void add_rows_of(IndexTuple entry);
    bool next_from_scan();

    Relation index_;
    const BtreeAccess& access_;
    MemoryContext context_ = CurrentMemoryContext;
    BtreeRange range_;
    IndexScanDesc scan_;
    std::span<const LeafVisit> visits_;
    std::size_t started_ = 0;
    std::size_t requested_ = 0;
    Buffer leaf_ = InvalidBuffer;

    // For the current record.
    Vec<Found> found_;
    std::size_t given_ = 0;
    bool complete_ = false;  // nothing follows what was found
    bool scanning_ = false;
    Found current_{};
    char* copies_ = static_cast<char*>(palloc(BLCKSZ));
    std::size_t copied_bytes_ = 0;
};

}  // namespace etl
