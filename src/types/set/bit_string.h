// Bits packed into bytes, lowest first.
#pragma once

#include <algorithm>

#include "base/buffer.h"

namespace sardine {

// One unaligned load reaches this many, wherever in a byte they start.
inline constexpr size_t kBitsAtOnce = 56;

inline uint64_t low_bits(uint64_t value, size_t count) { return value & ((uint64_t{1} << count) - 1); }

// It reads as zeros past its end.
class BitView {
 public:
  BitView() = default;
  explicit BitView(Bytes bytes) : bytes_(bytes) {}

  // Just past the last one bit, which must lie in the last byte.
  size_t end() const {
    return 8 * (bytes_.size() - 1) + static_cast<size_t>(std::bit_width(byte_at(bytes_, bytes_.size() - 1)));
  }

  // kBitsAtOnce of them.
  uint64_t window(size_t position) const {
    const size_t first = position / 8;
    const uint64_t word = first + 8 <= bytes_.size() ? load<uint64_t>(bytes_.data() + first)
                                                     : read_trimmed(bytes_.substr(std::min(first, bytes_.size())));
    return low_bits(word >> position % 8, kBitsAtOnce);
  }

  // Up to 63.
  uint64_t read(size_t position, size_t count) const {
    const uint64_t rest = count > kBitsAtOnce ? window(position + kBitsAtOnce) << kBitsAtOnce : 0;
    return low_bits(window(position) | rest, count);
  }

  // The position of the bit of this value that has `skipped` others like it before it, counting from `position`.
  size_t select(bool value, size_t position, size_t skipped) const {
    constexpr uint64_t kOnes = 0x0101010101010101;
    for (;; position += kBitsAtOnce) {
      const uint64_t bits = value ? window(position) : low_bits(~window(position), kBitsAtOnce);
      uint64_t sums = bits - (bits >> 1 & 0x55 * kOnes);
      sums = (sums & 0x33 * kOnes) + (sums >> 2 & 0x33 * kOnes);
      sums = ((sums + (sums >> 4)) & 0x0F * kOnes) * kOnes;  // Each byte counts the bits up to its own end.
      if (skipped >= sums >> 56) {
        skipped -= sums >> 56;
        continue;
      }
      const auto shift = static_cast<size_t>(std::countr_zero(~((skipped | 0x80) * kOnes - sums) & 0x80 * kOnes)) - 7;
      return position + shift + kOnesInByte[bits >> shift & 0xFF][skipped - (sums << 8 >> shift & 0xFF)];
    }
  }

  // How many one bits follow each other from here.
  size_t count_ones(size_t position) const {
    for (size_t count = 0;; count += kBitsAtOnce) {
      const auto ones = static_cast<size_t>(std::countr_one(window(position + count)));
      if (ones < kBitsAtOnce) return count + ones;
    }
  }

 private:
  // Where each byte's one bits are. A loop in its place would mispredict.
  static constexpr auto kOnesInByte = [] {
    std::array<std::array<uint8_t, 8>, 256> places{};
    for (unsigned byte = 0; byte < places.size(); ++byte) {
      for (unsigned bits = byte, nth = 0; bits != 0; bits &= bits - 1) {
        places[byte][nth++] = static_cast<uint8_t>(std::countr_zero(bits));
      }
    }
    return places;
  }();

  Bytes bytes_;
};

// Appends to a buffer, which is complete once this is destroyed.
class BitWriter {
 public:
  BitWriter(Buffer& out, size_t most_bits) : out_(out), next_(out.room(most_bits / 8 + 2 * sizeof pending_)) {}
  BitWriter(const BitWriter&) = delete;
  BitWriter& operator=(const BitWriter&) = delete;
  ~BitWriter() { out_.commit(next_ + (filled_ > 0 ? 1 : 0)); }

  // The low `count` bits, up to 63.
  void write(uint64_t bits, size_t count) {
    if (count > kBitsAtOnce) {
      put(bits, kBitsAtOnce);
      bits >>= kBitsAtOnce;
      count -= kBitsAtOnce;
    }
    put(bits, count);
  }

  // That many zeros, and a one.
  void write_unary(size_t zeros) {
    for (; zeros >= kBitsAtOnce; zeros -= kBitsAtOnce) put(0, kBitsAtOnce);
    put(uint64_t{1} << zeros, zeros + 1);
  }

  void copy(BitView source, size_t from, size_t to) {
    // Whole bytes' worth leaves `filled_` as it is, and the rest stays in registers.
    char* next = next_;
    uint64_t pending = pending_;
    for (const size_t filled = filled_; to - from > kBitsAtOnce; from += kBitsAtOnce, next += kBitsAtOnce / 8) {
      pending |= source.window(from) << filled;
      store(next, pending);
      pending >>= kBitsAtOnce;
    }
    next_ = next;
    pending_ = pending;
    put(source.window(from), to - from);
  }

 private:
  void put(uint64_t bits, size_t count) {
    pending_ |= low_bits(bits, count) << filled_;
    filled_ += count;
    store(next_, pending_);
    next_ += filled_ / 8;
    pending_ >>= filled_ / 8 * 8;
    filled_ %= 8;
  }

  Buffer& out_;
  char* next_;
  uint64_t pending_ = 0;
  size_t filled_ = 0;
};

}  // namespace sardine
