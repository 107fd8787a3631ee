#include "types/hyperloglog/registers.h"

#include <algorithm>
#include <cmath>
#include <numbers>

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
  // Neighbouring registers are often equal. With a single histogram, each increment would wait for the one before.
  std::array<std::array<uint32_t, 64>, 4> parts{};
  for (size_t index = 0; index < kRegisterCount; index += parts.size()) {
    for (size_t part = 0; part < parts.size(); ++part) ++parts[part][registers[index + part]];
  }
  const auto with_rank = [&](size_t rank) -> double {
    return parts[0][rank] + parts[1][rank] + parts[2][rank] + parts[3][rank];
  };

  constexpr double kCount = kRegisterCount;
  double sum = kCount * tau((kCount - with_rank(kRankBits + 1)) / kCount);
  for (size_t rank = kRankBits; rank > 0; --rank) sum = (sum + with_rank(rank)) / 2;
  sum += kCount * sigma(with_rank(0) / kCount);
  return static_cast<uint64_t>(std::llround(0.5 / std::numbers::ln2 * kCount * kCount / sum));
}

void pack_dense(const Registers& registers, char* dense) {
  for (size_t index = 0; index < kRegisterCount; index += 8) {
    uint64_t bits = 0;
    std::memcpy(&bits, &registers[index], sizeof bits);
    bits = (bits & 0x003F003F003F003F) | (bits >> 2 & 0x0FC00FC00FC00FC0);
    bits = (bits & 0x00000FFF00000FFF) | (bits >> 4 & 0x00FFF00000FFF000);
    bits = (bits & 0xFFFFFF) | (bits >> 32) << 24;
    std::memcpy(dense, &bits, 6);
    dense += 6;
  }
}

void merge_dense(Bytes dense, Registers& registers) {
  // Spreading eight at a time, and comparing in a loop of its own, lets the compiler use vectors.
  Registers spread;
  for (size_t index = 0; index < kRegisterCount; index += 8) {
    uint64_t bits = load<uint32_t>(&dense[index / 8 * 6]) | uint64_t{load<uint16_t>(&dense[index / 8 * 6 + 4])} << 32;
    bits = (bits & 0xFFFFFF) | (bits >> 24) << 32;
    bits = (bits & 0x00000FFF00000FFF) | (bits & 0x00FFF00000FFF000) << 4;
    bits = (bits & 0x003F003F003F003F) | (bits & 0x0FC00FC00FC00FC0) << 2;
    std::memcpy(&spread[index], &bits, sizeof bits);
  }
  for (size_t index = 0; index < kRegisterCount; ++index) registers[index] = std::max(registers[index], spread[index]);
}

}  // namespace sardine::hll
