// What HRANDFIELD, SRANDMEMBER and ZRANDMEMBER share.
#pragma once

#include <set>
#include <string>

#include "engine/call.h"

namespace sardine {

// A count, and whether the keyword that asks for each element's value or score follows it.
struct PickOptions {
  PickOptions(Args& args, Bytes keyword = {}) : count(to_integer_in(args.next(), -INT64_MAX, INT64_MAX)) {
    with_values = !keyword.empty() && args.take(keyword);
    args.expect_end();
    if (with_values && (count > INT64_MAX / 2 || count < -INT64_MAX / 2))
      throw CommandError("ERR value is out of range");
  }

  // How many elements a collection of this size gives.
  size_t picks(size_t size) const {
    return count < 0 && size > 0 ? static_cast<size_t>(-count) : std::min(static_cast<size_t>(count), size);
  }

  int64_t count;  // Negative allows repeats.
  bool with_values = false;
};

// Calls `emit` as the collection's for_each() and visit_random() call a visitor, the element's text first.
template <class Collection, class Emit>
void pick_random(Call& c, const Collection& collection, const PickOptions& options, Emit emit) {
  Random& random = c.engine.random();
  size_t unseen = collection.size();
  size_t wanted = options.picks(unseen);
  if (options.count < 0) {
    c.reply.expect_bulks(wanted);
    for (; wanted > 0; --wanted) collection.visit_random(random, emit);
  } else if (wanted * 16 >= unseen) {
    collection.for_each([&](const auto&... element) {
      if (random.below(unseen--) >= wanted) return;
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
