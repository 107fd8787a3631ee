#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sardine {

// Limits how much text one step of writing a dump may handle. A writer that is given a budget stops soon after it is
// spent.
class ByteBudget {
 public:
  explicit ByteBudget(size_t bytes = SIZE_MAX) : left_(bytes) {}

  bool is_spent() const { return left_ == 0; }
  // Charges for one key, element or part of a string. A fixed amount is added, since even an empty one takes some time.
  void charge(size_t bytes) { left_ -= std::min(left_, bytes + kBytesPerItem); }

 private:
  static constexpr size_t kBytesPerItem = 24;

  size_t left_;
};

}  // namespace sardine
