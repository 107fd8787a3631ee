#pragma once

#include "gateway/watches.h"

namespace sardine::gateway {

// Has the backend run a task. The names among its keys that match the patterns are pinned meanwhile, and on a single
// server their packed values become plain keys for that time (see pack/tree/plain_keys.h).
class PlainJob {
 public:
  PlainJob(const Job& job, const Task& task, Watches& watches);
  PlainJob(const PlainJob&) = delete;
  PlainJob& operator=(const PlainJob&) = delete;
  // Unpins the names, and packs the strings and hashes that they have been left with.
  ~PlainJob();

  // Runs the task and writes its reply. On a Cluster it returns false instead if any of the keys is packed. Throws
  // std::runtime_error if the task is refused or the backend fails.
  bool run(resp::Writer& out);

 private:
  // Says what became of the packed values of the pinned names.
  enum class Preparation : uint8_t { kReady, kWatchedKeyChanged, kStillPacked };

  // Holds a watch token that was taken away in case the task changes its key, and a link that shows whether it has.
  struct TakenToken {
    Bytes name;
    std::unique_ptr<WatchLink> link;
    std::string token;
  };

  Preparation prepare(bool resp3);
  // Takes away the tokens of the packed keys that the task may write.
  void take_tokens();
  // Puts back those whose keys have not been written.
  void return_tokens();
  void send(resp::Writer& out);

  const Job& job_;
  const Task& task_;
  Watches& watches_;
  std::vector<Bytes> keys_;
  std::vector<Bytes> names_;  // These are the keys that match, and the watched packed keys.
  std::vector<TakenToken> taken_tokens_;
  bool is_pinned_ = false;
  bool may_have_written_ = false;
  std::vector<decltype(Backend::long_pins)::iterator> long_pins_;
};

}  // namespace sardine::gateway
