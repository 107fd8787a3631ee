// A member leaf keeps tags, sizes and members in separate arrays, so that a member can be found by its tag without
// decoding the others:
//
//   varint count | a tag for each: the low byte of its hash | a size byte for each | the members (see MemberCoder)
//
// An empty leaf takes no bytes.
#pragma once

#include <initializer_list>
#include <optional>

#include "base/function_ref.h"
#include "types/set/member_coder.h"

namespace sardine {

// Reads a member leaf, or part of one, whose bytes it does not own. An edit appends the new leaf to `out`.
class MemberLeaf {
 public:
  MemberLeaf() = default;
  explicit MemberLeaf(Bytes bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    tags_ = reader.take(reader.varint());
    sizes_ = reader.take(size());
    members_ = reader.rest();
  }

  // Appends to `out` one leaf with the members of all the parts, in order.
  static void join(std::initializer_list<MemberLeaf> parts, Buffer& out);

  size_t size() const { return tags_.size(); }
  uint8_t tag(size_t index) const { return byte_at(tags_, index); }
  // Returns the member at `index` in its stored form, which MemberCoder reads.
  Bytes stored(size_t index) const { return {members_.data() + offset_of(index), byte_at(sizes_, index)}; }
  // These three return views of consecutive members of this leaf.
  MemberLeaf before(size_t end) const;
  MemberLeaf from(size_t first) const;
  MemberLeaf slice(size_t first, size_t count) const { return from(first).before(count); }

  struct Found {
    size_t index;
    Bytes stored;
  };
  std::optional<Found> find(const HashedMember& member, MemberCoder coder) const;

  // Sets the flag in `found` of each of the candidates that this leaf has too.
  void find_all(MemberLeaf candidates, MemberCoder coder, std::span<uint8_t> found) const;

  // Calls `visit(index, stored)` for each member.
  template <class Visitor>
  void for_each(Visitor visit, bool backwards = false) const {
    for (size_t step = 0, passed = 0; step < size(); ++step) {
      const size_t index = backwards ? size() - 1 - step : step;
      const size_t bytes = byte_at(sizes_, index);
      visit(index, Bytes(backwards ? members_.end() - passed - bytes : members_.begin() + passed, bytes));
      passed += bytes;
    }
  }
  // Visits the text of each member. Stops and returns false as soon as `visit` returns false.
  bool for_each_text(MemberCoder coder, FunctionRef<bool(Bytes)> visit) const;

  // insert() and erase() only move the bytes of stored members. They neither retain nor release any member.
  void insert(size_t index, uint8_t tag, Bytes stored, Buffer& out) const;
  void erase(size_t first, size_t count, Buffer& out) const { join({before(first), from(first + count)}, out); }

  // These four apply the MemberCoder function of the same name to every member. recode() returns whether any member
  // changed, and appends a leaf only if so.
  void copy(MemberCoder coder, Buffer& out) const;
  bool recode(MemberCoder coder, Bytes key, Buffer& out) const;
  void release(MemberCoder coder) const;
  size_t footprint(MemberCoder coder) const;

 private:
  friend class MemberLeafBuilder;

  MemberLeaf(Bytes tags, Bytes sizes, Bytes members) : tags_(tags), sizes_(sizes), members_(members) {}

  // Returns the offset in `members_` of the member at `index`.
  size_t offset_of(size_t index) const;

  Bytes tags_;
  Bytes sizes_;
  Bytes members_;
};

// Collects stored members for a new leaf. It copies their bytes, and neither retains nor releases them.
class MemberLeafBuilder {
 public:
  void add(uint8_t tag, Bytes stored) {
    tags_.append_byte(tag);
    sizes_.append_byte(static_cast<uint8_t>(stored.size()));
    members_.append(stored);
  }

  void add_all(MemberLeaf more) {
    tags_.append(more.tags_);
    sizes_.append(more.sizes_);
    members_.append(more.members_);
  }

  // Returns a view of the members so far. It is good until the builder changes or is destroyed.
  MemberLeaf leaf() const { return {tags_.view(), sizes_.view(), members_.view()}; }

 private:
  Scratch tags_;
  Scratch sizes_;
  Scratch members_;
};

}  // namespace sardine
