// This file reads and writes numbers of any width, in either byte order.
#pragma once

#include "base/buffer.h"

namespace sardine::script {

// Appends the value in `size` bytes. It is cut to fit, or padded with zeros.
inline void append_integer(Buffer& out, uint64_t value, size_t size, std::endian order) {
  char* to = out.extend(size);
  for (size_t i = 0; i < size; ++i, value >>= 8) {
    to[order == std::endian::little ? i : size - 1 - i] = static_cast<char>(value);
  }
}

// If there are more than eight bytes, only the least significant eight count.
inline uint64_t read_unsigned(Bytes bytes, std::endian order) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | byte_at(bytes, order == std::endian::big ? i : bytes.size() - 1 - i);
  }
  return value;
}

inline int64_t read_signed(Bytes bytes, std::endian order) {
  const size_t unused_bits = bytes.empty() || bytes.size() >= 8 ? 0 : 64 - 8 * bytes.size();
  return static_cast<int64_t>(read_unsigned(bytes, order) << unused_bits) >> unused_bits;
}

// These write and read a float or a double. The size must be four or eight bytes.
inline void append_real(Buffer& out, double value, size_t size, std::endian order) {
  append_integer(out, size == 4 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value),
                 size, order);
}

inline double read_real(Bytes bytes, std::endian order) {
  const uint64_t bits = read_unsigned(bytes, order);
  return bytes.size() == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace sardine::script
