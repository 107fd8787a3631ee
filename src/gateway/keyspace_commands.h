#pragma once

#include "commands/common/scan.h"
#include "gateway/job.h"

namespace sardine::gateway {

// Runs the commands that look at all keys. Where other keys pass through, a scan goes through the plain keys first,
// since keys move from there to the packed ones. Its cursor then says in its lowest bit which it has reached.
class KeyspaceCommands {
 public:
  explicit KeyspaceCommands(const Job& job) : job_(job) {}

  // Runs a command whose handling is kKeyspace. Throws std::runtime_error if it is malformed or the backend fails.
  void run(const CommandPlan& plan, Words words, resp::Writer& out);

 private:
  // Says which keys a scan is for.
  struct Filter {
    Bytes pattern = "*";
    std::optional<Bytes> type;
  };

  void scan(Args& args, resp::Writer& out);
  void list_keys(Bytes pattern, resp::Writer& out);
  size_t count_keys();
  void random_key(resp::Writer& out);
  void flush(Words words, bool covers_all_databases);

  // These three look at about `count` keys, put those that are wanted in `keys`, and return the next cursor. Only
  // next_plain_page() keeps what `keys` held.
  uint64_t next_page(uint64_t cursor, size_t count, const Filter& filter, std::vector<std::string>& keys);
  uint64_t next_packed_page(uint64_t cursor, size_t count, const Filter& filter, std::vector<std::string>& keys);
  uint64_t next_plain_page(uint64_t cursor, size_t count, const Filter& filter, std::vector<std::string>& keys);
  // Scans the whole keyspace, and calls `visit` with each page of keys.
  void for_each_page(const Filter& filter, FunctionRef<void(std::vector<std::string>& keys)> visit);

  const Job& job_;
};

}  // namespace sardine::gateway
