#pragma once

#include "gateway/workbench.h"

namespace sardine::gateway {

// The commands that look at all keys or at several together. Each runs alone, after the operations of its round.
class WideCommands {
 public:
  WideCommands(pack::Layout& layout, Workbench& workbench, Replies& replies)
      : layout_(layout), workbench_(workbench), replies_(replies) {}

  static bool has(Bytes name);
  Slice run(const Command& command, Words words, bool resp3);

 private:
  void run_on_keyspace(Bytes name, Args args, resp::Writer& out);
  void scan(Args& args, resp::Writer& out);
  void keep_of_type(std::vector<std::string>& keys, Bytes type);
  void for_each_page(FunctionRef<void(std::vector<std::string>& keys)> visit);
  void flush(Args& args);
  void random_key(resp::Writer& out);

  pack::Layout& layout_;
  Workbench& workbench_;
  Replies& replies_;
};

}  // namespace sardine::gateway
