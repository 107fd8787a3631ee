#include "keys/run_place.h"

#include "keys/id.h"

namespace sardine {

RunPlace::RunPlace(Bytes key) {
  if (key.size() > kMaxKeyBytes) return;
  if (const std::optional<BinaryId> id = find_binary_id(key)) {
    is_binary_ = true;
    varying_at_ = static_cast<uint8_t>(id->low_byte_at(key));
    varying_bytes_ = 1;
    member_ = byte_at(key, varying_at_);
    return;
  }
  size_t start = find_id_end(key);
  unsigned number = 0;
  for (const unsigned weight : {1, 10, 100}) {
    if (start == 0 || !is_digit(key[start - 1])) break;
    --start;
    number += weight * (byte_at(key, start) - unsigned{'0'});
    ++varying_bytes_;
  }
  varying_at_ = static_cast<uint8_t>(start);
  quarter_ = static_cast<uint8_t>(number / kDecimalMembers);
  member_ = static_cast<uint8_t>(number % kDecimalMembers);
}

int RunPlace::member_of(Bytes key, Bytes other) const {
  if (key.size() != other.size()) return -1;
  if (key == other) return member_;
  const size_t end = size_t{varying_at_} + varying_bytes_;
  if (key.substr(0, varying_at_) != other.substr(0, varying_at_) || key.substr(end) != other.substr(end)) return -1;
  if (is_binary_) return byte_at(other, varying_at_);

  unsigned number = 0;
  for (const char digit : other.substr(varying_at_, varying_bytes_)) {
    if (!is_digit(digit)) return -1;
    number = 10 * number + static_cast<unsigned>(digit - '0');
  }
  const unsigned member = number - quarter_ * kDecimalMembers;
  return member < kDecimalMembers ? static_cast<int>(member) : -1;
}

}  // namespace sardine
