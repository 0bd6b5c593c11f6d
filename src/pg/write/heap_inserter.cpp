// Inserts into plain heaps in batches, doing by hand what the executor does for INSERT.

#include "pg/support/errors.h"
#include "pg/write/clearance.h"
#include "pg/write/defaults.h"
#include "pg/write/foreign_keys.h"
#include "pg/write/heap_appender.h"
#include "pg/write/index_appender.h"
#include "pg/write/result_table.h"
#include "pg/write/writer.h"

namespace etl {
namespace {

// The table, or one of its partitions.
struct Destination {
    ResultRelInfo* table;
    TupleTableSlot* row;
    HeapAppender* appender;  // null for a partitioned table
    const TupleConversionMap* from_root;
    IndexAppender* index_appender;
    bool reshapes;  // the tuple to store is not the record's own
    std::span<ForeignKeyChecks::Key> foreign_keys;
    Vec<HeapTuple> waiting;  // in the current batch
};

class HeapInserter final : public Writer {
  public:
    explicit HeapInserter(const WriteContext& context)
        : context_(context), target_(context.target), defaults_(context.target), clearance_(context.target) {}

    void open() override {
        open_table(GetCurrentCommandId(true));
        GetCurrentTransactionId();  // none can be assigned once parallel mode starts
        ExecOpenIndices(root_->table, false);
        root_->index_appender = in_context(statement_context_, [&] { return IndexAppender::create(*root_->table); });
        ExecBSInsertTriggers(estate_, root_->table);
    }

    void write(std::span<Item> items) override {
        const std::size_t step = target_.row_by_row ? 1 : kBatchSize;
        for (std::size_t start = 0; start < items.size(); start += step) {
            CHECK_FOR_INTERRUPTS();
            in_context(scratch_, [&] { write_batch(items.subspan(start, std::min(step, items.size() - start))); });
            MemoryContextReset(scratch_);
        }
        context_.blame.record = nullptr;
    }

    void close() override {
        ExecASInsertTriggers(estate_, root_->table, nullptr);
        std::ranges::for_each(appenders_, &HeapAppender::close);
        close_table();
    }

    // Defaults and triggers may have effects, and could change what is checked.
    [[nodiscard]] bool can_screen() const override {
        return defaults_.empty() && !target_.row_by_row && target_.layout->constr != nullptr;
    }

    void screen(std::span<Item> items) override {
        open_table(InvalidCommandId);
        for (const Item& item : items) {
            HeapTupleData tuple = item.record->sized_tuple();
            in_context(scratch_, [&] { prepare(item, tuple); });
            MemoryContextReset(scratch_);
        }
        close_table();
    }

    void forget() override {
        if (foreign_keys_ != nullptr) {
            foreign_keys_->forget();
        }
    }

  private:
    void open_table(CommandId command) {
        MemoryContextReset(statement_context_);  // also clears away a statement that failed
        MemoryContext outer = MemoryContextSwitchTo(statement_context_);
        table_ = make<ResultTable>(target_.table, target_.given, command);
        estate_ = table_->estate;
        appenders_.clear();
        ResultRelInfo* root = table_->info;
        routing_ = root->ri_RelationDesc->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ? start_routing(root) : nullptr;
        root_ = make_destination(root, nullptr);
        MemoryContextSwitchTo(outer);
    }

    PartitionTupleRouting* start_routing(ResultRelInfo* root) {
        modify_ = makeNode(ModifyTableState);
        modify_->ps.state = estate_;
        modify_->operation = CMD_INSERT;
        modify_->mt_nrels = 1;
        modify_->resultRelInfo = modify_->rootResultRelInfo = root;
        HASHCTL control{};
        control.keysize = sizeof(Oid);
        control.entrysize = sizeof(Route);
        control.hcxt = CurrentMemoryContext;
        destinations_ = hash_create("lookup_etl partitions", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
        last_route_ = {};
        return ExecSetupPartitionTupleRouting(estate_, root->ri_RelationDesc);
    }

    void close_table() {
        if (routing_ != nullptr) {
            ExecCleanupTupleRouting(modify_, routing_);
        }
        table_->close();
    }

    Destination* make_destination(ResultRelInfo* table, const TupleConversionMap* from_root) {
        Relation relation = table->ri_RelationDesc;
        const TupleConstr* constraints = RelationGetDescr(relation)->constr;
        Destination& destination = *make<Destination>();
        destination.table = table;
        destination.row = ExecInitExtraTupleSlot(estate_, RelationGetDescr(relation), &TTSOpsHeapTuple);
        if (relation->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) {
            destination.appender = appenders_.add(make<HeapAppender>(relation, estate_->es_output_cid, carriers_));
        }
        destination.from_root = from_root;
        destination.reshapes = defaults_.reshape_rows() || from_root != nullptr || target_.row_by_row ||
                               (constraints != nullptr && constraints->has_generated_stored);
        destination.index_appender = IndexAppender::create(*table);
        if (target_.shares_foreign_key_checks) {
            destination.foreign_keys = ForeignKeyChecks::keys_of(*table);
        }
        if (!destination.foreign_keys.empty() && foreign_keys_ == nullptr) {
            foreign_keys_ =
                in_context(context_of_writer_, [&] { return make<ForeignKeyChecks>(context_.memory_bytes); });
        }
        return &destination;
    }

    Destination& route(TupleTableSlot* row) {
        ResultRelInfo* partition = ExecFindPartition(modify_, root_->table, routing_, row, estate_);
        const Oid id = RelationGetRelid(partition->ri_RelationDesc);
        if (id != last_route_.partition) {
            bool known = false;
            auto* route = as<Route>(hash_search(destinations_, &id, HASH_ENTER, &known));
            if (!known) {
                route->destination = in_context(statement_context_, [&] {
                    return make_destination(partition, compat_root_to_partition_map(partition, estate_));
                });
            }
            last_route_ = *route;
        }
        return *last_route_.destination;
    }

    void write_batch(std::span<Item> items) {
        Vec<Destination*> used;
        context_.blame.record = nullptr;
        defaults_.fill_in_counters(items, GetPerTupleExprContext(estate_));
        const bool stays =
            routing_ == nullptr && !root_->reshapes && !root_->table->ri_RelationDesc->rd_rel->relispartition;
        for (std::size_t i = 0; i < items.size(); i++) {
            HeapTupleData& tuple = tuples_[i];  // copying a whole struct here would stall on its own stores
            tuple.t_len = items[i].record->tuple_size;
            tuple.t_data = items[i].record->tuple();
            Destination* destination = stays && clearance_.clears(tuple) ? root_ : prepare(items[i], tuple);
            items[i].touched = destination != nullptr;
            if (destination != nullptr) {
                if (destination->waiting.empty()) {
                    used.add(destination);
                }
                destination->waiting.add(&tuple);
            }
        }
        for (Destination* destination : used) {
            store(*destination, items);
        }
    }

    // Returns where the tuple goes, after making it what is to be stored there; null if a trigger skips it.
    Destination* prepare(const Item& item, HeapTupleData& tuple) {
        context_.blame.record = item.record;
        ResetPerTupleExprContext(estate_);
        TupleTableSlot* row = ExecStoreHeapTuple(&tuple, root_->row, false);
        defaults_.fill_in(row, GetPerTupleExprContext(estate_));
        Destination& destination = routing_ != nullptr ? route(row) : *root_;
        if (&destination != root_) {
            row = destination.from_root != nullptr
                      ? execute_attr_map_slot(destination.from_root->attrMap, row, destination.row)
                      : row;
        }
        ResultRelInfo* table = destination.table;
        row->tts_tableOid = RelationGetRelid(table->ri_RelationDesc);
        const bool has_triggers = table->ri_TrigDesc != nullptr && table->ri_TrigDesc->trig_insert_before_row;
        if (has_triggers && !ExecBRInsertTriggers(estate_, table, row)) {
            return nullptr;
        }
        if (const TupleConstr* constraints = RelationGetDescr(table->ri_RelationDesc)->constr) {
            if (constraints->has_generated_stored) {
                ExecComputeStoredGenerated(table, estate_, row, CMD_INSERT);
            }
            ExecConstraints(table, row, estate_);
            clearance_.note_pass();
        }
        if (table->ri_RelationDesc->rd_rel->relispartition && (routing_ == nullptr || has_triggers)) {
            ExecPartitionCheck(table, row, estate_, true);
        }
        if (destination.reshapes) {
            slot_getallattrs(row);
            tuple = *heap_form_tuple(RelationGetDescr(table->ri_RelationDesc), row->tts_values, row->tts_isnull);
        }
        return &destination;
    }

    void store(Destination& destination, std::span<Item> items) {
        const int count = destination.waiting.count();
        const auto record_of = [&](HeapTuple tuple) { return items[tuple - tuples_.data()].record; };
        context_.blame.record = count == 1 ? record_of(destination.waiting[0]) : nullptr;
        destination.appender->append(destination.waiting.span());
        const TriggerDesc* triggers = destination.table->ri_TrigDesc;
        const bool has_triggers = triggers != nullptr && triggers->trig_insert_after_row;
        IndexAppender* index = destination.index_appender;
        if (index != nullptr) {
            index->prepare(destination.waiting.span());
        }
        std::size_t indexed = destination.table->ri_NumIndices > 0 ? 0 : count;  // the first that still lacks entries
        for (std::size_t i = has_triggers ? 0 : indexed; i < destination.waiting.size(); i++) {
            if (index != nullptr && i >= indexed) {
                indexed = i + index->append(i);
            }
            if (has_triggers || i >= indexed) {
                context_.blame.record = record_of(destination.waiting[i]);
                follow_up(destination, *destination.waiting[i], i >= indexed);
            }
        }
        context_.state.inserted += count;
        destination.waiting.clear();
    }

    void follow_up(Destination& destination, HeapTupleData& tuple, bool needs_entries) {
        ResetPerTupleExprContext(estate_);
        TupleTableSlot* row = ExecStoreHeapTuple(&tuple, destination.row, false);
        List* to_recheck = needs_entries ? compat_insert_index_entries(destination.table, row, estate_) : NIL;
        if (destination.foreign_keys.empty()) {
            ExecARInsertTriggers(estate_, destination.table, row, to_recheck, nullptr);
        } else {
            foreign_keys_->queue(destination.foreign_keys, *destination.table, row, estate_);
        }
    }

    struct Route {
        Oid partition;
        Destination* destination;
    };

    WriteContext context_;
    const Target& target_;
    MemoryContext context_of_writer_ = CurrentMemoryContext;
    MemoryContext statement_context_ = make_context();
    MemoryContext scratch_ = make_scratch_context();
    Defaults defaults_;
    Clearance clearance_;
    ForeignKeyChecks* foreign_keys_ = nullptr;
    TupleCarriers carriers_;
    PerPlace<HeapTupleData> tuples_;

    ResultTable* table_ = nullptr;
    EState* estate_ = nullptr;
    Destination* root_ = nullptr;
    Vec<HeapAppender*> appenders_;
    ModifyTableState* modify_ = nullptr;
    PartitionTupleRouting* routing_ = nullptr;
    HTAB* destinations_ = nullptr;
    Route last_route_{};
};

}  // namespace

Writer* make_heap_inserter(const WriteContext& context) { return make_unzeroed<HeapInserter>(context); }

}  // namespace etl
