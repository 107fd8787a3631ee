#pragma once

#include <algorithm>

#include "codec/grammar/alphabet.h"
#include "codec/grammar/training/bits_of.h"

namespace sardine::grammar {

// Counts how often each byte value occurs.
class ByteCounts {
 public:
  void add(char byte) {
    ++counts_[static_cast<uint8_t>(byte)];
    ++total_;
  }
  void add(Bytes text) {
    for (const char byte : text) add(byte);
  }
  void add(const ByteCounts& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
    total_ += other.total_;
  }

  size_t total() const { return total_; }
  size_t operator[](char byte) const { return counts_[static_cast<uint8_t>(byte)]; }
  char commonest() const { return static_cast<char>(std::ranges::max_element(counts_) - counts_.begin()); }
  ByteSet members() const {
    ByteSet seen;
    for (size_t byte = 0; byte < counts_.size(); ++byte) seen[byte] = counts_[byte] > 0;
    return seen;
  }
  // Returns whether no other bytes are likely to turn up. By Good and Turing, that is so when none was seen just once.
  bool is_complete() const {
    constexpr size_t kLeastSightingsEach = 4;
    return std::ranges::count(counts_, 1) == 0 && total_ >= kLeastSightingsEach * members().count();
  }
  // Returns the bits of information in a byte, with Miller's correction for a small sample.
  double entropy() const {
    double bits = 0;
    const auto total = static_cast<double>(total_);
    for (const uint32_t count : counts_) {
      if (count > 0) bits += (count * bits_of(total / count) + 0.72) / total;
    }
    return bits;
  }

 private:
  std::array<uint32_t, 256> counts_{};
  size_t total_ = 0;
};

}  // namespace sardine::grammar
