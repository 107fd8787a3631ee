// Bits are packed low bit first. The writer and the reader are small values, so that a loop can keep a copy in
// registers.
#pragma once

#include "codec/grammar/padded.h"

namespace sardine::grammar {

// One unaligned load or store covers at least this many bits, wherever in a byte they start.
inline constexpr unsigned kWindowBits = 56;

// Writes bits to memory, which must have room for eight bytes past the last.
struct BitWriter {
  // Appends `count` bits, which must be at most kWindowBits. The higher bits of `bits` must be zeros.
  void put(uint64_t bits, unsigned count) {
    const uint64_t all = pending | bits << pending_count;
    const unsigned total = pending_count + count;
    char* const at = to;
    to = at + total / 8;
    pending = all >> (total & ~7U);
    pending_count = total % 8;
    store(at, all);
  }
  // Appends a number below 2^32 in Elias's gamma code, in which small numbers are short.
  void put_gamma(uint64_t number) {
    const auto further_bits = static_cast<unsigned>(std::bit_width(number + 1)) - 1;
    put(uint64_t{1} << further_bits, further_bits + 1);
    put((number + 1) & low_mask(further_bits), further_bits);
  }

  char* to = nullptr;  // This is the byte that is not yet full. Its bits are in `pending`, and in memory too.
  uint64_t pending = 0;
  unsigned pending_count = 0;
};

// Reads bits from padded memory.
class BitReader {
 public:
  BitReader(const char* bytes, size_t first_bit) : address_(8 * std::bit_cast<uintptr_t>(bytes) + first_bit) {}

  // Returns at least the next kWindowBits bits, without consuming them.
  uint64_t peek() const { return load<uint64_t>(std::bit_cast<const char*>(address_ / 8)) >> address_ % 8; }
  size_t bits_since(const char* bytes) const { return address_ - 8 * std::bit_cast<uintptr_t>(bytes); }
  void skip(size_t count) { address_ += count; }

  // These read what CodeWriter's put(), put_wide() and put_gamma() wrote.
  uint64_t get(unsigned count) {
    const uint64_t bits = peek() & low_mask(count);
    skip(count);
    return bits;
  }
  uint64_t get_wide(unsigned count) {
    if (count <= kWindowBits) return get(count);
    const uint64_t low = get(32);
    return low | get(count - 32) << 32;
  }
  uint64_t get_gamma() {
    const auto further_bits = static_cast<unsigned>(std::countr_zero(peek()));
    skip(further_bits + 1);
    return (uint64_t{1} << further_bits | get(further_bits)) - 1;
  }

 private:
  uintptr_t address_;  // It counts bits, not bytes.
};

// Marks the next bit to decode, and where its text goes. It is passed and returned by value, in two registers.
struct Cursor {
  BitReader bits;
  char* to;
};

}  // namespace sardine::grammar
