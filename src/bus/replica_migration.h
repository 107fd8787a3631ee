#pragma once

#include "bus/context.h"

namespace sardine::bus {

// Returns a primary that has lost all its replicas, if this node is the spare replica that should move to it, and
// otherwise null. Call it at every tick, since it also notes how long each primary has been without replicas.
Node* find_orphan_to_adopt(Context& context);

}  // namespace sardine::bus
