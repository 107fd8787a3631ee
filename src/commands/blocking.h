// Arguments that the blocking commands of several types share.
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

}  // namespace sardine
