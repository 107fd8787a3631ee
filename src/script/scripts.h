#pragma once

#include "script/function_registry.h"
#include "script/script_cache.h"

namespace sardine::script {

// Holds a server's scripts and functions.
struct Scripts {
  explicit Scripts(Keyspace& keyspace)
      : cache(keyspace), functions(keyspace), workspace(keyspace.memory.buffer_budget()) {}

  ScriptCache cache;
  FunctionRegistry functions;
  Workspace workspace;
};

}  // namespace sardine::script
