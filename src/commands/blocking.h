// What the blocking commands of several types share.
#pragma once

#include "engine/call.h"

namespace sardine {

// Reads seconds, which may have a fraction, and rounds them up. 0 means for ever.
int64_t to_timeout_ms(const Call& c, Bytes seconds);

// "numkeys key... (END | END) [COUNT count]", as LMPOP and ZMPOP take it.
struct MultiPop {
  // Uses up the arguments. The two keywords name the ends.
  static MultiPop parse(Args& args, Bytes front, Bytes back);

  Words keys;
  bool from_front = false;
  size_t count = 1;
};

// Starts an array of `reply_size` with the first key that exists, and lets `take_from` finish it. Returns whether there
// was such a key.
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
