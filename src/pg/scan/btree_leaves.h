// Descends a btree for many records at once, reading each inner page a single time.
#pragma once

#include "pg/scan/btree_range.h"

namespace etl {

struct LeafVisit {
    BlockNumber block;  // P_NONE if none was found
    Place record;
};

// The leaf at which each record's scan would begin, in order of block. Since pages split and vanish meanwhile, each is
// only a guess.
std::span<const LeafVisit> guess_leaves(Relation index, BtreeRange& range, const Selection& records);

// Whether a page that a guess has led to is in the tree at that level, where 0 is that of the leaves.
bool is_in_tree(Page page, uint32 level);

}  // namespace etl
