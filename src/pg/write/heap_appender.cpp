#include "pg/write/heap_appender.h"

#include "core/batch.h"
#include "pg/support/nodes.h"
#include "pg/write/heap_page.h"
#include "pg/write/premapping.h"

namespace etl {

namespace {

constexpr std::size_t kLargeLoadBytes = std::size_t{1024} * 1024;
constexpr std::size_t kMostSlots = 256;
constexpr uint32 kLargestExtension = 128;
// A load leaves no more than this share of what it wrote as empty pages.
constexpr std::size_t kWrittenPerSpareBlock = 16;
constexpr XLogRecPtr kWalBetweenWakeups = XLogRecPtr{4} * 1024 * 1024;

// The commit will have to wait for the load's WAL, so the WAL writer had better start on it, on another core.
void wake_wal_writer() {
    static XLogRecPtr woken_at = 0;
    if (XactLastRecEnd > woken_at + kWalBetweenWakeups) {
        woken_at = XactLastRecEnd;
        compat_wake_wal_writer();
    }
}

}  // namespace

void TupleCarriers::multi_insert(Relation heap, std::span<HeapTuple> tuples, CommandId command, int options) {
    for (; tuples.size() > kMostSlots; tuples = tuples.subspan(kMostSlots)) {
        multi_insert(heap, tuples.first(kMostSlots), command, options);
    }
    while (slots_.size() < tuples.size()) {
        slots_.add(in_context(context_, [&] { return MakeSingleTupleTableSlot(no_columns_, &TTSOpsHeapTuple); }));
    }
    for (std::size_t i = 0; i < tuples.size(); i++) {
        // A slot that claims to own its tuple is not made to copy it. These are never cleared, so it is never freed.
        as<HeapTupleTableSlot>(slots_[i])->tuple = tuples[i];
        slots_[i]->tts_flags = TTS_FLAG_SHOULDFREE;
    }
    table_multi_insert(heap, slots_.begin(), static_cast<int>(tuples.size()), command, options, nullptr);
    for (std::size_t i = 0; i < tuples.size(); i++) {
        tuples[i]->t_self = slots_[i]->tts_tid;
    }
}

// A table that serves logical decoding as a catalog needs further records.
HeapAppender::HeapAppender(Relation heap, CommandId command, TupleCarriers& carriers)
    : heap_(heap),
      command_(command),
      carriers_(carriers),
      toast_copier_(heap),
      may_fill_pages_(!RelationIsAccessibleInLogicalDecoding(heap)),
      was_empty_(RelationGetNumberOfBlocks(heap) == 0),
      reserved_space_(RelationGetTargetPageFreeSpace(heap, HEAP_DEFAULT_FILLFACTOR)) {}

void HeapAppender::append(std::span<HeapTuple> tuples) {
    std::size_t bytes = 0;
    bool toasts = false;
    for (HeapTuple tuple : tuples) {
        bytes += tuple->t_len + sizeof(ItemIdData) + MAXIMUM_ALIGNOF;
        toasts |= needs_toast(tuple);
    }
    if (RelationNeedsWAL(heap_)) {
        map_wal_buffers(bytes);
    }
    const auto can_copy = [&](HeapTuple tuple) { return toast_copier_.can_copy(tuple); };
    if (is_large() && may_fill_pages_ && (!toasts || std::ranges::all_of(tuples, can_copy))) {
        append_by_pages(tuples, toasts);
    } else {
        if (is_large() && !toasts && last_block_ + bytes / BLCKSZ + 1 >= spare_end_) {
            extend();
            release_spare_blocks();
        }
        insert(tuples);
    }
    if ((bytes_ += bytes) >= kLargeLoadBytes && first_new_block_ == InvalidBlockNumber) {
        first_new_block_ = RelationGetNumberOfBlocks(heap_);
    }
    wake_wal_writer();
}

void HeapAppender::insert(std::span<HeapTuple> tuples) {
    // A table that was empty has no free space to look for, until there are spare blocks.
    carriers_.multi_insert(heap_, tuples, command_, was_empty_ && spare_end_ == 0 ? TABLE_INSERT_SKIP_FSM : 0);
    last_block_ = ItemPointerGetBlockNumber(&tuples.back()->t_self);
    // If it was a toasted copy that was stored, the tuple was given its header first.
    std::memcpy(stored_header_.data(), tuples.back()->t_data, stored_header_.size());
}

// Once inserts reach blocks that the table did not have, it has no free space left to use.
bool HeapAppender::is_large() const {
    return first_new_block_ != InvalidBlockNumber && (spare_end_ > 0 || last_block_ >= first_new_block_) &&
           !RelationUsesLocalBuffers(heap_);
}

void HeapAppender::extend() {
    release_spare_blocks();
    std::array<Buffer, kLargestExtension> buffers{};
    const auto pinnable = static_cast<std::size_t>(NBuffers / 64);
    const auto wanted = static_cast<uint32>(
        std::clamp<std::size_t>(std::min(bytes_ / BLCKSZ / kWrittenPerSpareBlock, pinnable), 1, kLargestExtension));
    const uint32 added = compat_extend_heap(heap_, wanted, buffers.data(), [](Buffer buffer) {
        map_buffers_near(buffer, COMPAT_EXTENDS_IN_BULK ? 2 * static_cast<int>(kLargestExtension) : 1);
    });
    next_spare_ = BufferGetBlockNumber(buffers[0]);
    spare_end_ = next_spare_ + added;
    std::for_each_n(buffers.begin(), added, ReleaseBuffer);
}

// They stay uninitialised, as PostgreSQL leaves the pages that it adds for other backends.
void HeapAppender::release_spare_blocks() {
    if (next_spare_ < spare_end_) {
        for (BlockNumber block = next_spare_; block < spare_end_; block++) {
            RecordPageWithFreeSpace(heap_, block, BLCKSZ - SizeOfPageHeaderData);
        }
        FreeSpaceMapVacuumRange(heap_, std::exchange(next_spare_, spare_end_), spare_end_);
    }
}

void HeapAppender::append_by_pages(std::span<HeapTuple> tuples, bool toasts) {
    const Buffer last = ReadBuffer(heap_, last_block_);
    LockBuffer(last, BUFFER_LOCK_SHARE);
    const std::size_t topping_up = fitting(tuples, PageGetHeapFreeSpace(BufferGetPage(last)));
    UnlockReleaseBuffer(last);
    if (topping_up > 0) {
        RelationSetTargetBlock(heap_, last_block_);
        insert(tuples.first(topping_up));
    }
    if (toasts) {
        copy_values_and_fill_pages(tuples.subspan(topping_up));
    } else {
        fill_pages(tuples.subspan(topping_up));
    }
}

void HeapAppender::copy_values_and_fill_pages(std::span<HeapTuple> tuples) {
    const std::span<HeapTuple> toasted = make_array<HeapTuple>(tuples.size());
    std::ranges::transform(tuples, toasted.begin(), [&](HeapTuple tuple) { return toast_copier_.copy(tuple); });
    fill_pages(toasted);
    for (std::size_t i = 0; i < tuples.size(); i++) {
        tuples[i]->t_self = toasted[i]->t_self;
    }
}

void HeapAppender::fill_pages(std::span<HeapTuple> tuples) {
    // As in heap_multi_insert, a serializable reader must be noticed whether it comes before or after.
    CheckForSerializableConflictIn(heap_, nullptr, InvalidBlockNumber);
    for (std::size_t done = 0; done < tuples.size();) {
        done += fill_page(tuples.subspan(done));
    }
    CheckForSerializableConflictIn(heap_, nullptr, InvalidBlockNumber);
    RelationSetTargetBlock(heap_, last_block_);
    pgstat_count_heap_insert(heap_, static_cast<PgStat_Counter>(tuples.size()));
}

// `free_space` already allows for one line pointer.
std::size_t HeapAppender::fitting(std::span<HeapTuple> tuples, Size free_space) const {
    std::size_t count = 0;
    for (Size needed = reserved_space_;
         count < tuples.size() && (needed += MAXALIGN(tuples[count]->t_len)) <= free_space; count++) {
        needed += sizeof(ItemIdData);
    }
    return count;
}

// Another backend may have found a spare block first.
Buffer HeapAppender::lock_new_page() {
    for (;;) {
        if (next_spare_ == spare_end_) {
            extend();
        }
        const Buffer buffer = ReadBuffer(heap_, next_spare_++);
        LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
        if (PageIsNew(BufferGetPage(buffer))) {
            return buffer;
        }
        UnlockReleaseBuffer(buffer);
    }
}

std::size_t HeapAppender::fill_page(std::span<HeapTuple> tuples) {
    const std::size_t count =
        std::max<std::size_t>(fitting(tuples, BLCKSZ - SizeOfPageHeaderData - sizeof(ItemIdData)), 1);
    const Buffer buffer = lock_new_page();
    last_block_ = BufferGetBlockNumber(buffer);
    fill_new_page(heap_, buffer, tuples.first(count), *as<HeapTupleHeaderData>(stored_header_.data()),
                  count == tuples.size());
    UnlockReleaseBuffer(buffer);
    return count;
}

}  // namespace etl
