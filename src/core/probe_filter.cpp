#include "core/probe_filter.h"

#include <algorithm>

namespace etl::core {
namespace {

std::uint64_t bit_of(std::uint64_t hash) { return std::uint64_t{1} << (hash % 64); }

}  // namespace

bool KeyFilter::add(const Keys& probes, const Selection& selection) {
    for (const Place place : selection) {
        const std::uint64_t hash = hash_key(probes.kind, probes.key(place));
        word_of(hash) |= bit_of(hash);
    }
    return true;
}

void KeyFilter::keep(const Keys& rows, Selection& selection) const {
    const auto has = [&](std::uint64_t hash) { return (word_of(hash) & bit_of(hash)) != 0; };
    if (rows.kind == KeyKind::kWord) {
        selection.keep_if([&](Place place) { return has(hash_word(rows.words[place])); });
    } else {
        selection.keep_if([&](Place place) { return has(hash_key(KeyKind::kBytes, rows.bytes[place])); });
    }
}

bool BoundFilter::add(const Keys& probes, const Selection& selection) {
    if (count_ + selection.count > room_.size()) {
        return false;
    }
    for (const Place place : selection) {
        room_[count_++] = {probes.ordinals[0][place], probes.ordinals[1][place]};
    }
    return true;
}

void BoundFilter::seal() {
    std::ranges::sort(room_.first(count_), {}, &Limits::x);
    for (std::size_t i = count_; i > 1; i--) {
        room_[i - 2].y = std::max(room_[i - 2].y, room_[i - 1].y);
    }
}

// Ranges are mostly stored in order, so a row tends to fall between the same two probes as the one before it.
void BoundFilter::keep(const Keys& rows, Selection& selection) const {
    const std::span<const Limits> probes = room_.first(count_);
    const PerPlace<std::int64_t>& xs = rows.ordinals[0];
    const Place* place = selection.begin();
    Place* kept = selection.places.data();
    for (const Place* const end = selection.end(); place != end;) {
        if (probes.empty() || xs[*place] > probes.back().x) {
            place++;
            continue;
        }
        const auto next = std::ranges::lower_bound(probes, xs[*place], {}, &Limits::x);
        const Limits limits = *next;
        const std::int64_t lowest_x = next == probes.begin() ? kLowest : next[-1].x + 1;
        for (; place != end && xs[*place] >= lowest_x && xs[*place] <= limits.x; place++) {
            if (rows.ordinals[1][*place] <= limits.y) {
                *kept++ = *place;
            }
        }
    }
    selection.count = static_cast<int>(kept - selection.begin());
}

}  // namespace etl::core
