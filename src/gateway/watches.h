#pragma once

#include <map>

#include "gateway/job.h"
#include "gateway/watch_link.h"

namespace sardine::gateway {

// Holds the keys that one client watches. The backend watches the plain ones, on a connection that is kept for that.
// For a packed key it keeps a token, which any write to the key removes, and the item, which shows expiry and eviction.
class Watches {
 public:
  // Runs WATCH. Throws std::runtime_error if the backend fails, and the next EXEC then fails too.
  void add(const Job& job, Words keys, bool resp3);
  // Stops watching. clear() closes the connection, and release() waits until it can be used again.
  void clear();
  void release();

  bool empty() const { return packed_.empty() && !link && !is_spoiled; }
  std::vector<Bytes> packed_keys() const;
  // Returns whether the access, which has just been read, shows that its key has changed since it was watched.
  bool shows_change(const pack::Access& access) const;
  // Makes the access's write depend on its key's token, if the key is watched.
  void guard(pack::Access& access) const;
  // Returns whether any packed key has lost its token.
  bool has_lost_token(pack::Layout& layout) const;
  // Makes `link` watch the keys. Throws std::runtime_error if it cannot.
  void watch_plain(Backend& backend, std::span<const Bytes> keys, bool resp3);

  std::optional<WatchLink> link;
  // This is true if a key is already known to have changed.
  bool is_spoiled = false;

 private:
  struct Packed {
    std::string token;  // It is empty in a layout that has no tokens.
    std::string version;
    pack::Item item;
  };

  std::map<std::string, Packed, std::less<>> packed_;
};

}  // namespace sardine::gateway
