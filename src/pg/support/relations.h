// Names and facts of relations.
#pragma once

#include "pg/support/nodes.h"

namespace etl {

// Quoted and schema-qualified; the session's temporary schema is called pg_temp.
const char* qualified_name(Oid schema, const char* name);
const char* qualified_name(Oid relation);

RangeVar* parse_relation_name(const char* name);
Oid lock_relation(const char* name, LOCKMODE mode);
Oid extension_relation(const char* name);

// Opens a relation that is already locked, for the length of `body`.
template <typename Body>
auto with_relation(Oid id, Body body) {
    Relation relation = relation_open(id, NoLock);
    auto result = body(relation);
    relation_close(relation, NoLock);
    return result;
}

// Whether it is a btree with an entry for every row that this transaction can see.
bool is_whole_btree(Relation index);

// Visits those of a table's indexes, locked in `mode`.
template <typename Visit>
void each_whole_btree(Oid table, LOCKMODE mode, Visit visit) {
    for (const Oid id : each<Oid>(with_relation(table, RelationGetIndexList))) {
        if (Relation index = try_relation_open(id, mode)) {  // it may be being dropped concurrently
            if (is_whole_btree(index)) {
                visit(index);
            }
            relation_close(index, NoLock);
        }
    }
}

inline bool is_unique_at_once(Relation index) { return index->rd_index->indisunique && index->rd_index->indimmediate; }

inline std::span<const Trigger> triggers_of(Relation table) {
    return table->trigdesc == nullptr
               ? std::span<const Trigger>()
               : std::span<const Trigger>(table->trigdesc->triggers, table->trigdesc->numtriggers);
}

// A private copy, with constraints and missing values.
TupleDesc columns_of_relation(Oid relation);

// Column numbers, in key order; NIL if there is no primary key.
List* primary_key(Oid relation);

// The relation, what it reads if it is a view, and the partitions and children of all those.
List* relations_behind(Oid relation);
// The same for the relations that a query or expression reads.
List* relations_read_by(void* tree, Oid except = InvalidOid);

// Whether this transaction has locked the relation in this very mode.
bool is_held(Oid relation, LOCKMODE mode);
// As it has if it has created, altered or truncated it.
inline bool is_held_exclusively(Oid relation) { return is_held(relation, AccessExclusiveLock); }

bool may_use_column(Oid relation, AttrNumber column, AclMode mode);

// Whether reading or writing the heaps directly does all that SQL would: the relation is a local heap, or a partitioned
// table of them, with no row security or inheritance. `tree` gets it and its partitions, locked in `mode`.
bool is_plain_heap(Oid relation, LOCKMODE mode, List** tree);

// From the relation's cache, since a first look in the catalog's is slow.
const char* column_name(Oid relation, AttrNumber number);

}  // namespace etl
