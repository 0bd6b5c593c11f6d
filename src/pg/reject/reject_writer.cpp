#include "pg/reject/reject_writer.h"

#include "pg/plan/plan.h"
#include "pg/support/arguments.h"
#include "pg/support/relations.h"
#include "pg/vector/deformer.h"
#include "pg/write/writer.h"

namespace etl {
namespace {

// What varies from reject to reject is read as the columns of a relation beside the source.
enum Detail : AttrNumber { kId = 1, kReason, kLookups, kCode, kMessage };
constexpr int kDetails = kSource + 1;

TargetEntry* named(const char* name, void* value) { return makeTargetEntry(as<Expr>(value), 0, pstrdup(name), false); }

TargetEntry* detail(const char* name, Detail number, Oid type) {
    return named(name, makeVar(kDetails + 1, number, type, -1, get_typcollation(type), 0));
}

TargetEntry* constant(const char* name, Oid type, NullableDatum value) {
    return named(name, makeConst(type, -1, get_typcollation(type), get_typlen(type), value.value, value.isnull,
                                 get_typbyval(type)));
}

List* verdict_columns() {
    return list_of(detail("reject_reason", kReason, TEXTOID), detail("reject_lookups", kLookups, TEXTARRAYOID),
                   detail("reject_code", kCode, TEXTOID), detail("reject_message", kMessage, TEXTOID),
                   constant("reject_state", TEXTOID, nullable_text("open")));
}

// Turns some of the rejects in a spool into rows of one table, and writes them.
class RejectLoader final : ChunkSink {
  public:
    RejectLoader(const RejectContext& context, const Target& target)
        : job_(*context.tree.job),
          table_(target.table),
          values_(as<List>(fold_constants(target.values)), {&focus_}),
          former_(target.layout),
          writer_(Writer::create({target, state_, blame_, context.memory_bytes})),
          builder_(Chunk::Kind::kRecords, *this, target.key != NIL ? context.memory_bytes : ChunkBuilder::kUsualSize) {
        List* source = all_columns(context.tree.table(kSource), kSource);
        const std::span<Column*> wanted = make_array<Column*>(target.key != NIL ? 0 : list_length(source));
        for (int i = 0; i < static_cast<int>(wanted.size()); i++) {
            wanted[i] = &batch_.column({kSource, nth<Var>(source, i)->varattno});
        }
        deformer_ = make_unzeroed<Deformer>(describe_expressions(source), wanted);
        std::ranges::transform(core::kReasonNames, reasons_.begin(),
                               [](const char* name) { return CStringGetTextDatum(name); });
    }

    template <typename Wanted>
    void load(Spool& rejects, Wanted wanted) {
        ChunkSinkOf sink([&](Chunk& chunk) {
            chunk.each_record([&](const Record& record) {
                if (wanted(Rejection::of(record))) {
                    add(record);
                }
            });
            form();
        });
        in_statement(*writer_, [&] {
            rejects.replay(sink);
            builder_.flush();
        });
    }

  private:
    void add(const Record& record) {
        const auto place = static_cast<Place>(batch_.live.count);
        const Rejection& rejection = Rejection::of(record);
        const auto set = [&](Detail number, NullableDatum value) {
            batch_.column({kDetails, number}).set(place, value.value, value.isnull);
        };
        batch_.live.add(place);
        tuples_[place] = record.tuple();
        set(kId, {UInt64GetDatum(record.position), false});
        set(kReason, {reasons_[static_cast<std::size_t>(rejection.reason)], false});
        in_context(scratch_, [&] {
            set(kLookups, {names_of(rejection.lookups), false});
            set(kCode, nullable_text(rejection.code != 0 ? unpack_sql_state(rejection.code) : nullptr));
            set(kMessage, nullable_text(rejection.message()));
        });
        if (batch_.live.count == kBatchSize) {
            form();
        }
    }

    Datum names_of(LookupSet lookups) {
        for (const auto& [known, names] : name_arrays_) {
            if (known == lookups) {
                return names;
            }
        }
        Vec<Datum> names;
        for (int i = 0; i < job_.lookups.count(); i++) {
            if ((lookups & lookup_bit(i)) != 0) {
                names.add(CStringGetTextDatum(job_.lookups[i].name));
            }
        }
        return name_arrays_
            .add({lookups,
                  PointerGetDatum(construct_array(names.begin(), names.count(), TEXTOID, -1, false, TYPALIGN_INT))})
            .names;
    }

    void form() {
        in_context(scratch_, [&] {
            deformer_->deform(tuples_, batch_.live);
            former_.measure(values_.evaluate(batch_, batch_.live), batch_.live);
            builder_.form(
                former_, batch_.live, [](Place /*place*/) { return 0; },
                [](const Selection& /*places*/, const PerPlace<Record*>& /*records*/) {});
        });
        batch_.live.count = 0;
        name_arrays_.clear();
        MemoryContextReset(scratch_);
    }

    void take(Chunk& chunk) override {
        items_.clear();
        chunk.each_record([&](const Record& record) { items_.add({&record, 0, false}); });
        writer_->write(items_.span());
        if (!std::ranges::all_of(items_, &Item::touched)) {
            fail(kNotWritten, psprintf("%s: a reject was not written to %s", job_.label(), qualified_name(table_)),
                 "Remove the trigger or rule that skips it.");
        }
    }

    struct NameArray {
        LookupSet lookups;
        Datum names;
    };

    const Job& job_;
    Oid table_;
    MemoryContext scratch_ = make_scratch_context();
    Focus focus_;
    Batch batch_;
    PerPlace<HeapTupleHeader> tuples_;
    Deformer* deformer_;
    std::array<Datum, core::kReasonNames.size()> reasons_{};
    Vec<NameArray> name_arrays_;
    Evaluators values_;
    Former former_;
    WriteState state_;
    Blame blame_;
    Writer* writer_;
    ChunkBuilder builder_;
    Vec<Item> items_;
};

List* new_reject_columns(const RejectContext& context) {
    const Oid source = context.tree.table(kSource);
    List* columns = verdict_columns();
    for (Var* column : each<Var>(all_columns(source, kSource))) {
        columns = lappend(columns, named(column_name(source, column->varattno), column));
    }
    return list_concat(
        columns, list_of(constant("reject_job", TEXTOID, nullable_text(context.tree.job->name)),
                         constant("reject_batch", TEXTOID, nullable_text(context.batch)),
                         constant("reject_run_id", INT8OID, {Int64GetDatum(context.run_id), false}),
                         constant("rejected_at", TIMESTAMPTZOID, {TimestampTzGetDatum(GetCurrentTimestamp()), false})));
}

const Target& target_for_new_rejects(const RejectContext& context, const RejectTable& table) {
    Target& target = *analyze_target(context.tree, table.id, new_reject_columns(context), Mode::kInsert);
    if (context.shard != nullptr) {
        context.shard->adapt(context.tree, target);
    }
    return target;
}

void update_rejects(const RejectContext& context, const RejectTable& table, List* columns, Spool& outcomes,
                    bool dropped) {
    Target& target =
        *analyze_target(context.tree, table.id, lappend(columns, detail("reject_id", kId, INT8OID)), Mode::kUpdate);
    target.key = lappend_int(NIL, llast_int(target.given));
    target.updated = list_difference_int(target.given, target.key);
    make_unzeroed<RejectLoader>(context, target)->load(outcomes, [&](const Rejection& outcome) {
        return outcome.dropped == dropped;
    });
}

}  // namespace

int link_for(const Job& job, const Rejection& rejection) {
    const LookupSet lookup = rejection.stage >= 0 && rejection.stage < kAfterLookups ? lookup_bit(rejection.stage) : 0;
    const auto fits = [&](const RejectLink& link) {
        return (link.reasons.bits == 0 || link.reasons.has(rejection.reason)) &&
               (link.lookups == 0 || (link.lookups & lookup) != 0);
    };
    return static_cast<int>(std::ranges::find_if(job.reject_links, fits) - job.reject_links.begin());
}

void write_rejects(const RejectContext& context, Spool& rejects) {
    const Job& job = *context.tree.job;
    for (const RejectTable& table : rejects.empty() ? std::span<const RejectTable>() : context.tables) {
        with_error_context(
            [&] { errcontext("%s, writing to reject table %s", job.label(), table.name); },
            [&] {
                const Target& target = target_for_new_rejects(context, table);
                make_unzeroed<RejectLoader>(context, target)->load(rejects, [&](const Rejection& rejection) {
                    const int link = link_for(job, rejection);
                    const char* name = link < job.reject_links.count() ? job.reject_links[link].table : job.rejects;
                    return name != nullptr && (name == table.name || same(name, table.name));
                });
            });
    }
}

void supersede_rejects(std::span<const RejectTable> tables, const Job& job, const char* batch, int64 run_id) {
    for (const RejectTable& table : tables) {
        Statement update{
            psprintf("UPDATE %s SET reject_state = 'superseded', reject_resolved_by = $3 "
                     "WHERE reject_job = $1 AND reject_state = 'open' AND ($2 IS NULL OR reject_batch = $2) "
                     "AND reject_run_id <> $3",
                     table.name)};
        execute_write(update.bind_text(job.name).bind_text(batch).bind(INT8OID, Int64GetDatum(run_id)));
    }
}

void update_replayed_rejects(const RejectContext& context, const RejectTable& table, Spool& outcomes) {
    if (!outcomes.empty()) {
        update_rejects(context, table, lappend(verdict_columns(), constant("reject_resolved_by", INT8OID, {0, true})),
                       outcomes, false);
        update_rejects(context, table, list_of(constant("reject_state", TEXTOID, nullable_text("dropped"))), outcomes,
                       true);
    }
}

}  // namespace etl
