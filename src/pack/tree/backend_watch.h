#pragma once

#include "client/client.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Says whether a process may write to the backend.
enum class Use : uint8_t { kReadWrite, kReadOnly };

// Checks about once a second that the backend is safe for the default layout: its eviction policy must spare keys
// without a TTL, and the namespace must have the format version that this program knows. It also tracks the backend's
// clock, and records the format version in a namespace that has none.
class BackendWatch {
 public:
  static constexpr Bytes kFormatVersion = "1";

  // Makes the first check. Throws Error if the backend is unsafe, or answers with an error. With
  // Use::kReadOnly it records nothing, and throws if the namespace is not there.
  BackendWatch(client::Client& client, Tree& tree, Use use);

  // Checks the backend if it is time to, and returns whether it did.
  bool look_if_due();
  // Returns the error that every access must get if the backend has become unsafe, and otherwise an empty string.
  const std::string& refusal() const { return refusal_; }
  // Returns the Unix time by the backend's clock. All processes must use that clock, or one could remove an entry that
  // another does not yet consider expired.
  int64_t now_ms() const;

 private:
  // Makes one check, updates the refusal and the clock's offset, and sets the time of the next check.
  void look(client::Client::RetryPolicy retry_policy);

  client::Client& client_;
  Tree& tree_;
  Use use_;
  client::Batch batch_;
  std::string refusal_;
  int64_t clock_offset_us_ = 0;  // The backend's time minus this machine's.
  int64_t next_look_us_ = 0;
};

}  // namespace sardine::pack
