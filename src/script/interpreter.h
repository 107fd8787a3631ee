#pragma once

#include "script/vm.h"

namespace sardine::script {

// Holds a Vm in which the sandbox and the `redis` table have been set up.
struct Interpreter {
  explicit Interpreter(uint64_t random_seed);

  // Throws CommandError if what has been loaded takes more than half of the limit, and so leaves too little room to
  // run.
  void expect_room_to_run(size_t memory_limit);

  Vm vm;
  Vm::Ref globals;  // The table behind the read-only one that scripts see.
};

}  // namespace sardine::script
