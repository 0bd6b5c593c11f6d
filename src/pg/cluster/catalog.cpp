#include "pg/cluster/catalog.h"

#include "pg/support/relations.h"

namespace etl {
namespace {

using Kind = Distribution::Kind;

Oid table_catalog() { return get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE); }

Distribution read_distribution(Relation catalog, HeapTuple row) {
    const auto get = [&](const char* column) {
        bool null = false;
        return heap_getattr(row, get_attnum(RelationGetRelid(catalog), column), RelationGetDescr(catalog), &null);
    };
    const char method = DatumGetChar(get("partmethod"));     // by (h)ash, or (n)ot by any column
    const char replication = DatumGetChar(get("repmodel"));  // a (s)ingle copy, or to all nodes in (t)wo phases
    const Oid colocation = DatumGetObjectId(get("colocationid"));
    if (method == 'h' && replication == 's') {
        return {Kind::kSharded, colocation, as<Var>(stringToNode(TextDatumGetCString(get("partkey"))))};
    }
    if (method == 'n' && replication == 't') {
        return {Kind::kReference};
    }
    return {method == 'n' && OidIsValid(colocation) ? Kind::kOneShard : Kind::kOther};
}

Oid first_citus_table(List* relations) {
    for (const Oid relation : each<Oid>(relations)) {
        if (is_citus_table(relation)) {
            return relation;
        }
    }
    return InvalidOid;
}

}  // namespace

bool has_citus() { return OidIsValid(table_catalog()); }

Distribution Distribution::of(Oid table) {
    if (!has_citus()) {
        return {};
    }
    Relation catalog = table_open(table_catalog(), AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, get_attnum(RelationGetRelid(catalog), "logicalrelid"), BTEqualStrategyNumber, F_OIDEQ, table);
    const Oid index = get_relname_relid("pg_dist_partition_logical_relid_index", PG_CATALOG_NAMESPACE);
    SysScanDesc scan = systable_beginscan(catalog, index, OidIsValid(index), nullptr, 1, &key);
    HeapTuple row = systable_getnext(scan);
    const Distribution distribution = row != nullptr ? read_distribution(catalog, row) : Distribution{};
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return distribution;
}

bool is_in_cluster(Oid relation) { return has_citus() && OidIsValid(first_citus_table(relations_behind(relation))); }

Oid citus_table_in(void* tree) { return has_citus() ? first_citus_table(relations_read_by(tree)) : InvalidOid; }

ShardMap::ShardMap(Oid table) {
    Statement lowest{
        "SELECT pg_catalog.array_agg(shardminvalue::integer) FROM pg_catalog.pg_dist_shard "
        "WHERE logicalrelid OPERATOR(pg_catalog.=) $1"};
    ArrayType* hashes = DatumGetArrayTypeP(catalog_value(lowest.bind(OIDOID, table)).value);
    lowest_.append({as<int32>(ARR_DATA_PTR(hashes)), static_cast<std::size_t>(ARR_DIMS(hashes)[0])});
    std::ranges::sort(lowest_);
}

NullableDatum catalog_value(const Statement& statement) {
    CommandCounterIncrement();
    return with_snapshot([&] { return query_value(statement); }, GetLatestSnapshot());
}

bool is_on_every_node(Oid function) {
    const Oid extension = getExtensionOfObject(ProcedureRelationId, function);
    Statement listed{
        "SELECT 1 FROM pg_catalog.pg_dist_object "
        "WHERE classid OPERATOR(pg_catalog.=) $1 AND objid OPERATOR(pg_catalog.=) $2"};
    listed.bind(OIDOID, OidIsValid(extension) ? ExtensionRelationId : ProcedureRelationId);
    return !catalog_value(listed.bind(OIDOID, OidIsValid(extension) ? extension : function)).isnull;
}

}  // namespace etl
