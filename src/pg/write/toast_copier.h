// Copies values that are stored out of line to a heap's own TOAST table. INSERT would spend most of its time trying
// again to compress those that their source could not.
#pragma once

#include "pg/support/arena.h"

namespace etl {

inline bool needs_toast(HeapTuple tuple) { return HeapTupleHasExternal(tuple) || tuple->t_len > TOAST_TUPLE_THRESHOLD; }

class ToastCopier {
  public:
    explicit ToastCopier(Relation heap) : heap_(heap) {}

    // Whether INSERT would end up just copying the tuple's external values, and so leave its length as it is.
    bool can_copy(HeapTuple tuple);
    // For such a tuple: one that points to the copies.
    [[nodiscard]] HeapTuple copy(HeapTuple tuple) const;

  private:
    struct Origin {
        Oid toast_table;
        bool trusted;  // to have compressed all that can be
        uint64 values_seen;
    };

    bool is_long_and_incompressible(varlena* value, const FormData_pg_attribute& column);
    Origin& origin_of(Oid toast_table);
    [[nodiscard]] Size longest_row() const { return RelationGetToastTupleTarget(heap_, TOAST_TUPLE_TARGET); }

    Relation heap_;
    Vec<Origin> origins_;
};

}  // namespace etl
