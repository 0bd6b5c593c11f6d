#include "pg/scan/heap_prefetch.h"

#include "core/batch.h"

namespace etl {
namespace {

// A header and sixteen bytes of values, which often reach into a second cache line.
constexpr int kFirstColumnsEnd = MAXALIGN(SizeofHeapTupleHeader) + 15;

}  // namespace

// The pages are neither pinned nor locked, so what is read of them serves only as a guess at an address.
void prefetch_rows(Relation heap, std::span<const ItemPointerData> rows) {
    core::PerPlace<Page> pages;
    core::Selection buffered;
    BlockNumber block = InvalidBlockNumber;
    Buffer buffer = InvalidBuffer;
    for (std::size_t i = 0; i < rows.size(); i++) {
        if (ItemPointerGetBlockNumberNoCheck(&rows[i]) != block) {
            block = ItemPointerGetBlockNumberNoCheck(&rows[i]);
            buffer = PrefetchBuffer(heap, MAIN_FORKNUM, block).recent_buffer;
        }
        if (BufferIsValid(buffer)) {
            pages[i] = BufferGetPage(buffer);
            buffered.add(static_cast<core::Place>(i));
        }
    }
    const auto line_pointer = [&](core::Place place) { return PageGetItemId(pages[place], rows[place].ip_posid); };
    core::touch_each(buffered, [&](core::Place place) { return pages[place]; });
    core::touch_each(buffered, line_pointer);
    for (const int into_row : {0, kFirstColumnsEnd}) {
        core::touch_each(buffered, [&](core::Place place) {
            return pages[place] + (line_pointer(place)->lp_off + into_row) % BLCKSZ;
        });
    }
}

}  // namespace etl
