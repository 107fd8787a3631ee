// Members with scores, in order of score and then of text:
//
//   ScoreFrame | MemberRun | the packed scores
//
// No members take no bytes.
#pragma once

#include <vector>

#include "types/set/member_run.h"
#include "types/set/score_frame.h"

namespace sardine {

// A place in the order of a sorted set, between members. It may say only a score, or only a text.
struct OrderBound {
  std::optional<double> score;
  std::optional<Bytes> member;
  bool after = false;  // Whether it lies just after what it names, or just before.
};

// Where a member is in its run. It is good until the set changes.
struct ScoredPlace {
  size_t index;
  double score;
  Bytes stored;
};

// A view. What changes it appends the new run to `out`, and neither retains nor releases members.
class ScoredRun {
 public:
  using Visitor = FunctionRef<void(Bytes member, double score)>;

  ScoredRun() = default;
  explicit ScoredRun(Bytes bytes) : bytes_(bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    frame_ = ScoreFrame(reader);
    const Bytes rest = reader.remaining();
    const size_t members_bytes = rest.size() - reader.varint() * frame_.width();
    members_ = MemberRun(rest.substr(0, members_bytes));
    scores_ = rest.substr(members_bytes);
  }

  static void pack(MemberRun members, std::span<const double> scores, Buffer& out);

  Bytes bytes() const { return bytes_; }
  size_t size() const { return members_.size(); }
  const MemberRun& members() const { return members_; }
  double score(size_t index) const { return frame_.unpack(scores_.data() + index * frame_.width()); }

  std::optional<ScoredPlace> find(const HashedMember& member, MemberCoder coder) const;
  bool is_before(size_t index, const OrderBound& bound, MemberCoder coder) const;
  size_t count_before(const OrderBound& bound, MemberCoder coder) const;
  void for_each(size_t first, size_t count, bool backwards, MemberCoder coder, Visitor visit) const;

  void insert(size_t index, double score, uint8_t tag, Bytes stored, Buffer& out) const;
  void erase(size_t first, size_t count, Buffer& out) const;
  // Part of this run and all of the next, with the scores packed afresh.
  void repack(size_t first, size_t count, const ScoredRun& next, Buffer& out) const;

  // As MemberRun's.
  void copy(MemberCoder coder, Buffer& out) const;
  bool recode(MemberCoder coder, Bytes key, Buffer& out) const;

 private:
  Bytes packed_before(size_t end) const { return scores_.substr(0, end * frame_.width()); }
  Bytes packed_from(size_t first) const { return scores_.substr(first * frame_.width()); }
  void unpack(size_t first, size_t count, std::vector<double>& scores) const;

  Bytes bytes_;
  ScoreFrame frame_;
  MemberRun members_;
  Bytes scores_;
};

}  // namespace sardine
