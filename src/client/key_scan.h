#pragma once

#include "base/function_ref.h"
#include "client/client.h"

namespace sardine::client {

// Scans every primary's keys, a page from each at a time.
class KeyScan {
 public:
  // `options` are appended to each SCAN command. The client must outlive the scan.
  KeyScan(Client& client, std::vector<std::string> options);

  bool is_done() const { return cursors_.empty(); }
  // Replaces `keys` with about `count` more names, which are good until the next call. Returns the error of a server
  // that fails, after which the scan cannot go on, or else an empty string.
  std::string next(size_t count, std::vector<Bytes>& keys);

 private:
  Client& client_;
  std::vector<std::string> options_;
  std::map<Slot, std::string> cursors_;  // Each unfinished primary's cursor, by one of its slots.
  Batch batch_;
};

// Scans every primary, and passes the keys' names to `visit` until it returns false. The names are good only during
// that call. `options` are appended to each SCAN command. Returns false if a server does not allow SCAN, and throws
// std::runtime_error for other errors.
bool scan_keys(Client& client, std::span<const Bytes> options, FunctionRef<bool(std::span<const Bytes> keys)> visit);

}  // namespace sardine::client
