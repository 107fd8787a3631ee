#pragma once

#include <span>

#include "base/function_ref.h"
#include "types/value.h"

namespace sardine {

// A string: one coded payload, or a LongString.
class String : public Value {
 public:
  using Value::Value;
  static bool accepts(Type type) { return type == Type::kString; }

  size_t size() const;
  // Whether it lies in chunks, so that read() has to copy it.
  bool is_long() const { return is_object(); }

  // This is quicker than size(), since text of 64 KB or more is in chunks or raw. `size` must be at least that.
  bool is_longer_than(size_t size) const { return (is_object() ? this->size() : payload().size() - 1) > size; }
  // Whether it is long, and most of it is zeros that are not stored.
  bool is_mostly_sparse() const;

  // The result may lie in `scratch`, this handle or the store. It is good until any of them changes.
  Bytes read(Buffer& scratch) const {
    if (is_object()) return read(0, size(), scratch);
    return *this ? codec().decode(payload(), scratch) : Bytes();
  }
  // The same for a string that is part of a collection, without a handle. The result may lie in `cell`.
  static Bytes read_cell(Storage& storage, Bytes cell, Buffer& scratch) {
    if (holds_object(cell)) return String(storage, cell, {}).read(scratch);
    return storage.codec.decode(storage.payload(cell), scratch);
  }
  // Stops short at the string's end. On a long string it touches only the part asked for.
  Bytes read(size_t offset, size_t count, Buffer& scratch) const;
  // Fills `out` from `offset`. The range must lie within the string.
  void copy_to(size_t offset, std::span<char> out) const;

  // Visits the range in order, as pieces with their offsets. What lies between pieces is all zero bytes.
  using PieceVisitor = FunctionRef<bool(size_t offset, Bytes piece)>;  // Returns whether to go on.
  void for_each_piece(size_t offset, size_t count, PieceVisitor visit) const;

  // The value, if it is an integer as Redis spells them. It must be present.
  std::optional<int64_t> as_integer() const;

  // `text` and `bytes` must not be views of this value.
  void assign(Bytes text);
  void assign(int64_t value);
  // Overwrites from `offset`, first padding with zero bytes if the string is shorter. Its cost does not grow with the
  // string's size.
  void write(size_t offset, Bytes bytes);
  // Carries on from assign(), for text that arrives in parts. The size so far must be two or more whole chunks.
  void append_chunks(Bytes text);
  // Adds zero bytes, if the string is shorter.
  void pad_to(size_t size);
  // Keeps a long string uncompressed from now on, so its memory may grow to its size. The text and the cell stay the
  // same.
  void expect_small_edits();

  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  void set_coded(Bytes coded);
};

}  // namespace sardine
