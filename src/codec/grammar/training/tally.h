#pragma once

#include <cstdint>
#include <vector>

#include "codec/grammar/padded.h"

namespace sardine::grammar {

// Maps 64-bit hashes to counts. Things with the same hash are counted together, which can only make a model less good.
template <class Count = uint32_t>
class Tally {
 public:
  // Returns the hash's count, which starts as Count{}. The reference is good until the next call.
  Count& operator[](uint64_t hash) {
    if (2 * size_ >= slots_.size()) grow();
    hash |= 1;  // Zero marks a free slot.
    Slot& slot = slot_of(hash);
    size_ += slot.hash == 0 ? 1 : 0;
    slot.hash = hash;
    return slot.count;
  }
  size_t size() const { return size_; }

  template <class Visitor>
  void for_each(Visitor visit) {
    for (Slot& slot : slots_) {
      if (slot.hash != 0) visit(slot.count);
    }
  }

 private:
  struct Slot {
    uint64_t hash = 0;
    Count count{};
  };

  Slot& slot_of(uint64_t hash) {
    for (size_t index = hash >> 40;; ++index) {
      Slot& slot = slots_[index & (slots_.size() - 1)];
      if (slot.hash == hash || slot.hash == 0) return slot;
    }
  }
  void grow() {
    std::vector<Slot> old(slots_.empty() ? 64 : 2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.hash != 0) slot_of(slot.hash) = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

// Returns a hash of two numbers, which may be hashes themselves.
inline uint64_t hash_pair(uint64_t first, uint64_t second) {
  const __uint128_t product = __uint128_t{first ^ 0x9E3779B97F4A7C15} * (second ^ 0xD1B54A32D192ED03);
  return (static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product)) * 0x9E3779B97F4A7C15;
}

}  // namespace sardine::grammar
