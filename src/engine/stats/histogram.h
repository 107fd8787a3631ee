#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace sardine {

// Counts values with a precision of about 3%, in 32 buckets for each power of two. It takes memory only for the buckets
// up to the largest value seen.
class Histogram {
 public:
  void add(uint64_t value, uint64_t times = 1) {
    const size_t bucket = bucket_of(value);
    if (bucket >= counts_.size()) counts_.resize(bucket + 1);
    counts_[bucket] += times;
  }

  bool empty() const { return counts_.empty(); }
  uint64_t count() const { return count_below(UINT64_MAX); }
  // Returns about how many values are less than `bound`. The count is exact if `bound` is a power of two.
  uint64_t count_below(uint64_t bound) const {
    const auto buckets = static_cast<ptrdiff_t>(std::min(bucket_of(bound), counts_.size()));
    return std::accumulate(counts_.begin(), counts_.begin() + buckets, uint64_t{0});
  }

  // Returns the upper end of the bucket that holds this percentile. The histogram must not be empty.
  uint64_t percentile(double percent) const {
    const double rank = std::max(1.0, std::round(percent / 100 * static_cast<double>(count())));
    size_t bucket = 0;
    for (uint64_t seen = counts_[0]; static_cast<double>(seen) < rank;) seen += counts_[++bucket];
    const size_t shift = std::max<size_t>(bucket >> kBits, 1) - 1;
    return ((bucket - (shift << kBits) + 1) << shift) - 1;
  }

 private:
  static constexpr size_t kBits = 5;  // Each power of two has 2^kBits buckets.

  static size_t bucket_of(uint64_t value) {
    const size_t shift = static_cast<size_t>(std::bit_width(value >> kBits | 1)) - 1;
    return (shift << kBits) + (value >> shift);
  }

  std::vector<uint64_t> counts_;
};

}  // namespace sardine
