#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <mutex>
#include <optional>

#include "base/bytes.h"
#include "base/clock.h"

namespace sardine::transfer {

// Collects the names of a source's keys that have changed, in bounded memory. Any thread may use it.
class Changes {
 public:
  static constexpr int kAnyDatabase = -1;

  struct List {
    std::map<int, absl::flat_hash_set<std::string>> keys;  // By database.
    bool has_libraries = false;
    // If this is true, anything may have changed, and only a full pass can tell what.
    bool needs_pass = false;
    std::optional<int64_t> since_us;  // The steady time of the first change.
  };

  void add(int database, Bytes key) {
    // An entry takes about this much besides its text.
    constexpr size_t kEntryBytes = 80;
    constexpr size_t kMaxBytes = size_t{16} << 20;
    const auto lock = begin_change();
    if (list_.keys[database].emplace(key).second) bytes_ += kEntryBytes + key.size();
    if (bytes_ <= kMaxBytes) return;
    list_.keys.clear();
    bytes_ = 0;
    list_.needs_pass = true;
  }
  void add_libraries() {
    const auto lock = begin_change();
    list_.has_libraries = true;
  }
  void add_everything() {
    const auto lock = begin_change();
    list_.needs_pass = true;
  }

  // Returns the changes since the last call.
  List take() {
    const std::lock_guard lock(mutex_);
    List taken;
    std::swap(taken, list_);
    bytes_ = 0;
    return taken;
  }

 private:
  std::unique_lock<std::mutex> begin_change() {
    std::unique_lock lock(mutex_);
    if (!list_.since_us) list_.since_us = SystemClock().steady_us();
    return lock;
  }

  std::mutex mutex_;
  List list_;
  size_t bytes_ = 0;
};

}  // namespace sardine::transfer
