#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/random.h"

namespace sardine {

// An even sample of a stream of unknown length, in bounded memory: whenever it is full, half of it is dropped, and
// from then on half as many items are taken.
class Sample {
 public:
  explicit Sample(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Call once for each item of the stream, and add() the item if it returns true.
  bool wants_next() { return (random_.next() & (scale_ - 1)) == 0; }
  void add(Bytes item, size_t stored_size);

  // How many items of the stream each one here stands for.
  size_t scale() const { return scale_; }
  Bytes text() const { return text_.view(); }
  size_t text_bytes() const { return text_.size(); }
  size_t stored_bytes() const { return stored_bytes_; }
  std::vector<Bytes> items() const;
  size_t stored_size(size_t item) const { return items_[item].stored_size; }

 private:
  struct Item {
    uint32_t size;
    uint32_t stored_size;
  };

  void halve();

  size_t max_bytes_;
  size_t scale_ = 1;
  Random random_{1};
  Buffer text_;
  std::vector<Item> items_;
  size_t stored_bytes_ = 0;
};

}  // namespace sardine
