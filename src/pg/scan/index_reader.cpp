// Reads the rows of a heap that a btree finds for each of some records in turn.

#include "pg/scan/btree_cursor.h"
#include "pg/scan/heap_prefetch.h"
#include "pg/scan/reader.h"

namespace etl {
namespace {

// Few enough for their pages to stay in the processor's caches.
constexpr std::size_t kFetchedTogether = 256;
constexpr std::size_t kSortedTogether = 16 * 1024;

// Where a row is and the record that it was found for, as one number that sorts by the former.
struct Wanted {
    uint64 bits;
    static_assert(sizeof(Place) == 2);

    Wanted(const ItemPointerData& row, Place record)
        : bits(uint64{ItemPointerGetBlockNumberNoCheck(&row)} << 32 | uint64{row.ip_posid} << 16 | record) {}
    [[nodiscard]] Place record() const { return static_cast<Place>(bits); }
    void locate(ItemPointerData& row) const {
        ItemPointerSet(&row, static_cast<BlockNumber>(bits >> 32), static_cast<OffsetNumber>(bits >> 16));
    }
};

class IndexReader final : public Reader {
  public:
    IndexReader(const InputPlan& input, Batch& batch, Focus& focus, const IndexSearch& search)
        : batch_(batch),
          filter_(list_of(input.filter), {&focus}),
          access_(search.access),
          heap_(table_open(input.table, NoLock)),
          index_(index_open(search.access.index, AccessShareLock)),
          cursor_(heap_, index_, search),
          fetch_(table_index_fetch_begin(heap_)),
          row_(table_slot_create(heap_, nullptr)) {
        for (const ColumnUse& column : input.columns) {
            fields_.add({&batch.column(column.id), column.id.number, place_in_index(column.id.number)});
        }
        covering_ = std::ranges::all_of(fields_, [](const Field& field) { return field.in_index > 0; });
    }

    bool read() override {
        batch_.live.count = 0;
        const bool more = covering_ || access_.need != core::Need::kEvery ? read_in_turn() : read_together();
        filter_.filter(batch_, batch_.live);
        return more;
    }

    void read_occasional(const Selection& /*rows*/) override {}
    [[nodiscard]] const char* describe(Place /*row*/) const override { return "of the reference"; }

    void close() override {
        if (BufferIsValid(visibility_map_)) {
            ReleaseBuffer(visibility_map_);
        }
        ExecDropSingleTupleTableSlot(row_);
        table_index_fetch_end(fetch_);
        cursor_.close();
        index_close(index_, NoLock);
        table_close(heap_, NoLock);
    }

  private:
    struct Field {
        Column* column;
        AttrNumber in_heap;
        int in_index;  // 0 if the index does not have it as the heap does
    };

    [[nodiscard]] const FormData_pg_attribute& heap_column(AttrNumber number) const {
        return *TupleDescAttr(RelationGetDescr(heap_), number - 1);
    }

    [[nodiscard]] int place_in_index(AttrNumber number) const {
        for (int i = 0; i < IndexRelationGetNumberOfAttributes(index_); i++) {
            if (index_->rd_index->indkey.values[i] == number &&
                TupleDescAttr(RelationGetDescr(index_), i)->atttypid == heap_column(number).atttypid) {
                return i + 1;
            }
        }
        return 0;
    }

    bool next_entry() {
        while (!searching_ || !next_entry_of_record()) {
            searching_ = cursor_.next_record();
            if (!searching_) {
                return false;
            }
            found_ = 0;
        }
        return true;
    }

    bool next_entry_of_record() {
        const bool satisfied = found_ >= 2 && access_.need == core::Need::kTwo;
        return !satisfied && cursor_.next_entry() && !is_past_top();
    }

    bool fetch(ItemPointerData row, bool* dead_to_all = nullptr) {
        bool more_versions = false;
        const bool visible = table_index_fetch_tuple(fetch_, &row, snapshot_, row_, &more_versions, dead_to_all);
        if (visible) {
            pgstat_count_heap_fetch(index_);
        }
        return visible;
    }

    // Each row that is visible brings the end of its record's search nearer.
    bool read_in_turn() {
        while (batch_.live.count < kBatchSize && next_entry()) {
            bool dead_to_all = false;
            if (is_all_visible() || fetch(cursor_.row(), &dead_to_all)) {
                found_++;
                add_row(cursor_.record());
            } else if (dead_to_all) {
                cursor_.mark_dead();
            }
        }
        return !batch_.live.empty();
    }

    // As in a bitmap scan, the snapshot makes it safe to fetch a row after the index has moved on.
    bool read_together() {
        if (fetched_ == wanted_.size()) {
            find_more_rows();
        }
        const std::span<const Wanted> group =
            wanted_.span().subspan(fetched_, std::min(kFetchedTogether, wanted_.size() - fetched_));
        std::array<ItemPointerData, kFetchedTogether> rows;
        for (std::size_t i = 0; i < group.size(); i++) {
            group[i].locate(rows[i]);
        }
        CHECK_FOR_INTERRUPTS();
        prefetch_rows(heap_, {rows.data(), group.size()});
        for (std::size_t i = 0; i < group.size(); i++) {
            if (fetch(rows[i])) {
                add_row(group[i].record());
            }
        }
        fetched_ += group.size();
        return !group.empty();
    }

    // In the heap's order, a page is found once for all its rows.
    void find_more_rows() {
        wanted_.clear();
        fetched_ = 0;
        while (wanted_.size() < kSortedTogether && next_entry()) {
            wanted_.add({cursor_.row(), cursor_.record()});
        }
        std::ranges::sort(wanted_, {}, &Wanted::bits);
    }

    // Whether the entry ranks below the first row, when two have been found. Its type is passed by value.
    // One that ranks above can come too, of a row that was added after the search began.
    bool is_past_top() {
        if (access_.need != core::Need::kTop) {
            return false;
        }
        const auto column = static_cast<AttrNumber>(access_.keys.count() + 1);
        NullableDatum rank{};
        rank.value = index_getattr(cursor_.entry(), column, RelationGetDescr(index_), &rank.isnull);
        top_ = found_ == 0 ? rank : top_;
        return found_ >= 2 && (ScanDirectionIsForward(access_.direction) ? comes_before(top_, rank, column)
                                                                         : comes_before(rank, top_, column));
    }

    [[nodiscard]] bool comes_before(NullableDatum a, NullableDatum b, AttrNumber column) const {
        const int16 options = index_->rd_indoption[column - 1];
        if (a.isnull || b.isnull) {
            return a.isnull != b.isnull && a.isnull == ((options & INDOPTION_NULLS_FIRST) != 0);
        }
        const int order =
            DatumGetInt32(FunctionCall2(index_getprocinfo(index_, column, BTORDER_PROC), a.value, b.value));
        return (options & INDOPTION_DESC) != 0 ? order > 0 : order < 0;
    }

    // As in an index-only scan, a page on which all is visible need not be visited.
    bool is_all_visible() {
        const BlockNumber block = ItemPointerGetBlockNumberNoCheck(&cursor_.row());
        const bool visible = covering_ && VM_ALL_VISIBLE(heap_, block, &visibility_map_);
        if (visible) {
            PredicateLockPage(heap_, block, snapshot_);
        }
        return visible;
    }

    void add_row(Place record) {
        const auto place = static_cast<Place>(batch_.live.count);
        batch_.live.add(place);
        for (const Field& field : fields_) {
            bool null = false;
            const Datum value = covering_
                                    ? index_getattr(cursor_.entry(), field.in_index, RelationGetDescr(index_), &null)
                                    : slot_getattr(row_, field.in_heap, &null);
            field.column->set_copy(place, value, null, heap_column(field.in_heap));
        }
        positions_[place] = record;
    }

    Batch& batch_;
    Evaluators filter_;
    const BtreeAccess& access_;
    Snapshot snapshot_ = GetActiveSnapshot();
    Relation heap_;
    Relation index_;
    BtreeCursor cursor_;
    IndexFetchTableData* fetch_;
    TupleTableSlot* row_;
    Vec<Field> fields_;
    bool covering_;
    Buffer visibility_map_ = InvalidBuffer;

    Vec<Wanted> wanted_;
    std::size_t fetched_ = 0;
    bool searching_ = false;
    int64 found_ = 0;
    NullableDatum top_{};
};

}  // namespace

Reader* Reader::create(const InputPlan& input, Batch& batch, Focus& focus, const IndexSearch& search) {
    return make_unzeroed<IndexReader>(input, batch, focus, search);
}

}  // namespace etl
