#include "base/grisu.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

namespace sardine {
namespace {

// Represents a number as `fraction` times two to the power of `exponent`.
struct Binary {
  Binary normalized() const {
    const int shift = std::countl_zero(fraction);
    return {fraction << shift, exponent - shift};
  }
  Binary operator*(Binary other) const {
    const __uint128_t product = __uint128_t{fraction} * other.fraction + (uint64_t{1} << 63);
    return {static_cast<uint64_t>(product >> 64), exponent + other.exponent + 64};
  }

  uint64_t fraction;
  int exponent;
};

constexpr int kFirstPower = -348;
constexpr int kPowerStep = 8;
constexpr int kPowerCount = 87;

const std::array<Binary, kPowerCount>& powers_of_ten() {
  static const auto powers = [] {
    std::array<Binary, kPowerCount> table{};
    for (int power = kFirstPower; Binary & entry : table) {
      const long double fraction = std::frexp(std::stold("1e" + std::to_string(power)), &entry.exponent);
      entry = {static_cast<uint64_t>(std::round(std::ldexp(fraction, 64))), entry.exponent - 64};
      power += kPowerStep;
    }
    return table;
  }();
  return powers;
}

// Returns the index of the power of ten that scales a number of this exponent to between 4 and 32 bits before its
// point.
int power_for(int exponent) {
  constexpr double kLog10Of2 = 0.30102999566398114;
  constexpr int kMinScaledExponent = -60;
  constexpr int kMaxScaledExponent = -32;
  int index = (static_cast<int>(-(exponent + kPowerCount) * kLog10Of2) - kFirstPower) / kPowerStep;
  const auto scaled_exponent = [&] { return exponent + powers_of_ten()[static_cast<size_t>(index)].exponent + 64; };
  while (scaled_exponent() < kMinScaledExponent) ++index;
  while (scaled_exponent() > kMaxScaledExponent) --index;
  return index;
}

// Lowers the last digit while that brings the digits closer to the value. The three `to_` arguments are distances down
// from the highest number that reads back as the value. `step` is the last digit's unit.
void lower_towards_value(Decimal& decimal, uint64_t to_digits, uint64_t to_value, uint64_t to_lowest, uint64_t step) {
  while (to_digits < to_value && to_lowest - to_digits >= step &&
         (to_digits + step < to_value || to_value - to_digits > to_digits + step - to_value)) {
    --decimal.space[decimal.size - 1];
    to_digits += step;
  }
}

// Takes digits of `highest` until they make a number within the range that reads back as the value.
void take_digits(Decimal& decimal, Binary highest, uint64_t to_value, uint64_t to_lowest) {
  const int point = -highest.exponent;
  const uint64_t one = uint64_t{1} << point;
  auto whole = static_cast<uint32_t>(highest.fraction >> point);
  uint64_t part = highest.fraction % one;
  const auto append = [&](uint64_t digit) {
    if (digit != 0 || decimal.size > 0) decimal.space[decimal.size++] = static_cast<char>('0' + digit);
  };

  decimal.last_place += 10;
  for (uint32_t unit = 1'000'000'000; unit > 0; unit /= 10) {
    append(whole / unit);
    whole %= unit;
    --decimal.last_place;
    const uint64_t rest = (uint64_t{whole} << point) + part;
    if (rest <= to_lowest) {
      lower_towards_value(decimal, rest, to_value, to_lowest, uint64_t{unit} << point);
      return;
    }
  }
  do {
    part *= 10;
    to_value *= 10;
    to_lowest *= 10;
    append(part >> point);
    part %= one;
    --decimal.last_place;
  } while (part >= to_lowest);
  lower_towards_value(decimal, part, to_value, to_lowest, one);
}

}  // namespace

Decimal to_decimal(double value) {
  constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto biased_exponent = static_cast<int>(bits >> 52);
  const Binary exact =
      biased_exponent == 0 ? Binary{bits, -1074} : Binary{bits % kHiddenBit + kHiddenBit, biased_exponent - 1075};

  // The bounds are halfway to the neighbouring doubles. Below a power of two, the neighbour is half as far.
  const Binary upper = Binary{2 * exact.fraction + 1, exact.exponent - 1}.normalized();
  const int finer = exact.fraction == kHiddenBit ? 2 : 1;
  const Binary lower = {((exact.fraction << finer) - 1) << (exact.exponent - finer - upper.exponent), upper.exponent};

  const int index = power_for(upper.exponent);
  const Binary scale = powers_of_ten()[static_cast<size_t>(index)];
  // Scaling may be off by one in the last bit, so the range is narrowed by that much.
  Binary highest = upper * scale;
  --highest.fraction;
  const uint64_t lowest = (lower * scale).fraction + 1;

  Decimal decimal = {.last_place = -(kFirstPower + index * kPowerStep)};
  take_digits(decimal, highest, highest.fraction - (exact.normalized() * scale).fraction, highest.fraction - lowest);
  return decimal;
}

}  // namespace sardine
