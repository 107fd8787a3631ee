// A scored leaf holds members with their scores, ordered by score and then by text:
//
//   ScoreFrame | MemberLeaf | the packed scores
//
// An empty leaf takes no bytes.
#pragma once

#include <vector>

#include "types/set/member_leaf.h"
#include "types/set/score_frame.h"

namespace sardine {

// Marks a place between members in the order of a sorted set. It may give only a score, or only a member's text.
struct OrderBound {
  std::optional<double> score;
  std::optional<Bytes> member;
  bool after = false;  // True for just after the score and member, false for just before them.
};

// Says where a member is in its leaf. It is good until the set changes.
struct ScoredPlace {
  size_t index;
  double score;
  // This is the member in its stored form, which MemberCoder reads.
  Bytes stored;
};

// Reads a scored leaf, whose bytes it does not own. An edit appends the new leaf to `out`. Only copy() and recode()
// retain or release members. The other edits just move their bytes.
class ScoredLeaf {
 public:
  using Visitor = FunctionRef<void(Bytes member, double score)>;
  using PartVisitor = FunctionRef<void(const ScoredLeaf& leaf, size_t first, size_t count)>;

  ScoredLeaf() = default;
  explicit ScoredLeaf(Bytes bytes) : bytes_(bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    frame_ = ScoreFrame(reader);
    const Bytes rest = reader.remaining();
    const size_t members_bytes = rest.size() - reader.varint() * frame_.width();
    members_ = MemberLeaf(rest.substr(0, members_bytes));
    scores_ = rest.substr(members_bytes);
  }

  // Appends a leaf of these members, with one score for each. There must be at least one, and they must be in order.
  static void pack(MemberLeaf members, std::span<const double> scores, Buffer& out);

  Bytes bytes() const { return bytes_; }
  size_t size() const { return members_.size(); }
  const MemberLeaf& members() const { return members_; }
  double score(size_t index) const { return frame_.unpack(scores_.data() + index * frame_.width()); }

  std::optional<ScoredPlace> find(const HashedMember& member, MemberCoder coder) const;
  // Returns whether the member at `index` comes before the bound.
  bool is_before(size_t index, const OrderBound& bound, MemberCoder coder) const;
  size_t count_before(const OrderBound& bound, MemberCoder coder) const;
  // Visits `count` members from index `first` on. Going backwards starts with the last of those.
  void for_each(size_t first, size_t count, bool backwards, MemberCoder coder, Visitor visit) const;

  // Inserts a member at `index`. `tag` is the low byte of its hash, and `stored` is its form from MemberCoder.
  void insert(size_t index, double score, uint8_t tag, Bytes stored, Buffer& out) const;
  void erase(size_t first, size_t count, Buffer& out) const;
  // Appends a leaf of `count` members from `first` on, followed by all those of `next`, with a new score frame.
  void repack(size_t first, size_t count, const ScoredLeaf& next, Buffer& out) const;

  // Appends a leaf that holds deep copies of the members.
  void copy(MemberCoder coder, Buffer& out) const;
  // Recodes the members, and returns whether any changed. `out` holds a valid leaf only in that case.
  bool recode(MemberCoder coder, Bytes key, Buffer& out) const;

 private:
  // These two return the packed scores of the members before `end`, and of those from `first` on.
  Bytes packed_before(size_t end) const { return scores_.substr(0, end * frame_.width()); }
  Bytes packed_from(size_t first) const { return scores_.substr(first * frame_.width()); }
  // Appends to `scores` the scores of `count` members from index `first` on.
  void unpack(size_t first, size_t count, std::vector<double>& scores) const;

  Bytes bytes_;
  ScoreFrame frame_;
  MemberLeaf members_;
  Bytes scores_;
};

}  // namespace sardine
