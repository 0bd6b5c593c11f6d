#include "pg/index/kernels.h"

#include "core/key.h"
#include "pg/vector/text_kernels.h"

namespace etl {
namespace {

// To PostgreSQL, -0 is 0, and every NaN is one value, above all others.
int64 float_ordinal(double value) {
    if (std::isnan(value)) {
        return core::kHighest;
    }
    const auto bits = std::bit_cast<int64>(value == 0 ? 0.0 : value);
    return bits < 0 ? bits ^ core::kHighest : bits;
}

// A value beyond the range of timestamps lies between all of them and infinity.
template <auto Convert, typename Value>
int64 instant_ordinal(Value value) {
    int overflow = 0;
    const int64 instant = Convert(value, &overflow);
    if (overflow == 0) {
        return instant;
    }
    return overflow > 0 ? core::kHighest - 1 : core::kLowest + 1;
}

// IPv4 below zero; IPv6, by its first 63 bits, above.
int64 network_ordinal(Datum value, bool last_address) {
    const inet* network = DatumGetInetPP(value);
    const int bytes = std::min(ip_addrsize(network), 8);
    uint64 address = 0;
    for (int i = 0; i < bytes; i++) {
        address |= static_cast<uint64>(ip_addr(network)[i]) << (56 - 8 * i);
    }
    const uint64 host_bits = ip_bits(network) >= 64 ? 0 : ~uint64{0} >> ip_bits(network);
    address = (last_address ? address | host_bits : address & ~host_bits) >> 1;
    return static_cast<int64>(ip_family(network) == PGSQL_AF_INET ? address | (uint64{1} << 63) : address);
}

// Equal numerics have the same sign, weight and digits, and differ only in display scale and in the form of their
// header. That layout is part of the on-disk format, and so fixed.
std::string_view numeric_bytes(Datum value) {
    constexpr uint16 kKindMask = 0xC000;
    constexpr uint16 kShort = 0x8000;
    constexpr uint16 kLongNegative = 0x4000;
    constexpr uint16 kShortNegative = 0x2000;
    std::string_view stored = text_bytes(value);
    const auto header = core::load<uint16>(stored.data());
    if ((header & kKindMask) == kKindMask) {  // NaN or an infinity, in two bytes; any other key is longer
        return {stored.data(), sizeof header};
    }
    const bool is_short = (header & kKindMask) == kShort;
    const auto weight =
        static_cast<int16>(is_short ? (header & 0x3F) - (header & 0x40) : core::load<int16>(stored.data() + 2));
    stored.remove_prefix(is_short ? 2 : 4);
    char* key = static_cast<char*>(palloc(3 + stored.size()));
    key[0] = static_cast<char>((header & (is_short ? kShortNegative : kLongNegative)) != 0);
    core::store(key + 1, weight);
    std::memcpy(key + 3, stored.data(), stored.size());
    return {key, 3 + stored.size()};
}

template <typename Result, typename Encode>
void encode_each(const Column& column, const Selection& selection, PerPlace<Result>& results, Encode encode) {
    selection.each([&](std::size_t place) { results[place] = encode(column.values[place]); });
}

}  // namespace

void encode_words(Codec codec, const Column& column, const Selection& selection, PerPlace<int64>& words) {
    const auto with = [&](auto encode) { encode_each(column, selection, words, encode); };
    switch (codec) {
        case Codec::kInt16:
            return with([](Datum value) { return DatumGetInt16(value); });
        case Codec::kInt32:
            return with([](Datum value) { return DatumGetInt32(value); });
        case Codec::kInt64:
            return with([](Datum value) { return DatumGetInt64(value); });
        case Codec::kUnsigned8:
            return with([](Datum value) { return DatumGetUInt8(value); });
        case Codec::kUnsigned32:
            return with([](Datum value) { return DatumGetUInt32(value); });
        case Codec::kFloat4:
            return with([](Datum value) { return float_ordinal(DatumGetFloat4(value)); });
        case Codec::kFloat8:
            return with([](Datum value) { return float_ordinal(DatumGetFloat8(value)); });
        case Codec::kDateAsTimestamp:
            return with(
                [](Datum value) { return instant_ordinal<date2timestamp_opt_overflow>(DatumGetDateADT(value)); });
        case Codec::kDateAsInstant:
            return with(
                [](Datum value) { return instant_ordinal<date2timestamptz_opt_overflow>(DatumGetDateADT(value)); });
        case Codec::kTimestampAsInstant:
            return with([](Datum value) {
                return instant_ordinal<timestamp2timestamptz_opt_overflow>(DatumGetTimestamp(value));
            });
        case Codec::kNetworkStart:
        case Codec::kNetworkEnd:
            return with([&](Datum value) { return network_ordinal(value, codec == Codec::kNetworkEnd); });
        default:
            elog(ERROR, "codec %d has no kernel for words", static_cast<int>(codec));
    }
}

void encode_bytes(Codec codec, const Column& column, const Selection& selection, PerPlace<std::string_view>& bytes) {
    const auto with = [&](auto encode) { encode_each(column, selection, bytes, encode); };
    switch (codec) {
        case Codec::kText:
            return with([](Datum value) { return text_bytes(value); });
        case Codec::kPaddedText:
            return with([](Datum value) { return without_trailing_spaces(text_bytes(value)); });
        case Codec::kUuid:
            return with([](Datum value) { return std::string_view(DatumGetPointer(value), UUID_LEN); });
        case Codec::kNumeric:
            return with([](Datum value) { return numeric_bytes(value); });
        default:
            elog(ERROR, "codec %d has no kernel for bytes", static_cast<int>(codec));
    }
}

}  // namespace etl
