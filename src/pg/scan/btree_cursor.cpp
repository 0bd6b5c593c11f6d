#include "pg/scan/btree_cursor.h"

namespace etl {
namespace {

// A search that needs only its first rows is mostly content with these.
constexpr std::size_t kFirstRows = 4;
constexpr std::size_t kLeavesAhead = 64;

}  // namespace

BtreeCursor::BtreeCursor(Relation heap, Relation index, const IndexSearch& search)
    : index_(index),
      access_(search.access),
      range_(index, search),
      scan_(compat_begin_index_scan(heap, index, GetActiveSnapshot(), search.access.operators.count())),
      visits_(guess_leaves(index, range_, search.records)) {
    scan_->xs_want_itup = true;
}

bool BtreeCursor::next_record() {
    if (started_ == visits_.size()) {
        return false;
    }
    CHECK_FOR_INTERRUPTS();
    const LeafVisit& visit = visits_[started_++];
    range_.aim_at(visit.record);
    found_.clear();
    given_ = copied_bytes_ = 0;
    complete_ = scanning_ = false;
    if (visit.block != P_NONE) {
        read_leaf(visit.block);
    }
    return true;
}

void BtreeCursor::read_leaf(BlockNumber block) {
    const int64 blocks_read = pgBufferUsage.shared_blks_read;
    leaf_ = ReleaseAndReadBuffer(leaf_, index_, block);
    if (pgBufferUsage.shared_blks_read > blocks_read) {
        read_ahead();
    }
    LockBuffer(leaf_, BUFFER_LOCK_SHARE);
    Page page = BufferGetPage(leaf_);
    compat_check_snapshot_age(scan_->xs_snapshot, index_, page);
    if (is_in_tree(page, 0) && collect(page)) {
        PredicateLockPage(index_, block, scan_->xs_snapshot);
        pgstat_count_index_scan(index_);
        pgstat_count_index_tuples(index_, found_.count());
    } else {
        found_.clear();
    }
    LockBuffer(leaf_, BUFFER_LOCK_UNLOCK);
}

// A leaf was not in memory, so the next ones had better be on their way.
void BtreeCursor::read_ahead() {
    const std::size_t end = std::min(started_ + kLeavesAhead, visits_.size());
    for (requested_ = std::max(requested_, started_); requested_ < end; requested_++) {
        if (visits_[requested_].block != visits_[requested_ - 1].block) {
            PrefetchBuffer(index_, MAIN_FORKNUM, visits_[requested_].block);
        }
    }
}

// False if the range may begin on another page, or if all of it is needed and it may end on one.
bool BtreeCursor::collect(Page page) {
    const int first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
    const int last = PageGetMaxOffsetNumber(page);
    for (int offset = first; offset <= last; offset += PG_CACHE_LINE_SIZE / 2 / sizeof(ItemIdData)) {
        core::prefetch(PageGetItemId(page, offset));
    }
    const int start = range_.find_start(page, first);
    const bool forward = ScanDirectionIsForward(access_.direction);
    if (forward ? start == first : start > last) {
        return false;
    }
    const std::size_t wanted = access_.need == core::Need::kEvery ? SIZE_MAX : kFirstRows;
    for (int offset = forward ? start : start - 1; offset >= first && offset <= last && found_.size() < wanted;
         offset += forward ? 1 : -1) {
        IndexTuple entry = entry_at(page, offset);
        if ((complete_ = range_.stretch_of(entry) != BtreeRange::Stretch::kWithin)) {
            break;
        }
        if (!scan_->ignore_killed_tuples || !ItemIdIsDead(PageGetItemId(page, offset))) {
            add_rows_of(entry);
        }
    }
    found_.truncate(complete_ ? found_.size() : std::min(found_.size(), kFirstRows));
    return complete_ || access_.need != core::Need::kEvery;
}

void BtreeCursor::add_rows_of(IndexTuple entry) {
    auto* copy = as<IndexTupleData>(std::memcpy(copies_ + copied_bytes_, entry, IndexTupleSize(entry)));
    copied_bytes_ += MAXALIGN(IndexTupleSize(entry));
    if (!BTreeTupleIsPosting(copy)) {
        found_.add({copy->t_tid, copy});
        return;
    }
    for (const ItemPointerData& row : std::span(BTreeTupleGetPosting(copy), BTreeTupleGetNPosting(copy))) {
        found_.add({row, copy});
    }
}

bool BtreeCursor::next_entry() {
    if (given_ < found_.size()) {
        current_ = found_[given_++];
        return true;
    }
    // What the scan allocates must outlast the batch.
    return !complete_ && in_context(context_, [&] { return next_from_scan(); });
}

// The scan starts from the beginning, and so meets again the few rows that were given.
bool BtreeCursor::next_from_scan() {
    if (!std::exchange(scanning_, true)) {
        index_rescan(scan_, range_.conditions().data(), static_cast<int>(range_.conditions().size()), nullptr, 0);
    }
    while (ItemPointer row = index_getnext_tid(scan_, access_.direction)) {
        CHECK_FOR_INTERRUPTS();
        if (std::ranges::none_of(found_, [&](Found& given) { return ItemPointerEquals(&given.row, row); })) {
            current_ = {*row, scan_->xs_itup};
            return true;
        }
    }
    complete_ = true;
    return false;
}

void BtreeCursor::close() {
    if (BufferIsValid(leaf_)) {
        ReleaseBuffer(leaf_);
    }
    index_endscan(scan_);
}

}  // namespace etl
