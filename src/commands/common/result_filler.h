// These fill a new set or sorted set with members that are known to differ. Packing many members at once is several
// times quicker than fitting in each, so they gather some first. Call finish() after the last.
#pragma once

#include "commands/common/detached.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {

class SetFiller {
 public:
  explicit SetFiller(Set& result) : result_(result) {}

  void add(Bytes member);
  void finish();

 private:
  Set& result_;
  std::vector<int64_t> integers_;
};

// It gathers members only if memory is ample, since the result's Allowance learns of them late.
class SortedSetFiller {
 public:
  SortedSetFiller(Call& c, Detached<SortedSet>& result);

  void add(Bytes member, double score);
  void finish();

 private:
  SortedSet& result_;
  // This is how much more may be gathered. Once it is 0, members go straight into the result.
  size_t room_bytes_;
  Scratch members_;  // This has each member's score, and then its sized text.
};

}  // namespace sardine
