#include "codec/grammar/alphabet.h"

#include <algorithm>

namespace sardine::grammar {
namespace {

constexpr size_t kBytesAtOnce = kWindowBits / 8;

}  // namespace

Alphabet::Alphabet(const ByteSet& members) : members_(members) {
  for (size_t byte = 0; byte < members.size(); ++byte) {
    if (!members[byte]) continue;
    values_[byte] = static_cast<uint8_t>(radix_);
    digits_[radix_++] = static_cast<char>(byte);
  }
  const Bytes digits(digits_.data(), radix_);
  if (digits == "0123456789abcdef" || digits == "0123456789ABCDEF") hex_ten_ = digits_[10];

  uint64_t numbers = radix_;
  for (size_t size = 1; size <= kMaxGroupSize && numbers <= uint64_t{1} << 32; ++size, numbers *= radix_) {
    groups_[size] = {UINT64_MAX / numbers + 1, static_cast<unsigned>(std::bit_width(numbers - 1))};
    if (groups_[size].bits * group_size_ <= groups_[group_size_].bits * size) group_size_ = size;
  }
}

bool Alphabet::put_bytes(Bytes text, BitWriter& bits) {
  for (size_t at = 0; at < text.size(); at += kBytesAtOnce) {
    const auto count = static_cast<unsigned>(std::min(kBytesAtOnce, text.size() - at));
    bits.put(load<uint64_t>(&text[at]) & byte_mask(count), 8 * count);
  }
  return true;
}

bool Alphabet::put_digits(Bytes text, BitWriter& bits) const {
  const uint64_t radix = radix_;
  for (size_t at = 0; at < text.size(); at += group_size_) {
    const Bytes group = text.substr(at, group_size_);
    uint64_t number = 0;
    for (const char c : group) {
      const uint8_t value = values_[static_cast<uint8_t>(c)];
      if (digits_[value] != c) return false;
      number = number * radix + value;
    }
    bits.put(number, groups_[group.size()].bits);
  }
  return true;
}

Cursor Alphabet::print_digits(size_t count, Cursor at) const {
  auto [bits, to] = at;
  char* const end = to + count;
  const uint64_t radix = radix_;
  if (radix == members_.size()) {
    for (; to < end; to += kBytesAtOnce) store(to, bits.get(8 * kBytesAtOnce));
    at.bits.skip(8 * count);
    return {at.bits, end};
  }
  for (const char* digits = digits_.data(); to != end;) {
    const size_t size = std::min(group_size_, static_cast<size_t>(end - to));
    uint64_t fraction = bits.get(groups_[size].bits) * groups_[size].reciprocal;
    for (const char* group_end = to + size; to != group_end; ++to) {
      const __uint128_t product = __uint128_t{fraction} * radix;
      *to = digits[static_cast<size_t>(product >> 64)];
      fraction = static_cast<uint64_t>(product);
    }
  }
  return {bits, end};
}

}  // namespace sardine::grammar
