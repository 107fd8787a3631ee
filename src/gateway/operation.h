#pragma once

#include "client/batch.h"
#include "client/errors.h"
#include "engine/args.h"
#include "engine/command.h"
#include "gateway/command_plan.h"
#include "resp/writer.h"

namespace sardine::gateway {

// Says where a reply lies in its client's Replies.
struct ReplyRange {
  size_t start = 0;
  size_t size = 0;
};

// Holds the replies to one client's current requests, in the order that they were worked out.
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
  ReplyRange add_raw(Bytes reply) {
    return add(false, [&](resp::Writer& out) { out.buffer().append(reply); });
  }
  ReplyRange add_error(Bytes message) {
    return add(false, [&](resp::Writer& out) { out.error(message); });
  }

  // Returns a reply's bytes. The view is good until a reply is added or clear() is called.
  Bytes operator[](ReplyRange range) { return writer_.buffer().view().substr(range.start, range.size); }
  // Drops all the replies, and frees the buffer if they were large.
  void clear() {
    if (writer_.mark() > kMaxKeptBytes) {
      writer_.buffer().release();
    } else {
      writer_.buffer().clear();
    }
  }

 private:
  static constexpr size_t kMaxKeptBytes = size_t{256} * 1024;

  resp::Writer writer_;
};

// Says why a lane has handed an operation back to its client, so that the lane's other clients need not wait for it.
enum class Diversion : uint8_t {
  kNone,
  kMustWait,  // It has met a lock or a moving slot.
  kNeedsJob,  // It has met a plain key, a long text, or too many conflicts.
};

struct KeyWork;

// Holds one command on one packed key, or one command for the backend, and its reply once that is known.
struct Operation {
  Bytes key() const { return words[1]; }
  Bytes reply_bytes() const { return (*replies)[reply]; }
  // Sets the reply to what `write` writes. The operation is not answered by that.
  template <class Write>
  void set_reply(Write write) {
    reply = replies->add(resp3, write);
    has_failed = false;
  }
  // Answers the operation with an error that is not its command's own, but the backend's or the gateway's.
  void fail(Bytes error) {
    reply = replies->add_error(error);
    is_answered = has_failed = true;
  }
  bool has_met_outage() const { return is_answered && has_failed && client::is_outage(reply_bytes().substr(1)); }

  const CommandPlan* plan;
  Words words;
  Replies* replies;
  // For a packed key this is from Layout::slot_of(), and otherwise it is the backend's slot.
  Slot slot = 0;
  bool is_plain = false;
  // This is true if the command may write, or is part of a transaction.
  bool writes = false;
  // A request such as MSET or EXEC becomes several operations. This is true for all of them but the first.
  bool continues_request = false;
  // This is true if the request has several operations, which must all take effect at one moment.
  bool is_atomic = false;
  // This is kNone if the command has no shortcut, or if these arguments do not suit it.
  Shortcut shortcut = Shortcut::kNone;
  // This is true for a hash command, such as HGET.
  bool is_for_hashes = false;
  bool resp3 = false;
  // While this is false, `reply` must not be sent. It may be unset, or may assume that a pending write will succeed.
  bool is_answered = false;
  bool has_failed = false;
  Diversion diversion = Diversion::kNone;
  int64_t lifetime_ms = 0;  // The TTL that Shortcut::kSet gives the key, or 0 for none.
  ReplyRange reply;
  // These point to what a BatchExecutor's step does with the key, and to the next operation in the key's list. They are
  // valid only while the operation is part of that step.
  KeyWork* work = nullptr;
  Operation* next_on_key = nullptr;
};

// Returns the operations of the first request among these.
inline std::span<Operation> first_request(std::span<Operation> operations) {
  size_t size = 1;
  while (size < operations.size() && operations[size].continues_request) ++size;
  return operations.first(size);
}

}  // namespace sardine::gateway
