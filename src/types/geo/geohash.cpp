#include "types/geo/geohash.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <string_view>

namespace sardine::geo {
namespace {

// The mask at each index keeps groups of 2^index bits, and clears as many bits between the groups.
constexpr uint64_t kGroups[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F,
                                0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};

uint64_t to_even_bits(uint64_t bits) {
  for (int size = 4; size >= 0; --size) bits = (bits | bits << (1 << size)) & kGroups[size];
  return bits;
}

uint32_t from_even_bits(uint64_t bits) {
  bits &= kGroups[0];
#pragma GCC unroll 5
  for (int size = 0; size <= 4; ++size) bits = (bits | bits >> (1 << size)) & kGroups[size + 1];
  return static_cast<uint32_t>(bits);
}

double cells_across(int level) { return static_cast<double>(uint64_t{1} << level); }

inline Point grid_point(uint32_t column, uint32_t row, int level) {
  const auto degrees = [&](uint32_t line, double limit) { return -limit + line / cells_across(level) * (2 * limit); };
  return {degrees(column, kGridCorner.longitude), degrees(row, kGridCorner.latitude)};
}

double to_score(uint64_t bits, int level) { return static_cast<double>(bits << 2 * (kFinestLevel - level)); }

}  // namespace

GridCell GridCell::holding(Point point, int level, Point corner) {
  const auto line = [&](double degrees, double limit) {
    return static_cast<uint32_t>((degrees + limit) / (2 * limit) * cells_across(level));
  };
  return {line(point.longitude, corner.longitude), line(point.latitude, corner.latitude), level};
}

// ZADD can give a member any score, so the score may be negative or too large for an integer.
GridCell GridCell::of_score(double score) {
  constexpr double kUint64Limit = 0x1p64;
  uint64_t bits = 0;
  if (score < 0) {
    bits = static_cast<uint64_t>(static_cast<int64_t>(std::max(score, -0x1p63)));
  } else if (score < kUint64Limit) {
    bits = static_cast<uint64_t>(score);
  }
  return {from_even_bits(bits >> 1), from_even_bits(bits), kFinestLevel};
}

uint64_t GridCell::bits() const { return to_even_bits(column) << 1 | to_even_bits(row); }

double GridCell::first_score() const { return to_score(bits(), level); }
double GridCell::end_score() const { return to_score(bits() + 1, level); }

Point GridCell::south_west() const { return grid_point(column, row, level); }
Point GridCell::north_east() const { return grid_point(column + 1, row + 1, level); }

// Only the finest cells have their centres asked for, and knowing the level saves four divisions.
Point GridCell::centre() const {
  assert(level == kFinestLevel);
  const Point low = grid_point(column, row, kFinestLevel);
  const Point high = grid_point(column + 1, row + 1, kFinestLevel);
  return {std::clamp((low.longitude + high.longitude) / 2, -kGridCorner.longitude, kGridCorner.longitude),
          std::clamp((low.latitude + high.latitude) / 2, -kGridCorner.latitude, kGridCorner.latitude)};
}

GridCell GridCell::moved(int east, int north) const {
  const auto move = [&](uint32_t line, int step) {
    return step == 0 ? line : (line + static_cast<uint32_t>(step)) & ((1U << level) - 1);
  };
  return {move(column, east), move(row, north), level};
}

std::string geohash_text(Point point) {
  constexpr std::string_view kDigits = "0123456789bcdefghjkmnpqrstuvwxyz";
  const uint64_t bits = GridCell::holding(point, kFinestLevel, {180, 90}).bits();
  std::string text;
  for (int shift = 2 * kFinestLevel - 5; shift >= 0; shift -= 5) text += kDigits[bits >> shift & 31];
  return text + '0';
}

}  // namespace sardine::geo
