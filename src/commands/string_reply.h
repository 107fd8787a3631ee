// Replies made of stored strings. A long one is copied once, from its chunks into the reply.
#pragma once

#include "resp/writer.h"
#include "types/stored_text.h"
#include "types/string.h"

namespace sardine {

// The range must lie within the string.
inline void reply_substring(resp::Writer& reply, const String& value, size_t offset, size_t count) {
  reply.long_bulk(count, [&](size_t from, std::span<char> part) { value.copy_to(offset + from, part); });
}

// Null if the value is absent.
inline void reply_string(resp::Writer& reply, const String& value) {
  if (!value) {
    reply.null();
  } else if (value.is_long()) {
    reply_substring(reply, value, 0, value.size());
  } else {
    Scratch text;
    reply.bulk(value.read(text));
  }
}

inline void reply_text(resp::Writer& reply, const StoredText& text) {
  if (text.lies_apart()) {
    reply_string(reply, text.as_string());
  } else {
    reply.bulk(text());
  }
}

}  // namespace sardine
