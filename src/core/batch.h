// The unit of work: records are handled a batch at a time and named by their place in it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>

namespace etl::core {

inline constexpr int kBatchSize = 1024;

using Place = std::uint16_t;

template <typename T>
using PerPlace = std::array<T, kBatchSize>;

// Some places of a batch, in ascending order.
struct Selection {
    int count = 0;
    PerPlace<Place> places;

    void select_first(int n) {
        count = n;
        std::iota(places.begin(), places.begin() + n, Place{0});
    }
    void assign(const Selection& other) {
        count = other.count;
        std::memcpy(places.data(), other.places.data(), sizeof(Place) * count);
    }
    void add(Place place) { places[count++] = place; }

    // Mostly no place is missing, and the compiler can then handle several at once.
    template <typename Visit>
    void each(Visit visit) const {
        if (extent() != static_cast<std::size_t>(count)) {
            std::for_each(begin(), end(), visit);
            return;
        }
        for (std::size_t place = 0, last = extent(); place < last; place++) {
            visit(place);
        }
    }

    // In two passes: a store whose address waits for the predicate would hold up the next place's loads.
    template <typename Predicate>
    void keep_if(Predicate keep) {
        const int before = count;
        PerPlace<bool> keeps;
        bool keeps_all = true;
        for (int i = 0; i < before; i++) {
            keeps_all &= keeps[i] = keep(places[i]);
        }
        if (keeps_all) {
            return;
        }
        int kept = 0;
        for (int i = 0; i < before; i++) {
            places[kept] = places[i];
            kept += static_cast<int>(keeps[i]);
        }
        count = kept;
    }

    [[nodiscard]] bool empty() const { return count == 0; }
    // One more than the last place.
    [[nodiscard]] std::size_t extent() const { return empty() ? 0 : places[count - 1] + 1; }
    [[nodiscard]] const Place* begin() const { return places.data(); }
    [[nodiscard]] const Place* end() const { return places.data() + count; }
};

template <typename T>
T load(const char* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <typename T>
void store(char* to, T value) {
    std::memcpy(to, &value, sizeof value);
}

inline void prefetch(const void* address) { __builtin_prefetch(address); }

// Brings a byte for each place into the cache. In a loop this short the misses overlap; and unlike prefetch
// instructions, which a busy processor drops, loads are always carried out.
template <typename Address>
void touch_each(const Selection& selection, Address address) {
    for (const Place place : selection) {
        [[maybe_unused]] const char byte = *reinterpret_cast<const volatile char*>(address(place));
    }
}

}  // namespace etl::core
