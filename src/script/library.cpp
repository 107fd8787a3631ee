#include "script/library.h"

#include <fmt/core.h>

#include "base/log.h"
#include "script/compile.h"
#include "script/read_only.h"
#include "script/redis_api.h"

namespace sardine::script {
namespace {

constexpr int64_t kMaxLoadUs = 500'000;

class Loading final : public Task {
 public:
  Loading(Library& loaded, Keyspace& keyspace, bool trusted)
      : library(loaded),
        clock_(keyspace.clock),
        deadline_us_(trusted ? INT64_MAX : clock_.thread_cpu_us() + kMaxLoadUs) {
    if (!trusted) memory_limit = script::memory_limit(keyspace.settings);
  }

  const char* poll() override { return clock_.thread_cpu_us() > deadline_us_ ? "ERR FUNCTION LOAD timeout" : nullptr; }

  Library& library;

 private:
  Clock& clock_;
  int64_t deadline_us_;
};

// The take_ functions read the value on top of the stack, and leave it there.
std::string take_text(lua_State* lua, Bytes argument) {
  if (lua_isstring(lua, -1) == 0) {
    throw CommandError(fmt::format("ERR {} redis.register_function must be a string", argument));
  }
  return std::string(text_at(lua, -1));
}

Vm::Ref take_callback(lua_State* lua, Bytes argument) {
  if (!lua_isfunction(lua, -1)) {
    throw CommandError(fmt::format("ERR {} redis.register_function must be a function", argument));
  }
  lua_pushvalue(lua, -1);
  return Vm::Ref(lua);
}

Flags take_flags(lua_State* lua) {
  if (!lua_istable(lua, -1)) {
    throw CommandError("ERR flags argument to redis.register_function must be a table representing function flags");
  }
  Flags flags = 0;
  for (int index = 1;; ++index) {
    lua_rawgeti(lua, -1, index);
    const bool ended = lua_isnil(lua, -1);
    const Flags flag = flag_named(lowercase(text_at(lua, -1)));
    lua_pop(lua, 1);
    if (ended) return flags;
    if (flag == 0) throw CommandError("ERR unknown flag given");
    flags |= flag;
  }
}

Function from_named_arguments(lua_State* lua) {
  if (!lua_istable(lua, 1)) {
    throw CommandError(
        "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing "
        "named "
        "arguments).");
  }
  Function function;
  std::optional<std::string> name;
  for_each_pair(lua, [&] {
    if (lua_isstring(lua, -2) == 0) {
      throw CommandError("ERR named argument key given to redis.register_function is not a string");
    }
    const std::string key = lowercase(text_at(lua, -2));
    if (key == "function_name") {
      name = take_text(lua, "function_name argument given to");
    } else if (key == "description") {
      function.description = take_text(lua, "description argument given to");
    } else if (key == "callback") {
      function.function = take_callback(lua, "callback argument given to");
    } else if (key == "flags") {
      function.flags = take_flags(lua);
    } else {
      throw CommandError("ERR unknown argument given to redis.register_function");
    }
  });
  if (!name) throw CommandError("ERR redis.register_function must get a function name argument");
  if (!function.function) throw CommandError("ERR redis.register_function must get a callback argument");
  function.name = std::move(*name);
  return function;
}

Function from_arguments(lua_State* lua) {
  if (lua_gettop(lua) == 1) return from_named_arguments(lua);
  if (lua_gettop(lua) != 2) throw CommandError("ERR wrong number of arguments to redis.register_function");
  Function function;
  lua_pushvalue(lua, 1);
  function.name = take_text(lua, "first argument to");
  lua_pop(lua, 1);
  function.function = take_callback(lua, "second argument to");
  return function;
}

int register_function(lua_State* lua) {
  Vm& vm = Vm::of(lua);
  auto* loading = dynamic_cast<Loading*>(&vm.task());
  if (loading == nullptr) raise_reply(lua, "ERR redis.register_function can only be called on FUNCTION LOAD command");
  std::string refusal;
  try {
    Function function = from_arguments(lua);
    check_name(function.name);
    loading->library.text_bytes +=
        sizeof function + 2 * function.name.size() + function.description.value_or("").size();
    vm.expect_room(lua, loading->library.text_bytes);
    const std::string name = function.name;
    if (loading->library.functions.try_emplace(name, std::move(function)).second) return 0;
    refusal = "ERR Function already exists in the library";
  } catch (const CommandError& error) {
    refusal = error.what();
  }
  raise_reply(lua, refusal);
}

// While it loads, a library sees nothing but a small `redis`.
void push_loading_globals(lua_State* lua) {
  lua_newtable(lua);
  push_basic_api(lua);
  lua_pushcfunction(lua, register_function);
  lua_setfield(lua, -2, "register_function");
  forbid_missing_names(lua);
  make_read_only(lua);
  set_api_names(lua);
  forbid_missing_names(lua);
}

void run_source(Keyspace& keyspace, Interpreter& interpreter, Library& library, bool trusted) {
  Loading loading(library, keyspace, trusted);
  bool compiled = false;
  const auto failure = interpreter.vm.run(loading, [&](lua_State* lua) {
    compiled = compile(lua, code_of(library.source), "@user_function");
    if (!compiled) throw CommandError(fmt::format("ERR Error compiling function: {}", text_at(lua, -1)));
    push_loading_globals(lua);
    set_contents(lua, LUA_GLOBALSINDEX);
    lua_call(lua, 0, 0);
  });
  interpreter.globals.push(interpreter.vm.state());
  set_contents(interpreter.vm.state(), LUA_GLOBALSINDEX);
  interpreter.vm.tidy();
  if (failure) throw CommandError((compiled ? "ERR Error registering functions: " : "") + failure->message);
  if (library.functions.empty()) throw CommandError("ERR No functions registered");
  if (!trusted) interpreter.expect_room_to_run(loading.memory_limit);
}

}  // namespace

Library load_library(Keyspace& keyspace, Interpreter& interpreter, Bytes source, bool trusted) {
  Library library = {.name = library_name(source), .source = std::string(source)};
  try {
    run_source(keyspace, interpreter, library, trusted);
  } catch (const CommandError& error) {
    if (!trusted) throw;
    library.functions.clear();
    library.failure = Bytes(error.what()).substr(std::size("ERR"));
    log::warning(fmt::format("The library {} is kept, but its functions cannot be called until it is replaced. {}",
                             library.name, library.failure));
  }
  return library;
}

}  // namespace sardine::script
