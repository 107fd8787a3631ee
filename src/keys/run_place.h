#pragma once

#include "base/bytes.h"

namespace sardine {

// Describes a key's place in its run. A run is the keys that differ only in the last two digits of their id, within the
// same quarter of a hundred, such as `u:5000` to `u:5024`. Those keys are the run's members.
class RunPlace {
 public:
  static constexpr unsigned kRunSize = 25;
  static constexpr size_t kMaxKeyBytes = 255;

  RunPlace() = default;
  explicit RunPlace(Bytes key);

  // Returns the key's position in its run, which is below kRunSize.
  unsigned member() const { return member_; }

  // Turns a copy of the key into the key of another member of its run.
  void rewrite(char* key, unsigned member) const;

  // Returns which member `other` is, or -1 if it is not in the run. `key` must be the key that this place was made
  // from.
  int member_of(Bytes key, Bytes other) const;

  // Returns whether the run can have other members. It cannot if the key has no digits or is longer than kMaxKeyBytes.
  bool has_neighbours() const { return digits_ > 0; }

 private:
  // Returns the number that the key has in the digits that differ between members.
  unsigned read_digits(Bytes key) const;

  uint8_t digits_at_ = 0;  // The position of the digits that differ between members.
  uint8_t digits_ = 0;     // There are 1 or 2 such digits, or 0 if the run can have no other members.
  uint8_t first_ = 0;      // The value of those digits in member 0.
  uint8_t member_ = 0;
};

}  // namespace sardine
