#include "keys/run_place.h"

#include <algorithm>

#include "base/lanes.h"
#include "keys/id.h"

namespace sardine {
namespace {

constexpr size_t kMaxVaryingDigits = 3;

// Returns up to three bytes of the text, the first lowest. Their count cannot be predicted, so this has no branch.
uint32_t read_few(const char* text, size_t count) {
  return load<uint8_t>(text) | load<uint8_t>(text + count / 2) << 8 * (count / 2) |
         load<uint8_t>(text + count - 1) << 8 * (count - 1);
}

// Returns the number that read_few() found, or one far above 999 if a byte is not a digit.
uint32_t number_in(uint32_t text, size_t count) {
  const uint32_t digits = (text ^ 0x303030) << 8 * (kMaxVaryingDigits - count) & 0xFFFFFF;
  const uint32_t not_digits = (digits | (digits + 0x060606)) & 0xF0F0F0;
  return (digits & 0xFF) * 100 + (digits >> 8 & 0xFF) * 10 + (digits >> 16) + (not_digits << 7);
}

}  // namespace

RunPlace::RunPlace(Bytes key) {
  if (key.size() > kMaxKeyBytes) return;
  if (const std::optional<BinaryId> id = find_binary_id(key)) {
    is_binary_ = true;
    varying_at_ = static_cast<uint8_t>(id->low_byte_at(key));
    varying_bytes_ = 1;
    varying_text_ = member_ = byte_at(key, varying_at_);
    return;
  }
  const Id id = find_id(key);
  if (id.end == 0) return;
  const size_t count = std::min(id.digits, kMaxVaryingDigits);
  varying_bytes_ = static_cast<uint8_t>(count);
  varying_at_ = static_cast<uint8_t>(id.end - count);
  varying_text_ = read_few(key.data() + varying_at_, count);
  const uint32_t number = number_in(varying_text_, count);
  quarter_ = static_cast<uint8_t>(number / kDecimalMembers);
  member_ = static_cast<uint8_t>(number % kDecimalMembers);
}

[[gnu::flatten]] int RunPlace::member_of(Bytes key, Bytes other) const {
  if (key.size() != other.size()) return -1;
  if (!has_neighbours()) return key == other ? 0 : -1;

  constexpr size_t kLanes = sizeof(lanes::Bytes16);
  const uint64_t varying = (uint64_t{1} << varying_bytes_) - 1;
  const auto differences_from = [&](size_t offset) {
    // If the varying bytes are not in this window, the shifts move their bits out of it.
    const uint64_t ignored = varying << std::min<size_t>(kLanes + varying_at_ - offset, 2 * kLanes) >> kLanes;
    return lanes::to_bits(lanes::load_padded(key, offset) != lanes::load_padded(other, offset)) & ~ignored;
  };
  if (key.size() <= kLanes) {
    if (differences_from(0) != 0) return -1;
  } else {
    uint64_t differences = differences_from(key.size() - kLanes);
    for (size_t offset = 0; offset + kLanes < key.size(); offset += kLanes) differences |= differences_from(offset);
    if (differences != 0) return -1;
  }

  if (is_binary_) return byte_at(other, varying_at_);
  const uint32_t number = number_in(read_few(other.data() + varying_at_, varying_bytes_), varying_bytes_);
  const uint32_t member = number - quarter_ * kDecimalMembers;
  return member < kDecimalMembers ? static_cast<int>(member) : -1;
}

}  // namespace sardine
