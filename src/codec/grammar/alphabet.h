#pragma once

#include <algorithm>
#include <array>
#include <bitset>

#include "codec/grammar/bits.h"
#include "codec/hex.h"

namespace sardine::grammar {

using ByteSet = std::bitset<256>;

// Codes characters from one set as digits of a number, so that each takes little more than log2 of the set's size.
class Alphabet {
 public:
  // print() may overwrite this many bytes after the characters.
  static constexpr size_t kOverrun = 16;

  // The set must not be empty.
  explicit Alphabet(const ByteSet& members);

  const ByteSet& members() const { return members_; }

  // Writes padded text, in at most as many bytes. Returns false if it has a foreign character, and may have written
  // some of it by then.
  bool put(Bytes text, BitWriter& bits) const {
    if (text.size() == 1) {
      const uint8_t value = values_[byte_at(text, 0)];
      bits.put(value, groups_[1].bits);
      return digits_[value] == text[0];
    }
    if (hex_ten_ == 0) return radix_ == members_.size() ? put_bytes(text, bits) : put_digits(text, bits);
    for (size_t at = 0; at < text.size(); at += kHexAtOnce) {
      const auto count = static_cast<unsigned>(std::min(kHexAtOnce, text.size() - at));
      const uint64_t nibbles = hex::parse(&text[at]);
      if ((lanes::to_bits(hex::print(nibbles, hex_ten_) != load<lanes::Bytes16>(&text[at])) & low_mask(count)) != 0)
        return false;
      bits.put(nibbles & low_mask(4 * size_t{count}), 4 * count);
    }
    return true;
  }
  // Prints `count` characters that put() wrote.
  Cursor print(size_t count, Cursor at) const {
    if (count == 1) {
      *at.to = digits_[at.bits.get(groups_[1].bits)];
      return {at.bits, at.to + 1};
    }
    const char ten = hex_ten_;
    if (ten == 0) return print_digits(count, at);
    Cursor end = {at.bits, at.to + count};
    end.bits.skip(4 * count);
    for (; at.to < end.to; at.to += kHexAtOnce) store(at.to, hex::print(at.bits.get(4 * kHexAtOnce), ten));
    return end;
  }

  size_t memory_bytes() const { return sizeof *this; }

 private:
  static constexpr size_t kMaxGroupSize = 10;
  static constexpr size_t kHexAtOnce = kWindowBits / 4;

  // Characters are coded in groups, each of which is a number of at most 32 bits. Multiplying that number by
  // `reciprocal` turns it into a fraction, whose digits then come out by multiplication rather than division.
  struct Group {
    uint64_t reciprocal = 0;
    unsigned bits = 0;
  };

  static bool put_bytes(Bytes text, BitWriter& bits);
  bool put_digits(Bytes text, BitWriter& bits) const;
  Cursor print_digits(size_t count, Cursor at) const;

  char hex_ten_ = 0;  // This is 'a' or 'A' if the set is the hex digits, which have a quicker path.
  size_t group_size_ = 1;
  size_t radix_ = 0;
  std::array<char, 256> digits_{};
  std::array<Group, kMaxGroupSize + 1> groups_{};  // By the number of characters.
  std::array<uint8_t, 256> values_{};
  ByteSet members_;
};

}  // namespace sardine::grammar
