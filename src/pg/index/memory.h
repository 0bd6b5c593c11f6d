// Memory for indexes: shared if workers take part, otherwise the process's own. Either way it is counted and capped.
#pragma once

#include "pg/support/arena.h"

namespace etl {

struct MemoryAccount {
    std::atomic<int64> used;
    int64 limit;
};

struct Allocation {
    uint64 handle = 0;  // a dsa_pointer or an address; 0 if the allocation was refused
    uint64 size = 0;

    explicit operator bool() const { return handle != 0; }
};

class Memory {
  public:
    Memory(MemoryAccount& account, dsa_area* shared) : account_(&account), shared_(shared) {}

    // Refused past the account's limit.
    Allocation allocate(std::size_t size);
    // Outside the limit: for the small structures that a run cannot do without.
    Allocation allocate_essential(std::size_t size);
    // Likewise, and zeroed.
    Allocation allocate_zeroed(std::size_t size);
    void free(Allocation& allocation);

    template <typename T = char>
    [[nodiscard]] std::span<T> view(const Allocation& allocation) const {
        return {static_cast<T*>(address(allocation)), allocation.size / sizeof(T)};
    }

    [[nodiscard]] const MemoryAccount& account() const { return *account_; }

  private:
    Allocation obtain(std::size_t size);
    [[nodiscard]] void* address(const Allocation& allocation) const;

    MemoryAccount* account_;
    dsa_area* shared_;
    MemoryContext context_ = CurrentMemoryContext;
};

template <typename T>
void raise_to(std::atomic<T>& highest, T value) {
    for (T seen = highest.load(); seen < value && !highest.compare_exchange_weak(seen, value);) {
    }
}

template <typename T>
void lower_to(std::atomic<T>& lowest, T value) {
    for (T seen = lowest.load(); seen > value && !lowest.compare_exchange_weak(seen, value);) {
    }
}

}  // namespace etl
