// Highway includes this file once for each instruction set.
#include "simd/kernels.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/kernels.cpp"
#include <hwy/foreach_target.h>
// This must come after the header above.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sardine::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using ByteLanes = hn::ScalableTag<uint8_t>;

hn::Vec<ByteLanes> load_bytes(const char* from) {
  return hn::LoadU(ByteLanes(), reinterpret_cast<const uint8_t*>(from));
}

auto other_than(const char* from, char filler) {
  return hn::Ne(load_bytes(from), hn::Set(ByteLanes(), static_cast<uint8_t>(filler)));
}

size_t find_other_than(Bytes bytes, char filler, size_t from) {
  const size_t lanes = hn::Lanes(ByteLanes());
  for (; from + lanes <= bytes.size(); from += lanes) {
    if (const intptr_t found = hn::FindFirstTrue(ByteLanes(), other_than(&bytes[from], filler)); found >= 0) {
      return from + static_cast<size_t>(found);
    }
  }
  return bytes.find_first_not_of(filler, from);
}

size_t count_other_than(Bytes bytes, char filler, size_t limit) {
  const size_t lanes = hn::Lanes(ByteLanes());
  size_t count = 0;
  for (; bytes.size() >= lanes; bytes.remove_prefix(lanes)) {
    count += hn::CountTrue(ByteLanes(), other_than(bytes.data(), filler));
    if (count > limit) return count;
  }
  for (const char c : bytes) count += c != filler ? 1 : 0;
  return count;
}

Bytes without_trailing_zeros(Bytes bytes) {
  const size_t lanes = hn::Lanes(ByteLanes());
  while (bytes.size() >= lanes && hn::AllFalse(ByteLanes(), other_than(bytes.end() - lanes, 0)))
    bytes.remove_suffix(lanes);
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

size_t count_set_bits_by_words(Bytes bytes) {
  size_t count = 0;
  for (; bytes.size() >= sizeof(uint64_t); bytes.remove_prefix(sizeof(uint64_t))) {
    count += hwy::PopCount(load<uint64_t>(bytes.data()));
  }
  return count + hwy::PopCount(read_trimmed(bytes));
}

size_t count_set_bits(Bytes bytes) {
  constexpr size_t kAtOnce = 4;
  const hn::ScalableTag<uint64_t> words;
  const size_t lanes = hn::Lanes(ByteLanes());
  // A vector that straddles two cache lines takes twice as long to load.
  const Bytes head = bytes.substr(0, (0 - std::bit_cast<uintptr_t>(bytes.data())) % lanes);
  bytes.remove_prefix(head.size());
  auto totals = hn::Zero(words);
  for (; bytes.size() >= kAtOnce * lanes; bytes.remove_prefix(kAtOnce * lanes)) {
    auto counts = hn::PopulationCount(load_bytes(bytes.data()));
#pragma GCC unroll 3
    for (size_t i = 1; i < kAtOnce; ++i) counts = hn::Add(counts, hn::PopulationCount(load_bytes(&bytes[i * lanes])));
    totals = hn::Add(totals, hn::SumsOf8(counts));
  }
  for (; bytes.size() >= lanes; bytes.remove_prefix(lanes)) {
    totals = hn::Add(totals, hn::SumsOf8(hn::PopulationCount(load_bytes(bytes.data()))));
  }
  return count_set_bits_by_words(head) + hn::GetLane(hn::SumOfLanes(words, totals)) + count_set_bits_by_words(bytes);
}

// Combines as many whole vectors as fit from `offset` on, and returns the offset after them.
template <BitOperator Operator, class Lanes>
size_t combine_vectors(Lanes lanes, uint8_t* to, Bytes operand, size_t offset) {
  for (; offset + hn::Lanes(lanes) <= operand.size(); offset += hn::Lanes(lanes)) {
    auto bits = hn::LoadU(lanes, to + offset);
    const auto other = hn::LoadU(lanes, reinterpret_cast<const uint8_t*>(&operand[offset]));
    if constexpr (Operator == BitOperator::kAnd) bits = hn::And(bits, other);
    if constexpr (Operator == BitOperator::kOr) bits = hn::Or(bits, other);
    if constexpr (Operator == BitOperator::kXor) bits = hn::Xor(bits, other);
    if constexpr (Operator == BitOperator::kAndNot) bits = hn::AndNot(other, bits);
    hn::StoreU(bits, lanes, to + offset);
  }
  return offset;
}

template <BitOperator Operator>
void combine(char* to, Bytes operand) {
  auto* const bytes = reinterpret_cast<uint8_t*>(to);
  const size_t done = combine_vectors<Operator>(ByteLanes(), bytes, operand, 0);
  combine_vectors<Operator>(hn::CappedTag<uint8_t, 1>(), bytes, operand, done);
}

void combine_bits(BitOperator op, char* to, Bytes operand) {
  switch (op) {
    case BitOperator::kAnd: return combine<BitOperator::kAnd>(to, operand);
    case BitOperator::kOr: return combine<BitOperator::kOr>(to, operand);
    case BitOperator::kXor: return combine<BitOperator::kXor>(to, operand);
    case BitOperator::kAndNot: return combine<BitOperator::kAndNot>(to, operand);
  }
}

#if HWY_TARGET != HWY_SCALAR
// Sixteen registers take twelve bytes when packed. Bytes can be shuffled only within a block of sixteen, so the packed
// bytes are moved between blocks four at a time.
using RegisterLanes = hn::CappedTag<uint8_t, 64>;
using QuadLanes = hn::Repartition<uint32_t, RegisterLanes>;

// Returns the shuffle that takes each quad from the lane that `source_of` gives for it.
template <class Function>
auto quad_shuffle(Function source_of) {
  const auto count = static_cast<uint32_t>(hn::Lanes(QuadLanes()));
  std::array<uint32_t, 16> sources{};
  for (uint32_t quad = 0; quad < count; ++quad) sources[quad] = source_of(quad) % count;
  return hn::SetTableIndices(QuadLanes(), sources.data());
}
#endif

void raise_to_six_bit_fields(std::span<uint8_t> registers, Bytes packed) {
  size_t index = 0;
#if HWY_TARGET != HWY_SCALAR
  const RegisterLanes bytes;
  const QuadLanes quads;
  alignas(16) constexpr std::array<uint8_t, 16> kThreesApart = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
  const auto within_blocks = hn::LoadDup128(bytes, kThreesApart.data());
  const auto between_blocks = quad_shuffle([](uint32_t quad) { return quad - quad / 4; });
  for (; index / 4 * 3 + hn::Lanes(bytes) <= packed.size(); index += hn::Lanes(bytes)) {
    const auto loaded = hn::BitCast(quads, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(&packed[index / 4 * 3])));
    const auto threes = hn::BitCast(bytes, hn::TableLookupLanes(loaded, between_blocks));
    const auto bits = hn::BitCast(quads, hn::TableLookupBytes(threes, within_blocks));
    auto spread = hn::And(bits, hn::Set(quads, 0x3F));
    spread = hn::OrAnd(spread, hn::ShiftLeft<2>(bits), hn::Set(quads, 0x3F00));
    spread = hn::OrAnd(spread, hn::ShiftLeft<4>(bits), hn::Set(quads, 0x3F0000));
    spread = hn::OrAnd(spread, hn::ShiftLeft<6>(bits), hn::Set(quads, 0x3F000000));
    hn::StoreU(hn::Max(hn::BitCast(bytes, spread), hn::LoadU(bytes, &registers[index])), bytes, &registers[index]);
  }
#endif
  for (; index < registers.size(); ++index) {
    const uint64_t four = read_trimmed(packed.substr(index / 4 * 3, 3));
    registers[index] = std::max(registers[index], static_cast<uint8_t>(four >> 6 * (index % 4) & 0x3F));
  }
}

void pack_six_bit_fields(std::span<const uint8_t> registers, char* packed) {
  size_t index = 0;
#if HWY_TARGET != HWY_SCALAR
  const RegisterLanes bytes;
  const QuadLanes quads;
  alignas(16) constexpr std::array<uint8_t, 16> kThreesTogether = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
  const auto within_blocks = hn::LoadDup128(bytes, kThreesTogether.data());
  const auto between_blocks = quad_shuffle([](uint32_t quad) { return quad + quad / 3; });
  // The last quarter of each stored vector is garbage, which the next store covers.
  for (; index / 4 * 3 + hn::Lanes(bytes) <= registers.size() / 4 * 3; index += hn::Lanes(bytes)) {
    const auto spread = hn::BitCast(quads, hn::LoadU(bytes, &registers[index]));
    auto bits = hn::And(spread, hn::Set(quads, 0x3F));
    bits = hn::OrAnd(bits, hn::ShiftRight<2>(spread), hn::Set(quads, 0xFC0));
    bits = hn::OrAnd(bits, hn::ShiftRight<4>(spread), hn::Set(quads, 0x3F000));
    bits = hn::OrAnd(bits, hn::ShiftRight<6>(spread), hn::Set(quads, 0xFC0000));
    const auto threes = hn::BitCast(quads, hn::TableLookupBytes(hn::BitCast(bytes, bits), within_blocks));
    hn::StoreU(hn::BitCast(bytes, hn::TableLookupLanes(threes, between_blocks)), bytes,
               reinterpret_cast<uint8_t*>(&packed[index / 4 * 3]));
  }
#endif
  for (; index < registers.size(); index += 4) {
    uint32_t four = 0;
    for (size_t i = 0; i < 4; ++i) four |= (registers[index + i] & 0x3FU) << 6 * i;
    std::memcpy(&packed[index / 4 * 3], &four, 3);
  }
}

// Each value is compared with the one vector of `others` that could hold it.
int64_t* filter_sorted(std::span<const int64_t> values, std::span<const int64_t> others, Keep keep, int64_t* to) {
  const hn::ScalableTag<int64_t> integers;
  const size_t lanes = hn::Lanes(integers);
  const size_t last_start = others.size() - std::min(others.size(), lanes);
  size_t start = 0;
  for (const int64_t value : values) {
    while (start < last_start && others[start + lanes - 1] < value) start = std::min(start + lanes, last_start);
    const bool is_present =
        others.size() < lanes
            ? std::ranges::find(others, value) != others.end()
            : !hn::AllFalse(integers, hn::Eq(hn::LoadU(integers, &others[start]), hn::Set(integers, value)));
    *to = value;
    to += is_present == (keep == Keep::kPresent) ? 1 : 0;
  }
  return to;
}

}  // namespace sardine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sardine::simd {

HWY_EXPORT(find_other_than);
HWY_EXPORT(count_other_than);
HWY_EXPORT(without_trailing_zeros);
HWY_EXPORT(count_set_bits);
HWY_EXPORT(combine_bits);
HWY_EXPORT(raise_to_six_bit_fields);
HWY_EXPORT(pack_six_bit_fields);
HWY_EXPORT(filter_sorted);

size_t find_other_than(Bytes bytes, char filler, size_t from) {
  return HWY_DYNAMIC_DISPATCH(find_other_than)(bytes, filler, from);
}

size_t count_other_than(Bytes bytes, char filler, size_t limit) {
  return HWY_DYNAMIC_DISPATCH(count_other_than)(bytes, filler, limit);
}

Bytes without_trailing_zeros(Bytes bytes) { return HWY_DYNAMIC_DISPATCH(without_trailing_zeros)(bytes); }

size_t count_set_bits(Bytes bytes) { return HWY_DYNAMIC_DISPATCH(count_set_bits)(bytes); }

void combine_bits(BitOperator op, char* to, Bytes operand) { HWY_DYNAMIC_DISPATCH(combine_bits)(op, to, operand); }

void raise_to_six_bit_fields(std::span<uint8_t> registers, Bytes packed) {
  HWY_DYNAMIC_DISPATCH(raise_to_six_bit_fields)(registers, packed);
}

void pack_six_bit_fields(std::span<const uint8_t> registers, char* packed) {
  HWY_DYNAMIC_DISPATCH(pack_six_bit_fields)(registers, packed);
}

int64_t* filter_sorted(std::span<const int64_t> values, std::span<const int64_t> others, Keep keep, int64_t* to) {
  return HWY_DYNAMIC_DISPATCH(filter_sorted)(values, others, keep, to);
}

}  // namespace sardine::simd
#endif
