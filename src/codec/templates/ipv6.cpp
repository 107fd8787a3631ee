#include "codec/templates/ipv6.h"

#include <arpa/inet.h>

#include <charconv>

#include "base/ascii.h"

namespace sardine::ipv6 {
namespace {

constexpr size_t kGroups = 8;

bool is_address_character(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || c == ':'; }

}  // namespace

bool pack(Bytes& text, Buffer& out) {
  Bytes address = leading<is_address_character>(text);
  // In `2001:db8::1:count`, the address ends at the colon before the word.
  if (address.size() < text.size() && is_letter(text[address.size()])) address = address.substr(0, address.rfind(':'));
  std::array<char, INET6_ADDRSTRLEN> spelled{};
  std::array<uint16_t, kGroups> groups{};
  if (address.size() >= spelled.size()) return false;
  copy_bytes(spelled.data(), address);
  if (inet_pton(AF_INET6, spelled.data(), groups.data()) != 1) return false;

  const size_t start = out.size();
  out.append_byte(0);
  for (size_t index = 0; index < kGroups; ++index) {
    if (groups[index] == 0) continue;
    out.data()[start] = static_cast<char>(out.data()[start] | 1 << index);
    out.append_fixed(ntohs(groups[index]));
  }
  ByteReader packed(out.view().substr(start));
  if (Bytes(spelled.data(), print(packed, spelled.data())) != address) return false;
  text.remove_prefix(address.size());
  return true;
}

// Every lookup prints a key, and inet_ntop() would take longer than all the rest of it.
char* print(ByteReader& packed, char* to) {
  const unsigned nonzero = packed.byte();
  const auto is_zero = [&](size_t index) { return (nonzero >> index & 1) == 0; };
  size_t zeros_start = kGroups;
  size_t most_zeros = 1;
  for (size_t index = 0, zeros = 0; index < kGroups; ++index) {
    zeros = is_zero(index) ? zeros + 1 : 0;
    if (zeros <= most_zeros) continue;
    most_zeros = zeros;
    zeros_start = index + 1 - zeros;
  }
  for (size_t index = 0; index < kGroups; ++index) {
    if (index == zeros_start) {
      to = copy_bytes(to, index == 0 ? "::" : ":");
      index += most_zeros - 1;
    } else {
      to = std::to_chars(to, to + 4, is_zero(index) ? 0 : packed.fixed<uint16_t>(), 16).ptr;
      if (index + 1 < kGroups) *to++ = ':';
    }
  }
  return to;
}

}  // namespace sardine::ipv6
