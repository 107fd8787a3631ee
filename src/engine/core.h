#pragma once

#include "engine/clients.h"
#include "engine/engine.h"
#include "engine/stats/profiler.h"

namespace sardine {

// Builds an engine and the parts that it works on, in the order that they need each other. Only a program's top level
// holds a Core. Everything else is given the parts that it uses.
struct Core {
  // The host and the clock must outlive it. Throws std::runtime_error if the settings name users, renamed commands or
  // skipped commands that are wrong.
  Core(Settings initial_settings, const std::vector<CommandFamily>& families, Host& host, Clock& clock,
       const Seeds& seeds);

  Settings settings;
  const CommandTable commands;
  Keyspace keyspace;
  Clients clients;
  Profiler profiler;
  Engine engine;
};

// Throws std::runtime_error if load-skip names a command that Sardine has, since skipping it would lose data silently.
void check_load_skip(const Settings& settings, const CommandTable& commands);

}  // namespace sardine
