#pragma once

#include "client/client.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Keeps other processes from writing while a command on several keys does work that a single script cannot do. On a
// Cluster each of the default layout's hash tags has a lock, and a single server has one lock for all tags.
// write_script() does nothing while another process holds its lock.
//
// A lock lapses after a few seconds, so that a process that crashes holds up nobody for long.
class TreeLocks {
 public:
  // The token identifies the holder of a lock, so it must be unique to this object.
  TreeLocks(client::Client& client, Tree& tree, uint64_t token)
      : client_(client), tree_(tree), token_(std::to_string(token)) {}

  // Waits for the locks of all these tags, and returns an empty string once it has them. On failure it returns an
  // error, and holds no locks. A tag whose slot is being moved is left unlocked.
  std::string acquire(std::vector<size_t> tags);
  // Releases all the locks that are held.
  void release();

  // Returns the name of the key that serves as the tag's lock. The view is good until the Tree builds another name.
  Bytes key_for(size_t tag) { return tree_.own_key(lock_of(tag), 'l', {}); }
  Bytes token() const { return token_; }
  // Returns the tag whose lock covers this tag. Its root is this tag's scope (see tree.h).
  size_t lock_of(size_t tag) const { return client_.is_cluster() ? tag : 0; }

 private:
  void release(std::span<const size_t> tags);

  client::Client& client_;
  Tree& tree_;
  std::string token_;
  // These are the tags whose locks this process holds.
  std::vector<size_t> held_;
  client::Batch batch_;
};

}  // namespace sardine::pack
