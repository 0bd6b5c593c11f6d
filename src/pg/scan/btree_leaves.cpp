#include "pg/scan/btree_leaves.h"

namespace etl {
namespace {

// Comparisons can be slow, and on a copy they keep no one waiting.
void copy_page(Relation index, BlockNumber block, PGAlignedBlock& copy) {
    CHECK_FOR_INTERRUPTS();
    const Buffer buffer = ReadBuffer(index, block);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    std::memcpy(copy.data, BufferGetPage(buffer), BLCKSZ);
    UnlockReleaseBuffer(buffer);
}

// An inner page's first entry stands for all that is lower than its second.
BlockNumber child_for(Page page, const BtreeRange& range) {
    return BTreeTupleGetDownLink(entry_at(page, range.find_start(page, P_FIRSTDATAKEY(BTPageGetOpaque(page)) + 1) - 1));
}

void descend(Relation index, uint32 level, BtreeRange& range, std::span<LeafVisit> visits) {
    PGAlignedBlock page;
    BlockNumber copied = P_NONE;
    for (LeafVisit& visit : visits) {
        if (visit.block != copied) {
            copy_page(index, copied = visit.block, page);
        }
        range.aim_at(visit.record);
        visit.block = copied != P_NONE && is_in_tree(page.data, level) ? child_for(page.data, range) : P_NONE;
    }
    std::ranges::sort(visits, {},
                      [](const LeafVisit& visit) { return uint64{visit.block} * kBatchSize + visit.record; });
}

}  // namespace

bool is_in_tree(Page page, uint32 level) {
    return !PageIsNew(page) && !P_IGNORE(BTPageGetOpaque(page)) && BTPageGetOpaque(page)->btpo_level == level;
}

std::span<const LeafVisit> guess_leaves(Relation index, BtreeRange& range, const Selection& records) {
    PGAlignedBlock page;
    copy_page(index, BTREE_METAPAGE, page);
    const BTMetaPageData& tree = *BTPageGetMeta(page.data);
    const std::span<LeafVisit> visits = make_array<LeafVisit>(records.count);
    std::ranges::transform(records, visits.begin(), [&](Place record) { return LeafVisit{tree.btm_fastroot, record}; });
    for (uint32 level = tree.btm_fastlevel; level > 0; level--) {
        descend(index, level, range, visits);
    }
    return visits;
}

}  // namespace etl
