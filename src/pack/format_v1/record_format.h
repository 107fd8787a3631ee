// This file is part of stored format version 1, which is frozen: no byte that it writes may change.
//
// It defines how an item is stored in the default layout. A short string without a deadline, whose first byte is below
// 128, is stored as it is. Anything else is stored as a record:
//
//   flags | 8 random bytes, if it overflows | deadline | the key's size and the key, if the field is a digest | payload
//
//   flags = 128 + 15 * form + 5 * (0 for no deadline, 1 for a deadline of 5 bytes, 2 for one of 8) + storage
//
// The field is the key's packed name in a bucket, which is one of the backend's hashes. It is a digest if the key is
// too long to pack, and is named by its SHA-256 instead.
//
// A storage of 0 to 3 is the number of further fields that hold the record, in parts of 64 bytes. A storage of 4 means
// that the record overflows: a backend key of its own holds all of it, and the field holds only a stub of its first 17
// bytes. A record that contains its key always overflows. Flags from 248 up are reserved for later versions, and
// reading them is an error.
#pragma once

#include <optional>

#include "pack/item.h"

namespace sardine::pack {

// Says how a record's payload is coded. payload.h describes each form. A large row is one that is too large for a
// record, and has a hash of its own.
enum class Form : uint8_t { kText, kInteger, kModelledText, kZstdText, kRow, kModelledRow, kZstdRow, kLargeRow };

// Holds the contents of a record. The key and the payload are views of bytes that are owned elsewhere.
struct Record {
  static constexpr uint8_t kFirstFlags = 128;
  static constexpr size_t kPartBytes = 64;
  static constexpr size_t kMaxParts = 4;
  static constexpr size_t kStubBytes = 17;

  // These four functions need only the first part of what is stored. A bare value is a string that is stored as it is,
  // without flags. part_count() returns the number of fields that the record takes in its bucket.
  static bool is_bare(Bytes stored) { return !stored.empty() && byte_at(stored, 0) < kFirstFlags; }
  static bool overflows(Bytes stored) { return storage_of(stored) == kMaxParts; }
  static bool is_large_row(Bytes stored) {
    return !stored.empty() && !is_bare(stored) &&
           (byte_at(stored, 0) - kFirstFlags) / 15 == static_cast<int>(Form::kLargeRow);
  }
  static size_t part_count(Bytes stored) { return overflows(stored) ? 1 : 1 + storage_of(stored); }

  // Parses a stored value, and returns a record whose views point into it. `has_key` says whether the field is a
  // digest. Given only the first part, with `has_key` false, it still gets the form and the deadline right. Throws
  // Error if the bytes are damaged or of an unknown version.
  static Record parse(Bytes stored, bool has_key);
  // Appends the stored form. The record overflows if it has a key or needs more than `max_parts` parts. In that case
  // `unique` is stored in it, to tell this write from others.
  void append_to(Buffer& out, size_t max_parts, uint64_t unique) const;

  Form form = Form::kText;
  int64_t deadline = kPermanent;
  std::optional<Bytes> key;
  Bytes payload;

 private:
  // Returns the storage number in the flags, as described above, or 0 if there are no flags.
  static size_t storage_of(Bytes stored) {
    return stored.empty() || is_bare(stored) ? 0 : (byte_at(stored, 0) - kFirstFlags) % 5;
  }
};

}  // namespace sardine::pack
