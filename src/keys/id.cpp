#include "keys/id.h"

#include <algorithm>
#include <array>

#include "base/lanes.h"

namespace sardine {

// This applies is_label() to 16 bytes at a time, because a loop over the bytes would mispredict on every hex key.
size_t find_id_end(Bytes key) {
  constexpr size_t kWindow = sizeof(lanes::Bytes16);
  std::array<char, kWindow> padded{};
  if (key.size() < kWindow) {
    copy_bytes(padded.data(), key);
    key = {padded.data(), kWindow};
  }
  size_t label_end = 0;
  // A window's first two bytes and its last need their neighbours, so windows overlap.
  size_t start = key.size() - kWindow;
  size_t judged = 0xFFFF;  // A bit for each byte of the window at which a number may be found to end.
  while (true) {
    const auto window = load<lanes::Bytes16>(&key[start]);
    const uint32_t digits = lanes::to_bits(window - '0' < 10);
    const uint32_t letters = lanes::to_bits((window | 0x20) - 'a' < 26);
    const size_t ends = digits & ~(digits >> 1) & judged & (start > 0 ? ~3U : ~0U);
    const size_t id_ends = ends & ~(letters << 1 | (letters << 2 & digits << 1));
    if (id_ends != 0) return start + static_cast<size_t>(std::bit_width(id_ends));
    if (label_end == 0 && ends != 0) label_end = start + static_cast<size_t>(std::bit_width(ends));
    if (start == 0) return label_end;
    start -= std::min(start, kWindow - 3);
    judged = 0x7FFF;
  }
}

}  // namespace sardine
