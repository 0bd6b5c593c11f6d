// Adds entries with rising keys to the end of a table's only index, a page at a time.
//
// This is the btree's own shortcut for its rightmost page, taken once for many entries. A key above every other in the
// index has no duplicate, so there is nothing to check for uniqueness. Whatever else an insert may need, such as a page
// split, is left to PostgreSQL: the caller inserts the usual way each entry that is not appended.
#pragma once

#include "pg/support/arena.h"

namespace etl {

class IndexAppender {
  public:
    // Null unless the table's indexes, which are open, are just one btree on plain columns.
    static IndexAppender* create(const ResultRelInfo& table);

    IndexAppender(Relation heap, Relation index) : heap_(heap), index_(index) {}

    // Forms, in the current memory context, the entries of the first tuples, as far as their keys rise.
    void prepare(std::span<const HeapTuple> tuples);
    // Appends those from number `first` on that fit on the last page. Returns how many.
    std::size_t append(std::size_t first);

  private:
    [[nodiscard]] IndexTuple form_entry(HeapTuple tuple) const;
    [[nodiscard]] bool precedes(IndexTuple a, IndexTuple b) const;
    [[nodiscard]] bool belongs_at_end(Page page, IndexTuple entry) const;
    std::size_t fill(Buffer buffer, std::span<IndexTuple> entries) const;

    Relation heap_;
    Relation index_;
    FmgrInfo* order_ = index_getprocinfo(index_, 1, BTORDER_PROC);
    Vec<IndexTuple> entries_;
};

}  // namespace etl
