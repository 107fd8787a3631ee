// Members in columns, so that one is found by its tag without decoding the others:
//
//   varint count | a tag for each: the low byte of its hash | a size byte for each | the members (see MemberCoder)
//
// No members take no bytes.
#pragma once

#include <initializer_list>
#include <optional>

#include "base/function_ref.h"
#include "types/set/member_coder.h"

namespace sardine {

// A view of a run, or of part of one. What changes it appends the new run to `out`.
class MemberRun {
 public:
  MemberRun() = default;
  explicit MemberRun(Bytes bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    tags_ = reader.take(reader.varint());
    sizes_ = reader.take(size());
    members_ = reader.rest();
  }

  static void join(std::initializer_list<MemberRun> parts, Buffer& out);

  size_t size() const { return tags_.size(); }
  uint8_t tag(size_t index) const { return byte_at(tags_, index); }
  Bytes stored(size_t index) const { return {members_.data() + offset_of(index), byte_at(sizes_, index)}; }
  MemberRun before(size_t end) const;
  MemberRun from(size_t first) const;
  MemberRun slice(size_t first, size_t count) const { return from(first).before(count); }

  struct Found {
    size_t index;
    Bytes stored;
  };
  std::optional<Found> find(const HashedMember& member, MemberCoder coder) const;

  // Calls `visit(index, stored)` for each.
  template <class Visitor>
  void for_each(Visitor visit, bool backwards = false) const {
    for (size_t step = 0, passed = 0; step < size(); ++step) {
      const size_t index = backwards ? size() - 1 - step : step;
      const size_t bytes = byte_at(sizes_, index);
      visit(index, Bytes(backwards ? members_.end() - passed - bytes : members_.begin() + passed, bytes));
      passed += bytes;
    }
  }
  // The visitor returns whether to go on, and so does this.
  bool for_each_text(MemberCoder coder, FunctionRef<bool(Bytes)> visit) const;

  // These move stored members about, and neither retain nor release them.
  void insert(size_t index, uint8_t tag, Bytes stored, Buffer& out) const;
  void erase(size_t first, size_t count, Buffer& out) const { join({before(first), from(first + count)}, out); }

  // As MemberCoder's, for every member.
  void copy(MemberCoder coder, Buffer& out) const;
  bool recode(MemberCoder coder, Bytes key, Buffer& out) const;
  void release(MemberCoder coder) const;
  size_t footprint(MemberCoder coder) const;

 private:
  friend class MemberRunBuilder;

  MemberRun(Bytes tags, Bytes sizes, Bytes members) : tags_(tags), sizes_(sizes), members_(members) {}

  size_t offset_of(size_t index) const;

  Bytes tags_;
  Bytes sizes_;
  Bytes members_;
};

class MemberRunBuilder {
 public:
  void add(uint8_t tag, Bytes stored) {
    tags_.append_byte(tag);
    sizes_.append_byte(static_cast<uint8_t>(stored.size()));
    members_.append(stored);
  }

  void add_all(MemberRun more) {
    tags_.append(more.tags_);
    sizes_.append(more.sizes_);
    members_.append(more.members_);
  }

  MemberRun run() const { return {tags_.view(), sizes_.view(), members_.view()}; }

 private:
  Scratch tags_;
  Scratch sizes_;
  Scratch members_;
};

}  // namespace sardine
