// Reads heaps a page at a time. A batch points into the pages, which stay pinned until the next one is read.

#include "pg/scan/reader.h"
#include "pg/support/relations.h"
#include "pg/vector/deformer.h"

namespace etl {
namespace {

// Well within the ring of buffers that a bulk read cycles through.
constexpr int kMaxPinnedPages = 16;
constexpr int kOffsetBits = 16;

class HeapReader final : public Reader {
  public:
    HeapReader(const InputPlan& input, Batch& batch, Dealer& dealer, Focus& focus)
        : input_(input), batch_(batch), dealer_(dealer), filter_(list_of(input.filter), {&focus}) {
        // As in a sequential scan, a large table must not push everything else out of shared buffers.
        strategy_ =
            input.total_blocks() > static_cast<uint64>(NBuffers) / 4 ? GetAccessStrategy(BAS_BULKREAD) : nullptr;
    }

    bool read() override {
        CHECK_FOR_INTERRUPTS();
        unpin_pages();
        count_ = 0;
        while (pinned_ < kMaxPinnedPages && count_ + MaxHeapTuplesPerPage <= kBatchSize && next_page()) {
            collect_page();
        }
        if (pinned_ == 0) {
            return false;
        }
        batch_.live.select_first(count_);

        deformer_->deform(tuples_, batch_.live);
        if (whole_tuples_ != nullptr) {
            provide_whole_tuples();
        }
        filter_.filter(batch_, batch_.live);
        return true;
    }

    void read_occasional(const Selection& rows) override { occasional_deformer_->deform(tuples_, rows); }

    [[nodiscard]] const char* describe(Place row) const override {
        const char* ctid =
            psprintf("(%u,%u)", static_cast<BlockNumber>((positions_[row] >> kOffsetBits) - first_block_),
                     static_cast<OffsetNumber>(positions_[row]));
        return RelationGetRelid(heap_) == input_.table
                   ? psprintf("ctid %s", ctid)
                   : psprintf("ctid %s of %s", ctid, RelationGetRelationName(heap_));
    }

    void close() override {
        unpin_pages();
        close_heap();
    }

  private:
    static_assert(MaxHeapTuplesPerPage <= kBatchSize, "a page must fit in a batch");

    // A batch comes from one heap, as partitions may order their columns differently.
    bool next_page() {
        if (!has_block_ && !dealer_.next_block(&block_)) {
            return false;
        }
        has_block_ = heap_ == nullptr || block_ < first_block_ || block_ >= end_block_;
        if (has_block_ && pinned_ == 0) {
            open_heap();
            has_block_ = false;
        }
        return !has_block_;
    }

    void open_heap() {
        close_heap();
        int index = 0;
        first_block_ = 0;
        for (; block_ >= (end_block_ = first_block_ + list_nth_oid(input_.blocks, index)); index++) {
            first_block_ = end_block_;
        }
        heap_ = table_open(list_nth_oid(input_.heaps, index), AccessShareLock);
        PredicateLockRelation(heap_, snapshot_);
        pgstat_count_heap_scan(heap_);
        MemoryContextReset(heap_context_);
        in_context(heap_context_, [&] {
            deformer_ = make_deformer(input_.columns);
            occasional_deformer_ = make_deformer(input_.occasional);
            to_table_layout_ = whole_tuples_ != nullptr
                                   ? convert_tuples_by_name(columns_of_relation(RelationGetRelid(heap_)),
                                                            columns_of_relation(input_.table))
                                   : nullptr;
        });
    }

    Deformer* make_deformer(const ColumnSet& columns) {
        TupleDesc layout = CreateTupleDescCopyConstr(RelationGetDescr(heap_));
        const std::span<Column*> wanted = make_array<Column*>(layout->natts);
        for (const ColumnUse& column : columns.where([](ColumnId id) { return id.number != kWholeTuple; })) {
            const AttrNumber number =
                RelationGetRelid(heap_) == input_.table
                    ? column.id.number
                    : get_attnum(RelationGetRelid(heap_), get_attname(input_.table, column.id.number, false));
            wanted[number - 1] = &batch_.column(column.id);
        }
        return make<Deformer>(layout, wanted);
    }

    void provide_whole_tuples() {
        TupleDesc layout = RelationGetDescr(heap_);
        for (int i = 0; i < count_; i++) {
            HeapTuple tuple = &(sized_tuples_[i] = {lengths_[i], {}, InvalidOid, tuples_[i]});
            if (unlikely(to_table_layout_ != nullptr)) {
                tuple = execute_attr_map_tuple(tuple, to_table_layout_);
            } else if (unlikely(HeapTupleHeaderGetNatts(tuples_[i]) < layout->natts)) {
                tuple = heap_expand_tuple(tuple, layout);
            }
            whole_tuples_->set(i, PointerGetDatum(tuple), false);
        }
    }

    void collect_page() {
        const auto number = static_cast<BlockNumber>(block_ - first_block_);
        const Buffer buffer = ReadBufferExtended(heap_, MAIN_FORKNUM, number, RBM_NORMAL, strategy_);
        pages_[pinned_++] = buffer;
        blocks_read_++;
        Page page = BufferGetPage(buffer);
        heap_page_prune_opt(heap_, buffer);
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        compat_check_snapshot_age(snapshot_, heap_, page);
        const bool all_visible =
            PageIsAllVisible(page) && !snapshot_->takenDuringRecovery && !IsolationIsSerializable();
        int count = count_;
        const uint64 first_position = block_ << kOffsetBits;
        const auto collect = [&](auto is_wanted) {
            for (unsigned offset = FirstOffsetNumber, last = PageGetMaxOffsetNumber(page); offset <= last; offset++) {
                const ItemIdData item = *PageGetItemId(page, offset);
                if (likely(ItemIdIsNormal(&item)) && is_wanted(offset)) {
                    core::prefetch(page + item.lp_off + SizeofHeapTupleHeader);
                    tuples_[count] = as<HeapTupleHeaderData>(page + item.lp_off);
                    lengths_[count] = item.lp_len;
                    positions_[count++] = first_position | offset;
                }
            }
        };
        all_visible ? collect([](OffsetNumber /*offset*/) { return true; })
                    : collect([&](OffsetNumber offset) { return is_visible(buffer, number, offset); });
        LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
        compat_count_rows_scanned(heap_, count - count_);
        count_ = count;
    }

    bool is_visible(Buffer buffer, BlockNumber number, OffsetNumber offset) {
        ItemId item = PageGetItemId(BufferGetPage(buffer), offset);
        HeapTupleData tuple{ItemIdGetLength(item),
                            {},
                            RelationGetRelid(heap_),
                            as<HeapTupleHeaderData>(PageGetItem(BufferGetPage(buffer), item))};
        ItemPointerSet(&tuple.t_self, number, offset);
        const bool visible = HeapTupleSatisfiesVisibility(&tuple, snapshot_, buffer);
        if (IsolationIsSerializable()) {
            HeapCheckForSerializableConflictOut(visible, heap_, &tuple, buffer, snapshot_);
        }
        return visible;
    }

    void unpin_pages() {
        while (pinned_ > 0) {
            ReleaseBuffer(pages_[--pinned_]);
        }
    }

    void close_heap() {
        if (heap_ != nullptr) {
            table_close(std::exchange(heap_, nullptr), NoLock);
        }
    }

    const InputPlan& input_;
    Batch& batch_;
    Dealer& dealer_;
    Evaluators filter_;
    Snapshot snapshot_ = GetActiveSnapshot();
    BufferAccessStrategy strategy_;

    // Blocks are numbered through all the heaps.
    uint64 block_ = 0;
    bool has_block_ = false;  // dealt, but left for the next batch
    Relation heap_ = nullptr;
    uint64 first_block_ = 0;
    uint64 end_block_ = 0;
    MemoryContext heap_context_ = make_context();
    Deformer* deformer_ = nullptr;
    Deformer* occasional_deformer_ = nullptr;

    std::array<Buffer, kMaxPinnedPages> pages_{};
    int pinned_ = 0;
    int count_ = 0;
    PerPlace<HeapTupleHeader> tuples_;
    PerPlace<uint16> lengths_;

    Column* whole_tuples_ =
        input_.columns.find({kSource, kWholeTuple}) >= 0 ? &batch_.column({kSource, kWholeTuple}) : nullptr;
    PerPlace<HeapTupleData> sized_tuples_;
    TupleConversionMap* to_table_layout_ = nullptr;
};

}  // namespace

Reader* make_heap_reader(const InputPlan& input, Batch& batch, Dealer& dealer, Focus& focus) {
    return make_unzeroed<HeapReader>(input, batch, dealer, focus);
}

}  // namespace etl
