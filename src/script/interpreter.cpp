#include "script/interpreter.h"

#include "base/error.h"
#include "script/read_only.h"
#include "script/redis_api.h"
#include "script/sandbox.h"

namespace sardine::script {

Interpreter::Interpreter(uint64_t random_seed) {
  Task setup;
  const auto failure = vm.run(setup, [&](lua_State* lua) {
    open_sandbox(lua, static_cast<uint32_t>(random_seed));
    push_full_api(lua);
    make_read_only(lua);
    set_api_names(lua);
    globals = Vm::Ref(lua);
  });
  if (failure) throw CommandError(failure->message);
}

void Interpreter::expect_room_to_run(size_t memory_limit) {
  if (vm.is_crowded(memory_limit)) throw CommandError("OOM loaded code would take over half of 'lua-memory-limit'.");
}

}  // namespace sardine::script
