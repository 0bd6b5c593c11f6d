// Draws the values of an identity or serial column for many rows at once.
#pragma once

#include "pg/vector/batch.h"

namespace etl {

// The sequence that a column's default is just the next value of, if it is; such a value is never NULL.
Oid counter_sequence(Node* value, const FormData_pg_attribute& column);

class Counter {
  public:
    Counter(Node* value, const FormData_pg_attribute& column);

    // Stores a value at each of the first `count` addresses.
    void draw(const Column& addresses, int count, ExprContext* environment) const;

  private:
    [[nodiscard]] bool try_to_lock() const;
    [[nodiscard]] bool has_run_after(int64 value, int length) const;

    ExprState* value_;
    Oid sequence_;
    int16 length_;
};

}  // namespace etl
