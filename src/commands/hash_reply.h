#pragma once

#include "resp/writer.h"
#include "types/hash/hash.h"

namespace sardine {

// Null if the field is absent. Returns whether it is there.
inline bool reply_field(resp::Writer& reply, const Hash& hash, Bytes name) {
  Scratch text;
  const auto value = hash.get(name, text);
  value ? reply.bulk(*value) : reply.null();
  return value.has_value();
}

}  // namespace sardine
