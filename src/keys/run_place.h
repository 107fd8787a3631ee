#pragma once

#include "base/sip_hash.h"

namespace sardine {

// Describes a key's place in its run. A run is the keys that differ only in the last three digits of their id, within
// the same quarter of a thousand, such as `u:5000` to `u:5249`. If the id is binary, they differ only in its low byte.
// Those keys are the run's members.
class RunPlace {
 public:
  static constexpr unsigned kMaxMembers = 256;
  static constexpr size_t kMaxKeyBytes = 255;

  RunPlace() = default;
  explicit RunPlace(Bytes key);

  // Returns the key's position in its run, which is below kMaxMembers.
  unsigned member() const { return member_; }

  // Returns the change that makes the same text of each member's key.
  FlippedBytes flips_to_run() const { return {varying_at_, varying_text_ ^ quarter_}; }

  // Turns a copy of the key into the key of another member of its run.
  void rewrite(char* key, unsigned member) const {
    char* const to = key + varying_at_;
    if (is_binary_) {
      *to = static_cast<char>(member);
      return;
    }
    const unsigned number = quarter_ * kDecimalMembers + member;
    if (varying_bytes_ > 2) to[0] = static_cast<char>('0' + number / 100);
    if (varying_bytes_ > 1) to[varying_bytes_ - 2] = static_cast<char>('0' + number / 10 % 10);
    if (varying_bytes_ > 0) to[varying_bytes_ - 1] = static_cast<char>('0' + number % 10);
  }

  // Returns which member `other` is, or -1 if it is not in the run. `key` must be the key that this place was made
  // from.
  int member_of(Bytes key, Bytes other) const;

  // Returns whether the run can have other members. It cannot if the key has no id or is longer than kMaxKeyBytes.
  bool has_neighbours() const { return varying_bytes_ > 0; }

 private:
  static constexpr unsigned kDecimalMembers = 250;

  uint32_t varying_text_ = 0;  // These are the key's own varying bytes, the first lowest.
  // These give the bytes that differ between members. There are none if the run can have no other members.
  uint8_t varying_at_ = 0;
  uint8_t varying_bytes_ = 0;
  bool is_binary_ = false;
  uint8_t quarter_ = 0;  // Which quarter of its thousand the run is.
  uint8_t member_ = 0;
};

}  // namespace sardine
