// Says how a CellArray turns its cells and their deadlines into bit fields, and chooses that from the data.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>

#include "codec/grammar/bits.h"
#include "store/cells/timed_cell.h"

namespace sardine {

// A short cell can be seen as a lead and a number, since integers and most codes are trimmed integers. Negative
// integers share the lead of the others here, so that a counter stays like its neighbours when it passes zero.
struct CellNumber {
  // Returns nothing unless write() would give the same cell back.
  static std::optional<CellNumber> of(Bytes cell) {
    if (cell.size() - 1 > sizeof(uint64_t) || (cell.size() > 1 && cell.back() == '\0')) return std::nullopt;
    const uint8_t first = lead::of(cell);
    const uint64_t bits = read_trimmed(cell.substr(1));
    const auto number = static_cast<int64_t>(first == lead::kNegative ? 0 - bits : bits);
    if (first != lead::kUnsigned && first != lead::kNegative) return CellNumber{first, number};
    if ((number < 0) != (first == lead::kNegative)) return std::nullopt;
    return CellNumber{lead::kUnsigned, number};
  }

  Bytes write(Cell& space) const {
    const bool is_negative = lead == lead::kUnsigned && number < 0;
    const auto bits = static_cast<uint64_t>(number);
    space.assign_trimmed(is_negative ? lead::kNegative : lead, is_negative ? 0 - bits : bits);
    return space.view();
  }

  uint8_t lead;
  int64_t number;
};

// Holds a cell and its deadline while an array is packed again. A cell that is not a number stays where it was.
class UnpackedCell {
 public:
  UnpackedCell(CellNumber number, Deadline deadline)
      : number_(number.number), deadline_(deadline), lead_(number.lead), is_number_(true) {}
  explicit UnpackedCell(const TimedCell& timed) : deadline_(timed.deadline) {
    const std::optional<CellNumber> number = CellNumber::of(timed.cell);
    is_number_ = number.has_value();
    if (number) {
      number_ = number->number;
      lead_ = number->lead;
    } else {
      data_ = timed.cell.data();
      size_ = static_cast<uint8_t>(timed.cell.size());
    }
  }

  std::optional<CellNumber> number() const {
    return is_number_ ? std::optional(CellNumber{lead_, number_}) : std::nullopt;
  }
  Bytes cell(Cell& space) const { return is_number_ ? CellNumber{lead_, number_}.write(space) : Bytes(data_, size_); }
  Deadline deadline() const { return deadline_; }

 private:
  union {
    int64_t number_;
    const char* data_;
  };
  Deadline deadline_;
  uint8_t lead_ = 0;
  uint8_t size_ = 0;
  bool is_number_;
};

// A whole run fits in this without an allocation.
using UnpackedCells = absl::InlinedVector<UnpackedCell, 256>;

// A window is the numbers that a bit field can stand for: `base`, and those above it in steps of 2^shift.
struct Window {
  std::optional<uint64_t> field_of(int64_t number) const {
    // A number that is not on a step gets high bits from the rotation.
    const uint64_t field = std::rotr(static_cast<uint64_t>(number) - static_cast<uint64_t>(base), shift);
    return field >> bits == 0 ? std::optional(field) : std::nullopt;
  }
  int64_t number_of(uint64_t field) const {
    return static_cast<int64_t>(static_cast<uint64_t>(base) + (field << shift));
  }

  bool operator==(const Window&) const = default;

  int64_t base = 0;
  uint8_t bits = 0;  // This is at most grammar::kWindowBits, and at most 64 with `shift` added.
  uint8_t shift = 0;
};

struct CellLayout {
  // Returns the layout that stores these cells in about the fewest bytes, with some room for them to grow.
  static CellLayout choose(std::span<const UnpackedCell> cells);

  // These return the field that stands for a cell or a deadline, or nothing if it does not fit.
  std::optional<uint64_t> field_of(std::optional<CellNumber> cell) const {
    return is_packed && cell && cell->lead == lead ? numbers.field_of(cell->number) : std::nullopt;
  }
  std::optional<uint64_t> field_of(Deadline deadline) const {
    if (deadline == kNoDeadline) return 0;
    return deadline == deadlines.base ? std::nullopt : deadlines.field_of(deadline);
  }
  Deadline deadline_of(uint64_t field) const { return field == 0 ? kNoDeadline : deadlines.number_of(field); }

  // Returns the bits that each cell has, for its number and then its deadline.
  size_t stride() const { return size_t{numbers.bits} + deadlines.bits; }

  bool operator==(const CellLayout&) const = default;

  // If this is false, `lead` and `numbers` are unused, and only deadlines have fields.
  bool is_packed = false;
  uint8_t lead = 0;
  Window numbers;
  // Its shift is 0, and the field 0 stands for no deadline.
  Window deadlines;
};

}  // namespace sardine
