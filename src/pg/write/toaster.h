// Makes tuples ready for a heap's page, by compressing their long values or moving them to its TOAST table.
#pragma once

#include "pg/support/arena.h"

namespace etl {

inline bool needs_toast(HeapTuple tuple) { return HeapTupleHasExternal(tuple) || tuple->t_len > TOAST_TUPLE_THRESHOLD; }

// The result is that of INSERT, which would spend most of its time trying again to compress what the source could not.
class Toaster {
  public:
    explicit Toaster(Relation heap) : heap_(heap) {}

    // The tuple itself, or a new one. Raises if it cannot be made to fit a page.
    HeapTuple toast(HeapTuple tuple);

  private:
    struct Origin {
        Oid toast_table;
        bool compresses;
    };

    HeapTuple copy_external_values(HeapTuple tuple);
    bool stays_as_it_is(const varlena* value, const FormData_pg_attribute& column);
    bool has_tried_to_compress(Oid toast_table);
    [[nodiscard]] Size longest_row() const { return RelationGetToastTupleTarget(heap_, TOAST_TUPLE_TARGET); }

    Relation heap_;
    Vec<Origin> origins_;
};

}  // namespace etl
