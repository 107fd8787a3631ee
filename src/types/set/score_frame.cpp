#include "types/set/score_frame.h"

#include <algorithm>
#include <cmath>

namespace sardine {

ScoreFrame::ScoreFrame(std::span<const double> scores) {
  while (!std::ranges::all_of(scores, [&](double score) { return to_units(score).has_value(); })) ++decimals_;
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  for (const double score : scores) {
    const int64_t units = *to_units(score);
    least = std::min(least, units);
    most = std::max(most, units);
  }
  const uint64_t range = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
  width_ = trimmed_size(range);
  if (trimmed_size(static_cast<uint64_t>(least) | static_cast<uint64_t>(most)) == width_) return;
  // The unused range is shared between both sides, since later scores are as likely to be lower as higher.
  const uint64_t spare = (uint64_t{1} << 8 * width_) - 1 - range;
  base_ = static_cast<uint64_t>(least) - spare / 2;
}

std::optional<int64_t> ScoreFrame::to_units(double score) const {
  if (decimals_ == kOrdinals) return ordinal_of(score);
  const double scaled = score * kScales[decimals_];
  constexpr double kMaxExactInteger = 0x1p53;
  if (std::abs(scaled) > kMaxExactInteger) return std::nullopt;
  const auto units = static_cast<int64_t>(decimals_ == 0 ? scaled : scaled + std::copysign(0.5, scaled));
  if (ordinal_of(from_units(units)) != ordinal_of(score)) return std::nullopt;
  return units;
}

bool ScoreFrame::holds(double score) const {
  const auto units = to_units(score);
  return units && trimmed_size(static_cast<uint64_t>(*units) - base_) <= width_;
}

void ScoreFrame::pack(double score, Buffer& out) const {
  assert(holds(score));
  char* to = out.room(sizeof(uint64_t));
  store(to, static_cast<uint64_t>(*to_units(score)) - base_);
  out.commit(to + width_);
}

}  // namespace sardine
