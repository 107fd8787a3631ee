// A payload is a value in the serialized form that DUMP returns and RESTORE takes.
#pragma once

#include "engine/call.h"
#include "rdb/output.h"

namespace sardine {

// Serializes values as payloads. A payload is as large as its value's text, so the buffer may spill to disk, as a reply
// does. A returned view is good until the next write(), or until this object is destroyed.
class PayloadOutput {
 public:
  explicit PayloadOutput(Call& c)
      : c_(c), space_(c.keyspace.memory.buffer_budget()), out_(c.settings().rdbcompression) {
    out_.buffer().live_in(space_);
  }

  // Returns the payload in the oldest RDB version that can hold the value.
  Bytes write(Bytes key, Bytes cell);
  // Returns the payload in the given RDB version.
  Bytes write(Bytes key, Bytes cell, int version);

 private:
  Call& c_;
  SpillingSpace space_;
  rdb::Output out_;
};

// Records, as the command's effect, commands that recreate all that the key now holds, or DEL if it is absent. Any
// replica understands them, unless the data itself needs a newer format. `common_payload` is the value's payload in
// rdb::kCommonVersion, if the caller already has it.
void record_whole_value(Call& c, Bytes key, Bytes common_payload = {});

}  // namespace sardine
