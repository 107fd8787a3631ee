// In format 2, a long string is stored in pieces, so that a command on a part of it moves only that part. Its record is
// that of a large row, with the string's size in 8 bytes after the random ones. The pieces are the fields of a hash:
//
//   "size"               the string's size, in decimal
//   a piece's number     the piece's Form in one byte, and then its payload
//
// Bytes that no piece holds are zeros. Every write of a piece also writes the record anew.
#pragma once

#include <map>

#include "pack/item.h"
#include "resp/reply.h"

namespace sardine::pack {

// A string of more than this many bytes is a long text.
inline constexpr size_t kLongTextBytes = size_t{128} * 1024;

// Holds some of a long text's pieces, and reads and changes the bytes in them.
class LongText {
 public:
  // A piece that does not compress still fits an allocation of 64 KB.
  static constexpr size_t kPieceBytes = size_t{64} * 1024 - 64;
  static constexpr Bytes kSizeField = "size";

  // The item must be a long text.
  explicit LongText(const Item& item) : size_(load<uint64_t>(item.bytes.data())) {}

  // Returns the fields that store a whole string, as a row.
  static Item pieces_of(Bytes text);
  // Makes `item` the string whose fields HGETALL has returned. Throws Error if they are damaged.
  static void assemble(resp::Reply fields, Item& item);

  size_t size() const { return size_; }
  // Notes that these bytes will be read or written.
  void want(size_t offset, size_t count);
  // Returns the fields of the wanted pieces. take() must then be given the reply to an HMGET of those.
  std::vector<std::string> wanted_fields() const;
  void take(resp::Reply pieces);

  // The bytes must have been wanted. A read stops at the end of the text, and a write may extend it.
  std::string read(size_t offset, size_t count) const;
  void write(size_t offset, Bytes bytes);

  // Returns the names and values of the fields that writes have changed, and puts the new size in the item.
  std::vector<std::string> changed_fields(Item& item) const;

 private:
  struct Piece {
    std::string bytes;
    bool is_changed = false;
  };

  size_t size_;
  std::map<size_t, Piece> pieces_;
};

}  // namespace sardine::pack
