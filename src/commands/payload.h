// A value as DUMP gives it.
#pragma once

#include "engine/call.h"
#include "rdb/output.h"

namespace sardine {

// A payload is as large as its value's text, so it spills as a reply does. Each result is good until the next.
class PayloadOutput {
 public:
  explicit PayloadOutput(Call& c)
      : c_(c), space_(c.engine.memory().clients()), out_(c.engine.settings().rdbcompression) {
    out_.buffer().live_in(space_);
  }

  // In the oldest format that can hold the value.
  Bytes write(Bytes cell);
  Bytes write(Bytes cell, int version);

 private:
  Call& c_;
  SpillingSpace space_;
  rdb::Output out_;
};

// Names as the command's effect all that a key now holds, in commands that any replica knows if its data allows.
// `common_payload` is the value in the common version, if the caller has that at hand.
void name_whole_value(Call& c, Bytes key, Bytes common_payload = {});

}  // namespace sardine
