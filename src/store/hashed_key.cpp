#include "store/hashed_key.h"

#include <sodium/crypto_shorthash_siphash24.h>

#include <algorithm>

#include "base/ascii.h"
#include "store/lanes.h"

namespace sardine {
namespace {

// The end of the key's id, or 0. The id is the last number, unless that is only a label (one or two digits after a
// letter, as in `user:1234:v2`) and there is another. A loop over the bytes would mispredict on every hex key.
size_t find_id_end(Bytes key) {
  constexpr size_t kWindow = sizeof(lanes::Bytes16);
  std::array<char, kWindow> padded{};
  if (key.size() < kWindow) {
    copy_bytes(padded.data(), key);
    key = {padded.data(), kWindow};
  }
  size_t label_end = 0;
  // A window's first two bytes and its last need their neighbours, so windows overlap.
  for (size_t start = key.size() - kWindow, judged = 0xFFFF;; start -= std::min(start, kWindow - 3), judged = 0x7FFF) {
    const auto window = load<lanes::Bytes16>(&key[start]);
    const uint32_t digits = lanes::to_bits(window - '0' < 10);
    const uint32_t letters = lanes::to_bits((window | 0x20) - 'a' < 26);
    const size_t ends = digits & ~(digits >> 1) & judged & (start > 0 ? ~3U : ~0U);
    const size_t id_ends = ends & ~(letters << 1 | (letters << 2 & digits << 1));
    if (id_ends != 0) return start + static_cast<size_t>(std::bit_width(id_ends));
    if (label_end == 0 && ends != 0) label_end = start + static_cast<size_t>(std::bit_width(ends));
    if (start == 0) return label_end;
  }
}

}  // namespace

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
