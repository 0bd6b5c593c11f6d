// Where in a btree a record's entries lie.
#pragma once

#include "pg/plan/btree_access.h"
#include "pg/vector/batch.h"

namespace etl {

struct IndexSearch {
    const BtreeAccess& access;
    std::span<const Column* const> arguments;  // one for each of its operators
    const Selection& records;                  // none has a NULL argument
};

inline IndexTuple entry_at(Page page, int offset) {
    return as<IndexTupleData>(PageGetItem(page, PageGetItemId(page, offset)));
}

class BtreeRange {
  public:
    enum class Stretch : int8 { kBefore = -1, kWithin, kAfter };

    BtreeRange(Relation index, const IndexSearch& search);

    void aim_at(Place record);
    // The conditions, for PostgreSQL's own scan.
    [[nodiscard]] std::span<ScanKeyData> conditions() const { return conditions_; }

    // In the index's order.
    [[nodiscard]] Stretch stretch_of(IndexTuple entry) const;
    // The first of the page's offsets from `low` on that is past where a scan of the range begins. There may be none.
    [[nodiscard]] int find_start(Page page, int low) const;

  private:
    [[nodiscard]] Stretch stretch_in_column(IndexTuple entry, int column) const;

    Relation index_;
    std::span<const Column* const> arguments_;
    bool forward_;
    std::span<ScanKeyData> conditions_;
    std::span<FmgrInfo> orders_;  // compare each column with its argument
};

}  // namespace etl
