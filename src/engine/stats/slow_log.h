#pragma once

#include <deque>

#include "engine/args.h"
#include "engine/session.h"

namespace sardine {

// Keeps the latest slow commands, cut to a bounded size and without their secrets.
class SlowLog {
 public:
  struct Entry {
    uint64_t id;
    int64_t unix_seconds;
    int64_t duration_us;
    std::vector<std::string> words;
    std::string address;
    std::string client_name;
  };

  void add(const Session& client, const Command& command, Words request, int64_t unix_seconds, int64_t duration_us);
  void keep_newest(size_t count) {
    while (entries_.size() > count) entries_.pop_back();
  }
  // Returns the entries, newest first.
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  std::deque<Entry> entries_;
  uint64_t next_id_ = 0;
};

}  // namespace sardine
