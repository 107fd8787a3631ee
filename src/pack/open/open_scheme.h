#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace sardine::pack {

// Maps each key to its bucket and field in an open layout, which is one that any Redis client can read:
//
//   segment:100  `object:1234` is field `34` of `object:12`, and `object:2` is field `2` of `object:`
//   crc32:N      `device:abc` is field `abc` of `device:` and CRC32("abc") % N
//
// The buckets whose names differ only in the number at their end are a table, here `object:` and `device:`. A key's id
// is the number at its end in a segment layout, and the text after its last colon in a crc32 layout. A layout's N is
// the number in its name.
struct OpenScheme {
  static constexpr size_t kMaxSegmentDigits = 4;

  // Names a hash in the backend and a field in it.
  struct Place {
    std::string bucket;
    Bytes field;
  };

  // Parses the value of --layout. Returns nullopt if it does not name an open layout.
  static std::optional<OpenScheme> parse(Bytes layout);
  // Returns the text that parse() takes for this scheme, such as "crc32:1000".
  std::string name() const;
  bool is_segment() const { return segment_digits > 0; }

  // Returns the place where the key is stored. The field is a view into `key`. Throws Error if the key has no id.
  Place place_of(Bytes key) const;
  // Returns the key that is stored at this place, or nullopt if the scheme would put no key there. That can happen
  // because the backend may hold ordinary hashes beside the buckets.
  std::optional<std::string> key_of(Bytes bucket, Bytes field) const;

  bool operator==(const OpenScheme&) const = default;

  // A segment scheme sets only the first of these, and a crc32 scheme only the second.
  // They are the number of a key's last digits that make its field, and the N of crc32:N.
  size_t segment_digits = 0;
  uint64_t bucket_count = 0;
};

// Returns the name of a bucket's table, which is the bucket's name without its trailing digits.
Bytes table_of(Bytes bucket);
// Returns the same CRC-32 as zlib computes.
uint32_t crc32_of(Bytes id);

}  // namespace sardine::pack
