// These helpers write stored strings as replies. A long string is copied only once, from its chunks into the reply.
#pragma once

#include "resp/writer.h"
#include "types/stored_text.h"
#include "types/string/string.h"

namespace sardine {

// Replies with `count` bytes from `offset` on. The range must lie within the string.
inline void reply_substring(resp::Writer& reply, const String& value, size_t offset, size_t count) {
  reply.long_bulk(count, [&](size_t from, std::span<char> part) { value.copy_to(offset + from, part); });
}

// Replies with the whole string, or with null if the value is absent.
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

// Replies with a text from a collection, such as a list's element or a field's value.
inline void reply_text(resp::Writer& reply, const StoredText& text) {
  if (text.is_stored_separately()) {
    reply_string(reply, text.as_string());
  } else {
    reply.bulk(text());
  }
}

}  // namespace sardine
