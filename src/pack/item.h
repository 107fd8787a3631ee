#pragma once

#include <string>

#include "base/buffer.h"

namespace sardine::pack {

// This is the deadline of an item that never expires.
inline constexpr int64_t kPermanent = -1;

// Holds the decoded value of a key, which is a string or a row (a hash), and its deadline.
struct Item {
  // A large row has too many fields or bytes to be packed. Its fields are not in the item, but stay in the backend, in
  // a hash of their own.
  enum class Kind : uint8_t { kAbsent, kString, kRow, kLargeRow };

  void clear() {
    kind = Kind::kAbsent;
    bytes.clear();
    deadline = kPermanent;
  }

  // Appends a field to a row, without checking whether the row already has that name.
  void add_field(Bytes name, Bytes value) {
    for (const Bytes part : {name, value}) {
      std::array<char, kMaxVarintBytes> size;
      bytes.append(size.data(), write_varint(size.data(), part.size()));
      bytes.append(part);
    }
  }

  // Calls `visit(name, value)` for each field of a row, in order. The views point into `bytes`.
  template <class Visitor>
  void for_each_field(Visitor visit) const {
    for (ByteReader fields(bytes); !fields.done();) {
      const Bytes name = fields.sized();
      visit(name, fields.sized());
    }
  }

  size_t field_count() const {
    size_t count = 0;
    for_each_field([&](Bytes, Bytes) { ++count; });
    return count;
  }

  bool operator==(const Item&) const = default;

  Kind kind = Kind::kAbsent;
  // This holds a string's text, or a row's names and values, each preceded by its size as a varint.
  std::string bytes;
  int64_t deadline = kPermanent;  // Unix time in milliseconds, or kPermanent.
};

}  // namespace sardine::pack
