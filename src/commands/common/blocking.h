// These helpers are shared by the blocking commands of lists and sorted sets.
#pragma once

#include "engine/call.h"

namespace sardine {

// Parses a timeout in seconds, which may have a fraction, and rounds it up to milliseconds. A result of 0 means no
// timeout. Throws CommandError if it is not a number, is negative or is too large.
int64_t to_timeout_ms(const Call& c, Bytes seconds);

// Holds the arguments "numkeys key... (END | END) [COUNT count]" of LMPOP, ZMPOP and their blocking forms.
struct MultiPop {
  // Consumes all the remaining arguments, and throws CommandError if they are invalid. `front` and `back` are the
  // keywords for the two ends, such as "left" and "right".
  static MultiPop parse(Args& args, Bytes front, Bytes back);

  Words keys;
  bool from_front = false;
  size_t count = 1;
};

// Finds the first of the keys that exists, starts a reply array of `reply_size` elements with its name, and calls
// `take_from` to write the other elements. Returns false, without replying, if none of the keys exists.
template <class Collection>
bool pop_from_first(Call& c, Words keys, size_t reply_size, FunctionRef<void(Edit<Collection>&)> take_from) {
  for (const Bytes key : keys) {
    auto collection = c.db.edit<Collection>(key);
    if (!collection) continue;
    c.reply.array(reply_size);
    c.reply.bulk(key);
    take_from(collection);
    return true;
  }
  return false;
}

}  // namespace sardine
