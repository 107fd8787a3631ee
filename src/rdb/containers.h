// Reads one of Redis's small containers, which a dump holds as strings, exactly as they lay in memory. It gives the
// elements as text, and throws Error for anything out of place.
#pragma once

#include <array>

#include "base/numbers.h"
#include "rdb/format.h"

namespace sardine::rdb {

class Container {
 public:
  enum class Kind : uint8_t { kListpack, kZiplist, kZipmap, kIntset };

  // The bytes must outlive the Container.
  Container(Kind kind, Bytes bytes);

  // Returns whether another element follows. At the end, it also checks the count in the header.
  bool has_more();
  // Returns the next element. The view stays good through the next two calls.
  Bytes next();
  // Returns the next element as an integer. Throws Error if it is not one.
  int64_t next_integer();

 private:
  Bytes take(size_t count);
  uint8_t byte() { return byte_at(take(1), 0); }
  uint64_t unsigned_integer(size_t size) { return read_trimmed(take(size)); }
  // Reads a signed integer of `size` bytes, and returns it as text.
  Bytes signed_integer(size_t size);
  // Returns the number as text, which is held in `numbers_`.
  Bytes print(int64_t value);

  // The next_in_ functions read a whole entry. The _element functions read only its value, without the entry size that
  // is stored beside it.
  Bytes next_in_listpack();
  Bytes listpack_element();
  Bytes next_in_ziplist();
  Bytes ziplist_element();
  Bytes next_in_zipmap();

  Kind kind_;
  Bytes rest_;
  // These are the count of elements that the header gives, if it gives one, and the count read so far.
  std::optional<size_t> promised_count_;
  size_t count_ = 0;
  size_t integer_bytes_ = 0;   // The width of an intset's integers.
  size_t previous_bytes_ = 0;  // The size of a ziplist's previous entry.
  // These hold the text of the last few integers, so that the views from next() stay good.
  std::array<std::array<char, kMaxIntegerChars>, 3> numbers_;
};

}  // namespace sardine::rdb
