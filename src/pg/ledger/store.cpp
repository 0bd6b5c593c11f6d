#include "pg/ledger/store.h"

#include "pg/support/relations.h"

namespace etl {

StoreTable::StoreTable(const char* name, LOCKMODE mode)
    : table_(table_open(extension_relation(name), mode)),
      values_(make_array<Datum>(RelationGetNumberOfAttributes(table_))),
      nulls_(make_array<bool>(values_.size())),
      given_(make_array<bool>(values_.size())) {
    std::ranges::fill(nulls_, true);
}

void StoreTable::close() {
    if (indexes_ != nullptr) {
        CatalogCloseIndexes(indexes_);
    }
    table_close(table_, NoLock);
}

Vec<HeapTuple> StoreTable::find(const StoreKey& key, Snapshot snapshot) const {
    // An index that a DBA adds comes later in the list.
    Relation index = index_open(linitial_oid(RelationGetIndexList(table_)), AccessShareLock);
    std::array<ScanKeyData, 4> keys{};
    for (int i = 0; i < key.count_; i++) {
        ScanKeyInit(&keys[i], index->rd_index->indkey.values[i], BTEqualStrategyNumber, key.equals_[i], key.values_[i]);
    }
    Vec<HeapTuple> rows;
    SysScanDesc scan = systable_beginscan(table_, RelationGetRelid(index), true, snapshot, key.count_, keys.data());
    while (HeapTuple row = systable_getnext(scan)) {
        rows.add(heap_copytuple(row));
    }
    systable_endscan(scan);
    index_close(index, AccessShareLock);
    return rows;
}

HeapTuple StoreTable::find_one(const StoreKey& key, Snapshot snapshot) const {
    const Vec<HeapTuple> rows = find(key, snapshot);
    return rows.empty() ? nullptr : rows[0];
}

int StoreTable::index_of(const char* column) const {
    const int number = SPI_fnumber(columns(), column);
    if (number <= 0) {
        fail(ERRCODE_UNDEFINED_COLUMN,
             psprintf("lookup_etl.%s has no column %s", RelationGetRelationName(table_), column),
             "Run ALTER EXTENSION lookup_etl UPDATE.");
    }
    return number - 1;
}

NullableDatum StoreTable::get(HeapTuple row, const char* column) const {
    NullableDatum result{};
    result.value = heap_getattr(row, index_of(column) + 1, columns(), &result.isnull);
    return result;
}

StoreTable& StoreTable::set(const char* column, NullableDatum value) {
    const int index = index_of(column);
    values_[index] = value.value;
    nulls_[index] = value.isnull;
    given_[index] = true;
    return *this;
}

void StoreTable::save(HeapTuple existing) {
    indexes_ = indexes_ != nullptr ? indexes_ : CatalogOpenIndexes(table_);
    if (existing == nullptr) {
        CatalogTupleInsertWithInfo(table_, heap_form_tuple(columns(), values_.data(), nulls_.data()), indexes_);
    } else {
        CatalogTupleUpdateWithInfo(table_, &existing->t_self,
                                   heap_modify_tuple(existing, columns(), values_.data(), nulls_.data(), given_.data()),
                                   indexes_);
    }
    std::ranges::fill(nulls_, true);
    std::ranges::fill(given_, false);
}

}  // namespace etl
