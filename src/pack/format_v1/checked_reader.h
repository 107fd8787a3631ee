// This file is part of stored format version 1, which is frozen. It reads stored bytes with bounds checks.
#pragma once

#include "base/bytes.h"
#include "sardine/pack.h"

namespace sardine::pack {

// Throws the Error for stored bytes that are malformed.
[[noreturn]] inline void throw_damaged() { throw Error("what the backend holds for this key is damaged"); }

// Throws the Error for stored bytes that a later version of the format may have written.
[[noreturn]] inline void throw_unknown_version() {
  throw Error("what the backend holds for this key is in an unknown version of the format. Upgrade Sardine");
}

// Reads bytes from the backend, which anyone may have written to. It works like ByteReader, but throws Error instead of
// reading past the end. The views that it returns point into the bytes that it was given.
class CheckedReader {
 public:
  explicit CheckedReader(Bytes bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  // Returns the unread bytes without consuming them.
  Bytes remaining() const { return rest_; }
  // Consumes and returns all the unread bytes.
  Bytes rest() { return take(rest_.size()); }
  Bytes take(size_t count) {
    if (count > rest_.size()) throw_damaged();
    const Bytes taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint8_t byte() { return byte_at(take(1), 0); }
  template <class T>
  T fixed() {
    return load<T>(take(sizeof(T)).data());
  }
  // Reads a varint, and then consumes and returns that many bytes.
  Bytes sized() { return take(varint()); }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7FU} << shift;
      if (part < 0x80) return value;
    }
    throw_damaged();
  }

 private:
  Bytes rest_;
};

}  // namespace sardine::pack
