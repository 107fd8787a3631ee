// These functions delete a stream's entries while taking its consumer groups into account.
#pragma once

#include "commands/stream/stream_words.h"

namespace sardine {

// Says what happens when an entry that is to be deleted is still referred to by a consumer group.
enum class References : uint8_t {
  kKeep,     // KEEPREF: the deleted entry stays pending.
  kDelete,   // DELREF: the entry is also removed from every group's pending entries.
  kRespect,  // ACKED: the entry is deleted only if every group has read and acknowledged it.
};

// Consumes KEEPREF, DELREF or ACKED into `references`, unless that already has a value. Returns whether it did.
bool take_references(Args& args, std::optional<References>& references);

// Trims the stream, and returns how many entries were removed. If any were, it reports the change and records the
// effect.
size_t trim_stream(Call& c, Edit<Stream>& stream, const StreamTrim& trim, References references);

// The command table for these handlers is in stream.cpp.
void xdelex(Call& c);
void xackdel(Call& c);

}  // namespace sardine
