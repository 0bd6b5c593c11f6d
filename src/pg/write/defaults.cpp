#include "pg/write/defaults.h"

namespace etl {

Defaults::Defaults(const Target& target) {
    for (const TargetEntry* entry : each<TargetEntry>(target.defaults)) {
        others_.add({entry->resno - 1, ExecInitExpr(entry->expr, nullptr)});
    }
    if (target.counters == NIL) {
        return;
    }
    // Told that a counter is passed by reference, a deformer gives its address.
    TupleDesc layout = CreateTupleDescCopy(target.layout);
    const std::span<Column*> wanted = make_array<Column*>(layout->natts);
    for (const TargetEntry* entry : each<TargetEntry>(target.counters)) {
        FormData_pg_attribute& column = *TupleDescAttr(layout, entry->resno - 1);
        column.attbyval = false;
        wanted[entry->resno - 1] = counters_.add({Counter(as(entry->expr), column), make_column()}).addresses;
    }
    locator_ = make<Deformer>(layout, wanted);
}

void Defaults::fill_in_counters(std::span<Item> items, ExprContext* environment) {
    if (counters_.empty()) {
        return;
    }
    PerPlace<HeapTupleHeader> tuples;
    std::ranges::transform(items, tuples.begin(), [](const Item& item) { return item.record->tuple(); });
    Selection all;
    all.select_first(static_cast<int>(items.size()));
    locator_->deform(tuples, all);
    for (const auto& [counter, addresses] : counters_) {
        counter.draw(*addresses, all.count, environment);
    }
}

void Defaults::fill_in(TupleTableSlot* row, ExprContext* environment) const {
    if (others_.empty()) {
        return;
    }
    slot_getallattrs(row);
    ExecClearTuple(row);  // leaves the values
    for (const Default& entry : others_) {
        row->tts_values[entry.index] = ExecEvalExpr(entry.value, environment, &row->tts_isnull[entry.index]);
    }
    ExecStoreVirtualTuple(row);
}

}  // namespace etl
