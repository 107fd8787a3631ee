// Reads and writes strings of bits, which are packed into bytes with the lowest bit first.
#pragma once

#include <algorithm>

#include "base/buffer.h"

namespace sardine {

// One unaligned load yields at least this many bits, wherever in a byte they start.
inline constexpr size_t kBitsAtOnce = 56;

// Returns the lowest `count` bits of the value. `count` must be below 64.
inline uint64_t low_bits(uint64_t value, size_t count) { return value & ((uint64_t{1} << count) - 1); }

// Reads a string of bits that it does not own. Positions count bits, and bits past the end read as zeros.
class BitView {
 public:
  BitView() = default;
  explicit BitView(Bytes bytes) : bytes_(bytes) {}

  // Returns the position just past the last one bit. The last byte must not be zero.
  size_t end() const {
    return 8 * (bytes_.size() - 1) + static_cast<size_t>(std::bit_width(byte_at(bytes_, bytes_.size() - 1)));
  }

  // Returns the kBitsAtOnce bits that start at `position`.
  uint64_t window(size_t position) const {
    const size_t first = position / 8;
    const uint64_t word = first + 8 <= bytes_.size() ? load<uint64_t>(bytes_.data() + first)
                                                     : read_trimmed(bytes_.substr(std::min(first, bytes_.size())));
    return low_bits(word >> position % 8, kBitsAtOnce);
  }

  // Returns the `count` bits that start at `position`. `count` must be below 64.
  uint64_t read(size_t position, size_t count) const {
    const uint64_t rest = count > kBitsAtOnce ? window(position + kBitsAtOnce) << kBitsAtOnce : 0;
    return low_bits(window(position) | rest, count);
  }

  // Looks from `position` on for bits that equal `value`, skips `skipped` of them, and returns the position of the
  // next. There must be such a bit.
  size_t select(bool value, size_t position, size_t skipped) const {
    constexpr uint64_t kOnes = 0x0101010101010101;
    for (;; position += kBitsAtOnce) {
      const uint64_t bits = value ? window(position) : low_bits(~window(position), kBitsAtOnce);
      // This is a broadword select. The next three lines count the ones in every pair of bits, nibble and byte at once.
      uint64_t sums = bits - (bits >> 1 & 0x55 * kOnes);
      sums = (sums & 0x33 * kOnes) + (sums >> 2 & 0x33 * kOnes);
      sums = ((sums + (sums >> 4)) & 0x0F * kOnes) * kOnes;  // Each byte counts the bits up to its own end.
      if (skipped >= sums >> 56) {
        skipped -= sums >> 56;
        continue;
      }
      // One subtraction compares `skipped` with all eight counts, and so finds the byte that holds the wanted bit.
      const auto shift = static_cast<size_t>(std::countr_zero(~((skipped | 0x80) * kOnes - sums) & 0x80 * kOnes)) - 7;
      return position + shift + kOnesInByte[bits >> shift & 0xFF][skipped - (sums << 8 >> shift & 0xFF)];
    }
  }

  // Returns the number of consecutive one bits that start at `position`.
  size_t count_ones(size_t position) const {
    for (size_t count = 0;; count += kBitsAtOnce) {
      const auto ones = static_cast<size_t>(std::countr_one(window(position + count)));
      if (ones < kBitsAtOnce) return count + ones;
    }
  }

 private:
  // This table gives the positions of the one bits in each byte. A loop would suffer from mispredicted branches.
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

// Appends at most `most_bits` bits to a buffer. The buffer is complete only once the writer is destroyed.
class BitWriter {
 public:
  BitWriter(Buffer& out, size_t most_bits) : out_(out), next_(out.room(most_bits / 8 + 2 * sizeof pending_)) {}
  BitWriter(const BitWriter&) = delete;
  BitWriter& operator=(const BitWriter&) = delete;
  ~BitWriter() { out_.commit(next_ + (filled_ > 0 ? 1 : 0)); }

  // Appends the lowest `count` bits of `bits`. `count` must be below 64.
  void write(uint64_t bits, size_t count) {
    if (count > kBitsAtOnce) {
      put(bits, kBitsAtOnce);
      bits >>= kBitsAtOnce;
      count -= kBitsAtOnce;
    }
    put(bits, count);
  }

  // Appends this many zero bits, and then a one bit.
  void write_unary(size_t zeros) {
    for (; zeros >= kBitsAtOnce; zeros -= kBitsAtOnce) put(0, kBitsAtOnce);
    put(uint64_t{1} << zeros, zeros + 1);
  }

  // Appends the bits of `source` in [from, to).
  void copy(BitView source, size_t from, size_t to) {
    // Writing whole bytes does not change `filled_`, and local copies let the rest of the state stay in registers.
    char* next = next_;
    uint64_t pending = pending_;
    for (const size_t filled = filled_; to - from > kBitsAtOnce; from += kBitsAtOnce) {
      pending |= source.window(from) << filled;
      store(next, pending);
      pending >>= kBitsAtOnce;
      next += kBitsAtOnce / 8;
    }
    next_ = next;
    pending_ = pending;
    put(source.window(from), to - from);
  }

 private:
  // Appends the lowest `count` bits of `bits`. `count` must be at most kBitsAtOnce.
  void put(uint64_t bits, size_t count) {
    pending_ |= low_bits(bits, count) << filled_;
    filled_ += count;
    store(next_, pending_);
    next_ += filled_ / 8;
    pending_ >>= filled_ / 8 * 8;
    filled_ %= 8;
  }

  Buffer& out_;
  // `next_` points to the first byte that is not complete. `pending_` holds its bits so far, and `filled_` counts them.
  char* next_;
  uint64_t pending_ = 0;
  size_t filled_ = 0;
};

}  // namespace sardine
