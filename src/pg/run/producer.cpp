#include "pg/run/producer.h"

namespace etl {
namespace {

constexpr std::array kTotalFields = {&Totals::source, &Totals::loaded, &Totals::dropped, &Totals::rejected};

List* slice(List* list, int start, int count) { return list_truncate(list_copy_tail(list, start), count); }

}  // namespace

Producer::Producer(JobPlan& plan, Workspace& workspace, TupleDesc tuple, ChunkSink& sink)
    : plan_(plan),
      orders_(*as<ProducerOrders>(workspace.extra())),
      sink_(sink),
      engine_(plan, workspace),
      records_(Chunk::Kind::kRecords, orders_.sort_bytes > 0 ? nowhere_ : sink, orders_.chunk_bytes),
      rejects_(Chunk::Kind::kRejects, sink, orders_.chunk_bytes),
      totals_(plan.tree.total != nullptr ? make<Totals>() : nullptr) {
    if (orders_.has_target) {
        tuples_ = make_unzeroed<Former>(tuple, plan.copied_columns);
    }
    if (orders_.note_columns > 0) {
        notes_ = make_unzeroed<Former>(
            describe_expressions(slice(plan.results, orders_.target_columns, orders_.note_columns)));
    }
    if (orders_.sort_bytes > 0) {
        sorter_ = make<Sorter>(plan.tree.order, orders_.key_columns, orders_.sort_bytes,
                               workspace.shared().participants > 1 ? orders_.shared_sort() : nullptr);
    }
}

bool Producer::step() {
    if (!pipeline_->step()) {
        return false;
    }
    if (tuples_ != nullptr && !pipeline_->output().live.empty()) {
        in_context(scratch_, [&] { form_records(pipeline_->output()); });
        MemoryContextReset(scratch_);
    }
    return true;
}

void Producer::form_records(const Output& output) {
    const SourceRows& rows = pipeline_->flow().rows;
    const std::span<const Column* const> sort_keys =
        output.columns.subspan(orders_.target_columns + orders_.note_columns);
    tuples_->measure(output.columns, output.live);
    if (notes_ != nullptr) {
        notes_->measure(output.columns.subspan(orders_.target_columns), output.live);
    }
    const auto note_size = [&](Place place) { return notes_ != nullptr ? notes_->size(place) : 0; };
    records_.form(*tuples_, output.live, note_size, [&](const Selection& places, const PerPlace<Record*>& records) {
        PerPlace<char*> notes;
        for (const Place place : places) {
            const Place row = (*output.source_row)[place];
            records[place]->position = rows.reader->position(row);
            records[place]->siblings = output.partial ? Record::kManySiblings : static_cast<uint32>(rows.records[row]);
            notes[place] = records[place]->note();
        }
        if (notes_ != nullptr) {
            notes_->write(places, notes);
        }
        for (const Place place :
             sorter_ != nullptr ? std::span(places.begin(), places.end()) : std::span<const Place>()) {
            sorter_->add(*records[place], sort_keys, place);
        }
    });
}

void Producer::rows_settled(Flow& flow, const Selection& dropped, const Selection& rejected) {
    if (totals_ != nullptr) {
        add_to_totals(flow, dropped, rejected);
    }
    if (orders_.keeps_rejects && !rejected.empty()) {
        form_rejects(flow.rows, rejected);
    }
    if (orders_.reports_drops && !dropped.empty()) {
        form_rejects(flow.rows, dropped);
    }
}

void Producer::form_rejects(SourceRows& rows, const Selection& selection) {
    if (source_tuples_ == nullptr) {
        in_context(GetMemoryChunkContext(this), [&] {
            const ColumnSet columns(all_columns(plan_.source.table, kSource));
            source_tuples_ = make_unzeroed<Former>(describe_expressions(columns.nodes()));
            std::ranges::for_each(columns,
                                  [&](const ColumnUse& column) { source_columns_.add(&rows.batch.column(column.id)); });
        });
    }
    rows.reader->read_occasional(selection);
    source_tuples_->measure(source_columns_.span(), selection);
    const auto message = [&](Place row) { return rows.stages[row] == kNoVerdict ? "" : rows.verdicts[row].message; };
    rejects_.form(
        *source_tuples_, selection, [&](Place row) { return Rejection::size_for(message(row)); },
        [&](const Selection& places, const PerPlace<Record*>& records) {
            for (const Place row : places) {
                const RowVerdict verdict = rows.stages[row] == kNoVerdict ? RowVerdict{} : rows.verdicts[row];
                records[row]->position = rows.reader->position(row);
                Rejection{rows.stages[row] == kNoVerdict, verdict.reason, rows.stages[row], verdict.code,
                          verdict.lookups}
                    .write(*records[row], message(row));
            }
        });
}

void Producer::add_to_totals(const Flow& flow, const Selection& dropped, const Selection& rejected) {
    Selection loaded;
    loaded.assign(flow.rows.all);
    loaded.keep_if([&](Place row) { return flow.rows.stages[row] == kNoVerdict && flow.rows.records[row] > 0; });
    const std::array<const Selection*, kTotalFields.size()> selections = {&flow.rows.all, &loaded, &dropped, &rejected};
    for (std::size_t i = 0; i < selections.size(); i++) {
        for (const Place row : *selections[i]) {
            if (!flow.totals()->nulls[row]) {
                (totals_->*kTotalFields[i]).add(flow.totals()->values[row]);
            }
        }
    }
}

// Each total goes as a record whose note is the number.
void Producer::send_totals() {
    ChunkBuilder chunk(Chunk::Kind::kTotals, sink_, MaxAllocSize);
    for (const auto field : kTotalFields) {
        const char* sum = DatumGetPointer((totals_->*field).sum());
        std::memcpy(Record::create(chunk.reserve(Record::size_for(0, VARSIZE(sum))), 0, VARSIZE(sum), 0)->note(), sum,
                    VARSIZE(sum));
    }
    chunk.flush();
}

void add_totals(const Chunk& chunk, Totals& totals) {
    const auto* field = kTotalFields.begin();
    chunk.each_record([&](const Record& record) { (totals.**field++).add(PointerGetDatum(record.note())); });
}

void Producer::finish() {
    records_.flush();
    rejects_.flush();
    if (totals_ != nullptr) {
        send_totals();
    }
    if (sorter_ != nullptr) {
        sorter_->finish_adding();
    }
    engine_.close();
}

}  // namespace etl
