// One member of a set or sorted set, as a MemberRun stores it:
//
//   short:  coded text
//   long:   lead::kBlock, BlockId of the coded text, the text's hash
#pragma once

#include "store/storage.h"
#include "types/stored_text.h"

namespace sardine {

// Text to look for or to add. The hash is keyed, and depends on nothing learned.
struct HashedMember {
  HashedMember(const Storage& storage, Bytes member);

  uint8_t tag() const { return static_cast<uint8_t>(hash); }

  Bytes text;
  uint64_t hash;
};

class MemberCoder {
 public:
  explicit MemberCoder(Storage& storage) : storage_(storage) {}

  // The result lies in the store or in `scratch`.
  Bytes text(Bytes stored, Buffer& scratch) const { return storage_.codec.decode(storage_.payload(stored), scratch); }
  void visit(Bytes stored, Buffer& scratch, StoredTextVisitor visitor) const {
    const auto decode = [&] { return text(stored, scratch); };
    visitor(StoredText(decode, &storage_, stored));
  }
  uint64_t hash(Bytes stored) const;
  bool matches(Bytes stored, const HashedMember& member) const;
  size_t footprint(Bytes stored) const { return storage_.payload_footprint(stored); }

  // These put a stored member in the empty `out`. `key` is the collection's.
  void encode(const HashedMember& member, Bytes key, Buffer& out) const;
  void copy(Bytes stored, Buffer& out) const;
  // As Codec::recode_value(). If it returns true, `stored` has been released.
  bool recode(Bytes stored, Bytes key, Buffer& out) const;

  void release(Bytes stored) const;

 private:
  void move_out_if_long(uint64_t hash, Buffer& coded) const;

  Storage& storage_;
};

}  // namespace sardine
