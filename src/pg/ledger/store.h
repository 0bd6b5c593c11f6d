// The extension's own tables. They are read and written as catalogs are, so users need no privilege on them, and no
// function that they could call writes them.
#pragma once

#include "pg/support/arguments.h"
#include "pg/support/nodes.h"

namespace etl {

// Values for the leading columns of a table's one index.
class StoreKey {
  public:
    StoreKey& owner(Oid role) { return add(F_OIDEQ, role); }
    StoreKey& text(const char* value) { return add(F_TEXTEQ, CStringGetTextDatum(value)); }
    StoreKey& number(int64 value) { return add(F_INT8EQ, Int64GetDatum(value)); }
    StoreKey& boolean(bool value) { return add(F_BOOLEQ, BoolGetDatum(value)); }

  private:
    friend class StoreTable;

    StoreKey& add(RegProcedure equals, Datum value) {
        equals_[count_] = equals;
        values_[count_++] = value;
        return *this;
    }

    std::array<RegProcedure, 4> equals_{};
    std::array<Datum, 4> values_{};
    int count_ = 0;
};

// Stays open until close().
class StoreTable {
  public:
    StoreTable(const char* name, LOCKMODE mode);
    void close();

    // The rows with the key. By default they are the latest, whatever the transaction's snapshot.
    [[nodiscard]] Vec<HeapTuple> find(const StoreKey& key, Snapshot snapshot = SnapshotSelf) const;
    [[nodiscard]] HeapTuple find_one(const StoreKey& key, Snapshot snapshot = SnapshotSelf) const;
    template <typename Visit>
    void each_row(Visit visit) const {
        SysScanDesc scan = systable_beginscan(table_, InvalidOid, false, SnapshotSelf, 0, nullptr);
        while (HeapTuple row = systable_getnext(scan)) {
            visit(row);
        }
        systable_endscan(scan);
    }
    [[nodiscard]] NullableDatum get(HeapTuple row, const char* column) const;

    // Values for the next save().
    StoreTable& set(const char* column, NullableDatum value);
    StoreTable& set_number(const char* column, int64 value) { return set(column, {Int64GetDatum(value), false}); }
    StoreTable& set_text(const char* column, const char* value) { return set(column, nullable_text(value)); }
    // Inserts a row, in which other columns are NULL, or changes `existing`.
    void save(HeapTuple existing = nullptr);
    void remove(HeapTuple row) const { CatalogTupleDelete(table_, &row->t_self); }

    [[nodiscard]] Oid id() const { return RelationGetRelid(table_); }
    [[nodiscard]] TupleDesc columns() const { return RelationGetDescr(table_); }

  private:
    [[nodiscard]] int index_of(const char* column) const;

    Relation table_;
    CatalogIndexState indexes_ = nullptr;  // opened by the first save
    std::span<Datum> values_;
    std::span<bool> nulls_;
    std::span<bool> given_;
};

}  // namespace etl
