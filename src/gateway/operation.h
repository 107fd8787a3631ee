#pragma once

#include "client/batch.h"
#include "engine/args.h"
#include "engine/command.h"
#include "gateway/command_plan.h"
#include "resp/writer.h"

namespace sardine::gateway {

// Says where a reply lies in its round's buffer. A round is the requests from all clients that are run together.
struct ReplyRange {
  size_t start = 0;
  size_t size = 0;
};

struct KeyWork;

// Holds one command on one key, and its reply once that is known.
struct Operation {
  Bytes key() const { return words[1]; }
  bool writes() const { return plan->command->has(kWrite); }

  const CommandPlan* plan;
  Words words;
  Slot slot = 0;
  // A request such as MSET becomes an operation for each key. This is true for all of them but the first.
  bool continues_request = false;
  // This is kNone if the command has no shortcut, or if these arguments do not suit it.
  Shortcut shortcut = Shortcut::kNone;
  // This is true for a hash command, such as HGET.
  bool is_for_hashes = false;
  bool resp3 = false;
  int64_t lifetime_ms = 0;  // The TTL that Shortcut::kSet gives the key, or 0 for none.
  ReplyRange reply;
  // While this is false, `reply` must not be sent. It may be unset, or may assume that a pending write will succeed.
  bool is_answered = false;
  // These point to what a BatchExecutor's step does with the key, and to the next operation in the key's list. They are
  // valid only while the operation is part of that step.
  KeyWork* work = nullptr;
  Operation* next_on_key = nullptr;
};

// Holds all the replies of a round, in the order that they were worked out.
class Replies {
 public:
  // Calls `write` with a writer for the given protocol, and returns where the reply that it wrote lies.
  template <class Write>
  ReplyRange add(bool resp3, Write write) {
    const size_t start = writer_.mark();
    writer_.use_resp3(resp3);
    write(writer_);
    return {start, writer_.mark() - start};
  }
  ReplyRange add_error(Bytes message) {
    return add(false, [&](resp::Writer& out) { out.error(message); });
  }
  // Moves the replies out of a session's own writer, which is left empty, and returns where they now lie.
  ReplyRange take_from(resp::Writer& other) {
    const ReplyRange slice = add(false, [&](resp::Writer& out) { out.buffer().append(other.buffer().view()); });
    other.buffer().clear();
    return slice;
  }

  // Returns a reply's bytes. The view is good until a reply is added or clear() is called.
  Bytes operator[](ReplyRange slice) { return writer_.buffer().view().substr(slice.start, slice.size); }
  // Drops all the replies, and frees the buffer if they were large.
  void clear() {
    if (writer_.mark() > kMaxKeptBytes) {
      writer_.buffer().release();
    } else {
      writer_.buffer().clear();
    }
  }

 private:
  static constexpr size_t kMaxKeptBytes = size_t{4} << 20;

  resp::Writer writer_;
};

}  // namespace sardine::gateway
