#pragma once

#include <array>
#include <cmath>

#include "base/bytes.h"

namespace sardine {

// How often each byte occurs in a sample. Different data can happen to code equally well, but it is rarely made of the
// same bytes too.
class ByteMix {
 public:
  ByteMix() = default;
  explicit ByteMix(Bytes text) {
    const size_t stride = text.size() / kMaxCounted + 1;
    const float share = static_cast<float>(stride) / static_cast<float>(text.size() + 1);
    for (size_t at = 0; at < text.size(); at += stride) shares_[byte_at(text, at) % shares_.size()] += share;
  }

  // The share of one's bytes that would have to change to make it the other.
  float distance_to(const ByteMix& other) const {
    float sum = 0;
    for (size_t i = 0; i < shares_.size(); ++i) sum += std::abs(shares_[i] - other.shares_[i]);
    return sum / 2;
  }

 private:
  static constexpr size_t kMaxCounted = 100'000;

  // Bytes share places, by a prime, to keep this small.
  std::array<float, 61> shares_{};
};

}  // namespace sardine
