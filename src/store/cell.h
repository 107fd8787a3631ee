#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine {

// Unix milliseconds. A thing is dead once the time is past its deadline.
using Deadline = int64_t;
inline constexpr Deadline kNoDeadline = -1;

inline bool is_dead(Deadline deadline, int64_t now_ms) { return deadline != kNoDeadline && deadline < now_ms; }

// A value as a table holds it: a few bytes that start with a lead, and either are the value or say where it is.
// It is a copy, so it stays good while the table changes.
class Cell {
 public:
  // With the longest deadline, the size still fits a byte.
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

  template <class Reference>
  void assign_reference(uint8_t lead, Reference reference) {
    bytes_[0] = static_cast<char>(lead);
    store(&bytes_[1], reference);
    size_ = 1 + sizeof(Reference);
  }

  void clear() { size_ = 0; }
  bool empty() const { return size_ == 0; }
  Bytes view() const { return {bytes_.data(), size_}; }

 private:
  size_t size_ = 0;
  std::array<char, kCapacity> bytes_;
};

}  // namespace sardine
