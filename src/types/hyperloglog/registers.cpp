#include "types/hyperloglog/registers.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simd/kernels.h"

namespace sardine::hll {
namespace {

constexpr int kRankBits = 64 - kIndexBits;
constexpr uint64_t kSeed = 0xADC83B19;

// This is Austin Appleby's MurmurHash64A.
uint64_t murmur_hash(Bytes bytes) {
  constexpr uint64_t kMultiplier = 0xC6A4A7935BD1E995;
  const auto fold = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = kSeed ^ bytes.size() * kMultiplier;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash = (hash ^ fold(load<uint64_t>(bytes.data()) * kMultiplier) * kMultiplier) * kMultiplier;
  }
  if (!bytes.empty()) hash = (hash ^ read_trimmed(bytes)) * kMultiplier;
  return fold(fold(hash) * kMultiplier);
}

// The estimator is Otmar Ertl's improved one, whose series sigma and tau correct for empty and for full registers.
double sigma(double x) {
  if (x == 1) return INFINITY;
  double sum = x;
  for (double weight = 1, before = -1; sum != before; weight += weight) {
    before = sum;
    x *= x;
    sum += x * weight;
  }
  return sum;
}

double tau(double x) {
  if (x == 0 || x == 1) return 0;
  double sum = 1 - x;
  for (double weight = 0.5, before = -1; sum != before; weight /= 2) {
    before = sum;
    x = std::sqrt(x);
    sum -= (1 - x) * (1 - x) * weight;
  }
  return sum / 3;
}

}  // namespace

Observation observe(Bytes element) {
  const uint64_t hash = murmur_hash(element);
  return {static_cast<uint16_t>(hash % kRegisterCount),
          static_cast<uint8_t>(1 + std::min(std::countr_zero(hash >> kIndexBits), kRankBits))};
}

uint64_t estimate(const Registers& registers) {
  // Few ranks occur, so a pass with vectors for each is quicker than one that counts a register at a time.
  const Bytes all(reinterpret_cast<const char*>(registers.data()), registers.size());
  std::array<double, 64> with_rank{};
  for (size_t rank = 0, counted = 0; counted < kRegisterCount; ++rank) {
    const size_t count = kRegisterCount - simd::count_other_than(all, static_cast<char>(rank));
    with_rank[rank] = static_cast<double>(count);
    counted += count;
  }

  constexpr double kCount = kRegisterCount;
  double sum = kCount * tau((kCount - with_rank[kRankBits + 1]) / kCount);
  for (size_t rank = kRankBits; rank > 0; --rank) sum = (sum + with_rank[rank]) / 2;
  sum += kCount * sigma(with_rank[0] / kCount);
  return static_cast<uint64_t>(std::llround(0.5 / std::numbers::ln2 * kCount * kCount / sum));
}

void pack_dense(const Registers& registers, char* dense) { simd::pack_six_bit_fields(registers, dense); }

void merge_dense(Bytes dense, Registers& registers) { simd::raise_to_six_bit_fields(registers, dense); }

}  // namespace sardine::hll
