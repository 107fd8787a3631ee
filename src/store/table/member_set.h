// A member set says which members of a run are present:
//
//   the first member, the last, their count less one, and the shortest of
//     a list of the members that are absent between them, which is empty in a full run
//     a list of the members that are present between them
//     the bytes of a bitmap of the whole run, from the first member's to the last's
#pragma once

#include <algorithm>
#include <array>

#include "base/buffer.h"
#include "base/lanes.h"
#include "keys/run_place.h"

namespace sardine {

// Holds a set of members as a plain bitmap.
class MemberBits {
 public:
  void flip(unsigned member) { words_[member / 64] ^= uint64_t{1} << member % 64; }
  bool has(unsigned member) const { return (words_[member / 64] >> member % 64 & 1) != 0; }

  // Calls `visit(member)` for each, in rising order.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (unsigned word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) visit(64 * word + std::countr_zero(bits));
    }
  }

  // Appends the members as a MemberSet. There must be `count` of them, and at least one.
  void append_to(Buffer& out, size_t count) const;

 private:
  friend class MemberSet;

  // Flips each member from `first` to `last`.
  void flip_range(unsigned first, unsigned last);

  std::array<uint64_t, RunPlace::kMaxMembers / 64> words_{};
};

// Reads a member set. A member's rank is its position among those that are present.
class MemberSet {
 public:
  MemberSet() = default;
  // The bytes must be in the arena, since a search reads past their end.
  explicit MemberSet(const char* bytes)
      : MemberSet(load<uint8_t>(bytes), load<uint8_t>(bytes + 1), 1U + load<uint8_t>(bytes + 2)) {
    body_ = bytes + kHeaderBytes;
  }

  size_t count() const { return count_; }
  unsigned first() const { return first_; }
  // Returns the end of the set's bytes.
  const char* end() const { return body_ + body_size_; }

  // Holds the rank that a member has, or would have if it were added.
  struct Place {
    size_t rank;
    bool found;
  };
  Place find(unsigned member) const {
    if (member < first_ || member > last_) return {member < first_ ? 0U : count_, false};
    if (is_full()) return {member - first_, true};
    if (form_ == Form::kBitmap) {
      const size_t bit = member - (first_ & ~7U);
      return {lanes::count_bits(body_, bit), (load<uint8_t>(body_ + bit / 8) >> bit % 8 & 1) != 0};
    }
    const size_t listed_before = lanes::count_below({body_, body_size_}, static_cast<uint8_t>(member));
    const bool is_listed = listed_before < body_size_ && load<uint8_t>(body_ + listed_before) == member;
    if (form_ == Form::kAbsentList) return {member - first_ - listed_before, !is_listed};
    return {listed_before + (member > first_ ? 1 : 0), is_listed || member == first_ || member == last_};
  }

  MemberBits bits() const;
  // Holds each member that is present, by its rank.
  using List = std::array<uint8_t, RunPlace::kMaxMembers>;
  List list() const;

  // Appends this set with one member added, or removed if it `is_present`. The set must not become empty.
  void append_flipped(unsigned member, bool is_present, Buffer& out) const;

 private:
  friend class MemberBits;

  static constexpr size_t kHeaderBytes = 3;
  enum class Form : uint8_t { kAbsentList, kPresentList, kBitmap };

  // Works out the form and the size of such a set.
  MemberSet(unsigned first, unsigned last, size_t count)
      : first_(static_cast<uint8_t>(first)), last_(static_cast<uint8_t>(last)), count_(static_cast<uint16_t>(count)) {
    const size_t absent = last - first + 1 - count;
    const size_t present = count - std::min<size_t>(count, 2);
    const size_t bitmap = last / 8 - first / 8 + 1;
    body_size_ = static_cast<uint8_t>(std::min({absent, present, bitmap}));
    if (body_size_ != absent) form_ = body_size_ == bitmap ? Form::kBitmap : Form::kPresentList;
  }

  // Returns whether every member between the first and the last is present.
  bool is_full() const { return body_size_ == 0 && form_ == Form::kAbsentList; }
  void append_header(Buffer& out) const;

  const char* body_ = nullptr;
  uint8_t first_ = 0;
  uint8_t last_ = 0;
  uint16_t count_ = 0;
  uint8_t body_size_ = 0;
  Form form_ = Form::kAbsentList;
};

}  // namespace sardine
