#pragma once

#include "script/interpreter.h"
#include "script/run.h"

namespace sardine::script {

// Describes a function that a library has registered.
struct Function : Program {
  std::optional<std::string> description;
};

// Holds a library of FUNCTION LOAD: its source, and the functions that it registered.
struct Library {
  std::string name;
  std::string source;
  std::map<std::string, Function, std::less<>> functions;
  std::string failure;    // Why it has no functions, if it was accepted once and no longer loads.
  size_t text_bytes = 0;  // The memory that the functions take outside the interpreter.
};

// Runs the source, which registers its functions, and returns the library. Throws CommandError. A source that has been
// accepted before, here or on a primary, is `trusted`: it gets all the time and memory that it takes, and is kept even
// if it fails to run.
Library load_library(Keyspace& keyspace, Interpreter& interpreter, Bytes source, bool trusted);

}  // namespace sardine::script
