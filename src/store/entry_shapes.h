#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <optional>

namespace sardine {

// A shape is what many lone entries of a table have in common, so that each of them can say it in one byte.
struct EntryShape {
  static constexpr int32_t kNoEra = -1;

  bool operator==(const EntryShape&) const = default;

  uint16_t key_size = 0;  // This is the size of the coded key, without its lead.
  uint8_t key_lead = 0;
  uint8_t cell_lead = 0;
  int32_t era = kNoEra;  // These are the high 32 bits of the deadline, which change every 50 days.
};

// Gives ids to the shapes that recur, and counts the entries that use each. An id is given to another shape once no
// entry uses it.
class EntryShapes {
 public:
  static constexpr size_t kMaxShapes = 96;

  // An `eager` registry is for tests. It gives a shape an id at first sight.
  explicit EntryShapes(bool eager) : sightings_to_learn_(eager ? 1 : 16) {}

  const EntryShape& operator[](size_t id) const { return slots_[id].shape; }

  // Returns the shape's id and counts a use of it, or returns nothing if it has none. `may_reuse_ids` must be false
  // while a snapshot may still read entries that have been removed.
  std::optional<uint8_t> acquire(EntryShape shape, bool may_reuse_ids);
  void release(size_t id) {
    assert(slots_[id].uses > 0);
    --slots_[id].uses;
  }

  // Returns how many shapes are in use.
  size_t size() const;

 private:
  struct Slot {
    EntryShape shape;
    uint64_t uses = 0;
    bool is_taken = false;  // The slot has had a shape.
  };

  // Shapes that hash to the same candidate take from each other's sightings, so that the most frequent of them wins.
  struct Candidate {
    uint8_t fingerprint = 0;
    uint8_t sightings = 0;
  };

  // Counts a sighting of a shape that has no id, and returns whether there have been enough.
  bool recurs(uint64_t hash);

  uint8_t sightings_to_learn_;
  std::array<Slot, kMaxShapes> slots_{};
  std::array<Candidate, 256> candidates_{};
};

}  // namespace sardine
