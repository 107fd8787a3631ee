#pragma once

#include "resp/writer.h"
#include "types/set/set.h"

namespace sardine {

inline void reply_members(resp::Writer& reply, const Set& set) {
  reply.set(set.size());
  set.for_each([&](Bytes member) { reply.bulk(member); });
}

// Starts an array of a sorted set's members, and writes each when called.
class ScoredReply {
 public:
  // Members with scores are pairs in RESP3, and flat in RESP2.
  enum class Form : uint8_t { kMembers, kFlat, kPairs };
  static Form usual(const resp::Writer& reply, bool with_scores) {
    return !with_scores ? Form::kMembers : reply.resp3() ? Form::kPairs : Form::kFlat;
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
