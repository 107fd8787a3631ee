#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/buffer.h"

namespace sardine::pack {

// This is the deadline of an item that never expires.
inline constexpr int64_t kPermanent = -1;

inline bool has_passed(int64_t deadline, int64_t now_ms) { return deadline != kPermanent && deadline < now_ms; }

// Holds the decoded value of a key, which is a string or a row (a hash), and its deadline.
struct Item {
  // A large row has too many fields or bytes to be packed. Its fields are not in the item, but stay in the backend, in
  // a hash of their own. A long text is a string that has been left there in the same way (see long_text.h).
  enum class Kind : uint8_t { kAbsent, kString, kRow, kLargeRow, kLongText };

  bool is_string() const { return kind == Kind::kString || kind == Kind::kLongText; }
  bool is_in_backend() const { return kind == Kind::kLargeRow || kind == Kind::kLongText; }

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
  // This holds a string's text, or a row's names and values, each preceded by its size as a varint. For a long text it
  // holds the size, in 8 bytes.
  std::string bytes;
  int64_t deadline = kPermanent;  // Unix time in milliseconds, or kPermanent.
};

// Returns whether two items are equal apart from the order of their fields, which the backend does not keep.
inline bool has_same_value(const Item& one, const Item& other) {
  if (one == other) return true;
  if (one.kind != Item::Kind::kRow || other.kind != Item::Kind::kRow || one.deadline != other.deadline) return false;
  const auto sorted_fields = [](const Item& row) {
    std::vector<std::pair<Bytes, Bytes>> fields;
    row.for_each_field([&](Bytes name, Bytes value) { fields.emplace_back(name, value); });
    std::ranges::sort(fields);
    return fields;
  };
  return one.bytes.size() == other.bytes.size() && sorted_fields(one) == sorted_fields(other);
}

}  // namespace sardine::pack
