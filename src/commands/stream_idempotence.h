// What lets a producer repeat an XADD without adding its message twice.
#pragma once

#include "commands/stream_words.h"

namespace sardine {

// XADD's "IDMP producer name" or "IDMPAUTO producer".
class IdempotenceOption {
 public:
  // Returns false if the next word is neither.
  bool take(Args& args);
  explicit operator bool() const { return !producer_.empty(); }

  // Call before the rest. IDMPAUTO names the message by these.
  void set_fields(Words fields);
  // Returns the entry that the message was added as before, if the stream remembers one, and counts the duplicate.
  std::optional<StreamId> find_earlier(Call& c, Edit<Stream>& stream) const;
  // Names the effect of the XADD too.
  void remember(Call& c, Edit<Stream>& stream, StreamId id, Words fields) const;

 private:
  Bytes producer_;
  std::string name_;
};

void xcfgset(Call& c);
void xidmprecord(Call& c);

}  // namespace sardine
