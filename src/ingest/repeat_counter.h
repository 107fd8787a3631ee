#pragma once

#include <cstdio>
#include <memory>
#include <vector>

#include "base/bytes.h"

namespace sardine::ingest {

// Counts repeats, in constant memory. A repeat is a key that equals one that was added earlier. The keys' 128-bit
// hashes are shared out among temporary files, and each file's share is split further until it is small enough to sort.
class RepeatCounter {
 public:
  // `most_in_memory` is how many hashes are held before they go to files. `level` picks the bits of a hash that choose
  // its file, and is given only by a counter that splits one of its shares further.
  explicit RepeatCounter(size_t most_in_memory = size_t{1} << 18, size_t level = 0)
      : most_in_memory_(most_in_memory), level_(level) {}

  // Notes a key. Throws std::system_error if a temporary file fails.
  void add(Bytes key);
  // Returns how many of the added keys repeated an earlier one. Call it once, after the last add(). Throws
  // std::system_error if a temporary file fails.
  uint64_t count();

 private:
  using Digest = std::pair<uint64_t, uint64_t>;
  static constexpr size_t kShares = 64;

  void add(const Digest& digest);
  // Sorts the hashes in memory, removes the duplicates, and adds their number to `repeats_`.
  void drop_repeats();
  // Drops the repeats among the hashes in memory, and moves the rest to the files.
  void spill();

  size_t most_in_memory_;
  size_t level_;
  uint64_t repeats_ = 0;
  std::vector<Digest> digests_;
  // These are the temporary files. There are none until the first spill().
  std::vector<std::unique_ptr<std::FILE, int (*)(std::FILE*)>> shares_;
};

}  // namespace sardine::ingest
