// What deleting an entry does about the groups that still refer to it.
#pragma once

#include "commands/stream_words.h"

namespace sardine {

enum class References : uint8_t {
  kKeep,     // KEEPREF: it stays pending.
  kDelete,   // DELREF: it is pending no more.
  kRespect,  // ACKED: it is deleted only if every group has read and acknowledged it.
};

// Steps over one of those keywords, unless one has been taken already.
bool take_references(Args& args, std::optional<References>& references);

// Trims, and names the effect. Returns how many entries went.
size_t trim_stream(Call& c, Edit<Stream>& stream, const StreamTrim& trim, References references);

void xdelex(Call& c);
void xackdel(Call& c);

}  // namespace sardine
