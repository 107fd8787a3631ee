#pragma once

#include <array>

#include "base/lanes.h"

namespace sardine {

// A deadline is in Unix milliseconds. A key or field has expired once the time is past its deadline.
using Deadline = int64_t;
inline constexpr Deadline kNoDeadline = -1;

inline bool has_expired(Deadline deadline, int64_t now_ms) { return deadline != kNoDeadline && deadline < now_ms; }

// A cell is a value as a table holds it: a few bytes that start with a lead, and either are the value or say where it
// is. This class holds a copy of a cell, so it stays good while the table changes.
class Cell {
 public:
  // The capacity is such that a cell's size still fits in a byte when the longest deadline is added.
  static constexpr size_t kCapacity = 246;

  Cell() {}  // NOLINT(modernize-use-equals-default): `= default` would let `Cell{}` zero the whole array.
  explicit Cell(Bytes bytes) { assign(bytes); }
  Cell(const Cell& other) { assign(other.view()); }
  Cell& operator=(const Cell& other) {
    if (this != &other) assign(other.view());
    return *this;
  }

  void assign(Bytes bytes) {
    assert(bytes.size() <= kCapacity);
    copy_bytes(bytes_.data(), bytes);
    size_ = bytes.size();
  }

  // Makes the cell a lead followed by the bytes of `reference`, such as a BlockId.
  template <class Reference>
  void assign_reference(uint8_t lead, Reference reference) {
    bytes_[0] = static_cast<char>(lead);
    store(&bytes_[1], reference);
    size_ = 1 + sizeof(Reference);
  }

  // Makes the cell a lead followed by `rest`.
  void assign(uint8_t lead, Bytes rest) {
    bytes_[0] = static_cast<char>(lead);
    copy_bytes(&bytes_[1], rest);
    size_ = 1 + rest.size();
  }

  // Makes the cell a lead followed by a trimmed integer.
  void assign_trimmed(uint8_t lead, uint64_t number) {
    store(bytes_.data(), lead | number << 8);
    bytes_[sizeof number] = static_cast<char>(number >> 56);
    size_ = 1 + trimmed_size(number);
  }

  void clear() { size_ = 0; }
  bool empty() const { return size_ == 0; }
  char* data() { return bytes_.data(); }
  Bytes view() const { return {bytes_.data(), size_}; }

 private:
  size_t size_ = 0;
  // Vector code may read past the end of a cell, as it may past the end of a block.
  std::array<char, kCapacity + lanes::kOverread> bytes_;
};

}  // namespace sardine
