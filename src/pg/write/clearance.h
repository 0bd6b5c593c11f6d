// Tells, without evaluating them, that a tuple meets the NOT NULL and CHECK constraints of the target.
#pragma once

#include "pg/write/target.h"

namespace etl {

class Clearance {
  public:
    explicit Clearance(const Target& target);

    // False says nothing: the constraints must then be evaluated.
    [[nodiscard]] bool clears(const HeapTupleData& tuple) const {
        return checks_ == Checks::kMet && (!HeapTupleHasNulls(&tuple) || has_required_values(tuple));
    }
    // Some tuple has met the constraints.
    void note_pass() { checks_ = checks_ == Checks::kAlike ? Checks::kMet : checks_; }

  private:
    enum class Checks : uint8 {
        kVarying,
        kAlike,  // they read only columns that are the same in every record
        kMet,
    };

    [[nodiscard]] bool has_required_values(const HeapTupleData& tuple) const;

    Checks checks_ = Checks::kMet;
    std::span<bits8> required_;  // as a tuple's bitmap of values that are not NULL
};

}  // namespace etl
