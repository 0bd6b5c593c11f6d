// A job with its names resolved and its fragments turned into expression trees.
#pragma once

#include "pg/plan/fragments.h"

namespace etl {

struct LookupTree {
    Node* match = nullptr;
    Node* only_if = nullptr;
    SortKeys order;
    List* defaults = NIL;  // TargetEntries of Consts, numbered as the reference's columns
};

struct JobTree {
    const Job* job = nullptr;
    List* relations = NIL;    // OIDs: the source, then the references
    List* range_table = NIL;  // the same, for deparsing; workers do not have it
    Node* filter = nullptr;
    Vec<LookupTree> lookups;
    List* outputs = NIL;  // TargetEntries
    List* row_id = NIL;   // the parts of a row's name, if it has one
    Node* total = nullptr;
    SortKeys order;
    bool uses_batch = false;
    bool batch_pending = false;  // it does, and $1 is still a parameter

    [[nodiscard]] Oid table(int relation) const { return list_nth_oid(relations, relation); }
    [[nodiscard]] TargetEntry* find_output(const char* name) const;
    // Refuses a job that uses $1 and has no batch.
    void require_batch(BatchValue batch) const;

    // Visits the address of each tree.
    template <typename Visit>
    void each_tree(Visit visit) {
        const auto visit_all = [&](auto&... trees) { (visit(reinterpret_cast<Node**>(&trees)), ...); };
        visit_all(filter, outputs, row_id, total, order.expressions, order.clauses);
        for (LookupTree& lookup : lookups) {
            visit_all(lookup.match, lookup.only_if, lookup.order.expressions, lookup.order.clauses, lookup.defaults);
        }
    }
    List* all_trees() {
        List* trees = NIL;
        each_tree([&](Node** part) { trees = lappend(trees, *part); });
        return trees;
    }
};

// Locks the source and the references. Call it under the job's settings.
JobTree* analyze_job(const Job& job, BatchValue batch);

// Every relation that the job reads, also through views, partitions and subqueries. Locks them.
List* relations_read(JobTree tree);

// The pipeline carries columns, so a whole row is built from them. Once lookup `finished - 1` is done, the row of a
// reference that did not match is NULL, as in an outer join, unless defaults stand in for it.
Node* expand_whole_rows(const JobTree& tree, void* expression, int finished);

// Casts each output to its type in the job's target, if it has one.
void cast_outputs_for_target(JobTree& tree);

// The output, cast as an assignment to the column would cast it.
Node* cast_output(const JobTree& tree, const TargetEntry& output, const FormData_pg_attribute& column);

}  // namespace etl
