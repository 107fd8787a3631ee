#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/random.h"

namespace sardine {

// Keeps a uniform sample of a sequence of unknown length, in bounded memory. Whenever the sample is full, a quarter of
// it is dropped, and from then on a quarter fewer items are taken.
class Sample {
 public:
  // If the sequence is expected to be longer than the sample, only a matching share is taken from the start.
  explicit Sample(size_t max_bytes, size_t expected_bytes = 0) : max_bytes_(max_bytes) {
    if (expected_bytes > max_bytes) threshold_ = UINT64_MAX / expected_bytes * (max_bytes - max_bytes / 8);
  }

  // Returns whether the next item of the sequence should be given to add(). Call it once for each item.
  bool wants_next() { return random_.next() <= threshold_; }
  // Copies the item into the sample. `stored_size` is what the item takes as it is now coded.
  void add(Bytes item, size_t stored_size);
  // Drops about a quarter of the items at random, and lowers the chance of taking an item by a quarter.
  void thin();

  // Returns how many items of the sequence each sampled item represents.
  double scale() const { return 0x1p64 / static_cast<double>(threshold_); }
  // Returns all the items end to end. The view is good until the sample changes.
  Bytes text() const { return text_.view(); }
  size_t text_bytes() const { return text_.size(); }
  size_t size() const { return items_.size(); }
  // Each item counts for more than it takes here, since training needs several views of it.
  size_t memory_bytes() const { return text_.size() + items_.size() * kBytesPerItem; }
  size_t stored_bytes() const { return stored_bytes_; }
  // Returns views of the items, which are good until the sample changes.
  std::vector<Bytes> items() const;
  size_t stored_size(size_t item) const { return items_[item].stored_size; }

 private:
  static constexpr size_t kBytesPerItem = 32;

  struct Item {
    uint32_t size;
    uint32_t stored_size;
  };

  size_t max_bytes_;
  uint64_t threshold_ = UINT64_MAX;  // An item is taken if the random number drawn for it is at most this.
  Random random_{1};
  Buffer text_;
  std::vector<Item> items_;
  size_t stored_bytes_ = 0;
};

}  // namespace sardine
