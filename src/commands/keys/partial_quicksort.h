#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace sardine {

// Sorts part of an array by the quicksort of Bentley and McIlroy's "Engineering a Sort Function". Redis uses that
// algorithm for SORT with LIMIT, so this class leaves equal items in the same order as Redis. `compare` returns a
// negative number, zero or a positive number.
template <class T, class Compare>
class PartialQuicksort {
 public:
  PartialQuicksort(std::span<T> items, Compare compare) : items_(items), compare_(compare) {}

  // Puts the right items in at least the positions from `first` up to, but not including, `end`.
  void sort(size_t first, size_t end) {
    for (std::vector<Part> parts = {{0, items_.size()}}; !parts.empty();) {
      const Part part = parts.back();
      parts.pop_back();
      if (part.end <= first || part.first >= end) continue;
      if (part.end - part.first < kLeastPartitioned) {
        sort_by_insertion(part);
      } else {
        const auto [lower, higher] = partition(part);
        parts.insert(parts.end(), {lower, higher});
      }
    }
  }

 private:
  static constexpr size_t kLeastPartitioned = 7;  // A part with fewer items than this is sorted by insertion.
  // The pivot of a larger part is chosen from nine items instead of three.
  static constexpr size_t kMostWithThreeSamples = 40;

  struct Part {
    size_t first;
    size_t end;
  };

  // Compares the items at two positions.
  int order(size_t one, size_t other) const { return compare_(items_[one], items_[other]); }
  void swap(size_t one, size_t other, size_t count = 1) {
    for (size_t i = 0; i < count; ++i) std::swap(items_[one + i], items_[other + i]);
  }

  void sort_by_insertion(Part part) {
    for (size_t next = part.first + 1; next < part.end; ++next) {
      for (size_t at = next; at > part.first && order(at - 1, at) > 0; --at) swap(at - 1, at);
    }
  }

  size_t median(size_t a, size_t b, size_t c) const {
    const bool rises = order(a, b) < 0;
    if (rises ? order(b, c) < 0 : order(b, c) > 0) return b;
    return (order(a, c) < 0) == rises ? c : a;
  }

  size_t choose_pivot(Part part) const {
    const size_t size = part.end - part.first;
    const size_t middle = part.first + size / 2;
    const size_t last = part.end - 1;
    if (size == kLeastPartitioned) return middle;
    if (size <= kMostWithThreeSamples) return median(part.first, middle, last);
    const size_t step = size / 8;
    const auto median_around = [&](size_t at) { return median(at - step, at, at + step); };
    return median(median_around(part.first + step), median_around(middle), median_around(last - step));
  }

  // Partitions around a pivot, and returns the parts below and above it. Items that equal the pivot gather at both
  // ends, and then move to the middle.
  std::pair<Part, Part> partition(Part part) {
    swap(part.first, choose_pivot(part));
    size_t equal_end = part.first + 1;
    size_t low = equal_end;
    size_t high = part.end - 1;
    size_t equal_first = part.end;
    for (;;) {
      for (; low <= high && order(low, part.first) <= 0; ++low) {
        if (order(low, part.first) == 0) swap(equal_end++, low);
      }
      for (; low <= high && order(high, part.first) >= 0; --high) {
        if (order(high, part.first) == 0) swap(high, --equal_first);
      }
      if (low > high) break;
      swap(low++, high--);
    }
    const size_t lower_count = low - equal_end;
    const size_t higher_count = equal_first - low;
    const size_t moved_up = std::min(equal_end - part.first, lower_count);
    const size_t moved_down = std::min(part.end - equal_first, higher_count);
    swap(part.first, low - moved_up, moved_up);
    swap(low, part.end - moved_down, moved_down);
    return {{part.first, part.first + lower_count}, {part.end - higher_count, part.end}};
  }

  std::span<T> items_;
  Compare compare_;
};

}  // namespace sardine
