#pragma once

#include <optional>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "rdb/format.h"

namespace sardine::rdb {

// Writes a dump's numbers and strings. They gather in one buffer, unless a subclass drains it.
class Output {
 public:
  static constexpr size_t kPieceBytes = size_t{128} * 1024;

  // If `compresses` is set, string() uses LZF where that saves space.
  explicit Output(bool compresses) : compresses_(compresses) {}
  virtual ~Output() = default;

  // Writes the magic word and the version with which a dump starts.
  void header(int version);
  void opcode(Opcode code) { buffer_.append_byte(static_cast<uint8_t>(code)); }
  void type(ValueType type) { buffer_.append_byte(static_cast<uint8_t>(type)); }
  // Writes a number in sizeof(T) bytes, little-endian.
  template <class T>
  void fixed(T value) {
    buffer_.append_fixed(value);
  }
  // Writes a number in the dump's variable-size encoding of lengths.
  void length(uint64_t value);
  void string(Bytes text);
  // Writes an auxiliary field, with its opcode.
  void auxiliary(Bytes name, Bytes value);

  // Writes the bytes as they are. To write a string in parts, call length() and then this for each part.
  void raw(Bytes bytes);

  // These write a string that is mostly zeros, in parts. Each part is a stretch of zeros and then some bytes. Call
  // begin_packed() with the string's size and the sum of packed_size() over its parts, and then packed() for each part.
  void begin_packed(uint64_t size, uint64_t packed_size);
  static uint64_t packed_size(size_t zeros, Bytes then);
  void packed(size_t zeros, Bytes then);

  // Adds the version and checksum that make the buffer a payload for RESTORE.
  void end_payload(int version);

  Buffer& buffer() { return buffer_; }

 protected:
  // This is called when the buffer holds kPieceBytes or more, and may empty it.
  virtual void drain() {}

 private:
  // Writes the text in LZF and returns true. Writes nothing and returns false if compression is off or is not worth it.
  bool try_compressed(Bytes text);
  void drain_if_full() {
    if (buffer_.size() >= kPieceBytes) drain();
  }

  Buffer buffer_;
  Buffer compressed_;
  bool compresses_;
};

// Holds the contents of a payload of DUMP. The body is the part before the version.
struct Payload {
  Bytes body;
  int version;
};
// Splits a payload, into which the body then points. Returns nothing if the payload is too short, its version is
// unknown or its checksum is wrong. With `may_lack_checksum`, a checksum of zero is not checked.
std::optional<Payload> open_payload(Bytes payload, bool may_lack_checksum = false);

}  // namespace sardine::rdb
