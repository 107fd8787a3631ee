// This helper is shared by the commands in hash.cpp and hash_expiry.cpp.
#pragma once

#include "commands/common/string_reply.h"
#include "resp/writer.h"
#include "types/hash/hash.h"

namespace sardine {

// Replies with the field's value, or with null if the field is absent. Returns whether the field exists.
inline bool reply_field(resp::Writer& reply, const Hash& hash, Bytes name) {
  const bool is_there = hash.visit_value(name, [&](FieldValue value) { reply_text(reply, value); });
  if (!is_there) reply.null();
  return is_there;
}

}  // namespace sardine
