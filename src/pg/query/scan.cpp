#include "pg/query/scan.h"

#include "pg/query/explain.h"
#include "pg/query/kept_plan.h"
#include "pg/query/row_stream.h"

namespace etl {
namespace {

// One execution of the scan in this process; a rescan makes another.
struct Execution {
    MemoryContext context;
    JobPlan* plan = nullptr;
    Vec<ResultColumn> columns = {};
    Workspace* workspace = nullptr;  // null in a worker that came too late
    RowStream* stream = nullptr;
};

struct LookupScan {
    CustomScanState node;
    ScanNotes notes;
    List* arguments;     // ExprStates
    dsm_handle* shared;  // under a Gather: where the leader leaves the workspace's handle
    KeptPlan* kept;
    Execution* execution;
    RowStream* stream;
    ScanStatistics* statistics;

    static LookupScan& of(void* node) { return *static_cast<LookupScan*>(node); }
    [[nodiscard]] EState& estate() const { return *node.ss.ps.state; }
    [[nodiscard]] const CustomScan& plan_node() const { return *as<CustomScan>(node.ss.ps.plan); }
    [[nodiscard]] bool follows_leader() const { return shared != nullptr && IsParallelWorker(); }
};

void end_execution(LookupScan& state) {
    Execution* execution = std::exchange(state.execution, nullptr);
    state.stream = nullptr;
    if (execution == nullptr) {
        return;
    }
    if (execution->stream != nullptr) {
        execution->stream->close();
    }
    if (execution->workspace != nullptr) {
        if (state.statistics != nullptr) {
            in_context(state.estate().es_query_cxt,
                       [&] { state.statistics->add(*execution->plan, *execution->workspace); });
        }
        execution->workspace->close();
    }
    MemoryContextDelete(execution->context);
}

template <typename Fill>
void begin_execution(LookupScan& state, Fill fill) {
    end_execution(state);
    MemoryContext context = in_context(state.estate().es_query_cxt, [] { return make_context(); });
    in_context(context, [&] { fill(*(state.execution = make<Execution>(context))); });
}

QueryPlan plan_now(const LookupScan& state) {
    if (const std::optional<QueryPlan> kept = state.kept != nullptr ? state.kept->take() : std::nullopt) {
        return *kept;
    }
    Call call{state.notes.function, state.plan_node().custom_exprs, {}};
    const std::span<NullableDatum> values = make_array<NullableDatum>(list_length(call.arguments));
    for (int i = call.first_value(); i < list_length(call.arguments); i++) {
        values[i].value =
            ExecEvalExpr(nth<ExprState>(state.arguments, i), state.node.ss.ps.ps_ExprContext, &values[i].isnull);
    }
    call.values = values;
    return plan_call(call, state.notes.demand, state.estate().es_param_list_info);
}

// If the plan turns out not to be for workers, the Gather launches none, and then runs everything in the leader.
void plan_as_leader(LookupScan& state, ParallelContext* parallel) {
    begin_execution(state, [&](Execution& execution) {
        const QueryPlan query = plan_now(state);
        int workers = 0;
        if (parallel != nullptr) {
            workers = parallel->nworkers_to_launch =
                query.is_parallel()
                    ? Workspace::affordable_workers(std::min(parallel->nworkers, parallel->nworkers_to_launch))
                    : 0;
        }
        const char* columns = nodeToString(pack_columns(query.columns));
        execution.plan = query.plan;
        execution.columns = query.columns;
        execution.workspace = Workspace::create(*query.plan, workers, 0, strlen(columns) + 1);
        std::memcpy(execution.workspace->extra(), columns, strlen(columns) + 1);
        if (workers > 0) {
            *state.shared = execution.workspace->handle();
        }
    });
}

void attach_as_worker(LookupScan& state) {
    begin_execution(state, [&](Execution& execution) {
        execution.workspace = Workspace::attach(*state.shared, &execution.plan);
        if (execution.workspace != nullptr) {
            execution.columns = unpack_columns(as<List>(stringToNode(execution.workspace->extra())));
        }
    });
}

bool start_stream(LookupScan& state) {
    if (state.execution == nullptr) {
        state.follows_leader() ? attach_as_worker(state) : plan_as_leader(state, nullptr);
    }
    Execution& execution = *state.execution;
    if (execution.workspace != nullptr) {
        state.stream = execution.stream = in_context(execution.context, [&] {
            return make<RowStream>(*execution.plan, execution.columns, *execution.workspace);
        });
    }
    return state.stream != nullptr;
}

TupleTableSlot* next_row(ScanState* node) {
    LookupScan& state = LookupScan::of(node);
    TupleTableSlot* slot = node->ss_ScanTupleSlot;
    // Unless a node above has made the slot copy its values, they can simply be overwritten.
    if (unlikely(TTS_SHOULDFREE(slot) || TTS_EMPTY(slot))) {
        ExecStoreVirtualTuple(ExecClearTuple(slot));
    }
    const bool found = (likely(state.stream != nullptr) || start_stream(state)) &&
                       state.stream->next(slot->tts_values, slot->tts_isnull);
    return found ? slot : ExecClearTuple(slot);
}

TupleTableSlot* execute(CustomScanState* node) {
    if (node->ss.ps.qual == nullptr && node->ss.ps.ps_ProjInfo == nullptr) {
        return next_row(&node->ss);
    }
    return ExecScan(&node->ss, next_row, [](ScanState* /*node*/, TupleTableSlot* /*slot*/) { return true; });
}

void begin(CustomScanState* node, EState* estate, int /*flags*/) {
    LookupScan& state = LookupScan::of(node);
    state.notes = ScanNotes::unpack(state.plan_node().custom_private);
    state.arguments = ExecInitExprList(state.plan_node().custom_exprs, &node->ss.ps);
    state.statistics = estate->es_instrument != 0 && !IsParallelWorker() ? make<ScanStatistics>() : nullptr;
    state.kept = KeptPlan::claim(state.plan_node().custom_private, *estate->es_snapshot);
}

void end(CustomScanState* node) {
    LookupScan& state = LookupScan::of(node);
    end_execution(state);
    if (state.kept != nullptr) {
        state.kept->close();
    }
}

// Under a Gather this may come before or after the shared state is made anew, so it leaves the work to that.
void rescan(CustomScanState* node) {
    if (LookupScan::of(node).shared == nullptr) {
        end_execution(LookupScan::of(node));
    }
    ExecScanReScan(&node->ss);
}

void share(CustomScanState* node, ParallelContext* parallel, void* shared) {
    LookupScan::of(node).shared = static_cast<dsm_handle*>(shared);
    plan_as_leader(LookupScan::of(node), parallel);
}

void explain(CustomScanState* node, List* /*ancestors*/, ExplainState* output) {
    LookupScan& state = LookupScan::of(node);
    if (state.statistics != nullptr) {
        end_execution(state);
    }
    explain_scan(state.notes.description, state.statistics, output);
}

const CustomExecMethods kExecMethods = {
    .CustomName = kScanName,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .MarkPosCustomScan = nullptr,
    .RestrPosCustomScan = nullptr,
    .EstimateDSMCustomScan = [](CustomScanState* /*node*/,
                                ParallelContext* /*parallel*/) { return sizeof(dsm_handle); },
    .InitializeDSMCustomScan = share,
    .ReInitializeDSMCustomScan = share,
    .InitializeWorkerCustomScan = [](CustomScanState* node, shm_toc* /*contents*/,
                                     void* shared) { LookupScan::of(node).shared = static_cast<dsm_handle*>(shared); },
    .ShutdownCustomScan = nullptr,
    .ExplainCustomScan = explain,
};

Node* create_state(CustomScan* /*plan*/) {
    auto* state = make<LookupScan>();
    NodeSetTag(state, T_CustomScanState);
    state->node.methods = &kExecMethods;
    return as(state);
}

}  // namespace

const CustomScanMethods kScanMethods = {kScanName, create_state};

}  // namespace etl
