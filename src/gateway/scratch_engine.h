#pragma once

#include "engine/core.h"
#include "gateway/operation.h"
#include "pack/layout.h"

namespace sardine::gateway {

// Runs the server's own commands on items from the backend, so that the gateway gives the same answers as the server.
// It is an engine that holds a key only while it is being worked on. It also has the clients' sessions and checks their
// passwords.
class ScratchEngine final : Host, Clock {
 public:
  ScratchEngine(pack::Layout& layout, std::string password);

  Engine& engine() { return core_.engine; }
  Keyspace& keyspace() { return core_.keyspace; }
  const Clients& clients() const { return core_.clients; }
  // Sets the engine's time to the layout's. The engine's time stands still between calls of this function.
  void read_clock() { now_ms_ = layout_.now_ms(); }
  int64_t now_ms() const { return now_ms_; }

  // Copies an item into the engine, which must not hold the key yet. A hash with one field stands in for a large row,
  // which is a hash whose fields stay in the backend.
  void put(Bytes key, const pack::Item& item);
  // Runs a command on the keys that have been put, and adds its reply to `replies`.
  ReplyRange run(const Command& command, Words words, bool resp3, Replies& replies);
  // Removes the key from the engine, and sets `item` to what the key held. `item` must be the item that was put, so
  // that a stand-in is recognised as a large row.
  void take(Bytes key, pack::Item& item);

 private:
  void shut_down() override {}
  size_t resident_bytes() override { return 0; }
  int64_t unix_us() override { return now_ms_ * 1000; }
  int64_t steady_us() override { return system_clock_.steady_us(); }
  int64_t thread_cpu_us() override { return 0; }

  pack::Layout& layout_;
  SystemClock system_clock_;
  int64_t now_ms_;
  Core core_;
  // run() runs its commands in this session, which belongs to no client.
  Session session_;
};

}  // namespace sardine::gateway
