// The defaults of a target that have to be evaluated for each row.
#pragma once

#include "pg/vector/deformer.h"
#include "pg/write/counter.h"
#include "pg/write/writer.h"

namespace etl {

class Defaults {
  public:
    explicit Defaults(const Target& target);

    // Writes the values of identity and serial columns into the records, which are at most a batch.
    void fill_in_counters(std::span<Item> items, ExprContext* environment);
    // Makes the row a virtual one with the other defaults, if there are any.
    void fill_in(TupleTableSlot* row, ExprContext* environment) const;

    [[nodiscard]] bool reshape_rows() const { return !others_.empty(); }
    [[nodiscard]] bool empty() const { return others_.empty() && counters_.empty(); }

  private:
    struct Default {
        int index;
        ExprState* value;
    };
    struct CounterColumn {
        Counter counter;
        Column* addresses;
    };

    Vec<Default> others_;
    Vec<CounterColumn> counters_;
    Deformer* locator_ = nullptr;
};

}  // namespace etl
