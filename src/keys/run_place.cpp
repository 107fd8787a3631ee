#include "keys/run_place.h"

#include "keys/id.h"

namespace sardine {

RunPlace::RunPlace(Bytes key) {
  const size_t end = key.size() > kMaxKeyBytes ? 0 : find_id_end(key);
  if (end == 0) return;
  digits_ = end > 1 && is_digit(key[end - 2]) ? 2 : 1;
  digits_at_ = static_cast<uint8_t>(end - digits_);
  const unsigned number = read_digits(key);
  member_ = static_cast<uint8_t>(number % kRunSize);
  first_ = static_cast<uint8_t>(number - member_);
}

unsigned RunPlace::read_digits(Bytes key) const {
  if (digits_ == 0) return 0;
  const unsigned last = byte_at(key, digits_at_ + digits_ - 1U) - unsigned{'0'};
  return digits_ == 1 ? last : 10 * (byte_at(key, digits_at_) - unsigned{'0'}) + last;
}

void RunPlace::rewrite(char* key, unsigned member) const {
  const unsigned number = first_ + member;
  if (digits_ == 2) key[digits_at_] = static_cast<char>('0' + number / 10);
  if (digits_ > 0) key[digits_at_ + digits_ - 1] = static_cast<char>('0' + number % 10);
}

int RunPlace::member_of(Bytes key, Bytes other) const {
  if (key == other) return member_;
  if (digits_ == 0) return -1;
  const size_t end = size_t{digits_at_} + digits_;
  if (key.size() != other.size() || !is_digit(other[digits_at_]) || !is_digit(other[end - 1])) return -1;
  const unsigned member = read_digits(other) - first_;
  const bool same_stem =
      key.substr(0, digits_at_) == other.substr(0, digits_at_) && key.substr(end) == other.substr(end);
  return member < kRunSize && same_stem ? static_cast<int>(member) : -1;
}

}  // namespace sardine
