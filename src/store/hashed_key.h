#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine {

using HashSecret = std::array<uint8_t, 16>;

// Where a key stands among its neighbours. Keys that differ only in the last two digits of their id, within one
// quarter of the hundred, form a run: `u:5000` to `u:5024`.
class RunPlace {
 public:
  static constexpr unsigned kRunSize = 25;
  static constexpr size_t kMaxKeyBytes = 255;

  RunPlace() = default;
  explicit RunPlace(Bytes key);

  unsigned member() const { return member_; }

  // Turns a copy of the key into the key of another member of its run.
  void rewrite(char* key, unsigned member) const;

  // Which member `other` is, or -1 if it is not in the run of `key`.
  int member_of(Bytes key, Bytes other) const;

  bool has_neighbours() const { return digits_ > 0; }

 private:
  unsigned read_digits(Bytes key) const;

  uint8_t digits_at_ = 0;
  uint8_t digits_ = 0;
  uint8_t first_ = 0;  // What the digits say in member 0.
  uint8_t member_ = 0;
};

// A key and the hash of its run. The hash is keyed, so that nobody can choose keys that collide, and depends on
// nothing learned.
struct HashedKey {
  HashedKey() = default;
  HashedKey(Bytes key, const HashSecret& secret);

  uint8_t tag() const { return static_cast<uint8_t>(hash >> 56); }

  Bytes text;
  uint64_t hash = 0;
  RunPlace place;
};

}  // namespace sardine
