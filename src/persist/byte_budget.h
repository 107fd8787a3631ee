#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sardine {

// How much text one step of writing a dump may still handle. Whoever is given one stops soon after it is spent.
class ByteBudget {
 public:
  explicit ByteBudget(size_t bytes = SIZE_MAX) : left_(bytes) {}

  bool is_spent() const { return left_ == 0; }
  // For a key, an element or a part of a string. Even an empty one takes some time.
  void charge(size_t bytes) { left_ -= std::min(left_, bytes + kBytesPerItem); }

 private:
  static constexpr size_t kBytesPerItem = 24;

  size_t left_;
};

}  // namespace sardine
