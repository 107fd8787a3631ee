#pragma once

#include "script/interpreter.h"
#include "script/run.h"

namespace sardine::script {

struct Function : Program {
  std::optional<std::string> description;
};

// What FUNCTION LOAD makes of a source.
struct Library {
  std::string name;
  std::string source;
  std::map<std::string, Function, std::less<>> functions;
  std::string failure;    // Why it has no functions, if it was stored once and no longer loads.
  size_t text_bytes = 0;  // What the functions take outside the interpreter.
};

// Runs the source, which registers its functions. Throws CommandError. A source that has been accepted before, here or
// on a primary, is `trusted`: it gets all the time and memory that it takes, and is kept even if it fails.
Library load_library(Engine& engine, Interpreter& interpreter, Bytes source, bool trusted);

}  // namespace sardine::script
