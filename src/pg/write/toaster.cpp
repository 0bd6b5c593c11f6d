#include "pg/write/toaster.h"

#include "pg/support/errors.h"
#include "pg/support/nodes.h"

namespace etl {
namespace {

// The other method is quick, and content with a gain that pglz would throw away.
bool uses_pglz(const FormData_pg_attribute& column) {
    return (CompressionMethodIsValid(column.attcompression) ? column.attcompression : default_toast_compression) ==
           TOAST_PGLZ_COMPRESSION;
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

}  // namespace

HeapTuple Toaster::toast(HeapTuple tuple) {
    if (!needs_toast(tuple)) {
        return tuple;
    }
    HeapTuple toasted = copy_external_values(tuple);
    toasted = toasted != nullptr ? toasted : heap_toast_insert_or_update(heap_, tuple, nullptr, 0);
    if (MAXALIGN(toasted->t_len) > MaxHeapTupleSize) {
        fail(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
             psprintf("row is too big: size %zu, maximum size %zu", MAXALIGN(toasted->t_len), MaxHeapTupleSize));
    }
    return toasted;
}

// Null, with nothing done, unless that is all that the tuple needs.
HeapTuple Toaster::copy_external_values(HeapTuple tuple) {
    if (tuple->t_len > longest_row() || !OidIsValid(heap_->rd_rel->reltoastrelid)) {
        return nullptr;
    }
    TupleDesc columns = RelationGetDescr(heap_);
    HeapTuple copy = heap_copytuple(tuple);
    const std::span<Datum> values = make_array<Datum>(columns->natts);
    const std::span<bool> nulls = make_array<bool>(columns->natts);
    heap_deform_tuple(copy, columns, values.data(), nulls.data());
    Vec<varlena*> pointers;
    for (int i = 0; i < columns->natts; i++) {
        const FormData_pg_attribute& column = *TupleDescAttr(columns, i);
        if (column.attlen == -1 && !nulls[i] && VARATT_IS_EXTERNAL(DatumGetPointer(values[i])) &&
            !stays_as_it_is(pointers.add(as<varlena>(DatumGetPointer(values[i]))), column)) {
            return nullptr;
        }
    }
    for (varlena* pointer : pointers) {
        varlena* value = detoast_external_attr(pointer);
        std::memcpy(pointer, DatumGetPointer(toast_save_datum(heap_, PointerGetDatum(value), nullptr, 0)),
                    TOAST_POINTER_SIZE);
        pfree(value);
    }
    return copy;
}

bool Toaster::stays_as_it_is(const varlena* value, const FormData_pg_attribute& column) {
    if (!VARATT_IS_EXTERNAL_ONDISK(value) || column.attstorage != TYPSTORAGE_EXTENDED) {
        return false;
    }
    varatt_external pointer{};
    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    const Size stored_size = VARATT_EXTERNAL_GET_EXTSIZE(pointer);
    const bool compressed = stored_size + VARHDRSZ < static_cast<Size>(pointer.va_rawsize);
    return stored_size > longest_row() &&
           (compressed || (uses_pglz(column) && has_tried_to_compress(pointer.va_toastrelid)));
}

bool Toaster::has_tried_to_compress(Oid toast_table) {
    const Origin* known = std::ranges::find(origins_, toast_table, &Origin::toast_table);
    return (known != origins_.end() ? *known : origins_.add({toast_table, compresses_every_column(toast_table)}))
        .compresses;
}

}  // namespace etl
