#include "pg/plan/strategy.h"

#include "pg/plan/sparse_query.h"
#include "pg/support/errors.h"
#include "pg/support/relations.h"

namespace etl {
namespace {

const char* misfit(const JobPlan& plan, const LookupPlan& lookup) {
    const MatchParts& match = lookup.match;
    switch (lookup.spec->strategy) {
        case Strategy::kHash:
            return match.keys.empty() ? "an equality between the source and the reference, on a type that can be hashed"
                                      : nullptr;
        case Strategy::kModulus:
            return match.integer_key() < 0 ? "an equality between integers" : nullptr;
        case Strategy::kRange:
            return match.keys.empty() && !match.has_integer_bounds()
                       ? "an equality, or a bound on integers, dates or times"
                       : nullptr;
        case Strategy::kNative:
            return native_keys(plan.tree.table(kSource), match).empty()
                       ? "a partitioned source, and an equality of the same type on each column of its partition key"
                       : nullptr;
        case Strategy::kSparse:
            return sparse_keys(match).empty()
                       ? "an equality with = between the source and the reference, on other than arrays or rows"
                       : nullptr;
        default:
            return nullptr;
    }
}

int key_for_partition_column(const MatchParts& match, PartitionKey partitioning, int column, Node* expression) {
    for (int i = 0; i < match.keys.count(); i++) {
        const Comparison& key = match.keys[i].comparison;
        Node* operand = without_relabel(key.operands[kProbe]);
        const bool same_operand = expression != nullptr
                                      ? equal(operand, without_relabel(expression))
                                      : IsA(operand, Var) && as<Var>(operand)->varno == kSource + 1 &&
                                            as<Var>(operand)->varattno == partitioning->partattrs[column];
        const Oid reference_type = getBaseType(exprType(key.operands[kReference]));
        if (same_operand && reference_type == getBaseType(exprType(key.operands[kProbe])) &&
            op_in_opfamily(key.op, partitioning->partopfamily[column]) &&
            key.collation == partitioning->partcollation[column]) {
            return i;
        }
    }
    return -1;
}

}  // namespace

void check_strategy(const JobPlan& plan, const LookupPlan& lookup) {
    if (const char* needs = misfit(plan, lookup)) {
        refuse(psprintf("%s: strategy '%s' needs %s", plan.job->label(lookup.number),
                        name_of(lookup.spec->strategy, kStrategyNames), needs),
               "Strategy 'auto' serves any match.");
    }
}

Vec<int> native_keys(Oid source, const MatchParts& match) {
    return with_relation(source, [&](Relation table) {
        Vec<int> keys;
        PartitionKey partitioning = RelationGetPartitionKey(table);
        int expressions = 0;
        for (int column = 0; partitioning != nullptr && column < partitioning->partnatts; column++) {
            Node* expression =
                partitioning->partattrs[column] == 0 ? nth(partitioning->partexprs, expressions++) : nullptr;
            if (keys.add(key_for_partition_column(match, partitioning, column, expression)) < 0) {
                return Vec<int>();
            }
        }
        return keys;
    });
}

List* partition_ids(const PartitionDescData& partitions) {
    List* ids = NIL;
    for (int i = 0; i < partitions.nparts; i++) {
        ids = lappend_oid(ids, partitions.oids[i]);
    }
    return ids;
}

}  // namespace etl
