#include "pg/support/relations.h"

#include "pg/cluster/catalog.h"
#include "pg/support/errors.h"

namespace etl {
namespace {

bool is_heap_or_partitioned(Relation relation) {
    const char kind = relation->rd_rel->relkind;
    if (kind == RELKIND_PARTITIONED_TABLE) {
        return !compat_has_virtual_columns(RelationGetDescr(relation));
    }
    return (kind == RELKIND_RELATION || kind == RELKIND_MATVIEW) && relation->rd_tableam == GetHeapamTableAmRoutine() &&
           RelationIsPopulated(relation) && !relation->rd_rel->relhassubclass && !RELATION_IS_OTHER_TEMP(relation) &&
           RelationGetRelid(relation) >= FirstNormalObjectId &&
           (RelationIsPermanent(relation) || !RecoveryInProgress()) &&
           !compat_has_virtual_columns(RelationGetDescr(relation));
}

}  // namespace

const char* qualified_name(Oid schema, const char* name) {
    return quote_qualified_identifier(get_namespace_name_or_temp(schema), name);
}

const char* qualified_name(Oid relation) {
    const char* name = get_rel_name(relation);
    if (name == nullptr) {
        fail(ERRCODE_UNDEFINED_TABLE, psprintf("relation with OID %u does not exist", relation));
    }
    return qualified_name(get_rel_namespace(relation), name);
}

RangeVar* parse_relation_name(const char* name) { return makeRangeVarFromNameList(compat_parse_name(name)); }

Oid lock_relation(const char* name, LOCKMODE mode) { return RangeVarGetRelid(parse_relation_name(name), mode, false); }

Oid extension_relation(const char* name) {
    const Oid relation = get_relname_relid(name, get_namespace_oid("lookup_etl", false));
    if (!OidIsValid(relation)) {
        fail(ERRCODE_UNDEFINED_TABLE, psprintf("relation lookup_etl.%s does not exist", name),
             "Run ALTER EXTENSION lookup_etl UPDATE.");
    }
    return relation;
}

bool is_whole_btree(Relation index) {
    const bool too_new = index->rd_index->indcheckxmin &&
                         !TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data), TransactionXmin);
    return index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid && !too_new &&
           RelationGetIndexPredicate(index) == NIL;
}

TupleDesc columns_of_relation(Oid relation) {
    return with_relation(relation, [](Relation open) { return CreateTupleDescCopyConstr(RelationGetDescr(open)); });
}

const char* column_name(Oid relation, AttrNumber number) {
    Relation open = relation_open(relation, AccessShareLock);
    const char* name = SPI_fname(RelationGetDescr(open), number);
    relation_close(open, NoLock);
    return name;
}

List* primary_key(Oid relation) {
    if (!with_relation(relation, [](Relation open) { return open->rd_rel->relhasindex; })) {
        return NIL;
    }
    Oid constraint = InvalidOid;
    if (get_primary_key_attnos(relation, true, &constraint) == nullptr) {
        return NIL;
    }
    HeapTuple tuple = SearchSysCache1(INDEXRELID, get_constraint_index(constraint));
    const auto* index = as<FormData_pg_index>(GETSTRUCT(tuple));
    List* columns = NIL;
    for (int i = 0; i < index->indnkeyatts; i++) {
        columns = lappend_int(columns, index->indkey.values[i]);
    }
    ReleaseSysCache(tuple);
    return columns;
}

List* relations_behind(Oid relation) {
    if (get_rel_relkind(relation) != RELKIND_VIEW) {
        return has_subclass(relation) ? find_all_inheritors(relation, AccessShareLock, nullptr)
                                      : lappend_oid(NIL, relation);
    }
    Query* definition = with_relation(relation, [](Relation view) { return copy(get_view_query(view)); });
    return lappend_oid(relations_read_by(definition, relation), relation);
}

List* relations_read_by(void* tree, Oid except) {
    List* relations = NIL;
    any_node(tree, [&](Node* node) {
        for (const RangeTblEntry* entry : each<RangeTblEntry>(IsA(node, Query) ? as<Query>(node)->rtable : NIL)) {
            if (entry->rtekind == RTE_RELATION && entry->relid != except) {
                LockRelationOid(entry->relid, AccessShareLock);
                relations = list_concat_unique_oid(relations, relations_behind(entry->relid));
            }
        }
        return false;
    });
    return relations;
}

bool is_held(Oid relation, LOCKMODE mode) {
    LOCKTAG tag;
    SET_LOCKTAG_RELATION(tag, MyDatabaseId, relation);
    return compat_lock_held_by_me(&tag, mode);
}

bool may_use_column(Oid relation, AttrNumber column, AclMode mode) {
    return pg_class_aclcheck(relation, GetUserId(), mode) == ACLCHECK_OK ||
           pg_attribute_aclcheck(relation, column, GetUserId(), mode) == ACLCHECK_OK;
}

bool is_plain_heap(Oid relation, LOCKMODE mode, List** tree) {
    *tree = get_rel_relkind(relation) == RELKIND_PARTITIONED_TABLE ? find_all_inheritors(relation, mode, nullptr)
                                                                   : lappend_oid(NIL, relation);
    for (const Oid member : each<Oid>(*tree)) {
        if (!with_relation(member, is_heap_or_partitioned)) {
            return false;
        }
    }
    return check_enable_rls(relation, InvalidOid, false) != RLS_ENABLED && !is_citus_table(relation);
}

}  // namespace etl
