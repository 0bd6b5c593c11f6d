#include "pg/scan/btree_range.h"

namespace etl {
namespace {

bool meets(StrategyNumber strategy, int order) {
    switch (strategy) {
        case BTLessStrategyNumber:
            return order < 0;
        case BTLessEqualStrategyNumber:
            return order <= 0;
        case BTGreaterEqualStrategyNumber:
            return order >= 0;
        case BTGreaterStrategyNumber:
            return order > 0;
        default:
            return order == 0;
    }
}

}  // namespace

BtreeRange::BtreeRange(Relation index, const IndexSearch& search)
    : index_(index),
      arguments_(search.arguments),
      forward_(ScanDirectionIsForward(search.access.direction)),
      conditions_(make_array<ScanKeyData>(arguments_.size())),
      orders_(make_array<FmgrInfo>(arguments_.size())) {
    for (int column = 0; const Oid op : search.access.operators) {
        const Oid family = index->rd_opfamily[column];
        int strategy = 0;
        Oid indexed_type = InvalidOid;
        Oid argument_type = InvalidOid;
        get_op_opfamily_properties(op, family, false, &strategy, &indexed_type, &argument_type);
        ScanKeyEntryInitialize(&conditions_[column], 0, static_cast<AttrNumber>(column + 1), strategy, argument_type,
                               index->rd_indcollation[column], get_opcode(op), 0);
        const Oid order = get_opfamily_proc(family, index->rd_opcintype[column], argument_type, BTORDER_PROC);
        if (!OidIsValid(order)) {
            elog(ERROR, "index \"%s\" cannot order type %s", RelationGetRelationName(index),
                 format_type_be(argument_type));
        }
        fmgr_info(order, &orders_[column++]);
    }
}

void BtreeRange::aim_at(Place record) {
    for (std::size_t i = 0; i < conditions_.size(); i++) {
        conditions_[i].sk_argument = arguments_[i]->values[record];
    }
}

BtreeRange::Stretch BtreeRange::stretch_in_column(IndexTuple entry, int column) const {
    const ScanKeyData& condition = conditions_[column];
    const int16 options = index_->rd_indoption[column];
    bool null = false;
    const Datum value = index_getattr(entry, column + 1, RelationGetDescr(index_), &null);
    if (null) {
        return (options & INDOPTION_NULLS_FIRST) != 0 ? Stretch::kBefore : Stretch::kAfter;
    }
    const int order =
        DatumGetInt32(FunctionCall2Coll(&orders_[column], condition.sk_collation, value, condition.sk_argument));
    if (meets(condition.sk_strategy, order)) {
        return Stretch::kWithin;
    }
    const bool too_low = order < 0 || (order == 0 && condition.sk_strategy == BTGreaterStrategyNumber);
    return too_low != ((options & INDOPTION_DESC) != 0) ? Stretch::kBefore : Stretch::kAfter;
}

// An entry of an inner page may lack its last columns, which then count as lower than any value.
BtreeRange::Stretch BtreeRange::stretch_of(IndexTuple entry) const {
    const int columns = BTreeTupleGetNAtts(entry, index_);
    Stretch stretch = Stretch::kWithin;
    for (int column = 0; stretch == Stretch::kWithin && column < static_cast<int>(conditions_.size()); column++) {
        stretch = column < columns ? stretch_in_column(entry, column) : Stretch::kBefore;
    }
    return stretch;
}

int BtreeRange::find_start(Page page, int low) const {
    const Stretch last_passed = forward_ ? Stretch::kBefore : Stretch::kWithin;
    for (int high = PageGetMaxOffsetNumber(page) + 1; low < high;) {
        const int middle = (low + high) / 2;
        // Whichever way the comparison goes, the next entry is then on its way from memory.
        core::prefetch(entry_at(page, (low + middle) / 2));
        core::prefetch(entry_at(page, (middle + high) / 2));
        if (stretch_of(entry_at(page, middle)) <= last_passed) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

}  // namespace etl
