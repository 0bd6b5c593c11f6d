// Reads anything that SELECT can, through the executor.

#include "pg/scan/reader.h"

namespace etl {
namespace {

// Wide rows make for smaller batches.
constexpr std::size_t kMaxBatchBytes = std::size_t{256} * 1024;

class QueryReader final : public Reader {
  public:
    // With no cursor, it reads the input's store.
    QueryReader(const InputPlan& input, Batch& batch, Cursor* cursor, Lanes lanes = {})
        : store_(input.store), batch_(batch), cursor_(cursor), lanes_(lanes) {
        for (const ColumnUse& column : input.columns) {
            columns_.add(&batch.column(column.id));
        }
        if (cursor == nullptr) {
            stored_row_ = MakeSingleTupleTableSlot(input.stored_columns, &TTSOpsMinimalTuple);
            tuplestore_rescan(store_);
        }
    }

    bool read() override {
        for (Column* column : columns_) {
            column->may_be_null = false;
        }
        int count = 0;
        for (std::size_t bytes = 0; count < kBatchSize && bytes < kMaxBatchBytes && !ended_;) {
            CHECK_FOR_INTERRUPTS();
            TupleTableSlot* row = next_row();
            ended_ = row == nullptr;
            bytes += ended_ ? 0 : add_row(*row, static_cast<Place>(count++));
        }
        batch_.live.select_first(count);
        return count > 0;
    }

    void read_occasional(const Selection& /*rows*/) override {}

    [[nodiscard]] const char* describe(Place row) const override {
        const char* number = psprintf("number " UINT64_FORMAT, positions_[row] / lanes_.count);
        return lanes_.count == 1 ? number : psprintf("%s of share %u", number, lanes_.own);
    }

    void close() override {
        if (cursor_ != nullptr) {
            std::exchange(cursor_, nullptr)->close();
        }
    }

  private:
    TupleTableSlot* next_row() {
        if (cursor_ != nullptr) {
            return cursor_->next();
        }
        // A row from a file is allocated here, and freed by the next call.
        return in_context(context_, [&] {
            return tuplestore_gettupleslot(store_, true, false, stored_row_) ? stored_row_ : nullptr;
        });
    }

    std::size_t add_row(TupleTableSlot& row, Place place) {
        slot_getallattrs(&row);
        std::size_t bytes = 0;
        for (int i = 0; i < columns_.count(); i++) {
            const FormData_pg_attribute& type = *TupleDescAttr(row.tts_tupleDescriptor, i);
            columns_[i]->set_copy(place, row.tts_values[i], row.tts_isnull[i], type);
            columns_[i]->may_be_null |= row.tts_isnull[i];
            bytes +=
                type.attlen == -1 && !row.tts_isnull[i] ? VARSIZE_ANY(DatumGetPointer(columns_[i]->values[place])) : 0;
        }
        const int last = row.tts_nvalid - 1;
        const bool has_position = last == columns_.count() && !row.tts_isnull[last];
        positions_[place] =
            has_position ? DatumGetUInt64(row.tts_values[last]) : ++rows_read_ * lanes_.count + lanes_.own;
        return bytes;
    }

    Tuplestorestate* store_;
    Batch& batch_;
    Cursor* cursor_;
    Lanes lanes_;
    TupleTableSlot* stored_row_ = nullptr;
    MemoryContext context_ = CurrentMemoryContext;
    Vec<Column*> columns_;
    uint64 rows_read_ = 0;
    bool ended_ = false;
};

}  // namespace

Reader* Reader::create(const InputPlan& input, Batch& batch, Dealer& dealer, Focus& focus) {
    if (input.direct) {
        return make_heap_reader(input, batch, dealer, focus);
    }
    return make<QueryReader>(input, batch, input.store != nullptr ? nullptr : input.open_query(), dealer.lanes());
}

Reader* Reader::create(const InputPlan& input, Batch& batch, Cursor& cursor) {
    return make<QueryReader>(input, batch, &cursor);
}

}  // namespace etl
