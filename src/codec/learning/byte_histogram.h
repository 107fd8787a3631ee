#pragma once

#include <array>
#include <cmath>

#include "base/bytes.h"

namespace sardine {

// Records how often each byte value occurs in a sample, to detect that the data has changed. Changed data may happen to
// compress as well as the old did, but it rarely has the same mix of bytes too.
class ByteHistogram {
 public:
  ByteHistogram() = default;
  explicit ByteHistogram(Bytes text) {
    const size_t stride = text.size() / kMaxCounted + 1;
    const float share = static_cast<float>(stride) / static_cast<float>(text.size() + 1);
    for (size_t at = 0; at < text.size(); at += stride) shares_[byte_at(text, at) % shares_.size()] += share;
  }

  // Returns the share of this sample's bytes, from 0 to 1, that would have to change to give the other histogram.
  float distance_to(const ByteHistogram& other) const {
    float sum = 0;
    for (size_t i = 0; i < shares_.size(); ++i) sum += std::abs(shares_[i] - other.shares_[i]);
    return sum / 2;
  }

 private:
  static constexpr size_t kMaxCounted = 100'000;

  // Byte values are counted modulo a prime, to keep the histogram small.
  std::array<float, 61> shares_{};
};

}  // namespace sardine
