#pragma once

#include "client/client.h"
#include "pack/tree.h"

namespace sardine::pack {

// Keeps other processes from writing while a command works on keys that no one script can reach. On a Cluster each tag
// has a lock, and a single server has one for all. write_script() heeds them.
//
// A lock lapses after a few seconds, so that a process that dies holds up nobody for long.
class TreeLocks {
 public:
  // The token must be this process's alone.
  TreeLocks(client::Client& client, Tree& tree, uint64_t token)
      : client_(client), tree_(tree), token_(std::to_string(token)) {}

  // Waits for the locks of all these tags. Returns an error, and then holds none, or nothing. A tag whose slot is being
  // moved is left unlocked.
  std::string acquire(std::vector<size_t> tags);
  void release();

  // The result lasts until the tree's next name.
  Bytes key_for(size_t tag) { return tree_.own_key(lock_of(tag), 'l', {}); }
  Bytes token() const { return token_; }

 private:
  size_t lock_of(size_t tag) const { return client_.is_cluster() ? tag : 0; }
  void release(std::span<const size_t> tags);

  client::Client& client_;
  Tree& tree_;
  std::string token_;
  std::vector<size_t> held_;
  client::Batch batch_;
};

}  // namespace sardine::pack
