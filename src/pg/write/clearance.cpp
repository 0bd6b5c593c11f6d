#include "pg/write/clearance.h"

namespace etl {
namespace {

// A value that the writer provides has a constant in its place too.
bool is_constant_column(const Target& target, AttrNumber number) {
    return number > 0 && IsA(nth(target.values, number - 1), Const) && target.column(number).attgenerated == 0 &&
           get_tle_by_resno(target.counters, number) == nullptr && get_tle_by_resno(target.defaults, number) == nullptr;
}

bool varies(const Target& target, Node* check) {
    return contain_mutable_functions(check) || any_node(check, [&](Node* node) {
               return IsA(node, Var) && !is_constant_column(target, as<Var>(node)->varattno);
           });
}

}  // namespace

Clearance::Clearance(const Target& target) : required_(make_array<bits8>(BITMAPLEN(target.layout->natts))) {
    for (int i = 0; i < target.layout->natts; i++) {
        required_[i / 8] |= static_cast<int>(target.column(i + 1).attnotnull) << (i % 8);
    }
    const TupleConstr* constraints = target.layout->constr;
    for (int i = 0; constraints != nullptr && i < constraints->num_check && checks_ != Checks::kVarying; i++) {
        checks_ = varies(target, as(stringToNode(constraints->check[i].ccbin))) ? Checks::kVarying : Checks::kAlike;
    }
}

bool Clearance::has_required_values(const HeapTupleData& tuple) const {
    unsigned missing = 0;
    for (std::size_t byte = 0; byte < required_.size(); byte++) {
        missing |= required_[byte] & ~tuple.t_data->t_bits[byte];
    }
    return missing == 0;
}

}  // namespace etl
