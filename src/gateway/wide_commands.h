#pragma once

#include "gateway/scratch_engine.h"

namespace sardine::gateway {

// Runs the commands that look at all keys or at several together. Each command runs alone, after the one-key operations
// of its round (see round.h).
class WideCommands {
 public:
  WideCommands(pack::Layout& layout, ScratchEngine& scratch_engine, Replies& replies)
      : layout_(layout), scratch_engine_(scratch_engine), replies_(replies) {}

  // Runs a command whose handling is kSeveralKeys or kKeyspace, and returns its reply. A std::runtime_error becomes an
  // error reply.
  ReplyRange run(const CommandPlan& plan, Words words, bool resp3);

 private:
  void run_on_keyspace(KeyspaceAction action, Args args, resp::Writer& out);
  void list_keys(Args& args, resp::Writer& out);
  size_t count_keys();
  void scan(Args& args, resp::Writer& out);
  // Reads the keys, and removes from the list those that are absent or are not of this type.
  void keep_of_type(std::vector<std::string>& keys, Bytes type);
  // Scans the whole keyspace, and calls `visit` with each batch of keys.
  void for_each_page(FunctionRef<void(std::vector<std::string>& keys)> visit);
  void flush(Args& args);
  void random_key(resp::Writer& out);

  pack::Layout& layout_;
  ScratchEngine& scratch_engine_;
  Replies& replies_;
};

}  // namespace sardine::gateway
