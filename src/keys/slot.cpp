#include "keys/slot.h"

namespace sardine {

Slot slot_of(Bytes key) {
  const size_t open = key.find('{');
  const size_t close = key.find('}', open);
  if (close != Bytes::npos && close > open + 1) key = key.substr(open + 1, close - open - 1);
  // This computes CRC-16/XMODEM a byte at a time, without a table.
  uint16_t checksum = 0;
  for (const char c : key) {
    unsigned top = checksum >> 8 ^ static_cast<uint8_t>(c);
    top ^= top >> 4;
    checksum = static_cast<uint16_t>(checksum << 8 ^ top << 12 ^ top << 5 ^ top);
  }
  return static_cast<Slot>(checksum % kSlots);
}

}  // namespace sardine
