#pragma once

#include "base/buffer.h"
#include "base/lanes.h"

namespace sardine::grammar {

// Text is called padded if this many bytes after its end may be read. Loops over such text load whole words and
// vectors, and need no special case for the last few bytes.
inline constexpr size_t kPadding = 32;

// Appends the text and its padding to `space`, and returns the padded copy, which is good until `space` changes.
inline Bytes pad(Bytes text, Buffer& space) {
  char* start = space.extend(text.size() + kPadding);
  std::memset(copy_bytes(start, text), 0, kPadding);
  return {start, text.size()};
}

// Copies padded text and returns the end of the copy. It may overwrite kPadding bytes after that.
inline char* copy_padded(char* to, Bytes text) {
  std::memcpy(to, text.data(), kPadding);
  for (size_t done = kPadding; done < text.size(); done += kPadding)
    std::memcpy(to + done, text.data() + done, kPadding);
  return to + text.size();
}

// Returns a word whose lowest `count` bits are ones. `count` must be below 64.
constexpr uint64_t low_mask(size_t count) { return (uint64_t{1} << count) - 1; }

// Returns a word whose lowest `count` bytes are ones, or all eight for a larger count.
constexpr uint64_t byte_mask(size_t count) { return count >= 8 ? ~uint64_t{0} : low_mask(8 * count); }

// Returns a bit for each of the first 16 bytes in which two padded texts differ.
inline uint32_t differences(const char* left, const char* right) {
  return lanes::to_bits(load<lanes::Bytes16>(left) == load<lanes::Bytes16>(right)) ^ 0xFFFF;
}

// Returns whether two padded texts of this size are equal.
inline bool equal_padded(const char* left, const char* right, size_t size) {
  for (; size > 16; size -= 16, left += 16, right += 16) {
    if (differences(left, right) != 0) return false;
  }
  return (differences(left, right) & low_mask(size)) == 0;
}

// Hashes padded text. The high bits of the result are the best mixed.
inline uint64_t hash_padded(Bytes text, uint64_t seed = 0) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  uint64_t hash = (seed + text.size()) * kOdd;
  for (size_t at = 0; at < text.size(); at += 8) {
    hash = (std::rotl(hash, 29) ^ (load<uint64_t>(text.data() + at) & byte_mask(text.size() - at))) * kOdd;
  }
  return hash;
}

}  // namespace sardine::grammar
