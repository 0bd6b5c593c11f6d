#include "pg/write/heap_page.h"

#include "pg/support/nodes.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wdeprecated-volatile"  // in PostgreSQL's macros for critical sections
#endif

namespace etl {
namespace {

// What a tuple's header says of its columns. All else in it is about its transaction.
constexpr uint16 kColumnFlags = HEAP_HASNULL | HEAP_HASVARWIDTH | HEAP_HASEXTERNAL;

uint16 flags_of(HeapTuple tuple, const HeapTupleHeaderData& stored) {
    return (stored.t_infomask & ~kColumnFlags) | (tuple->t_data->t_infomask & kColumnFlags);
}

void lay_out(Page page, BlockNumber block, std::span<HeapTuple> tuples, const HeapTupleHeaderData& stored) {
    PageInit(page, BLCKSZ, 0);
    auto& bounds = *as<PageHeaderData>(page);
    LocationIndex upper = bounds.pd_upper;
    for (OffsetNumber offset = FirstOffsetNumber; HeapTuple tuple : tuples) {
        upper -= MAXALIGN(tuple->t_len);
        ItemIdData line_pointer;
        ItemIdSetNormal(&line_pointer, upper, tuple->t_len);
        *PageGetItemId(page, offset) = line_pointer;
        auto* header = as<HeapTupleHeaderData>(std::memcpy(page + upper, tuple->t_data, tuple->t_len));
        header->t_choice = stored.t_choice;
        header->t_infomask = flags_of(tuple, stored);
        header->t_infomask2 = stored.t_infomask2;
        ItemPointerSet(&header->t_ctid, block, offset);
        ItemPointerSet(&tuple->t_self, block, offset++);
    }
    bounds.pd_upper = upper;
    bounds.pd_lower += tuples.size() * sizeof(ItemIdData);
}

// In WAL a tuple has a shorter header than on its page, so `room` need be no larger than that. Returns the length.
int pack_for_wal(std::span<HeapTuple> tuples, const HeapTupleHeaderData& stored, char* room) {
    std::size_t used = 0;
    for (HeapTuple tuple : tuples) {
        auto* header = as<xl_multi_insert_tuple>(room + SHORTALIGN(used));
        const uint32 length = tuple->t_len - SizeofHeapTupleHeader;
        header->datalen = length;
        header->t_infomask2 = stored.t_infomask2;
        header->t_infomask = flags_of(tuple, stored);
        header->t_hoff = tuple->t_data->t_hoff;
        used = SHORTALIGN(used) + SizeOfMultiInsertTuple;
        std::memcpy(room + used, tuple->t_data->t_bits, length);
        used += length;
    }
    return static_cast<int>(used);
}

// The record of COPY, which is a quarter smaller than an image of a page of short rows, and can be decoded logically.
XLogRecPtr log_insertion(Relation heap, Buffer buffer, std::span<HeapTuple> tuples, const HeapTupleHeaderData& stored,
                         bool ends_batch) {
    const bool decoded = RelationIsLogicallyLogged(heap);
    xl_heap_multi_insert record{};
    record.flags = (ends_batch ? XLH_INSERT_LAST_IN_MULTI : 0) | (decoded ? XLH_INSERT_CONTAINS_NEW_TUPLE : 0);
    record.ntuples = tuples.size();
    PGAlignedBlock packed;
    XLogBeginInsert();
    XLogRegisterData(as<char>(&record), SizeOfHeapMultiInsert);
    XLogRegisterBuffer(0, buffer, REGBUF_STANDARD | REGBUF_WILL_INIT | (decoded ? REGBUF_KEEP_DATA : 0));
    XLogRegisterBufData(0, packed.data, pack_for_wal(tuples, stored, packed.data));
    XLogSetRecordFlags(XLOG_INCLUDE_ORIGIN);
    return XLogInsert(RM_HEAP2_ID, XLOG_HEAP2_MULTI_INSERT | XLOG_HEAP_INIT_PAGE);
}

}  // namespace

void fill_new_page(Relation heap, Buffer buffer, std::span<HeapTuple> tuples, const HeapTupleHeaderData& stored,
                   bool ends_batch) {
    Page page = BufferGetPage(buffer);
    START_CRIT_SECTION();
    lay_out(page, BufferGetBlockNumber(buffer), tuples, stored);
    MarkBufferDirty(buffer);
    if (RelationNeedsWAL(heap)) {
        const XLogRecPtr end = log_insertion(heap, buffer, tuples, stored, ends_batch);
        PageSetLSN(page, end);
    }
    END_CRIT_SECTION();
}

}  // namespace etl
