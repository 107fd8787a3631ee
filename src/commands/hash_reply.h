#pragma once

#include "commands/string_reply.h"
#include "resp/writer.h"
#include "types/hash/hash.h"

namespace sardine {

// Null if the field is absent. Returns whether it is there.
inline bool reply_field(resp::Writer& reply, const Hash& hash, Bytes name) {
  const bool is_there = hash.visit_value(name, [&](FieldValue value) { reply_text(reply, value); });
  if (!is_there) reply.null();
  return is_there;
}

}  // namespace sardine
