#pragma once

#include "engine/session.h"
#include "keys/slot.h"

namespace sardine {

// Says whether a request may run on this node of a Cluster.
struct Route {
  enum class Verdict : uint8_t { kHere, kElsewhere, kCrossSlot, kDown, kDownForWrites };

  Verdict verdict = Verdict::kHere;
  std::optional<Slot> slot;  // It is absent if the request has no keys.
  Bytes error;  // This is the client's reply, unless the verdict is kHere. It is good until the next route().
};

// Lets a Cluster send requests to the nodes that have their keys.
class Router {
 public:
  virtual ~Router() = default;

  // The request must have the right arity. For EXEC, the queued commands are routed. `writes` makes a script count as a
  // write.
  virtual Route route(const Session& session, const Command& command, Words words, bool writes = false) = 0;
};

}  // namespace sardine
