// Estimates what Redis and Valkey allocate for a key, from the sizes of their structures and jemalloc's size classes.
#pragma once

#include "analyze/sample.h"

namespace sardine::analyze {

// Names the form in which the server holds a collection. With kUnknown, the model takes the form that Redis's default
// limits lead to.
enum class Encoding : uint8_t { kUnknown, kIntset, kListpack, kTable };

// Models the memory use of one version of Redis or Valkey.
class RedisModel {
 public:
  // Holds the sums over a value's elements from which its size in each encoding follows.
  struct Shape {
    Type type = Type::kString;
    // These are the number of elements, and the total size of their names and values.
    size_t count = 0;
    size_t text_bytes = 0;
    size_t longest = 0;  // The size of the longest name or value.
    // This is how many of a set's members, or of a string's pieces, are integers.
    size_t integers = 0;
    size_t integer_bytes = 2;  // The width of each member in an intset.
    // These are what the elements would take in a listpack, and in a hash table.
    size_t listpack_bytes = 0;
    size_t table_bytes = 0;
  };

  static constexpr size_t kEmptyListpackBytes = 7;

  // Takes the versions as INFO or a dump gives them. Either version may be empty.
  RedisModel(Bytes redis_version, Bytes valkey_version);

  // Returns the size class to which jemalloc rounds up a request for this many bytes.
  static size_t allocated(size_t bytes);
  // Returns the bytes that the text takes in a listpack, with the entry's overhead.
  static size_t listpack_entry_bytes(Bytes text);
  // Returns the shape of a string of this size that is not an integer.
  static Shape string_of(size_t bytes) { return {.count = 1, .text_bytes = bytes}; }
  // Returns the shape of a hash whose listpack entries take this many bytes.
  static Shape listpack_of(size_t bytes) { return {.type = Type::kHash, .listpack_bytes = bytes}; }

  // Adds an element to the sums of a shape, whose type must already be set.
  void add(Shape& shape, const Element& element) const;
  // Returns all the bytes that the server allocates for a key: its name, its value and its table entries.
  size_t key_bytes(size_t name_bytes, bool has_deadline, const Shape& shape, Encoding encoding) const;

 private:
  size_t value_bytes(const Shape& shape, Encoding encoding) const;

  // From Redis 8.2 and Valkey 8.1, a name shares an allocation with its value, and tables need few entry nodes.
  bool embeds_names_;
  // This is the average that a hash table spends on each entry.
  size_t table_entry_bytes_;
};

}  // namespace sardine::analyze
