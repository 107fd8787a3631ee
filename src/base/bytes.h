// This file defines byte strings, and the little-endian integers and varints that packed formats are made of.
#pragma once

#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sardine {

static_assert(std::endian::native == std::endian::little, "packed formats are read with plain loads");

// Bytes is a view of arbitrary bytes, which need not be text.
using Bytes = std::string_view;

inline uint8_t byte_at(Bytes bytes, size_t index) { return static_cast<uint8_t>(bytes[index]); }

// Reads a T from an address that need not be aligned.
template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);  // NOLINT(bugprone-*): T may well be a pointer.
  return value;
}

// Writes a T to an address that need not be aligned.
template <class T>
void store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);  // NOLINT(bugprone-*): T may well be a pointer.
}

// Copies the bytes, and returns the end of the copy. Short copies are done inline, because most copies are of a few
// bytes, for which a call costs more than the work.
inline char* copy_bytes(char* to, Bytes from) {
  const size_t size = from.size();
  if (size > 16) {
    // Given a bound on the size, GCC turns memcpy, but not memmove, into a slow string instruction.
    std::memmove(to, from.data(), size);
  } else if (size >= 8) {
    store(to, load<uint64_t>(from.data()));
    store(to + size - 8, load<uint64_t>(from.data() + size - 8));
  } else if (size >= 4) {
    store(to, load<uint32_t>(from.data()));
    store(to + size - 4, load<uint32_t>(from.data() + size - 4));
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return to + size;
}

// Starts loading the address's cache line. The address need not be valid.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // Without this, GCC decides that a function which only prefetches has no effect, and drops the calls to it.
  asm volatile("");
}

inline void prefetch_lines(Bytes bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += 64) prefetch_line(&bytes[offset]);
  if (!bytes.empty()) prefetch_line(&bytes.back());
}

inline constexpr size_t kMaxVarintBytes = 10;

inline size_t varint_size(uint64_t value) { return (static_cast<size_t>(std::bit_width(value | 1)) + 6) / 7; }

// Writes the value seven bits to a byte, low bits first, and returns the end. It writes at most kMaxVarintBytes.
inline char* write_varint(char* to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

// Returns the size of the value as a trimmed integer, which is little-endian without the high zero bytes. Zero takes no
// bytes. Whatever holds a trimmed integer must know its length.
inline size_t trimmed_size(uint64_t value) { return (static_cast<size_t>(std::bit_width(value)) + 7) / 8; }

// Reads all of `bytes`, which must be at most eight, as a trimmed integer.
inline uint64_t read_trimmed(Bytes bytes) {
  const size_t size = bytes.size();
  assert(size <= 8);
  if (size >= 4) {
    return load<uint32_t>(bytes.data()) | uint64_t{load<uint32_t>(bytes.data() + size - 4)} << (8 * (size - 4));
  }
  if (size == 0) return 0;
  return uint64_t{byte_at(bytes, 0)} | uint64_t{byte_at(bytes, size / 2)} << (8 * (size / 2)) |
         uint64_t{byte_at(bytes, size - 1)} << (8 * (size - 1));
}

// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ..., so that small negative numbers make short varints.
inline uint64_t zigzag(int64_t value) { return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63); }
inline int64_t unzigzag(uint64_t value) { return static_cast<int64_t>(value >> 1 ^ (0 - (value & 1))); }

// Reads bytes that Sardine packed itself, so an overrun is a bug and is caught only by assertion. The views that it
// returns point into those bytes.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool done() const { return next_ == end_; }
  const char* position() const { return next_; }
  Bytes remaining() const { return {next_, static_cast<size_t>(end_ - next_)}; }

  Bytes take(size_t count) {
    assert(count <= remaining().size());
    next_ += count;
    return {next_ - count, count};
  }

  // Consumes and returns all the remaining bytes.
  Bytes rest() { return take(remaining().size()); }
  uint8_t byte() { return byte_at(take(1), 0); }

  template <class T>
  T fixed() {
    return load<T>(take(sizeof(T)).data());
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7FU} << shift;
      if (part < 0x80) return value;
    }
  }

  // Reads a varint length, and then consumes and returns that many bytes.
  Bytes sized() { return take(varint()); }

 private:
  const char* next_;
  const char* end_;
};

}  // namespace sardine
