#include "pg/write/counter.h"

namespace etl {
namespace {

constexpr int kFewestToReserve = 16;

}  // namespace

Oid counter_sequence(Node* value, const FormData_pg_attribute& column) {
    if (column.atttypid != INT2OID && column.atttypid != INT4OID && column.atttypid != INT8OID) {
        return InvalidOid;
    }
    if (IsA(value, NextValueExpr)) {
        return as<NextValueExpr>(value)->seqid;
    }
    const auto* call = as<FuncExpr>(strip_implicit_coercions(value));
    const bool is_nextval = IsA(call, FuncExpr) && call->funcid == F_NEXTVAL && IsA(linitial(call->args), Const);
    return is_nextval ? DatumGetObjectId(nth<Const>(call->args, 0)->constvalue) : InvalidOid;
}

Counter::Counter(Node* value, const FormData_pg_attribute& column)
    : value_(ExecInitExpr(as<Expr>(value), nullptr)),
      sequence_(counter_sequence(value, column)),
      length_(column.attlen) {}

// Whoever calls nextval or setval holds a conflicting lock to the end of the transaction. So while this one is held, no
// one else can come between reading the sequence and setting it.
bool Counter::try_to_lock() const {
    return pg_class_aclcheck(sequence_, GetUserId(), ACL_UPDATE) == ACLCHECK_OK &&
           ConditionalLockRelationOid(sequence_, ShareRowExclusiveLock);
}

// Whether the next `length` values are just the next integers. With a cache, other sessions may have taken those.
bool Counter::has_run_after(int64 value, int length) const {
    HeapTuple tuple = SearchSysCache1(SEQRELID, sequence_);
    const FormData_pg_sequence form = *as<FormData_pg_sequence>(GETSTRUCT(tuple));
    ReleaseSysCache(tuple);
    int64 last = 0;
    return form.seqincrement == 1 && form.seqcache == 1 && !__builtin_add_overflow(value, length, &last) &&
           last <= form.seqmax;
}

// The first and last values are drawn the usual way, with its checks of privileges and of the column's range.
void Counter::draw(const Column& addresses, int count, ExprContext* environment) const {
    int done = 0;
    const auto store = [&](Datum value) { store_att_byval(DatumGetPointer(addresses.values[done++]), value, length_); };
    const auto next = [&] {
        bool null = false;
        return ExecEvalExpr(value_, environment, &null);
    };
    if (count >= kFewestToReserve && try_to_lock()) {
        int64 value = DatumGetInt64(next());  // a narrower integer comes with its sign extended
        store(Int64GetDatum(value));
        if (has_run_after(value, count - 1)) {
            while (done < count - 1) {
                store(Int64GetDatum(++value));
            }
            DirectFunctionCall2(setval_oid, sequence_, Int64GetDatum(value));
        }
        UnlockRelationOid(sequence_, ShareRowExclusiveLock);
    }
    while (done < count) {
        store(next());
    }
}

}  // namespace etl
