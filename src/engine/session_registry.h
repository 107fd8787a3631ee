#pragma once

#include <map>

#include "engine/session.h"

namespace sardine {

// Lists the sessions that are attached to an engine. It does not own them.
struct SessionRegistry {
  std::map<uint64_t, Session*> by_id;
  // The client whose request is being run. It is null between requests.
  Session* running = nullptr;
};

}  // namespace sardine
