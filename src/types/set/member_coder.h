// A MemberLeaf stores each member of a set or sorted set in one of two forms:
//
//   short:  coded text
//   long:   lead::kBlock, BlockId of the coded text, the text's hash
#pragma once

#include "store/storage.h"
#include "types/stored_text.h"

namespace sardine {

// Holds a view of a member to look for or add, with its hash. The hash is keyed with the storage's secret and depends
// on no model.
struct HashedMember {
  HashedMember(const Storage& storage, Bytes member);

  // Returns the member's tag, which is the low byte of its hash. A leaf compares tags before it decodes any member.
  uint8_t tag() const { return static_cast<uint8_t>(hash); }

  Bytes text;
  uint64_t hash;
};

// Converts between a member's text and its stored form, and manages the memory that a stored member owns.
class MemberCoder {
 public:
  explicit MemberCoder(Storage& storage) : storage_(storage) {}

  // Returns the member's text, which may lie in `stored`, the store or `scratch`.
  Bytes text(Bytes stored, Buffer& scratch) const { return storage_.codec.decode(storage_.payload(stored), scratch); }
  // Calls `visitor` with the member, which is decoded only if the visitor asks for its text.
  void visit(Bytes stored, Buffer& scratch, StoredTextVisitor visitor) const {
    const auto decode = [&] { return text(stored, scratch); };
    visitor(StoredText(decode, &storage_, stored));
  }
  uint64_t hash(Bytes stored) const;
  bool matches(Bytes stored, const HashedMember& member) const;
  // Returns whether two stored members have the same text. That takes no decoding if they are_alike().
  bool are_equal(Bytes one, Bytes other) const {
    return are_alike(one, other) ? one == other : have_same_text(one, other);
  }
  static bool are_alike(Bytes one, Bytes other) {
    return !Storage::is_in_block(one) && Codec::are_coded_alike(one, other);
  }
  // Returns the memory that the member takes outside its leaf.
  size_t footprint(Bytes stored) const { return storage_.payload_footprint(stored); }

  // Writes the member's stored form to `out`, which must be empty. `key` is the collection's key.
  void encode(const HashedMember& member, Bytes key, Buffer& out) const;
  // Writes a deep copy of a stored member to `out`, which must be empty.
  void copy(Bytes stored, Buffer& out) const;
  // Recodes a member with Codec::recode_value(). If it returns true, the new form is in `out`, which must have been
  // empty, and `stored` has been released.
  bool recode(Bytes stored, Bytes key, Buffer& out) const;

  // Frees what a stored member owns.
  void release(Bytes stored) const;

 private:
  bool have_same_text(Bytes one, Bytes other) const;
  // If `coded` is too long for the short form, moves it to a block and leaves the long form in `coded`.
  void move_out_if_long(uint64_t hash, Buffer& coded) const;

  Storage& storage_;
};

}  // namespace sardine
