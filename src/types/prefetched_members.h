#pragma once

#include <algorithm>

#include "base/words.h"

namespace sardine {

// A collection's prefetch() takes at most this many members. Their waits for memory then overlap.
inline constexpr size_t kPrefetchedMembers = 16;

// Calls `visit` with each member, having had the set or sorted set prefetch it. `visit` may change the collection.
template <class Collection, class Visitor>
void for_each_prefetched_member(const Collection& collection, Words members, Visitor visit) {
  while (!members.empty()) {
    const Words some = members.first(std::min(members.size(), kPrefetchedMembers));
    if (some.size() > 1) collection.prefetch(some);
    for (const Bytes member : some) visit(member);
    members = members.subspan(some.size());
  }
}

}  // namespace sardine
