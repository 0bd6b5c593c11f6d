#include "pg/write/index_appender.h"

#include "pg/support/nodes.h"

namespace etl {
namespace {

// Each page that a batch appends to is logged whole, which for fewer is more WAL than their own records.
constexpr std::size_t kFewestEntries = 64;
// Far below the size that a btree refuses, and small enough for a page to take many.
constexpr Size kLargestEntry = BLCKSZ / 64;

bool is_plain_btree(Relation index, const IndexInfo& info) {
    return index->rd_rel->relam == BTREE_AM_OID && info.ii_ReadyForInserts && info.ii_Expressions == NIL &&
           info.ii_Predicate == NIL && info.ii_ExclusionOps == nullptr &&
           (index->rd_indoption[0] & INDOPTION_DESC) == 0;
}

bool has_room(Page page, IndexTuple entry) { return PageGetFreeSpace(page) >= MAXALIGN(IndexTupleSize(entry)); }

}  // namespace

IndexAppender* IndexAppender::create(const ResultRelInfo& table) {
    return table.ri_NumIndices == 1 && is_plain_btree(table.ri_IndexRelationDescs[0], *table.ri_IndexRelationInfo[0])
               ? make<IndexAppender>(table.ri_RelationDesc, table.ri_IndexRelationDescs[0])
               : nullptr;
}

void IndexAppender::prepare(std::span<const HeapTuple> tuples) {
    entries_.clear();
    for (HeapTuple tuple : tuples.size() < kFewestEntries ? tuples.first(0) : tuples) {
        IndexTuple entry = form_entry(tuple);
        if (entry == nullptr || (!entries_.empty() && !precedes(entries_.back(), entry))) {
            break;
        }
        entries_.add(entry);
    }
    entries_.truncate(entries_.size() < kFewestEntries ? 0 : entries_.size());
}

// Null if it is too large, which is told beforehand so that forming it cannot raise.
IndexTuple IndexAppender::form_entry(HeapTuple tuple) const {
    TupleDesc columns = RelationGetDescr(index_);
    std::array<Datum, INDEX_MAX_KEYS> values;
    std::array<bool, INDEX_MAX_KEYS> nulls;
    for (int i = 0; i < columns->natts; i++) {
        values[i] = heap_getattr(tuple, index_->rd_index->indkey.values[i], RelationGetDescr(heap_), &nulls[i]);
    }
    if (HeapTupleHasExternal(tuple) || heap_compute_data_size(columns, values.data(), nulls.data()) > kLargestEntry) {
        return nullptr;
    }
    IndexTuple entry = index_form_tuple(columns, values.data(), nulls.data());
    entry->t_tid = tuple->t_self;
    return entry;
}

// By the first column alone, and not if it is NULL.
bool IndexAppender::precedes(IndexTuple a, IndexTuple b) const {
    NullableDatum first{};
    NullableDatum second{};
    first.value = index_getattr(a, 1, RelationGetDescr(index_), &first.isnull);
    second.value = index_getattr(b, 1, RelationGetDescr(index_), &second.isnull);
    return !first.isnull && !second.isnull &&
           DatumGetInt32(FunctionCall2Coll(order_, index_->rd_indcollation[0], first.value, second.value)) < 0;
}

// An empty page does not tell where its keys begin.
bool IndexAppender::belongs_at_end(Page page, IndexTuple entry) const {
    const BTPageOpaqueData* opaque = BTPageGetOpaque(page);
    const OffsetNumber last = PageGetMaxOffsetNumber(page);
    return P_RIGHTMOST(opaque) && P_ISLEAF(opaque) && !P_IGNORE(opaque) && last >= P_FIRSTDATAKEY(opaque) &&
           precedes(as<IndexTupleData>(PageGetItem(page, PageGetItemId(page, last))), entry);
}

std::size_t IndexAppender::append(std::size_t first) {
    const Buffer buffer = first < entries_.size() ? compat_last_btree_leaf(index_) : InvalidBuffer;
    if (!BufferIsValid(buffer)) {
        return 0;
    }
    _bt_unlockbuf(index_, buffer);
    _bt_lockbuf(index_, buffer, BT_WRITE);
    std::size_t count = 0;
    if (!belongs_at_end(BufferGetPage(buffer), entries_[first])) {
        entries_.clear();
    } else if (has_room(BufferGetPage(buffer), entries_[first])) {
        count = fill(buffer, entries_.span().subspan(first));
    }
    _bt_relbuf(index_, buffer);
    return count;
}

std::size_t IndexAppender::fill(Buffer buffer, std::span<IndexTuple> entries) const {
    CheckForSerializableConflictIn(index_, nullptr, BufferGetBlockNumber(buffer));
    GenericXLogState* change = GenericXLogStart(index_);
    Page page = GenericXLogRegisterBuffer(change, buffer, GENERIC_XLOG_FULL_IMAGE);
    std::size_t count = 0;
    for (; count < entries.size() && has_room(page, entries[count]); count++) {
        if (PageAddItem(page, reinterpret_cast<char*>(entries[count]), IndexTupleSize(entries[count]),
                        InvalidOffsetNumber, false, false) == InvalidOffsetNumber) {
            elog(ERROR, "failed to add an entry to index \"%s\"", RelationGetRelationName(index_));
        }
    }
    GenericXLogFinish(change);
    return count;
}

}  // namespace etl
