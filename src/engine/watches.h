#pragma once

#include <map>
#include <set>
#include <string>

#include "base/bytes.h"
#include "base/function_ref.h"

namespace sardine {

// Who is watching which keys of one database. A watcher is the flag that is raised when one of its keys changes.
class Watches {
 public:
  // Returns false if it was already watching the key.
  bool add(Bytes key, bool& changed) { return by_key_[std::string(key)].insert(&changed).second; }

  void remove(Bytes key, bool& changed) {
    const auto watched = by_key_.find(key);
    watched->second.erase(&changed);
    if (watched->second.empty()) by_key_.erase(watched);
  }

  void touch(Bytes key) {
    if (by_key_.empty()) return;
    if (const auto watched = by_key_.find(key); watched != by_key_.end()) raise(watched->second);
  }

  void touch_if(FunctionRef<bool(Bytes key)> affected) {
    for (const auto& [key, watchers] : by_key_) {
      if (affected(key)) raise(watchers);
    }
  }

  size_t size() const { return by_key_.size(); }

 private:
  static void raise(const std::set<bool*>& watchers) {
    for (bool* changed : watchers) *changed = true;
  }

  std::map<std::string, std::set<bool*>, std::less<>> by_key_;
};

}  // namespace sardine
