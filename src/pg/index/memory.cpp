#include "pg/index/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include "pg/support/errors.h"

namespace etl {
namespace {

constexpr std::size_t kLeastWorthMapping = std::size_t{64} * 1024;

// One call is much cheaper than a fault for each page. It is only advice, so its failure changes nothing.
void map_for_writing([[maybe_unused]] std::span<char> memory) {
#ifdef MADV_POPULATE_WRITE
    const std::size_t into_page = reinterpret_cast<uintptr_t>(memory.data()) % sysconf(_SC_PAGESIZE);
    madvise(memory.data() - into_page, memory.size() + into_page, MADV_POPULATE_WRITE);
#endif
}

}  // namespace

Allocation Memory::obtain(std::size_t size) {
    if (shared_ != nullptr) {
        return {dsa_allocate_extended(shared_, size, DSA_ALLOC_HUGE | DSA_ALLOC_NO_OOM), size};
    }
    return {reinterpret_cast<uint64>(MemoryContextAllocHuge(context_, size)), size};
}

Allocation Memory::allocate(std::size_t size) {
    const auto bytes = static_cast<int64>(size);
    const Allocation allocation =
        account_->used.fetch_add(bytes) + bytes <= account_->limit ? obtain(size) : Allocation{};
    if (!allocation) {
        account_->used -= bytes;
    } else if (size >= kLeastWorthMapping) {
        map_for_writing(view(allocation));
    }
    return allocation;
}

Allocation Memory::allocate_essential(std::size_t size) {
    const Allocation allocation = obtain(size);
    if (!allocation) {
        fail(ERRCODE_OUT_OF_MEMORY, "out of shared memory", "Enlarge /dev/shm, or set lookup_etl.workers to 0.");
    }
    account_->used += static_cast<int64>(size);
    return allocation;
}

Allocation Memory::allocate_zeroed(std::size_t size) {
    const Allocation allocation = allocate_essential(size);
    std::memset(address(allocation), 0, size);
    return allocation;
}

void Memory::free(Allocation& allocation) {
    if (allocation) {
        shared_ != nullptr ? dsa_free(shared_, allocation.handle) : pfree(address(allocation));
        account_->used -= static_cast<int64>(allocation.size);
        allocation = {};
    }
}

void* Memory::address(const Allocation& allocation) const {
    return shared_ != nullptr ? dsa_get_address(shared_, allocation.handle) : DatumGetPointer(allocation.handle);
}

}  // namespace etl
