#include "store/entry_shapes.h"

#include <algorithm>
#include <bit>

namespace sardine {

// A shape may have any of a few slots from the one that its hash picks.
std::optional<uint8_t> EntryShapes::acquire(EntryShape shape, bool may_reuse_ids) {
  constexpr size_t kProbes = 8;
  const uint64_t hash = std::bit_cast<uint64_t>(shape) * 0x9E37'79B9'7F4A'7C15;
  const size_t first = (hash >> 32) * (kMaxShapes - kProbes + 1) >> 32;
  std::optional<uint8_t> vacant;
  for (size_t id = first; id < first + kProbes; ++id) {
    Slot& slot = slots_[id];
    if (slot.is_taken && slot.shape == shape) {
      ++slot.uses;
      return static_cast<uint8_t>(id);
    }
    if (!vacant && slot.uses == 0 && (may_reuse_ids || !slot.is_taken)) vacant = static_cast<uint8_t>(id);
  }
  if (!vacant || !recurs(hash)) return std::nullopt;
  slots_[*vacant] = {.shape = shape, .uses = 1, .is_taken = true};
  return vacant;
}

bool EntryShapes::recurs(uint64_t hash) {
  Candidate& candidate = candidates_[hash >> 56];
  if (const auto fingerprint = static_cast<uint8_t>(hash >> 48); candidate.fingerprint != fingerprint) {
    if (candidate.sightings > 0) {
      --candidate.sightings;
      return false;
    }
    candidate.fingerprint = fingerprint;
  }
  ++candidate.sightings;
  if (candidate.sightings < sightings_to_learn_) return false;
  candidate.sightings = 0;
  return true;
}

size_t EntryShapes::size() const {
  return static_cast<size_t>(std::ranges::count_if(slots_, [](const Slot& slot) { return slot.uses > 0; }));
}

}  // namespace sardine
