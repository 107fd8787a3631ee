#pragma once

#include "script/function_registry.h"
#include "script/script_cache.h"

namespace sardine::script {

// A server's scripts and functions.
struct Scripts {
  explicit Scripts(Engine& engine) : cache(engine), functions(engine), workspace(engine.memory().clients()) {}

  ScriptCache cache;
  FunctionRegistry functions;
  Workspace workspace;
};

}  // namespace sardine::script
