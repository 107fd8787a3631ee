// A score frame says how the scores of one leaf are packed. Each is a whole number of units above a base, and all take
// the same number of bytes. The unit is a power of ten if that gives every score back exactly, and otherwise the step
// from one double to the next. The frame itself is stored as:
//
//   one byte: 16 * the unit's decimal places + the bytes in each score | varint zigzag(base)
#pragma once

#include <optional>
#include <span>

#include "base/buffer.h"

namespace sardine {

// Converts a double's bits to an integer that sorts as the double does, with -0 just below 0. The function is its own
// inverse.
inline int64_t flip_if_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }
// Returns the score's ordinal: an integer that sorts as the score does, and rises by 1 from one double to the next.
inline int64_t ordinal_of(double score) { return flip_if_negative(std::bit_cast<int64_t>(score)); }

class ScoreFrame {
 public:
  ScoreFrame() = default;
  // Reads a frame that write() has stored.
  explicit ScoreFrame(ByteReader& reader) {
    const uint8_t form = reader.byte();
    decimals_ = form / 16;
    width_ = form % 16;
    base_ = static_cast<uint64_t>(unzigzag(reader.varint()));
  }
  // Makes the narrowest frame that holds all the scores. There must be at least one.
  explicit ScoreFrame(std::span<const double> scores);

  void write(Buffer& out) const {
    out.append_byte(static_cast<uint8_t>(decimals_ * 16 + width_));
    out.append_varint(zigzag(static_cast<int64_t>(base_)));
  }

  // Returns the number of bytes in each packed score.
  size_t width() const { return width_; }
  double unpack(const char* packed) const {
    return from_units(static_cast<int64_t>(base_ + read_trimmed({packed, width_})));
  }
  // Returns whether the score can be packed exactly in this frame.
  bool holds(double score) const;
  // Appends the packed score. holds() must be true for it.
  void pack(double score, Buffer& out) const;

 private:
  static constexpr std::array<double, 8> kScales = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  // This value of `decimals_` means that the unit is the step from one double to the next.
  static constexpr size_t kOrdinals = kScales.size();

  double from_units(int64_t units) const {
    if (decimals_ == kOrdinals) return std::bit_cast<double>(flip_if_negative(units));
    return decimals_ == 0 ? static_cast<double>(units) : static_cast<double>(units) / kScales[decimals_];
  }
  // Returns the score as a whole number of units, or nothing if that would not give it back exactly.
  std::optional<int64_t> to_units(double score) const;

  size_t decimals_ = 0;
  size_t width_ = 0;
  uint64_t base_ = 0;
};

}  // namespace sardine
