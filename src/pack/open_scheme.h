#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace sardine::pack {

// Where an open layout puts each key:
//
//   segment:100  `object:1234` is field `34` of `object:12`, and `object:2` is field `2` of `object:`
//   crc32:N      `device:abc` is field `abc` of `device:` and CRC32("abc") % N
//
// The buckets whose names differ only in the number at their end are a table, here `object:` and `device:`.
struct OpenScheme {
  static constexpr size_t kMaxSegmentDigits = 4;

  struct Place {
    std::string bucket;
    Bytes field;
  };

  // Takes the text of --layout. Gives nothing if that is not an open layout.
  static std::optional<OpenScheme> parse(Bytes layout);
  std::string name() const;
  bool is_segment() const { return segment_digits > 0; }

  // Throws Error if the key has no id.
  Place place_of(Bytes key) const;
  // Other hashes may lie beside the buckets, so a field has a key only if that key would be put there.
  std::optional<std::string> key_of(Bytes bucket, Bytes field) const;

  bool operator==(const OpenScheme&) const = default;

  // One of these is zero.
  size_t segment_digits = 0;
  uint64_t bucket_count = 0;
};

Bytes table_of(Bytes bucket);
uint32_t crc32_of(Bytes id);

}  // namespace sardine::pack
