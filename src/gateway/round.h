#pragma once

#include "gateway/batch_executor.h"
#include "gateway/wide_commands.h"

namespace sardine::gateway {

// Gathers requests from all clients, runs them in a few trips to the backend, and gives each client its replies in
// order.
class Round {
 public:
  Round(pack::Layout& layout, ScratchEngine& scratch_engine, bool keeps_order);

  // Adds a request to the round. A session's requests must come one after another, and their words must last until
  // finish(). Returns false if the session's next requests must wait for the next round.
  bool add(Session& session, Words words);
  // Adds an error as the session's next reply, in place of a request.
  void refuse(Session& session, Bytes error);

  // Runs the requests, writes the replies to their sessions, and leaves the round empty for reuse.
  void finish();

 private:
  // Holds one request until its reply is written. The reply is in `reply` unless the request has operations.
  struct Request {
    Session* session;
    bool resp3 = false;
    ReplyRange reply;
    Merge merge = Merge::kNone;
    // These two give the request's range in `operations_`.
    size_t first_operation = 0;
    size_t operation_count = 0;
    // These two are set only for a request that WideCommands runs.
    const CommandPlan* wide_plan = nullptr;
    Words words;
  };

  // Appends an operation on the key `words[1]` to the request's operations, and returns it.
  Operation& add_operation(Request& request, const CommandPlan& plan, Words words);
  // Splits a request such as MGET or MSET into an operation for each key.
  void add_for_each_key(Request& request, const CommandPlan& plan, Words words);
  // Counts the request's change of slot, if it makes one, and returns whether its session may add more to this round.
  // Changes are limited because each costs a trip to the backend, for which all clients wait.
  bool has_steps_left(const Request& request);
  // Writes the request's reply to its session, merging the replies of its operations if need be.
  void write_reply(const Request& request);

  pack::Layout& layout_;
  ScratchEngine& scratch_engine_;
  bool keeps_order_;
  Replies replies_;
  BatchExecutor executor_;
  WideCommands wide_;
  CommandPlans plans_;
  std::vector<Request> requests_;
  std::vector<Operation> operations_;
  // This holds the words of the operations that a request such as MSET is split into.
  std::deque<std::array<Bytes, 3>> made_words_;
  // These two are about the session whose requests are being added. They say how often its writes have gone from one
  // slot to another, and which slot was written last.
  size_t slot_changes_ = 0;
  Slot written_slot_ = 0;
};

}  // namespace sardine::gateway
