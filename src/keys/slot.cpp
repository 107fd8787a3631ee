#include "keys/slot.h"

#include <array>

namespace sardine {
namespace {

constexpr uint16_t kPolynomial = 0x1021;  // The checksum is CRC-16/XMODEM.
constexpr size_t kBlockBytes = 8;

// Entry [N][B] is the checksum of the byte B followed by N zeros. A CRC is linear, so a block's is the XOR of its
// bytes' entries, and those can all be looked up at once.
constexpr auto kChecksums = [] {
  std::array<std::array<uint16_t, 256>, kBlockBytes> checksums{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned remainder = byte << 8;
    for (auto& after_zeros : checksums) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder << 1 ^ ((remainder & 0x8000) != 0 ? kPolynomial : 0);
      after_zeros[byte] = static_cast<uint16_t>(remainder);
    }
  }
  return checksums;
}();

// The checksum starts at zero, so the bytes that make no whole block are cheapest at the front.
uint16_t checksum_of(Bytes text) {
  const size_t head = text.size() % kBlockBytes;
  uint16_t checksum = 0;
  for (size_t i = 0; i < head; ++i) checksum ^= kChecksums[head - 1 - i][byte_at(text, i)];
  for (size_t start = head; start < text.size(); start += kBlockBytes) {
    const uint64_t block = load<uint64_t>(&text[start]) ^ __builtin_bswap16(checksum);
    checksum = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kBlockBytes; ++i) checksum ^= kChecksums[kBlockBytes - 1 - i][block >> (8 * i) & 0xFF];
  }
  return checksum;
}

}  // namespace

Slot slot_of(Bytes key) {
  if (const size_t open = key.find('{'); open != Bytes::npos) {
    const size_t close = key.find('}', open);
    if (close != Bytes::npos && close > open + 1) key = key.substr(open + 1, close - open - 1);
  }
  return static_cast<Slot>(checksum_of(key) % kSlots);
}

}  // namespace sardine
