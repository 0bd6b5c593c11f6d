#include "pg/support/sql.h"

#include "pg/cluster/catalog.h"
#include "pg/cluster/ordinary_sql.h"
#include "pg/support/errors.h"
#include "pg/support/settings.h"

namespace etl {
namespace {

PlannedStmt* plan_query(const Statement& statement, Query* query, int options) {
    return ExactConstants(statement).preparing(
        [&] { return pg_plan_query(query, statement.sql, options, statement.bound_values()); });
}

QueryDesc* start(const Statement& statement, PlannedStmt* plan, DestReceiver* receiver, int flags) {
    QueryDesc* query = CreateQueryDesc(plan, statement.sql, GetActiveSnapshot(), InvalidSnapshot, receiver,
                                       statement.bound_values(), statement.stores, 0);
    ExactConstants(statement).preparing([&] { ExecutorStart(query, flags); });
    return query;
}

// Citus's hook runs the subqueries that it has set apart.
void run_hooks(const ExactConstants& constants, QueryDesc* query) {
    if (has_citus()) {
        constants.preparing([&] { compat_executor_run_hooks(query); });
    }
}

void finish(QueryDesc* query) {
    if ((query->estate->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY) == 0) {
        ExecutorFinish(query);
    }
    ExecutorEnd(query);
    FreeQueryDesc(query);
}

Node* with_collate_clauses(void* tree);

Node* collate_operand(Node* operand, void* decided) {
    if (operand == nullptr || IsA(operand, List)) {
        return expression_tree_mutator(operand, COMPAT_MUTATOR(collate_operand), decided);
    }
    Node* restored = with_collate_clauses(operand);
    const Oid own = exprCollation(restored);
    return OidIsValid(own) && own != DEFAULT_COLLATION_OID ? with_collation(restored, *static_cast<Oid*>(decided))
                                                           : restored;
}

// Folding constants turns COLLATE into a relabelling, which is printed without it, or removes it if the operand has
// that collation already, although it may have been there to overrule the other operand's.
Node* with_collate_clauses(void* tree) {
    return replace_nodes(tree, [](Node* node, int /*depth*/) -> Node* {
        if (IsA(node, RelabelType)) {
            RelabelType* cast = make<RelabelType>(*as<RelabelType>(node));
            cast->arg = as<Expr>(with_collate_clauses(cast->arg));
            cast->resultcollid = exprCollation(as(cast->arg));
            return OidIsValid(cast->resultcollid) ? with_collation(as(cast), exprCollation(node)) : as(cast);
        }
        Oid decided = exprInputCollation(node);
        const bool is_call = OidIsValid(decided) && !IsA(node, Aggref) && !IsA(node, WindowFunc);
        return is_call ? expression_tree_mutator(node, COMPAT_MUTATOR(collate_operand), &decided) : nullptr;
    });
}

}  // namespace

Statement& Statement::bind(Oid type, Datum value, bool null) {
    parameters.add({value, null, PARAM_FLAG_CONST, type});
    return *this;
}

Statement& Statement::bind_text(const char* text) {
    return bind(TEXTOID, text == nullptr ? 0 : CStringGetTextDatum(text), text == nullptr);
}

Statement& Statement::bind_store(const char* name, Tuplestorestate* store, TupleDesc columns) {
    if (stores == nullptr) {
        stores = create_queryEnv();
    }
    const auto rows = static_cast<double>(tuplestore_tuple_count(store));
    const EphemeralNamedRelationMetadataData description{pstrdup(name), InvalidOid, columns, ENR_NAMED_TUPLESTORE,
                                                         rows};
    last_store = make<EphemeralNamedRelationData>(description, store);
    register_ENR(stores, last_store);
    return *this;
}

ParamListInfo Statement::bound_values() const {
    if (parameters.empty()) {  // as PostgreSQL itself has it; Citus crashes on an empty list
        return nullptr;
    }
    ParamListInfo values = makeParamList(parameters.count());
    std::copy(parameters.begin(), parameters.end(), values->params);
    return values;
}

List* Statement::rewrite() const {
    Vec<Oid> types;
    for (const ParamExternData& parameter : parameters) {
        types.add(parameter.ptype);
    }
    if (types.empty()) {  // a job's batch, while its value is not known
        types.add(TEXTOID);
    }
    const auto analyze = [&](const char* text) {
        return pg_analyze_and_rewrite_fixedparams(nth<RawStmt>(pg_parse_query(text), 0), text, types.begin(),
                                                  types.count(), stores);
    };
    List* queries = analyze(sql);
    return last_store != nullptr && OidIsValid(citus_table_in(queries)) ? analyze(with_rows_from_function(*this))
                                                                        : queries;
}

PlannedStmt* Statement::plan(int options) const {
    List* queries = rewrite();
    if (list_length(queries) != 1) {
        fail(ERRCODE_FEATURE_NOT_SUPPORTED, psprintf("rules do not leave one statement of: %s", sql),
             "Use triggers in place of the rules.");
    }
    return plan_query(*this, nth<Query>(queries, 0), options);
}

Cursor::Cursor(const Statement& statement, PlannedStmt* plan, int flags)
    : constants_(statement), query_(start(statement, plan != nullptr ? plan : statement.plan(), None_Receiver, flags)) {
    if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0) {
        run_hooks(constants_, query_);
    }
}

// Pulls from the plan as a subquery scan does, which saves copying each row through a receiver.
TupleTableSlot* Cursor::next() {
    EState* estate = query_->estate;
    estate->es_direction = ForwardScanDirection;
    return in_context(estate->es_query_cxt, [&]() -> TupleTableSlot* {
        ResetPerTupleExprContext(estate);
        TupleTableSlot* row = constants_.running([&] { return ExecProcNode(query_->planstate); });
        if (TupIsNull(row)) {
            return nullptr;
        }
        return estate->es_junkFilter != nullptr ? ExecFilterJunk(estate->es_junkFilter, row) : row;
    });
}

void Cursor::close() { finish(query_); }

Tuplestorestate* Cursor::into_store(int memory_kb, TupleDesc* stored_columns) {
    Tuplestorestate* store = tuplestore_begin_heap(false, false, memory_kb);
    *stored_columns = CreateTupleDescCopy(columns());
    while (TupleTableSlot* row = next()) {
        tuplestore_puttupleslot(store, row);
    }
    close();
    return store;
}

NullableDatum query_value(const Statement& statement) {
    TupleDesc columns = nullptr;
    Tuplestorestate* store = query_into_store(statement, work_mem, &columns);
    TupleTableSlot* row = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);
    NullableDatum result{0, true};
    if (tuplestore_gettupleslot(store, true, true, row)) {
        result.value = slot_getattr(row, 1, &result.isnull);
    }
    tuplestore_end(store);
    return result;
}

Tuplestorestate* query_into_store(const Statement& statement, int memory_kb, TupleDesc* columns) {
    Tuplestorestate* store = tuplestore_begin_heap(false, false, memory_kb);
    DestReceiver* receiver = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(receiver, store, CurrentMemoryContext, false, nullptr, nullptr);
    QueryDesc* query = start(statement, statement.plan(IsInParallelMode() ? 0 : CURSOR_OPT_PARALLEL_OK), receiver, 0);
    *columns = CreateTupleDescCopy(query->tupDesc);
    const ExactConstants constants(statement);
    if (constants.evaluates_here()) {
        run_hooks(constants, query);
    }
    constants.running([&] { compat_executor_run(query, 0); });
    finish(query);
    return store;
}

uint64 execute_write(const Statement& statement, const WriteOptions& options) {
    uint64 touched = 0;
    in_temporary_context([&] {
        CommandCounterIncrement();
        PushCopiedSnapshot(GetTransactionSnapshot());
        for (Query* part : each<Query>(statement.rewrite())) {
            if (part->commandType == CMD_UTILITY) {  // a rule's NOTIFY is the only kind there is
                const auto* notify = as<NotifyStmt>(part->utilityStmt);
                Async_Notify(notify->conditionname, notify->payload);
                continue;
            }
            CommandCounterIncrement();
            UpdateActiveSnapshotCommandId();
            QueryDesc* query =
                start(statement, plan_query(statement, part, 0), part->canSetTag ? options.returned : None_Receiver,
                      options.fire_triggers ? 0 : EXEC_FLAG_SKIP_TRIGGERS);
            ExactConstants(statement).preparing([&] { run_offering_rows(statement, query); });
            touched += part->canSetTag ? query->estate->es_processed : 0;
            finish(query);
        }
        PopActiveSnapshot();
        CommandCounterIncrement();
    });
    return touched;
}

void execute_utility(const char* sql) {
    SPI_connect();
    SPI_execute(sql, false, 0);
    SPI_finish();
}

void check_statement(const Statement& statement) {
    for (Query* part : each<Query>(statement.rewrite())) {
        if (part->commandType != CMD_UTILITY) {
            finish(start(statement, plan_query(statement, part, 0), None_Receiver, EXEC_FLAG_EXPLAIN_ONLY));
        }
    }
}

const char* deparse(void* expression, List* range_table) {
    PlannedStmt* statement = makeNode(PlannedStmt);
    statement->rtable = range_table;
    List* names = NIL;
    for (const RangeTblEntry* entry : each<RangeTblEntry>(range_table)) {
        names = lappend(names, entry->eref->aliasname);
    }
    return with_exact_output([&] {
        return deparse_expression(with_collate_clauses(expression), deparse_context_for_plan_tree(statement, names),
                                  true, true);
    });
}

RangeTblEntry* named_columns(const char* name, List* column_names) {
    RangeTblEntry* entry = makeNode(RangeTblEntry);
    entry->rtekind = RTE_NAMEDTUPLESTORE;
    entry->eref = makeAlias(name, column_names);
    return entry;
}

}  // namespace etl
