// Puts tuples into one heap, for the length of one command.
//
// table_multi_insert does it until the load has proved large and has used up the table's free space. From then on the
// heap is extended many blocks at a time, and whole pages are filled, but for tuples that top up a page and
// batches whose values may have to be compressed.
#pragma once

#include "pg/write/toast_copier.h"

namespace etl {

// table_multi_insert takes slots, and only looks at their tuples.
class TupleCarriers {
  public:
    // Sets each tuple's t_self.
    void multi_insert(Relation heap, std::span<HeapTuple> tuples, CommandId command, int options);

  private:
    MemoryContext context_ = CurrentMemoryContext;
    TupleDesc no_columns_ = CreateTemplateTupleDesc(0);
    Vec<TupleTableSlot*> slots_;
};

class HeapAppender {
  public:
    HeapAppender(Relation heap, CommandId command, TupleCarriers& carriers);

    // In order. Sets each tuple's t_self.
    void append(std::span<HeapTuple> tuples);
    // Makes the blocks that were not needed available to others.
    void close() { release_spare_blocks(); }

  private:
    void insert(std::span<HeapTuple> tuples);
    [[nodiscard]] bool is_large() const;
    void extend();
    void release_spare_blocks();
    void append_by_pages(std::span<HeapTuple> tuples, bool toasts);
    void copy_values_and_fill_pages(std::span<HeapTuple> tuples);
    void fill_pages(std::span<HeapTuple> tuples);
    [[nodiscard]] std::size_t fitting(std::span<HeapTuple> tuples, Size free_space) const;
    Buffer lock_new_page();
    std::size_t fill_page(std::span<HeapTuple> tuples);

    Relation heap_;
    CommandId command_;
    TupleCarriers& carriers_;
    ToastCopier toast_copier_;
    bool may_fill_pages_;
    bool was_empty_;
    Size reserved_space_;  // by the fill factor
    std::size_t bytes_ = 0;
    BlockNumber first_new_block_ = InvalidBlockNumber;
    BlockNumber last_block_ = 0;
    BlockNumber next_spare_ = 0;
    BlockNumber spare_end_ = 0;
    alignas(HeapTupleHeaderData) std::array<char, SizeofHeapTupleHeader> stored_header_{};
};

}  // namespace etl
