#include "store/hashed_key.h"

#include <sodium/crypto_shorthash_siphash24.h>

#include "base/ascii.h"
#include "codec/skeleton.h"

namespace sardine {

// The id is the last number, unless that is only a label and there is another: `user:1234:v2`.
RunPlace::RunPlace(Bytes key) {
  if (key.size() > kMaxKeyBytes) return;
  for (size_t end = key.size(); end > 0; --end) {
    if (!is_digit(key[end - 1])) continue;
    size_t start = end - 1;
    while (start > 0 && end - start < 3 && is_digit(key[start - 1])) --start;
    const bool label = is_label_number(key, start, end);
    if (!label || digits_ == 0) {
      digits_ = end - start > 1 ? 2 : 1;
      digits_at_ = static_cast<uint8_t>(end - digits_);
    }
    if (!label) break;
    end = start;
  }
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
  if (digits_ == 0) return key == other ? 0 : -1;
  const size_t end = size_t{digits_at_} + digits_;
  if (key.size() != other.size() || !is_digit(other[digits_at_]) || !is_digit(other[end - 1])) return -1;
  const unsigned member = read_digits(other) - first_;
  const bool same_stem =
      key.substr(0, digits_at_) == other.substr(0, digits_at_) && key.substr(end) == other.substr(end);
  return member < kRunSize && same_stem ? static_cast<int>(member) : -1;
}

HashedKey::HashedKey(Bytes key, const HashSecret& secret) : text(key), place(key) {
  std::array<char, RunPlace::kMaxKeyBytes> first_member;
  if (place.has_neighbours()) {
    copy_bytes(first_member.data(), key);
    place.rewrite(first_member.data(), 0);
    key = {first_member.data(), key.size()};
  }
  crypto_shorthash_siphash24(reinterpret_cast<uint8_t*>(&hash), reinterpret_cast<const uint8_t*>(key.data()),
                             key.size(), secret.data());
}

}  // namespace sardine
