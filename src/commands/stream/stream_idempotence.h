// Idempotence lets a producer repeat an XADD without adding its message twice.
#pragma once

#include "commands/stream/stream_words.h"

namespace sardine {

// Parses and applies XADD's option "IDMP producer name" or "IDMPAUTO producer".
class IdempotenceOption {
 public:
  // Consumes the option if it is next, and returns whether it was. Throws CommandError if the option is repeated or has
  // an empty operand.
  bool take(Args& args);
  // Returns whether the option was given.
  explicit operator bool() const { return !producer_.empty(); }

  // With IDMPAUTO, derives the message's name from its fields. It must be called before find_earlier() and remember().
  void set_fields(Words fields);
  // Returns the entry id under which the message was added before, if the stream remembers one, and counts the
  // duplicate.
  std::optional<StreamId> find_earlier(Call& c, Edit<Stream>& stream) const;
  // Makes the stream remember that the message was added as `id`, and records the XADD's effect.
  void remember(Call& c, Edit<Stream>& stream, StreamId id, Words fields) const;

 private:
  Bytes producer_;
  std::string name_;  // This identifies the message among those of its producer.
};

// The command table for these handlers is in stream.cpp.
void xcfgset(Call& c);
void xidmprecord(Call& c);

}  // namespace sardine
