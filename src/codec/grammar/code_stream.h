// A value's code is a string of bits, packed low bit first, without its last zero bytes:
//
//   code:       0, body
//               1, gamma count of surprises, surprise*, body
//   surprise:   gamma number of choices since the last surprise, gamma symbol
//
// The body holds plain bits and choices. A choice is a codeword of some PrefixCode. A symbol that has no codeword is a
// surprise, and is listed in front instead. So a choice that never varied in training takes no bits, and yet may vary.
#pragma once

#include <vector>

#include "codec/grammar/prefix_code.h"

namespace sardine::grammar {

// Returns the code for a choice whose symbols were seen this often. A symbol that is rare or unseen gets a codeword
// only if that costs the other symbols less than its surprises would cost.
PrefixCode code_for_choices(std::vector<uint32_t> counts);

// Collects one value's code.
class CodeWriter {
 public:
  // Holds a state of the writer, to which it can be rewound.
  struct Mark {
    size_t bit_count;
    size_t surprise_bytes;
    uint32_t choices;
  };

  // The code starts at the bit `start` of its first byte, after zeros.
  explicit CodeWriter(unsigned start = 0) : start_(start) { restart(0); }

  // Appends `count` bits, which must be at most kWindowBits. The higher bits of `bits` must be zeros.
  void put(uint64_t bits, unsigned count) {
    if (bits_.to > limit_) [[unlikely]] {
      grow(0);
    }
    bits_.put(bits, count);
  }
  // Appends up to 64 bits.
  void put_wide(uint64_t bits, unsigned count) {
    if (count <= kWindowBits) return put(bits, count);
    put(bits & low_mask(32), 32);
    put(bits >> 32, count - 32);
  }
  void put_gamma(uint64_t number) {
    if (bits_.to > limit_) grow(0);
    bits_.put_gamma(number);
  }

  void choose(const PrefixCode& code, size_t symbol) {
    ++choices_;
    if (code.is_certain()) {
      if (symbol != code.likeliest()) add_surprise(symbol);
    } else if (const PrefixCode::Codeword codeword = code.codewords()[symbol]; codeword.size > 0) {
      put(codeword.bits, codeword.size);
    } else {
      add_surprise(symbol);
    }
  }

  // Returns a writer for a loop that appends at most this many bytes. Nothing is appended unless it is then committed.
  BitWriter borrow(size_t bytes) {
    if (bits_.to + bytes > limit_) grow(bytes);
    return bits_;
  }
  void commit(const BitWriter& bits) { bits_ = bits; }

  // Returns the size of the body so far.
  size_t bit_count() const { return 8 * static_cast<size_t>(bits_.to - body_.view().data()) + bits_.pending_count; }
  Mark mark() const { return {bit_count(), surprises_.size(), choices_}; }
  void rewind(const Mark& mark) {
    bits_.to = body_.data() + mark.bit_count / 8;
    bits_.pending_count = mark.bit_count % 8;
    bits_.pending = static_cast<uint8_t>(*bits_.to) & low_mask(bits_.pending_count);
    surprises_.truncate(mark.surprise_bytes);
    choices_ = mark.choices;
  }

  // Returns the finished code, which is padded and lies in the writer. Nothing may be written afterwards.
  Bytes finish();

 private:
  struct Surprise {
    uint32_t choice;  // Counts from 1.
    uint32_t symbol;
  };

  // Empties the body, and writes the bit that says whether there are surprises.
  void restart(uint64_t has_surprises) {
    bits_ = {body_.data()};
    limit_ = body_.data() + body_.capacity() - 2 * kPadding;
    bits_.put(has_surprises << start_, start_ + 1);
  }
  void grow(size_t bytes);
  void add_surprise(size_t symbol);
  // Rewrites the code with the list of surprises in front.
  void prepend_surprises();

  BitWriter bits_;
  char* limit_ = nullptr;  // There is room for a write, and for the padding, after any byte up to this one.
  uint32_t choices_ = 0;
  unsigned start_;
  Scratch surprises_;
  Scratch body_;
};

// Reads the choices of a code that a CodeWriter finished.
class ChoiceReader {
 public:
  // finish() drops at most this many zero bytes. Padding the code with zeros restores them.
  static constexpr size_t kMaxDroppedBytes = kPadding / 2;

  // Moves `bits` from the start of the code to its body.
  explicit ChoiceReader(BitReader& bits) : next_surprise_(bits) {
    if (bits.get(1) != 0) bits = skip_surprises(bits);
  }

  // If this is false, choose() does the same as PrefixCode::read(), and either may be used.
  bool has_surprises() const { return surprises_left_ > 0; }
  size_t choose(const PrefixCode& code, BitReader& bits) {
    --choices_to_surprise_;
    return choices_to_surprise_ == 0 ? take_surprise() : code.read(bits);
  }

 private:
  // Notes where the list of surprises is, and returns the position of the body.
  BitReader skip_surprises(BitReader bits);
  // Returns the symbol of the surprise that is due, and starts the count to the next.
  size_t take_surprise();

  uint64_t choices_to_surprise_ = UINT64_MAX;
  size_t surprises_left_ = 0;
  BitReader next_surprise_;  // This is where its symbol is.
};

}  // namespace sardine::grammar
