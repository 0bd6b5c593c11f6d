#include "pg/index/reference_scan.h"

namespace etl {
namespace {

// A bound is compared many times, and by other processes, so it is stored in its plain form.
const Column* flattened(const Column& values, const Selection& selection, Oid type) {
    if (get_typlen(type) != -1) {
        return &values;
    }
    Column* plain = make_column();
    for (const Place place : selection) {
        const bool null = values.nulls[place];
        plain->set(place, null ? 0 : PointerGetDatum(PG_DETOAST_DATUM(values.values[place])), null);
    }
    return plain;
}

}  // namespace

ReferenceScan::ReferenceScan(const LookupPlan& lookup, const ReferenceForm& form, Focus& focus,
                             const core::ProbeFilter* filter)
    : lookup_(lookup), form_(form), focus_(focus), filter_(filter), encoder_(lookup.match, kReference, {&focus}) {
    for (const ColumnUse& column : lookup.stored) {
        fields_.add(&batch_.column(column.id));
    }
}

void ReferenceScan::encode(Reader& reader) {
    usable_.assign(batch_.live);
    encoder_.encode(batch_, usable_);
    if (filter_ != nullptr) {
        filter_->keep(keys(), usable_);
    }
    reader.read_occasional(usable_);
    fields_.truncate(lookup_.stored.count());
    for (int i = 0; i < form_.index.bounds; i++) {
        if (form_.index.comparers[i] != nullptr) {
            fields_.add(
                flattened(encoder_.bound_values(i), usable_, exprType(lookup_.match.bounds[i].operands[kReference])));
        }
    }
    form_.layout.measure(fields_.span(), keys(), usable_, sizes_);
}

}  // namespace etl
