#include "types/set/scored_leaf.h"

namespace sardine {
namespace {

template <class WriteMembers>
void pack_leaf(std::span<const double> scores, Buffer& out, WriteMembers write_members) {
  const ScoreFrame frame(scores);
  frame.write(out);
  write_members();
  for (const double score : scores) frame.pack(score, out);
}

}  // namespace

void ScoredLeaf::pack(MemberLeaf members, std::span<const double> scores, Buffer& out) {
  pack_leaf(scores, out, [&] { MemberLeaf::join({members}, out); });
}

std::optional<ScoredPlace> ScoredLeaf::find(const HashedMember& member, MemberCoder coder) const {
  const auto found = members_.find(member, coder);
  if (!found) return std::nullopt;
  return ScoredPlace{found->index, score(found->index), found->stored};
}

bool ScoredLeaf::is_before(size_t index, const OrderBound& bound, MemberCoder coder) const {
  if (bound.score) {
    if (const double own = score(index); own != *bound.score) return own < *bound.score;
  }
  if (!bound.member) return bound.after;
  Scratch scratch;
  const int order = coder.text(members_.stored(index), scratch).compare(*bound.member);
  return order == 0 ? bound.after : order < 0;
}

size_t ScoredLeaf::count_before(const OrderBound& bound, MemberCoder coder) const {
  size_t first = 0;
  for (size_t span = size(); span > 0; span /= 2) {
    first += static_cast<size_t>(is_before(first + span / 2, bound, coder)) * (span - span / 2);
  }
  return first;
}

void ScoredLeaf::for_each(size_t first, size_t count, bool backwards, MemberCoder coder, Visitor visit) const {
  Scratch scratch;
  members_.slice(first, count)
      .for_each([&](size_t index, Bytes stored) { visit(coder.text(stored, scratch), score(first + index)); },
                backwards);
}

void ScoredLeaf::unpack(size_t first, size_t count, std::vector<double>& scores) const {
  scores.reserve(scores.size() + count + 1);
  for (size_t index = first; index < first + count; ++index) scores.push_back(score(index));
}

void ScoredLeaf::insert(size_t index, double score, uint8_t tag, Bytes stored, Buffer& out) const {
  if (size() == 0 || !frame_.holds(score)) {
    std::vector<double> scores;
    unpack(0, size(), scores);
    scores.insert(scores.begin() + static_cast<ptrdiff_t>(index), score);
    pack_leaf(scores, out, [&] { members_.insert(index, tag, stored, out); });
    return;
  }
  frame_.write(out);
  members_.insert(index, tag, stored, out);
  out.append(packed_before(index));
  frame_.pack(score, out);
  out.append(packed_from(index));
}

void ScoredLeaf::erase(size_t first, size_t count, Buffer& out) const {
  if (count == size()) return;
  frame_.write(out);
  members_.erase(first, count, out);
  out.append(packed_before(first));
  out.append(packed_from(first + count));
}

void ScoredLeaf::repack(size_t first, size_t count, const ScoredLeaf& next, Buffer& out) const {
  std::vector<double> scores;
  unpack(first, count, scores);
  next.unpack(0, next.size(), scores);
  pack_leaf(scores, out, [&] { MemberLeaf::join({members_.slice(first, count), next.members_}, out); });
}

void ScoredLeaf::copy(MemberCoder coder, Buffer& out) const {
  frame_.write(out);
  members_.copy(coder, out);
  out.append(scores_);
}

bool ScoredLeaf::recode(MemberCoder coder, Bytes key, Buffer& out) const {
  frame_.write(out);
  const bool changed = members_.recode(coder, key, out);
  out.append(scores_);
  return changed;
}

}  // namespace sardine
