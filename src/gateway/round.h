#pragma once

#include "gateway/batch_executor.h"
#include "gateway/wide_commands.h"

namespace sardine::gateway {

// Gathers requests from all clients, runs them in a few trips to the backend, and gives each client its replies in
// order.
class Round {
 public:
  Round(pack::Layout& layout, Workbench& workbench, bool keeps_order);

  // A session's requests must come one after another, and their words must last until finish(). Returns false if the
  // session's next requests must wait for the next round.
  bool add(Session& session, Words words);
  void refuse(Session& session, Bytes error);

  // Writes the replies to their sessions.
  void finish();

 private:
  enum class Handling : uint8_t { kUnsupported, kLocal, kInfo, kOneKey, kOneHash, kWide, kEachKey };
  enum class Merge : uint8_t { kNone, kArray, kSum, kOk };

  struct Request {
    Session* session;
    bool resp3 = false;
    Slice reply;
    Merge merge = Merge::kNone;
    size_t first_operation = 0;
    size_t operation_count = 0;
    const Command* wide_command = nullptr;
    Words words;
  };

  static Handling handling_of(Bytes group, const Command& command);
  Operation& add_operation(Request& request, const Command& command, Words words);
  void add_for_each_key(Request& request, const Command& command, Words words);
  bool has_steps_left(const Request& request);
  void write_reply(const Request& request);

  pack::Layout& layout_;
  Workbench& workbench_;
  bool keeps_order_;
  Replies replies_;
  BatchExecutor executor_;
  WideCommands wide_;
  std::vector<Handling> handlings_;  // By the command's id.
  std::vector<Request> requests_;
  std::vector<Operation> operations_;
  // For the operations that one request is split into.
  std::deque<std::array<Bytes, 3>> made_words_;
  // For the session whose requests are being added: how often its writes have changed slot, and the last such slot.
  size_t slot_changes_ = 0;
  client::Slot written_slot_ = 0;
};

}  // namespace sardine::gateway
