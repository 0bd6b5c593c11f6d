// Memory for C++ inside the server.
//
// An ereport is a longjmp, so no object here may need a destructor: everything lives in PostgreSQL's memory contexts
// and resource owners, which clean up after an error. Nothing throws either. "make check-frames" proves both.
#pragma once

#include "shim/postgres_api.h"

namespace etl {

template <typename T, typename... Arguments>
T* make_at(void* memory, Arguments&&... arguments) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= MAXIMUM_ALIGNOF);
    return new (memory) T{std::forward<Arguments>(arguments)...};
}

template <typename T, typename... Arguments>
T* make(Arguments&&... arguments) {
    return make_at<T>(palloc0(sizeof(T)), std::forward<Arguments>(arguments)...);
}

// For a class with large arrays that it writes before it reads. A small job never touches most of them, and each page
// that it does costs a new backend a fault.
template <typename T, typename... Arguments>
T* make_unzeroed(Arguments&&... arguments) {
    return make_at<T>(palloc(sizeof(T)), std::forward<Arguments>(arguments)...);
}

// A zeroed array.
template <typename T>
std::span<T> make_array(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer
    return {static_cast<T*>(palloc_extended(sizeof(T) * count, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO)), count};
}

// Keeps its first block through resets, so that scratch memory for a batch is not handed back to the system each time.
inline MemoryContext make_context(std::size_t kept = 0) {
    return AllocSetContextCreateInternal(CurrentMemoryContext, "lookup_etl", kept, ALLOCSET_DEFAULT_INITSIZE,
                                         std::size_t{256} * 1024);
}

inline MemoryContext make_scratch_context() { return make_context(std::size_t{64} * 1024); }

template <typename Body>
auto in_context(MemoryContext context, Body body) {
    MemoryContext outer = MemoryContextSwitchTo(context);
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        MemoryContextSwitchTo(outer);
    } else {
        auto result = body();
        MemoryContextSwitchTo(outer);
        return result;
    }
}

// Frees what `body` allocates.
template <typename Body>
void in_temporary_context(Body body) {
    MemoryContext context = make_context();
    in_context(context, body);
    MemoryContextDelete(context);
}

// A growing array in the memory context where it was made. Copies share their elements.
template <typename T>
class Vec {
  public:
    // Returns the first of `count` new, uninitialised elements.
    T* extend(std::size_t count) {
        if (size_ + count > capacity_) {
            capacity_ = std::max({size_ + count, capacity_ * 2, std::size_t{4}});
            const std::size_t bytes = capacity_ * sizeof(T);  // NOLINT(bugprone-sizeof-expression)
            items_ = static_cast<T*>(items_ == nullptr ? MemoryContextAllocHuge(context_, bytes)
                                                       : repalloc_huge(static_cast<void*>(items_), bytes));
        }
        size_ += count;
        return items_ + size_ - count;
    }
    T& add(T item) { return *new (extend(1)) T(item); }
    void append(std::span<const T> items) { std::copy(items.begin(), items.end(), extend(items.size())); }
    void truncate(std::size_t size) { size_ = size; }
    void clear() { size_ = 0; }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] int count() const { return static_cast<int>(size_); }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] T* begin() const { return items_; }
    [[nodiscard]] T* end() const { return items_ + size_; }
    [[nodiscard]] T& back() const { return items_[size_ - 1]; }
    [[nodiscard]] std::span<T> span() const { return {items_, size_}; }
    T& operator[](std::size_t index) const { return items_[index]; }

  private:
    static_assert(std::is_trivially_copyable_v<T>);

    MemoryContext context_ = CurrentMemoryContext;
    T* items_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

// Text under construction. StringInfo does the work.
class Text {
  public:
    Text() { initStringInfo(&buffer_); }

    Text& operator<<(const char* text) {
        appendStringInfoString(&buffer_, text);
        return *this;
    }
    // Starts an item of a list, after `separator` unless the text is still empty.
    Text& item(const char* separator = ", ") { return items_++ == 0 ? *this : *this << separator; }

    [[nodiscard]] bool empty() const { return buffer_.len == 0; }
    [[nodiscard]] char* str() const { return buffer_.data; }

  private:
    StringInfoData buffer_{};
    int items_ = 0;
};

inline bool same(const char* a, const char* b) { return std::strcmp(a, b) == 0; }

}  // namespace etl
