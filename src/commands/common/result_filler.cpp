#include "commands/common/result_filler.h"

#include <algorithm>

namespace sardine {
namespace {

constexpr size_t kMaxGatheredIntegers = 2048;
constexpr size_t kMaxGatheredBytes = size_t{4} << 20;

}  // namespace

void SetFiller::add(Bytes member) {
  if (const std::optional<int64_t> integer = parse_integer(member)) {
    integers_.push_back(*integer);
    if (integers_.size() == kMaxGatheredIntegers) finish();
  } else {
    result_.add(member);
  }
}

void SetFiller::finish() {
  result_.add_integers(integers_);
  integers_.clear();
}

SortedSetFiller::SortedSetFiller(Call& c, Detached<SortedSet>& result)
    : result_(*result), room_bytes_(c.keyspace.memory.has_room(4 * kMaxGatheredBytes) ? kMaxGatheredBytes : 0) {}

void SortedSetFiller::add(Bytes member, double score) {
  const size_t bytes = member.size() + sizeof score + sizeof(ScoredMember);
  if (bytes > room_bytes_) {
    if (room_bytes_ > 0) finish();
    return result_.assign(member, score);
  }
  room_bytes_ = std::max<size_t>(room_bytes_ - bytes, 1);
  members_.append_fixed(score);
  members_.append_sized(member);
}

void SortedSetFiller::finish() {
  std::vector<ScoredMember> sorted;
  for (ByteReader reader(members_.view()); !reader.done();) sorted.push_back({reader.fixed<double>(), reader.sized()});
  std::ranges::sort(sorted, std::less());
  if (!sorted.empty()) result_.assign_sorted(sorted);
  members_.clear();
  room_bytes_ = 0;
}

}  // namespace sardine
