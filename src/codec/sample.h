#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/random.h"

namespace sardine {

// An even sample of a stream of unknown length, in bounded memory: whenever it is full, a quarter of it is dropped,
// and from then on a quarter fewer items are taken.
class Sample {
 public:
  explicit Sample(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Call once for each item of the stream, and add() the item if it returns true.
  bool wants_next() { return random_.next() <= threshold_; }
  void add(Bytes item, size_t stored_size);
  // Drops items at random until the rest take no more than this.
  void shrink_to(size_t max_bytes);

  // How many items of the stream each one here stands for.
  double scale() const { return 0x1p64 / static_cast<double>(threshold_); }
  Bytes text() const { return text_.view(); }
  size_t text_bytes() const { return text_.size(); }
  size_t memory_bytes() const { return text_.size() + items_.size() * sizeof(Item); }
  size_t stored_bytes() const { return stored_bytes_; }
  std::vector<Bytes> items() const;
  size_t stored_size(size_t item) const { return items_[item].stored_size; }

 private:
  struct Item {
    uint32_t size;
    uint32_t stored_size;
  };

  void thin();

  size_t max_bytes_;
  uint64_t threshold_ = UINT64_MAX;  // An item is taken if its draw is no higher.
  Random random_{1};
  Buffer text_;
  std::vector<Item> items_;
  size_t stored_bytes_ = 0;
};

}  // namespace sardine
