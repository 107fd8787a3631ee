#pragma once

#include <absl/base/attributes.h>

#include <span>

#include "base/function_ref.h"
#include "types/value.h"

namespace sardine {

// This is a handle on a string, which is stored as one coded payload or as a LongString.
class String : public Value {
 public:
  using Value::Value;
  static bool accepts(Type type) { return type == Type::kString; }

  size_t size() const;
  // Returns a size that is at least size(), without decoding anything. It is exact for a long string.
  size_t size_bound() const;
  // Returns whether the string is stored in chunks, in which case read() has to copy it.
  bool is_long() const { return is_object(); }

  // Returns whether the string has more than `size` bytes. `size` must be at least 64 KB. This is quicker than size(),
  // since text of that length is always raw or in chunks.
  bool is_longer_than(size_t size) const { return (is_object() ? this->size() : payload().size() - 1) > size; }
  // Returns whether the string is long and most of its chunks are absent or sparse.
  bool is_mostly_sparse() const;

  // Returns the whole text. It may lie in `scratch`, this handle or the store, and is good until any of them changes.
  Bytes read(Buffer& scratch) const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    if (is_object()) return read(0, size(), scratch);
    return *this ? codec().decode(payload(), scratch, repeatable_key()) : Bytes();
  }
  // Returns the whole text of a string inside a collection, without a handle. The result may lie in `scratch`, `cell`
  // or the store. `name` is that of the field, if the string may repeat it.
  static Bytes read_cell(Storage& storage, Bytes cell, Buffer& scratch, Bytes name = {}) {
    if (!holds_object(cell)) return storage.codec.decode(storage.payload(cell), scratch, name);
    // A long string is always copied into `scratch`, so its text outlives the handle.
    String(storage, cell, {}).read(scratch);
    return scratch.view();
  }
  // Returns up to `count` bytes from `offset`, or fewer if the string ends first. On a long string it touches only the
  // chunks that are needed.
  Bytes read(size_t offset, size_t count, Buffer& scratch) const ABSL_ATTRIBUTE_LIFETIME_BOUND;
  // Fills `out` from `offset`. The range must lie within the string.
  void copy_to(size_t offset, std::span<char> out) const;

  // A PieceVisitor returns whether to go on.
  using PieceVisitor = FunctionRef<bool(size_t offset, Bytes piece)>;
  // Visits the range in order, as pieces with their offsets. Any bytes that no piece covers are zeros.
  void for_each_piece(size_t offset, size_t count, PieceVisitor visit) const;

  // Returns the value if the text is an integer in the form that Redis accepts. The string must be present.
  std::optional<int64_t> as_integer() const;

  // Replaces the text. `text` must not be a view of this value.
  void assign(Bytes text);
  void assign(int64_t value);
  // Replaces the text, and leaves it to be compressed later, a piece at a time.
  void assign_raw(Bytes text);
  // Returns how many pieces the string is stored in.
  size_t piece_count() const;
  // Returns a piece's text if it is raw and may be compressed, and otherwise nothing.
  Bytes raw_piece(size_t index) const;
  Owner owner_of_pieces() const { return is_object() ? Owner{key_} : owner(); }
  // Takes ownership of the coded form of a raw piece, and stores it in its place.
  void replace_piece(size_t index, Bytes coded);

  // Adds the bytes to the end, and returns the new size.
  size_t append(Bytes bytes);
  // Overwrites from `offset`, first padding with zero bytes if the string is shorter. The cost does not grow with the
  // string's size. `bytes` must not be a view of this value.
  void write(size_t offset, Bytes bytes);
  // Appends more text after assign(), for text that arrives in parts. The string so far must consist of two or more
  // whole chunks.
  void append_chunks(Bytes text);
  // Appends zero bytes until the string has at least this size.
  void pad_to(size_t size);
  // Keeps a long string uncompressed from now on, so it may come to take as much memory as its size. The text and the
  // cell stay the same.
  void expect_small_edits();

  void discard();
  Cell duplicate() const;
  bool recode();
  // any.h describes these two.
  void leave_key(Bytes old_key);
  void outline(Buffer& out) const;
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  // Does what write() does for a string that is not long, and whose text is `text`.
  void write_short(Bytes text, size_t offset, Bytes bytes);
  // Frees the old value, and takes ownership of text that is already coded. Empty bytes leave the string absent.
  void set_coded(Bytes coded);
};

}  // namespace sardine
