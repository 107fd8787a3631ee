#include "script/redis_api.h"

#include <charconv>

#include "base/log.h"
#include "base/version.h"
#include "script/replies.h"
#include "script/run.h"
#include "script/sha1.h"

namespace sardine::script {
namespace {

constexpr Bytes kWrongArguments = "ERR wrong number or type of arguments";

Run& run_of(lua_State* lua) {
  auto* run = dynamic_cast<Run*>(&Vm::of(lua).task());
  if (run == nullptr) raise_reply(lua, "ERR this function can only be called inside a script invocation");
  return *run;
}

int return_table(lua_State* lua, const char* field, Bytes text) {
  push(lua, text);
  wrap_in_table(lua, field);
  return 1;
}

// Gathers the arguments as the words of a command. Returns an error message, or an empty view on success.
Bytes gather_words(lua_State* lua, std::vector<Bytes>& words) {
  const int count = lua_gettop(lua);
  if (count == 0) return "ERR Please specify at least one argument for this redis lib call";
  words.clear();
  for (int index = 1; index <= count; ++index) {
    const int type = lua_type(lua, index);
    if (type == LUA_TNUMBER) {
      // Lua's own conversion keeps only 14 digits.
      push(lua, NumberText(lua_tonumber(lua, index) + 0.0).view());
      lua_replace(lua, index);
    } else if (type != LUA_TSTRING) {
      return "ERR Lua redis lib command arguments must be strings or integers";
    }
    words.push_back(text_at(lua, index));
  }
  return {};
}

template <bool raises>
int call(lua_State* lua) {
  Run& run = run_of(lua);
  Bytes reply;
  const Bytes error = gather_words(lua, run.words());
  if (error.empty()) {
    reply = run.run_command();
    // The reply may be nested, and there may be as many arguments as the stack holds.
    lua_settop(lua, 0);
    push_reply(lua, reply);
  } else {
    return_table(lua, "err", error);
  }
  return raises && (!error.empty() || reply.starts_with('-')) ? lua_error(lua) : 1;
}

int acl_check_cmd(lua_State* lua) {
  Run& run = run_of(lua);
  if (const Bytes error = gather_words(lua, run.words()); !error.empty()) raise_reply(lua, error);
  const Command* command = run.call().engine.commands().resolve(run.words());
  if (command == nullptr) raise_reply(lua, "ERR Invalid command passed to redis.acl_check_cmd()");
  lua_pushboolean(lua, run.is_permitted(*command) ? 1 : 0);
  return 1;
}

bool has_one_string(lua_State* lua) { return lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING; }

int status_reply(lua_State* lua) {
  return has_one_string(lua) ? return_table(lua, "ok", text_at(lua, 1)) : return_table(lua, "err", kWrongArguments);
}

// The first of several words is the error's code.
int error_reply(lua_State* lua) {
  if (!has_one_string(lua)) return return_table(lua, "err", kWrongArguments);
  Bytes message = lua_tostring(lua, 1);
  if (message.starts_with('-')) message.remove_prefix(1);
  message = message.substr(0, message.find_last_not_of("\r\n") + 1);
  return return_table(lua, "err", std::string(message.find(' ') == Bytes::npos ? "ERR " : "").append(message));
}

int sha1hex(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR wrong number of arguments");
  push(lua, Sha1::of(text_at(lua, 1)).view());
  return 1;
}

int setresp(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR redis.setresp() requires one argument.");
  const int64_t version = to_int64(lua_tonumber(lua, 1));
  if (version != 2 && version != 3) raise_reply(lua, "ERR RESP version must be 2 or 3.");
  run_of(lua).session().reply.use_resp3(version == 3);
  return 0;
}

int set_repl(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR redis.set_repl() requires one argument.");
  const int64_t audience = to_int64(lua_tonumber(lua, 1));
  if (audience < 0 || audience > kToAll) {
    raise_reply(lua, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
  }
  run_of(lua).session().audience = static_cast<Audience>(audience);
  return 0;
}

int write_log(lua_State* lua) {
  const int count = lua_gettop(lua);
  if (count < 2) raise_reply(lua, "ERR redis.log() requires two arguments or more.");
  if (lua_isnumber(lua, 1) == 0) raise_reply(lua, "ERR First argument must be a number (log level).");
  const int64_t level = to_int64(lua_tonumber(lua, 1));
  if (level < 0 || level > static_cast<int>(log::Level::kWarning)) raise_reply(lua, "ERR Invalid debug level.");
  constexpr size_t kMaxLineBytes = 1024;
  std::string line;
  for (int index = 2; index <= count && line.size() < kMaxLineBytes; ++index) {
    if (lua_isstring(lua, index) == 0) continue;
    if (index > 2) line += ' ';
    line += text_at(lua, index).substr(0, kMaxLineBytes - line.size());
  }
  log::write(static_cast<log::Level>(level), line);
  return 0;
}

template <bool value>
int answer(lua_State* lua) {
  lua_pushboolean(lua, value ? 1 : 0);
  return 1;
}

// Returns the Redis version as an integer, with a byte for each of its three numbers.
int version_number() {
  int number = 0;
  for (size_t start = 0; start < kRedisVersion.size();) {
    int part = 0;
    start = static_cast<size_t>(std::from_chars(&kRedisVersion[start], kRedisVersion.end(), part).ptr -
                                kRedisVersion.data()) +
            1;
    number = number << 8 | part;
  }
  return number;
}

void set_numbers(lua_State* lua, std::initializer_list<std::pair<const char*, int>> numbers) {
  for (const auto& [name, number] : numbers) {
    lua_pushinteger(lua, number);
    lua_setfield(lua, -2, name);
  }
}

constexpr luaL_Reg kRedisFunctions[] = {
    {"call", call<true>},
    {"pcall", call<false>},
    {"acl_check_cmd", acl_check_cmd},
    {"error_reply", error_reply},
    {"status_reply", status_reply},
    {"sha1hex", sha1hex},
    {"setresp", setresp},
    {"set_repl", set_repl},
    // Scripts are always replicated by their effects.
    {"replicate_commands", answer<true>},
    // These are as they are in Redis outside its debugger.
    {"breakpoint", answer<false>},
    {"debug", [](lua_State*) { return 0; }},
    {},
};

}  // namespace

void push_basic_api(lua_State* lua) {
  return_table(lua, "REDIS_VERSION", kRedisVersion);
  lua_pushcfunction(lua, write_log);
  lua_setfield(lua, -2, "log");
  set_numbers(lua, {{"LOG_DEBUG", 0},
                    {"LOG_VERBOSE", 1},
                    {"LOG_NOTICE", 2},
                    {"LOG_WARNING", 3},
                    {"REDIS_VERSION_NUM", version_number()}});
}

void push_full_api(lua_State* lua) {
  push_basic_api(lua);
  set_functions(lua, kRedisFunctions);
  set_numbers(lua, {{"REPL_NONE", 0},
                    {"REPL_AOF", kToLog},
                    {"REPL_REPLICA", kToReplicas},
                    {"REPL_SLAVE", kToReplicas},
                    {"REPL_ALL", kToAll}});
}

void set_api_names(lua_State* lua) {
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -3, "server");
  lua_setfield(lua, -2, "redis");
}

}  // namespace sardine::script
