#include "pg/plan/packing.h"

namespace etl {
namespace {

// One description of the contents serves both directions.
class Parcel {
  public:
    Parcel() = default;
    explicit Parcel(List* items) : items_(items), unpacking_(true) {}

    template <typename T>
    void node(T*& node) {
        if (unpacking_) {
            node = nth<T>(items_, next_++);
        } else {
            items_ = lappend(items_, node);
        }
    }
    template <typename T>
    void number(T& number) {
        Integer* boxed = makeInteger(static_cast<int>(number));
        node(boxed);
        number = static_cast<T>(intVal(boxed));
    }
    void text(const char*& text) {
        String* boxed = makeString(const_cast<char*>(text));
        node(boxed);
        text = strVal(boxed);
    }
    void columns(ColumnSet& columns) {
        List* nodes = columns.nodes();
        node(nodes);
        columns = ColumnSet(nodes);
    }
    void tree(JobPlan& plan) {
        number(plan.purpose);
        node(plan.results);
        node(plan.tree.relations);
        plan.tree.each_tree([&](Node** part) { node(*part); });
    }
    void decisions(JobPlan& plan) {
        number(plan.copied_columns);
        input(plan.source);
        node(plan.source.divided_plan);
        if (plan.source.divided_plan != nullptr) {
            text(plan.source.query.sql);
        }
        for (LookupPlan& lookup : plan.lookups) {
            number(lookup.strategy);
            number(lookup.expected_kilobytes);
            number(lookup.most_probes_to_narrow);
            node(lookup.native_partitions);
            input(lookup.input);
        }
    }

    [[nodiscard]] List* items() const { return items_; }

  private:
    void input(InputPlan& input) {
        number(input.table);
        number(input.direct);
        number(input.shareable);
        columns(input.columns);
        columns(input.occasional);
        node(input.filter);
        node(input.heaps);
        node(input.blocks);
    }

    List* items_ = NIL;
    bool unpacking_ = false;
    int next_ = 0;
};

}  // namespace

const char* pack_plan(const JobPlan& plan) {
    Parcel parcel;
    JobPlan packed = plan;
    Const* spec = makeConst(JSONBOID, -1, InvalidOid, -1, JsonbPGetDatum(plan.job->spec), false, false);
    parcel.node(spec);
    parcel.tree(packed);
    parcel.decisions(packed);
    return nodeToString(parcel.items());
}

JobPlan* unpack_plan(const char* packed) {
    Parcel parcel(as<List>(stringToNode(packed)));
    Const* spec = nullptr;
    parcel.node(spec);
    JobPlan trees;
    trees.tree.job = read_job(DatumGetJsonbP(spec->constvalue));
    for (std::size_t i = 0; i < trees.tree.job->lookups.size(); i++) {
        trees.tree.lookups.add({});
    }
    parcel.tree(trees);
    JobPlan& plan = *lay_out_plan(trees.tree, trees.purpose, trees.results);
    parcel.decisions(plan);

    return &plan;
}

}  // namespace etl
