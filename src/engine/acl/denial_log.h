#pragma once

#include <deque>

#include "engine/acl/selector.h"

namespace sardine::acl {

// Keeps the latest denials for ACL LOG. Repeats of a denial are counted in one entry.
class DenialLog {
 public:
  struct Entry {
    Denial::Reason reason;
    Bytes context;       // "toplevel", "multi" or "lua".
    std::string object;  // This names the command, key or channel that was denied.
    std::string username;
    std::string client_info;
    int64_t updated_ms = 0;
    int64_t created_ms = 0;
    uint64_t id = 0;
    uint64_t count = 1;
  };

  // Adds an entry, or merges it with a recent one for the same denial, and drops the oldest beyond `max_entries`. The
  // caller fills in the fields up to `updated_ms`, and this sets the rest.
  void add(Entry entry, size_t max_entries);
  void clear() { entries_.clear(); }
  // Returns the entries, newest first.
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  std::deque<Entry> entries_;
  uint64_t next_id_ = 0;
};

}  // namespace sardine::acl
