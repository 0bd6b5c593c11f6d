#include "pg/write/toast_copier.h"

#include "pg/support/nodes.h"

namespace etl {
namespace {

// A column's storage may have been changed since its values were stored, which only a trial can show.
constexpr uint64 kValuesPerTrial = 32;

// pglz gives up unless it saves a quarter, so what it could not compress lz4 still may.
bool uses_pglz(const FormData_pg_attribute& column) {
    return (CompressionMethodIsValid(column.attcompression) ? column.attcompression : default_toast_compression) ==
           TOAST_PGLZ_COMPRESSION;
}

bool compresses(varlena* pointer) {
    bool smaller = false;
    in_temporary_context([&] {
        smaller = toast_compress_datum(PointerGetDatum(detoast_external_attr(pointer)), TOAST_PGLZ_COMPRESSION) != 0;
    });
    return smaller;
}

// A value does not tell which column it was stored for, so none of its table's may be exempt from compression.
bool compresses_every_column(Oid toast_table) {
    Oid owner = InvalidOid;
    int32 column = 0;
    // Despite its name, this finds what any relation depends on.
    Relation table = sequenceIsOwned(toast_table, DEPENDENCY_INTERNAL, &owner, &column)
                         ? try_relation_open(owner, AccessShareLock)
                         : nullptr;
    if (table == nullptr) {
        return false;
    }
    bool every = true;
    for (int i = 0; i < RelationGetDescr(table)->natts; i++) {
        every = every && TupleDescAttr(RelationGetDescr(table), i)->attstorage != TYPSTORAGE_EXTERNAL;
    }
    relation_close(table, AccessShareLock);
    return every;
}

// `visit` gets the pointers where they lie in the tuple.
template <typename Visit>
void each_external_value(HeapTuple tuple, TupleDesc columns, Visit visit) {
    std::array<Datum, MaxHeapAttributeNumber> values;
    std::array<bool, MaxHeapAttributeNumber> nulls;
    heap_deform_tuple(tuple, columns, values.data(), nulls.data());
    for (int i = 0; i < columns->natts; i++) {
        const FormData_pg_attribute& column = *TupleDescAttr(columns, i);
        if (column.attlen == -1 && !nulls[i] && VARATT_IS_EXTERNAL(DatumGetPointer(values[i]))) {
            visit(as<varlena>(DatumGetPointer(values[i])), column);
        }
    }
}

}  // namespace

bool ToastCopier::can_copy(HeapTuple tuple) {
    if (!needs_toast(tuple)) {
        return true;
    }
    if (!HeapTupleHasExternal(tuple) || tuple->t_len > longest_row() || !OidIsValid(heap_->rd_rel->reltoastrelid)) {
        return false;
    }
    bool can = true;
    each_external_value(tuple, RelationGetDescr(heap_), [&](varlena* pointer, const FormData_pg_attribute& column) {
        can = can && is_long_and_incompressible(pointer, column);
    });
    return can;
}

HeapTuple ToastCopier::copy(HeapTuple tuple) const {
    if (!HeapTupleHasExternal(tuple)) {
        return tuple;
    }
    HeapTuple copied = heap_copytuple(tuple);
    each_external_value(
        copied, RelationGetDescr(heap_), [&](varlena* pointer, const FormData_pg_attribute& /*column*/) {
            varlena* value = detoast_external_attr(pointer);
            std::memcpy(pointer, DatumGetPointer(toast_save_datum(heap_, PointerGetDatum(value), nullptr, 0)),
                        TOAST_POINTER_SIZE);
            pfree(value);
        });
    return copied;
}

// Only such a value does INSERT move out before it touches the row's other columns.
bool ToastCopier::is_long_and_incompressible(varlena* value, const FormData_pg_attribute& column) {
    if (!VARATT_IS_EXTERNAL_ONDISK(value) || column.attstorage != TYPSTORAGE_EXTENDED || !uses_pglz(column)) {
        return false;
    }
    varatt_external pointer{};
    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    const Size stored_size = VARATT_EXTERNAL_GET_EXTSIZE(pointer);
    if (stored_size + VARHDRSZ < static_cast<Size>(pointer.va_rawsize) || stored_size <= longest_row()) {
        return false;
    }
    Origin& origin = origin_of(pointer.va_toastrelid);
    if (origin.trusted && origin.values_seen++ % kValuesPerTrial == 0) {
        origin.trusted = !compresses(value);
    }
    return origin.trusted;
}

ToastCopier::Origin& ToastCopier::origin_of(Oid toast_table) {
    Origin* known = std::ranges::find(origins_, toast_table, &Origin::toast_table);
    return known != origins_.end() ? *known : origins_.add({toast_table, compresses_every_column(toast_table), 0});
}

}  // namespace etl
