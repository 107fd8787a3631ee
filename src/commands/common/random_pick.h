// These helpers are shared by HRANDFIELD, SRANDMEMBER and ZRANDMEMBER.
#pragma once

#include <set>
#include <string>

#include "engine/call.h"

namespace sardine {

// Holds the count argument, and whether it is followed by the keyword that asks for each element's value or score.
struct PickOptions {
  // Consumes all the remaining arguments, and throws CommandError if they are invalid.
  PickOptions(Args& args, Bytes keyword = {}) : count(args.next_integer_in(-INT64_MAX, INT64_MAX)) {
    with_values = !keyword.empty() && args.take(keyword);
    args.expect_end();
    if (with_values && (count > INT64_MAX / 2 || count < -INT64_MAX / 2)) {
      throw CommandError("ERR value is out of range");
    }
  }

  // Returns how many elements will be picked from a collection of this size.
  size_t picks(size_t size) const {
    return count < 0 && size > 0 ? static_cast<size_t>(-count) : std::min(static_cast<size_t>(count), size);
  }

  int64_t count;  // If it is negative, an element may be picked more than once.
  bool with_values = false;
};

// Calls `emit` for each element that is picked. It gets the same arguments as a callback of the collection's for_each()
// or visit_random(), of which the first is the element's text.
template <class Collection, class Emit>
void pick_random(Call& c, const Collection& collection, const PickOptions& options, Emit emit) {
  // One pass over the collection is used if it visits at most this many elements for each one that is picked.
  constexpr size_t kMaxScannedPerPick = 16;
  Random& random = c.keyspace.random;
  size_t unseen = collection.size();
  size_t wanted = options.picks(unseen);
  if (options.count < 0) {
    c.reply.expect_bulks(wanted);
    for (; wanted > 0; --wanted) collection.visit_random(random, emit);
  } else if (wanted * kMaxScannedPerPick >= unseen) {
    collection.for_each([&](const auto&... element) {
      const bool is_picked = random.below(unseen) < wanted;
      --unseen;
      if (!is_picked) return;
      --wanted;
      emit(element...);
    });
  } else {
    for (std::set<std::string> picked; picked.size() < wanted;) {
      collection.visit_random(random, [&](Bytes text, const auto&... rest) {
        if (picked.emplace(text).second) emit(text, rest...);
      });
    }
  }
}

}  // namespace sardine
