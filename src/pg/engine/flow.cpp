#include "pg/engine/flow.h"

namespace etl {
namespace {

struct RecordPlace {
    Batch* batch;
    Place place;
};

RecordPlace record_in(const Focus& focus) {
    const Batch& batch = *focus.batch;
    return batch.records != nullptr ? RecordPlace{batch.records, (*batch.record_of)[focus.place]}
                                    : RecordPlace{focus.batch, focus.place};
}

}  // namespace

Flow::Flow(const JobPlan& plan, Workspace& workspace, std::span<const PreparedLookup> lookups, Focus& focus,
           const FlowOptions& options)
    : rows(plan),
      plan_(plan),
      focus_(focus),
      dealer_(options.scan, workspace.source_lanes(), plan.source.total_blocks()),
      reader_(Reader::create(plan.source, rows.batch, dealer_, focus)) {
    rows.reader = reader_;
    const StageContext context{plan, workspace, rows, focus, *this, options.rehearsal, options.observer};
    for (std::size_t i = 0; i < lookups.size(); i++) {
        stages_.add(make_unzeroed<LookupStage>(context, plan.lookups[i], lookups[i]));
    }
    if (plan.tree.total != nullptr) {
        total_ = Evaluator::create(plan.tree.total, evaluation_context());
        totals_ = make_column();
    }
}

EvaluationContext Flow::evaluation_context() { return {&focus_, plan_.job->may_reject_expressions() ? this : nullptr}; }

bool Flow::next_lane() {
    if (!dealer_.next_lane()) {
        return false;
    }
    for (LookupStage* stage : stages_) {
        stage->start_lane(dealer_.lane());
    }
    return true;
}

bool Flow::next_rows() {
    MemoryContextReset(rows.context);
    focus_.lookup = kBeforeLookups;
    in_context(rows.context, [&] {
        rows_pending_ = reader_->read();
        if (rows_pending_) {
            rows.start_batch(*reader_);
            evaluate_totals();
        }
    });
    return rows_pending_;
}

void Flow::evaluate_totals() {
    if (total_ != nullptr) {
        Selection evaluated;
        evaluated.assign(rows.all);
        totals_->nulls.fill(true);
        const Column& values = total_->evaluate(rows.batch, evaluated);
        totals_->gather(values, evaluated, rows.batch.source_row);
    }
}

Batch* Flow::pull(int lookups) {
    if (lookups == 0) {
        return std::exchange(rows_pending_, false) ? &rows.batch : nullptr;
    }
    LookupStage& stage = *stages_[lookups - 1];
    Batch* output = stage.more();
    for (Batch* input = nullptr; output == nullptr && (input = pull(lookups - 1)) != nullptr;) {
        output = stage.process(*input);
    }
    return output;
}

bool Flow::set_aside(const ErrorData& error) {
    const auto [batch, place] = record_in(focus_);
    const Place row = batch->source_row[place];
    const int stage = focus_.lookup;
    const bool rejected_earlier = rows.stages[row] < stage;
    if (!rejected_earlier && !plan_.job->rejects_error(core::Reason::kExpressionError, error.sqlerrcode)) {
        return false;
    }
    const LookupSet bit = stage >= 0 && stage < kAfterLookups ? lookup_bit(stage) : 0;
    batch->failed[place] |= bit;
    rows.condemn(row, stage,
                 {core::Action::kReject, core::Reason::kExpressionError, error.sqlerrcode, error.message,
                  rejected_earlier ? 0 : bit});
    return true;
}

void Flow::explain_error() {
    const bool in_lookup = focus_.lookup >= 0 && focus_.lookup < stages_.count();
    Text context;
    context << plan_.job->label(in_lookup ? focus_.lookup : -1);
    if (focus_.on_reference && (focus_.batch == nullptr || focus_.batch->records == nullptr)) {
        context << ", reading the reference";
    } else if (focus_.batch != nullptr && may_describe_rows() && !std::exchange(explaining_, true)) {
        const auto [batch, place] = record_in(focus_);
        if (in_lookup) {
            context << ", key " << stages_[focus_.lookup]->key_text().named(*batch, place);
        }
        context << ", row " << rows.name(batch->source_row[place]);
        explaining_ = false;
    }
    errcontext("%s%s", context.str(), worker_note());
}

void Flow::close() {
    for (LookupStage* stage : stages_) {
        stage->close();
    }
    reader_->close();
}

}  // namespace etl
