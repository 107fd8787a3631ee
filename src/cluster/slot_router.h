#pragma once

#include "bus/bus.h"
#include "engine/engine.h"

namespace sardine::cluster {

// Returns the host at which clients are told to reach the node, as cluster-preferred-endpoint-type chooses it.
Bytes endpoint_of(const bus::Node& node, const Settings& settings);

// Decides, as Redis does, which requests this node serves, and where the others should go.
class SlotRouter final : public Router {
 public:
  SlotRouter(bus::Bus& bus, Engine& engine, Keyspace& keyspace)
      : bus_(bus), topology_(bus.topology()), engine_(engine), keyspace_(keyspace) {}

  Route route(const Session& session, const Command& command, Words words, bool writes) override;
  // Returns the error that should end a blocked command's wait, or an empty view if it may go on waiting here.
  Bytes error_for_waiting(const Session& session, const Command& command, Words words);

 private:
  // Describes the keys of a request, or of a whole transaction.
  struct Keys {
    std::optional<Slot> slot;
    bool spans_slots = false;
    bool has_channel = false;
    // These are worked out only in a slot that is being moved.
    bool are_several = false;
    bool some_are_here = false;
    bool some_are_missing = false;
    std::string first;
  };

  Route route_any(const Session& session, const Command& command, Words words, bool writes);
  void add_keys(Keys& keys, const Command& command, Words words);
  // Returns the node that a slot of this node is migrating to, or null.
  const bus::Node* target_of(Slot slot) const;
  bool is_importing(Slot slot) const { return topology_.myself().is_primary() && topology_.importing.contains(slot); }
  Route redirect(Bytes code, Slot slot, const bus::Node& node, const Session& session);

  bus::Bus& bus_;
  const bus::Topology& topology_;
  Engine& engine_;
  Keyspace& keyspace_;
  Buffer redirection_;
};

}  // namespace sardine::cluster
