#pragma once

#include <map>
#include <set>
#include <string>

#include "base/bytes.h"
#include "base/function_ref.h"

namespace sardine {

// Records who is watching which keys of one database. A watcher is identified by its flag, which is set to true when
// one of its keys changes.
class Watches {
 public:
  // Starts watching the key, and returns false if this flag was already watching it. The flag must stay where it is
  // until it is removed.
  bool add(Bytes key, bool& changed) { return by_key_[std::string(key)].insert(&changed).second; }

  // Stops watching the key, which this flag must be watching.
  void remove(Bytes key, bool& changed) {
    const auto watched = by_key_.find(key);
    watched->second.erase(&changed);
    if (watched->second.empty()) by_key_.erase(watched);
  }

  // Sets the flags of all who watch the key.
  void touch(Bytes key) {
    if (by_key_.empty()) return;
    if (const auto watched = by_key_.find(key); watched != by_key_.end()) raise(watched->second);
  }

  // Sets the flags of all who watch a key for which `affected` returns true.
  void touch_if(FunctionRef<bool(Bytes key)> affected) {
    for (const auto& [key, watchers] : by_key_) {
      if (affected(key)) raise(watchers);
    }
  }

  // Returns how many keys are watched.
  size_t size() const { return by_key_.size(); }

 private:
  static void raise(const std::set<bool*>& watchers) {
    for (bool* changed : watchers) *changed = true;
  }

  std::map<std::string, std::set<bool*>, std::less<>> by_key_;
};

}  // namespace sardine
