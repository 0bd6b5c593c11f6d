#include "pg/write/target.h"

#include "pg/plan/plan.h"
#include "pg/support/errors.h"
#include "pg/support/relations.h"
#include "pg/write/counter.h"

namespace etl {
namespace {

AttrNumber find_column(const JobTree& tree, const Target& target, const char* name, const char* hint) {
    const auto number = static_cast<AttrNumber>(SPI_fnumber(target.layout, name));
    if (number <= 0) {
        fail(ERRCODE_UNDEFINED_COLUMN,
             psprintf("%s: column \"%s\" of %s does not exist", tree.job->label(), name, qualified_name(target.table)),
             hint);
    }
    return number;
}

void assign_outputs(Target& target, const JobTree& tree, List* outputs) {
    for (int number = 1; number <= target.layout->natts; number++) {
        target.values = lappend(target.values, makeNullConst(INT4OID, -1, InvalidOid));
    }
    for (const TargetEntry* output : each<TargetEntry>(outputs)) {
        const AttrNumber number = find_column(tree, target, output->resname,
                                              "Add the column to the target, or leave it out of the job's columns.");
        lfirst(list_nth_cell(target.values, number - 1)) = cast_output(tree, *output, target.column(number));
        target.given = lappend_int(target.given, number);
    }
}

// INSERT would refuse these, and is left to say why.
bool may_give_columns(const Target& target) {
    for (const int number : each<int>(target.given)) {
        const FormData_pg_attribute& column = target.column(number);
        if (column.attgenerated != 0 || column.attidentity == ATTRIBUTE_IDENTITY_ALWAYS ||
            !may_use_column(target.table, column.attnum, ACL_INSERT)) {
            return false;
        }
    }
    return target.given != NIL;
}

Node* default_of(Relation table, const FormData_pg_attribute& column) {
    Node* value = build_column_default(table, column.attnum);
    if (value == nullptr && getBaseType(column.atttypid) != column.atttypid) {  // the domain may refuse NULL
        Node* null = as(makeNullConst(getBaseType(column.atttypid), -1, column.attcollation));
        value =
            coerce_to_domain(null, InvalidOid, -1, column.atttypid, COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1, false);
    }
    return fold_constants(value);
}

List* defaults_of(const Target& target, Relation table) {
    List* defaults = NIL;
    for (int number = 1; number <= target.layout->natts; number++) {
        const FormData_pg_attribute& column = target.column(number);
        const bool defaulted =
            !column.attisdropped && column.attgenerated == 0 && !list_member_int(target.given, number);
        if (Node* value = defaulted ? default_of(table, column) : nullptr) {
            defaults = lappend(defaults, makeTargetEntry(as<Expr>(value), column.attnum, nullptr, false));
        }
    }
    return defaults;
}

bool calls_volatile_user_code(void* expressions) {
    return any_function(expressions, [](Oid function) {
        return !is_built_in(function) && func_volatile(function) == PROVOLATILE_VOLATILE;
    });
}

int count_uses(Oid sequence, List* expressions) {
    int uses = 0;
    any_node(expressions, [&](Node* node) {
        const bool names_it =
            IsA(node, Const) && exprType(node) == REGCLASSOID && as<Const>(node)->constvalue == sequence;
        uses += static_cast<int>(names_it || (IsA(node, NextValueExpr) && as<NextValueExpr>(node)->seqid == sequence));
        return false;
    });
    return uses;
}

// Only if nothing else that is evaluated for a row could tell that the values were drawn ahead of their rows.
bool may_draw_ahead(Oid sequence, List* evaluated) {
    return OidIsValid(sequence) && count_uses(sequence, evaluated) == 1 && !calls_volatile_user_code(evaluated) &&
           !any_function(evaluated, [](Oid function) { return function == F_CURRVAL || function == F_LASTVAL; });
}

// Counters are never NULL and have a fixed width, so they can be filled in where they lie.
void assign_defaults(Target& target, List* defaults, List* evaluated) {
    for (TargetEntry* entry : each<TargetEntry>(defaults)) {
        const FormData_pg_attribute& column = target.column(entry->resno);
        void*& value = lfirst(list_nth_cell(target.values, entry->resno - 1));
        if (IsA(entry->expr, Const)) {
            value = entry->expr;
        } else if (may_draw_ahead(counter_sequence(as(entry->expr), column), evaluated)) {
            value = makeConst(column.atttypid, -1, InvalidOid, column.attlen, 0, false, true);
            target.counters = lappend(target.counters, entry);
        } else {
            target.defaults = lappend(target.defaults, entry);
        }
    }
}

// Everything that inserting a row into this heap or partitioned table evaluates.
List* expressions_of(Relation table) {
    List* expressions = NIL;
    const TupleConstr* constraints = RelationGetDescr(table)->constr;
    for (int i = 0; constraints != nullptr && i < constraints->num_check; i++) {
        expressions = lappend(expressions, stringToNode(constraints->check[i].ccbin));
    }
    for (int i = 0; i < RelationGetDescr(table)->natts; i++) {
        if (TupleDescAttr(RelationGetDescr(table), i)->attgenerated != 0 &&
            !TupleDescAttr(RelationGetDescr(table), i)->attisdropped) {
            expressions = lappend(expressions, build_column_default(table, i + 1));
        }
    }
    for (const Oid id : each<Oid>(RelationGetIndexList(table))) {
        Relation index = index_open(id, RowExclusiveLock);
        expressions =
            list_concat(list_concat(expressions, RelationGetIndexExpressions(index)), RelationGetIndexPredicate(index));
        index_close(index, NoLock);
    }
    PartitionKey partitioning = RelationGetPartitionKey(table);
    return list_concat(expressions, partitioning != nullptr ? copy(partitioning->partexprs) : NIL);
}

void inspect_member(Target& target, Relation table, List** evaluated) {
    const TriggerDesc* triggers = table->trigdesc;
    target.direct &= table->rd_rules == nullptr && (triggers == nullptr || !triggers->trig_insert_new_table);
    target.row_by_row |= triggers != nullptr && triggers->trig_insert_before_row;
    for (const Trigger& trigger : triggers_of(table)) {
        target.shares_foreign_key_checks &= trigger.tgisinternal;
        *evaluated = trigger.tgqual != nullptr ? lappend(*evaluated, stringToNode(trigger.tgqual)) : *evaluated;
    }
    *evaluated = list_concat(*evaluated, expressions_of(table));
}

void choose_insert_path(Target& target) {
    List* members = NIL;
    if (!is_plain_heap(target.table, RowExclusiveLock, &members) || !may_give_columns(target)) {
        return;
    }
    target.direct = true;
    target.shares_foreign_key_checks = target.mode < Mode::kUpdate && !target.order_matters;
    List* defaults = with_relation(target.table, [&](Relation table) { return defaults_of(target, table); });
    List* evaluated = list_copy(defaults);
    for (const Oid member : each<Oid>(members)) {
        Relation table = table_open(member, NoLock);
        inspect_member(target, table, &evaluated);
        table_close(table, NoLock);
    }
    assign_defaults(target, defaults, evaluated);
    target.row_by_row |= calls_volatile_user_code(evaluated);
    target.shares_foreign_key_checks &= !target.row_by_row && !calls_volatile_user_code(target.values);
    target.parallel_safe = !target.row_by_row && parallel_hazard(evaluated) != PROPARALLEL_UNSAFE;
}

bool refers_to_itself(Oid table) {
    const char kind = get_rel_relkind(table);
    if (kind == RELKIND_FOREIGN_TABLE) {  // there is no telling
        return true;
    }
    List* behind =
        with_relation(
            table, [](Relation open) { return open->trigdesc != nullptr || open->rd_rel->relkind != RELKIND_RELATION; })
            ? relations_behind(table)
            : NIL;
    for (const Oid member : each<Oid>(behind)) {
        const auto is_among = [&](const Trigger& trigger) { return list_member_oid(behind, trigger.tgconstrrelid); };
        if (with_relation(member, [&](Relation open) { return std::ranges::any_of(triggers_of(open), is_among); })) {
            return true;
        }
    }
    return false;
}

List* given_columns(const Target& target, const JobTree& tree, const Vec<const char*>& names, const char* parameter) {
    List* numbers = NIL;
    for (const char* name : names) {
        const AttrNumber number = find_column(tree, target, name, psprintf("Correct %s.", parameter));
        if (!list_member_int(target.given, number)) {
            refuse(
                psprintf("%s: %s has column \"%s\", which the job's output lacks", tree.job->label(), parameter, name),
                "Add it to the job's columns.");
        }
        numbers = list_append_unique_int(numbers, number);
    }
    return numbers;
}

void assign_key(Target& target, const JobTree& tree) {
    const Job& job = *tree.job;
    Vec<const char*> key;
    key.append(job.target_key.span());
    for (const int number : each<int>(key.empty() ? primary_key(target.table) : NIL)) {
        key.add(NameStr(target.column(number).attname));
    }
    if (key.empty()) {
        refuse(psprintf("%s: mode '%s' needs a key, and %s has no primary key", job.label(),
                        name_of(job.mode, kModeNames), job.target),
               "Name the key's columns in target_key.");
    }
    target.key = given_columns(target, tree, key, "target_key");
    target.updated = job.update_columns.empty() ? list_difference_int(target.given, target.key)
                                                : given_columns(target, tree, job.update_columns, "update_columns");
    if (target.updated == NIL && job.mode == Mode::kUpdate) {
        refuse(psprintf("%s: mode 'update' has nothing to set, as the output is only the key", job.label()),
               "Add columns to the output.");
    }
}

void check_target_kind(const Job& job, Oid table) {
    const char kind = get_rel_relkind(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_VIEW &&
        kind != RELKIND_FOREIGN_TABLE) {
        fail(ERRCODE_WRONG_OBJECT_TYPE, psprintf("%s: target %s is not a table or view", job.label(), job.target));
    }
}

bool overlap(List* a, List* b) { return list_length(list_difference_oid(a, b)) < list_length(a); }

void check_target_is_not_read(const JobTree& tree, Oid table) {
    const Job& job = *tree.job;
    if (job.consume && overlap(relations_behind(table), relations_behind(tree.table(kSource)))) {
        refuse(psprintf("%s: consume would delete from the target", job.label()), "Give the job a source of its own.");
    }
    if (job.mode != Mode::kTruncate) {
        return;
    }
    if (overlap(relations_behind(table), relations_read(tree))) {
        refuse(psprintf("%s: mode 'truncate' would empty %s, which the run reads", job.label(), job.target),
               "Use mode 'replace'.");
    }
}

}  // namespace

Target* analyze_target(const JobTree& tree, Oid table, List* outputs, Mode mode) {
    Target& target = *make<Target>();
    target.table = table;
    target.mode = mode;
    target.layout = columns_of_relation(table);
    assign_outputs(target, tree, outputs);
    target.order_matters = refers_to_itself(table);
    if (target.inserts()) {
        choose_insert_path(target);
    }
    return &target;
}

Target* analyze_job_target(const JobTree& tree) {
    const Job& job = *tree.job;
    if (job.target == nullptr) {
        return nullptr;
    }
    Oid table = InvalidOid;
    with_error_context([&] { errcontext("%s, parameter target", job.label()); },
                       [&] { table = lock_relation(job.target, RowExclusiveLock); });
    check_target_kind(job, table);
    check_target_is_not_read(tree, table);
    Target* target = analyze_target(tree, table, tree.outputs, job.mode);
    if (job.is_keyed()) {
        assign_key(*target, tree);
    }
    return target;
}

}  // namespace etl
