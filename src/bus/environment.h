// The bus has no sockets, files or clock of its own. It is given these interfaces, so that a simulation can run it.
#pragma once

#include <memory>
#include <optional>

#include "bus/identity.h"
#include "keys/slot_set.h"

namespace sardine::bus {

using LinkId = uint64_t;
// One copy of a message serves all the links that it is sent on.
using EncodedMessage = std::shared_ptr<const std::string>;

// Carries bytes between nodes. It reports to Bus, but never from inside one of these calls.
class Network {
 public:
  virtual ~Network() = default;

  // Starts to connect to a node's bus port. What is sent meanwhile is kept.
  virtual LinkId connect(const NodeAddress& address) = 0;
  virtual void send(LinkId link, const EncodedMessage& message) = 0;
  // Drops what is unsent. Nothing more is reported about the link.
  virtual void close(LinkId link) = 0;
  virtual size_t unsent_bytes(LinkId link) const = 0;
};

// Describes how far this server's data has come.
struct Standing {
  uint64_t offset = 0;
  // On a replica, this says whether it is applying its primary's stream.
  bool is_streaming = false;
  // On a replica, this is how long ago its data was last known to be current. It is absent if it never was.
  std::optional<int64_t> staleness_ms;
  // This is true while the data is loading, or lacks writes that could not be applied.
  bool is_incomplete = false;
};

// A file that is only written survives the process. One that is synced survives the machine.
enum class Durability : uint8_t { kWritten, kSynced };

// Provides what the bus needs from the server that it runs in.
class Server {
 public:
  virtual ~Server() = default;

  virtual Standing standing() = 0;
  // Replaces nodes.conf, and returns whether that worked.
  virtual bool save(Bytes text, Durability durability) = 0;
  // Holds back writes, so that the offset stands still. Returns false if that cannot be done now.
  virtual bool pause_writes() = 0;
  virtual void resume_writes() = 0;
  // Another primary has taken this slot, so the keys here are stale.
  virtual void on_slot_lost(Slot slot) = 0;
  // Another node has published a message.
  virtual void deliver(Bytes channel, Bytes payload, bool is_sharded) = 0;
};

}  // namespace sardine::bus
