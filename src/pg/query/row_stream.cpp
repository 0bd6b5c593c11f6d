#include "pg/query/row_stream.h"

namespace etl {
namespace {

// Switching settings for each batch is worth avoiding when nothing could tell.
bool depends_on_settings(JobPlan& plan) {
    List* trees = list_of(plan.results, plan.tree.all_trees());
    return !plan.source.direct || plan.hazard != PROPARALLEL_SAFE || contain_mutable_functions(as(trees)) ||
           any_function(trees, [](Oid function) { return !is_built_in(function); });
}

}  // namespace

RowStream::RowStream(JobPlan& plan, const Vec<ResultColumn>& columns, Workspace& workspace)
    : settings_(*plan.job), depends_on_settings_(depends_on_settings(plan)), engine_(plan, workspace) {
    settings_.apply([&] { pipeline_ = &engine_.start(); });
    for (int i = 0; i < columns.count(); i++) {
        if (!OidIsValid(columns[i].row_type)) {
            plain_.add({i, columns[i].result, nullptr});
            continue;
        }
        ExpandedRecordHeader* record = make_expanded_record_from_typeid(columns[i].row_type, -1, CurrentMemoryContext);
        deconstruct_expanded_record(record);
        const auto is_varlena = [&](const ResultColumn::Field& field) {
            return TupleDescAttr(record->er_tupdesc, field.number - 1)->attlen == -1;
        };
        rows_.add({i, &columns[i], record, std::ranges::any_of(columns[i].fields, is_varlena)});
    }
}

bool RowStream::refill() {
    const Output& output = pipeline_->output();
    bool more = true;
    const auto find_records = [&] {
        while ((more = pipeline_->step()) && output.live.empty()) {
        }
    };
    in_context(context_, [&] { depends_on_settings_ ? settings_.apply(find_records) : find_records(); });
    if (more) {
        next_ = output.live.begin();
        end_ = output.live.end();
        for (Plain& plain : plain_) {
            plain.column = output.columns[plain.result];
        }
    }
    return more;
}

void RowStream::assemble_rows(Place place, Datum* values, bool* nulls) {
    const std::span<const Column*> results = pipeline_->output().columns;
    if (std::exchange(row_context_used_, false)) {
        MemoryContextReset(row_context_);
    }
    for (const Row& row : rows_) {
        ExpandedRecordHeader& record = *row.record;
        for (const ResultColumn::Field& field : row.shape->fields) {
            record.dvalues[field.number - 1] = results[field.result]->values[place];
            record.dnulls[field.number - 1] = results[field.result]->nulls[place];
        }
        record.flat_size = 0;
        if (row.has_varlenas) {
            fetch_external_fields(row);
        }
        values[row.index] = EOHPGetRODatum(&record.hdr);
        nulls[row.index] = row.shape->present_if >= 0 && results[row.shape->present_if]->values[place] == 0;
    }
}

// A row value may not refer to TOAST storage.
void RowStream::fetch_external_fields(const Row& row) {
    for (const ResultColumn::Field& field : row.shape->fields) {
        const int index = field.number - 1;
        Datum& value = row.record->dvalues[index];
        if (!row.record->dnulls[index] && TupleDescAttr(row.record->er_tupdesc, index)->attlen == -1 &&
            VARATT_IS_EXTERNAL(DatumGetPointer(value))) {
            value = PointerGetDatum(
                in_context(row_context_, [&] { return detoast_external_attr(as<varlena>(DatumGetPointer(value))); }));
            row_context_used_ = true;
        }
    }
}

}  // namespace etl
