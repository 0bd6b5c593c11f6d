#include "pg/vector/deformer.h"

namespace etl {

Deformer::Deformer(TupleDesc layout, std::span<Column* const> wanted) {
    while (!wanted.empty() && wanted.back() == nullptr) {
        wanted = wanted.first(wanted.size() - 1);
    }
    for (int i = 0; i < static_cast<int>(wanted.size()); i++) {
        Step& step = steps_.add({Storage::of(*TupleDescAttr(layout, i)), wanted[i], {}});
        step.missing.value = getmissingattr(layout, i + 1, &step.missing.isnull);
    }
}

void Deformer::deform(const PerPlace<HeapTupleHeader>& tuples, const Selection& selection) {
    if (steps_.empty()) {
        return;
    }
    unsigned flags = 0;
    unsigned fewest_columns = HEAP_NATTS_MASK;
    selection.each([&](std::size_t place) {
        const HeapTupleHeaderData* tuple = tuples[place];
        flags |= tuple->t_infomask;
        fewest_columns = std::min<unsigned>(fewest_columns, HeapTupleHeaderGetNatts(tuple));
        cursors_[place] = reinterpret_cast<const char*>(tuple) + tuple->t_hoff;
    });
    const bool gaps = (flags & HEAP_HASNULL) != 0 || fewest_columns < steps_.size();
    std::size_t done = 0;
    const uint32 prefix = gaps ? 0 : read_fixed_prefix(selection, &done);
    if (done == steps_.size()) {
        return;
    }
    selection.each([&](std::size_t place) { cursors_[place] += prefix; });
    for (int i = static_cast<int>(done); i < steps_.count(); i++) {
        const bool wanted = steps_[i].column != nullptr;
        steps_[i].storage.dispatch([&]<Form F>() {
            if (gaps) {
                wanted ? read_column<F, true, true>(i, tuples, selection)
                       : read_column<F, true, false>(i, tuples, selection);
            } else {
                wanted ? read_column<F, false, true>(i, tuples, selection)
                       : read_column<F, false, false>(i, tuples, selection);
            }
        });
    }
}

// Without NULLs, the leading fixed-width columns are at the same offsets in every tuple.
uint32 Deformer::read_fixed_prefix(const Selection& selection, std::size_t* steps_done) {
    uint32 offset = 0;
    for (; *steps_done < steps_.size() && steps_[*steps_done].storage.is_fixed(); ++*steps_done) {
        const Step& step = steps_[*steps_done];
        offset = step.storage.align(offset);
        if (Column* column = step.column) {
            step.storage.dispatch([&]<Form F>() {
                selection.each([&, offset](std::size_t place) {
                    column->values[place] = read_value<F>(cursors_[place] + offset);
                });
            });
            column->nulls.fill(false);
            column->may_be_null = false;
        }
        offset += step.storage.length;
    }
    return offset;
}

template <Form F, bool Gaps, bool Wanted>
void Deformer::read_column(int attribute, const PerPlace<HeapTupleHeader>& tuples, const Selection& selection) {
    const Step step = steps_[attribute];
    bool any_null = false;
    for (const Place place : selection) {
        if constexpr (Gaps) {
            const HeapTupleHeaderData* tuple = tuples[place];
            const bool missing = attribute >= HeapTupleHeaderGetNatts(tuple);
            if (missing || ((tuple->t_infomask & HEAP_HASNULL) != 0 && att_isnull(attribute, tuple->t_bits))) {
                if constexpr (Wanted) {
                    step.column->set(place, missing ? step.missing.value : 0, !missing || step.missing.isnull);
                    any_null |= step.column->nulls[place];
                }
                continue;
            }
        }
        const char* at = cursors_[place];
        // Padding is zero, so any other byte here begins a varlena that needs no alignment.
        if (F != Form::kVarlena || *at == 0) {
            at += step.storage.align(reinterpret_cast<uintptr_t>(at)) - reinterpret_cast<uintptr_t>(at);
        }
        if constexpr (Wanted) {
            step.column->set(place, read_value<F>(at), false);
        }
        cursors_[place] = at + stored_size<F>(step.storage, at);
    }
    if constexpr (Wanted) {
        step.column->may_be_null = any_null;
    }
}

}  // namespace etl
