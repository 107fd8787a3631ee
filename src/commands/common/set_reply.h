// These helpers write the members of sets and sorted sets as replies.
#pragma once

#include "resp/writer.h"
#include "types/set/set.h"

namespace sardine {

inline void reply_members(resp::Writer& reply, const Set& set) {
  reply.set(set.size());
  set.for_each([&](Bytes member) { reply.bulk(member); });
}

// Writes an array of a sorted set's members. The constructor writes the header, and each call writes one member.
class ScoredReply {
 public:
  // A reply has members only, members alternating with scores, or a nested pair for each member and its score.
  enum class Form : uint8_t { kMembers, kFlat, kPairs };
  // Returns the form that most commands use. Members with scores are pairs in RESP3, and flat in RESP2.
  static Form usual(const resp::Writer& reply, bool with_scores) {
    if (!with_scores) return Form::kMembers;
    return reply.resp3() ? Form::kPairs : Form::kFlat;
  }

  ScoredReply(resp::Writer& reply, size_t count, Form form) : reply_(reply), form_(form) {
    reply.array(form == Form::kFlat ? 2 * count : count);
  }
  ScoredReply(resp::Writer& reply, size_t count, bool with_scores)
      : ScoredReply(reply, count, usual(reply, with_scores)) {}

  void operator()(Bytes member, double score) const {
    if (form_ == Form::kPairs) reply_.array(2);
    reply_.bulk(member);
    if (form_ != Form::kMembers) reply_.real(score);
  }

 private:
  resp::Writer& reply_;
  Form form_;
};

}  // namespace sardine
