#pragma once

#include "client/batch.h"
#include "engine/args.h"
#include "engine/command.h"
#include "resp/writer.h"

namespace sardine::gateway {

// Where a reply lies in its round's buffer.
struct Slice {
  size_t start = 0;
  size_t size = 0;
};

struct KeyWork;

// A command on one key.
struct Operation {
  // The commands that are common enough to be run without the engine.
  enum class Shortcut : uint8_t { kNone, kGet, kGetIfString, kSet, kHget, kHmget, kHgetall, kHset, kHmset };

  Bytes key() const { return words[1]; }
  bool writes() const { return command->has(kWrite); }

  const Command* command;
  Words words;
  client::Slot slot = 0;
  // A request such as MSET is an operation for each key. This is set on all but the first.
  bool continues_request = false;
  Shortcut shortcut = Shortcut::kNone;
  bool is_for_hashes = false;
  bool resp3 = false;
  int64_t lifetime_ms = 0;  // For kSet.
  Slice reply;
  // Until then the reply is only what it would be if the pending write succeeded.
  bool is_answered = false;
  // While it is part of a step.
  KeyWork* work = nullptr;
  Operation* next_on_key = nullptr;
};

// All the replies of a round, in the order that they were worked out.
class Replies {
 public:
  template <class Write>
  Slice add(bool resp3, Write write) {
    const size_t start = writer_.mark();
    writer_.use_resp3(resp3);
    write(writer_);
    return {start, writer_.mark() - start};
  }
  Slice add_error(Bytes message) {
    return add(false, [&](resp::Writer& out) { out.error(message); });
  }
  // Moves them out of a session's own writer.
  Slice take_from(resp::Writer& other) {
    const Slice slice = add(false, [&](resp::Writer& out) { out.buffer().append(other.buffer().view()); });
    other.buffer().clear();
    return slice;
  }

  Bytes operator[](Slice slice) { return writer_.buffer().view().substr(slice.start, slice.size); }
  void clear() { writer_.mark() > kMaxKeptBytes ? writer_.buffer().release() : writer_.buffer().clear(); }

 private:
  static constexpr size_t kMaxKeptBytes = size_t{4} << 20;

  resp::Writer writer_;
};

}  // namespace sardine::gateway
